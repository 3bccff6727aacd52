//! Writing a file so that it appears whole or not at all, and so that a run that is killed leaves nothing for long.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use crate::error::FileError;

const PREFIX: &str = ".diptych-";
const SUFFIX: &str = ".tmp";
const RENAME_TRIES: usize = 40;
const RENAME_PAUSE: Duration = Duration::from_millis(50);

/// Writes a file beside `path` and renames it into place, making the folders on the way.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<(), FileError> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let write = || {
        // Renaming would replace a device such as `/dev/null`.
        if fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir()) {
            return Err(io::Error::other("it is not a regular file"));
        }
        fs::create_dir_all(folder)?;
        sweep(folder);
        let mut file = temporary_in(folder)?;
        file.write_all(bytes)?;
        rename(file.path(), path)?;
        file.disable_cleanup(true);
        Ok(())
    };
    write().map_err(|error| FileError::Write(path.into(), error))
}

/// Windows may refuse to replace a file that is open, as a virus scanner or an indexer has each new one for a moment.
fn rename(from: &Path, to: &Path) -> io::Result<()> {
    const ACCESS_DENIED: i32 = 5;
    const SHARING_VIOLATION: i32 = 32;
    for _ in 0..RENAME_TRIES {
        match fs::rename(from, to) {
            Err(error) if cfg!(windows) && matches!(error.raw_os_error(), Some(ACCESS_DENIED | SHARING_VIOLATION)) => {
                std::thread::sleep(RENAME_PAUSE);
            }
            result => return result,
        }
    }
    Err(io::Error::new(io::ErrorKind::PermissionDenied, "another program has it open, or it is read-only or a folder"))
}

/// It stays locked for as long as its writer lives, which is how [`sweep`] knows to leave it.
fn temporary_in(folder: &Path) -> io::Result<tempfile::NamedTempFile> {
    loop {
        // Opened like any other file, since a temporary one would be readable only by its owner.
        let file =
            tempfile::Builder::new().prefix(PREFIX).suffix(SUFFIX).make_in(folder, |path| File::create_new(path))?;
        // Where nothing can be locked, nothing is swept either.
        _ = file.as_file().lock();
        // Another run may have swept it before it was locked.
        if file.path().exists() {
            return Ok(file);
        }
    }
}

/// Removes the temporary files that killed runs left in a folder. A process looks at each folder once.
pub fn sweep(folder: &Path) {
    static SWEPT: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    if !SWEPT.lock().is_ok_and(|mut swept| swept.insert(folder.into())) {
        return;
    }
    let is_temporary = |entry: &fs::DirEntry| {
        let is_named_so =
            entry.file_name().to_str().is_some_and(|name| name.starts_with(PREFIX) && name.ends_with(SUFFIX));
        is_named_so && entry.file_type().is_ok_and(|kind| kind.is_file())
    };
    for entry in fs::read_dir(folder).into_iter().flatten().flatten().filter(is_temporary) {
        if let Ok(file) = File::options().write(true).open(entry.path())
            && file.try_lock().is_ok()
        {
            _ = fs::remove_file(entry.path());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_sweeps_only_temporary_files_whose_writer_is_gone() {
        let folder = tempfile::tempdir().unwrap();
        let live = temporary_in(folder.path()).unwrap();
        let (handle, abandoned) = temporary_in(folder.path()).unwrap().keep().unwrap();
        drop(handle);
        let theirs = folder.path().join(".diptych-config");
        fs::write(&theirs, "").unwrap();
        write_atomically(&folder.path().join("a.png"), b"").unwrap();
        assert_eq!([live.path(), &abandoned, &theirs].map(Path::exists), [true, false, true]);
    }

    #[cfg(unix)]
    #[test]
    fn a_special_file_is_not_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("socket");
        let _listener = std::os::unix::net::UnixListener::bind(&path).unwrap();
        assert!(write_atomically(&path, b"").unwrap_err().to_string().contains("not a regular file"));
        assert!(!path.is_file());
    }
}
