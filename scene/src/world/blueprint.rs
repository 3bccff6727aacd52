//! All that a [`Body`](super::Body) is built from. An edit changes this, so that it outlasts the next pose.

use std::collections::BTreeMap;
use std::sync::Arc;

use assets::error::Fault;
use assets::model::{List, Material, Model, Pose, TextureSlot, TextureUse, Tree};
use glam::DAffine3;

use crate::settings::{Content, ObjectSettings, Selector};
use crate::shaders::MaterialProgram;

/// What an object's `material` table refers to.
#[derive(Clone, Debug, Default)]
pub struct MaterialOverrides {
    pub textures: Vec<(TextureSlot, TextureUse)>,
    pub program: Option<MaterialProgram>,
}

#[derive(Clone, Debug)]
pub struct Blueprint {
    /// The scene file's objects, and the index of its own.
    objects: Arc<[ObjectSettings]>,
    index: usize,
    pub model: Arc<Model>,
    pub overrides: MaterialOverrides,
    pub time: f64,
    /// Whether the scene's time leaves it alone.
    pub has_own_time: bool,
    /// It takes the place of the animations that play at `time`.
    pub own_pose: Option<Arc<super::Pose>>,
    /// Those that have been edited, by their [index](super::body::MaterialSource::index).
    pub materials: BTreeMap<usize, Material>,
    /// By skin, the matrices that take the place of its joints'.
    pub joints: BTreeMap<usize, Arc<[DAffine3]>>,
}

impl Blueprint {
    pub fn new(
        objects: Arc<[ObjectSettings]>,
        index: usize,
        model: Arc<Model>,
        overrides: MaterialOverrides,
        time: f64,
    ) -> Self {
        Self {
            objects,
            index,
            model,
            overrides,
            time,
            has_own_time: false,
            own_pose: None,
            materials: BTreeMap::new(),
            joints: BTreeMap::new(),
        }
    }

    pub fn object(&self) -> &ObjectSettings {
        &self.objects[self.index]
    }

    /// What messages call it.
    pub fn label(&self) -> String {
        match (&self.object().name, &self.object().content) {
            (Some(name), _) | (None, Content::Model(name)) => name.clone(),
            (None, Content::Shape(shape)) => format!("{} {}", format!("{shape:?}").to_lowercase(), self.index),
        }
    }

    pub fn follows_time(&self) -> bool {
        let has_animated_code = self.overrides.program.as_ref().is_some_and(MaterialProgram::is_animated);
        !self.has_own_time && ((self.model.animations.count() > 0 && self.own_pose.is_none()) || has_animated_code)
    }

    /// The hierarchy of the model's scene that it shows.
    pub fn tree(&self) -> Result<Tree, Fault> {
        let model = &self.model;
        let scene = self.object().scene.as_ref().map(|scene| scene.find_in("scene", model.scenes.names()));
        model.tree(scene.unwrap_or(Ok(model.default_scene))?).map_err(|fault| model.blame(fault))
    }

    /// The state of the model's nodes, materials, lights and cameras.
    pub fn pose(&self) -> Result<Pose<'_>, Fault> {
        let model = &self.model;
        if let Some(own) = &self.own_pose {
            return own.of(model).map_err(|fault| model.blame(fault));
        }
        // A time is of no use without an animation, so only asking for one picks some.
        let is_at_rest = self.time == 0.0 && self.object().animations.is_none();
        let animations = if is_at_rest { Vec::new() } else { self.animations()? };
        model.pose(&animations, self.time).map_err(|fault| model.blame(fault))
    }

    /// The animations that a time plays.
    pub fn animations(&self) -> Result<Vec<usize>, Fault> {
        let Some(chosen) = &self.object().animations else { return Ok(self.model.default_animations()) };
        chosen.iter().map(|one: &Selector| one.find_in("animation", self.model.animations.names())).collect()
    }

    /// One of the model's `materials` as the object has it. `None` is the default one.
    pub fn material(&self, index: Option<usize>, materials: &List<Material>) -> Result<Material, Fault> {
        let edited = self.materials.get(&index.unwrap_or(materials.count()));
        edited.map_or_else(|| self.unedited_material(index, materials), |edited| Ok(edited.clone()))
    }

    /// Likewise, under the object's keys alone.
    pub fn unedited_material(&self, index: Option<usize>, materials: &List<Material>) -> Result<Material, Fault> {
        let mut material = index.map(|index| materials.get(index).cloned()).transpose()?.unwrap_or_default();
        // KHR_materials_volume: the inside of a volume's boundary is never drawn.
        material.double_sided &= !material.has_volume();
        self.object().material.apply(&mut material);
        for (slot, texture) in &self.overrides.textures {
            material.textures[*slot as usize] = Some(texture.clone().into());
        }
        Ok(material)
    }
}
