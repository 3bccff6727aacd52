//! The names of failures' pictures in an output folder.

use std::io;
use std::path::{Component, Path, PathBuf};

use golden::FileError;

use super::outcome::GPU;
use crate::Error;

pub(super) const JSON: &str = "report.json";
const KINDS: [&str; 6] = ["expected", "actual", "rejected", "diff", "flip", "truth"];
/// Bytes of a file's name that its case may take. With the longest suffix, that is within every system's 255.
const LONGEST_STEM: usize = 200;

/// What the names of one path's pictures of a case start with. No two cases and paths get the same.
pub fn picture_stem(case: &str, path: &str) -> String {
    let name_start = case.rfind('/').map_or(0, |slash| slash + 1);
    let case = if case.len() - name_start <= LONGEST_STEM {
        case.into()
    } else {
        let hash = xxhash_rust::xxh3::xxh3_64(case.as_bytes());
        format!("{}~{hash:016x}", &case[..case.floor_char_boundary(name_start + LONGEST_STEM)])
    };
    let looks_marked = [".gpu", ".cpu"].iter().any(|mark| case.to_lowercase().ends_with(mark));
    match path {
        _ if path == GPU => format!("{case}.gpu"),
        _ if looks_marked => format!("{case}.cpu"),
        _ => case,
    }
}

/// Every file that pictures with this stem may have left.
pub fn names_with(stem: &str) -> impl Iterator<Item = String> {
    KINDS
        .into_iter()
        .flat_map(move |kind| ["png", "png.js", "exr"].map(|extension| format!("{stem}.{kind}.{extension}")))
}

/// Whether a file is named like a failure's picture.
pub fn is_evidence(file: &str) -> bool {
    let stem = file.strip_suffix(".png").or(file.strip_suffix(".exr"));
    stem.and_then(|stem| stem.rsplit_once('.')).is_some_and(|(_, kind)| KINDS.contains(&kind))
}

/// Under this name an actual picture can still be looked at, but is no longer accepted.
pub fn rejected_name(actual: &str) -> String {
    format!("{}.rejected.png", actual.strip_suffix(".actual.png").unwrap_or(actual))
}

/// The path of a file below a folder, unless its name climbs out or a link lies on the way.
pub fn below(folder: &Path, file: &str) -> Option<PathBuf> {
    let step = |path: PathBuf, part: Component| {
        Some(path.join(part)).filter(|next| matches!(part, Component::Normal(_)) && !next.is_symlink())
    };
    Path::new(file).components().try_fold(folder.to_owned(), step)
}

/// A picture that a report names. Reports come from other machines, so it must be a plain file within the folder.
pub fn inside(folder: &Path, file: &str) -> Result<PathBuf, Error> {
    let path = below(folder, file).filter(|path| is_evidence(file) && (path.is_file() || !path.exists()));
    path.ok_or_else(|| {
        Error::Usage(format!("{}: \"{file}\" is not a picture in the report's folder", folder.join(JSON).display()))
    })
}

/// A picture's bytes, or `None` if it has been rejected or removed since the run.
pub fn read_picture(folder: &Path, file: &str) -> Result<Option<Vec<u8>>, Error> {
    let path = inside(folder, file)?;
    match std::fs::read(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        result => result.map(Some).map_err(|error| FileError::Read(path, error).into()),
    }
}
