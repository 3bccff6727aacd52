//! From the files and folders of a command line to cases.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Component, Path, PathBuf};

use scene::settings::{Settings, variant_names};
use serde::{Deserialize, Serialize};

use super::case::SCENE_SUFFIX;
use super::{Case, PROJECT_FILE, Projects, files_below, folder_of, real, with_slashes};
use crate::{AssetId, AssetSource, Error};

/// Which cases a command is about.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Selection {
    /// Scene files, models, FILE@VARIANT, or folders to search [default: .]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Only the cases whose names contain this
    #[arg(long, value_name = "TEXT")]
    pub filter: Option<String>,
    /// Only the Kth of N equal parts of the cases, counted from 1
    #[arg(long, value_name = "K/N")]
    pub shard: Option<Shard>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub index: usize,
    pub count: usize,
}

impl std::str::FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let shard = text
            .split_once('/')
            .and_then(|(index, count)| Some(Self { index: index.parse().ok()?, count: count.parse().ok()? }));
        shard
            .filter(|shard| (1..=shard.count).contains(&shard.index))
            .ok_or("expected K/N with K from 1 to N, such as 2/4")
    }
}

#[derive(Default)]
pub struct Suite {
    /// Each once, in order of their names.
    pub cases: Vec<Case>,
    /// The models in the folders that no case draws, whatever the filter and the shard.
    pub uncovered_models: Vec<String>,
    pub warnings: Vec<String>,
}

impl Selection {
    pub fn paths(&self) -> Vec<&Path> {
        if self.paths.is_empty() { vec![Path::new(".")] } else { self.paths.iter().map(PathBuf::as_path).collect() }
    }

    pub fn find(&self, source: &dyn AssetSource) -> Result<Suite, Error> {
        let mut search = Search {
            source,
            projects: Projects::new(source),
            cases: BTreeMap::new(),
            other_models: Vec::new(),
            warnings: Vec::new(),
        };
        let folders: Vec<_> = self.paths().into_iter().map(|path| search.add(path)).collect::<Result<_, _>>()?;
        let (root, uncovered) = (root_of(&folders)?, search.uncovered_models());
        let name = |place: &Path| {
            let below = place.strip_prefix(&root).unwrap_or(place).components();
            with_slashes(&PathBuf::from_iter(below.filter(|part| matches!(part, Component::Normal(_)))))
        };
        let named = |((place, suffix), case): ((PathBuf, String), Case)| Case { name: name(&place) + &suffix, ..case };
        let mut cases: Vec<_> = search.cases.into_iter().map(named).collect();
        cases.sort_by(|a, b| a.name.cmp(&b.name));
        refuse_collisions(&cases)?;
        if let Some(filter) = &self.filter {
            cases.retain(|case| case.name.contains(filter));
            if cases.is_empty() {
                return Err(Error::Usage(format!("no case was found whose name contains \"{filter}\"")));
            }
        }
        if let Some(shard) = self.shard {
            cases = cases.into_iter().skip(shard.index - 1).step_by(shard.count).collect();
        }
        Ok(Suite {
            cases,
            uncovered_models: uncovered.iter().map(|place| name(place)).collect(),
            warnings: search.warnings,
        })
    }
}

/// The working folder, or else the nearest one that holds all of these.
fn root_of(folders: &[PathBuf]) -> Result<PathBuf, Error> {
    let here = real(Path::new("."))?;
    let mut candidates = [here.as_path()].into_iter().chain(folders[0].ancestors());
    Ok(candidates.find(|above| folders.iter().all(|folder| folder.starts_with(above))).unwrap_or(&here).into())
}

struct Search<'a> {
    source: &'a dyn AssetSource,
    projects: Projects<'a>,
    /// By place and variant.
    cases: BTreeMap<(PathBuf, String), Case>,
    other_models: Vec<PathBuf>,
    warnings: Vec<String>,
}

fn is_model(path: &Path) -> bool {
    scene::is_model(&AssetId::new(path))
}

impl Search<'_> {
    /// Adds what a path stands for, and returns the folder that it is or is in.
    fn add(&mut self, path: &Path) -> Result<PathBuf, Error> {
        let is_project = path.is_file() && path.ends_with(PROJECT_FILE);
        if path.is_dir() || is_project {
            let folder = if is_project { folder_of(path) } else { path };
            return self.add_folder(folder).and_then(|()| real(folder));
        }
        let case = Case::typed(path, &mut self.projects)?;
        real(&case.input)?;
        if !is_model(&case.input)
            && !case.input.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
        {
            return Err(Error::Usage(format!("{}: a case is a scene file, a .gltf or a .glb", path.display())));
        }
        self.add_case(&case).and_then(|()| real(folder_of(&case.input)))
    }

    fn add_folder(&mut self, folder: &Path) -> Result<(), Error> {
        let (files, mut is_empty) = (files_below(folder)?, true);
        for file in &files {
            let is_scene = file.to_string_lossy().to_ascii_lowercase().ends_with(SCENE_SUFFIX);
            if file.ends_with(PROJECT_FILE) {
                self.check_patterns(file, &files)?;
            } else if is_scene || is_model(file) {
                let listed = self.projects.above(file)?.and_then(|found| found.lists(file));
                let case = Case::typed(file, &mut self.projects)?;
                // A model that was blessed by name stays a case, so that a bare `test` checks every golden.
                if is_scene || listed.unwrap_or_else(|| case.golden().exists()) {
                    self.add_case(&case)?;
                    is_empty = false;
                } else if listed.is_none() {
                    self.other_models.push(case.place()?);
                }
            }
        }
        let cause = format!(
            "it has no *{SCENE_SUFFIX} file, and no model that {PROJECT_FILE} lists; `diptych init` sets one up"
        );
        if is_empty { Err(Error::Usage(format!("{}: no case was found: {cause}", folder.display()))) } else { Ok(()) }
    }

    /// A pattern with a misspelt folder would otherwise leave its models untested without a word.
    fn check_patterns(&mut self, project: &Path, files: &[PathBuf]) -> Result<(), Error> {
        let (mut matched, home) = (HashSet::new(), project.parent().unwrap_or(project));
        for model in files.iter().filter(|file| is_model(file) && file.starts_with(home)) {
            matched.extend(self.projects.above(model)?.iter().flat_map(|found| found.matches(model)));
        }
        let patterns =
            self.projects.above(project)?.into_iter().flat_map(|found| found.project.models.iter().enumerate());
        let idle = patterns.filter(|(index, pattern)| !matched.contains(index) && !pattern.starts_with(['*', '!']));
        self.warnings.extend(idle.map(|(_, pattern)| format!("{}: no model matches \"{pattern}\"", project.display())));
        Ok(())
    }

    /// A file that cannot be read is one case, which then reports that.
    fn add_case(&mut self, case: &Case) -> Result<(), Error> {
        let names = || variant_names(self.source, &AssetId::new(&case.input), case.project.as_ref()).ok();
        let names = case.variant.is_none().then(names).flatten().unwrap_or_default();
        let own = if names.is_empty() { case.clone() } else { case.in_variant("") };
        for case in names.iter().map(|name| case.in_variant(name)).chain([own]) {
            self.cases.entry((case.place()?, case.variant_suffix())).or_insert(case);
        }
        Ok(())
    }

    fn uncovered_models(&self) -> Vec<PathBuf> {
        let mut models = std::collections::BTreeSet::from_iter(self.other_models.iter().cloned());
        let mut drawn = HashSet::new();
        for case in self.cases.values().filter(|_| !self.other_models.is_empty()) {
            let Ok(settings) = Settings::load(self.source, &AssetId::new(&case.input), &case.options()) else {
                continue;
            };
            drawn.extend(settings.models().filter_map(|path| folder_of(&case.input).join(path).canonicalize().ok()));
        }
        models.retain(|model| !model.canonicalize().is_ok_and(|model| drawn.contains(&model)));
        models.into_iter().collect()
    }
}

/// Names that differ only by letter case are one file on Windows and macOS.
fn refuse_collisions(cases: &[Case]) -> Result<(), Error> {
    let mut owners = HashMap::new();
    for case in cases {
        if let Some(other) = owners.insert(case.output_stem().to_lowercase(), case) {
            let (first, second, golden) = (other.spelling(), case.spelling(), case.golden());
            return Err(Error::Usage(format!(
                "the goldens of {first} and {second} would collide at {}; rename one",
                golden.display()
            )));
        }
    }
    Ok(())
}
