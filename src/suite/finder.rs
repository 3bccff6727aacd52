//! Finding the case that a report's result is of.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use golden::FileError;
use scene::settings::SceneFile;

use super::{Case, Projects};
use crate::report::CaseResult;
use crate::{AssetId, AssetSource, Error};

/// Finds the cases of this checkout that a report's results name. It reads each file once, however many variants it has.
pub struct CaseFinder<'a> {
    source: &'a dyn AssetSource,
    projects: Projects<'a>,
    files: HashMap<PathBuf, Option<Arc<SceneFile>>>,
}

impl<'a> CaseFinder<'a> {
    pub fn new(source: &'a dyn AssetSource) -> Self {
        Self { source, projects: Projects::new(source), files: HashMap::new() }
    }

    /// The case of a result's name here, or else the one that its run was given.
    pub fn case_of(&mut self, result: &CaseResult) -> Result<Case, Error> {
        let named = self.confined(&result.name).ok().filter(|case| case.input.is_file());
        let mut case = named.map_or_else(|| self.confined(&result.input), Ok)?;
        case.file = self.files.entry(case.input.clone()).or_insert_with(|| case.open(self.source).ok()).clone();
        Ok(case)
    }

    /// A report may be anyone's, so the case must lie in the working folder's checkout.
    fn confined(&mut self, path: &str) -> Result<Case, Error> {
        let admit = |id: AssetId| {
            self.source.admit(&id.confined_by(&AssetId::new("."))).map_err(|error| FileError::Read(path.into(), error))
        };
        admit(AssetId::new(path))?;
        let case = Case::typed(path.as_ref(), &mut self.projects)?;
        // `FILE@VARIANT` has been split since.
        admit(case.id())?;
        Ok(case)
    }
}
