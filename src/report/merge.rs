//! Joining the output of several runs: the shards of one suite, or one suite on several machines.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::pictures::read_picture;
use super::shard::Shard;
use super::{CaseResult, Coverage, Output, Report};
use crate::Error;
use crate::paths::{from_here, with_slashes};

struct Run {
    folder: PathBuf,
    report: Report,
}

/// Runs that leave out no part of their suites.
pub struct Runs(Vec<Run>);

impl Runs {
    pub fn read(folders: &[PathBuf]) -> Result<Self, Error> {
        let read = |folder: &PathBuf| Ok(Run { folder: from_here(folder), report: Report::read(folder)? });
        let runs = Self(folders.iter().map(read).collect::<Result<_, Error>>()?);
        runs.refuse_missing_shards()?;
        runs.refuse_missing_tests()?;
        Ok(runs)
    }

    /// Without one of its shards, a suite would seem to pass with cases that never ran. If it ran on several machines,
    /// each shard must be there as often as any other.
    fn refuse_missing_shards(&self) -> Result<(), Error> {
        let mut suites = BTreeMap::<_, BTreeMap<usize, Vec<&Run>>>::new();
        for run in &self.0 {
            let Some(Shard { index, count }) = run.report.shard else { continue };
            suites.entry((&run.report.suite, count)).or_default().entry(index).or_default().push(run);
        }
        for ((_, count), shards) in &suites {
            let Some(most) = shards.values().max_by_key(|runs| runs.len()) else { continue };
            let Some(index) = (1..=*count).find(|index| shards.get(index).map_or(0, Vec::len) < most.len()) else {
                continue;
            };
            let folder = most[most.len() - 1].folder.display();
            let hint =
                if suites.len() > 1 { "; other shards are of another suite, filter, backend or overrides" } else { "" };
            return Err(Error::Usage(format!(
                "shard {index}/{count} of the run in {folder} is not among the folders{hint}"
            )));
        }
        Ok(())
    }

    /// Likewise, for the partitions of a Rust harness.
    fn refuse_missing_tests(&self) -> Result<(), Error> {
        let cases = self.0.iter().flat_map(|run| &run.report.cases);
        let done: BTreeSet<_> = cases.flat_map(CaseResult::tests).collect();
        for Run { folder, report } in &self.0 {
            if let Some(test) = report.not_run.difference(&done).next() {
                return Err(Error::Usage(format!(
                    "{}: its suite has the test {test}, which none of the folders has run",
                    folder.display()
                )));
            }
        }
        Ok(())
    }

    /// Copies their pictures into `output`, and returns their joint report.
    pub fn merge(self, output: &mut Output) -> Result<Report, Error> {
        let revision = self.0.iter().map(|run| run.report.revision).max();
        let suites = BTreeSet::from_iter(self.0.iter().map(|run| run.report.suite.clone()));
        let mut coverage = Coverage::default();
        let mut by_name = BTreeMap::<_, Vec<_>>::new();
        for (number, run) in self.0.iter().enumerate() {
            coverage.include(&run.report.coverage);
            run.report.cases.iter().for_each(|case| by_name.entry(&case.name).or_default().push((number, case)));
        }

        let mut cases = Vec::new();
        for results in by_name.into_values() {
            let is_one = matches!(results[..], [_]) || matches!(results[..], [(_, a), (_, b)] if a.complements(b));
            let copies = results.iter().map(|&(number, case)| self.copy(number, case.clone(), !is_one, output));
            let copies = copies.collect::<Result<Vec<_>, _>>()?;
            cases.extend(if is_one { Vec::from_iter(copies.into_iter().reduce(CaseResult::joined)) } else { copies });
        }
        let drawn = BTreeSet::from_iter(cases.iter().map(|case| &case.name));
        coverage.skipped_cases.retain(|name| !drawn.contains(name));
        let report = Report::new(cases);
        let suite = suites.first().filter(|_| suites.len() == 1).cloned().flatten();
        Ok(Report { coverage, suite, revision: revision.unwrap_or(report.revision), ..report })
    }

    /// Copies the pictures of one run's case. One that other runs have too is kept apart from theirs.
    fn copy(
        &self,
        number: usize,
        mut case: CaseResult,
        is_repeated: bool,
        output: &mut Output,
    ) -> Result<CaseResult, Error> {
        let folder = &self.0[number].folder;
        case.run = case.run.or(is_repeated.then(|| with_slashes(folder)));
        for check in &mut case.checks {
            for slot in
                [&mut check.expected, &mut check.actual, &mut check.difference, &mut check.heat_map, &mut check.truth]
            {
                let Some(file) = slot.take() else { continue };
                let Some(bytes) = read_picture(folder, &file)? else { continue };
                output.write(
                    slot.insert(if is_repeated { format!("run-{}/{file}", number + 1) } else { file }),
                    &bytes,
                )?;
            }
        }
        Ok(case)
    }
}
