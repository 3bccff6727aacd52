//! Where another engine's screenshots lie, and where their goldens do.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use assets::id::has_extension;
use assets::image::has_image_extension;

use super::keys::ScreenshotKeys;
use crate::paths::GOLDENS;
use crate::walk::{Hidden, Listing};
use crate::{AssetId, AssetSource, Error};

/// One `[[screenshots]]` table, as seen from one folder.
#[derive(Clone)]
pub struct Screenshots {
    /// These two are paths from the working folder.
    pub folder: PathBuf,
    pub goldens: PathBuf,
    /// From `folder` to the one that it is seen from, if that lies in it.
    way_down: Option<PathBuf>,
}

impl Screenshots {
    /// `ways_down` lead from the project's folder to the one that it is seen from.
    pub fn new(project: &AssetId, keys: &ScreenshotKeys, ways_down: &[PathBuf]) -> Result<Self, Error> {
        let folder = &keys.folder.0;
        let goldens = keys.goldens.as_ref().map_or_else(|| folder.join(GOLDENS), |goldens| goldens.0.clone());
        if folder.starts_with(&goldens) {
            return Err(Error::Usage(format!("{project}: `screenshots.folder` cannot lie in its own `goldens`")));
        }
        let way_down =
            ways_down.iter().filter(|way| !way.starts_with(&goldens)).find_map(|way| way.strip_prefix(folder).ok());
        let [folder, goldens] = [folder, &goldens].map(|path| project.as_path().with_file_name(path));
        Ok(Self { folder, goldens, way_down: way_down.map(Into::into) })
    }

    /// The golden of a file in the folder that it is seen from, if that is one of its screenshots.
    pub fn golden_of(&self, name: &Path) -> Option<PathBuf> {
        Some(self.goldens.join(golden_name(&self.way_down.as_ref()?.join(name)))).filter(|_| has_image_extension(name))
    }

    /// Each screenshot that is there, and for each other golden the one that should have been.
    pub fn list(&self, source: &dyn AssetSource) -> Result<Vec<PathBuf>, Error> {
        let images = |folder: &Path| {
            let files = if folder.is_dir() { Listing::of(source, folder, Hidden::Skipped)?.files } else { Vec::new() };
            let own = files.into_iter().filter(|file| {
                has_image_extension(file) && (folder == self.goldens || !file.starts_with(&self.goldens))
            });
            Ok::<Vec<PathBuf>, Error>(own.filter_map(|file| Some(file.strip_prefix(folder).ok()?.into())).collect())
        };
        let taken = images(&self.folder)?;
        let mut awaited =
            BTreeMap::from_iter(images(&self.goldens)?.into_iter().map(|name| (golden_name(&name), name)));
        taken.iter().for_each(|name| _ = awaited.remove(&golden_name(name)));
        Ok(taken.into_iter().chain(awaited.into_values()).map(|name| self.folder.join(name)).collect())
    }
}

/// Floats stay floats, and all else is kept as a PNG.
fn golden_name(screenshot: &Path) -> PathBuf {
    screenshot.with_extension(if has_extension(screenshot, &["exr", "hdr"]) { "exr" } else { "png" })
}
