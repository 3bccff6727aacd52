//! Searching files and folders for cases. Every scene, model and golden that is found ends up as a case, as a stray
//! that fails the run, or by name in the run's coverage.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Component, Path, PathBuf};

use golden::Golden;

use super::case::{GOLDENS, SCENE_SUFFIX, stem_of};
use super::projects::is_project_file;
use super::strays::{Origin, Stray};
use super::{Case, PROJECT_FILE, Projects, Suite};
use crate::paths::{folder_of, name_of, place_of, real, with_slashes};
use crate::report::{Coverage, Status, is_evidence};
use crate::walk::{Hidden, Listing, entries_below};
use crate::{AssetId, AssetSource, Error};

/// How far a folder that may not be read is looked through for cases, before it is taken to have some.
const MOST_BARRED_ENTRIES: usize = 100_000;

pub struct Search<'a> {
    source: &'a dyn AssetSource,
    projects: Projects<'a>,
    /// The real folder of each path that was added.
    folders: Vec<PathBuf>,
    /// By place and variant.
    cases: BTreeMap<(PathBuf, String), Case>,
    /// The models that no pattern lists, by place.
    other_models: BTreeMap<PathBuf, Case>,
    /// What may be goldens. One that was found beside a single file counts only if it is that file's.
    pictures: BTreeMap<PathBuf, Option<PathBuf>>,
    /// The files in each `goldens` folder that has been listed.
    goldens: HashMap<PathBuf, BTreeSet<String>>,
    project_files: BTreeSet<PathBuf>,
    /// A project's file, and the index of a pattern of its that has matched.
    used_patterns: HashSet<(AssetId, usize)>,
    strays: Vec<Stray>,
    warnings: Vec<String>,
}

fn is_model(path: &Path) -> bool {
    scene::is_model(&AssetId::new(path))
}

fn is_scene(path: &Path) -> bool {
    path.to_string_lossy().to_ascii_lowercase().ends_with(SCENE_SUFFIX)
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

impl<'a> Search<'a> {
    pub fn new(source: &'a dyn AssetSource) -> Self {
        Self {
            source,
            projects: Projects::new(source),
            folders: Vec::new(),
            cases: BTreeMap::new(),
            other_models: BTreeMap::new(),
            pictures: BTreeMap::new(),
            goldens: HashMap::new(),
            project_files: BTreeSet::new(),
            used_patterns: HashSet::new(),
            strays: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// Adds what a path of the command line stands for.
    pub fn add(&mut self, path: &Path) -> Result<(), Error> {
        if path.is_dir() {
            return self.add_folder(path);
        }
        if path.is_file() && is_project_file(path) {
            return self.add_folder(folder_of(path));
        }
        let case = Case::typed(path, &mut self.projects)?;
        real(&case.input)?;
        if !is_model(&case.input) && !has_extension(&case.input, "toml") {
            return Err(Error::Usage(format!("{}: a case is a scene file, a .gltf or a .glb", path.display())));
        }
        self.folders.push(real(folder_of(&case.input))?);
        if case.variant.is_some() {
            return self.insert(case);
        }
        self.add_variants_goldens(&case);
        self.variants_of(&case).into_iter().try_for_each(|case| self.insert(case))
    }

    fn add_folder(&mut self, folder: &Path) -> Result<(), Error> {
        self.folders.push(real(folder)?);
        // Hidden files are editors' backups and other tools' copies.
        let listing = Listing::of(self.source, folder, Hidden::Skipped)?;
        let mut has_any = false;
        for file in listing.files {
            // The cases of a `goldens` folder that is named by itself lie outside the search.
            let is_in_goldens =
                folder_of(&file).ends_with(GOLDENS) && folder_of(&file) != folder.strip_prefix(".").unwrap_or(folder);
            if is_project_file(&file) {
                self.project_files.insert(file);
            } else if is_scene(&file) || is_model(&file) {
                has_any |= self.add_found(&file)?;
            } else if is_in_goldens && has_extension(&file, "png") && !is_evidence(&name_of(&file)) {
                has_any = has_any || self.origin_of(&file).is_some();
                self.pictures.insert(file, None);
            }
        }
        for (link, reason) in listing.barred {
            if self.may_hold_cases(&link)? {
                has_any = true;
                self.add_stray(&link, Status::Error, format!("its cases cannot be read: {reason}"));
            }
        }
        self.warnings
            .extend(listing.dangling.iter().map(|link| format!("{}: it is a link to nothing", with_slashes(link))));
        let cause = format!(
            "it has no *{SCENE_SUFFIX} file, and no model that {PROJECT_FILE} lists; `diptych init` sets one up"
        );
        if has_any { Ok(()) } else { Err(Error::Usage(format!("{}: no case was found: {cause}", folder.display()))) }
    }

    /// Adds a scene or a model of a folder, and returns whether it gives any case.
    fn add_found(&mut self, file: &Path) -> Result<bool, Error> {
        let case = Case::typed(file, &mut self.projects)?;
        if let Some(found) = self.projects.above(file)?.filter(|_| is_model(file)) {
            let matched = found.matches(name_of(file).as_ref());
            self.used_patterns.extend(matched.into_iter().map(|index| (found.project.file.clone(), index)));
        }
        let mut variants = if case.is_listed == Some(false) { Vec::new() } else { self.variants_of(&case) };
        // What was blessed by name stays a case, so that a bare `test` checks every golden.
        if is_model(file) && case.is_listed != Some(true) && !case.was_blessed() {
            variants.retain(Case::was_blessed);
        }
        if variants.is_empty() {
            self.other_models.entry(place_of(file)?).or_insert(case);
            return Ok(false);
        }
        variants.into_iter().try_for_each(|case| self.insert(case)).map(|()| true)
    }

    /// A file that cannot be read is one case, which then reports that.
    fn variants_of(&self, case: &Case) -> Vec<Case> {
        case.all_variants(self.source).unwrap_or_else(|| vec![case.clone()])
    }

    fn insert(&mut self, case: Case) -> Result<(), Error> {
        self.cases.entry((place_of(&case.input)?, case.variant_suffix())).or_insert(case);
        Ok(())
    }

    /// A file stands for all its variants, and so for the goldens of those that it has lost.
    fn add_variants_goldens(&mut self, case: &Case) {
        let folder = case.input.with_file_name(GOLDENS);
        let list =
            || std::fs::read_dir(&folder).into_iter().flatten().flatten().map(|entry| name_of(&entry.path())).collect();
        let start = format!("{}@", stem_of(&name_of(&case.input)));
        let names = self.goldens.entry(folder.clone()).or_insert_with(list).range(start.clone()..);
        for name in names.take_while(|name| name.starts_with(&start)) {
            self.pictures.entry(folder.join(name)).or_insert(Some(case.input.clone()));
        }
    }

    /// It looks only at names. Links to build outputs and package stores are common, and no reason to fail.
    fn may_hold_cases(&mut self, link: &Path) -> Result<bool, Error> {
        let found = self.projects.above(link)?;
        let is_listed = |path: &Path| {
            let below = path.strip_prefix(link.parent().unwrap_or(link)).unwrap_or(path);
            found.and_then(|found| found.lists(below))
        };
        let is_case = |path: &Path| match is_listed(path) {
            Some(false) => false,
            Some(true) if is_model(path) => true,
            _ => is_scene(path) || is_project_file(path) || path.ends_with(GOLDENS),
        };
        let mut entries = entries_below(link, Hidden::Skipped).flatten().enumerate();
        Ok(entries.any(|(index, entry)| index == MOST_BARRED_ENTRIES || is_case(entry.path())))
    }

    fn add_stray(&mut self, path: &Path, status: Status, reason: String) {
        self.strays.push(Stray { name: String::new(), path: path.into(), status, reason });
    }

    fn origin_of(&self, picture: &Path) -> Option<Origin> {
        let id = AssetId::new(picture).named_in(&AssetId::new(folder_of(folder_of(picture))));
        // A `goldens` folder that is a link may hold those of other folders too.
        self.source.admit(&id).ok().filter(|()| !folder_of(picture).is_symlink())?;
        Origin::of(picture, &Golden::read(picture).ok()??.record?)
    }

    /// Makes a case or a stray of each golden that no case owns yet, and returns the pictures that are neither.
    fn account_for_pictures(&mut self) -> Result<Vec<PathBuf>, Error> {
        let mut seen: HashSet<_> = self.cases.values().filter_map(|case| case.golden().canonicalize().ok()).collect();
        let mut others = Vec::new();
        let mut variants = HashMap::new();
        for (picture, only_of) in std::mem::take(&mut self.pictures) {
            if picture.canonicalize().is_ok_and(|real| !seen.insert(real)) {
                continue;
            }
            let is_wanted = |origin: &Origin| only_of.as_ref().is_none_or(|input| *input == origin.input);
            match self.origin_of(&picture).filter(is_wanted) {
                Some(origin) => self.account_for_golden(&picture, &origin, &mut variants)?,
                None => others.extend(only_of.is_none().then_some(picture)),
            }
        }
        Ok(others)
    }

    /// `known` has the variants of the inputs that have been read.
    fn account_for_golden(
        &mut self,
        golden: &Path,
        origin: &Origin,
        known: &mut HashMap<PathBuf, Option<Variants>>,
    ) -> Result<(), Error> {
        let input = with_slashes(&origin.input);
        let case = Case::typed(&origin.input, &mut self.projects)?;
        let by_name =
            |all: Vec<Case>| all.into_iter().map(|case| (case.variant_name().map(Into::into), case)).collect();
        let reason = if origin.input.symlink_metadata().is_err() {
            format!("{input} is gone")
        } else if case.is_listed == Some(false) {
            format!("{PROJECT_FILE} excludes {input}")
        } else {
            let variants =
                known.entry(origin.input.clone()).or_insert_with(|| case.all_variants(self.source).map(by_name));
            match variants.as_ref().map_or(Some(&case), |variants| variants.get(&origin.variant)) {
                Some(owner) => return self.insert(owner.clone()),
                None => format!("{input} has no variant \"{}\"", origin.variant.as_deref().unwrap_or_default()),
            }
        };
        self.add_stray(golden, Status::Orphaned, format!("no case owns this golden: {reason}"));
        Ok(())
    }

    /// The models that are no case, and that no case draws.
    fn untested_models(&self) -> Vec<&Case> {
        let mut tested: HashSet<_> = self.cases.keys().map(|(place, _)| place.clone()).collect();
        for case in self.cases.values().filter(|_| !self.other_models.is_empty()) {
            let Some(Ok(settings)) = case.open(self.source).ok().map(|file| file.settings(case.variant_name(), &[]))
            else {
                continue;
            };
            tested.extend(settings.models().filter_map(|path| folder_of(&case.input).join(path).canonicalize().ok()));
        }
        let is_tested =
            |place: &PathBuf| tested.contains(place) || place.canonicalize().is_ok_and(|real| tested.contains(&real));
        self.other_models.iter().filter(|(place, _)| !is_tested(place)).map(|(_, case)| case).collect()
    }

    /// A misspelt pattern would otherwise leave its models untested without a word.
    fn warn_of_idle_patterns(&mut self, has_uncovered_models: bool) -> Result<(), Error> {
        let mut seen = HashSet::new();
        for file in &self.project_files {
            let Some(found) = self.projects.above(file)?.filter(|found| seen.insert(found.project.file.clone())) else {
                continue;
            };
            for (index, pattern) in found.project.models.iter().enumerate() {
                // Such a pattern matches nothing only where there is nothing to match.
                let takes_all = ["**/*.glb", "**/*.gltf"].contains(&pattern.as_str()) && !has_uncovered_models;
                if !takes_all
                    && !pattern.starts_with('!')
                    && !self.used_patterns.contains(&(found.project.file.clone(), index))
                {
                    self.warnings.push(format!("{}: no model matches \"{pattern}\"", with_slashes(file)));
                }
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Suite, Error> {
        let other_pictures = self.account_for_pictures()?;
        let root = root_of(&self.folders)?;
        let name = |path: &Path| name_below(&root, path);
        let untested = self.untested_models();
        let models = |is_listed| {
            Vec::from_iter(untested.iter().filter(|case| case.is_listed == is_listed).map(|case| name(&case.input)))
        };
        let uncovered_models = models(None);
        let excluded_models = models(Some(false));
        self.warn_of_idle_patterns(!uncovered_models.is_empty())?;
        let unowned_pictures = other_pictures.iter().map(|path| name(path)).collect();
        let coverage = Coverage { uncovered_models, excluded_models, unowned_pictures, warnings: self.warnings };

        let mut cases = Vec::from_iter(self.cases.into_values());
        cases.iter_mut().for_each(|case| case.name = name(&case.input) + &case.variant_suffix());
        cases.sort_by(|a, b| a.name.cmp(&b.name));
        self.strays.iter_mut().for_each(|stray| stray.name = name(&stray.path));
        self.strays.sort_by(|a, b| a.name.cmp(&b.name));
        self.strays.dedup_by(|a, b| a.name == b.name);
        Ok(Suite { cases, strays: self.strays, coverage, identity: String::new() })
    }
}

/// The cases of one file, by the name of their variant.
type Variants = HashMap<Option<String>, Case>;

/// The working folder, or else the nearest one that holds all of these.
fn root_of(folders: &[PathBuf]) -> Result<PathBuf, Error> {
    let here = real(Path::new("."))?;
    let mut candidates = [here.as_path()].into_iter().chain(folders[0].ancestors());
    Ok(candidates.find(|above| folders.iter().all(|folder| folder.starts_with(above))).unwrap_or(&here).into())
}

/// A file's path from the root. One that a link has taken elsewhere goes by the way that led to it.
fn name_below(root: &Path, file: &Path) -> String {
    let place = place_of(file).unwrap_or_default();
    let parts = place.strip_prefix(root).unwrap_or(file).components();
    with_slashes(&PathBuf::from_iter(parts.filter(|part| matches!(part, Component::Normal(_)))))
}
