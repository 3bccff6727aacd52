//! The scene file: its keys, their defaults and their ranges.

mod changes;
mod copies;
mod document;
mod objects;
mod parameters;
mod post;
mod project;
mod reader;
#[cfg(test)]
mod reference;
mod screen;
mod sprites;
mod tables;
mod variants;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub(crate) use copies::Lod;
use document::Node;
pub(crate) use document::{Problem, SourceLine};
pub(crate) use objects::{Content, ObjectSettings};
pub(crate) use parameters::{Configured, Parameters};
pub(crate) use post::{Looks, VolumeSettings};
pub use project::Project;
use reader::Table;
pub(crate) use screen::{FogSettings, ScreenSettings, Search};
pub(crate) use sprites::{EmitterSettings, Line, Text};
pub(crate) use tables::{
    CameraSettings, CullingSettings, EnvironmentSettings, EnvironmentSource, LightSettings, ShadowSettings,
};
pub use tables::{Exposure, ImageSettings, VIEWS};

use crate::error::{Fault, SceneError, invalid};
use crate::limits;
use crate::source::{self, AssetId, AssetSource};
use crate::{Framing, is_model};

/// A value for a key of the scene file. Numbers, `bool`s and glam's vectors all print as TOML values.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Override {
    /// A dotted key, such as `image.samples` or `light.0.intensity`.
    pub key: String,
    /// A TOML value; anything else is taken as text.
    pub value: String,
}

impl Override {
    /// Sets `key` to a TOML value.
    pub fn new(key: &str, value: impl fmt::Display) -> Self {
        Self { key: key.trim().into(), value: value.to_string().trim().into() }
    }

    /// Sets `key` to text, whatever it looks like.
    pub fn text(key: &str, text: &str) -> Self {
        Self::new(key, toml::Value::from(text))
    }
}

/// What a scene is loaded with besides its file. Each field overrules those before it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LoadOptions {
    /// Defaults for what the file leaves out.
    #[doc(hidden)]
    pub project: Option<Project>,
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

/// Picks one of a model's cameras, animations, variants or scenes.
#[derive(Clone, Debug)]
pub(crate) enum Selector {
    Name(String),
    Index(usize),
}

impl Selector {
    pub fn find<'a>(&self, what: &str, names: impl IntoIterator<Item = &'a str>) -> Result<usize, Fault> {
        let names: Vec<_> = names.into_iter().collect();
        let found = match self {
            Self::Name(name) => names.iter().position(|other| other == name),
            Self::Index(index) => (*index < names.len()).then_some(*index),
        };
        found.ok_or_else(|| self.not_among(what, names))
    }

    /// The fault of a selector that picks none of these.
    pub fn not_among<'a>(&self, what: &str, names: impl IntoIterator<Item = &'a str>) -> Fault {
        let wanted = match self {
            Self::Name(name) => format!("\"{name}\""),
            Self::Index(index) => index.to_string(),
        };
        let listed =
            Vec::from_iter(names.into_iter().enumerate().take(32).map(|(index, name)| format!("{index} \"{name}\"")));
        let choices = if listed.is_empty() { "none".into() } else { listed.join(", ") };
        invalid!("there is no {what} {wanted}; the choices are: {choices}")
    }
}

/// A scene file's content, checked and with its defaults filled in.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The `[image]` table.
    pub image: ImageSettings,
    /// Every value that it was loaded with, and the picture's main defaults, by dotted key.
    pub given: Arc<BTreeMap<String, String>>,
    /// The tables that can still be changed.
    document: BTreeMap<String, Arc<Node>>,
    /// Of what the file itself says, however it is spelt.
    pub(crate) hash: u128,
    /// The `diptych.toml` that it inherits from.
    pub(crate) project: Option<AssetId>,
    pub(crate) camera: CameraSettings,
    pub(crate) environment: EnvironmentSettings,
    pub(crate) shadows: ShadowSettings,
    pub(crate) culling: CullingSettings,
    pub(crate) screen: ScreenSettings,
    pub(crate) objects: Arc<[ObjectSettings]>,
    pub(crate) lights: Vec<LightSettings>,
    pub(crate) volumes: Vec<VolumeSettings>,
    pub(crate) emitters: Vec<EmitterSettings>,
    pub(crate) lines: Vec<Line>,
    pub(crate) texts: Vec<Text>,
    pub(crate) effects: Parameters,
}

fn text<'a>(file: &AssetId, bytes: &'a [u8]) -> Result<&'a str, SceneError> {
    limits::check(bytes.len(), limits::SCENE_FILE_BYTES, "bytes").map_err(|fault| fault.in_file(file))?;
    str::from_utf8(bytes).map_err(|error| invalid!("it must be UTF-8 text: {error}").in_file(file))
}

/// A scene before a variant and overrides are applied.
struct Draft {
    root: Node,
    variants: Vec<variants::Variant>,
    hash: u128,
}

impl Draft {
    fn open(source: &dyn AssetSource, id: &AssetId, project: Option<&Project>) -> Result<Self, SceneError> {
        let root =
            if is_model(id) { Ok(Node::empty_table()) } else { Node::parse(text(id, &source::read(source, id)?)?) };
        root.and_then(|root| Self::new(id, root, project)).map_err(|problem| problem.in_file(id))
    }

    fn new(id: &AssetId, mut root: Node, project: Option<&Project>) -> Result<Self, Problem> {
        // One variant's edit is no change to the others.
        let mut own = root.flattened();
        own.retain(|key, _| !key.starts_with("variant."));
        project.iter().for_each(|project| root.inherit("", &project.defaults));
        if is_model(id) {
            let (name, mut studio) =
                (id.as_path().file_name().unwrap_or_default().to_string_lossy(), Node::empty_table());
            studio.apply(&Override::text("object.model", &name))?;
            studio.apply(&Override::text("environment.preset", "studio"))?;
            root.inherit("", &studio);
        }
        Ok(Self { variants: variants::take(&mut root)?, root, hash: source::hash(format!("{own:?}").as_bytes()) })
    }

    fn finish(mut self, options: &LoadOptions) -> Result<Settings, Problem> {
        if let Some(name) = &options.variant {
            let names = self.variants.iter().map(|variant| variant.name.as_str());
            let index =
                Selector::Name(name.clone()).find("[[variant]]", names).map_err(|fault| Problem(None, fault))?;
            self.variants.swap_remove(index).apply(&mut self.root)?;
        }
        options.overrides.iter().try_for_each(|change| self.root.apply(change))?;
        if let Some(nested) = self.root.take("variant") {
            return Err(Problem(
                nested.line,
                invalid!("`variant` cannot be overridden; choose one as in FILE@NAME, or set `object.variant`"),
            ));
        }
        Settings::read(&self.root, self.hash, &["variant"])
    }
}

/// The names of the `[[variant]]` tables of a scene file or a model.
pub fn variant_names(
    source: &dyn AssetSource,
    id: &AssetId,
    project: Option<&Project>,
) -> Result<Vec<String>, SceneError> {
    Ok(Draft::open(source, id, project)?.variants.into_iter().map(|variant| variant.name).collect())
}

impl Settings {
    /// Reads a scene file, or makes the scene that a model is drawn in when it is given by itself.
    pub fn load(source: &dyn AssetSource, id: &AssetId, options: &LoadOptions) -> Result<Self, SceneError> {
        let project = options.project.as_ref().map(|project| project.file.clone());
        let settings = Draft::open(source, id, options.project.as_ref())?.finish(options);
        Ok(Self { project: project.clone(), ..settings.map_err(|problem| problem.in_case(id, project.as_ref()))? })
    }

    /// Those of a scene file that has just these keys.
    pub(crate) fn of_keys(id: &AssetId, keys: &[Override]) -> Result<Self, SceneError> {
        let draft = Draft { root: Node::empty_table(), variants: Vec::new(), hash: 0 };
        draft.finish(&keys.to_vec().into()).map_err(|problem| problem.in_file(id))
    }

    /// Those of a scene with one object, which has these keys. `time` is the scene's.
    pub(crate) fn of_object<'a>(
        id: &AssetId,
        keys: impl IntoIterator<Item = &'a Override>,
    ) -> Result<Self, SceneError> {
        let mut root = Node::empty_table();
        let applied = keys.into_iter().try_for_each(|Override { key, value }| {
            root.apply(&Override::new(&format!("{}.{key}", if key == "time" { "image" } else { "object" }), value))
        });
        applied.and_then(|()| Self::read(&root, 0, &[])).map_err(|problem| problem.in_file(id))
    }

    /// The paths of its models, as it spells them.
    pub fn models(&self) -> impl Iterator<Item = &str> {
        self.objects.iter().filter_map(|object| object.content.model())
    }

    /// `taken` are the keys that were removed from the root before.
    fn read(root: &Node, hash: u128, taken: &[&'static str]) -> Result<Self, Problem> {
        let mut given = root.flattened();
        for (key, value) in tables::IMAGE_DEFAULTS {
            given.entry(format!("image.{key}")).or_insert(value.into());
        }
        Table::read("", Some(root), |table| {
            table.suggest(taken);
            Ok(Self {
                image: table.table("image", ImageSettings::read)?,
                camera: table.table("camera", CameraSettings::read)?,
                environment: table.table("environment", EnvironmentSettings::read)?,
                shadows: table.table("shadows", ShadowSettings::read)?,
                culling: table.table("culling", CullingSettings::read)?,
                screen: ScreenSettings::read(table)?,
                objects: table.tables("object", ObjectSettings::read)?.into(),
                lights: table.tables("light", LightSettings::read)?,
                volumes: table.tables("volume", VolumeSettings::read)?,
                emitters: table.tables("emitter", EmitterSettings::read)?,
                lines: table.tables("line", Line::read)?,
                texts: table.tables("text", Text::read)?,
                effects: table.deferred("effect"),
                given: given.into(),
                document: changes::changeable(root),
                hash,
                project: None,
            })
        })
    }
}
