//! What a run of `test` found, as `--json` and `report.json` have it.

use golden::{Change, Comparison};
use serde::{Deserialize, Serialize};

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Skipped,
    Passed,
    /// The pixels differ from a golden of an older render revision, and no input has changed.
    Outdated,
    Failed,
    /// There is no golden.
    Missing,
    /// The case or its golden is bad input.
    Error,
}

/// One path's picture, held against the golden.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Check {
    /// `cpu` or `gpu`.
    pub path: String,
    pub device: Option<String>,
    pub status: Status,
    /// Why it did not pass.
    pub message: Option<String>,
    pub comparison: Option<Comparison>,
    /// Paths in the output folder.
    pub actual: Option<String>,
    pub difference: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CaseResult {
    pub name: String,
    pub golden: String,
    pub status: Status,
    pub error: Option<String>,
    pub checks: Vec<Check>,
    /// What is not as it was when the golden was blessed; only for a case that did not pass.
    pub changes: Vec<Change>,
    pub warnings: Vec<String>,
    /// The command to run next.
    pub next: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    pub pass: bool,
    pub revision: u32,
    pub passed: usize,
    pub failed: usize,
    pub errors: usize,
    pub skipped_checks: usize,
    pub cases: Vec<CaseResult>,
}

impl Report {
    pub fn new(cases: Vec<CaseResult>) -> Self {
        let count = |status| cases.iter().filter(|case| case.status == status).count();
        let (passed, errors) = (count(Status::Passed), count(Status::Error));
        let skipped_checks =
            cases.iter().flat_map(|case| &case.checks).filter(|check| check.status == Status::Skipped).count();
        let failed = cases.len() - passed - errors;
        Self {
            pass: passed == cases.len(),
            revision: crate::RENDER_REVISION,
            passed,
            failed,
            errors,
            skipped_checks,
            cases,
        }
    }
}
