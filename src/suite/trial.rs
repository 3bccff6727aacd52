//! Judging a picture against the expected one, and gathering the evidence of a failure.

use std::path::Path;

use golden::{FileError, Format, Golden, Record, difference_picture};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::report::{self, Check, Status, picture_stem};
use crate::{Comparison, Error, Incomparable, Picture, Pixels, Tolerance, compare, measure};

/// Whose pictures are judged, and how.
#[derive(Clone, Copy)]
pub struct Judge {
    pub path: &'static str,
    pub tolerance: Tolerance,
}

impl Judge {
    pub const CPU: Self = Self { path: report::CPU, tolerance: Tolerance::Exact };
    pub const GPU: Self = Self { path: report::GPU, tolerance: Tolerance::Parity };

    pub const SCREENSHOT: Self = Self { path: report::SCREENSHOT, tolerance: Tolerance::Exact };

    /// For any other picture.
    pub const IMAGE: Self = Self { path: report::IMAGE, tolerance: Tolerance::Exact };
}

#[derive(Clone, Copy)]
pub struct Trial<'a> {
    pub judge: Judge,
    /// The path of its files in the output folder, without their extensions.
    pub stem: &'a str,
    pub golden: &'a Path,
    /// `None` if the golden is missing.
    pub expected: Option<&'a Picture>,
    /// Why even a match is a failure.
    pub objection: Option<&'a str>,
}

impl Trial<'_> {
    /// `record` is stored in the actual picture, which makes it fit to be accepted as a golden.
    pub fn hold(&self, actual: &Picture, record: Option<&Record>) -> Result<Check, Error> {
        self.hold_found(
            self.expected.map(|expected| compare(expected, actual, self.judge.tolerance, &[])),
            actual,
            record,
        )
    }

    /// Like [`hold`](Self::hold), for pictures that have been compared, unless the golden is missing.
    pub fn hold_found(
        &self,
        found: Option<Result<Comparison, Incomparable>>,
        actual: &Picture,
        record: Option<&Record>,
    ) -> Result<Check, Error> {
        let check = self.judge(found);
        if check.status == Status::Passed {
            return Ok(check);
        }
        self.gather(check, actual, record)
    }

    /// Adds the pictures and their measures to a check.
    pub fn gather(&self, mut check: Check, actual: &Picture, record: Option<&Record>) -> Result<Check, Error> {
        check.actual = Some(self.keep(&mut check, "actual", actual, record)?);
        check.expected = self.expected.map(|expected| self.keep(&mut check, "expected", expected, None)).transpose()?;
        let hash = check.unsaved.iter().fold(0, |hash, (_, bytes)| xxh3_64_with_seed(bytes, hash));
        check.fingerprint = Some(format!("{hash:016x}"));
        let Some(expected) = self.expected else { return Ok(check) };
        if let (Some(difference), Ok(measurement)) = (difference_picture(expected, actual), measure(expected, actual)) {
            check.difference = Some(self.keep(&mut check, "diff", &difference, None)?);
            check.heat_map = Some(self.keep(&mut check, "flip", &measurement.flip_heat_map(), None)?);
            check.metrics = Some(measurement.metrics);
        }
        Ok(check)
    }

    fn judge(&self, found: Option<Result<Comparison, Incomparable>>) -> Check {
        let golden = self.golden.display();
        let failed = |message| Check::new(self.judge.path, Status::Failed, Some(message));
        let Some(found) = found else {
            return Check { status: Status::Missing, ..failed(format!("there is no golden at {golden}")) };
        };
        let comparison = match found {
            Ok(comparison) => comparison,
            Err(cause) => return failed(format!("{golden} and the picture cannot be compared: {cause}")),
        };
        let check = match self.objection {
            _ if !comparison.pass => failed(format!("against {golden}, {}", comparison.reasons.join("; "))),
            Some(objection) => failed(objection.into()),
            None => Check::new(self.judge.path, Status::Passed, None),
        };
        Check { comparison: Some(comparison), ..check }
    }

    /// Adds a picture to a check's evidence, and returns its name.
    pub fn keep(
        &self,
        check: &mut Check,
        kind: &str,
        picture: &Picture,
        record: Option<&Record>,
    ) -> Result<String, Error> {
        let extension = if matches!(picture.pixels(), Pixels::Floats(_)) { "exr" } else { "png" };
        let file = format!("{}.{kind}.{extension}", picture_stem(self.stem, self.judge.path));
        let format = Format::of(file.as_ref())?;
        let bytes = record.map_or_else(|| picture.encode(format), |record| Golden::proposal(picture, record));
        check.unsaved.push((file.clone(), bytes.map_err(|error| FileError::Write(file.clone().into(), error))?));
        Ok(file)
    }
}
