//! Judging a picture against the expected one, and keeping the evidence of a failure.

use std::path::Path;

use golden::{Golden, Record, difference_picture};

use crate::report::{Check, Status};
use crate::{Error, Picture, Pixels, Tolerance, compare, measure};

/// Whose pictures are judged, and how.
#[derive(Clone, Copy)]
pub struct Judge {
    pub path: &'static str,
    pub tolerance: Tolerance,
}

impl Judge {
    pub const CPU: Self = Self { path: "cpu", tolerance: Tolerance::Exact };
    pub const GPU: Self = Self { path: "gpu", tolerance: Tolerance::Parity };

    /// For pictures from elsewhere.
    pub fn image(tolerance: Tolerance) -> Self {
        Self { path: "image", tolerance }
    }
}

pub struct Trial<'a> {
    pub judge: Judge,
    pub out: &'a Path,
    /// The path of its files in the output folder, without their extensions.
    pub stem: String,
}

impl Trial<'_> {
    fn file(&self, suffix: &str) -> String {
        format!("{}.{}{suffix}", self.stem, if self.judge.path == Judge::GPU.path { "gpu." } else { "" })
    }

    /// What an earlier run left would otherwise pass for this one's.
    pub fn clear(&self) {
        for kind in ["expected", "actual", "rejected", "diff", "flip"] {
            for extension in ["png", "png.js", "exr"] {
                _ = std::fs::remove_file(self.out.join(self.file(&format!("{kind}.{extension}"))));
            }
        }
    }

    /// `record` is stored in the actual picture, which makes it fit to be accepted as a golden.
    pub fn hold(
        &self,
        (golden, expected): (&Path, Option<&Picture>),
        (actual, record): (&Picture, Option<&Record>),
        left_out: &[bool],
    ) -> Result<Check, Error> {
        let (golden, unjudged) = (golden.display(), |status, message| Check::new(self.judge.path, status, message));
        let mut check = match expected.map(|expected| compare(expected, actual, self.judge.tolerance, left_out)) {
            None => unjudged(Status::Missing, Some(format!("there is no golden at {golden}"))),
            Some(Err(cause)) => {
                unjudged(Status::Failed, Some(format!("{golden} and the picture cannot be compared: {cause}")))
            }
            Some(Ok(comparison)) if comparison.pass => {
                return Ok(Check { comparison: Some(comparison), ..unjudged(Status::Passed, None) });
            }
            Some(Ok(comparison)) => {
                let message = format!("against {golden}, {}", comparison.reasons.join("; "));
                Check { comparison: Some(comparison), ..unjudged(Status::Failed, Some(message)) }
            }
        };
        check.actual = Some(self.save("actual", actual, record)?);
        let Some(expected) = expected else { return Ok(check) };
        check.expected = Some(self.save("expected", expected, None)?);
        if let (Some(difference), Ok(measurement)) = (difference_picture(expected, actual), measure(expected, actual)) {
            check.difference = Some(self.save("diff", &difference, None)?);
            check.heat_map = Some(self.save("flip", &measurement.flip_heat_map(), None)?);
            check.metrics = Some(measurement.metrics);
        }
        Ok(check)
    }

    fn save(&self, kind: &str, picture: &Picture, record: Option<&Record>) -> Result<String, Error> {
        let extension = if matches!(picture.pixels(), Pixels::Floats(_)) { "exr" } else { "png" };
        let file = self.file(&format!("{kind}.{extension}"));
        match record {
            Some(record) => golden::write_atomically(
                &self.out.join(&file),
                &Golden::proposal(picture, record)
                    .map_err(|error| golden::FileError::Write(file.clone().into(), error))?,
            )?,
            None => picture.save(&self.out.join(&file))?,
        }
        Ok(file)
    }
}
