//! What a run of `test` found, as `--json` and `report.json` have it.

use golden::{Change, ChangeKind, Comparison, Metrics};
use serde::{Deserialize, Serialize};

use crate::suite::Shard;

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
    /// `cpu`, `gpu`, or `image` for a picture from elsewhere.
    pub path: String,
    pub device: Option<String>,
    pub status: Status,
    /// Why it did not pass.
    pub message: Option<String>,
    pub comparison: Option<Comparison>,
    pub metrics: Option<Metrics>,
    /// Paths in the output folder.
    pub expected: Option<String>,
    pub actual: Option<String>,
    pub difference: Option<String>,
    pub heat_map: Option<String>,
}

impl Check {
    pub fn new(path: &str, status: Status, message: Option<String>) -> Self {
        let [device, expected, actual, difference, heat_map] = Default::default();
        Self {
            path: path.into(),
            device,
            status,
            message,
            comparison: None,
            metrics: None,
            expected,
            actual,
            difference,
            heat_map,
        }
    }

    pub fn files(&self) -> impl Iterator<Item = &str> {
        [&self.expected, &self.actual, &self.difference, &self.heat_map].into_iter().flatten().map(String::as_str)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    InputChanged,
    RendererChanged,
    GpuDisagrees,
    Upgrade,
    /// The golden has no record.
    Unknown,
}

/// A surface under changed pixels.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Owner {
    pub object: String,
    /// `None` for the background.
    pub material: Option<String>,
    /// Of the changed pixels.
    pub share: f64,
    /// How much of it has changed.
    pub share_of_own: f64,
}

/// Why a picture differs from its golden.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Verdict {
    pub cause: Cause,
    pub summary: String,
    pub kinds: Vec<ChangeKind>,
    pub owners: Vec<Owner>,
    /// The first at which the GPU differs from the CPU.
    pub stage: Option<String>,
    /// The column and row of a pixel of the first owner that changed most.
    pub worst: Option<[u32; 2]>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CaseResult {
    pub name: String,
    /// As it would be typed.
    pub input: String,
    pub golden: String,
    /// The folder that it came from, if merged runs have it more than once.
    pub run: Option<String>,
    pub status: Status,
    pub error: Option<String>,
    pub checks: Vec<Check>,
    pub verdict: Option<Verdict>,
    /// What is not as it was when the golden was blessed; only for a case that did not pass.
    pub changes: Vec<Change>,
    pub warnings: Vec<String>,
    /// The command that traces the worst pixel.
    pub probe: Option<String>,
    /// The command to run next.
    pub next: Option<String>,
}

impl CaseResult {
    /// An error, until it is found to be something else.
    pub fn new(name: &str, input: &str, golden: &str) -> Self {
        let (run, error, checks, verdict, changes, warnings, probe, next) = Default::default();
        let (name, input, golden) = (name.into(), input.into(), golden.into());
        Self { name, input, golden, run, status: Status::Error, error, checks, verdict, changes, warnings, probe, next }
    }

    /// Its name, and its run where that is needed to tell it apart.
    pub fn title(&self) -> String {
        self.run.as_ref().map_or_else(|| self.name.clone(), |run| format!("{} ({run})", self.name))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    pub pass: bool,
    pub revision: u32,
    pub passed: usize,
    pub failed: usize,
    pub errors: usize,
    pub skipped_checks: usize,
    pub shard: Option<Shard>,
    /// The models that no case draws.
    pub uncovered_models: Vec<String>,
    pub cases: Vec<CaseResult>,
}

impl Report {
    pub fn new(cases: Vec<CaseResult>) -> Self {
        let count = |status| cases.iter().filter(|case| case.status == status).count();
        let (passed, errors) = (count(Status::Passed), count(Status::Error));
        let checks = cases.iter().flat_map(|case| &case.checks);
        Self {
            pass: passed == cases.len(),
            revision: crate::RENDER_REVISION,
            passed,
            failed: cases.len() - passed - errors,
            errors,
            skipped_checks: checks.filter(|check| check.status == Status::Skipped).count(),
            shard: None,
            uncovered_models: Vec::new(),
            cases,
        }
    }

    /// Errors, then missing goldens, then failures, then upgrades, then what passed.
    pub fn worst_first(&self) -> Vec<&CaseResult> {
        let mut cases = Vec::from_iter(&self.cases);
        cases.sort_by_key(|case| std::cmp::Reverse(case.status));
        cases
    }
}
