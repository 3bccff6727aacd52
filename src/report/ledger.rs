//! Which files of an output folder are Diptych's own: those that it wrote, for as long as nobody has changed them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use golden::{FileError, write_atomically};

use super::pictures::below;

/// It has a line for each file that was written: a JSON list of its name and its hash.
const FILE: &str = ".diptych-files";

pub struct Ledger {
    folder: PathBuf,
    /// The hash of each version of each file.
    hashes: BTreeMap<String, BTreeSet<String>>,
}

fn hash(bytes: &[u8]) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(bytes))
}

fn line(file: &str, hash: &str) -> String {
    // The line break comes first, so that a line that was cut short cannot spoil the next.
    format!("\n{}", serde_json::json!([file, hash]))
}

impl Ledger {
    /// The caller must hold the folder's lock.
    pub fn open(folder: &Path) -> Result<Self, FileError> {
        let mut ledger = Self { folder: folder.into(), hashes: BTreeMap::new() };
        let path = ledger.path(FILE)?;
        let text = match fs::read_to_string(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
            result => result.map_err(|error| FileError::Read(path, error))?,
        };
        for (file, hash) in text.lines().filter_map(|line| serde_json::from_str(line).ok()) {
            ledger.hashes.entry(file).or_default().insert(hash);
        }
        Ok(ledger)
    }

    /// Where a file is, unless writing there would lead through a link.
    pub fn path(&self, file: &str) -> Result<PathBuf, FileError> {
        below(&self.folder, file)
            .ok_or_else(|| self.refusal(file, "a link lies on the way, and Diptych writes through none"))
    }

    fn refusal(&self, file: &str, cause: &str) -> FileError {
        FileError::Write(
            self.folder.join(file),
            io::Error::other(format!("{cause}; remove it, or choose another output folder")),
        )
    }

    pub fn owns(&self, file: &str) -> bool {
        let is_unchanged =
            |hashes: &BTreeSet<String>| self.read(file).is_some_and(|bytes| hashes.contains(&hash(&bytes)));
        self.hashes.get(file).is_some_and(is_unchanged)
    }

    /// The bytes of a plain file.
    pub fn read(&self, file: &str) -> Option<Vec<u8>> {
        fs::read(self.path(file).ok().filter(|path| path.is_file())?).ok()
    }

    /// Fails if someone else's file has this name.
    pub fn check_vacant(&self, file: &str) -> Result<(), FileError> {
        if self.path(file)?.exists() && !self.owns(file) {
            return Err(self.refusal(file, "Diptych did not write what is there, and will not replace it"));
        }
        Ok(())
    }

    pub fn write(&mut self, file: &str, bytes: &[u8]) -> Result<(), FileError> {
        self.check_vacant(file)?;
        // It is entered first, so that a run that is killed leaves nothing unaccounted for.
        self.enter(file, bytes)?;
        write_atomically(&self.path(file)?, bytes)
    }

    /// Makes a file with this content its own.
    pub fn enter(&mut self, file: &str, bytes: &[u8]) -> Result<(), FileError> {
        let path = self.path(FILE)?;
        let hash = hash(bytes);
        let append = |mut ledger: File| ledger.write_all(line(file, &hash).as_bytes());
        File::options()
            .create(true)
            .append(true)
            .open(&path)
            .and_then(append)
            .map_err(|error| FileError::Write(path, error))?;
        self.hashes.entry(file.into()).or_default().insert(hash);
        Ok(())
    }

    /// Removes a file if it is its own.
    pub fn remove(&mut self, file: &str) -> Result<(), FileError> {
        if self.owns(file) {
            let path = self.path(file)?;
            fs::remove_file(&path).map_err(|error| FileError::Write(path, error))?;
        }
        self.hashes.remove(file);
        Ok(())
    }

    /// Removes all its own files, and what killed runs left beside them.
    pub fn clear(&mut self) -> Result<(), FileError> {
        for file in Vec::from_iter(self.hashes.keys().cloned()) {
            self.remove(&file)?;
            self.path(&file).iter().filter_map(|path| path.parent()).for_each(golden::sweep);
        }
        self.compact()
    }

    /// Drops the lines of the files that have been removed.
    pub fn compact(&self) -> Result<(), FileError> {
        let lines = self.hashes.iter().flat_map(|(file, hashes)| hashes.iter().map(|hash| line(file, hash)));
        write_atomically(&self.path(FILE)?, String::from_iter(lines).as_bytes())
    }
}
