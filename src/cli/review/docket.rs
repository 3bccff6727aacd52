//! A run's failures, what has been decided of each, and carrying decisions out.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::cli::Exit;
use crate::cli::bless::Entry;
use crate::cli::console::Console;
use crate::report::{CaseResult, Report, Status, inside, rejected_name};
use crate::suite::{Blessed, Blessing, CaseFinder};

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ruling {
    Accepted,
    Rejected,
}

pub struct Docket<'a> {
    pub folder: &'a Path,
    pub report: &'a Report,
    /// By the index of the case.
    pub rulings: BTreeMap<usize, Ruling>,
    pub console: &'a Console,
    blessing: Blessing<'a>,
    finder: CaseFinder<'a>,
    /// When the folder's report was written, once it is known to be this one.
    written: Option<SystemTime>,
}

impl<'a> Docket<'a> {
    /// It starts with what earlier reviews decided, as the files show it.
    pub fn open(
        folder: &'a Path,
        report: &'a Report,
        blessing: Blessing<'a>,
        console: &'a Console,
    ) -> Result<Self, Error> {
        let finder = CaseFinder::new(blessing.library.source());
        let mut docket = Self { folder, report, rulings: BTreeMap::new(), console, blessing, finder, written: None };
        let written = Report::time_written(folder);
        docket.check_run()?;
        docket.written = written;
        for (index, case) in report.cases.iter().enumerate() {
            let earlier = docket.earlier_ruling(case)?;
            docket.rulings.extend(earlier.map(|ruling| (index, ruling)));
        }
        Ok(docket)
    }

    fn earlier_ruling(&mut self, case: &CaseResult) -> Result<Option<Ruling>, Error> {
        let Ok(file) = case.proposal() else { return Ok(None) };
        let picture = inside(self.folder, file)?;
        if !picture.exists() && inside(self.folder, &rejected_name(file))?.exists() {
            return Ok(Some(Ruling::Rejected));
        }
        let here = self.finder.case_of(case);
        let is_accepted = here.is_ok_and(|here| here.has_adopted(self.blessing.library.source(), &picture));
        Ok(is_accepted.then_some(Ruling::Accepted))
    }

    /// Fails if another run has taken the folder over, whose pictures the reviewer has not seen.
    pub fn check_run(&self) -> Result<(), Error> {
        // Reading a large report again for each picture would be slow.
        if self.written.is_some() && self.written == Report::time_written(self.folder) {
            return Ok(());
        }
        require_run(self.folder, &Report::read(self.folder)?, &self.report.id())
    }

    /// Fails unless each is the index of a case.
    pub fn check_cases(&self, mut cases: impl Iterator<Item = usize>) -> Result<(), Error> {
        let count = self.report.cases.len();
        cases.find(|&index| index >= count).map_or(Ok(()), |index| {
            Err(Error::Usage(format!("{}: the run has no case {index}; it has {count}, from 0", self.folder.display())))
        })
    }

    /// Returns why each case that was refused was. The others are carried out all the same.
    pub fn decide(&mut self, cases: &[usize], ruling: Ruling) -> Result<Vec<String>, Error> {
        self.check_cases(cases.iter().copied())?;
        let mut output = (ruling == Ruling::Rejected).then(|| self.console.claim(self.folder)).transpose()?;
        self.check_run()?;
        let mut refusals = Vec::new();
        for &index in cases {
            let case = &self.report.cases[index];
            let refusal = match &mut output {
                None => self.accept(index),
                Some(_) if self.rulings.get(&index) == Some(&Ruling::Accepted) => {
                    Some(self.refuse(case, "it is the golden already"))
                }
                Some(output) => match case.proposal() {
                    Ok(file) => output.reject(file).map(|()| None)?,
                    Err(reason) => Some(self.refuse(case, &reason)),
                },
            };
            match refusal {
                Some(reason) => refusals.push(format!("{}: {reason}", case.title())),
                None => _ = self.rulings.insert(index, ruling),
            }
        }
        Ok(refusals)
    }

    fn accept(&mut self, index: usize) -> Option<String> {
        let cases = &self.report.cases;
        let case = &cases[index];
        // Merged runs may each propose a picture for one golden.
        let is_rival = |other: &usize| {
            *other != index && cases[*other].name == case.name && self.rulings[other] == Ruling::Accepted
        };
        let rival = self.rulings.keys().copied().find(is_rival);
        if let Some(rival) = rival.filter(|_| !matches!(self.earlier_ruling(case), Ok(Some(Ruling::Accepted)))) {
            return Some(
                self.refuse(case, &format!("{} is accepted already, with another picture", cases[rival].title())),
            );
        }
        let outcome =
            Entry::adopted(&mut self.blessing, &mut self.finder, self.folder, case).told(self.console).outcome;
        [Blessed::Refused, Blessed::Error].contains(&outcome.status).then(|| outcome.error.unwrap_or_default())
    }

    fn refuse(&self, case: &CaseResult, reason: &str) -> String {
        self.console.say(format_args!("REFUSED   {}: {reason}", case.title()));
        reason.into()
    }

    pub fn failure_count(&self) -> usize {
        self.report.cases.iter().filter(|case| case.status != Status::Passed).count()
    }

    /// Gives the tally. A review succeeds once every failure is accepted.
    pub fn conclude(&self) -> Exit {
        let [accepted, rejected] = [Ruling::Accepted, Ruling::Rejected].map(|wanted| {
            let cases = self.rulings.iter().filter(|(_, ruling)| **ruling == wanted);
            Vec::from_iter(cases.map(|(&index, _)| &self.report.cases[index].name))
        });
        let left = self.failure_count() - self.rulings.len();
        self.console.say(format_args!("{} accepted, {} rejected, {left} left", accepted.len(), rejected.len()));
        self.console.result(&serde_json::json!({ "accepted": accepted, "rejected": rejected, "left": left }));
        if accepted.len() == self.failure_count() { Exit::Success } else { Exit::Mismatch }
    }
}

/// Fails unless a folder's report is of the run with this id.
pub fn require_run(folder: &Path, report: &Report, id: &str) -> Result<(), Error> {
    if report.id() == id {
        return Ok(());
    }
    Err(Error::Usage(format!(
        "{}: it holds the run {}, but the decisions are about the pictures of the run {id}",
        folder.display(),
        report.id()
    )))
}
