//! Golden suites: finding cases, checking them and blessing them.

mod bless;
mod cases;
mod check;
mod outcome;

use std::path::Path;

use golden::Record;

pub use bless::{Blessed, Blessing};
pub use cases::{Case, find_cases};
pub use check::Checker;
pub use outcome::{CaseResult, Check, Report, Status};

use crate::{AssetId, Error, Framing, Library, Override, RENDER_REVISION, Scene};

/// The overrides of one command line.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    pub values: Vec<Override>,
    /// An environment file, as a path from the working folder.
    pub environment: Option<std::path::PathBuf>,
}

impl Overrides {
    /// As the scene file at `input` would spell them, so that a golden can store them without an absolute path.
    pub fn for_input(&self, input: &Path) -> Vec<Override> {
        let environment =
            self.environment.iter().map(|file| Override::text("environment.file", &path_from(input, file)));
        environment.chain(self.values.iter().cloned()).collect()
    }
}

/// The path to `file` from the folder of `input`, with `/` between its parts.
fn path_from(input: &Path, file: &Path) -> String {
    // Folders are resolved because `..` leads out of where a link points, not of where it lies.
    let real_folder = |path: &Path| {
        let folder = std::path::absolute(path).ok()?.parent()?.to_owned();
        Some(folder.canonicalize().unwrap_or(folder))
    };
    let relative = || Some(pathdiff::diff_paths(real_folder(file)?, real_folder(input)?)?.join(file.file_name()?));
    with_slashes(&relative().unwrap_or(file.into()))
}

fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

impl Case {
    /// Loads the case with what its golden stores and then `overrides`, and says what a golden of it would record.
    fn load(
        &self,
        library: &Library,
        stored: Option<&Record>,
        overrides: &Overrides,
    ) -> Result<(Scene, Record), Error> {
        let fresh = overrides.for_input(&self.input);
        let kept = stored
            .iter()
            .flat_map(|record| &record.overrides)
            .filter(|[key, _]| fresh.iter().all(|newer| newer.key != *key));
        let overrides: Vec<_> =
            kept.map(|[key, value]| Override::new(key, value)).chain(fresh.iter().cloned()).collect();
        let framing = stored.and_then(|record| record.camera).map(|[position, target]| Framing { position, target });
        let scene = Scene::load(library, &AssetId::new(&self.input), &overrides, framing)?;

        let mut record = Record::default();
        record.revision = RENDER_REVISION;
        record.settings = scene.settings.given.clone();
        record.overrides = overrides.into_iter().map(|change| [change.key, change.value]).collect();
        record.camera = scene.framing().map(|framing| [framing.position, framing.target]);
        record.inputs = scene
            .inputs
            .iter()
            .map(|(id, hash)| (path_from(&self.input, id.as_path()), format!("{hash:032x}")))
            .collect();
        Ok((scene, record))
    }
}
