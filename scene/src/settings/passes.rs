//! The `[[pass]]` tables.

use assets::limits;
use shader::binding::Compare;
use shared_math::render_pass::pipeline::{Blend, Format};

use super::document::{Problem, Value};
use super::reader::{Parameters, Read, Table, number, one_or_more, whole};
use super::shaders::ShaderSettings;
use super::tables::picture_size;

/// What `over` calls the scene's own picture.
pub const PICTURE: &str = "picture";

/// WebGPU's names. A depth test has all but the last two, with which a fragment could not be tested early.
pub(super) const COMPARES: [(&str, Compare); 8] = [
    ("less", Compare::Less),
    ("less-equal", Compare::LessEqual),
    ("greater", Compare::Greater),
    ("greater-equal", Compare::GreaterEqual),
    ("equal", Compare::Equal),
    ("always", Compare::Always),
    ("not-equal", Compare::NotEqual),
    ("never", Compare::Never),
];

/// Which entry point a stage runs.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Entry {
    /// The only one that the shader has, if it has one.
    #[default]
    Only,
    Named(String),
    /// None, whatever the shader has.
    Off,
}

#[derive(Clone, Debug)]
pub struct PassSettings {
    pub shader: ShaderSettings,
    pub name: Option<String>,
    pub vertex: Entry,
    pub fragment: Entry,
    pub geometry: GeometrySettings,
    pub size: Option<[u32; 2]>,
    /// One for all targets, or one for each; empty if none is given.
    pub formats: Vec<Format>,
    pub clear: Option<[f64; 4]>,
    pub over: Option<String>,
    pub blend: Blend,
    /// `Some(None)` turns the test off.
    pub depth: Option<Option<Compare>>,
    pub depth_write: Option<bool>,
    pub depth_clear: Option<f64>,
    /// Whether front faces are left out, and whether back faces are.
    pub culls: Option<[bool; 2]>,
    pub is_front_clockwise: bool,
}

/// What a pass draws.
#[derive(Clone, Debug)]
pub struct GeometrySettings {
    pub vertices: Option<u32>,
    pub instances: Option<u32>,
    pub is_strip: bool,
    pub indices: Option<Vec<u32>>,
    /// `attributes` and `instance_attributes`, whose types the shader decides.
    pub(super) lists: [Parameters; 2],
    /// The first of its keys that is given.
    pub first_key: Option<&'static str>,
}

impl PassSettings {
    pub(super) fn read(table: &mut Table) -> Result<Self, Problem> {
        let shader = ShaderSettings::read(table)?;
        let tests = COMPARES[..6].iter().map(|&(name, compare)| (name, Some(compare)));
        let formats = format!("one of {}, or a list of them", Format::NAMED.map(|(name, _)| name).join(", "));
        let format = |value: &Value| Some(Format::NAMED.iter().find(|(name, _)| Some(*name) == value.text())?.1);
        let culls = [("none", [false; 2]), ("front", [true, false]), ("back", [false, true])];
        let name = table.text("name")?;
        let vertex = entry(table, "vertex")?.unwrap_or_default();
        let fragment = entry(table, "fragment")?.unwrap_or_default();
        let geometry = GeometrySettings::read(table)?;
        let pass = Self {
            name,
            vertex,
            fragment,
            geometry,
            size: picture_size(table)?,
            formats: table.custom("format", &formats, |value| one_or_more(value, format))?.unwrap_or_default(),
            clear: table.custom("clear", "3 numbers, and optionally an alpha", clear)?,
            over: table.text("over")?,
            blend: table.variant("blend")?.unwrap_or_default(),
            depth: table.choice("depth", &Vec::from_iter(tests.chain([("none", None)])))?,
            depth_write: table.flag("depth_write")?,
            depth_clear: table.number("depth_clear", 0.0..=1.0)?,
            culls: table.choice("cull", &culls)?,
            is_front_clockwise: table.choice("front_face", &[("ccw", false), ("cw", true)])?.unwrap_or(false),
            shader: table.required("shader", shader)?,
        };
        if pass.name.as_deref() == Some(PICTURE) {
            return Err(table.problem("name", "cannot be \"picture\", which is the scene's own"));
        }
        if pass.clear.is_some() && pass.over.is_some() {
            return Err(table.problem("clear", "cannot go with `over`"));
        }
        Ok(pass)
    }
}

impl GeometrySettings {
    fn read(table: &mut Table) -> Result<Self, Problem> {
        let count = 0.0..=limits::PASS_VERTICES as f64;
        let topologies = [("triangle-list", false), ("triangle-strip", true)];
        let keys = ["attributes", "instance_attributes", "vertices", "instances", "indices", "topology"];
        Ok(Self {
            vertices: table.whole("vertices", count.clone())?,
            instances: table.whole("instances", count)?,
            is_strip: table.choice("topology", &topologies)?.unwrap_or(false),
            indices: table.custom("indices", "a list of whole numbers", |value| {
                value.items()?.iter().map(|index| whole(&index.value, &(0.0..=u32::MAX.into()))).collect()
            })?,
            lists: [table.deferred("attributes"), table.deferred("instance_attributes")],
            first_key: keys.into_iter().find(|key| table.has(key)),
        })
    }
}

fn entry(table: &mut Table, key: &'static str) -> Read<Entry> {
    table.custom(key, "the name of an entry point, or false", |value| match value {
        Value::Flag(false) => Some(Entry::Off),
        _ => Some(Entry::Named(value.text()?.into())),
    })
}

fn clear(value: &Value) -> Option<[f64; 4]> {
    let mut channels = one_or_more(value, |channel| number(channel, &(-1e38..=1e38)))?;
    channels.extend((channels.len() == 3).then_some(1.0));
    channels.try_into().ok()
}
