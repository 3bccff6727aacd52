//! A scene with its assets loaded and everything placed in the world.

mod alteration;
mod loader;
mod placing;
mod sprites;

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{DAffine3, DVec3};

pub use alteration::Alteration;
use loader::Loader;
pub(crate) use placing::{Contents, Instance, PlacedPrimitive, Posture, Vertices};

use crate::camera::{Camera, Framing};
use crate::environment::EnvironmentMap;
use crate::error::SceneError;
use crate::library::Library;
use crate::model::{Light, LightKind};
use crate::settings::{Configured, LoadOptions, Looks, Settings};
use crate::source::AssetId;
use crate::text::Lettering;

#[derive(Clone, Debug)]
pub(crate) struct PlacedLight {
    pub light: Light,
    pub position: DVec3,
    /// The way that it shines.
    pub direction: DVec3,
    pub shadows: Option<bool>,
}

/// Everything that a picture depends on.
#[derive(Clone, Debug)]
pub struct Scene {
    /// What the scene file and the overrides say.
    pub settings: Settings,
    /// A hash of each asset that was read.
    pub inputs: BTreeMap<AssetId, u128>,
    /// What is not drawn as its file asks, each with the name of that file.
    pub warnings: Vec<String>,
    pub(crate) contents: Contents,
    pub(crate) camera: Camera,
    pub(crate) environment: Option<Arc<EnvironmentMap>>,
    /// The index of the light that has the cascades.
    pub(crate) sun: Option<usize>,
    pub(crate) effects: Vec<Configured>,
    pub(crate) lettering: Option<Lettering>,
}

/// Whether an input is a model rather than a scene file.
pub fn is_model(id: &AssetId) -> bool {
    id.as_path()
        .extension()
        .is_some_and(|extension| ["gltf", "glb"].iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

impl Scene {
    /// Loads a scene file, or a `.gltf` or `.glb` in the default scene.
    pub fn load(library: &Library, id: &AssetId, options: &LoadOptions) -> Result<Self, SceneError> {
        Loader { library, id, settings: &Settings::load(library.source(), id, options)? }.load(options.framing)
    }

    /// Where the camera was put, if it was fitted to the scene.
    pub fn framing(&self) -> Option<Framing> {
        self.camera.framing
    }

    /// The object and the material of a draw, for messages.
    #[doc(hidden)]
    pub fn names_of(&self, draw: &crate::frame::DrawInfo) -> (String, &str) {
        (self.contents.objects[draw.object].label.clone(), &self.contents.materials[draw.material].name)
    }

    /// What the volumes come to where the camera is.
    pub(crate) fn looks(&self) -> Looks {
        let (mut volumes, mut looks) = (Vec::from_iter(&self.settings.volumes), Looks::PLAIN);
        volumes.sort_by(|a, b| (a.priority + 0.0).total_cmp(&(b.priority + 0.0)));
        for volume in volumes {
            let carrier = match volume.object {
                Some(_) => {
                    self.contents.objects.iter().find(|object| object.name == volume.object).map(|it| it.transform)
                }
                None => Some(DAffine3::IDENTITY),
            };
            volume.blend_into(&mut looks, carrier.map_or(0.0, |carrier| volume.weight(&carrier, self.camera.position)));
        }
        looks
    }

    /// The path of a draw's model, as the scene spells it.
    #[doc(hidden)]
    pub fn model_of(&self, draw: &crate::frame::DrawInfo) -> Option<&str> {
        self.contents.objects[draw.object].model.as_deref()
    }

    /// The kind of each light, in the order that `--view` and traces count them.
    #[doc(hidden)]
    pub fn light_kinds(&self) -> impl Iterator<Item = &'static str> {
        self.contents.lights.iter().map(|placed| match placed.light.kind {
            LightKind::Directional => "directional",
            LightKind::Point => "point",
            LightKind::Spot => "spot",
        })
    }

    /// Where the camera is. A frame's positions are relative to it.
    #[doc(hidden)]
    pub fn eye(&self) -> [f64; 3] {
        self.camera.position.into()
    }

    /// How many triangles are drawn, counting each placed copy.
    pub fn triangle_count(&self) -> u64 {
        self.contents.triangles
    }
}
