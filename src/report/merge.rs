//! Joining the output of several runs: the shards of one suite, or one suite on several machines.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use super::{Output, Report, read_picture};
use crate::Error;
use crate::suite::{Shard, with_slashes};

/// Copies the runs' pictures into `output`, and returns their joint report.
pub fn merge(folders: &[PathBuf], output: &Output) -> Result<Report, Error> {
    let reports: Vec<_> = folders.iter().map(|folder| Report::read(folder)).collect::<Result<_, _>>()?;
    refuse_gaps(&Vec::from_iter(reports.iter().filter_map(|report| report.shard)))?;
    let mut appearances = HashMap::<_, usize>::new();
    reports
        .iter()
        .flat_map(|report| &report.cases)
        .for_each(|case| *appearances.entry(case.name.clone()).or_default() += 1);
    let (revision, mut cases, mut uncovered) =
        (reports.iter().map(|report| report.revision).max(), Vec::new(), BTreeSet::new());
    for (number, (folder, report)) in folders.iter().zip(reports).enumerate() {
        uncovered.extend(report.uncovered_models);
        for mut case in report.cases {
            let is_repeated = appearances[&case.name] > 1;
            case.run = case.run.or(is_repeated.then(|| with_slashes(folder)));
            let files = case
                .checks
                .iter_mut()
                .flat_map(|check| [&mut check.expected, &mut check.actual, &mut check.difference, &mut check.heat_map]);
            for slot in files {
                let Some(file) = slot.take() else { continue };
                let Some(bytes) = read_picture(folder, &file)? else { continue };
                let file = slot.insert(if is_repeated { format!("run-{}/{file}", number + 1) } else { file });
                golden::write_atomically(&output.folder.join(file), &bytes)?;
            }
            cases.push(case);
        }
    }
    cases.sort_by(|a, b| a.name.cmp(&b.name));
    let report = Report::new(cases);
    Ok(Report { uncovered_models: Vec::from_iter(uncovered), revision: revision.unwrap_or(report.revision), ..report })
}

/// Without one of its shards, a suite would seem to pass with cases that never ran.
fn refuse_gaps(shards: &[Shard]) -> Result<(), Error> {
    let mut all = shards.iter().flat_map(|&Shard { count, .. }| (1..=count).map(move |index| Shard { index, count }));
    match all.find(|shard| !shards.contains(shard)) {
        Some(Shard { index, count }) => Err(Error::Usage(format!("shard {index}/{count} is not among the folders"))),
        None => Ok(()),
    }
}
