//! A scene with its assets loaded and everything placed in the world.

mod alteration;
mod placing;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use glam::DVec3;
use rayon::prelude::*;
use shared_math::records::Channel;

pub use alteration::Alteration;
pub(crate) use placing::{Contents, Instance, PlacedPrimitive, Posture};

use crate::camera::{Camera, Choices, Framing};
use crate::environment::EnvironmentMap;
use crate::error::{Fault, SceneError, invalid};
use crate::library::{self, Asset, Library, Request};
use crate::limits;
use crate::model::{Light, LightKind, TextureUse};
use crate::settings::{Content, EnvironmentSource, LoadOptions, ObjectSettings, Settings};
use crate::source::AssetId;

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
        let object = &self.settings.objects[draw.object];
        let name = match (&object.name, &object.content) {
            (Some(name), _) | (None, Content::Model(name)) => name.clone(),
            (None, Content::Shape(shape)) => format!("{} {}", format!("{shape:?}").to_lowercase(), draw.object),
        };
        (name, &self.contents.materials[draw.material].name)
    }

    /// The path of a draw's model, as the scene spells it.
    #[doc(hidden)]
    pub fn model_of(&self, draw: &crate::frame::DrawInfo) -> Option<&str> {
        self.settings.objects[draw.object].content.model()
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

struct Loader<'a> {
    library: &'a Library,
    id: &'a AssetId,
    settings: &'a Settings,
}

impl Loader<'_> {
    fn error(&self, line: Option<usize>, fault: Fault) -> SceneError {
        match fault {
            // A model that is its own scene need not be named twice.
            Fault::Referenced(inner) if line.is_none() => *inner,
            fault => SceneError { line, ..fault.in_file(self.id) },
        }
    }

    fn resolve(&self, reference: &str) -> AssetId {
        self.library.source().resolve(self.id, reference)
    }

    fn model_request(&self, object: &ObjectSettings) -> Request {
        match &object.content {
            Content::Model(path) => Request::Model(self.resolve(path)),
            Content::Shape(shape) => Request::Shape(*shape),
        }
    }

    fn environment_request(&self) -> Option<Request> {
        match &self.settings.environment.source {
            EnvironmentSource::Ambient => None,
            EnvironmentSource::Studio => Some(Request::Studio),
            EnvironmentSource::File(path) => Some(Request::Environment(self.resolve(path))),
        }
    }

    /// Loads each asset once, all in parallel, and returns them in the order of the scene file.
    fn assets(&self) -> Result<Vec<(Request, Arc<Asset>)>, SceneError> {
        let mut wanted = Vec::new();
        for object in &self.settings.objects {
            let textures =
                object.material.textures.iter().map(|(slot, path)| Request::Texture(self.resolve(path), slot.usage()));
            wanted.extend(textures.chain([self.model_request(object)]).map(|request| (request, object.line)));
        }
        wanted.extend(self.environment_request().map(|request| (request, self.settings.environment.line)));
        let mut seen = std::collections::HashSet::new();
        wanted.retain(|(request, _)| seen.insert(request.clone()));
        self.library.begin_scene(&Vec::from_iter(seen));
        let get = |(request, line)| match self.library.get(&request) {
            Ok(asset) => Ok((request, asset)),
            Err(error) => Err(self.error(line, error.into())),
        };
        wanted.into_par_iter().with_max_len(1).map(get).collect::<Vec<_>>().into_iter().collect()
    }

    fn load(&self, framing: Option<Framing>) -> Result<Scene, SceneError> {
        let (settings, assets) = (self.settings, self.assets()?);
        let content: HashMap<_, _> = assets.iter().map(|(request, asset)| (request, &asset.content)).collect();
        let mut contents = Contents::default();
        let own_lights = settings.lights.iter();
        contents.lights.extend(own_lights.map(|own| PlacedLight {
            light: own.light,
            position: own.position,
            direction: own.direction,
            shadows: own.shadows,
        }));
        for (index, object) in settings.objects.iter().enumerate() {
            let textures = object.material.textures.iter().filter_map(|(slot, path)| {
                let library::Content::Texture(image) = content[&Request::Texture(self.resolve(path), slot.usage())]
                else {
                    return None;
                };
                Some((*slot, TextureUse::tiled(image.clone(), object.material.uv_scale)))
            });
            if let library::Content::Model(model) = content[&self.model_request(object)] {
                let placed = contents.place(index, object, model, &textures.collect::<Vec<_>>(), settings.image.time);
                placed.map_err(|fault| self.error(object.line, fault))?;
            }
        }

        let mut warnings: Vec<_> = assets.iter().flat_map(|(_, asset)| asset.warnings.clone()).collect();
        let sun = self.choose_sun(&contents.lights, &mut warnings).map_err(|fault| self.error(None, fault))?;
        if contents.instances.is_empty() && !settings.objects.is_empty() {
            warnings.push(format!("{}: there is nothing to draw", self.id));
        }
        let [width, height] = settings.image.size.map(f64::from);
        let choices = Choices {
            settings: &settings.camera,
            in_models: &contents.cameras,
            bounds: contents.bounds(),
            aspect: width / height,
            framing,
        };
        let camera = choices.choose().map_err(|fault| self.error(settings.camera.line, fault))?;
        let environment = self.environment_request().and_then(|request| match content[&request] {
            library::Content::Environment(map) => Some(map.clone()),
            _ => None,
        });
        let own = (!is_model(self.id)).then(|| (self.id.clone(), settings.hash));
        let inputs = assets.iter().flat_map(|(_, asset)| asset.inputs.clone()).chain(own).collect();
        Ok(Scene { settings: settings.clone(), inputs, warnings, contents, camera, environment, sun })
    }

    /// Checks the lights against their limits, and picks the one that casts shadows.
    fn choose_sun(&self, lights: &[PlacedLight], warnings: &mut Vec<String>) -> Result<Option<usize>, Fault> {
        let is_directional = |placed: &PlacedLight| placed.light.kind == LightKind::Directional;
        let directional = lights.iter().filter(|placed| is_directional(placed)).count();
        limits::check(directional, limits::DIRECTIONAL_LIGHTS, "directional lights")?;
        limits::check(lights.len() - directional, limits::LOCAL_LIGHTS, "point and spot lights")?;
        if let Some(Channel::Light(index)) = self.settings.image.view
            && usize::from(index) >= lights.len()
        {
            return Err(invalid!(
                "`image.view` is light-{index}, but the scene has {} lights, counted from 0",
                lights.len()
            ));
        }
        if !self.settings.shadows.enabled {
            return Ok(None);
        }
        let first_with = |shadows| lights.iter().position(|placed| is_directional(placed) && placed.shadows == shadows);
        let sun = first_with(Some(true)).or(first_with(None));
        for index in (0..lights.len()).filter(|&index| lights[index].shadows == Some(true) && Some(index) != sun) {
            warnings.push(format!("{}: light {index} casts no shadows; only one directional light can", self.id));
        }
        Ok(sun)
    }
}
