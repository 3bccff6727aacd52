//! Accepting the picture of a run of `test`, which may have been on another machine, as a golden.

use std::path::Path;

use golden::{FileError, Golden};

use super::bless::Decision;
use super::{Blessing, Case, Outcome, Projects};
use crate::report::{CaseResult, inside};
use crate::{AssetId, AssetSource, Error};

impl Case {
    /// The case of a result's name here, or else the one that its run was given. A report may be anyone's, so the case
    /// must lie in the working folder's checkout.
    pub fn of_result(source: &dyn AssetSource, result: &CaseResult) -> Result<Self, Error> {
        let mut projects = Projects::new(source);
        let mut confined = |path: &str| {
            let id = AssetId::new(path).confined_by(&AssetId::new("."));
            source.admit(&id).map_err(|error| FileError::Read(path.into(), error))?;
            let case = Self::typed(path.as_ref(), &mut projects)?;
            // `FILE@VARIANT` has been split since.
            source
                .admit(&case.id().confined_by(&AssetId::new(".")))
                .map_err(|error| FileError::Read(path.into(), error))?;
            Ok(case)
        };
        confined(&result.name).ok().filter(|case| case.input.is_file()).map_or_else(|| confined(&result.input), Ok)
    }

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
