//! The scene file: its keys, their defaults and their ranges.

mod attributes;
mod bindings;
mod camera;
mod changes;
mod copies;
mod document;
mod effects;
mod file;
mod floor;
mod fog;
mod framing;
mod objects;
mod overrides;
mod parameters;
mod passes;
mod path;
mod placement;
mod post;
mod project;
mod reader;
#[cfg(test)]
mod reference;
mod selector;
mod shaders;
mod sprites;
mod tables;
mod values;
mod variants;

use std::collections::BTreeMap;
use std::sync::Arc;

use assets::error::SceneError;
use assets::id::AssetId;
use shared_math::effects::ScreenEffect;

use document::Node;
use reader::Table;
use tables::DEFAULT_SIZE;

pub use attributes::Attributes;
pub use bindings::{Binding, BoundGlobal, SceneTexture, Target, TextureSettings};
pub use camera::CameraSettings;
pub use copies::Lod;
pub use document::{Problem, SourceLine, in_shader};
pub use effects::{EffectSettings, ReflectionSettings};
pub use file::{SceneFile, is_bare, is_case_file, is_model, is_shader, is_toml};
pub use floor::FloorSettings;
pub use fog::FogSettings;
pub use framing::Framing;
pub use objects::{Content, ObjectSettings};
pub use overrides::{Override, is_path_key};
pub use parameters::{ConfiguredProgram, EffectCode, UserEffect};
pub use passes::{Entry, GeometrySettings, PICTURE, PassSettings};
pub use path::PathSettings;
pub use post::{BloomSettings, GradeSettings, PostSettings, VignetteSettings, VolumeSettings};
pub use project::Project;
pub use reader::Parameters;
pub(crate) use reader::{LENGTH, PLACE, STRENGTH, UNIT};
pub use selector::{Selector, normalized};
pub use shaders::ShaderSettings;
pub(crate) use shaders::listing;
pub use sprites::{EmitterSettings, Line, Text};
pub use tables::{CullingSettings, EnvironmentSettings, EnvironmentSource, LightSettings, ShadowSettings};
pub use tables::{Exposure, ImageSettings};
pub use values::{BufferContent, NamedPart, Owner, SceneValue, bits};

/// What a scene is loaded with besides its file. Each field overrides those before it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LoadOptions {
    /// Used where a camera would be fitted.
    pub framing: Option<Framing>,
    /// The name of one of the scene's `[[variant]]` tables.
    pub variant: Option<String>,
    /// Applied in order.
    pub overrides: Vec<Override>,
}

impl From<Vec<Override>> for LoadOptions {
    fn from(overrides: Vec<Override>) -> Self {
        Self { overrides, ..Self::default() }
    }
}

/// A scene file's content, checked and with its defaults filled in.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The `[image]` table.
    pub image: ImageSettings,
    /// Every value that it was loaded with, and the picture's main defaults, by dotted key.
    pub given: Arc<BTreeMap<String, String>>,
    /// The value that each override displaced, by key.
    pub overridden: Arc<BTreeMap<String, String>>,
    /// The tables that can still be changed.
    document: BTreeMap<String, Arc<Node>>,
    /// A hash of the file's own values. Formatting does not affect it.
    pub(crate) hash: u128,
    /// Each `diptych.toml` that it inherits from.
    pub(crate) projects: Arc<[AssetId]>,
    /// Whether it was made for a model that is given by itself.
    pub is_of_model: bool,
    pub camera: CameraSettings,
    pub environment: EnvironmentSettings,
    pub shadows: ShadowSettings,
    pub culling: CullingSettings,
    pub screen_effects: Vec<(ScreenEffect, EffectSettings)>,
    pub fog: Option<FogSettings>,
    pub floor: Option<FloorSettings>,
    pub path: PathSettings,
    pub objects: Arc<[ObjectSettings]>,
    pub lights: Vec<LightSettings>,
    pub volumes: Vec<VolumeSettings>,
    pub emitters: Vec<EmitterSettings>,
    pub lines: Vec<Line>,
    pub texts: Vec<Text>,
    pub effects: Parameters,
    pub passes: Arc<[PassSettings]>,
}

impl Settings {
    /// The key by which they let a GPU draw another picture than the CPU's, if they have one.
    pub fn inexact_key(&self) -> Option<&'static str> {
        let has_hardware_rays =
            |(_, effect): &(_, _)| matches!(effect, EffectSettings::RayReflections { hardware: true, .. });
        let keys = [
            ("image.arithmetic", !self.image.exact_arithmetic),
            ("image.sampler", self.image.hardware_sampler),
            ("ray_reflections.hardware", self.screen_effects.iter().any(has_hardware_rays)),
        ];
        keys.into_iter().find_map(|(key, is_set)| is_set.then_some(key))
    }

    /// The settings of a scene with one object, which has these keys. `time` sets `image.time`.
    pub(crate) fn of_object<'a>(
        id: &AssetId,
        keys: impl IntoIterator<Item = &'a Override>,
    ) -> Result<Self, SceneError> {
        let mut root = Node::empty_table();
        let applied = keys.into_iter().try_for_each(|Override { key, value }| {
            root.apply(&Override::new(&format!("{}.{key}", if key == "time" { "image" } else { "object" }), value))
                .map(drop)
        });
        let settings = applied.and_then(|()| Self::read(&root, 0, &[])).map_err(|problem| problem.in_file(id))?;
        Ok(Self { is_of_model: true, ..settings })
    }

    /// Gives the picture this width over its height, unless its size is given.
    pub(crate) fn take_shape(&mut self, aspect: Option<f64>) {
        let Some(aspect) = aspect.filter(|_| !self.image.is_size_given) else { return };
        let longest = f64::from(DEFAULT_SIZE[0]);
        self.image.size = [aspect, 1.0 / aspect].map(|share| (longest * share.min(1.0)).round().max(1.0) as u32);
        Arc::make_mut(&mut self.given).insert("image.size".into(), format!("{:?}", self.image.size));
    }

    /// The paths of its models and shaders, as it spells them.
    pub fn models_and_shaders(&self) -> impl Iterator<Item = String> {
        let materials = self.objects.iter().filter_map(|object| object.material.shader.clone());
        let passes = self.passes.iter().map(|pass| pass.shader.clone());
        let shaders = materials.chain(passes).chain(self.effects.shaders()).flat_map(|shader| shader.files);
        self.objects.iter().filter_map(|object| object.content.model().map(String::from)).chain(shaders)
    }

    /// `taken` are the keys already removed from the root, which are still suggested for a misspelt one.
    fn read(root: &Node, hash: u128, taken: &[&'static str]) -> Result<Self, Problem> {
        let mut given = root.flattened();
        for (key, value) in tables::IMAGE_DEFAULTS {
            given.entry(format!("image.{key}")).or_insert(value.into());
        }
        given.extend(parameters::shader_order(root).map(|names| ("effect".into(), names)));
        Table::read("", Some(root), |table| {
            table.suggest(taken);
            let image = table.table("image", ImageSettings::read)?;
            let camera = table.table("camera", CameraSettings::read)?;
            let mut environment = table.table("environment", EnvironmentSettings::read)?;
            let shadows = table.table("shadows", ShadowSettings::read)?;
            environment.shadows &= shadows.enabled;
            Ok(Self {
                image,
                camera,
                shadows,
                culling: table.table("culling", CullingSettings::read)?,
                screen_effects: EffectSettings::read_all(table, environment.shadows)?,
                environment,
                fog: table.optional("fog", FogSettings::read)?.filter(|fog| fog.density > 0.0),
                floor: table.optional("floor", FloorSettings::read)?,
                path: table.table("path", PathSettings::read)?,
                objects: table.tables("object", ObjectSettings::read)?.into(),
                lights: table.tables("light", LightSettings::read)?,
                volumes: table.tables("volume", VolumeSettings::read)?,
                emitters: table.tables("emitter", EmitterSettings::read)?,
                lines: table.tables("line", Line::read)?,
                texts: table.tables("text", Text::read)?,
                effects: table.deferred("effect"),
                passes: table.tables("pass", PassSettings::read)?.into(),
                given: given.into(),
                overridden: Arc::default(),
                document: changes::changeable(root),
                hash,
                projects: Arc::default(),
                is_of_model: false,
            })
        })
    }
}
