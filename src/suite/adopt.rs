//! Accepting the picture of a run of `test`, which may have been on another machine, as a golden.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use golden::{FileError, Golden};
use scene::settings::SceneFile;

use super::bless::Decision;
use super::{Blessing, Case, Outcome, Projects};
use crate::report::{CaseResult, inside};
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

impl Case {
    /// Whether its golden is already the picture that a result proposes.
    pub fn has_adopted(&self, source: &dyn AssetSource, proposal: &Path) -> bool {
        let Ok(Some(Golden { picture, record: Some(proposed), .. })) = Golden::read(proposal) else { return false };
        let Ok(Some(golden)) = self.read_golden(source) else { return false };
        golden.picture == picture && golden.record.is_some_and(|record| record == proposed)
    }
}

impl Blessing<'_> {
    /// Takes a result's picture from its run's output folder, if the CPU path drew it from the very inputs that the case
    /// has here.
    pub fn adopt(&mut self, case: &Case, folder: &Path, result: &CaseResult) -> Outcome {
        Outcome::of(|warnings| {
            let refused = |reason: String| Ok(Decision::Refused(reason));
            let Some(file) = result.candidate() else {
                return refused(
                    result.error.clone().unwrap_or("only a picture from the CPU path can be a golden".into()),
                );
            };
            let file = inside(folder, file)?;
            let (picture, drawn) = match Golden::read(&file)? {
                Some(Golden { picture, record: Some(record), .. }) => (picture, record),
                Some(_) => return refused(format!("{} has no record of the CPU path's inputs", file.display())),
                None => return refused(format!("{} was rejected or removed", file.display())),
            };

            let old = self.replaceable_golden(case, warnings)?;
            let mut here = self.load(case, old.as_ref(), warnings)?;
            if let Some(change) = drawn.changes(&here.record).first() {
                return refused(format!(
                    "this checkout is not the one that was drawn: {} {}",
                    change.name, change.detail
                ));
            }
            if drawn.camera != here.record.camera || drawn.exposure != here.record.exposure {
                return refused(
                    "this checkout's golden stores another camera or exposure than the one that was drawn".into(),
                );
            }
            here.record.revision = drawn.revision;
            self.store(case, old.as_ref(), &here, &picture, warnings)
        })
    }
}
