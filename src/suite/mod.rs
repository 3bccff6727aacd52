//! Golden suites: finding cases, checking them and blessing them.

mod adopt;
mod bless;
mod case;
mod check;
mod discovery;
mod projects;
mod prune;
mod sensitivity;
mod trial;
mod verdict;

use std::path::{Path, PathBuf};

pub use adopt::adopt;
pub use bless::{Blessed, Blessing};
pub use case::Case;
pub use check::Checker;
pub use discovery::{Selection, Shard};
pub use projects::{PROJECT_FILE, Projects};
pub use prune::orphans;
pub use sensitivity::Sensitivity;
pub use trial::{Judge, Trial};

use crate::{Error, Override};

/// The overrides of one command line.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    pub values: Vec<Override>,
    /// An environment file, as a path from the working folder.
    pub environment: Option<PathBuf>,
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

pub fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn real(path: &Path) -> Result<PathBuf, Error> {
    path.canonicalize().map_err(|error| golden::FileError::Read(path.into(), error).into())
}

/// Hidden files and folders are skipped: they hold editors' backups and other tools' copies.
fn files_below(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let is_shown =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_shown);
    let entries: Vec<_> = entries.collect::<Result<_, _>>().map_err(|error| Error::Usage(error.to_string()))?;
    let files = entries.iter().filter(|entry| !entry.file_type().is_dir()).map(walkdir::DirEntry::path);
    Ok(files.map(|path| path.strip_prefix(".").unwrap_or(path).to_owned()).collect())
}

/// Text as one word of a shell's command line.
pub fn shell_word(text: &str) -> String {
    shlex::try_quote(text).unwrap_or_default().into()
}
