//! `diptych test`.

use std::path::{Path, PathBuf};

use super::Exit;
use super::arguments::{DeviceFlags, SceneFlags};
use super::console::{Console, counted};
use crate::suite::{CaseResult, Checker, Report, Status, find_cases};
use crate::{Backend, Error, Library, RENDER_REVISION};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Paths {
    /// The CPU path, and a hardware GPU if there is one
    Auto,
    /// The CPU path
    Cpu,
    /// Any adapter, software ones too
    Gpu,
    /// The CPU path and any adapter
    Both,
}

#[derive(clap::Args)]
pub struct Test {
    /// Scene files, models, or folders to search for *.scene.toml [default: .]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Which paths are checked
    #[arg(long, default_value = "auto")]
    backend: Paths,
    /// Where the pictures of failures and the report go
    #[arg(long, value_name = "DIR", default_value = "diptych-out")]
    out: PathBuf,
    #[command(flatten)]
    device: DeviceFlags,
    #[command(flatten)]
    scene: SceneFlags,
}

pub fn run(command: &Test, library: &Library, console: &Console) -> Result<Exit, Error> {
    let cases = find_cases(&command.paths)?;
    let gpu = match command.backend {
        Paths::Cpu => None,
        Paths::Auto => Some(command.device.renderer(Backend::Auto)?),
        Paths::Gpu | Paths::Both => Some(command.device.renderer(Backend::Gpu)?),
    };
    let (cpu, checks_cpu) = (command.device.renderer(Backend::Cpu)?, command.backend != Paths::Gpu);
    if checks_cpu {
        console.say(format_args!("CPU: {}", cpu.device()));
    }
    if let Some(gpu) = &gpu {
        console.say(
            gpu.fallback_reason()
                .map_or_else(|| format!("GPU: {}", gpu.device()), |reason| format!("GPU: skipped, because {reason}")),
        );
    }

    let mut checker =
        Checker { library, overrides: &command.scene.overrides(), out: &command.out, cpu, checks_cpu, gpu };
    let mut results = Vec::new();
    for case in console.progress("testing", cases.iter()) {
        let result = checker.check(case)?;
        describe(&result, &command.out, console);
        results.push(result);
    }
    let report = Report::new(results);
    let json = serde_json::to_vec_pretty(&report).map_err(|error| Error::Usage(error.to_string()))?;
    golden::write_atomically(&command.out.join("report.json"), &json)?;
    summarize(&report, console);
    console.result(&report);
    Ok(if report.errors > 0 {
        Exit::BadInput
    } else if report.pass {
        Exit::Success
    } else {
        Exit::Mismatch
    })
}

fn describe(result: &CaseResult, out: &Path, console: &Console) {
    console.warn_all(&result.warnings);
    let name = &result.name;
    match result.status {
        Status::Passed => {
            let paths: Vec<_> = result
                .checks
                .iter()
                .filter(|check| check.status == Status::Passed)
                .map(|check| check.path.as_str())
                .collect();
            return console.say(format_args!("ok      {name} ({})", paths.join(", ")));
        }
        Status::Outdated => return,
        Status::Missing => console.say(format_args!("MISSING {name}")),
        Status::Error => console.say(format_args!("ERROR   {name}")),
        _ => console.say(format_args!("FAILED  {name}")),
    }
    result.error.iter().for_each(|error| console.say(format_args!("  {error}")));
    for check in result.checks.iter().filter(|check| check.status != Status::Skipped) {
        console.say(format_args!("  {}: {}", check.path, check.message.as_deref().unwrap_or("matches")));
        for (label, file) in [("actual", &check.actual), ("difference", &check.difference)] {
            file.iter().for_each(|file| console.say(format_args!("    {label}: {}", out.join(file).display())));
        }
    }
    result
        .changes
        .iter()
        .take(12)
        .for_each(|change| console.say(format_args!("  since it was blessed: {} {}", change.name, change.detail)));
    result.next.iter().for_each(|next| console.say(format_args!("  next: {next}")));
}

fn summarize(report: &Report, console: &Console) {
    let outdated: Vec<_> =
        report.cases.iter().filter(|case| case.status == Status::Outdated).map(|case| case.name.as_str()).collect();
    if !outdated.is_empty() {
        console.say(format_args!(
            "UPGRADE render revision {RENDER_REVISION} changes {}: {}",
            counted(outdated.len(), "golden"),
            outdated.join(", ")
        ));
        console.say("  their inputs are unchanged; next: diptych bless --upgrade");
    }
    let skipped = if report.skipped_checks > 0 {
        format!("; {} skipped", counted(report.skipped_checks, "GPU check"))
    } else {
        String::new()
    };
    console.say(format_args!(
        "{} passed, {} failed, {}{skipped}",
        report.passed,
        report.failed,
        counted(report.errors, "error")
    ));
}
