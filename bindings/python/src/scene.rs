//! A scene, with the library that it was loaded from.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::LazyLock;

use diptych::{AssetId, CameraMatrices, FileSystem, Identity, Library, LoadOptions, Pose, Prefab, Selector};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::calls::{brief, interruptible, raise};
use crate::parts::{Handle, Light, LightHandle, Material, Mesh, Rows, matrix, overrides, rows_of};

/// Files in memory, by name.
type Files = BTreeMap<PathBuf, PyBackedBytes>;
/// The fields of an [`Identity`], in its order.
pub type Found = (Handle, String, usize, usize, String, usize, String);
/// A clip, its time, its weight, and whether it loops.
type Playing = (Choice, f64, f64, bool);

#[derive(FromPyObject)]
enum Choice {
    Index(usize),
    Name(String),
}

impl From<Choice> for Selector {
    fn from(choice: Choice) -> Self {
        match choice {
            Choice::Index(index) => Self::Index(index),
            Choice::Name(name) => Self::Name(name),
        }
    }
}

pub fn found(identity: Identity) -> Found {
    let Identity { handle, object_name, copy, node, node_name, material, material_name, .. } = identity;
    (Handle(handle), object_name, copy, node, node_name, material, material_name)
}

/// Where a scene's files come from.
struct Reader {
    files: FileSystem,
    is_strict: bool,
}

impl Reader {
    /// Each load has a library of its own, so that it sees files as they are now.
    fn library(&self, in_memory: Files) -> Library {
        static BUILT_IN: LazyLock<Library> = LazyLock::new(|| Library::new(FileSystem::default()));
        let library = BUILT_IN.with_source(self.files.clone()).strict(self.is_strict);
        library.with_files(in_memory.into_iter().map(|(name, bytes)| (name, bytes.to_vec())))
    }
}

#[pyclass(module = "diptych._native")]
pub struct Scene {
    pub scene: diptych::Scene,
    library: Library,
    reader: Reader,
}

impl Scene {
    /// Returns the prefab's warnings too.
    fn spawn(&mut self, py: Python<'_>, prefab: &Prefab, transform: Rows) -> PyResult<(Handle, Vec<String>)> {
        Ok((Handle(brief(py, || self.scene.spawn(prefab, matrix(transform)))?), prefab.warnings().into()))
    }
}

#[pymethods]
impl Scene {
    #[new]
    fn new(
        py: Python<'_>,
        file: Option<PathBuf>,
        in_memory: Files,
        variant: Option<String>,
        keys: &str,
        asset_root: Option<PathBuf>,
        is_strict: bool,
    ) -> PyResult<Self> {
        let files = asset_root.as_deref().map(FileSystem::confined_to).transpose().map_err(raise)?.unwrap_or_default();
        let reader = Reader { files, is_strict };
        let library = reader.library(in_memory);
        let mut options = LoadOptions::from(overrides(keys)?);
        options.variant = variant;
        let scene = interruptible(py, || match file {
            Some(file) => Ok(diptych::Scene::load(&library, &AssetId::new(file), &options)?),
            None => Ok(diptych::Scene::new(&library, &options.overrides)?),
        })?;
        Ok(Self { scene, library, reader })
    }

    fn size(&self) -> (u32, u32) {
        self.scene.size().into()
    }

    fn warnings(&self) -> Vec<String> {
        self.scene.warnings.clone()
    }

    fn bounds(&self, py: Python<'_>) -> PyResult<Option<[[f32; 3]; 2]>> {
        brief(py, || Ok::<_, diptych::Error>(self.scene.bounds().map(|corners| corners.map(Into::into))))
    }

    fn set(&mut self, py: Python<'_>, keys: &str) -> PyResult<()> {
        let keys = overrides(keys)?;
        interruptible(py, || Ok(self.scene.set(&self.library, &keys)?))
    }

    fn camera(&self, py: Python<'_>) -> PyResult<(Rows, Rows)> {
        let camera = brief(py, || Ok::<_, diptych::Error>(self.scene.camera()))?;
        Ok((rows_of(camera.view), rows_of(camera.projection)))
    }

    fn set_camera(&mut self, view: Rows, projection: Rows) -> PyResult<()> {
        self.scene.set_camera(CameraMatrices { view: matrix(view), projection: matrix(projection) }).map_err(raise)
    }

    fn spawn_model(
        &mut self,
        py: Python<'_>,
        file: PathBuf,
        in_memory: Files,
        transform: Rows,
        keys: &str,
    ) -> PyResult<(Handle, Vec<String>)> {
        let library = self.reader.library(in_memory);
        let keys = overrides(keys)?;
        self.spawn(py, &interruptible(py, || Ok(Prefab::model(&library, &AssetId::new(file), &keys)?))?, transform)
    }

    fn spawn_shape(
        &mut self,
        py: Python<'_>,
        shape: &str,
        in_memory: Files,
        transform: Rows,
        keys: &str,
    ) -> PyResult<(Handle, Vec<String>)> {
        let library = self.reader.library(in_memory);
        let keys = overrides(keys)?;
        self.spawn(py, &interruptible(py, || Ok(Prefab::shape(&library, shape, &keys)?))?, transform)
    }

    fn spawn_mesh(
        &mut self,
        py: Python<'_>,
        mesh: Mesh<'_>,
        material: Material<'_>,
        transform: Rows,
        keys: &str,
    ) -> PyResult<(Handle, Vec<String>)> {
        let library = self.reader.library(Files::new());
        let mesh = mesh.built()?;
        let material = material.over(diptych::Material::default())?;
        let keys = overrides(keys)?;
        self.spawn(py, &interruptible(py, || Ok(Prefab::mesh(&library, &mesh, &material, &keys)?))?, transform)
    }

    fn spawn_clone(&mut self, py: Python<'_>, handle: Handle, transform: Rows) -> PyResult<Handle> {
        brief(py, || self.scene.spawn_clone(handle.0, matrix(transform))).map(Handle)
    }

    fn find(&self, name: &str) -> Option<Handle> {
        self.scene.find(name).map(Handle)
    }

    fn identify(&self, id: u32) -> Option<Found> {
        self.scene.identify(id).map(found)
    }

    fn set_transform(&mut self, py: Python<'_>, handle: Handle, transform: Rows) -> PyResult<()> {
        brief(py, || self.scene.set_transform(handle.0, matrix(transform)))
    }

    fn set_hidden(&mut self, py: Python<'_>, handle: Handle, hidden: bool) -> PyResult<()> {
        brief(py, || self.scene.set_hidden(handle.0, hidden))
    }

    fn retire(&mut self, py: Python<'_>, handle: Handle) -> PyResult<()> {
        brief(py, || self.scene.retire(handle.0))
    }

    fn set_mesh(&mut self, py: Python<'_>, handle: Handle, mesh: Mesh<'_>) -> PyResult<()> {
        let mesh = mesh.built()?;
        brief(py, || self.scene.set_mesh(handle.0, &mesh))
    }

    fn material_names(&self, py: Python<'_>, handle: Handle) -> PyResult<Vec<String>> {
        Ok(brief(py, || self.scene.materials(handle.0))?.into_iter().map(|material| material.name).collect())
    }

    fn set_material(&mut self, py: Python<'_>, handle: Handle, which: Choice, material: Material<'_>) -> PyResult<()> {
        let mut materials = brief(py, || self.scene.materials(handle.0))?;
        let index = match &which {
            Choice::Index(index) => Some(*index).filter(|&index| index < materials.len()),
            Choice::Name(name) => materials.iter().position(|material| material.name == *name),
        };
        // The scene refuses one that it lacks, in its own words.
        let material = material.over(index.map(|index| materials.swap_remove(index)).unwrap_or_default())?;
        brief(py, || self.scene.set_material(handle.0, which, &material))
    }

    fn clips(&self, handle: Handle) -> PyResult<Vec<(String, f64)>> {
        Ok(self.scene.clips(handle.0).map_err(raise)?.into_iter().map(|clip| (clip.name, clip.length)).collect())
    }

    fn set_pose(&mut self, py: Python<'_>, handle: Handle, clips: Vec<Playing>) -> PyResult<()> {
        let play = |pose: Pose, (clip, seconds, weight, loops): Playing| match loops {
            true => pose.looped(clip, seconds, weight),
            false => pose.clip(clip, seconds, weight),
        };
        let pose = (!clips.is_empty()).then(|| clips.into_iter().fold(Pose::default(), play));
        brief(py, || self.scene.set_pose(handle.0, pose))
    }

    fn add_light(&mut self, py: Python<'_>, light: Light) -> PyResult<LightHandle> {
        let light = light.built()?;
        brief(py, || self.scene.add_light(&light)).map(LightHandle)
    }

    fn set_light(&mut self, py: Python<'_>, handle: LightHandle, light: Light) -> PyResult<()> {
        let light = light.built()?;
        brief(py, || self.scene.set_light(handle.0, &light))
    }

    fn retire_light(&mut self, py: Python<'_>, handle: LightHandle) -> PyResult<()> {
        brief(py, || self.scene.retire_light(handle.0))
    }
}
