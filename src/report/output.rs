//! An output folder. It may hold other files too: a run replaces and removes only those that Diptych wrote.

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use golden::FileError;

use super::ledger::Ledger;
use super::pictures::{JSON, below, is_evidence, names_with, picture_stem, rejected_name};
use super::{Check, Report, html, junit, markdown};
use crate::Error;
use crate::paths::GOLDENS;

pub const DEFAULT_FOLDER: &str = "diptych-out";
pub const PAGE: &str = "index.html";
/// How long each check took. That is kept apart, so that the same results always give the same `report.json`.
const TIMES: &str = ".diptych-times";
const REPORTS: [&str; 5] = [JSON, PAGE, junit::FILE, markdown::FILE, TIMES];
const LOCK: &str = ".lock";

/// No other run writes to the folder while this one holds it.
pub struct Output {
    pub folder: PathBuf,
    ledger: Ledger,
    _lock: File,
}

impl Output {
    /// Calls `waiting` first if another run has it.
    pub fn claim(folder: &Path, waiting: impl FnOnce()) -> Result<Self, Error> {
        let lock = lock(folder, waiting).map_err(|error| FileError::Write(folder.into(), error))?;
        let mut output = Self { folder: folder.into(), ledger: Ledger::open(folder)?, _lock: lock };
        output.recognize_reports()?;
        Ok(output)
    }

    /// Like [`Output::claim`], but makes no folder and leaves one alone that Diptych has never written to.
    pub fn claim_if_used(folder: &Path, waiting: impl FnOnce()) -> Result<Option<Self>, Error> {
        let is_used = folder.join(LOCK).exists() || Report::read(folder).is_ok();
        is_used.then(|| Self::claim(folder, waiting)).transpose()
    }

    /// Takes over a run's files that the ledger lacks: those of an earlier release, of an archive that drops hidden
    /// files, or that a later step of CI has added to.
    fn recognize_reports(&mut self) -> Result<(), Error> {
        let mut files = vec![TIMES.to_owned()];
        let signed = [
            (PAGE, html::is_page as fn(&str) -> bool),
            (junit::FILE, junit::is_document),
            (markdown::FILE, markdown::is_summary),
        ];
        for (file, is_own) in signed {
            let is_signed = |bytes: Vec<u8>| str::from_utf8(&bytes).is_ok_and(is_own);
            files.extend((!self.ledger.owns(file) && self.read(file).is_some_and(is_signed)).then(|| file.into()));
        }
        if !self.ledger.owns(JSON)
            && let Ok(report) = Report::read(&self.folder)
        {
            let pictures = report.cases.iter().flat_map(|case| &case.checks).flat_map(Check::files);
            for file in pictures.filter(|file| is_evidence(file)) {
                files.extend([file.into(), format!("{file}.js"), rejected_name(file)]);
            }
            files.push(JSON.into());
        }
        for file in files {
            self.read(&file).map(|bytes| self.ledger.enter(&file, &bytes)).transpose()?;
        }
        Ok(())
    }

    /// Removes all that earlier runs left, which would otherwise pass for this one's.
    pub fn clear(&mut self) -> Result<(), Error> {
        self.withdraw_reports()?;
        Ok(self.ledger.clear()?)
    }

    /// Removes the reports, so that a run that is cut short leaves none. Fails if new ones could not be written.
    pub fn withdraw_reports(&mut self) -> Result<(), Error> {
        REPORTS.iter().try_for_each(|file| self.ledger.remove(file))?;
        self.ledger.compact()?;
        Ok(REPORTS.iter().try_for_each(|file| self.ledger.check_vacant(file))?)
    }

    /// Removes one path's pictures of the case with this stem.
    pub fn remove_pictures(&mut self, stem: &str, path: &str) -> Result<(), Error> {
        Ok(names_with(&picture_stem(stem, path)).try_for_each(|file| self.ledger.remove(&file))?)
    }

    pub fn read(&self, file: &str) -> Option<Vec<u8>> {
        self.ledger.read(file)
    }

    pub fn write(&mut self, file: &str, bytes: &[u8]) -> Result<(), Error> {
        Ok(self.ledger.write(file, bytes)?)
    }

    /// Writes the pictures that some checks still hold.
    pub fn save_pictures<'a>(&mut self, checks: impl IntoIterator<Item = &'a mut Check>) -> Result<(), Error> {
        let mut unsaved = checks.into_iter().flat_map(|check| std::mem::take(&mut check.unsaved));
        unsaved.try_for_each(|(file, bytes)| self.write(&file, &bytes))
    }

    /// Renames an actual picture so that it can no longer be accepted.
    pub fn reject(&mut self, actual: &str) -> Result<(), Error> {
        let Some(bytes) = self.read(actual) else { return Ok(()) };
        self.write(&rejected_name(actual), &bytes)?;
        self.ledger.enter(actual, &bytes)?;
        Ok(self.ledger.remove(actual)?)
    }

    /// Writes the page alone, for a command that checks nothing.
    pub fn publish_page(&mut self, report: &Report) -> Result<(), Error> {
        let page = html::page(report, &self.folder.clone(), |file, bytes| self.write(file, bytes))?;
        self.write(PAGE, page.as_bytes())
    }

    /// Writes the reports. `report.json` comes last, since a folder that has it counts as a whole run's.
    pub fn publish(&mut self, report: &Report) -> Result<(), Error> {
        let checks = report.cases.iter().flat_map(|case| &case.checks);
        let times = serde_json::to_string(&Vec::from_iter(checks.map(|check| check.time)));
        self.publish_page(report)?;
        let documents = [
            (junit::FILE, junit::document(report, &self.folder)),
            (markdown::FILE, Ok(markdown::summary(report))),
            (TIMES, times.map_err(io::Error::from)),
            (JSON, serde_json::to_string_pretty(report).map_err(io::Error::from)),
        ];
        for (file, text) in documents {
            let text = text.map_err(|error| FileError::Write(self.folder.join(file), error))?;
            self.write(file, text.as_bytes())?;
        }
        Ok(())
    }
}

fn lock(folder: &Path, waiting: impl FnOnce()) -> io::Result<File> {
    if folder.components().as_path().is_symlink() {
        return Err(io::Error::other("it is a link, and Diptych writes through none; name the folder itself"));
    }
    if folder.canonicalize().unwrap_or(folder.into()).ends_with(GOLDENS) {
        return Err(io::Error::other("a folder of goldens cannot be the output folder"));
    }
    std::fs::create_dir_all(folder)?;
    let path = below(folder, LOCK).ok_or_else(|| io::Error::other(format!("its {LOCK} is a link")))?;
    // Windows cannot lock a file that is open only for appending.
    let lock = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
    match lock.try_lock() {
        Err(TryLockError::WouldBlock) => {
            waiting();
            lock.lock()?;
        }
        result => result?,
    }
    Ok(lock)
}

impl Report {
    /// When the report in an output folder was written.
    pub fn time_written(folder: &Path) -> Option<SystemTime> {
        folder.join(JSON).metadata().and_then(|metadata| metadata.modified()).ok()
    }

    /// The report in an output folder.
    pub fn read(folder: &Path) -> Result<Self, Error> {
        let read = |file| below(folder, file).ok_or_else(|| io::Error::other("it is a link")).and_then(std::fs::read);
        let path = folder.join(JSON);
        let bytes = read(JSON).map_err(|error| FileError::Read(path.clone(), error))?;
        let mut report: Self = serde_json::from_slice(&bytes).map_err(|error| {
            Error::Usage(format!("{}: it is not a report of `diptych test`: {error}", path.display()))
        })?;
        let times: Vec<Duration> =
            read(TIMES).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
        report
            .cases
            .iter_mut()
            .flat_map(|case| &mut case.checks)
            .zip(times)
            .for_each(|(check, time)| check.time = time);
        Ok(report)
    }
}
