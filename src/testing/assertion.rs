//! One picture against one golden.

use std::path::{Component, Path, PathBuf};

use super::{explanation, output_folder};
use crate::report::{CaseResult, Status};
use crate::suite::{Judge, Trial, with_slashes};
use crate::{Error, FileSystem, Picture, Tolerance, compare, images};

/// Checks any picture, such as another engine's, against a golden `.png` or `.exr`.
///
/// ```no_run
/// use diptych::{Picture, Tolerance, assert_golden};
///
/// # let frame = [0; 4 * 640 * 360];
/// assert_golden(&Picture::from_rgba8([640, 360], &frame), "tests/goldens/menu.png", Tolerance::Driver);
/// ```
///
/// With `DIPTYCH_BLESS=1` in the environment, a golden that is missing or would fail is written instead.
///
/// # Panics
/// If the golden is missing, unreadable or too far off. The pictures of the failure go to `diptych-out`, or to the
/// folder that `DIPTYCH_OUT` names.
#[track_caller]
pub fn assert_golden(actual: &Picture, golden: impl AsRef<Path>, tolerance: Tolerance) {
    match check(actual, golden.as_ref(), tolerance) {
        Ok(None) => {}
        Ok(Some(failure)) => panic!("the picture does not match its golden\n{}", explanation(&failure)),
        Err(error) => panic!("{error}"),
    }
}

fn check(actual: &Picture, golden: &Path, tolerance: Tolerance) -> Result<Option<CaseResult>, Error> {
    let expected =
        golden.exists().then(|| images::open(&FileSystem::default(), golden)).transpose()?.map(|(picture, _)| picture);
    let here = std::env::current_dir().unwrap_or_default();
    let parts =
        golden.strip_prefix(here).unwrap_or(golden).components().filter(|part| matches!(part, Component::Normal(_)));
    let (out, stem) = (output_folder(), with_slashes(&PathBuf::from_iter(parts).with_extension("")));
    let trial = Trial { judge: Judge::image(tolerance), out: &out, stem };
    trial.clear();
    if std::env::var_os("DIPTYCH_BLESS").is_some_and(|value| value == "1") {
        if !expected.is_some_and(|expected| compare(&expected, actual, tolerance, &[]).is_ok_and(|found| found.pass)) {
            actual.save(golden)?;
        }
        return Ok(None);
    }
    let check = trial.hold((golden, expected.as_ref()), (actual, None), &[])?;
    let next = Some("look at it, and run the test with DIPTYCH_BLESS=1 to accept it".into());
    Ok((check.status != Status::Passed).then(|| CaseResult {
        checks: vec![check],
        next,
        ..CaseResult::new("", "", "")
    }))
}
