//! The scene file: its keys, their defaults and their ranges.

mod document;
mod objects;
mod reader;
mod tables;

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use document::{Node, Problem};
pub(crate) use objects::{Content, ObjectSettings};
use reader::Table;
pub(crate) use tables::{CameraSettings, EnvironmentSettings, EnvironmentSource, LightSettings, ShadowSettings};
pub use tables::{Exposure, ImageSettings};

use crate::error::{Fault, SceneError, invalid};
use crate::limits;
use crate::source::AssetId;

/// A value that replaces the scene's own.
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

/// Picks one of a model's cameras, animations, variants or scenes.
#[derive(Clone, Debug)]
pub(crate) enum Selector {
    Name(String),
    Index(usize),
}

impl Selector {
    pub fn find<'a>(&self, what: &str, names: impl IntoIterator<Item = &'a str>) -> Result<usize, Fault> {
        let names: Vec<_> = names.into_iter().collect();
        let (found, wanted) = match self {
            Self::Name(name) => (names.iter().position(|other| other == name), format!("\"{name}\"")),
            Self::Index(index) => ((*index < names.len()).then_some(*index), index.to_string()),
        };
        found.ok_or_else(|| {
            let listed: Vec<_> =
                names.iter().enumerate().take(32).map(|(index, name)| format!("{index} \"{name}\"")).collect();
            let choices = if listed.is_empty() { "none".into() } else { listed.join(", ") };
            invalid!("there is no {what} {wanted}; the choices are: {choices}")
        })
    }
}

/// A scene file's content, checked and with its defaults filled in.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The `[image]` table.
    pub image: ImageSettings,
    /// Every value that the file or an override gave, and the picture's main defaults, by dotted key.
    pub given: BTreeMap<String, String>,
    /// Of what the file itself says, however it is spelt.
    pub(crate) hash: u128,
    pub(crate) camera: CameraSettings,
    pub(crate) environment: EnvironmentSettings,
    pub(crate) shadows: ShadowSettings,
    pub(crate) objects: Vec<ObjectSettings>,
    pub(crate) lights: Vec<LightSettings>,
}

impl Settings {
    /// Reads a scene file.
    pub fn parse(file: &AssetId, bytes: &[u8], overrides: &[Override]) -> Result<Self, SceneError> {
        limits::check(bytes.len(), limits::SCENE_FILE_BYTES, "bytes").map_err(|fault| fault.in_file(file))?;
        let text = str::from_utf8(bytes)
            .map_err(|error| invalid!("a scene file must be UTF-8 text: {error}").in_file(file))?;
        Self::finish(file, Node::parse(text), overrides)
    }

    /// The scene that a model is drawn in when it is given by itself.
    pub(crate) fn around_model(model: &AssetId, overrides: &[Override]) -> Result<Self, SceneError> {
        let name = model.as_path().file_name().unwrap_or_default().to_string_lossy();
        let own = [Override::text("object.model", &name), Override::text("environment.preset", "studio")];
        Self::finish(model, Ok(Node::empty_table()), &[&own, overrides].concat())
    }

    fn finish(file: &AssetId, root: Result<Node, Problem>, overrides: &[Override]) -> Result<Self, SceneError> {
        let settings = root.and_then(|mut root| {
            let hash = crate::source::hash(format!("{:?}", root.flattened()).as_bytes());
            overrides.iter().try_for_each(|change| root.apply(change))?;
            Self::read(&root, hash)
        });
        settings.map_err(|Problem(line, fault)| SceneError { line, ..fault.in_file(file) })
    }

    fn read(root: &Node, hash: u128) -> Result<Self, Problem> {
        let mut given = root.flattened();
        for (key, value) in tables::IMAGE_DEFAULTS {
            given.entry(format!("image.{key}")).or_insert(value.into());
        }
        Table::read("", Some(root), |table| {
            Ok(Self {
                image: table.table("image", ImageSettings::read)?,
                camera: table.table("camera", CameraSettings::read)?,
                environment: table.table("environment", EnvironmentSettings::read)?,
                shadows: table.table("shadows", ShadowSettings::read)?,
                objects: table.tables("object", ObjectSettings::read)?,
                lights: table.tables("light", LightSettings::read)?,
                given,
                hash,
            })
        })
    }
}
