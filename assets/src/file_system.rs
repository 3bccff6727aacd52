//! Reading assets from files, without letting a model or a link reach whatever else is on the machine.

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use unicode_normalization::UnicodeNormalization;

use crate::error::{Fault, SceneError};
use crate::id::AssetId;
use crate::limits;
use crate::source::{self, AssetSource};

/// What marks the top folder of a checkout.
const REPOSITORIES: [&str; 4] = [".git", ".hg", ".jj", ".svn"];

/// Reads regular files.
///
/// By default a model's URIs and all links must stay within the checkout that holds the input; outside a checkout,
/// within the input's folder or the working folder. A path that you or a scene file give may lead anywhere.
#[derive(Clone, Debug, Default)]
pub struct FileSystem {
    root: Option<PathBuf>,
}

impl FileSystem {
    /// Reads anything below `root` and nothing else, wherever links lead.
    pub fn confined_to(root: &Path) -> Result<Self, SceneError> {
        let root = fs::canonicalize(root).map_err(|error| Fault::from(error).in_file(&AssetId::new(root)))?;
        Ok(Self { root: Some(root) })
    }
}

impl AssetSource for FileSystem {
    /// macOS finds `é` whether it is stored as one character or two, so archives from there may have either.
    fn resolve(&self, from: &AssetId, reference: &str) -> AssetId {
        let path = source::beside(from, reference);
        let is_missing = !reference.is_ascii() && !path.exists();
        AssetId::new(is_missing.then(|| other_spelling(&path, |name| name.nfc().collect())).flatten().unwrap_or(path))
    }

    /// The file need not exist, so that the answer says nothing of what lies outside.
    fn admit(&self, id: &AssetId) -> io::Result<()> {
        let route = Route::to(id.as_path())?;
        let (is_allowed, which) = match &self.root {
            Some(root) => (is_within(&route.end, root), "that `--asset-root` sets"),
            None => {
                (route.keeps_to_default_root(id)?, "(the checkout, or the input's folder); `--asset-root` sets another")
            }
        };
        if is_allowed {
            return Ok(());
        }
        Err(io::Error::new(io::ErrorKind::PermissionDenied, format!("it leads outside the asset root {which}")))
    }

    fn read(&self, id: &AssetId) -> io::Result<Vec<u8>> {
        self.admit(id)?;
        let metadata =
            fs::metadata(id.as_path()).map_err(|error| match other_spelling(id.as_path(), str::to_lowercase) {
                Some(found) if self.admit(&AssetId::new(&found).confined_by(id)).is_ok() => io::Error::new(
                    error.kind(),
                    format!("no such file, but there is {}, whose letter case differs", found.display()),
                ),
                _ => error,
            })?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        limits::check(metadata.len(), limits::FILE_BYTES, "bytes").map_err(io::Error::other)?;
        crate::job::charge(metadata.len());
        fs::read(id.as_path())
    }
}

/// Where a path really leads, and the links on the way.
struct Route {
    end: PathBuf,
    /// Where each link itself lies.
    links: Vec<PathBuf>,
}

impl Route {
    /// As many as Linux follows.
    const MOST_LINKS: usize = 40;

    fn to(path: &Path) -> io::Result<Self> {
        let mut route = Self { end: PathBuf::new(), links: Vec::new() };
        route.follow(&std::path::absolute(Path::new(".").join(path))?)?;
        // Only the system knows how it spells a name: its letter case, or a short name on Windows.
        route.end = real(&route.end);
        Ok(route)
    }

    fn follow(&mut self, path: &Path) -> io::Result<()> {
        for component in path.components() {
            match component {
                Component::CurDir => {}
                Component::ParentDir => _ = self.end.pop(),
                _ => self.end.push(component),
            }
            if !self.end.is_symlink() {
                continue;
            }
            if self.links.len() == Self::MOST_LINKS {
                return Err(io::Error::other("its links lead in a circle"));
            }
            let target = fs::read_link(&self.end)?;
            let name = self.end.file_name().unwrap_or_default().to_owned();
            self.end.pop();
            self.links.push(real(&self.end).join(name));
            self.follow(&target)?;
        }
        Ok(())
    }

    fn keeps_to_default_root(&self, id: &AssetId) -> io::Result<bool> {
        if self.links.is_empty() && !id.is_untrusted {
            return Ok(true);
        }
        let first = id.referrer.as_deref().unwrap_or(id);
        let inputs = std::iter::successors(Some(first), |input| input.referrer.as_deref());
        let roots = inputs.map(|input| roots_of(input.as_path())).collect::<io::Result<Vec<_>>>()?.concat();
        let is_inside = roots.iter().any(|root| is_within(&self.end, root));
        let keeps_to_root = |link: &PathBuf| match link.parent().and_then(checkout_of) {
            Some(checkout) => is_within(&self.end, checkout),
            // A link elsewhere is the machine's own, as /tmp is on macOS.
            None => is_inside || !roots.iter().any(|root| link.starts_with(root)),
        };
        Ok((is_inside || !id.is_untrusted) && self.links.iter().all(keeps_to_root))
    }
}

/// The default asset roots of an input, which is a file or a folder.
fn roots_of(input: &Path) -> io::Result<Vec<PathBuf>> {
    let folder = if input.is_dir() { input } else { input.parent().unwrap_or(input) };
    let folder = Route::to(folder)?.end;
    Ok(match checkout_of(&folder) {
        Some(checkout) => vec![checkout.into()],
        None => [folder].into_iter().chain(fs::canonicalize(".")).collect(),
    })
}

/// The top folder of the checkout that a canonical path lies in. A submodule is part of the checkout around it.
pub fn checkout_of(folder: &Path) -> Option<&Path> {
    let points_up = |pointer: String| pointer.starts_with("gitdir: ..") && pointer.contains("/modules/");
    let is_submodule = |above: &Path| fs::read_to_string(above.join(".git")).is_ok_and(points_up);
    let is_top = |above: &Path| REPOSITORIES.iter().any(|name| above.join(name).exists());
    folder.ancestors().find(|above| is_top(above) && !is_submodule(above))
}

/// A repository's own folder holds credentials, and no assets but those of git-annex.
fn is_within(path: &Path, root: &Path) -> bool {
    let is_private = |below: &Path| {
        below.iter().any(|name| REPOSITORIES.iter().any(|private| name == *private)) && !below.starts_with(".git/annex")
    };
    path.strip_prefix(root).is_ok_and(|below| !is_private(below))
}

/// The canonical form of an absolute path, as far as it exists.
fn real(path: &Path) -> PathBuf {
    let known = |above: &Path| Some(fs::canonicalize(above).ok()?.join(path.strip_prefix(above).ok()?));
    path.ancestors().find_map(known).unwrap_or(path.into())
}

/// An existing path that differs from a missing one only in what `fold` removes from a name.
fn other_spelling(path: &Path, fold: fn(&str) -> String) -> Option<PathBuf> {
    let mut found = PathBuf::new();
    for component in path.components() {
        if found.join(component).exists() {
            found.push(component);
            continue;
        }
        let wanted = fold(&component.as_os_str().to_string_lossy());
        let names = fs::read_dir(Path::new(".").join(&found)).ok()?.flatten().map(|entry| entry.file_name());
        found.push(names.filter(|name| fold(&name.to_string_lossy()) == wanted).min()?);
    }
    Some(found)
}
