//! Goldens in Rust tests.

mod assertion;
mod harness;

use std::path::PathBuf;

pub use assertion::assert_golden;
pub use harness::{harness, harness_with};

fn output_folder() -> PathBuf {
    std::env::var_os("DIPTYCH_OUT").unwrap_or(crate::report::DEFAULT_FOLDER.into()).into()
}

/// Why a case failed, a line for each fact.
fn explanation(result: &crate::report::CaseResult) -> String {
    Vec::from_iter(result.lines(&output_folder()).iter().map(|line| crate::report::text::printable(line))).join("\n")
}
