//! Sorting the files below a folder into images and the rest.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use assets::image::has_image_extension;

use crate::walk::{Hidden, Listing};
use crate::{AssetSource, Error, FileError};

/// Paths from the folder.
pub struct ImageFolder {
    /// Whatever is named like an image, readable or not.
    pub images: BTreeSet<PathBuf>,
    /// Other files, and links that lead nowhere or in a loop.
    pub skipped: BTreeSet<PathBuf>,
}

impl ImageFolder {
    /// Refuses a linked folder outside the asset root, since even the names in it must not reach a report.
    pub fn of(folder: &Path, source: &dyn AssetSource) -> Result<Self, Error> {
        let mut listing = Listing::of(source, folder, Hidden::Listed)?;
        if let Some((link, reason)) = listing.barred.pop() {
            return Err(FileError::Read(link, reason).into());
        }
        let top = folder.strip_prefix(".").unwrap_or(folder);
        let names = listing.files.iter().chain(&listing.repeated).filter_map(|path| path.strip_prefix(top).ok());
        let (images, skipped) = names.map(Path::to_owned).partition(|name| has_image_extension(name));
        Ok(Self { images, skipped })
    }
}
