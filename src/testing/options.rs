//! What the environment tells tests, and how they explain a failure.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::report::{CaseResult, DEFAULT_FOLDER, Status, printable};
use crate::{Error, FileSystem};

/// Whether tests bless, and where they report.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TestOptions {
    /// Where the reports and the pictures of failures go.
    pub folder: PathBuf,
    /// Whether goldens that are missing or would fail are to be written.
    pub is_blessing: bool,
    /// What a failure says to run the test with, to accept its picture.
    pub bless_option: &'static str,
}

impl TestOptions {
    /// As `DIPTYCH_OUT` and `DIPTYCH_BLESS` say.
    pub fn from_env() -> Self {
        Self {
            folder: variable("DIPTYCH_OUT").unwrap_or(DEFAULT_FOLDER.into()).into(),
            is_blessing: variable("DIPTYCH_BLESS").is_some_and(|value| value == "1"),
            bless_option: "DIPTYCH_BLESS=1",
        }
    }

    pub(super) fn bless_advice(&self) -> String {
        format!("look at it, and run the test with {} to accept it", self.bless_option)
    }

    /// Why a case failed, a line for each fact; `None` if it has passed.
    pub(super) fn failure_of(&self, result: &CaseResult) -> Option<String> {
        if result.status == Status::Passed {
            return None;
        }
        // The reports keep their commands, but a dev-dependency brings no binary to run them with.
        let next = result.next.as_deref().and_then(|command| match command.split(' ').collect::<Vec<_>>()[..] {
            [_, "prune", ..] => Some(format!("restore its case, or delete {}", result.golden)),
            [_, "bless", "--reframe", ..] => {
                Some(format!("delete {}, and run the test with {}", result.golden, self.bless_option))
            }
            [_, "bless", ..] => Some(self.bless_advice()),
            _ => None,
        });
        Some(self.explanation(&CaseResult { next, probe: None, ..result.clone() }))
    }

    pub(super) fn explanation(&self, result: &CaseResult) -> String {
        Vec::from_iter(result.lines(&self.folder).iter().map(|line| printable(line))).join("\n")
    }
}

/// An empty one counts as unset, since CI sets a missing value to that.
pub fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

pub fn file_system() -> Result<FileSystem, Error> {
    let root = variable("DIPTYCH_ASSET_ROOT");
    Ok(root.map(|root| FileSystem::confined_to(root.as_ref())).transpose()?.unwrap_or_default())
}
