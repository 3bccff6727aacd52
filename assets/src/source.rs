//! Where assets' bytes come from.

use std::io;
use std::path::{Path, PathBuf};

use crate::error::{Fault, SceneError, invalid};
use crate::id::AssetId;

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
        AssetId::new(beside(from, reference))
    }
}

/// A path from the folder of an asset.
pub(crate) fn beside(from: &AssetId, reference: &str) -> PathBuf {
    from.as_path().parent().unwrap_or(Path::new("")).join(reference)
}

/// Reads an asset, and refuses the placeholders that version control leaves in place of large files.
pub fn read(source: &dyn AssetSource, id: &AssetId) -> Result<Vec<u8>, SceneError> {
    let bytes = source.read(id).map_err(|error| Fault::from(error).in_file(id))?;
    if bytes.starts_with(b"version https://git-lfs") {
        return Err(invalid!("it is a Git LFS pointer, not the file itself; run `git lfs pull`").in_file(id));
    }
    Ok(bytes)
}

/// An asset that a picture depends on, with a hash of its content.
pub type Input = (AssetId, u128);

pub fn hash(bytes: &[u8]) -> u128 {
    xxhash_rust::xxh3::xxh3_128(bytes)
}
