//! Each case of a suite as a test.

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use clap::ValueEnum;
use libtest_mimic::{Arguments, Failed, Trial};
use parking_lot::Mutex;
use renderer::gpu;
use renderer::threads::thread_pool;

use super::journal::Journal;
use super::options::{TestOptions, file_system, variable};
use super::runner::Runner;
use crate::report::{CaseResult, printable, test_name};
use crate::suite::{GpuTolerance, Judge, Selection};
use crate::{Backend, Error, Library, Registry};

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
    let options = TestOptions::from_env();
    let journal = Arc::new(Mutex::new(Journal::new(&options.folder)));
    // nextest starts a process for each test, and looking for a GPU would load every driver in each.
    let is_one_cpu_test = arguments.exact
        && !arguments.list
        && arguments.filter.as_ref().is_some_and(|name| name.starts_with(&test_name(Judge::CPU.path, "")));
    let trials = trials(registry, &options, &selection, !is_one_cpu_test, &journal)
        .and_then(|trials| check_request(&arguments, trials));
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
        journal.lock().add_unchecked(result);
        vec![Trial::test(FINDING_CASES, move || Err(message.into()))]
    });
    let runs_any = !arguments.list && trials.iter().any(|trial| is_run(&arguments, trial));
    let run = || {
        let run = &std::env::var("NEXTEST_RUN_ID").unwrap_or_default();
        runs_any.then(|| journal.lock().withdraw_earlier_reports(run)).transpose()?;
        let conclusion = libtest_mimic::run(&arguments, trials);
        runs_any.then(|| journal.lock().publish()).transpose()?;
        Ok(conclusion.exit_code())
    };
    run().unwrap_or_else(|error: Error| {
        eprintln!("error: {}", printable(&error.to_string()));
        ExitCode::FAILURE
    })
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
    options: &TestOptions,
    selection: &Selection,
    seeks_gpu: bool,
    journal: &Arc<Mutex<Journal>>,
) -> Result<Vec<Trial>, Error> {
    let choice =
        |name, default: &str| variable(name).map_or(default.into(), |value| value.to_string_lossy().into_owned());
    let backend = choice("DIPTYCH_BACKEND", "auto");
    let (on_cpu, on_gpu) = match backend.as_str() {
        "auto" => (true, seeks_gpu && gpu::has_hardware()),
        "cpu" => (true, false),
        "gpu" => (false, true),
        "both" => (true, true),
        other => return Err(Error::Usage(format!("DIPTYCH_BACKEND must be auto, cpu, gpu or both, not \"{other}\""))),
    };
    let gpu_tolerance = choice("DIPTYCH_GPU_TOLERANCE", "parity");
    let gpu_tolerance = GpuTolerance::from_str(&gpu_tolerance, false)
        .map_err(|_| Error::Usage(format!("DIPTYCH_GPU_TOLERANCE must be parity or exact, not \"{gpu_tolerance}\"")))?;
    let library = Library::new(file_system()?).with_registry(registry);
    let suite = selection.find(library.source())?;
    let mut runner = Runner::new(library, options.is_blessing)?;
    runner.gpu_backend = if backend == "auto" { Backend::Auto } else { Backend::Gpu };
    runner.gpu_tolerance = gpu_tolerance;
    runner.skips_gpu = backend == "auto" && seeks_gpu && !on_gpu;
    let shared = Arc::new((thread_pool(0)?, Mutex::new(runner)));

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
            let options = options.clone();
            let shared = shared.clone();
            let journal = journal.clone();
            let test = move || {
                let (pool, runner) = &*shared;
                // One case already keeps every core busy.
                let runner = &mut *runner.lock();
                let result = pool.install(|| runner.check(&case, judge));
                let verdict = verdict(&options, &result);
                journal
                    .lock()
                    .add(result, &case.output_stem(), judge.path)
                    .map_err(|error| printable(&error.to_string()))?;
                verdict
            };
            trials.push(Trial::test(name, test).with_ignored_flag(!is_wanted));
        }
    }
    for result in suite.strays.iter().map(|stray| stray.result()) {
        let journal = journal.clone();
        let options = options.clone();
        trials.push(Trial::test(test_name(Judge::CPU.path, &result.name), move || {
            journal.lock().add_unchecked(result.clone());
            verdict(&options, &result)
        }));
    }
    let journal = &mut *journal.lock();
    journal.tests = trials.iter().filter(|trial| !trial.has_ignored_flag()).map(|trial| trial.name().into()).collect();
    journal.coverage = suite.coverage;
    Ok(trials)
}

fn verdict(options: &TestOptions, result: &CaseResult) -> Result<(), Failed> {
    result.warnings.iter().for_each(|warning| eprintln!("warning: {}", printable(warning)));
    options.failure_of(result).map_or(Ok(()), |failure| Err(failure.into()))
}
