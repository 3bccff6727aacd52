//! What a golden says of the scene that it is a picture of.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

/// What a golden was made from. Nothing in it depends on the time, the machine or an absolute path.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Record {
    /// The render revision that drew it.
    pub revision: u32,
    /// The scene's variant.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub variant: Option<String>,
    /// The scene's settings, by dotted key.
    pub settings: BTreeMap<String, String>,
    /// The keys and values that were given to `bless`, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub overrides: Vec<[String; 2]>,
    /// For each of those keys, what the scene itself said, so that an edit of it can be seen.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub overridden: BTreeMap<String, String>,
    /// The position and target of a camera that was fitted to the scene.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub camera: Option<[[f64; 3]; 2]>,
    /// An exposure that was metered, in stops.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exposure: Option<f64>,
    /// A hash of each input, by its path from the case's folder.
    pub inputs: BTreeMap<String, String>,
    /// What its models hold.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub manifest: Manifest,
    /// The tiles of a contact sheet, row by row.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shots: Vec<ShotRecord>,
}

/// For each thing in a scene's models, such as a material, its properties in words.
pub type Manifest = BTreeMap<String, BTreeMap<String, String>>;

/// One picture of several of a scene.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ShotRecord {
    /// What it shows.
    pub name: String,
    /// The moment of its animation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time: Option<f64>,
    /// The position and target of its camera, if that was fitted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub camera: Option<[[f64; 3]; 2]>,
}

/// A setting or an input that is not as it was.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Change {
    /// Its key or path.
    pub name: String,
    /// What happened to it.
    pub detail: String,
}

impl Change {
    /// Otherwise it is of a file.
    pub fn is_of_setting(&self) -> bool {
        self.detail.starts_with("was ")
    }
}

impl Record {
    /// What differs in `now`: settings first, then files.
    pub fn changes(&self, now: &Self) -> Vec<Change> {
        let unset = |value: Option<&String>| value.map_or("unset", String::as_str).to_owned();
        let settings =
            differences(&self.settings, &now.settings, |was, is| format!("was {}, is {}", unset(was), unset(is)));
        let inputs = differences(&self.inputs, &now.inputs, |was, is| match (was, is) {
            (None, _) => "is newly used".into(),
            (_, None) => "is no longer used".into(),
            _ => "has changed".into(),
        });
        [settings, inputs].concat()
    }
}

type Values = BTreeMap<String, String>;

fn differences(was: &Values, is: &Values, detail: impl Fn(Option<&String>, Option<&String>) -> String) -> Vec<Change> {
    let changed = was.keys().chain(is.keys()).filter(|name| was.get(*name) != is.get(*name));
    changed
        .collect::<BTreeSet<_>>()
        .into_iter()
        .map(|name| Change { name: name.clone(), detail: detail(was.get(name), is.get(name)) })
        .collect()
}
