//! Accepting the picture of a run of `test`, which may have been on another machine, as a golden.

use std::path::Path;

use golden::Golden;

use super::bless::Decision;
use super::{Blessing, Case, Outcome};
use crate::AssetSource;
use crate::report::{CaseResult, inside};

impl Case {
    /// Whether its golden is already the picture that a result proposes.
    pub fn has_adopted(&self, source: &dyn AssetSource, proposal: &Path) -> bool {
        if self.is_screenshot() {
            return self.has_screenshot(source, proposal);
        }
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
            let file = match result.proposal() {
                Ok(file) => inside(folder, file)?,
                Err(reason) => return refused(reason),
            };
            if case.is_screenshot() && file.exists() {
                let source = self.library.source();
                let expected = result.checks.iter().find_map(|check| check.expected.as_deref());
                let is_as_tested = match expected {
                    Some(expected) => case.has_screenshot(source, &inside(folder, expected)?),
                    None => !case.golden().exists(),
                };
                if !is_as_tested && !case.has_screenshot(source, &file) {
                    return refused("its golden here is not the one that the run compared it with".into());
                }
                return case.bless_screenshot(source, &file, true);
            }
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
            if (drawn.camera, drawn.exposure, &drawn.shots)
                != (here.record.camera, here.record.exposure, &here.record.shots)
            {
                return refused(
                    "this checkout's golden stores another camera or exposure than the one that was drawn".into(),
                );
            }
            here.record.revision = drawn.revision;
            self.store(case, old.as_ref(), &here, &picture, warnings)
        })
    }
}
