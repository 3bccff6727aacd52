//! What a whole run found, as `--json` and `report.json` have it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::shard::Shard;
use super::{CaseResult, Status};
use crate::RENDER_REVISION;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    pub pass: bool,
    pub revision: u32,
    pub passed: usize,
    pub failed: usize,
    pub errors: usize,
    pub skipped_checks: usize,
    /// The GPU's pictures that were compared with a golden, and those of them that equal it.
    #[serde(default)]
    pub gpu_checks: usize,
    #[serde(default)]
    pub identical_checks: usize,
    pub shard: Option<Shard>,
    /// A hash that is the same for all shards of one run.
    #[serde(default)]
    pub suite: Option<String>,
    /// The tests of a Rust harness that have no result here, as those of another partition.
    #[serde(default)]
    pub not_run: BTreeSet<String>,
    #[serde(flatten)]
    pub coverage: Coverage,
    pub cases: Vec<CaseResult>,
}

/// What the search for cases came upon and did not test.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Coverage {
    /// The cases that `--changed-since` found unchanged.
    pub skipped_cases: Vec<String>,
    /// The models that no case draws.
    pub uncovered_models: Vec<String>,
    /// The shaders that no case names. One may still be imported.
    pub uncovered_shaders: Vec<String>,
    /// The models that a project's patterns leave out.
    pub excluded_models: Vec<String>,
    /// The pictures in `goldens` folders that `bless` did not put there: copies, and goldens of other tests.
    pub unowned_pictures: Vec<String>,
    pub warnings: Vec<String>,
}

impl Coverage {
    /// Adds what another run has and this one lacks.
    pub fn include(&mut self, other: &Self) {
        let lists = [
            (&mut self.skipped_cases, &other.skipped_cases),
            (&mut self.uncovered_models, &other.uncovered_models),
            (&mut self.uncovered_shaders, &other.uncovered_shaders),
            (&mut self.excluded_models, &other.excluded_models),
            (&mut self.unowned_pictures, &other.unowned_pictures),
            (&mut self.warnings, &other.warnings),
        ];
        for (own, others) in lists {
            let known = BTreeSet::from_iter(own.clone());
            own.extend(others.iter().filter(|&item| !known.contains(item)).cloned());
        }
    }
}

impl Report {
    pub fn new(mut cases: Vec<CaseResult>) -> Self {
        cases.sort_by(|a, b| a.name.cmp(&b.name));
        let count = |status| cases.iter().filter(|case| case.status == status).count();
        let passed = count(Status::Passed);
        let errors = count(Status::Error);
        let checks = cases.iter().flat_map(|case| &case.checks);
        Self {
            pass: passed == cases.len(),
            revision: RENDER_REVISION,
            passed,
            failed: cases.len() - passed - errors,
            errors,
            gpu_checks: checks.clone().filter(|check| check.identical.is_some()).count(),
            identical_checks: checks.clone().filter(|check| check.identical == Some(true)).count(),
            skipped_checks: checks.filter(|check| check.status == Status::Skipped).count(),
            shard: None,
            suite: None,
            not_run: BTreeSet::new(),
            coverage: Coverage::default(),
            cases,
        }
    }

    /// A hash of its cases, in order, and of their pictures. Decisions hold only for the run that has it.
    pub fn id(&self) -> String {
        let mut hasher = xxhash_rust::xxh3::Xxh3::new();
        for case in &self.cases {
            let fingerprints = Vec::from_iter(case.checks.iter().map(|check| &check.fingerprint));
            hasher.update(serde_json::json!([case.title(), case.status, fingerprints]).to_string().as_bytes());
        }
        format!("{:016x}", hasher.digest())
    }

    /// Errors, then missing goldens, then failures, then upgrades, then what passed.
    pub fn worst_first(&self) -> Vec<&CaseResult> {
        let mut cases = Vec::from_iter(&self.cases);
        cases.sort_by_key(|case| std::cmp::Reverse(case.status));
        cases
    }

    /// The run's own, and then each case's. Cases that share a model share its warnings, which are given once.
    pub fn warnings(&self) -> Vec<&str> {
        let mut seen = BTreeSet::new();
        let all = self.coverage.warnings.iter().chain(self.cases.iter().flat_map(|case| &case.warnings));
        all.map(String::as_str).filter(|&warning| seen.insert(warning)).collect()
    }
}
