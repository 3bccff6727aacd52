//! Goldens in Rust tests.

mod assertion;
mod harness;
mod journal;

use std::path::PathBuf;

use crate::report::{CaseResult, DEFAULT_FOLDER, printable};
use crate::{Error, FileSystem};

pub use assertion::assert_golden;
pub use harness::{harness, harness_with};

const BLESS_ADVICE: &str = "look at it, and run the test with DIPTYCH_BLESS=1 to accept it";

fn output_folder() -> PathBuf {
    std::env::var_os("DIPTYCH_OUT").unwrap_or(DEFAULT_FOLDER.into()).into()
}

/// Whether goldens that are missing or would fail are to be written.
fn is_blessing() -> bool {
    std::env::var_os("DIPTYCH_BLESS").is_some_and(|value| value == "1")
}

fn file_system() -> Result<FileSystem, Error> {
    let root = std::env::var_os("DIPTYCH_ASSET_ROOT");
    Ok(root.map(|root| FileSystem::confined_to(root.as_ref())).transpose()?.unwrap_or_default())
}

/// Why a case failed, a line for each fact.
fn explanation(result: &CaseResult) -> String {
    Vec::from_iter(result.lines(&output_folder()).iter().map(|line| printable(line))).join("\n")
}
