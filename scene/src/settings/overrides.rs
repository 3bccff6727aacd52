//! Values for a scene's keys that come from outside its file.

use std::fmt;

use serde::{Deserialize, Serialize};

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

    /// From a JSON list of pairs of a key and its value.
    #[doc(hidden)]
    pub fn list_from_json(json: &str) -> Result<Vec<Self>, serde_json::Error> {
        let pairs: Vec<(String, toml::Value)> = serde_json::from_str(json)?;
        Ok(pairs.iter().map(|(key, value)| Self::new(key, value)).collect())
    }

    /// A copy with each path replaced by `respell(path)`, where that is `Some`.
    #[doc(hidden)]
    #[must_use]
    pub fn with_paths(&self, respell: &impl Fn(&str) -> Option<String>) -> Self {
        let mut value = self.value.parse().unwrap_or_else(|_| toml::Value::from(self.value.as_str()));
        if respell_paths(&self.key, &mut value, respell) > 0 { Self::new(&self.key, value) } else { self.clone() }
    }
}

/// Returns how many were replaced.
fn respell_paths(key: &str, value: &mut toml::Value, respell: &impl Fn(&str) -> Option<String>) -> usize {
    match value {
        toml::Value::String(path) if is_path_key(key) => respell(path).map(|new| *path = new).map_or(0, |()| 1),
        toml::Value::Array(items) => items.iter_mut().map(|item| respell_paths(key, item, respell)).sum(),
        toml::Value::Table(entries) => {
            entries.iter_mut().map(|(name, item)| respell_paths(&format!("{key}.{name}"), item, respell)).sum()
        }
        _ => 0,
    }
}

/// Whether the value of a dotted key names a file.
pub fn is_path_key(key: &str) -> bool {
    let steps = Vec::from_iter(key.split('.'));
    // Under `bind` the names are the user's own.
    match (steps.iter().position(|&step| step == "bind"), &steps[..]) {
        (Some(bind), _) => matches!(steps[bind..], [_, _, "file"]),
        (_, [.., "packages", _] | [.., "model" | "file" | "font" | "texture" | "shader"]) => true,
        _ => key.ends_with("_texture"),
    }
}
