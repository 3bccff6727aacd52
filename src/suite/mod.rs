//! Golden suites: finding cases, checking them and blessing them.

mod adopt;
mod blank;
mod bless;
mod case;
mod check;
mod checked_gpu;
mod criterion;
mod discovery;
mod drawing;
mod finder;
mod keys;
mod load;
mod marker;
mod moves;
mod projects;
mod screenshot_folders;
mod screenshots;
mod selection;
mod sensitivity;
mod shader_tests;
mod sheet;
mod strays;
mod trial;
mod unchanged;
mod verdict;
mod versions;
mod workers;

use std::path::{Path, PathBuf};

use crate::Override;
use crate::paths::path_from;

pub use bless::{Blessed, Blessing, Decision, Outcome};
pub use case::{Case, is_scene, stem_of};
pub use check::{Checker, GpuTolerance};
pub use checked_gpu::CheckedGpu;
pub use discovery::Suite;
pub use finder::CaseFinder;
pub use load::Loaded;
pub use projects::{PROJECT_FILE, Projects, project_file_in};
pub use selection::Selection;
pub use sensitivity::Sensitivity;
pub use strays::{Stray, remove_golden};
pub use trial::{Judge, Trial};
pub use unchanged::Changes;
pub use versions::Versions;
pub use workers::{in_order, worker_count};

/// The overrides of one command line.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    pub values: Vec<Override>,
    /// An environment file, as a path from the working folder.
    pub environment: Option<PathBuf>,
    /// `image.samples`, or `path.samples` for a scene that is path traced.
    pub samples: Option<u32>,
}

impl Overrides {
    pub fn is_empty(&self) -> bool {
        self.values.is_empty() && self.environment.is_none() && self.samples.is_none()
    }

    /// As the scene file at `input` would spell them, so that a golden can store them without an absolute path.
    pub fn for_input(&self, input: &Path) -> Vec<Override> {
        let environment =
            self.environment.iter().map(|file| Override::text("environment.file", &path_from(input, file)));
        environment.chain(self.values.iter().map(|change| portable(input, change))).collect()
    }
}

/// With each absolute path in it spelt from the folder of `input`.
fn portable(input: &Path, change: &Override) -> Override {
    change.with_paths(&|path| Path::new(path).is_absolute().then(|| path_from(input, path.as_ref())))
}
