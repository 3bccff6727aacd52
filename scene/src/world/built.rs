//! Meshes that are built in code.

use assets::error::{Fault, SceneError, invalid};
use assets::id::AssetId;
use assets::limits;
use assets::model::{Geometry, Layout, Model, Topology};
use glam::{Vec2, Vec3, Vec4};

use super::loader::{BuiltModel, Loader};
use super::{Material, Prefab};
use crate::library::Library;
use crate::settings::{Override, Settings};

/// Triangles. Each optional list is empty, or has a value for every position.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Mesh {
    /// In metres.
    pub positions: Vec<Vec3>,
    /// Indices of positions, anticlockwise from the front.
    pub triangles: Vec<[u32; 3]>,
    /// Without them the triangles are flat.
    pub normals: Vec<Vec3>,
    /// Texture coordinates, from the top left of an image.
    pub uvs: Vec<Vec2>,
    /// Linear colours, which multiply the material's.
    pub colors: Vec<Vec4>,
}

impl Mesh {
    /// One with none of the optional lists.
    pub fn new(positions: Vec<Vec3>, triangles: Vec<[u32; 3]>) -> Self {
        Self { positions, triangles, ..Self::default() }
    }

    fn check(&self) -> Result<(), Fault> {
        let count = self.positions.len();
        limits::check(64 * count as u64, limits::PRIMITIVE_BYTES, "bytes of vertices")?;
        for (name, length) in [("normals", self.normals.len()), ("uvs", self.uvs.len()), ("colors", self.colors.len())]
        {
            if length != 0 && length != count {
                return Err(invalid!("it has {length} {name} for {count} positions"));
            }
        }
        match self.triangles.as_flattened().iter().max() {
            None => Err(invalid!("it has no triangles")),
            Some(&index) if index as usize >= count => Err(invalid!("index {index} is past its {count} positions")),
            _ => Ok(()),
        }
    }

    /// It has no tangents, which are slow to make, until a material needs them.
    pub(super) fn model(&self, name: &str) -> Result<Model, Fault> {
        self.check()?;
        let layout = Layout::new(false, !self.colors.is_empty(), 1);
        let mut vertices = Vec::with_capacity(self.positions.len() * layout.stride);
        for (index, position) in self.positions.iter().enumerate() {
            let uv = self.uvs.get(index).unwrap_or(&Vec2::ZERO);
            let normal = self.normals.get(index).unwrap_or(&Vec3::ZERO);
            vertices.extend([position.extend(uv.x), normal.extend(uv.y)].map(<[f32; 4]>::from));
            vertices.extend(self.colors.get(index).map(Vec4::to_array));
        }
        let geometry = Geometry {
            topology: Topology::Triangles,
            layout,
            corners: self.triangles.clone(),
            vertices,
            has_normals: !self.normals.is_empty(),
            targets: Vec::new(),
            influences: Vec::new(),
        };
        if let Some(row) = geometry.vertices.iter().position(|row| !Vec4::from(*row).is_finite()) {
            return Err(invalid!("vertex {} has a NaN or an infinity", row / geometry.layout.stride));
        }
        Ok(Model::of_geometry(name, geometry))
    }
}

impl Prefab {
    /// A mesh that was built in code. `keys` are as for a [shape](Self::shape), such as `material.clearcoat`.
    pub fn mesh(library: &Library, mesh: &Mesh, material: &Material, keys: &[Override]) -> Result<Self, SceneError> {
        let own = [
            // Only a shape's keys can name textures.
            Override::text("shape", "plane"),
            Override::new("material.base_color", material.base_color),
            Override::new("material.metallic", material.metallic),
            Override::new("material.roughness", material.roughness),
            Override::new("material.emissive", material.emissive),
        ];
        let id = &AssetId::new("mesh");
        let settings = &Settings::of_object(id, own.iter().chain(keys))?;
        let images = material.images().map_err(|fault| fault.in_file(id))?;
        let images = images.into_iter().filter_map(|(slot, image)| Some((slot, image?)));
        let model = mesh.model(&material.name).map_err(|fault| fault.in_file(id))?.into();
        Loader { library, id, settings }.prefab(Some(BuiltModel { model, images: images.collect() }))
    }
}
