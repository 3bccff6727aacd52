//! Accounting for every file below a folder.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use scene::image::has_image_extension;
use walkdir::WalkDir;

use crate::{AssetId, AssetSource, Error};

/// Links that fork and join again multiply the paths to a file without ever looping.
const LINKED_FOLDERS: usize = 4096;

/// Paths from the folder.
#[derive(Default)]
pub struct Listing {
    /// Whatever is named like an image, readable or not.
    pub images: BTreeSet<PathBuf>,
    /// Other files, and links that lead nowhere or in a loop.
    pub skipped: BTreeSet<PathBuf>,
}

impl Listing {
    /// Follows links, as far as `source` may read.
    pub fn of(folder: &Path, source: &dyn AssetSource) -> Result<Self, Error> {
        let mut listing = Self::default();
        let mut linked_folders = 0;
        let mut entries = WalkDir::new(folder).min_depth(1).follow_links(true).into_iter();
        while let Some(entry) = entries.next() {
            match entry {
                Err(error) => listing.add(folder, bad_link(&error).ok_or_else(|| Error::Usage(error.to_string()))?),
                Ok(entry) if !entry.file_type().is_dir() => listing.add(folder, entry.path()),
                Ok(entry) if !entry.path_is_symlink() => {}
                Ok(entry) if leads_above_itself(entry.path()) => {
                    entries.skip_current_dir();
                    listing.add(folder, entry.path());
                }
                Ok(entry) => {
                    linked_folders += 1;
                    admit(entry.path(), source, linked_folders)?;
                }
            }
        }
        Ok(listing)
    }

    fn add(&mut self, folder: &Path, path: &Path) {
        let list = if has_image_extension(path) { &mut self.images } else { &mut self.skipped };
        list.extend(path.strip_prefix(folder).map(Path::to_owned));
    }
}

/// The link that an error is about, if it loops or leads nowhere.
fn bad_link(error: &walkdir::Error) -> Option<&Path> {
    let is_forbidden = error.io_error().is_some_and(|cause| cause.kind() == ErrorKind::PermissionDenied);
    error.path().filter(|path| path.is_symlink() && !is_forbidden)
}

/// The walk itself knows only the loops that stay below its start.
fn leads_above_itself(link: &Path) -> bool {
    let real = |path: &Path| path.canonicalize().ok();
    link.parent().and_then(real).zip(real(link)).is_some_and(|(parent, target)| parent.starts_with(target))
}

/// Refuses a linked folder outside the asset root, since even the names in it must not reach a report.
fn admit(link: &Path, source: &dyn AssetSource, count: usize) -> Result<(), Error> {
    let refusal = match source.read(&AssetId::new(link)) {
        Err(error) if error.kind() == ErrorKind::PermissionDenied => format!("cannot be read: {error}"),
        _ if count > LINKED_FOLDERS => format!("{count} linked folders is past the limit of {LINKED_FOLDERS}"),
        _ => return Ok(()),
    };
    Err(Error::Usage(format!("{}: {refusal}", link.display())))
}
