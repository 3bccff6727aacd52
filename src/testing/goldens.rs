//! Golden checks for another test framework.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::assertion::{judge, stem};
use super::journal::Journal;
use super::options::{TestOptions, file_system};
use super::runner::Runner;
use crate::paths::{from_here, place_of};
use crate::report::{CaseResult, Status, printable};
use crate::suite::{Judge, Selection};
use crate::{Error, Library, Picture, Tolerance};

/// Checks pictures and cases for a test framework, and gathers the results in the usual reports.
///
/// Each process of a run calls [`begin_run`](Self::begin_run), checks what it likes, and calls [`publish`](Self::publish).
pub struct Goldens {
    options: TestOptions,
    journal: Journal,
    /// The goldens that pictures have matched. Blessing another picture into one would make that pass untrue.
    matched: HashSet<PathBuf>,
}

/// What a check has to tell its test.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TestOutcome {
    /// Why it failed, for each picture that did. The test has passed if there is none.
    pub failures: Vec<String>,
    /// The ways in which a case is not drawn as its files ask.
    pub warnings: Vec<String>,
}

impl Goldens {
    /// It touches no file yet.
    pub fn new(options: TestOptions) -> Self {
        Self { journal: Journal::new(&options.folder), options, matched: HashSet::new() }
    }

    /// Removes the reports of any other run. `run` is an id that all the processes of this one share, or empty if there is
    /// only one.
    pub fn begin_run(&self, run: &str) -> Result<(), Error> {
        self.journal.withdraw_earlier_reports(run)
    }

    /// Holds any picture against a golden `.png` or `.exr`. `name` is a path that no other check of the run has.
    pub fn check_picture(
        &mut self,
        name: &Path,
        actual: &Picture,
        golden: &Path,
        tolerance: Tolerance,
    ) -> Result<TestOutcome, Error> {
        let name = &stem(&from_here(name));
        let place = place_of(golden)?;
        let is_taken = self.matched.contains(&place);
        let options = &TestOptions { is_blessing: self.options.is_blessing && !is_taken, ..self.options.clone() };
        let mut result = judge(options, name, actual, golden, tolerance).unwrap_or_else(|error| refused(name, &error));
        let mut failures = Vec::new();
        if result.status == Status::Passed {
            self.matched.insert(place);
        } else {
            result.next =
                is_taken.then(|| "another picture matches that golden; give each its own".into()).or(result.next);
            failures.push(options.explanation(&result));
        }
        self.journal.add(result, name, Judge::IMAGE.path)?;
        Ok(TestOutcome { failures, warnings: Vec::new() })
    }

    /// Checks a case, or all those in a folder, as `diptych test --backend cpu` does.
    pub fn check_cases(&mut self, path: &Path) -> Result<TestOutcome, Error> {
        let mut runner = Runner::new(Library::new(file_system()?), self.options.is_blessing)?;
        let mut outcome = TestOutcome::default();
        let mut note = |result: &CaseResult| {
            let failure = self.options.failure_of(result);
            outcome.failures.extend(failure.map(|failure| format!("{}\n{failure}", printable(&result.name))));
            outcome.warnings.extend(result.warnings.iter().map(|warning| printable(warning)));
        };
        let unchecked =
            match (Selection { paths: vec![path.into()], ..Selection::default() }).find(runner.library.source()) {
                Err(error) => vec![refused(&stem(&from_here(path)), &error)],
                Ok(suite) => {
                    for case in &suite.cases {
                        let result = runner.check(case, Judge::CPU);
                        note(&result);
                        self.journal.add(result, &case.output_stem(), Judge::CPU.path)?;
                    }
                    self.journal.coverage.include(&suite.coverage);
                    suite.strays.iter().map(|stray| stray.result()).collect()
                }
            };
        for result in unchecked {
            note(&result);
            self.journal.add_unchecked(result);
        }
        Ok(outcome)
    }

    /// Adds the results so far to the reports.
    pub fn publish(&mut self) -> Result<(), Error> {
        self.journal.publish()
    }
}

fn refused(name: &str, error: &Error) -> CaseResult {
    CaseResult { error: Some(error.to_string()), ..CaseResult::new(name, name, "") }
}
