//! `diptych test`.

use std::path::PathBuf;

use super::Exit;
use super::arguments::{DeviceFlags, SceneFlags};
use super::console::Console;
use super::report::{conclude, describe};
use crate::report::{DEFAULT_FOLDER, Report, Status};
use crate::suite::{Checker, Selection};
use crate::{Backend, Error, Library};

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
    #[command(flatten)]
    selection: Selection,
    /// Which paths are checked
    #[arg(long, default_value = "auto")]
    backend: Paths,
    /// Where the pictures of failures and the reports go
    #[arg(long, value_name = "DIR", default_value = DEFAULT_FOLDER)]
    out: PathBuf,
    #[command(flatten)]
    device: DeviceFlags,
    #[command(flatten)]
    scene: SceneFlags,
}

pub fn run(command: &Test, library: &Library, console: &Console) -> Result<Exit, Error> {
    let suite = command.selection.find(library.source())?;
    console.warn_all(&suite.warnings);
    let mut gpu = match command.backend {
        Paths::Cpu => None,
        Paths::Auto => Some(command.device.renderer(Backend::Auto)?),
        Paths::Gpu | Paths::Both => Some(command.device.renderer(Backend::Gpu)?),
    };
    // The CPU path must never stand in for a check of the GPU.
    gpu.iter_mut().for_each(|gpu| gpu.falls_back = false);
    let (cpu, checks_cpu) = (&mut command.device.renderer(Backend::Cpu)?, command.backend != Paths::Gpu);
    if checks_cpu {
        console.say(format_args!("CPU: {}", cpu.device()));
    }
    if let Some(gpu) = &gpu {
        console.say(
            gpu.fallback_reason()
                .map_or_else(|| format!("GPU: {}", gpu.device()), |reason| format!("GPU: skipped, because {reason}")),
        );
    }

    let (output, overrides) = (console.claim(&command.out)?, &command.scene.overrides());
    output.withdraw_reports();
    let mut checker = Checker { library, overrides, out: output.folder, cpu, checks_cpu, gpu: gpu.as_mut() };
    let mut results = Vec::new();
    for case in console.progress("testing", suite.cases.iter()) {
        let result = checker.check(case)?;
        console.warn_all(&result.warnings);
        // Upgrades are reported together, at the end.
        if result.status != Status::Outdated {
            describe(&result, output.folder, console);
        }
        results.push(result);
    }
    let report =
        Report { shard: command.selection.shard, uncovered_models: suite.uncovered_models, ..Report::new(results) };
    conclude(&report, &output, console)
}
