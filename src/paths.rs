//! Spelling paths so that goldens and reports do not depend on where the checkout lies.

use std::path::{Path, PathBuf};

use crate::{AssetId, AssetSource, Error, FileError};

pub fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

pub fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub fn name_of(file: &Path) -> String {
    file.file_name().unwrap_or_default().to_string_lossy().into()
}

pub fn real(path: &Path) -> Result<PathBuf, Error> {
    path.canonicalize().map_err(|error| FileError::Read(path.into(), error).into())
}

/// Like [`real`], for a path whose last parts need not exist.
pub fn real_so_far(path: &Path) -> Result<PathBuf, Error> {
    match path.file_name() {
        Some(name) if !path.exists() => Ok(real_so_far(folder_of(path))?.join(name)),
        _ => real(path),
    }
}

/// Where a file lies, wherever the links to its folder lead. It may itself be a link, and it and its folder may be missing.
pub fn place_of(file: &Path) -> Result<PathBuf, Error> {
    Ok(real_so_far(folder_of(file))?.join(file.file_name().unwrap_or_default()))
}

/// The path to `file` from the folder of `input`, with `/` between its parts.
pub fn path_from(input: &Path, file: &Path) -> String {
    // Folders are resolved because `..` leads out of where a link points, not of where it lies.
    let real_folder = |path: &Path| {
        let folder = std::path::absolute(path).ok()?.parent()?.to_owned();
        Some(real_so_far(&folder).unwrap_or(folder))
    };
    let relative = || Some(pathdiff::diff_paths(real_folder(file)?, real_folder(input)?)?.join(file.file_name()?));
    with_slashes(dunce::simplified(&relative().unwrap_or(file.into())))
}

/// An absolute path as one from the working folder, unless it is on another drive. Any other stays as it is.
pub fn from_here(path: &Path) -> PathBuf {
    let relative = || {
        let target = if path.is_dir() { real(path) } else { place_of(path) };
        let way = pathdiff::diff_paths(target.ok()?, real(".".as_ref()).ok()?)?;
        Some(if way.as_os_str().is_empty() { ".".into() } else { dunce::simplified(&way).into() })
    };
    path.is_absolute().then(relative).flatten().unwrap_or(path.into())
}

/// A path of the command line, as reports may show it.
pub fn typed(source: &dyn AssetSource, path: &Path) -> Result<PathBuf, Error> {
    // Its links are judged first, since the new spelling no longer has them.
    source.admit(&AssetId::new(path)).map_err(|error| FileError::Read(path.into(), error))?;
    Ok(from_here(path))
}

/// Whether a file or folder that exists is one of these, by whatever name.
pub fn is_among(path: &Path, others: impl IntoIterator<Item = impl AsRef<Path>>) -> bool {
    let Ok(real) = path.canonicalize() else { return false };
    others.into_iter().any(|other| other.as_ref().canonicalize().is_ok_and(|other| other == real))
}

/// The folder of goldens beside a case.
pub const GOLDENS: &str = "goldens";
