//! One picture against one golden.

use std::path::{Component, Path, PathBuf};

use super::{BLESS_ADVICE, explanation, file_system, is_blessing, output_folder};
use crate::paths::{from_here, with_slashes};
use crate::report::{CaseResult, Output, Status, printable};
use crate::suite::{Judge, Trial};
use crate::{AssetId, AssetSource, Error, FileError, Picture, Tolerance, images};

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
        Err(error) => panic!("{}", printable(&error.to_string())),
    }
}

fn check(actual: &Picture, golden: &Path, tolerance: Tolerance) -> Result<Option<CaseResult>, Error> {
    let files = file_system()?;
    files.admit(&AssetId::new(golden)).map_err(|error| FileError::Read(golden.into(), error))?;
    let expected = golden.exists().then(|| images::open(&files, golden)).transpose()?;
    let golden = &from_here(golden);
    let trial = Trial {
        judge: Judge { tolerance, ..Judge::IMAGE },
        stem: &stem(golden),
        golden,
        expected: expected.as_ref(),
        objection: None,
    };
    let mut check = trial.hold(actual, None)?;
    if let Some(mut output) = Output::claim_if_used(&output_folder(), || {})? {
        output.remove_pictures(trial.stem, trial.judge.path)?;
    }
    if check.status == Status::Passed {
        return Ok(None);
    }
    if is_blessing() {
        return Ok(actual.save(golden).map(|()| None)?);
    }
    let saved = Output::claim(&output_folder(), || {}).and_then(|mut output| output.save_pictures([&mut check]));
    let error = saved.err().map(|error| error.to_string());
    let next = Some(BLESS_ADVICE.into());
    Ok(Some(CaseResult { checks: vec![check], error, next, ..CaseResult::new("", "", "") }))
}

/// Where the pictures of a golden's failure go in the output folder.
fn stem(golden: &Path) -> String {
    let parts = golden.components().filter(|part| matches!(part, Component::Normal(_)));
    let path = with_slashes(&PathBuf::from_iter(parts));
    path.strip_suffix(".png").unwrap_or(&path).into()
}
