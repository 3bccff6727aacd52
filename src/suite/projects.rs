//! Finding the `diptych.toml` that a file falls under: the nearest in its folder or above, within its checkout.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use globset::{GlobBuilder, GlobMatcher};
use scene::settings::Project;

use crate::paths::{folder_of, from_here, real, with_slashes};
use crate::{AssetId, AssetSource, Error};

pub const PROJECT_FILE: &str = "diptych.toml";

/// One of a project's `models`.
struct Pattern {
    glob: GlobMatcher,
    excludes: bool,
}

impl Pattern {
    /// An exclusion heeds letter case, since one that takes too much leaves a model untested.
    fn new(text: &str) -> Result<Self, globset::Error> {
        let excludes = text.starts_with('!');
        let bare = text.trim_start_matches('!').trim_start_matches("./");
        let glob = GlobBuilder::new(bare).literal_separator(true).case_insensitive(!excludes).build()?;
        Ok(Self { glob: glob.compile_matcher(), excludes })
    }
}

/// A project, as seen from one folder.
pub struct Found {
    pub project: Arc<Project>,
    /// From the project's folder to that one: where it really lies, and by the links that led to it.
    ways_down: Vec<PathBuf>,
    patterns: Vec<Pattern>,
}

impl Found {
    /// The indices of the patterns that a model matches, by its path from the folder.
    pub fn matches(&self, model: &Path) -> Vec<usize> {
        let is_match = |pattern: &Pattern| self.ways_down.iter().any(|way| pattern.glob.is_match(way.join(model)));
        (0..self.patterns.len()).filter(|&index| is_match(&self.patterns[index])).collect()
    }

    /// Whether the last pattern that it matches lists it or excludes it.
    pub fn lists(&self, model: &Path) -> Option<bool> {
        self.matches(model).last().map(|&index| !self.patterns[index].excludes)
    }
}

pub struct Projects<'a> {
    source: &'a dyn AssetSource,
    by_folder: HashMap<PathBuf, Option<Found>>,
    /// The project file of each folder that has been looked at.
    files: HashMap<PathBuf, Option<PathBuf>>,
}

impl<'a> Projects<'a> {
    pub fn new(source: &'a dyn AssetSource) -> Self {
        Self { source, by_folder: HashMap::new(), files: HashMap::new() }
    }

    pub fn above(&mut self, file: &Path) -> Result<Option<&Found>, Error> {
        let folder = folder_of(file);
        if !self.by_folder.contains_key(folder) {
            let found = self.search(folder)?;
            self.by_folder.insert(folder.into(), found);
        }
        Ok(self.by_folder[folder].as_ref())
    }

    fn search(&mut self, folder: &Path) -> Result<Option<Found>, Error> {
        if self.source.admit(&AssetId::new(folder)).is_err() {
            return Ok(None);
        }
        let mut places = vec![real(folder)?];
        if !folder.components().any(|part| part == Component::ParentDir) {
            places.push(real(".".as_ref())?.join(folder).components().collect());
        }
        let Some(file) = places.iter().find_map(|place| self.nearest(place).transpose()).transpose()? else {
            return Ok(None);
        };
        let home = folder_of(&file);
        let way_up = with_slashes(&pathdiff::diff_paths(real(home)?, &places[0]).unwrap_or(home.into()));
        let way_up = if way_up.is_empty() { way_up } else { way_up + "/" };

        let id = AssetId::new(from_here(&file));
        let bytes = self.source.read(&id).map_err(|error| golden::FileError::Read(id.as_path().into(), error))?;
        let project = Project::parse(&id, &bytes, &way_up)?;
        let patterns = project.models.iter().map(|text| Pattern::new(text)).collect::<Result<_, _>>();
        let patterns = patterns.map_err(|error| Error::Usage(format!("{id}: `models`: {error}")))?;
        let ways_down = places.iter().filter_map(|place| Some(place.strip_prefix(home).ok()?.into())).collect();
        Ok(Some(Found { project: project.into(), ways_down, patterns }))
    }

    /// What lies above the checkout or outside the asset root has no say.
    fn nearest(&mut self, place: &Path) -> Result<Option<PathBuf>, Error> {
        let checkout = assets::file_system::checkout_of(place);
        for folder in place.ancestors().take_while(|folder| checkout.is_none_or(|top| folder.starts_with(top))) {
            if !self.files.contains_key(folder) {
                let is_admitted = self.source.admit(&AssetId::new(folder)).is_ok();
                self.files.insert(folder.into(), if is_admitted { project_file_in(folder)? } else { None });
            }
            if let Some(file) = &self.files[folder] {
                return Ok(Some(file.clone()));
            }
        }
        Ok(None)
    }
}

/// In any letter case, since Windows and macOS would find it in any.
pub fn is_project_file(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(PROJECT_FILE))
}

pub fn project_file_in(folder: &Path) -> Result<Option<PathBuf>, Error> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut files = Vec::from_iter(entries.map(|entry| entry.path()).filter(|path| is_project_file(path)));
    files.sort();
    if let [first, second, ..] = &files[..] {
        let [first, second] = [first, second].map(|file| with_slashes(&from_here(file)));
        return Err(Error::Usage(format!("{first} and {second} differ only by letter case; keep one")));
    }
    Ok(files.pop())
}
