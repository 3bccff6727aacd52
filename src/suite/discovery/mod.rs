//! Searching files and folders for cases. Every scene, model and golden that is found ends up as a case, as a stray
//! that fails the run, or by name in the run's coverage.

mod coverage;
mod goldens;
mod screenshots;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Component, Path, PathBuf};

use assets::id::has_extension;
use scene::settings::is_case_file;

use super::case::{SCENE_SUFFIX, is_scene};
use super::marker::Marker;
use super::projects::is_project_file;
use super::strays::Stray;
use super::{Case, PROJECT_FILE, Projects, moves};
use crate::paths::{GOLDENS, folder_of, name_of, place_of, real, real_so_far, with_slashes};
use crate::report::{Coverage, Status};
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
    /// The models and shaders that no pattern lists, by place.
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

fn is_bare(path: &Path) -> bool {
    scene::settings::is_bare(&AssetId::new(path))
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
        if case.is_screenshot() {
            self.folders.push(real_so_far(folder_of(&case.input))?);
            return self.insert(case);
        }
        // An engine that has failed leaves no folder.
        if case.input.symlink_metadata().is_err() && self.add_screenshots(&case.input)? {
            self.folders.push(real_so_far(path)?);
            return Ok(());
        }
        real(&case.input)?;
        if !is_case_file(&AssetId::new(&*case.input)) {
            return Err(Error::Usage(format!(
                "{}: a case is a scene file, a .gltf, .glb or .vrm, a .wgsl, or a screenshot that {PROJECT_FILE} lists",
                path.display()
            )));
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
        let goldens_folders = listing.folders.iter().filter(|below| below.ends_with(GOLDENS));
        for file in listing.files.into_iter().chain(goldens_folders.flat_map(|below| Marker::goldens_in(below))) {
            // The cases of a `goldens` folder that is named by itself lie outside the search.
            let is_in_goldens =
                folder_of(&file).ends_with(GOLDENS) && folder_of(&file) != folder.strip_prefix(".").unwrap_or(folder);
            if is_project_file(&file) {
                self.project_files.insert(file);
            } else if is_scene(&file) || is_bare(&file) {
                has_any |= self.add_found(&file)?;
            } else if is_in_goldens && has_extension(&file, &["png"]) {
                has_any = has_any || self.origin_of(&file).is_some();
                self.pictures.insert(file, None);
            }
        }
        has_any |= self.add_screenshots(folder)?;
        for (link, reason) in listing.barred {
            if self.may_hold_cases(&link)? {
                has_any = true;
                self.add_stray(&link, Status::Error, format!("its cases cannot be read: {reason}"));
            }
        }
        let top = real(folder)?;
        let leaves = |link: &&PathBuf| real(link).is_ok_and(|target| target != top && top.starts_with(target));
        let warning =
            |link| format!("{}: it leads above the folder that is searched, so it is not followed", with_slashes(link));
        self.warnings.extend(listing.repeated.iter().filter(leaves).map(|link| warning(link.as_path())));
        self.warnings
            .extend(listing.dangling.iter().map(|link| format!("{}: it is a link to nothing", with_slashes(link))));
        let cause = format!(
            "it has no *{SCENE_SUFFIX} file, and no model or shader that {PROJECT_FILE} lists; `diptych init` sets one up"
        );
        if has_any { Ok(()) } else { Err(Error::Usage(format!("{}: no case was found: {cause}", folder.display()))) }
    }

    /// Adds a scene or a model of a folder, and returns whether it gives any case.
    fn add_found(&mut self, file: &Path) -> Result<bool, Error> {
        let case = Case::typed(file, &mut self.projects)?;
        if let Some(found) = self.projects.above(file)?.filter(|_| is_bare(file)) {
            self.used_patterns.extend(found.matches(name_of(file).as_ref()));
        }
        let mut variants = if case.is_listed == Some(false) { Vec::new() } else { self.variants_of(&case) };
        // What was blessed by name stays a case, so that a bare `test` checks every golden.
        if is_bare(file) && case.is_listed != Some(true) && !case.was_blessed() {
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

    /// It looks only at names. Links to build outputs and package stores are common, and no reason to fail.
    fn may_hold_cases(&mut self, link: &Path) -> Result<bool, Error> {
        let found = self.projects.above(link)?;
        let is_listed = |path: &Path| {
            let below = path.strip_prefix(link.parent().unwrap_or(link)).unwrap_or(path);
            found.and_then(|found| found.lists(below))
        };
        let is_case = |path: &Path| match is_listed(path) {
            Some(false) => false,
            Some(true) if is_bare(path) => true,
            _ => is_scene(path) || is_project_file(path) || path.ends_with(GOLDENS),
        };
        let mut entries = entries_below(link, Hidden::Skipped).flatten().enumerate();
        Ok(entries.any(|(index, entry)| index == MOST_BARRED_ENTRIES || is_case(entry.path())))
    }

    fn add_stray(&mut self, path: &Path, status: Status, reason: String) -> &mut Stray {
        let index = self.strays.len();
        self.strays.push(Stray { name: String::new(), path: path.into(), status, reason, gone: None });
        &mut self.strays[index]
    }

    pub fn finish(mut self) -> Result<Suite, Error> {
        let other_pictures = self.account_for_pictures()?;
        let root = root_of(&self.folders)?;
        let name = |path: &Path| name_below(&root, path);
        let coverage = self.coverage(&other_pictures, name)?;

        let mut cases = Vec::from_iter(self.cases.into_values());
        cases.iter_mut().for_each(|case| case.name = name(&case.input) + &case.variant_suffix());
        cases.sort_by(|a, b| a.name.cmp(&b.name));
        self.strays.iter_mut().for_each(|stray| stray.name = name(&stray.path));
        self.strays.sort_by(|a, b| a.name.cmp(&b.name));
        self.strays.dedup_by(|a, b| a.name == b.name);
        moves::recognise(&mut cases, &mut self.strays, self.source);
        Ok(Suite { cases, strays: self.strays, coverage, identity: String::new() })
    }
}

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

pub struct Suite {
    /// Each once, in order of their names.
    pub cases: Vec<Case>,
    pub strays: Vec<Stray>,
    /// Of the whole folders, whatever the filter and the shard.
    pub coverage: Coverage,
    /// What every shard of it has in common: the filter, and the name and the settings of each case.
    pub identity: String,
}
