//! Where assets' bytes come from.

use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use crate::error::{Fault, SceneError, invalid};
use crate::limits;

/// Names an asset to its source: a path, a GUID or anything else.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AssetId(PathBuf);

impl AssetId {
    /// The id with this spelling.
    pub fn new(id: impl Into<PathBuf>) -> Self {
        Self(id.into())
    }

    /// Its spelling, as a path.
    pub fn as_path(&self) -> &Path {
        &self.0
    }
}

impl fmt::Display for AssetId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.display().fmt(formatter)
    }
}

/// Supplies the bytes of assets.
pub trait AssetSource: Send + Sync {
    /// The whole asset.
    fn read(&self, id: &AssetId) -> io::Result<Vec<u8>>;

    /// The asset that `from` means by `reference`. By default that is a path from its folder.
    fn resolve(&self, from: &AssetId, reference: &str) -> AssetId {
        AssetId(from.0.parent().unwrap_or(Path::new("")).join(reference))
    }
}

/// Reads regular files.
#[derive(Clone, Debug, Default)]
pub struct FileSystem {
    root: Option<PathBuf>,
}

impl FileSystem {
    /// Reads only below `root`, wherever links lead.
    pub fn confined_to(root: &Path) -> Result<Self, SceneError> {
        let root = fs::canonicalize(root).map_err(|error| Fault::from(error).in_file(&AssetId::new(root)))?;
        Ok(Self { root: Some(root) })
    }

    /// The real path, once it is known to be allowed.
    fn admit(&self, path: &Path) -> io::Result<PathBuf> {
        let Some(root) = &self.root else { return Ok(path.into()) };
        // A missing file is judged by its nearest ancestor, so that the answer says nothing about what lies outside.
        let absolute = std::path::absolute(path)?;
        match absolute.ancestors().find_map(|ancestor| Some((fs::canonicalize(ancestor).ok()?, ancestor))) {
            Some((real, ancestor)) if real.starts_with(root) => {
                Ok(if ancestor == absolute { real } else { path.into() })
            }
            _ => Err(io::Error::new(
                io::ErrorKind::PermissionDenied,
                format!("it is outside the asset root {}", root.display()),
            )),
        }
    }
}

impl AssetSource for FileSystem {
    fn read(&self, id: &AssetId) -> io::Result<Vec<u8>> {
        let path = self.admit(&id.0)?;
        let metadata = fs::metadata(&path).map_err(|error| match other_letter_case(&path) {
            Some(found) if self.admit(&found).is_ok() => io::Error::new(
                error.kind(),
                format!("no such file, but there is {}, whose letter case differs", found.display()),
            ),
            _ => error,
        })?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        limits::check(metadata.len(), limits::FILE_BYTES, "bytes").map_err(io::Error::other)?;
        fs::read(path)
    }
}

/// An existing path that differs from a missing one by letter case alone.
fn other_letter_case(path: &Path) -> Option<PathBuf> {
    let mut found = PathBuf::new();
    for component in path.components() {
        if found.join(component).exists() {
            found.push(component);
            continue;
        }
        let wanted = component.as_os_str().to_string_lossy().to_lowercase();
        let names = fs::read_dir(Path::new(".").join(&found)).ok()?.flatten().map(|entry| entry.file_name());
        found.push(names.filter(|name| name.to_string_lossy().to_lowercase() == wanted).min()?);
    }
    Some(found)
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
