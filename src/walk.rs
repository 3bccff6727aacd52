//! Listing the files below a folder, through links but never in a circle or out of the asset root.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::paths::{folder_of, place_of, real};
use crate::{AssetId, AssetSource, Error};

/// Whether files and folders whose names start with a dot are listed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hidden {
    Listed,
    Skipped,
}

/// What lies below a folder.
#[derive(Default)]
pub struct Listing {
    /// Those that no link leads to come first. One that links lead to is here under each of its names.
    pub files: Vec<PathBuf>,
    /// Those that no link leads to, or that lie below one.
    pub folders: Vec<PathBuf>,
    /// The links to folders that may not be read, each with the reason.
    pub barred: Vec<(PathBuf, std::io::Error)>,
    /// The links to folders that lead in a circle, or that have been followed under another name.
    pub repeated: Vec<PathBuf>,
    /// The links to nothing. They are among the files too.
    pub dangling: Vec<PathBuf>,
}

impl Listing {
    pub fn of(source: &dyn AssetSource, top: &Path, hidden: Hidden) -> Result<Self, Error> {
        let mut listing = Self::default();
        let mut folders = VecDeque::from([top.to_owned()]);
        let mut followed = HashSet::new();
        while let Some(folder) = folders.pop_front() {
            for entry in entries_below(&folder, hidden) {
                let entry = entry.map_err(|error| Error::Usage(error.to_string()))?;
                let path = entry.path().strip_prefix(".").unwrap_or(entry.path()).to_owned();
                if entry.file_type().is_dir() {
                    listing.folders.push(path);
                    continue;
                }
                if !entry.path_is_symlink() || !path.is_dir() {
                    listing.dangling.extend((entry.path_is_symlink() && !path.exists()).then(|| path.clone()));
                    listing.files.push(path);
                    continue;
                }
                let leads_up = real(folder_of(&path))?.starts_with(real(&path)?);
                if leads_up || !followed.insert(place_of(&path)?) {
                    listing.repeated.push(path);
                    continue;
                }
                match source.admit(&AssetId::new(&path).named_in(&AssetId::new(top))) {
                    Ok(()) => folders.push_back(path),
                    Err(reason) => listing.barred.push((path, reason)),
                }
            }
        }
        Ok(listing)
    }
}

/// Follows no link but the folder's own.
pub fn entries_below(folder: &Path, hidden: Hidden) -> impl Iterator<Item = walkdir::Result<DirEntry>> {
    let is_shown =
        move |entry: &DirEntry| hidden == Hidden::Listed || !entry.file_name().to_string_lossy().starts_with('.');
    WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter().filter_entry(is_shown)
}
