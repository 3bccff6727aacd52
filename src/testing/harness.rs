//! Each case of a suite as a test.

use std::path::Path;
use std::process::ExitCode;
use std::sync::{Arc, Mutex};

use libtest_mimic::{Arguments, Failed, Trial};

use super::{explanation, output_folder};
use crate::renderer::thread_pool;
use crate::report::Status;
use crate::suite::{Case, Checker, Overrides, Selection};
use crate::{Backend, Error, FileSystem, Library, Registry, Renderer, gpu};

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
/// `DIPTYCH_BACKEND` takes the values of `test --backend`. The pictures of failures go to `diptych-out`, or to the
/// folder that `DIPTYCH_OUT` names.
pub fn harness(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> ExitCode {
    harness_with(Registry::new(), paths)
}

/// Like [`harness`], for scenes that use your own effects and material programs.
pub fn harness_with(registry: Registry, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> ExitCode {
    let selection =
        Selection { paths: paths.into_iter().map(|path| path.as_ref().into()).collect(), ..Selection::default() };
    let trials = trials(registry, &selection)
        .unwrap_or_else(|error| vec![Trial::test("finding_cases", move || Err(error.into()))]);
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn trials(registry: Registry, selection: &Selection) -> Result<Vec<Trial>, Error> {
    let (on_cpu, on_gpu) = match std::env::var("DIPTYCH_BACKEND").as_deref().unwrap_or("auto") {
        "auto" => (true, gpu::adapters().iter().any(|adapter| adapter.hardware)),
        "cpu" => (true, false),
        "gpu" => (false, true),
        "both" => (true, true),
        other => return Err(Error::Usage(format!("DIPTYCH_BACKEND must be auto, cpu, gpu or both, not \"{other}\""))),
    };
    let library = Library::new(FileSystem::default()).with_registry(registry);
    let (cases, cpu) = (selection.find(library.source())?.cases, Renderer::new(&Backend::Cpu.into())?);
    let shared = Arc::new((thread_pool(0)?, Mutex::new(Bench { library, cpu, gpu: None })));
    let trial = |(case, (path, is_gpu, runs)): (&Case, (&str, bool, bool))| {
        let (name, case, shared) = (format!("{path}::{}", case.name), case.clone(), shared.clone());
        let test = move || {
            // One case already keeps every core busy.
            let bench = &mut *shared.1.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
            shared.0.install(|| bench.check(&case, is_gpu))
        };
        Trial::test(name, test).with_ignored_flag(!runs)
    };
    let paths = [("cpu", false, on_cpu), ("gpu", true, on_gpu)];
    Ok(cases.iter().flat_map(|case| paths.map(|path| trial((case, path)))).collect())
}

/// What the tests of one process share.
struct Bench {
    library: Library,
    cpu: Renderer,
    gpu: Option<Renderer>,
}

impl Bench {
    fn check(&mut self, case: &Case, is_gpu: bool) -> Result<(), Failed> {
        if is_gpu && self.gpu.is_none() {
            self.gpu = Some(Renderer::new(&Backend::Gpu.into())?);
        }
        let (overrides, out, gpu) = (&Overrides::default(), &output_folder(), self.gpu.as_mut().filter(|_| is_gpu));
        let result = Checker { library: &self.library, overrides, out, cpu: &mut self.cpu, checks_cpu: !is_gpu, gpu }
            .check(case)?;
        result.warnings.iter().for_each(|warning| eprintln!("warning: {}", crate::report::text::printable(warning)));
        if result.status == Status::Passed { Ok(()) } else { Err(explanation(&result).into()) }
    }
}
