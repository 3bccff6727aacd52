//! Where assets' bytes come from.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

use crate::error::{Fault, SceneError, invalid};

/// Names an asset to its source: a path, a GUID or anything else. Ids of the same spelling are equal.
#[derive(Clone, Debug)]
pub struct AssetId {
    path: PathBuf,
    /// The input that led to it.
    pub(crate) referrer: Option<Arc<AssetId>>,
    /// Whether its path comes from data that may be anyone's, such as a model's URI, and not from the user.
    pub(crate) is_untrusted: bool,
}

impl AssetId {
    /// The id with this spelling.
    pub fn new(id: impl Into<PathBuf>) -> Self {
        Self { path: id.into(), referrer: None, is_untrusted: false }
    }

    /// Its spelling, as a path.
    pub fn as_path(&self) -> &Path {
        &self.path
    }

    /// As the user names it in a scene file or a folder: it may lie anywhere, but links must stay in `input`'s root.
    #[doc(hidden)]
    #[must_use]
    pub fn named_in(self, input: &Self) -> Self {
        Self { referrer: Some(Arc::new(input.clone())), ..self }
    }

    /// As a model or a report names it: it must lie in `input`'s root.
    #[doc(hidden)]
    #[must_use]
    pub fn confined_by(self, input: &Self) -> Self {
        Self { is_untrusted: true, ..self.named_in(input) }
    }
}

impl PartialEq for AssetId {
    fn eq(&self, other: &Self) -> bool {
        self.path == other.path
    }
}

impl Eq for AssetId {}

impl PartialOrd for AssetId {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for AssetId {
    fn cmp(&self, other: &Self) -> Ordering {
        self.path.cmp(&other.path)
    }
}

impl Hash for AssetId {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.path.hash(state);
    }
}

impl fmt::Display for AssetId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.display().fmt(formatter)
    }
}

/// Supplies the bytes of assets.
pub trait AssetSource: Send + Sync {
    /// The whole asset.
    fn read(&self, id: &AssetId) -> io::Result<Vec<u8>>;

    /// Fails if it would refuse to read there. It is asked of folders too, and of what is about to be written.
    #[doc(hidden)]
    fn admit(&self, _id: &AssetId) -> io::Result<()> {
        Ok(())
    }

    /// The asset that `from` means by `reference`. By default that is a path from its folder.
    fn resolve(&self, from: &AssetId, reference: &str) -> AssetId {
        AssetId::new(from.path.parent().unwrap_or(Path::new("")).join(reference))
    }
}

/// Reads an asset, and refuses the placeholders that version control leaves in place of large files.
pub(crate) fn read(source: &dyn AssetSource, id: &AssetId) -> Result<Vec<u8>, SceneError> {
    let bytes = source.read(id).map_err(|error| Fault::from(error).in_file(id))?;
    if bytes.starts_with(b"version https://git-lfs") {
        return Err(invalid!("it is a Git LFS pointer, not the file itself; run `git lfs pull`").in_file(id));
    }
    Ok(bytes)
}

/// An asset that a picture depends on, with a hash of its content.
pub(crate) type Input = (AssetId, u128);

pub(crate) fn hash(bytes: &[u8]) -> u128 {
    xxhash_rust::xxh3::xxh3_128(bytes)
}
