//! `diptych report`, and the way that every run of cases is told and ended.

use std::path::{Path, PathBuf};

use super::Exit;
use super::console::Console;
use crate::Error;
use crate::paths::is_among;
use crate::report::text::counted;
use crate::report::{CaseResult, Check, DEFAULT_FOLDER, Output, PAGE, Report, Runs, Status};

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
    let mut output = console.claim(&command.out)?;
    let runs = Runs::read(&command.folders)?;
    if !is_among(&command.out, &command.folders) {
        output.clear()?;
    }
    let report = runs.merge(&mut output)?;
    report.warnings().iter().for_each(|warning| console.say(format_args!("warning: {warning}")));
    let failures = report.cases.iter().filter(|case| ![Status::Passed, Status::Outdated].contains(&case.status));
    failures.for_each(|case| describe(case, &output.folder, console));
    conclude(&report, &mut output, console)
}

/// However each is spelt.
pub fn describe(result: &CaseResult, out: &Path, console: &Console) {
    let heading = format!("{:7} {}", result.status.word(), result.title());
    if result.status == Status::Passed {
        let checked = result.checks.iter().filter(|check| check.status == Status::Passed);
        return console.say(format_args!("{heading} ({})", Vec::from_iter(checked.map(Check::label)).join(", ")));
    }
    console.say(heading);
    result.lines(out).iter().for_each(|line| console.say(format_args!("  {line}")));
}

/// Writes the reports, and sums them up.
pub fn conclude(report: &Report, output: &mut Output, console: &Console) -> Result<Exit, Error> {
    output.publish(report)?;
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
    report.notes().iter().for_each(|line| console.say(line));
    if !report.pass {
        let folder = output.folder.to_string_lossy();
        let folder =
            if folder == DEFAULT_FOLDER { String::new() } else { format!(" {}", crate::shell::shell_word(&folder)) };
        console.say(format_args!("see {}, then run: diptych review{folder}", output.folder.join(PAGE).display()));
    }
    console.say(report.totals());
    console.result(report);
    Ok(if report.errors > 0 {
        Exit::BadInput
    } else if report.pass {
        Exit::Success
    } else {
        Exit::Mismatch
    })
}
