//! The keys that name a shader, in a pass, a material or an effect.

use std::collections::BTreeMap;

use super::document::{Node, SourceLine, Value};
use super::reader::{Parameters, Read, Table};

#[derive(Clone, Debug)]
pub struct ShaderSettings {
    pub line: Option<SourceLine>,
    /// Joined in order.
    pub files: Vec<String>,
    /// WESL's flags.
    pub features: BTreeMap<String, bool>,
    /// The folder of each WESL package.
    pub packages: BTreeMap<String, String>,
    /// These two can be read only once the shader has been.
    pub(super) constants: Parameters,
    pub(super) bind: Parameters,
}

impl ShaderSettings {
    /// `None` if the table names no shader.
    pub(super) fn read(table: &mut Table) -> Read<Self> {
        let files = table.paths("shader")?;
        let features = table.custom("features", "a list of names, or a table of true and false", features)?;
        let packages = table.custom("packages", "a table of folders", |value| {
            entries(value, |folder| Some(folder.text()?.replace('\\', "/")))
        })?;
        let constants = table.deferred("constants");
        let bind = table.deferred("bind");
        let stray = ["features", "packages", "constants", "bind"].into_iter().find(|key| table.has(key));
        if let (None, Some(key)) = (&files, stray) {
            return Err(table.problem(key, "belongs to a `shader`, and none is named"));
        }
        Ok(files.map(|files| Self {
            line: table.line_for(&["shader"]),
            files,
            features: features.unwrap_or_default(),
            packages: packages.unwrap_or_default(),
            constants,
            bind,
        }))
    }
}

fn features(value: &Value) -> Option<BTreeMap<String, bool>> {
    match value {
        Value::List(names) => names.iter().map(|name| Some((name.value.text()?.into(), true))).collect(),
        _ => entries(value, |flag| if let Value::Flag(flag) = flag { Some(*flag) } else { None }),
    }
}

fn entries<T>(value: &Value, convert: impl Fn(&Value) -> Option<T>) -> Option<BTreeMap<String, T>> {
    let Value::Table(entries) = value else { return None };
    entries.iter().map(|(name, Node { value, .. })| Some((name.clone(), convert(value)?))).collect()
}

/// Names for a message, with commas between them.
pub fn listing(names: impl Iterator<Item = String>) -> String {
    names.reduce(|all, next| format!("{all}, {next}")).unwrap_or("none".into())
}
