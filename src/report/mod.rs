//! The results of a run, and the folder that holds them as JSON, HTML, JUnit XML and Markdown.

mod html;
mod junit;
mod markdown;
mod merge;
mod outcome;
pub mod text;

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Component, Path, PathBuf};

use golden::{FileError, write_atomically};

pub use merge::merge;
pub use outcome::{CaseResult, Cause, Check, Owner, Report, Status, Verdict};

use crate::Error;

pub const DEFAULT_FOLDER: &str = "diptych-out";
pub const PAGE: &str = "index.html";
const JSON: &str = "report.json";

/// An output folder that no other run writes to while this one holds it.
pub struct Output<'a> {
    pub folder: &'a Path,
    _lock: File,
}

impl<'a> Output<'a> {
    /// Calls `waiting` first if another run has it.
    pub fn claim(folder: &'a Path, waiting: impl FnOnce()) -> Result<Self, Error> {
        let claim = || {
            std::fs::create_dir_all(folder)?;
            let lock = File::options().create(true).append(true).open(folder.join(".lock"))?;
            match lock.try_lock() {
                Err(TryLockError::WouldBlock) => {
                    waiting();
                    lock.lock()?;
                }
                result => result.map_err(io::Error::from)?,
            }
            Ok(Self { folder, _lock: lock })
        };
        claim().map_err(|error| FileError::Write(folder.into(), error).into())
    }

    /// Removes an earlier run's reports, so that a run that is cut short leaves none.
    pub fn withdraw_reports(&self) {
        [JSON, PAGE, junit::FILE, markdown::FILE]
            .iter()
            .for_each(|name| _ = std::fs::remove_file(self.folder.join(name)));
    }

    pub fn write(&self, report: &Report) -> Result<(), Error> {
        let write = |name: &str, content: io::Result<String>| {
            let path = self.folder.join(name);
            write_atomically(&path, content.map_err(|error| FileError::Write(path.clone(), error))?.as_bytes())
        };
        write(PAGE, Ok(html::page(report, self.folder)?))?;
        write(junit::FILE, junit::document(report))?;
        write(markdown::FILE, Ok(markdown::summary(report)))?;
        Ok(write(JSON, serde_json::to_string_pretty(report).map_err(io::Error::from))?)
    }
}

impl Report {
    /// The report in an output folder.
    pub fn read(folder: &Path) -> Result<Self, Error> {
        let path = folder.join(JSON);
        let bytes = std::fs::read(&path).map_err(|error| FileError::Read(path.clone(), error))?;
        serde_json::from_slice(&bytes)
            .map_err(|error| Error::Usage(format!("{}: it is not a report of `diptych test`: {error}", path.display())))
    }
}

/// A file that a report names. Reports come from other machines, so it must be a plain file within the folder.
pub fn inside(folder: &Path, file: &str) -> Result<PathBuf, Error> {
    let (path, goes_down) =
        (folder.join(file), Path::new(file).components().all(|part| matches!(part, Component::Normal(_))));
    let strays = |real: PathBuf| !real.is_file() || !folder.canonicalize().is_ok_and(|folder| real.starts_with(folder));
    let is_picture = [".png", ".exr"].iter().any(|extension| file.ends_with(extension));
    if !goes_down || !is_picture || path.canonicalize().is_ok_and(strays) {
        return Err(Error::Usage(format!(
            "{}: \"{file}\" is not a picture in the report's folder",
            folder.join(JSON).display()
        )));
    }
    Ok(path)
}

/// A picture's bytes, or `None` if it has been rejected or removed since the run.
fn read_picture(folder: &Path, file: &str) -> Result<Option<Vec<u8>>, Error> {
    let path = inside(folder, file)?;
    match std::fs::read(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        result => result.map(Some).map_err(|error| FileError::Read(path, error).into()),
    }
}
