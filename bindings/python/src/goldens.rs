//! What the pytest plugin runs on.

use std::path::PathBuf;

use diptych::{TestOptions, TestOutcome};
use pyo3::prelude::*;

use crate::calls::{brief, interruptible};
use crate::pictures::{PictureArray, tolerance_named};

/// The failures and the warnings.
type Outcome = (Vec<String>, Vec<String>);

#[pyclass(module = "diptych._native")]
pub struct Goldens(diptych::Goldens);

#[pymethods]
impl Goldens {
    #[new]
    fn new(folder: PathBuf, is_blessing: bool) -> Self {
        let mut options = TestOptions::from_env();
        options.folder = folder;
        options.is_blessing |= is_blessing;
        options.bless_option = "--diptych-bless";
        Self(diptych::Goldens::new(options))
    }

    fn begin_run(&self, py: Python<'_>, run: &str) -> PyResult<()> {
        brief(py, || self.0.begin_run(run))
    }

    fn check_picture(
        &mut self,
        py: Python<'_>,
        name: PathBuf,
        actual: PictureArray<'_>,
        golden: PathBuf,
        tolerance: &str,
    ) -> PyResult<Outcome> {
        let actual = actual.picture()?;
        let tolerance = tolerance_named(tolerance)?;
        interruptible(py, || self.0.check_picture(&name, &actual, &golden, tolerance)).map(lists)
    }

    fn check_cases(&mut self, py: Python<'_>, path: PathBuf) -> PyResult<Outcome> {
        interruptible(py, || self.0.check_cases(&path)).map(lists)
    }

    fn publish(&mut self, py: Python<'_>) -> PyResult<()> {
        brief(py, || self.0.publish())
    }
}

fn lists(outcome: TestOutcome) -> Outcome {
    (outcome.failures, outcome.warnings)
}
