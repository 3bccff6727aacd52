//! Files in memory that may be anyone's, in front of an application's own source.

use std::collections::HashMap;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use crate::gltf::is_gltf;
use crate::id::AssetId;
use crate::source::{AssetSource, beside};

/// The application may name any asset behind them. What they name themselves must be among them.
pub struct Uploads {
    files: HashMap<PathBuf, Vec<u8>>,
    behind: Arc<dyn AssetSource>,
}

/// A path without its `.` and `..`, as far as those stay within it.
pub fn tidied(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if tidy.file_name().is_some() => _ = tidy.pop(),
            _ => tidy.push(component),
        }
    }
    tidy
}

impl Uploads {
    pub fn new(files: impl IntoIterator<Item = (PathBuf, Vec<u8>)>, behind: Arc<dyn AssetSource>) -> Self {
        Self { files: files.into_iter().map(|(name, bytes)| (tidied(&name), bytes)).collect(), behind }
    }

    pub fn get(&self, id: &AssetId) -> Option<&[u8]> {
        self.files.get(&tidied(id.as_path())).map(Vec::as_slice)
    }

    /// Fails for an asset behind them that one of them has named. The keys of a bare model are the application's.
    pub fn check_reference(&self, id: &AssetId) -> io::Result<()> {
        let mut referrers = std::iter::successors(id.referrer.as_deref(), |input| input.referrer.as_deref());
        match referrers.any(|input| self.get(input).is_some_and(|bytes| id.is_untrusted || !is_gltf(bytes))) {
            true => Err(io::Error::new(io::ErrorKind::NotFound, "it is not among the files that were given")),
            false => Ok(()),
        }
    }
}

impl AssetSource for Uploads {
    fn read(&self, id: &AssetId) -> io::Result<Vec<u8>> {
        let Some(bytes) = self.get(id) else { return self.check_reference(id).and_then(|()| self.behind.read(id)) };
        crate::job::charge(bytes.len());
        Ok(bytes.into())
    }

    fn admit(&self, id: &AssetId) -> io::Result<()> {
        self.get(id).map_or_else(|| self.check_reference(id).and_then(|()| self.behind.admit(id)), |_| Ok(()))
    }

    fn resolve(&self, from: &AssetId, reference: &str) -> AssetId {
        let own = AssetId::new(beside(from, reference));
        if self.get(&own).is_some() { own } else { self.behind.resolve(from, reference) }
    }
}
