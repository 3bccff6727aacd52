//! One picture against one golden.

use std::path::{Component, Path, PathBuf};

use renderer::images;

use super::options::{TestOptions, file_system};
use crate::paths::{from_here, with_slashes};
use crate::report::{CaseResult, Check, Output, Status, printable};
use crate::suite::{Judge, Trial};
use crate::{AssetId, AssetSource, Error, FileError, Format, Picture, Tolerance};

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
    let options = TestOptions::from_env();
    match check(&options, actual, golden.as_ref(), tolerance) {
        Ok(result) if result.status == Status::Passed => {}
        Ok(failure) => panic!("the picture does not match its golden\n{}", options.explanation(&failure)),
        Err(error) => panic!("{}", printable(&error.to_string())),
    }
}

/// A pass makes no output folder.
fn check(options: &TestOptions, actual: &Picture, golden: &Path, tolerance: Tolerance) -> Result<CaseResult, Error> {
    let stem = &stem(&from_here(golden));
    let mut result = judge(options, stem, actual, golden, tolerance)?;
    if let Some(mut output) = Output::claim_if_used(&options.folder, || {})? {
        output.remove_pictures(stem, Judge::IMAGE.path)?;
    }
    if result.status != Status::Passed {
        let saved =
            Output::claim(&options.folder, || {}).and_then(|mut output| output.save_pictures(&mut result.checks));
        result.error = saved.err().map(|error| error.to_string());
    }
    Ok(result)
}

/// Holds a picture against a golden, which it first replaces if the tests are blessing. `name` is also the stem of its pictures.
pub fn judge(
    options: &TestOptions,
    name: &str,
    actual: &Picture,
    golden: &Path,
    tolerance: Tolerance,
) -> Result<CaseResult, Error> {
    let files = file_system()?;
    files.admit(&AssetId::new(golden)).map_err(|error| FileError::Read(golden.into(), error))?;
    let expected = golden.exists().then(|| images::open(&files, golden)).transpose()?;
    let golden = &from_here(golden);
    let judge = Judge { tolerance, ..Judge::IMAGE };
    let trial = Trial { judge, stem: name, golden, expected: expected.as_ref(), objection: None };
    let mut check = trial.hold(actual, None)?;
    if check.status != Status::Passed && options.is_blessing {
        if Format::of(golden)? == Format::Jpeg {
            return Err(Error::Usage(format!("{}: a golden cannot be a JPEG, which is lossy", golden.display())));
        }
        actual.save(golden)?;
        check = Check::new(judge.path, Status::Passed, Some("its golden was written".into()));
    }
    let next = (check.status != Status::Passed).then(|| options.bless_advice());
    Ok(CaseResult {
        status: check.status,
        checks: vec![check],
        next,
        ..CaseResult::new(name, name, &with_slashes(golden))
    })
}

/// Where the pictures of a golden's failure go in the output folder.
pub fn stem(golden: &Path) -> String {
    let parts = golden.components().filter(|part| matches!(part, Component::Normal(_)));
    let path = with_slashes(&PathBuf::from_iter(parts));
    path.strip_suffix(".png").unwrap_or(&path).into()
}
