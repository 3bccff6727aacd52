//! The name of an asset.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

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

    /// Another path that was reached in the same way.
    #[doc(hidden)]
    #[must_use]
    pub fn respelt(&self, path: PathBuf) -> Self {
        Self { path, ..self.clone() }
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

/// Whether a file's name ends in one of these extensions, in any case.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|known| own.eq_ignore_ascii_case(known)))
}
