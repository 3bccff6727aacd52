//! Finding the `diptych.toml` that a file falls under: the nearest in its folder or above, within its checkout.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use assets::file_system::checkout_of;
use globset::{GlobBuilder, GlobMatcher};
use scene::settings::Project;

use super::criterion::Criterion;
use super::keys::{self, CoverageKeys, Rule, SuiteKeys};
use super::screenshot_folders::Screenshots;
use crate::paths::{folder_of, from_here, place_of, real, real_so_far, with_slashes};
use crate::{AssetId, AssetSource, Error};

pub const PROJECT_FILE: &str = "diptych.toml";

/// One of a project's `models`, or of a rule's `cases`, as seen from one folder.
struct Pattern {
    glob: GlobMatcher,
    excludes: bool,
    /// From the folder of its file to that one: where it really lies, and by the links that led to it.
    ways_down: Vec<PathBuf>,
    /// Its file, and its index in its list.
    origin: (AssetId, usize),
}

impl Pattern {
    /// An exclusion heeds letter case, since one that takes too much leaves a model untested.
    fn all(file: &AssetId, key: &str, texts: &[String], ways_down: &[PathBuf]) -> Result<Vec<Self>, Error> {
        let pattern = |(index, text): (usize, &String)| {
            let excludes = text.starts_with('!');
            let text = text.replace('\\', "/");
            let bare = text.trim_start_matches('!').trim_start_matches("./");
            let glob = GlobBuilder::new(bare).literal_separator(true).case_insensitive(!excludes).build();
            let glob = glob.map_err(|error| Error::Usage(format!("{file}: `{key}`: {error}")))?.compile_matcher();
            Ok(Self { glob, excludes, ways_down: ways_down.into(), origin: (file.clone(), index) })
        };
        texts.iter().enumerate().map(pattern).collect()
    }

    fn matches(&self, name: &Path) -> bool {
        self.ways_down.iter().any(|way| self.glob.is_match(way.join(name)))
    }
}

/// Whether the last pattern that a file matches takes it or excludes it.
fn takes(patterns: &[Pattern], name: &Path) -> Option<bool> {
    patterns.iter().rfind(|pattern| pattern.matches(name)).map(|pattern| !pattern.excludes)
}

/// A project with those that it extends, as seen from one folder. Its methods take paths from that folder.
pub struct Found {
    pub file: AssetId,
    pub project: Arc<Project>,
    pub coverage: Option<CoverageKeys>,
    pub screenshots: Vec<Screenshots>,
    patterns: Vec<Pattern>,
    rules: Vec<(Option<Vec<Pattern>>, Rule)>,
}

impl Found {
    /// The file and the index of each pattern that a model matches.
    pub fn matches(&self, model: &Path) -> impl Iterator<Item = (AssetId, usize)> {
        self.patterns.iter().filter(move |pattern| pattern.matches(model)).map(|pattern| pattern.origin.clone())
    }

    /// Whether its patterns list a model or exclude it.
    pub fn lists(&self, model: &Path) -> Option<bool> {
        takes(&self.patterns, model)
    }

    /// What its rules say of a file.
    pub fn criterion(&self, name: &Path) -> Criterion {
        let mut criterion = Criterion::default();
        let own =
            self.rules.iter().filter(|(cases, _)| cases.as_ref().is_none_or(|cases| takes(cases, name) == Some(true)));
        own.for_each(|(_, rule)| rule.apply(&mut criterion));
        criterion
    }

    /// Its own patterns and rules come last, and so decide.
    fn extending(self, mut above: Self) -> Self {
        above.patterns.extend(self.patterns);
        above.rules.extend(self.rules);
        above.screenshots.extend(self.screenshots);
        Self {
            file: self.file,
            project: self.project.extending(&above.project).into(),
            coverage: self.coverage.map(|own| own.over(above.coverage.unwrap_or_default())).or(above.coverage),
            ..above
        }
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

    /// Fails for the golden of a screenshot, which has no record to be known by.
    pub fn refuse_golden(&mut self, output: &Path) -> Result<(), Error> {
        let place = place_of(output).unwrap_or_default();
        let holds_it = |set: &Screenshots| real(&set.goldens).is_ok_and(|folder| place.starts_with(folder));
        let is_golden =
            output.exists() && matches!(self.above(output), Ok(Some(found)) if found.screenshots.iter().any(holds_it));
        if is_golden { Err(golden::FileError::IsGolden(output.into()).into()) } else { Ok(()) }
    }

    fn search(&mut self, folder: &Path) -> Result<Option<Found>, Error> {
        if self.source.admit(&AssetId::new(folder)).is_err() {
            return Ok(None);
        }
        let mut places = vec![real_so_far(folder)?];
        if !folder.components().any(|part| part == Component::ParentDir) {
            places.push(real(".".as_ref())?.join(folder).components().collect());
        }
        let Some(file) = places.iter().find_map(|place| self.nearest(place).transpose()).transpose()? else {
            return Ok(None);
        };
        self.read(&file, &places).map(Some)
    }

    /// `places` are the absolute paths of the folder that it is seen from.
    fn read(&mut self, file: &Path, places: &[PathBuf]) -> Result<Found, Error> {
        let home = folder_of(file);
        let way_up = with_slashes(&pathdiff::diff_paths(real(home)?, &places[0]).unwrap_or(home.into()));
        let way_up = if way_up.is_empty() { way_up } else { way_up + "/" };

        let id = AssetId::new(from_here(file));
        let bytes = self.source.read(&id).map_err(|error| golden::FileError::Read(id.as_path().into(), error))?;
        let project = Project::parse(&id, &bytes, &way_up)?;
        let keys: SuiteKeys = keys::read(&id, &bytes)?;
        let ways_down =
            Vec::from_iter(places.iter().filter_map(|place| Some(place.strip_prefix(home).ok()?.to_owned())));
        let with_patterns = |rule: Rule| {
            Ok((
                rule.cases.as_ref().map(|cases| Pattern::all(&id, "compare.cases", cases, &ways_down)).transpose()?,
                rule,
            ))
        };
        let own = Found {
            patterns: Pattern::all(&id, "models", &project.models, &ways_down)?,
            rules: Rule::all_in(&id, &bytes)?.into_iter().map(with_patterns).collect::<Result<_, Error>>()?,
            screenshots: keys
                .screenshots
                .iter()
                .map(|keys| Screenshots::new(&id, keys, &ways_down))
                .collect::<Result<_, _>>()?,
            coverage: keys.coverage,
            project: project.into(),
            file: id.clone(),
        };
        if !keys.extends {
            return Ok(own);
        }
        let above = home.parent().map(|parent| self.nearest_within(parent, checkout_of(home))).transpose()?.flatten();
        let above = above.ok_or_else(|| {
            Error::Usage(format!("{id}: `extends` is set, but no {PROJECT_FILE} lies above it in its checkout"))
        })?;
        Ok(own.extending(self.read(&above, places)?))
    }

    /// What lies above the checkout or outside the asset root has no say.
    fn nearest(&mut self, place: &Path) -> Result<Option<PathBuf>, Error> {
        self.nearest_within(place, checkout_of(place))
    }

    fn nearest_within(&mut self, place: &Path, checkout: Option<&Path>) -> Result<Option<PathBuf>, Error> {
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

/// The project of a file in a revision, whose folders cannot be listed. The search starts so many `levels` above it.
pub fn project_in_revision(
    source: &dyn AssetSource,
    file: &Path,
    top: &Path,
    levels: usize,
) -> Result<Option<Project>, Error> {
    let Some(folder) = file.ancestors().nth(levels + 1).filter(|folder| folder.starts_with(top)) else {
        return Ok(None);
    };
    let id = AssetId::new(folder.join(PROJECT_FILE));
    let above = || project_in_revision(source, file, top, levels + 1);
    let bytes = match source.read(&id) {
        Err(error) if [ErrorKind::NotFound, ErrorKind::PermissionDenied].contains(&error.kind()) => return above(),
        result => result.map_err(|error| golden::FileError::Read(id.as_path().into(), error))?,
    };
    let own = Project::parse(&id, &bytes, &"../".repeat(levels))?;
    let extended = keys::read::<SuiteKeys>(&id, &bytes)?.extends.then(above).transpose()?.flatten();
    Ok(Some(extended.map_or_else(|| own.clone(), |extended| own.extending(&extended))))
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
