//! The library of assets, joined to what frames prepare from them.

use std::ops::Deref;
use std::path::PathBuf;

use assets::source::AssetSource;
use frame::prefilter::prefilter;
use shared_math::custom::Registry;

use crate::{AssetId, Error, Picture, images};

/// Reads assets from a source, and shares them between scenes. It does not notice when a file changes, until it is
/// told to [`forget`](scene::Library::forget) it.
///
/// Environments are prefiltered as they are loaded, so that no frame has to wait for that. Pass a reference to it
/// wherever a scene or a prefab asks for a library.
pub struct Library(scene::Library);

impl Library {
    /// An empty library.
    pub fn new(source: impl AssetSource + 'static) -> Self {
        Self(scene::Library::new(source).preparing_environments(|environment| drop(prefilter(environment))))
    }

    /// A library for one job, with these files in front of this one's assets. What is loaded from them is its own, and goes
    /// when it does; the studio, the shapes and all other assets are shared.
    ///
    /// The files may be anyone's: what they refer to must be among them.
    #[must_use]
    pub fn with_files(&self, files: impl IntoIterator<Item = (impl Into<PathBuf>, Vec<u8>)>) -> Self {
        Self(self.0.with_files(files.into_iter().map(|(name, bytes)| (name.into(), bytes))))
    }

    /// One like it that reads every file anew, from this source. They share the studio and the shapes.
    #[must_use]
    pub fn with_source(&self, source: impl AssetSource + 'static) -> Self {
        Self(self.0.with_source(source))
    }

    /// Reads an image file, to [compare](crate::compare) it. One that holds more than a picture, such as mips, is refused.
    pub fn picture(&self, id: &AssetId) -> Result<Picture, Error> {
        images::open(self.source(), id.as_path())
    }

    /// Lets its scenes use these effects and material programs.
    #[must_use]
    pub fn with_registry(self, registry: Registry) -> Self {
        Self(self.0.with_registry(registry))
    }

    /// Makes it refuse invalid files that it would otherwise repair, with a warning.
    #[must_use]
    pub fn strict(self, is_strict: bool) -> Self {
        Self(self.0.strict(is_strict))
    }
}

impl Deref for Library {
    type Target = scene::Library;

    fn deref(&self) -> &scene::Library {
        &self.0
    }
}
