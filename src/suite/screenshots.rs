//! Checking and blessing another engine's screenshots. Their goldens are plain images, with no record.

use std::path::Path;

use golden::FileError;
use renderer::images;

use super::bless::{Blessed, Decision};
use super::{Case, Judge, Trial};
use crate::report::{CaseResult, Check, Status};
use crate::{AssetId, AssetSource, Error, Picture};

impl Case {
    pub(super) fn check_screenshot(&self, source: &dyn AssetSource, result: &mut CaseResult) -> Result<(), Error> {
        let check = match open(source, &self.input)? {
            None => Check::new(Judge::SCREENSHOT.path, Status::Failed, Some(self.absence())),
            Some(actual) => {
                let golden = &self.golden();
                let expected = open(source, golden)?;
                let trial = Trial {
                    judge: Judge::SCREENSHOT,
                    stem: &self.output_stem(),
                    golden,
                    expected: expected.as_ref(),
                    objection: None,
                };
                let left_out = self.criterion.left_out(source, actual.size())?;
                let found = expected
                    .as_ref()
                    .map(|expected| self.criterion.bound.compare([expected, &actual], None, &left_out));
                trial.hold_found(found, &actual, None)?
            }
        };
        result.status = check.status;
        result.next = check.actual.is_some().then(|| self.command("bless"));
        result.checks.push(check);
        Ok(())
    }

    fn absence(&self) -> String {
        format!(
            "{} was not produced; if it is no longer taken, delete {}",
            self.input.display(),
            self.golden().display()
        )
    }

    /// Makes the image in `file` its golden. Unless `is_forced`, one that it would pass against is kept.
    pub(super) fn bless_screenshot(
        &self,
        source: &dyn AssetSource,
        file: &Path,
        is_forced: bool,
    ) -> Result<Decision, Error> {
        let Some(picture) = open(source, file)? else { return Ok(Decision::Refused(self.absence())) };
        let golden = &self.golden();
        source
            .admit(&AssetId::new(golden).named_in(&self.id()))
            .map_err(|error| FileError::Write(golden.clone(), error))?;
        let left_out = self.criterion.left_out(source, picture.size())?;
        let passes = |old: &Picture| {
            self.criterion.bound.compare([old, &picture], None, &left_out).is_ok_and(|found| found.pass)
        };
        let status = match open(source, golden)? {
            None => Blessed::Created,
            Some(old) if old == picture => return Ok(Decision::Done(Blessed::Unchanged)),
            Some(old) if !is_forced && passes(&old) => return Ok(Decision::Done(Blessed::Tolerated)),
            Some(_) => Blessed::Updated,
        };
        picture.save(golden)?;
        Ok(Decision::Done(status))
    }

    /// Whether its golden is the image in this file.
    pub(super) fn has_screenshot(&self, source: &dyn AssetSource, file: &Path) -> bool {
        matches!([file, &self.golden()].map(|path| open(source, path)), [Ok(Some(a)), Ok(Some(b))] if a == b)
    }
}

/// `None` if there is no such file.
fn open(source: &dyn AssetSource, path: &Path) -> Result<Option<Picture>, Error> {
    path.symlink_metadata().is_ok().then(|| images::open(source, path)).transpose()
}
