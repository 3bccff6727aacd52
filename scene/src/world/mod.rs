//! A scene with its assets loaded and everything placed in the world.

mod blueprint;
mod body;
mod built;
mod changes;
mod contents;
mod displacement;
mod edits;
mod identity;
mod light;
mod lights;
mod loader;
mod material;
mod mesh_pose;
mod own_lights;
mod placing;
mod pose;
mod retained;
mod rig;
mod shaders;
mod skinning;
mod sprites;
mod support;
mod view;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use assets::error::SceneError;
use assets::id::AssetId;
use assets::job::abandonable;
use assets::model::Model;
use glam::DAffine3;

use crate::camera::Camera;
use crate::environment::EnvironmentMap;
use crate::library::Library;
use crate::settings::{Framing, LoadOptions, Override, PostSettings, SceneFile, Settings};
use crate::shaders::{Effect, Linked, ScenePass};
use crate::text::TextOverlay;
use loader::Loader;
use own_lights::OwnLights;

pub use identity::Identity;
pub use light::{Light, LightKind};
pub use lights::Lights;
pub use own_lights::LightHandle;

pub use body::{Body, Primitive, Vertices};
pub use built::Mesh;
pub use contents::{Contents, Instance, SMALLEST_SHARE};
pub use displacement::Displacement;
pub use material::{Material, Texture};
pub use mesh_pose::MeshPose;
pub use pose::Pose;
pub use retained::Handle;
pub use rig::{Clip, Node};

/// An object that is loaded, posed and ready to be spawned, any number of times.
///
/// Making one does all the slow work and touches no scene. So to stream an object in, make it on another thread.
#[derive(Clone, Debug)]
pub struct Prefab {
    body: Arc<Body>,
    /// The position and rotation among its keys.
    offset: DAffine3,
    warnings: Arc<[String]>,
}

/// Everything that a picture depends on.
#[derive(Clone, Debug)]
pub struct Scene {
    /// What the scene file and the overrides say.
    #[doc(hidden)]
    pub settings: Settings,
    /// A hash of each asset that was read.
    #[doc(hidden)]
    pub inputs: BTreeMap<AssetId, u128>,
    /// The ways in which it is not drawn as its files ask. Each names the file.
    pub warnings: Vec<String>,
    /// The base for its relative paths.
    id: AssetId,
    /// The objects that its file lists have lower serials than this, and those that were spawned have higher ones.
    loaded: u64,
    /// The object that holds its lines.
    lines: Option<Handle>,
    own_lights: OwnLights,
    #[doc(hidden)]
    pub contents: Contents,
    #[doc(hidden)]
    pub camera: Camera,
    #[doc(hidden)]
    pub environment: Option<Arc<EnvironmentMap>>,
    #[doc(hidden)]
    pub lights: Lights,
    /// The height of its `[floor]`, if it has one.
    #[doc(hidden)]
    pub floor: Option<f64>,
    #[doc(hidden)]
    pub effects: Vec<Effect>,
    #[doc(hidden)]
    pub passes: Vec<ScenePass>,
    /// The shader, if the scene is a bare one that has unit tests and draws nothing.
    #[doc(hidden)]
    pub only_tests: Option<Arc<Linked>>,
    #[doc(hidden)]
    pub text_overlay: Option<TextOverlay>,
}

impl Scene {
    /// Loads a scene file, a glTF model in the default scene, or a `.wgsl` as its only pass. A model needs no extension.
    pub fn load(library: &Library, id: &AssetId, options: &LoadOptions) -> Result<Self, SceneError> {
        let (library, id, options) = (library.clone(), id.clone(), options.clone());
        abandonable(move || {
            let file = SceneFile::open(library.source(), &id, None)?;
            let settings = &file.settings(options.variant.as_deref(), &options.overrides)?;
            Loader { library: &library, id: &id, settings }.load(options.framing)
        })
    }

    /// Loads the assets of a scene whose file has been read.
    #[doc(hidden)]
    pub fn with_settings(
        library: &Library,
        id: &AssetId,
        settings: &Settings,
        framing: Option<Framing>,
    ) -> Result<Self, SceneError> {
        let (library, id, settings) = (library.clone(), id.clone(), settings.clone());
        abandonable(move || Loader { library: &library, id: &id, settings: &settings }.load(framing))
    }

    /// A scene that has no file, but only these keys. Their paths start from the source's root.
    pub fn new(library: &Library, keys: &[Override]) -> Result<Self, SceneError> {
        let id = &AssetId::new("scene");
        Self::with_settings(library, id, &SceneFile::empty(id).settings(None, keys)?, None)
    }

    /// Its file.
    #[doc(hidden)]
    pub fn id(&self) -> &AssetId {
        &self.id
    }

    /// The picture's width and height.
    pub fn size(&self) -> [u32; 2] {
        self.settings.image.size
    }

    /// The names of the object and the material in these slots, for messages.
    #[doc(hidden)]
    pub fn names_of(&self, object: usize, material: usize) -> (String, &str) {
        (self.contents.objects[object].body.label.clone(), &self.contents.materials[material].name)
    }

    /// The post-processing settings, blended from the volumes at the camera's position.
    #[doc(hidden)]
    pub fn post_settings(&self) -> PostSettings {
        let mut volumes = Vec::from_iter(&self.settings.volumes);
        let mut settings = PostSettings::PLAIN;
        volumes.sort_by(|a, b| (a.priority + 0.0).total_cmp(&(b.priority + 0.0)));
        let mut carriers = HashMap::new();
        if volumes.iter().any(|volume| volume.object.is_some()) {
            for (_, object) in self.contents.objects.iter().filter(|(_, object)| !object.hidden) {
                carriers.entry(&object.body.name).or_insert(object.transform);
            }
        }
        for volume in volumes {
            let carrier = match volume.object {
                Some(_) => carriers.get(&volume.object).copied(),
                None => Some(DAffine3::IDENTITY),
            };
            volume.blend_into(
                &mut settings,
                carrier.map_or(0.0, |carrier| volume.weight(&carrier, self.camera.position)),
            );
        }
        settings
    }

    /// The path of an object's model, as the scene spells it.
    #[doc(hidden)]
    pub fn model_of(&self, object: usize) -> Option<&str> {
        self.contents.objects[object].body.model.as_deref()
    }

    /// The first object that has each model: its slot, the model's path as the scene spells it, and the model.
    #[doc(hidden)]
    pub fn models(&self) -> Vec<(usize, &str, &Model)> {
        let mut seen = HashSet::new();
        let all = self.contents.objects.iter().filter_map(|(slot, object)| {
            Some((slot, object.body.model.as_deref()?, &*object.body.blueprint.as_ref()?.model))
        });
        all.filter(|(_, path, _)| seen.insert(*path)).collect()
    }

    /// The kind of each light, in the order that `--view` and traces count them.
    #[doc(hidden)]
    pub fn light_kinds(&self) -> impl Iterator<Item = &'static str> {
        self.lights.all.iter().map(|placed| placed.light.kind.name())
    }

    /// Where the camera is. A frame's positions are relative to it.
    #[doc(hidden)]
    pub fn eye(&self) -> [f64; 3] {
        self.camera.position.into()
    }

    /// How many triangles it has, counting each instance at its first level of detail.
    pub fn triangle_count(&self) -> u64 {
        let instances = self.contents.instances.iter();
        instances.map(|(_, instance)| self.contents.primitives[instance.primitive].triangle_count() as u64).sum()
    }
}
