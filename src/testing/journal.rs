//! The report of a harness's run. nextest runs each test in a process of its own, so each process adds to the report.

use std::collections::{BTreeMap, BTreeSet};

use super::output_folder;
use crate::Error;
use crate::report::{CaseResult, Coverage, Output, Report};

/// It holds the id of the nextest run that the report is of.
const RUN_FILE: &str = ".diptych-run";

/// The results of this process's tests.
#[derive(Default)]
pub struct Journal {
    /// The name of every test that is not ignored, whether this process runs it or not.
    pub tests: BTreeSet<String>,
    pub coverage: Coverage,
    results: Vec<CaseResult>,
}

fn claim() -> Result<Output, Error> {
    Output::claim(&output_folder(), || {})
}

/// Removes the reports in the folder, unless another process of this run wrote them.
pub fn withdraw_earlier_reports() -> Result<(), Error> {
    let mut output = claim()?;
    let run = std::env::var("NEXTEST_RUN_ID").unwrap_or_default();
    if run.is_empty() || output.read(RUN_FILE).as_deref() != Some(run.as_bytes()) {
        output.withdraw_reports()?;
        output.write(RUN_FILE, run.as_bytes())?;
    }
    Ok(())
}

impl Journal {
    /// Takes the result of one path, and saves its pictures in place of any earlier ones with this stem.
    pub fn add(&mut self, mut result: CaseResult, stem: &str, path: &str) -> Result<(), Error> {
        let saved = claim().and_then(|mut output| {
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

    pub fn publish(self) -> Result<(), Error> {
        let mut output = claim()?;
        let earlier = Report::read(&output.folder).unwrap_or_else(|_| Report::new(Vec::new()));
        let mut by_name = BTreeMap::<_, CaseResult>::new();
        for result in earlier.cases.into_iter().chain(self.results) {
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
