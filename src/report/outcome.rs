//! What `test` found of one case, as `--json` and `report.json` have it.

use std::time::Duration;

use golden::{Change, ChangeKind, Comparison, Metrics};
use scene::settings::is_case_file;
use serde::{Deserialize, Serialize};

use super::printable::test_name;
use super::truth::{Departure, TruthVerdict};

/// What a [`Check`] calls the two paths.
pub const CPU: &str = "cpu";
pub const GPU: &str = "gpu";
/// And the check of a screenshot that is a case.
pub const SCREENSHOT: &str = "screenshot";
/// And that of any other picture.
pub const IMAGE: &str = "image";

/// From best to worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Skipped,
    Passed,
    /// The pixels differ from a golden of an older render revision, and no input has changed.
    Outdated,
    /// It is a golden that no case owns.
    Orphaned,
    Failed,
    /// There is no golden.
    Missing,
    /// The case or its golden is bad input.
    #[default]
    Error,
}

/// One `fn test_*` of a case's shaders, on one path.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ShaderTestResult {
    pub name: String,
    /// Its file and line.
    pub location: String,
    pub status: Status,
    /// Why it did not pass.
    pub message: Option<String>,
    /// The values that its variables took, if it failed.
    pub variables: Vec<String>,
}

/// One path's picture, held against the golden, and its shaders' unit tests.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Check {
    /// `cpu`, `gpu`, `screenshot`, or `image` for any other picture.
    pub path: String,
    pub device: Option<String>,
    pub status: Status,
    /// Why it did not pass.
    pub message: Option<String>,
    /// For a GPU's picture that was compared: whether it equals the golden, bit for bit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub identical: Option<bool>,
    pub comparison: Option<Comparison>,
    pub metrics: Option<Metrics>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shader_tests: Vec<ShaderTestResult>,
    /// Paths in the output folder.
    pub expected: Option<String>,
    pub actual: Option<String>,
    pub difference: Option<String>,
    pub heat_map: Option<String>,
    /// The path tracer's picture, for `test --truth`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub truth: Option<String>,
    /// A hash of the expected and the actual picture, if those are kept.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<String>,
    /// The name and the bytes of each picture, until they are written.
    #[serde(skip)]
    pub unsaved: Vec<(String, Vec<u8>)>,
    #[serde(skip)]
    pub time: Duration,
}

impl Check {
    pub fn new(path: &str, status: Status, message: Option<String>) -> Self {
        Self { path: path.into(), status, message, ..Self::default() }
    }

    /// The path whose Rust test it answers. A screenshot stands in for the CPU's picture.
    fn test_path(&self) -> &str {
        if self.path == SCREENSHOT { CPU } else { &self.path }
    }

    pub fn files(&self) -> impl Iterator<Item = &str> {
        [&self.expected, &self.actual, &self.difference, &self.heat_map, &self.truth]
            .into_iter()
            .flatten()
            .map(String::as_str)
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
    /// The values that the variables of the user's shaders take there, on the CPU.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub truth: Option<TruthVerdict>,
    /// Only `truth` gives it. The expected picture is then the path tracer's, and the actual one the rasterizer's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub departure: Option<Departure>,
    /// What is not as it was when the golden was blessed.
    pub changes: Vec<Change>,
    /// The same of what its models hold, in words.
    #[serde(default)]
    pub file_changes: Vec<String>,
    /// The path that it had, if it has been moved or renamed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub moved_from: Option<String>,
    /// Whether it was drawn with overrides that its golden does not store.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_overridden: bool,
    pub warnings: Vec<String>,
    /// The command that traces the worst pixel.
    pub probe: Option<String>,
    /// The command to run next.
    pub next: Option<String>,
}

impl CaseResult {
    /// An error, until it is found to be something else.
    pub fn new(name: &str, input: &str, golden: &str) -> Self {
        Self { name: name.into(), input: input.into(), golden: golden.into(), ..Self::default() }
    }

    /// Its input without the variant.
    pub fn file(&self) -> &str {
        let is_case = |file: &str| is_case_file(&crate::AssetId::new(file));
        self.input.rsplit_once('@').map(|(file, _)| file).filter(|file| is_case(file)).unwrap_or(&self.input)
    }

    /// The names of the Rust tests that it answers. One that has no check has failed on both paths.
    pub fn tests(&self) -> impl Iterator<Item = String> {
        let has_run = |path: &&str| {
            self.checks.is_empty()
                || self.checks.iter().any(|check| check.test_path() == *path && check.status != Status::Skipped)
        };
        [CPU, GPU].into_iter().filter(has_run).map(|path| test_name(path, &self.name))
    }

    /// Whether the other is the same case, checked on other paths alone.
    pub fn complements(&self, other: &Self) -> bool {
        let has_checked = |path: &str| self.checks.iter().any(|check| check.path == path);
        self.name == other.name
            && !self.checks.is_empty()
            && !other.checks.is_empty()
            && !other.checks.iter().any(|check| has_checked(&check.path))
    }

    /// One result for two of the same case. The worse explains it, or of equals the CPU's, and has the last word on
    /// a path that both have checked.
    pub fn joined(self, other: Self) -> Self {
        let badness = |result: &Self| (result.status, result.candidate().is_some());
        let (mut worse, better) = if badness(&other) > badness(&self) { (other, self) } else { (self, other) };
        let checks = Vec::from_iter(
            better.checks.into_iter().filter(|check| worse.checks.iter().all(|own| own.path != check.path)),
        );
        worse.checks.extend(checks);
        worse.checks.sort_by(|a, b| a.path.cmp(&b.path));
        let warnings = Vec::from_iter(better.warnings.into_iter().filter(|warning| !worse.warnings.contains(warning)));
        worse.warnings.extend(warnings);
        worse
    }

    /// The picture that could be accepted as its golden, as a path in the output folder, or why there is none.
    pub fn proposal(&self) -> Result<&str, String> {
        let has_picture = self.checks.iter().any(|check| check.actual.is_some());
        Err(match (self.candidate(), &self.moved_from) {
            _ if self.status == Status::Orphaned => "no case owns it; `diptych prune` removes it".into(),
            _ if self.status == Status::Passed => "it has passed".into(),
            (Some(file), None) => return Ok(file),
            (Some(_), Some(former)) => format!("it was {former}; `diptych bless` moves that golden"),
            (None, _) if self.checks.iter().any(|check| check.path == IMAGE) => {
                "it is no case of `diptych test`; only its own test blesses it".into()
            }
            (None, _) if has_picture => "only a picture from the CPU path can be a golden".into(),
            (None, _) => self.error.clone().unwrap_or("it has no new picture".into()),
        })
    }

    /// Like [`proposal`](Self::proposal), for `review`, which takes no overrides.
    pub fn for_review(&self) -> Result<&str, String> {
        let overridden = "its run had overrides; give `diptych bless` the same";
        self.proposal().and_then(|file| if self.is_overridden { Err(overridden.into()) } else { Ok(file) })
    }

    /// That of the check which has changed most.
    pub fn mean_flip(&self) -> Option<f64> {
        self.checks.iter().filter_map(|check| Some(check.metrics?.flip_mean)).reduce(f64::max)
    }

    fn candidate(&self) -> Option<&str> {
        self.checks.iter().find(|check| check.test_path() == CPU)?.actual.as_deref()
    }

    /// Its name, and its run where that is needed to tell it apart.
    pub fn title(&self) -> String {
        self.run.as_ref().map_or_else(|| self.name.clone(), |run| format!("{} ({run})", self.name))
    }
}
