//! Changing which objects a scene has, between frames.

use std::sync::Arc;

use assets::error::{Fault, SceneError, invalid};
use assets::id::AssetId;
use glam::{DAffine3, Mat4};

use super::blueprint::Blueprint;
use super::body::{Body, Vertices};
use super::contents::Contents;
use super::loader::Loader;
use super::{Prefab, Scene};
use crate::library::Library;
use crate::narrow::affine;
use crate::settings::{Override, Problem, Settings};

impl Prefab {
    /// A glTF model. `keys` are those of an `[[object]]`, such as `lod.levels`, and `time` to keep its animation from following the scene's.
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

impl Handle {
    /// For an object of the scene file, its place in that file's list.
    #[doc(hidden)]
    pub fn index(self) -> usize {
        self.slot
    }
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
        self.insert(object.spawned.clone(), object.offset, transform)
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
        let joints = joints.iter().map(|&joint| affine(joint)).collect::<Result<Arc<[_]>, _>>()?;
        let body = &self.contents.objects[self.contents.slot(handle)?].body;
        let count = body.primitives.iter().find_map(|primitive| match &primitive.vertices {
            Vertices::Posed(pose) if pose.skin == Some(skin) => Some(pose.joints.len()),
            _ => None,
        });
        let count = count.ok_or_else(|| invalid!("no mesh of {} has skin {skin}", body.label))?;
        if joints.len() != count {
            return Err(invalid!("skin {skin} has {count} joints, not {}", joints.len()));
        }
        let mut blueprint = self.blueprint(handle)?.clone();
        blueprint.joints.insert(skin, joints);
        blueprint.has_own_time |= handle.serial > self.loaded;
        self.rebuild(handle, blueprint)
    }

    /// Removes an object. Its slots go to those that are spawned next.
    pub fn retire(&mut self, handle: Handle) -> Result<(), Fault> {
        let slot = self.contents.slot(handle)?;
        let has_lights = !self.contents.objects[slot].body.lights.is_empty();
        self.contents.remove(slot);
        self.follow_change(has_lights)
    }

    fn insert(&mut self, spawned: Arc<Body>, offset: DAffine3, transform: Mat4) -> Result<Handle, Fault> {
        let body = Body::at(&spawned, self.settings.image.time).map_err(|Problem(_, fault)| fault)?;
        let slot = self.contents.insert(body.clone(), affine(transform)? * offset)?;
        self.contents.objects[slot].offset = offset;
        self.follow_change(!body.lights.is_empty()).inspect_err(|_| self.contents.remove(slot))?;
        Ok(self.contents.handle(slot))
    }

    /// What an object is built from.
    pub(super) fn blueprint(&self, handle: Handle) -> Result<&Blueprint, Fault> {
        let body = &self.contents.objects[self.contents.slot(handle)?].body;
        body.blueprint.as_ref().ok_or_else(|| invalid!("{} has no model", body.label))
    }

    /// Builds an object anew, in its place.
    pub(super) fn rebuild(&mut self, handle: Handle, blueprint: Blueprint) -> Result<(), Fault> {
        let slot = self.contents.slot(handle)?;
        let body = Body::of(self.contents.objects[slot].body.label.clone(), blueprint)?;
        let has_lights = !body.lights.is_empty();
        let old = self.contents.replace(slot, body.into())?;
        self.follow_change(has_lights || !old.lights.is_empty()).inspect_err(|_| drop(self.contents.replace(slot, old)))
    }

    fn follow_change(&mut self, of_lights: bool) -> Result<(), Fault> {
        if of_lights { self.gather_lights() } else { Ok(()) }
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
