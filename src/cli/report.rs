//! `diptych report`, and the way that every run of cases is told and ended.

use std::path::{Path, PathBuf};

use super::Exit;
use super::console::Console;
use crate::Error;
use crate::report::text::counted;
use crate::report::{CaseResult, DEFAULT_FOLDER, Output, PAGE, Report, Status, merge};

#[derive(clap::Args)]
pub struct Merge {
    /// Output folders of `test`
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// Where the merged pictures and reports go
    #[arg(short, long, value_name = "DIR", default_value = DEFAULT_FOLDER)]
    out: PathBuf,
}

pub fn run(command: &Merge, console: &Console) -> Result<Exit, Error> {
    let output = console.claim(&command.out)?;
    let report = merge(&command.folders, &output)?;
    let failures = report.cases.iter().filter(|case| ![Status::Passed, Status::Outdated].contains(&case.status));
    failures.for_each(|case| describe(case, output.folder, console));
    conclude(&report, &output, console)
}

pub fn describe(result: &CaseResult, out: &Path, console: &Console) {
    let heading = format!("{:7} {}", result.status.word(), result.title());
    if result.status == Status::Passed {
        let checked = result.checks.iter().filter(|check| check.status == Status::Passed);
        return console
            .say(format_args!("{heading} ({})", Vec::from_iter(checked.map(|check| &check.path[..])).join(", ")));
    }
    console.say(heading);
    result.lines(out).iter().for_each(|line| console.say(format_args!("  {line}")));
}

/// Writes the reports, and sums them up.
pub fn conclude(report: &Report, output: &Output, console: &Console) -> Result<Exit, Error> {
    output.write(report)?;
    let outdated =
        Vec::from_iter(report.cases.iter().filter(|case| case.status == Status::Outdated).map(CaseResult::title));
    if !outdated.is_empty() {
        let count = counted(outdated.len(), "golden");
        console.say(format_args!(
            "UPGRADE render revision {} changes {count}: {}",
            report.revision,
            outdated.join(", ")
        ));
        console.say("  their inputs are unchanged; next: diptych bless --upgrade");
    }
    report.coverage().iter().for_each(|line| console.say(line));
    console.say(report.totals());
    if !report.pass {
        let folder = output.folder.to_string_lossy();
        let folder =
            if folder == DEFAULT_FOLDER { String::new() } else { format!(" {}", crate::suite::shell_word(&folder)) };
        console.say(format_args!("see {}, then run: diptych review{folder}", output.folder.join(PAGE).display()));
    }
    console.result(report);
    Ok(if report.errors > 0 {
        Exit::BadInput
    } else if report.pass {
        Exit::Success
    } else {
        Exit::Mismatch
    })
}
