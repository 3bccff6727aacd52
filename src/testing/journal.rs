//! The report of a run of tests. nextest and pytest-xdist share them among processes, so each process adds to the report.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::Error;
use crate::report::{CaseResult, Coverage, Output, Report};

/// It holds the id of the run that the report is of.
const RUN_FILE: &str = ".diptych-run";

/// The results of this process's tests.
pub struct Journal {
    folder: PathBuf,
    /// The name of every test that is not ignored, whether this process runs it or not.
    pub tests: BTreeSet<String>,
    pub coverage: Coverage,
    results: Vec<CaseResult>,
}

impl Journal {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.into(), tests: BTreeSet::new(), coverage: Coverage::default(), results: Vec::new() }
    }

    fn claim(&self) -> Result<Output, Error> {
        Output::claim(&self.folder, || {})
    }

    /// Removes the reports in the folder, unless another process of the run with this id wrote them.
    pub fn withdraw_earlier_reports(&self, run: &str) -> Result<(), Error> {
        let mut output = self.claim()?;
        if run.is_empty() || output.read(RUN_FILE).as_deref() != Some(run.as_bytes()) {
            output.withdraw_reports()?;
            output.write(RUN_FILE, run.as_bytes())?;
        }
        Ok(())
    }

    /// Takes the result of one path, and saves its pictures in place of any earlier ones with this stem.
    pub fn add(&mut self, mut result: CaseResult, stem: &str, path: &str) -> Result<(), Error> {
        let saved = self.claim().and_then(|mut output| {
            output.remove_pictures(stem, path)?;
            output.save_pictures(&mut result.checks)
        });
        self.results.push(result);
        saved
    }

    /// Takes a result that has no pictures.
    pub fn add_unchecked(&mut self, result: CaseResult) {
        self.results.push(result);
    }

    /// Adds the results so far to the folder's report.
    pub fn publish(&mut self) -> Result<(), Error> {
        let mut output = self.claim()?;
        let earlier = Report::read(&output.folder).unwrap_or_else(|_| Report::new(Vec::new()));
        let mut by_name = BTreeMap::<_, CaseResult>::new();
        for result in earlier.cases.into_iter().chain(self.results.drain(..)) {
            let result = match by_name.remove(&result.name) {
                Some(before) => before.joined(result),
                None => result,
            };
            by_name.insert(result.name.clone(), result);
        }
        let done = BTreeSet::from_iter(by_name.values().flat_map(CaseResult::tests));
        let not_run = &(&self.tests | &earlier.not_run) - &done;
        let mut coverage = earlier.coverage;
        coverage.include(&self.coverage);
        output.publish(&Report { not_run, coverage, ..Report::new(by_name.into_values().collect()) })
    }
}
