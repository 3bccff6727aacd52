//! `diptych test`.

use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use super::Exit;
use super::console::Console;
use super::flags::{DeviceFlags, NativeFlag, SceneFlags};
use super::report::{conclude, describe};
use crate::report::{CaseResult, DEFAULT_FOLDER, Report, Status};
use crate::suite::{Case, Changes, Checker, GpuTolerance, Selection, in_order, worker_count};
use crate::{Backend, Budget, Error, Library, RENDER_REVISION, Renderer};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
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
    /// Only print the cases, and the tiles of each contact sheet
    #[arg(long)]
    list: bool,
    /// Skip the cases whose inputs and goldens are as they were in this Git commit
    #[arg(long, value_name = "REV")]
    changed_since: Option<String>,
    /// Which paths are checked
    #[arg(long, default_value = "auto")]
    backend: Paths,
    /// What the GPU's pictures are held to
    #[arg(long, value_name = "TOLERANCE", default_value = "parity")]
    gpu_tolerance: GpuTolerance,
    /// Trace each failure, to say whether it is nearer to the truth than its golden
    #[arg(long)]
    truth: bool,
    /// Where the pictures of failures and the reports go
    #[arg(long, value_name = "DIR", default_value = DEFAULT_FOLDER)]
    out: PathBuf,
    #[command(flatten)]
    device: DeviceFlags,
    #[command(flatten)]
    native: NativeFlag,
    #[command(flatten)]
    scene: SceneFlags,
}

pub fn run(command: &Test, budget: Option<Budget>, library: &Library, console: &Console) -> Result<Exit, Error> {
    let overrides = &command.scene.overrides();
    let mut suite = command.selection.find(library.source())?;
    if let Some(revision) = &command.changed_since {
        if !overrides.is_empty() {
            return Err(Error::Usage("--changed-since cannot go with overrides, which change every case".into()));
        }
        if !library.registry().is_empty() {
            return Err(Error::Usage(
                "--changed-since cannot tell whether this program's own Rust shading has changed".into(),
            ));
        }
        let changes = Changes::since(revision)?;
        suite.identity += changes.commit();
        (suite.coverage.skipped_cases, suite.cases) = changes.sort_out(suite.cases, library.source());
    }
    console.warn_all(&suite.coverage.warnings);
    if command.list {
        return Ok(list(&suite.cases, library, console));
    }
    let mut gpu = match command.backend {
        Paths::Cpu => command.native.is_set_for(true).map(|_| None)?,
        Paths::Auto => Some(command.device.renderer_with(Backend::Auto, &command.native)?.without_fallback()?),
        Paths::Gpu | Paths::Both => Some(command.device.renderer_with(Backend::Gpu, &command.native)?),
    };
    if gpu.is_none() && command.gpu_tolerance == GpuTolerance::Exact {
        console.say("warning: `--gpu-tolerance` has no effect with `--backend cpu`, which checks no GPU picture");
    }
    let cpus = (0..worker_count(suite.cases.len(), budget)).map(|_| command.device.renderer(Backend::Cpu));
    let mut cpus = cpus.collect::<Result<Vec<_>, _>>()?;
    gpu.iter_mut().chain(&mut cpus).for_each(|renderer| console.follow(renderer));
    let checks_cpu = command.backend != Paths::Gpu;
    if checks_cpu {
        console.say(format_args!("CPU: {}", cpus[0].device()));
    }
    if let Some(gpu) = &gpu {
        console.say(
            gpu.fallback_reason()
                .map_or_else(|| format!("GPU: {}", gpu.device()), |reason| format!("GPU: skipped, because {reason}")),
        );
    }

    let mut output = console.claim(&command.out)?;
    output.clear()?;
    let gpu = gpu.map(Mutex::new);
    let check = |cpu: &mut Renderer, case: &Case| {
        let Test { gpu_tolerance, truth: seeks_truth, .. } = *command;
        Checker { library, overrides, cpu, checks_cpu, gpu: gpu.as_ref(), gpu_tolerance, seeks_truth, budget }
            .check(case)
    };
    let mut results = Vec::new();
    in_order(
        &suite.cases,
        &mut cpus,
        |cpu| cpu,
        check,
        |checked| {
            let checked = console.progress("testing", checked);
            for result in checked.chain(suite.strays.iter().map(|stray| Ok(stray.result()))) {
                let mut result = result?;
                output.save_pictures(&mut result.checks)?;
                console.warn_all(&result.warnings);
                // Upgrades are reported together, at the end.
                if result.status != Status::Outdated {
                    describe(&result, &output.folder, console);
                }
                results.push(result);
            }
            Ok(())
        },
    )?;
    let suite_hash = Some(command.suite_hash(&suite.identity));
    let report =
        Report { shard: command.selection.shard, suite: suite_hash, coverage: suite.coverage, ..Report::new(results) };
    conclude(&report, &mut output, console)
}

fn list(cases: &[Case], library: &Library, console: &Console) -> Exit {
    let mut exit = Exit::Success;
    let mut listed = Vec::new();
    for case in cases {
        console.answer(&case.name);
        let tiles = case.tiles(library).unwrap_or_else(|error| {
            console.say(format_args!("error: {error}"));
            exit = Exit::BadInput;
            Vec::new()
        });
        tiles.iter().for_each(|tile| console.answer(format_args!("  {tile}")));
        let CaseResult { name, input, golden, .. } = case.result();
        listed.push(serde_json::json!({ "name": name, "input": input, "golden": golden, "tiles": tiles }));
    }
    console.result(&serde_json::json!({ "cases": listed }));
    exit
}

impl Test {
    /// Of all that the shards of one run must agree on. Where a machine keeps a file is not among that.
    fn suite_hash(&self, identity: &str) -> String {
        let by_name = |path: &str| Some(Path::new(path).file_name()?.to_str()?.into());
        let overrides = self.scene.overrides().for_input("".as_ref());
        let overrides = overrides.iter().map(|change| change.with_paths(&by_name));
        let overrides = Vec::from_iter(overrides.map(|change| [change.key, change.value]));
        let all = serde_json::json!([
            RENDER_REVISION,
            self.backend as u8,
            self.gpu_tolerance as u8,
            self.native.native,
            overrides,
            self.scene.overrides().samples,
            identity
        ])
        .to_string();
        format!("{:016x}", xxhash_rust::xxh3::xxh3_64(all.as_bytes()))
    }
}
