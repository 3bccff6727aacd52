//! Changing which objects a scene has, between frames.

use std::sync::Arc;

use assets::error::{Fault, SceneError, invalid};
use assets::id::AssetId;
use glam::{DAffine3, Mat4};

use super::body::{Body, Vertices};
use super::contents::Contents;
use super::lights::Lights;
use super::loader::Loader;
use super::{Prefab, Scene};
use crate::library::Library;
use crate::settings::{Override, Settings};

impl Prefab {
    /// A glTF model. `keys` are those of an `[[object]]`, such as `lod.levels`, and `time` for its animation.
    pub fn model(library: &Library, id: &AssetId, keys: &[Override]) -> Result<Self, SceneError> {
        let name = id.as_path().file_name().unwrap_or_default().to_string_lossy();
        Self::load(library, id, Override::text("model", &name), keys)
    }

    /// A `"sphere"`, a `"box"` or a `"plane"`. `keys` are as for a [model](Self::model).
    pub fn shape(library: &Library, shape: &str, keys: &[Override]) -> Result<Self, SceneError> {
        Self::load(library, &AssetId::new(shape), Override::text("shape", shape), keys)
    }

    fn load(library: &Library, id: &AssetId, content: Override, keys: &[Override]) -> Result<Self, SceneError> {
        Loader { library, id, settings: &Settings::of_object(id, [&content].into_iter().chain(keys))? }.prefab(None)
    }

    /// The ways in which it is not drawn as its file asks.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

/// One object of one scene. Once that object is retired, every use of it is an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Handle {
    slot: usize,
    serial: u64,
}

pub(super) fn affine(matrix: Mat4) -> Result<DAffine3, Fault> {
    let is_affine = matrix.is_finite() && matrix.row(3).abs_diff_eq(glam::Vec4::W, 1e-5);
    is_affine
        .then(|| DAffine3::from_mat4(matrix.as_dmat4()))
        .ok_or_else(|| invalid!("a transform must be finite and affine"))
}

/// A change that is refused leaves the scene as it was.
impl Scene {
    /// The first object that has this `name`.
    pub fn find(&self, name: &str) -> Option<Handle> {
        let mut objects = self.contents.objects.iter();
        objects
            .find(|(_, object)| object.body.name.as_deref() == Some(name))
            .map(|(slot, _)| self.contents.handle(slot))
    }

    /// Adds an object.
    pub fn spawn(&mut self, prefab: &Prefab, transform: Mat4) -> Result<Handle, Fault> {
        self.insert(prefab.body.clone(), prefab.offset, transform)
    }

    /// Adds another object like this one as it was spawned. They share their meshes and textures.
    pub fn spawn_clone(&mut self, handle: Handle, transform: Mat4) -> Result<Handle, Fault> {
        let object = &self.contents.objects[self.contents.slot(handle)?];
        self.insert(object.body.clone(), object.offset, transform)
    }

    /// Moves an object, with its lights and its volumes. For one from a scene file, this takes the place of its
    /// `position` and `rotation`.
    pub fn set_transform(&mut self, handle: Handle, transform: Mat4) -> Result<(), Fault> {
        let slot = self.contents.slot(handle)?;
        self.contents.move_to(slot, affine(transform)? * self.contents.objects[slot].offset)?;
        self.follow_change(!self.contents.objects[slot].body.lights.is_empty())
    }

    /// Hides an object, with its lights and its volumes, or shows it again.
    pub fn set_hidden(&mut self, handle: Handle, hidden: bool) -> Result<(), Fault> {
        let slot = self.contents.slot(handle)?;
        self.contents.set_hidden(slot, hidden);
        self.follow_change(!self.contents.objects[slot].body.lights.is_empty())
    }

    /// Poses the meshes that have the model's skin with this index. Each matrix is a joint's transform in the model's
    /// space, times its inverse bind matrix.
    pub fn set_joints(&mut self, handle: Handle, skin: usize, joints: &[Mat4]) -> Result<(), Fault> {
        let slot = self.contents.slot(handle)?;
        let joints = joints.iter().map(|&joint| affine(joint)).collect::<Result<Vec<_>, _>>()?;
        let object = &self.contents.objects[slot];
        let mut posed = Vec::new();
        for &own in &object.primitives {
            let mut primitive = self.contents.primitives[own].clone();
            let Vertices::Posed(mesh_pose) = &mut primitive.vertices else { continue };
            let Some((_, removed)) = mesh_pose.skin.filter(|&(index, _)| index == skin) else { continue };
            if joints.len() != mesh_pose.joints.len() {
                return Err(invalid!("skin {skin} has {} joints, not {}", mesh_pose.joints.len(), joints.len()));
            }
            mesh_pose.joints = joints.iter().map(|&joint| removed * joint).collect();
            mesh_pose.bvhs = Arc::default();
            primitive.bounds = mesh_pose.bounds(&primitive.mesh)?;
            posed.push((own, primitive));
        }
        if posed.is_empty() {
            return Err(invalid!("no mesh of {} has skin {skin}", object.body.label));
        }
        let transform = object.transform;
        let mut swap = |scene: &mut Self| {
            posed
                .iter_mut()
                .for_each(|(own, primitive)| std::mem::swap(&mut scene.contents.primitives[*own], primitive));
        };
        swap(self);
        self.contents.move_to(slot, transform).inspect_err(|_| swap(self))?;
        self.follow_change(false)
    }

    /// Removes an object. Its slots go to those that are spawned next.
    pub fn retire(&mut self, handle: Handle) -> Result<(), Fault> {
        let slot = self.contents.slot(handle)?;
        let has_lights = !self.contents.objects[slot].body.lights.is_empty();
        self.contents.remove(slot);
        self.follow_change(has_lights)
    }

    fn insert(&mut self, body: Arc<Body>, offset: DAffine3, transform: Mat4) -> Result<Handle, Fault> {
        let has_lights = !body.lights.is_empty();
        let slot = self.contents.insert(body, affine(transform)? * offset)?;
        self.contents.objects[slot].offset = offset;
        self.follow_change(has_lights).inspect_err(|_| self.contents.remove(slot))?;
        Ok(self.contents.handle(slot))
    }

    pub(super) fn follow_change(&mut self, of_lights: bool) -> Result<(), Fault> {
        if of_lights {
            self.lights = Lights::gather(&self.settings, &self.contents, self.environment.as_deref())?;
        }
        Ok(())
    }
}

impl Contents {
    pub(super) fn handle(&self, slot: usize) -> Handle {
        Handle { slot, serial: self.objects[slot].serial }
    }

    pub(super) fn slot(&self, Handle { slot, serial }: Handle) -> Result<usize, Fault> {
        let object = self.objects.all().get(slot).and_then(Option::as_ref);
        object.filter(|object| object.serial == serial).map(|_| slot).ok_or(Fault::Retired)
    }
}
