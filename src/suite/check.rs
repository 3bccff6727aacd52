//! Checking one case against its golden. Nothing here writes a golden.

use std::time::Instant;

use frame::{Adjustments, Outputs};
use golden::{FileError, Record};

use super::recall::CROPPED;
use super::verdict::{Inquiry, Rendering, cause};
use super::{Case, Judge, Loaded, Overrides, Trial, blank, shader_tests, shell_word};
use crate::budget::within;
use crate::report::{CaseResult, Cause, Check, Status};
use crate::{Backend, Budget, Error, Library, Picture, Renderer, Scene, Tolerance, compare, truth};

/// Z-fighting is worth a warning from this share of the picture, and so many pixels. Surfaces that only cross each
/// other fight in a few.
const FIGHTING_SHARE: f64 = 0.001;
const FIGHTING_PIXELS: usize = 64;

pub struct Checker<'a> {
    pub library: &'a Library,
    pub overrides: &'a Overrides,
    /// It draws even when its picture is not checked, because a verdict needs it.
    pub cpu: &'a mut Renderer,
    pub checks_cpu: bool,
    /// `None` if no GPU was asked for. One that fell back to the CPU makes its checks skipped ones.
    pub gpu: Option<&'a mut Renderer>,
    pub gpu_tolerance: GpuTolerance,
    /// Whether a failure is held against the path tracer.
    pub seeks_truth: bool,
    /// That of each case.
    pub budget: Option<Budget>,
}

/// What a GPU's picture is held to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum GpuTolerance {
    /// Within rounding of the golden
    Parity,
    /// Identical to the golden
    Exact,
}

/// A case, drawn on the CPU.
struct Drawn {
    loaded: Loaded,
    picture: Picture,
    is_blank: bool,
    /// Why a match with the golden would prove nothing.
    objection: Option<String>,
}

impl Checker<'_> {
    /// Fails only if the GPU does; a bad case is a result like any other.
    pub fn check(&mut self, case: &Case) -> Result<CaseResult, Error> {
        let mut result = case.result();
        match within(self.budget, &case.name, || self.run(case, &mut result)) {
            Err(error @ (Error::Unavailable(_) | Error::DeviceLost(_))) => return Err(error),
            Err(error) => {
                result.next = matches!(error, Error::File(FileError::Corrupt(..))).then(|| case.command("bless"));
                result.status = Status::Error;
                result.error = Some(error.to_string());
            }
            Ok(()) => {}
        }
        Ok(result)
    }

    fn run(&mut self, case: &Case, result: &mut CaseResult) -> Result<(), Error> {
        let start = Instant::now();
        let golden = case.read_golden(self.library.source())?;
        let expected = golden.as_ref().map(|golden| &golden.picture);
        let stored = golden.as_ref().and_then(|golden| golden.record.as_ref());
        let loaded = case.load(self.library, stored, self.overrides)?;
        result.warnings = loaded.scene.warnings.clone();
        if loaded.scene.only_tests.is_some() {
            return self.run_only_tests(case, &loaded.scene, golden.is_some(), result);
        }
        let drawn = self.draw(case, loaded, stored, result)?;
        let Drawn { loaded: Loaded { scene, record }, picture: on_cpu, objection, is_blank } = &drawn;

        let trial = Trial {
            judge: Judge::CPU,
            stem: &case.output_stem(),
            golden: &case.golden(),
            expected,
            objection: objection.as_deref(),
        };
        if self.checks_cpu {
            let check = trial.hold(on_cpu, Some(record))?;
            result.checks.push(Check { device: Some(self.cpu.device()), time: start.elapsed(), ..check });
        }
        let on_gpu = self.check_gpu(scene, trial, result)?;
        let has_passed = result.checks.iter().map(|check| check.status).max() == Some(Status::Passed);
        let has_failed_tests = self.run_shader_tests(scene, result)?;
        if !has_passed || self.overrides.is_empty() {
            result.changes = stored.map(|stored| stored.changes(record)).unwrap_or_default();
        }
        if has_passed {
            return Ok(());
        }

        let is_cropped = drawn.loaded.is_cropped(stored);
        result.warnings.extend(is_cropped.then(|| format!("{}: {CROPPED}", case.name)));
        result.warnings.extend(
            objection
                .iter()
                .filter(|_| *is_blank && expected != Some(on_cpu))
                .map(|blank| format!("{}: {blank}", case.name)),
        );
        result.next =
            (!is_blank).then(|| case.command(if is_cropped { "bless --reframe" } else { "bless" }) + &self.flags(case));
        let Some(expected) = expected.filter(|&expected| !is_blank || expected != on_cpu) else { return Ok(()) };
        let cause = cause(expected == on_cpu && objection.is_none(), stored, &result.changes);
        let gpu = self.gpu.as_deref_mut().zip(on_gpu.as_ref()).filter(|_| cause == Cause::GpuDisagrees);
        let gpu = gpu.map(|(renderer, picture)| Rendering { renderer, picture });
        let cpu = Rendering { renderer: self.cpu, picture: on_cpu };
        let verdict = Inquiry { scene, expected, cpu, gpu }.verdict(cause, stored)?;
        result.probe = verdict.worst.map(|pixel| self.probe_command(case, record, pixel));
        match cause {
            Cause::Upgrade if !has_failed_tests => {
                result.status = Status::Outdated;
                result.next = Some(case.command("bless --upgrade"));
            }
            Cause::GpuDisagrees => result.next = result.probe.clone(),
            _ => {}
        }
        result.verdict = Some(verdict);
        if self.seeks_truth
            && let Err(error) = self.add_truth(
                scene,
                trial,
                expected,
                on_gpu.as_ref().filter(|_| cause == Cause::GpuDisagrees).unwrap_or(on_cpu),
                result,
            )
        {
            result.warnings.push(format!("{}: there is no truth, because {error}", case.name));
        }
        Ok(())
    }

    /// It changes no status.
    fn add_truth(
        &mut self,
        scene: &Scene,
        trial: Trial,
        golden: &Picture,
        actual: &Picture,
        result: &mut CaseResult,
    ) -> Result<(), Error> {
        let Some(check) = result.checks.iter_mut().find(|check| check.expected.is_some()) else { return Ok(()) };
        truth::check_traceable(scene)?;
        compare(golden, actual, Tolerance::Exact, &[]).map_err(|cause| Error::Usage(cause.to_string()))?;
        let gpu = self.gpu.as_deref_mut().filter(|gpu| gpu.is_on_hardware());
        let (verdict, picture) = truth::judge(gpu.unwrap_or(self.cpu), scene, golden, actual)?;
        let judge = if check.path == Judge::GPU.path { Judge::GPU } else { Judge::CPU };
        check.truth = Some(Trial { judge, ..trial }.keep(check, "truth", &picture, None)?);
        result.truth = Some(verdict);
        Ok(())
    }

    /// Adds the unit tests to each check, and gives the case its status. Returns whether any test has failed.
    fn run_shader_tests(&mut self, scene: &Scene, result: &mut CaseResult) -> Result<bool, Error> {
        for check in &mut result.checks {
            let gpu = self.gpu.as_deref_mut().filter(|_| check.path == Judge::GPU.path);
            shader_tests::add_to(check, gpu.unwrap_or(self.cpu), scene)?;
        }
        result.status = result.checks.iter().map(|check| check.status).max().unwrap_or(Status::Skipped);
        Ok(result.checks.iter().flat_map(|check| &check.shader_tests).any(|test| test.status == Status::Failed))
    }

    /// A shader that draws nothing needs no golden, and one that it has would go unchecked.
    fn run_only_tests(
        &mut self,
        case: &Case,
        scene: &Scene,
        has_golden: bool,
        result: &mut CaseResult,
    ) -> Result<(), Error> {
        if has_golden {
            return Err(case.idle_golden());
        }
        let passed = |path, renderer: &Renderer| Check {
            device: Some(renderer.device()),
            ..Check::new(path, Status::Passed, None)
        };
        result.checks.extend(self.checks_cpu.then(|| passed(Judge::CPU.path, self.cpu)));
        result
            .checks
            .extend(self.gpu.as_deref().map(|gpu| skipped(gpu).unwrap_or_else(|| passed(Judge::GPU.path, gpu))));
        self.run_shader_tests(scene, result).map(drop)
    }

    /// Draws what `bless` would, on the CPU.
    fn draw(
        &mut self,
        case: &Case,
        mut loaded: Loaded,
        stored: Option<&Record>,
        result: &mut CaseResult,
    ) -> Result<Drawn, Error> {
        let is_as_blessed = loaded.is_as_blessed(stored);
        if !is_as_blessed {
            loaded.meter(self.cpu)?;
        }
        self.cpu.draw(&loaded.scene, Outputs { z_fighting: true, ..Outputs::default() }, Adjustments::default())?;
        let picture = self.cpu.take_picture();
        result.warnings.extend(self.cpu.canvas.findings.nan.iter().map(|nan| format!("{}: {nan}", case.name)));
        let z_fighting = &self.cpu.canvas.z_fighting;
        let fighting = z_fighting.iter().filter(|&&is_fighting| is_fighting).count();
        if fighting >= FIGHTING_PIXELS && fighting as f64 >= FIGHTING_SHARE * z_fighting.len() as f64 {
            result
                .warnings
                .push(format!("{}: {fighting} pixels have z-fighting, which the order of drawing decides", case.name));
        }

        let blank = if is_as_blessed { None } else { blank::refusal(self.cpu, &loaded.scene, &picture)? };
        let unanchored = loaded.fitted_anew(stored).map(|what| {
            format!("the pixels match, but only with a newly fitted {what}, which would hide a change of the scene")
        });
        Ok(Drawn { loaded, picture, is_blank: blank.is_some(), objection: blank.or(unanchored) })
    }

    /// Returns the GPU's picture, if it drew one.
    fn check_gpu(&mut self, scene: &Scene, trial: Trial, result: &mut CaseResult) -> Result<Option<Picture>, Error> {
        let Some(gpu) = self.gpu.as_deref_mut() else { return Ok(None) };
        if let Some(check) = skipped(gpu) {
            result.checks.push(check);
            return Ok(None);
        }
        let start = Instant::now();
        let picture = gpu.render(scene)?;
        let mut warnings = Vec::from_iter(gpu.warnings().iter().map(|warning| format!("{}: {warning}", result.name)));
        warnings.retain(|warning| !result.warnings.contains(warning));
        result.warnings.extend(warnings);
        let tolerance = if self.gpu_tolerance == GpuTolerance::Exact { Tolerance::Exact } else { gpu.tolerance() };
        let check = Trial { judge: Judge { tolerance, ..Judge::GPU }, ..trial }.hold(&picture, None)?;
        let identical = trial.expected.map(|expected| *expected == picture);
        result.checks.push(Check { identical, device: Some(gpu.device()), time: start.elapsed(), ..check });
        Ok(Some(picture))
    }

    /// This run's overrides, which a command needs to draw the same picture.
    fn flags(&self, case: &Case) -> String {
        let overrides = self.overrides.for_input(&case.input).into_iter();
        overrides.map(|change| format!(" --set {}", shell_word(&format!("{}={}", change.key, change.value)))).collect()
    }

    fn probe_command(&self, case: &Case, record: &Record, [x, y]: [u32; 2]) -> String {
        let recalls = record.camera.is_some() || record.exposure.is_some() || !record.overrides.is_empty();
        format!("{} {x},{y}{}{}", case.command("probe"), if recalls { " --as-blessed" } else { "" }, self.flags(case))
    }
}

/// The check of a GPU that is not there.
fn skipped(gpu: &Renderer) -> Option<Check> {
    (gpu.backend() != Backend::Gpu)
        .then(|| Check::new(Judge::GPU.path, Status::Skipped, gpu.fallback_reason().map(Into::into)))
}
