//! Each case of a suite as a test.

use std::path::Path;
use std::process::ExitCode;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use clap::ValueEnum;
use libtest_mimic::{Arguments, Failed, Trial};
use renderer::gpu;
use renderer::threads::thread_pool;

use super::journal::{Journal, withdraw_earlier_reports};
use super::{BLESS_ADVICE, explanation, file_system, is_blessing};
use crate::report::{CaseResult, Check, Status, printable, test_name};
use crate::suite::{Blessing, Case, Checker, GpuTolerance, Judge, Overrides, Selection};
use crate::{Backend, Error, Library, Registry, Renderer};

/// The test that fails in place of all the others.
const FINDING_CASES: &str = "finding_cases";

/// Runs the cases in these files and folders as tests, for `cargo test` and `cargo nextest`. It is the whole of a test
/// target that has `harness = false`:
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     diptych::harness(["tests/scenes"])
/// }
/// ```
///
/// Each case gives the tests `cpu::NAME` and `gpu::NAME`. The second is ignored without a hardware GPU;
/// `DIPTYCH_BACKEND` takes the values of `test --backend`, and `DIPTYCH_GPU_TOLERANCE` those of `--gpu-tolerance`.
/// With `DIPTYCH_BLESS=1`, each test first writes its golden as `diptych bless` would. The reports and the pictures of
/// failures go to `diptych-out`, or to the folder that `DIPTYCH_OUT` names.
pub fn harness(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> ExitCode {
    harness_with(Registry::new(), paths)
}

/// Like [`harness`], for scenes that use your own effects and material programs.
pub fn harness_with(registry: Registry, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> ExitCode {
    let selection =
        Selection { paths: paths.into_iter().map(|path| path.as_ref().into()).collect(), ..Selection::default() };
    let mut arguments = Arguments::from_args();
    let journal = Arc::<Mutex<Journal>>::default();
    // nextest starts a process for each test, and looking for a GPU would load every driver in each.
    let is_one_cpu_test = arguments.exact
        && !arguments.list
        && arguments.filter.as_ref().is_some_and(|name| name.starts_with(&test_name(Judge::CPU.path, "")));
    let trials =
        trials(registry, &selection, !is_one_cpu_test, &journal).and_then(|trials| check_request(&arguments, trials));
    let trials = trials.unwrap_or_else(|error| {
        // No filter may hide this: the test that it asks for could be among those that were not found.
        arguments = Arguments {
            list: arguments.list,
            ignored: arguments.ignored && arguments.list,
            format: arguments.format,
            ..Arguments::default()
        };
        let message = printable(&error.to_string());
        let result = CaseResult { error: Some(error.to_string()), ..CaseResult::new(FINDING_CASES, "", "") };
        lock(&journal).add_unchecked(result);
        vec![Trial::test(FINDING_CASES, move || Err(message.into()))]
    });
    let runs_any = !arguments.list && trials.iter().any(|trial| is_run(&arguments, trial));
    let run = || {
        runs_any.then(withdraw_earlier_reports).transpose()?;
        let conclusion = libtest_mimic::run(&arguments, trials);
        runs_any.then(|| std::mem::take(&mut *lock(&journal)).publish()).transpose()?;
        Ok(conclusion.exit_code())
    };
    run().unwrap_or_else(|error: Error| {
        eprintln!("error: {}", printable(&error.to_string()));
        ExitCode::FAILURE
    })
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

fn is_run(arguments: &Arguments, trial: &Trial) -> bool {
    !arguments.is_filtered_out(trial) && !arguments.is_ignored(trial)
}

/// nextest lists the tests, and later asks for each by name. It takes a process that then runs none for a pass.
fn check_request(arguments: &Arguments, trials: Vec<Trial>) -> Result<Vec<Trial>, Error> {
    let Some(name) = arguments.filter.as_ref().filter(|_| arguments.exact && !arguments.list) else {
        return Ok(trials);
    };
    let is_ours = name == FINDING_CASES
        || [Judge::CPU, Judge::GPU].iter().any(|judge| name.starts_with(&test_name(judge.path, "")));
    if !is_ours || trials.iter().any(|trial| is_run(arguments, trial)) {
        return Ok(trials);
    }
    let is_known = trials.iter().any(|trial| trial.name() == name);
    let cause = if is_known {
        "cannot be run as it was listed: see the GPU, and DIPTYCH_BACKEND"
    } else {
        "is not there any more"
    };
    Err(Error::Usage(format!("the test {name} {cause}")))
}

fn trials(
    registry: Registry,
    selection: &Selection,
    seeks_gpu: bool,
    journal: &Arc<Mutex<Journal>>,
) -> Result<Vec<Trial>, Error> {
    let backend = std::env::var("DIPTYCH_BACKEND").unwrap_or("auto".into());
    let (on_cpu, on_gpu) = match backend.as_str() {
        "auto" => (true, seeks_gpu && gpu::has_hardware()),
        "cpu" => (true, false),
        "gpu" => (false, true),
        "both" => (true, true),
        other => return Err(Error::Usage(format!("DIPTYCH_BACKEND must be auto, cpu, gpu or both, not \"{other}\""))),
    };
    let gpu_tolerance = std::env::var("DIPTYCH_GPU_TOLERANCE").unwrap_or("parity".into());
    let gpu_tolerance = GpuTolerance::from_str(&gpu_tolerance, false)
        .map_err(|_| Error::Usage(format!("DIPTYCH_GPU_TOLERANCE must be parity or exact, not \"{gpu_tolerance}\"")))?;
    let library = Library::new(file_system()?).with_registry(registry);
    let suite = selection.find(library.source())?;
    let bench = Mutex::new(Bench {
        library,
        cpu: Renderer::new(&Backend::Cpu.into())?,
        gpu: None,
        gpu_backend: if backend == "auto" { Backend::Auto } else { Backend::Gpu },
        gpu_tolerance,
        skips_gpu: backend == "auto" && seeks_gpu && !on_gpu,
    });
    let shared = Arc::new((thread_pool(0)?, bench));

    let mut trials = Vec::new();
    for case in &suite.cases {
        let paths = if case.is_screenshot() {
            &[(Judge::CPU, true)][..]
        } else {
            &[(Judge::CPU, on_cpu), (Judge::GPU, on_gpu)]
        };
        for &(judge, is_wanted) in paths {
            let name = test_name(judge.path, &case.name);
            let case = case.clone();
            let shared = shared.clone();
            let journal = journal.clone();
            let test = move || {
                let (pool, bench) = &*shared;
                // One case already keeps every core busy.
                let bench = &mut *lock(bench);
                let result = pool.install(|| bench.check(&case, judge));
                let verdict = verdict(&result);
                lock(&journal)
                    .add(result, &case.output_stem(), judge.path)
                    .map_err(|error| printable(&error.to_string()))?;
                verdict
            };
            trials.push(Trial::test(name, test).with_ignored_flag(!is_wanted));
        }
    }
    for result in suite.strays.iter().map(|stray| stray.result()) {
        let journal = journal.clone();
        trials.push(Trial::test(test_name(Judge::CPU.path, &result.name), move || {
            lock(&journal).add_unchecked(result.clone());
            verdict(&result)
        }));
    }
    let journal = &mut *lock(journal);
    journal.tests = trials.iter().filter(|trial| !trial.has_ignored_flag()).map(|trial| trial.name().into()).collect();
    journal.coverage = suite.coverage;
    Ok(trials)
}

fn verdict(result: &CaseResult) -> Result<(), Failed> {
    result.warnings.iter().for_each(|warning| eprintln!("warning: {}", printable(warning)));
    if result.status == Status::Passed {
        return Ok(());
    }
    // The reports keep their commands, but a dev-dependency brings no binary to run them with.
    let next = result.next.as_deref().and_then(|command| match command.split(' ').collect::<Vec<_>>()[..] {
        [_, "prune", ..] => Some(format!("restore its case, or delete {}", result.golden)),
        [_, "bless", "--reframe", ..] => {
            Some(format!("delete {}, and run the test with DIPTYCH_BLESS=1", result.golden))
        }
        [_, "bless", ..] => Some(BLESS_ADVICE.into()),
        _ => None,
    });
    Err(explanation(&CaseResult { next, probe: None, ..result.clone() }).into())
}

/// What the tests of one process share.
struct Bench {
    library: Library,
    cpu: Renderer,
    gpu: Option<Renderer>,
    /// [`Backend::Auto`] takes only hardware.
    gpu_backend: Backend,
    gpu_tolerance: GpuTolerance,
    /// Whether the GPU's tests are ignored for want of one, which the report then says.
    skips_gpu: bool,
}

impl Bench {
    fn check(&mut self, case: &Case, judge: Judge) -> CaseResult {
        self.try_check(case, judge.path == Judge::GPU.path)
            .unwrap_or_else(|error| CaseResult { error: Some(error.to_string()), ..case.result() })
    }

    fn try_check(&mut self, case: &Case, is_gpu: bool) -> Result<CaseResult, Error> {
        if is_gpu && self.gpu.is_none() {
            self.gpu = Some(Renderer::new(&self.gpu_backend.into())?.without_fallback()?);
        }
        let gpu = self.gpu.as_mut().filter(|_| is_gpu);
        let overrides = &Overrides::default();
        if is_blessing() {
            let outcome = Blessing::new(&self.library, overrides, Renderer::new(&Backend::Cpu.into())?).bless(case);
            outcome.error.map_or(Ok(()), |reason| Err(Error::Usage(reason)))?;
        }
        let gpu_tolerance = self.gpu_tolerance;
        let mut result = Checker {
            library: &self.library,
            overrides,
            cpu: &mut self.cpu,
            checks_cpu: !is_gpu,
            gpu,
            gpu_tolerance,
            seeks_truth: false,
            budget: None,
        }
        .check(case)?;
        if self.skips_gpu && !is_gpu && result.error.is_none() && !case.is_screenshot() {
            result.checks.push(Check::new(Judge::GPU.path, Status::Skipped, Some("no hardware GPU was found".into())));
        }
        Ok(result)
    }
}
