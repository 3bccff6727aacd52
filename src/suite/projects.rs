//! Finding the `diptych.toml` that a file falls under: the nearest in its folder or above.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use scene::settings::Project;

use super::{folder_of, real};
use crate::{AssetId, AssetSource, Error};

pub const PROJECT_FILE: &str = "diptych.toml";

/// A project, as seen from one folder.
pub struct Found {
    pub project: Project,
    /// From the project's folder to that one.
    way_down: PathBuf,
    /// Each with whether it starts with `!`.
    patterns: Vec<(GlobMatcher, bool)>,
}

impl Found {
    /// The indices of the patterns that a file in the folder matches.
    pub fn matches(&self, file: &Path) -> Vec<usize> {
        let path = self.way_down.join(file.file_name().unwrap_or_default());
        (0..self.patterns.len()).filter(|&index| self.patterns[index].0.is_match(&path)).collect()
    }

    /// Whether the last pattern that a file matches lists it or excludes it.
    pub fn lists(&self, file: &Path) -> Option<bool> {
        self.matches(file).last().map(|&index| !self.patterns[index].1)
    }
}

pub struct Projects<'a> {
    source: &'a dyn AssetSource,
    by_folder: HashMap<PathBuf, Option<Found>>,
}

impl<'a> Projects<'a> {
    pub fn new(source: &'a dyn AssetSource) -> Self {
        Self { source, by_folder: HashMap::new() }
    }

    pub fn above(&mut self, file: &Path) -> Result<Option<&Found>, Error> {
        let folder = folder_of(file);
        if !self.by_folder.contains_key(folder) {
            self.by_folder.insert(folder.into(), self.search(&real(folder)?)?);
        }
        Ok(self.by_folder[folder].as_ref())
    }

    fn search(&self, folder: &Path) -> Result<Option<Found>, Error> {
        let Some((depth, home)) = folder.ancestors().enumerate().find(|(_, above)| above.join(PROJECT_FILE).exists())
        else {
            return Ok(None);
        };
        let file = home.join(PROJECT_FILE);
        let id = AssetId::new(pathdiff::diff_paths(&file, real(Path::new("."))?).unwrap_or(file));
        let bytes = match self.source.read(&id) {
            // This refusal is the asset root's, not the system's: what lies outside it has no say.
            Err(error) if error.kind() == ErrorKind::PermissionDenied && error.raw_os_error().is_none() => {
                return Ok(None);
            }
            result => result.map_err(|error| golden::FileError::Read(id.as_path().into(), error))?,
        };
        let project = Project::parse(&id, &bytes, depth)?;
        let compile = |pattern: &String| {
            let bare = pattern.trim_start_matches('!').trim_start_matches("./");
            let glob = GlobBuilder::new(bare).literal_separator(true).case_insensitive(true).build();
            glob.map(|glob| (glob.compile_matcher(), pattern.starts_with('!')))
        };
        let patterns = project.models.iter().map(compile).collect::<Result<_, _>>();
        let patterns = patterns.map_err(|error| Error::Usage(format!("{id}: `models`: {error}")))?;
        Ok(Some(Found { project, way_down: folder.strip_prefix(home).unwrap_or(folder).into(), patterns }))
    }
}
