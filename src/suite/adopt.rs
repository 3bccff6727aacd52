//! Accepting the picture of a run of `test`, which may have been on another machine, as a golden.

use std::path::Path;

use golden::{FileError, Golden};

use super::{Blessed, Case, Judge, Overrides};
use crate::report::{CaseResult, inside};
use crate::{Error, Library};

/// Nothing is drawn. A picture is [`Blessed::Refused`], with the reason, unless the CPU path drew it from the very
/// inputs that the case has here.
pub fn adopt(
    library: &Library,
    overrides: &Overrides,
    case: &Case,
    (folder, result): (&Path, &CaseResult),
) -> Result<(Blessed, Option<String>), Error> {
    let refused = |reason: String| Ok((Blessed::Refused, Some(reason)));
    let on_cpu = result.checks.iter().find(|check| check.path == Judge::CPU.path);
    let Some(file) = on_cpu.and_then(|check| check.actual.as_deref()) else {
        return refused(result.error.clone().unwrap_or("only a picture from the CPU path can be a golden".into()));
    };
    let file = inside(folder, file)?;
    let (picture, drawn) = match Golden::read(&file)? {
        Some(Golden { picture, record: Some(record), .. }) => (picture, record),
        Some(_) => return refused(format!("{} has no record of the CPU path's inputs", file.display())),
        None => return refused(format!("{} was rejected or removed", file.display())),
    };

    let old = match Golden::read(&case.golden()) {
        Err(FileError::Corrupt(..)) => None,
        old => old?,
    };
    let (_, here) = case.load(library, old.as_ref().and_then(|old| old.record.as_ref()), overrides)?;
    if let Some(change) = drawn.changes(&here).first() {
        return refused(format!("this checkout is not the one that was drawn: {} {}", change.name, change.detail));
    }
    if drawn.camera != here.camera {
        return refused("this checkout's golden stores another camera than the one that was drawn".into());
    }
    if old.as_ref().is_some_and(|old| old.picture == picture) {
        return Ok((Blessed::Unchanged, None));
    }
    let mut record = here;
    record.revision = drawn.revision;
    Golden::write(&case.golden(), &picture, &record)?;
    Ok((if old.is_some() { Blessed::Updated } else { Blessed::Created }, None))
}
