//! Reading an earlier revision of a checkout, through the `git` command.
//!
//! The revision appears as a folder beside the checkout, such as `../@84ea1c9`. So relative paths work as they do in the checkout,
//! even those that leave it, and every message says which side it is about.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};

use crate::paths::{from_here, place_of, real, with_slashes};
use crate::{AssetId, AssetSource, Error};

const LFS_POINTER: &[u8] = b"version https://git-lfs";
const SUBMODULE_MODE: &str = "160000";
const LINK_MODE: &str = "120000";

/// A commit of the checkout that the working folder lies in.
#[derive(Clone)]
pub struct Revision {
    commit: String,
    /// The one that named it, for messages.
    flag: &'static str,
    /// These are all absolute.
    here: PathBuf,
    top: PathBuf,
    folder: PathBuf,
    lfs_objects: PathBuf,
}

/// What git prints, given these words and this input.
fn git(words: &[impl AsRef<OsStr>], input: &[u8]) -> io::Result<Vec<u8>> {
    let mut command = Command::new("git");
    command.arg("--literal-pathspecs").args(words).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    // CI sets this to make a checkout quick.
    command.env_remove("GIT_LFS_SKIP_SMUDGE");
    let mut child = command.spawn().map_err(|error| io::Error::other(format!("git cannot be run: {error}")))?;
    // One that has failed already reads nothing, and says why below.
    child.stdin.take().into_iter().for_each(|mut stdin| _ = stdin.write_all(input));
    let output = child.wait_with_output()?;
    let complaint =
        || io::Error::other(String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or("git failed").to_owned());
    if output.status.success() { Ok(output.stdout) } else { Err(complaint()) }
}

fn git_text(words: &[impl AsRef<OsStr>], flag: &str) -> Result<String, Error> {
    let bytes = git(words, b"").map_err(|error| Error::Usage(format!("{flag}: {error}")))?;
    Ok(String::from_utf8_lossy(&bytes).trim_end_matches(['\r', '\n']).into())
}

impl Revision {
    /// `flag` is the one that gave its name.
    pub fn named(name: &str, flag: &'static str) -> Result<Self, Error> {
        let top = real(git_text(&["rev-parse", "--show-toplevel"], flag)?.as_ref())?;
        let absent = |_| {
            Error::Usage(format!(
                "{flag}: there is no commit \"{name}\" here; a shallow clone may have to fetch it first"
            ))
        };
        let words = ["rev-parse", "--verify", "--end-of-options", &format!("{name}^{{commit}}")];
        let commit = git_text(&words, flag).map_err(absent)?;
        Ok(Self {
            here: real(".".as_ref())?,
            folder: top.with_file_name(format!("@{commit:.7}")),
            lfs_objects: real(git_text(&["rev-parse", "--git-common-dir"], flag)?.as_ref())?.join("lfs/objects"),
            commit,
            flag,
            top,
        })
    }

    pub fn commit(&self) -> &str {
        &self.commit
    }

    /// The paths that git lists for these words.
    fn list(&self, words: &[&str], path: &Path) -> Result<BTreeSet<PathBuf>, Error> {
        let words = Vec::from_iter(words.iter().map(OsStr::new).chain(["--".as_ref(), path.as_os_str()]));
        Ok(git_text(&words, self.flag)?.split_terminator('\0').map(PathBuf::from).collect())
    }

    /// The absolute paths of all that it has, and of all that has been added, changed or removed since.
    pub fn tracked_and_changed(&self) -> Result<[BTreeSet<PathBuf>; 2], Error> {
        let top = &from_here(&self.top);
        let tracked = self.list(&["ls-tree", "-r", "-z", "--name-only", "--full-name", &self.commit], top)?;
        let diff =
            ["diff", "-z", "--name-only", "--no-renames", "--no-relative", "--ignore-submodules=none", &self.commit];
        let mut changed = self.list(&diff, top)?;
        changed.extend(self.list(&["ls-files", "-z", "--full-name", "--others", "--exclude-standard"], top)?);
        Ok([tracked, changed].map(|files| files.iter().map(|file| self.top.join(file)).collect()))
    }

    /// The files at or below a path, then and now, from the working folder. Those that git ignores are left out.
    pub fn files(&self, path: &Path) -> Result<[BTreeSet<PathBuf>; 2], Error> {
        let mut now = self.list(&["ls-files", "-z", "--cached", "--others", "--exclude-standard"], path)?;
        now.retain(|file| file.symlink_metadata().is_ok());
        Ok([self.list(&["ls-tree", "-r", "-z", "--name-only", &self.commit], path)?, now])
    }

    /// The submodules at or below a path that are not as they were, from the working folder.
    pub fn changed_submodules(&self, path: &Path) -> Result<Vec<PathBuf>, Error> {
        self.changed_of_mode(SUBMODULE_MODE, path)
    }

    /// Whether a link that git tracks, then or now, is not as it was.
    pub fn has_changed_link(&self) -> Result<bool, Error> {
        Ok(!self.changed_of_mode(LINK_MODE, &from_here(&self.top))?.is_empty())
    }

    fn changed_of_mode(&self, wanted: &str, path: &Path) -> Result<Vec<PathBuf>, Error> {
        let words = [
            "diff",
            "--raw",
            "-z",
            "--no-renames",
            "--no-relative",
            "--ignore-submodules=untracked",
            &self.commit,
            "--",
        ];
        let text = git_text(&Vec::from_iter(words.iter().map(OsStr::new).chain([path.as_os_str()])), self.flag)?;
        let fields = Vec::from_iter(text.split_terminator('\0'));
        let is_wanted = |modes: &str| modes.split([':', ' ']).take(3).any(|mode| mode == wanted);
        let entries = fields.as_chunks().0.iter().filter(|[modes, _]| is_wanted(modes));
        Ok(entries.map(|[_, name]| from_here(&self.top.join(name))).collect())
    }

    /// Where the top of the checkout appears as it was.
    pub fn folder(&self) -> PathBuf {
        from_here(&self.folder)
    }

    /// Where a file of the checkout appears as it was.
    pub fn version_of(&self, file: &Path) -> Result<PathBuf, Error> {
        let place = place_of(file)?;
        let outside = |_| Error::Usage(format!("{}: it lies outside the checkout", file.display()));
        Ok(from_here(&self.folder.join(place.strip_prefix(&self.top).map_err(outside)?)))
    }

    /// A path from the top of the checkout.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let path =
            Some(with_slashes(path)).filter(|path| !path.contains('\n')).ok_or(io::ErrorKind::InvalidFilename)?;
        let mut bytes = git(
            &["cat-file", "--batch=%(objecttype)", "--follow-symlinks"],
            format!("{}:{path}\n", self.commit).as_bytes(),
        )?;
        const FOUND: &[u8] = b"blob\n";
        if !bytes.starts_with(FOUND) {
            let cause = format!(
                "commit {:.7} has no such file, or has it in a submodule or behind a link that leaves it",
                self.commit
            );
            return Err(io::Error::new(io::ErrorKind::NotFound, cause));
        }
        bytes.pop();
        bytes.drain(..FOUND.len());
        if bytes.starts_with(LFS_POINTER) { self.lfs_object(&path, &bytes) } else { Ok(bytes) }
    }

    /// Git LFS is asked only for what has not been fetched yet.
    fn lfs_object(&self, path: &str, pointer: &[u8]) -> io::Result<Vec<u8>> {
        let text = String::from_utf8_lossy(pointer);
        let id = text.lines().find_map(|line| line.strip_prefix("oid sha256:"));
        let id = id.filter(|id| id.len() == 64 && id.bytes().all(|digit| digit.is_ascii_hexdigit()));
        let stored = id.and_then(|id| std::fs::read(self.lfs_objects.join(&id[..2]).join(&id[2..4]).join(id)).ok());
        let unfetched = |error| io::Error::other(format!("it is in Git LFS, and cannot be fetched: {error}"));
        let bytes = stored.map_or_else(|| git(&["lfs", "smudge", "--", path], pointer).map_err(unfetched), Ok)?;
        if bytes.starts_with(LFS_POINTER) {
            let advice =
                format!("its settings skip this file; run `git lfs fetch -I '' -X '' origin {:.7}`", self.commit);
            return Err(unfetched(io::Error::other(advice)));
        }
        Ok(bytes)
    }
}

/// The files of a library, and beside them those of a revision.
pub struct WithRevision {
    pub files: scene::Library,
    pub revision: Revision,
}

enum Place {
    /// From the top of the checkout.
    InRevision(PathBuf),
    Elsewhere(AssetId),
}

impl WithRevision {
    fn place(&self, id: &AssetId) -> Place {
        let Revision { here, folder, .. } = &self.revision;
        let mut path = PathBuf::new();
        let mut has_entered = false;
        for part in here.join(id.as_path()).components() {
            match part {
                Component::ParentDir => _ = path.pop(),
                _ => path.push(part),
            }
            has_entered |= path == *folder;
        }
        match path.strip_prefix(folder) {
            Ok(below) => Place::InRevision(below.into()),
            Err(_) if has_entered => Place::Elsewhere(id.respelt(path)),
            Err(_) => Place::Elsewhere(id.clone()),
        }
    }
}

impl AssetSource for WithRevision {
    fn read(&self, id: &AssetId) -> io::Result<Vec<u8>> {
        match self.place(id) {
            Place::InRevision(path) => self.admit(id).and_then(|()| self.revision.read(&path)),
            Place::Elsewhere(id) => self.files.source().read(&id),
        }
    }

    fn admit(&self, id: &AssetId) -> io::Result<()> {
        self.files.source().admit(&match self.place(id) {
            Place::InRevision(path) => AssetId::new(self.revision.top.join(path)),
            Place::Elsewhere(id) => id,
        })
    }

    fn resolve(&self, from: &AssetId, reference: &str) -> AssetId {
        self.files.source().resolve(from, reference)
    }
}
