//! `diptych review`: accepting and rejecting a run's failures, in a terminal, in a browser or by one command.

mod docket;
mod http;
mod preview;
mod server;
mod terminal;

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use super::Exit;
use super::console::Console;
use crate::report::{DEFAULT_FOLDER, Report};
use crate::suite::{Blessing, Overrides};
use crate::{Backend, Error, Library, Renderer};
use docket::{Docket, Ruling, require_run};

#[derive(clap::Args)]
pub struct Review {
    /// An output folder of `test`
    #[arg(value_name = "DIR", default_value = DEFAULT_FOLDER)]
    folder: PathBuf,
    /// Review in a browser, on a page that is served to this machine alone
    #[arg(long, conflicts_with = "run")]
    open: bool,
    /// Ask nothing, and carry out the decisions that were made in the page of the run with this id
    #[arg(long, value_name = "ID")]
    run: Option<String>,
    /// The cases to accept, by their places in report.json, as in 0-3,7
    #[arg(long, value_name = "LIST", requires = "run", value_delimiter = ',', value_parser = parse_range)]
    accept: Vec<RangeInclusive<usize>>,
    /// The cases to reject
    #[arg(long, value_name = "LIST", requires = "run", value_delimiter = ',', value_parser = parse_range)]
    reject: Vec<RangeInclusive<usize>>,
}

fn parse_range(text: &str) -> Result<RangeInclusive<usize>, &'static str> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let range = first.parse().ok().zip(last.parse().ok()).map(|(first, last)| first..=last);
    range.filter(|range| !range.is_empty()).ok_or("expected numbers and rising ranges, such as 0-3,7")
}

pub fn run(command: &Review, library: &Library, console: &Console) -> Result<Exit, Error> {
    let report = Report::read(&command.folder)?;
    let overrides = Overrides::default();
    let blessing = Blessing::new(library, &overrides, Renderer::new(&Backend::Cpu.into())?);
    let docket = &mut Docket::open(&command.folder, &report, blessing, console)?;
    match &command.run {
        Some(id) => obey(command, id, docket)?,
        None if command.open => server::serve(docket)?,
        None => terminal::review(docket)?,
    }
    Ok(docket.conclude())
}

/// Nothing is carried out unless the whole command makes sense.
fn obey(command: &Review, id: &str, docket: &mut Docket) -> Result<(), Error> {
    require_run(docket.folder, docket.report, id)?;
    docket.check_cases(command.accept.iter().chain(&command.reject).map(|range| *range.end()))?;
    let [accepted, rejected] =
        [&command.accept, &command.reject].map(|ranges| BTreeSet::from_iter(ranges.iter().cloned().flatten()));
    if let Some(index) = accepted.intersection(&rejected).next() {
        return Err(Error::Usage(format!("case {index} is both accepted and rejected")));
    }
    for (cases, ruling) in [(accepted, Ruling::Accepted), (rejected, Ruling::Rejected)] {
        if !cases.is_empty() {
            docket.decide(&Vec::from_iter(cases), ruling)?;
        }
    }
    Ok(())
}
