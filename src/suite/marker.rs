//! A hidden file beside the golden of a case that a search would not find by itself, such as a model that no project
//! lists. Without it, such a case would drop out of the suite by losing its golden.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::paths::name_of;

const EXTENSION: &str = "case";

#[derive(Serialize, Deserialize)]
pub struct Marker {
    /// The name of the scene file or model, in the folder above.
    pub input: String,
    pub variant: Option<String>,
}

impl Marker {
    pub fn path(golden: &Path) -> PathBuf {
        golden.with_file_name(format!(".{}", name_of(golden))).with_extension(EXTENSION)
    }

    /// The goldens that the markers in a folder stand for, whether those are there or not.
    pub fn goldens_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
        let names = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| name_of(&entry.path()));
        names.filter_map(|name| {
            let stem = name.strip_prefix('.')?.strip_suffix(EXTENSION)?.strip_suffix('.')?;
            Some(folder.join(format!("{stem}.png")))
        })
    }

    pub fn read(golden: &Path) -> Option<Self> {
        let path = Some(Self::path(golden)).filter(|path| path.is_file() && !path.is_symlink())?;
        serde_json::from_slice(&std::fs::read(path).ok()?).ok()
    }

    pub fn write(&self, golden: &Path) -> Result<(), Error> {
        Ok(golden::write_atomically(&Self::path(golden), format!("{}\n", serde_json::json!(self)).as_bytes())?)
    }
}
