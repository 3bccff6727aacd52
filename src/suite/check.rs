//! Checking one case against its golden. Nothing here writes a golden.

use std::time::Instant;

use frame::{Adjustments, Outputs};
use golden::{FileError, Golden, Record};
use parking_lot::{Mutex, MutexGuard};

use super::load::CROPPED;
use super::verdict::{Inquiry, Rendering, cause};
use super::{Case, Judge, Loaded, Overrides, Trial, shader_tests};
use crate::budget::within;
use crate::paths::with_slashes;
use crate::report::{CaseResult, Cause, Check, Status, Verdict};
use crate::shell::shell_word;
use crate::{
    Backend, Budget, Comparison, Error, Library, Override, Picture, Renderer, Scene, Tolerance, compare, manifest,
    truth,
};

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
    /// `None` if no GPU was asked for. One that fell back to the CPU makes its checks skipped ones. Checkers take turns
    /// at it.
    pub gpu: Option<&'a Mutex<Renderer>>,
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

impl<'a> Checker<'a> {
    fn gpu(&self) -> Option<MutexGuard<'a, Renderer>> {
        self.gpu.map(|gpu| gpu.lock())
    }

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
        let source = self.library.source();
        if case.is_screenshot() {
            return case.check_screenshot(source, result);
        }
        let start = Instant::now();
        let golden = case.read_golden(source)?;
        let stored = golden.as_ref().and_then(|golden| golden.record.as_ref());
        let loaded = case.load(self.library, stored, self.overrides)?;
        result.warnings = loaded.scene.warnings.clone();
        if loaded.scene.only_tests.is_some() {
            return self.run_only_tests(case, &loaded.scene, golden.is_some(), result);
        }
        let drawn = self.draw(case, loaded, stored, result)?;
        let Drawn { loaded, picture: on_cpu, objection, is_blank } = &drawn;
        let criterion = &case.criterion(source)?;
        let found =
            golden.as_ref().map(|golden| loaded.compare(golden, on_cpu, criterion, source, self.cpu)).transpose()?;
        let cpu_matches = matches!(found, Some(Ok(Comparison { pass: true, .. })));

        let expected = golden.as_ref().map(|golden| &golden.picture);
        let trial = Trial {
            judge: Judge::CPU,
            stem: &case.output_stem(),
            golden: &case.golden(),
            expected,
            objection: objection.as_deref(),
        };
        if self.checks_cpu {
            let check = trial.hold_found(found, on_cpu, Some(&loaded.record))?;
            result.checks.push(Check { device: Some(self.cpu.device()), time: start.elapsed(), ..check });
        }
        // What a budget allows the model, it does not allow the GPU.
        let trial = Trial { expected: if cpu_matches { Some(on_cpu) } else { expected }, ..trial };
        let on_gpu = self.check_gpu(loaded, trial, result)?;
        let has_passed = result.checks.iter().map(|check| check.status).max() == Some(Status::Passed);
        let has_failed_tests = self.run_shader_tests(&loaded.scene, result)?;
        result.moved_from = case.former.as_ref().map(|former| with_slashes(&former.input));
        if let Some(stored) = stored.filter(|_| !has_passed || self.overrides.is_empty()) {
            result.changes = stored.changes(&loaded.record);
            result.file_changes = manifest::changes(&stored.manifest, &loaded.record.manifest);
        }
        if has_passed {
            return Ok(());
        }
        let is_stored = |change| stored.is_some_and(|stored| stored.overrides.contains(change));
        result.is_overridden = !loaded.record.overrides.iter().all(is_stored);
        if case.former.is_some() && cpu_matches {
            result.changes.clear();
            result.next = Some(case.move_command());
            return Ok(());
        }

        let is_cropped = loaded.is_cropped(stored);
        result.warnings.extend(is_cropped.then(|| format!("{}: {CROPPED}", case.name)));
        let blankness = objection.iter().filter(|_| *is_blank && expected != Some(on_cpu));
        result.warnings.extend(blankness.map(|blank| format!("{}: {blank}", case.name)));
        let bless = match case.former {
            Some(_) => case.move_command(),
            None => case.command(if is_cropped { "bless --reframe" } else { "bless" }),
        };
        result.next = (!is_blank).then(|| bless + &self.flags(case));
        let Some(golden) = golden.as_ref().filter(|golden| !is_blank || golden.picture != *on_cpu) else {
            return Ok(());
        };
        let cause = cause(cpu_matches && objection.is_none(), stored, &result.changes);
        let on_gpu = on_gpu.as_ref().filter(|_| cause == Cause::GpuDisagrees);
        self.explain(case, &drawn, golden, on_gpu, cause, result)?;
        match cause {
            Cause::Upgrade if !has_failed_tests => {
                result.status = Status::Outdated;
                result.next = Some(case.command("bless --upgrade"));
            }
            Cause::GpuDisagrees => result.next = result.probe.clone(),
            _ => {}
        }
        if self.seeks_truth
            && let Err(error) = self.add_truth(loaded, trial, &golden.picture, on_gpu.unwrap_or(on_cpu), result)
        {
            result.warnings.push(format!("{}: there is no truth, because {error}", case.name));
        }
        Ok(())
    }

    /// Gives a failure its verdict and its probe: for a sheet, those of the tile that has changed most. `on_gpu` is given
    /// only if it alone disagrees.
    fn explain(
        &mut self,
        case: &Case,
        Drawn { loaded, picture: on_cpu, .. }: &Drawn,
        golden: &Golden,
        on_gpu: Option<&Picture>,
        cause: Cause,
        result: &mut CaseResult,
    ) -> Result<(), Error> {
        let mut inquire = |scene: &Scene, expected: &Picture, on_cpu: &Picture, on_gpu: Option<&Picture>| {
            let mut gpu = on_gpu.and_then(|_| self.gpu());
            let gpu = gpu.as_deref_mut().zip(on_gpu).map(|(renderer, picture)| Rendering { renderer, picture });
            let cpu = Rendering { renderer: self.cpu, picture: on_cpu };
            Inquiry { scene, expected: if on_gpu.is_some() { on_cpu } else { expected }, cpu, gpu }
                .verdict(cause, golden.record.as_ref())
        };
        let Some(shots) = &loaded.shots else {
            let verdict = inquire(&loaded.scene, &golden.picture, on_cpu, on_gpu)?;
            result.probe = verdict.worst.map(|pixel| self.probe_command(case, &loaded.record, pixel));
            result.verdict = Some(verdict);
            return Ok(());
        };
        let old = loaded.golden_sheet(golden);
        let new = loaded.sheet(on_cpu);
        let of_gpu = on_gpu.map(|picture| loaded.sheet(picture));
        let index = of_gpu.map_or_else(|| old.most_changed(new), |of_gpu| new.most_changed(of_gpu)).unwrap_or(0);
        let shot = &shots.all[index];
        let Some(tile) = new.tile(&shot.record) else { return Ok(()) };
        let [old, of_gpu] = [Some(old), of_gpu].map(|sheet| sheet?.tile(&shot.record));
        let scene = shots.scene(shot)?;
        let verdict = inquire(&scene, old.as_ref().unwrap_or(&tile), &tile, of_gpu.as_ref())?;
        result.probe = verdict.worst.map(|[x, y]| {
            let camera = shot
                .record
                .camera
                .map(|[position, target]| format!("{{ position = {position:?}, target = {target:?} }}"));
            let own = shot.keys.iter().filter(|key| camera.is_none() || key.key != "camera").cloned();
            let stops = loaded.record.exposure.map(|stops| Override::new("image.exposure", stops));
            let keys = own.chain(camera.iter().map(|camera| Override::new("camera", camera))).chain(stops);
            format!("{} {x},{y}{}", case.in_variant("").command("probe"), set_flags(keys))
        });
        result.verdict = Some(Verdict { worst: verdict.worst.map(|pixel| new.pixel(index, pixel)), ..verdict });
        Ok(())
    }

    /// It changes no status.
    fn add_truth(
        &mut self,
        Loaded { scene, shots, .. }: &Loaded,
        trial: Trial,
        golden: &Picture,
        actual: &Picture,
        result: &mut CaseResult,
    ) -> Result<(), Error> {
        let Some(check) = result.checks.iter_mut().find(|check| check.expected.is_some()) else { return Ok(()) };
        if shots.is_some() {
            return Err(Error::Usage("it is a contact sheet".into()));
        }
        truth::check_traceable(scene)?;
        compare(golden, actual, Tolerance::Exact, &[]).map_err(|cause| Error::Usage(cause.to_string()))?;
        let mut gpu = self.gpu().filter(|gpu| gpu.is_on_hardware());
        let (verdict, picture) = truth::judge(gpu.as_deref_mut().unwrap_or(self.cpu), scene, golden, actual)?;
        let judge = if check.path == Judge::GPU.path { Judge::GPU } else { Judge::CPU };
        check.truth = Some(Trial { judge, ..trial }.keep(check, "truth", &picture, None)?);
        result.truth = Some(verdict);
        Ok(())
    }

    /// Adds the unit tests to each check, and gives the case its status. Returns whether any test has failed.
    fn run_shader_tests(&mut self, scene: &Scene, result: &mut CaseResult) -> Result<bool, Error> {
        for check in &mut result.checks {
            let mut gpu = (check.path == Judge::GPU.path).then(|| self.gpu()).flatten();
            shader_tests::add_to(check, gpu.as_deref_mut().unwrap_or(self.cpu), scene)?;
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
            .extend(self.gpu().as_deref().map(|gpu| skipped(gpu).unwrap_or_else(|| passed(Judge::GPU.path, gpu))));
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
        let picture = loaded.picture(|scene| {
            let (picture, warnings) = draw_on_cpu(self.cpu, scene, &case.name)?;
            // Any one of a sheet's tiles says enough.
            if result.warnings.len() == loaded.scene.warnings.len() {
                result.warnings.extend(warnings);
            }
            Ok(picture)
        })?;
        let blank = if is_as_blessed { None } else { loaded.refusal(self.cpu, &picture)? };
        let moved = case
            .former
            .as_ref()
            .map(|former| format!("the pixels match, but its golden is still {}", former.golden.display()));
        let unanchored = loaded.fitted_anew(stored).map(|what| {
            format!("the pixels match, but only with a newly fitted {what}, which would hide a change of the scene")
        });
        let outgrown = loaded
            .has_outgrown(stored)
            .then(|| "the pixels match, but the scene has grown out of the stored view".into());
        Ok(Drawn { loaded, picture, is_blank: blank.is_some(), objection: blank.or(unanchored).or(moved).or(outgrown) })
    }

    /// Returns the GPU's picture, if it drew one.
    fn check_gpu(&mut self, loaded: &Loaded, trial: Trial, result: &mut CaseResult) -> Result<Option<Picture>, Error> {
        let compile = self.gpu().map(|mut gpu| gpu.compilation(&loaded.scene)).transpose()?;
        // That takes far longer than drawing does, and others can draw meanwhile.
        compile.flatten().into_iter().for_each(|compile| compile());
        let Some(mut gpu) = self.gpu() else { return Ok(None) };
        if let Some(check) = skipped(&gpu) {
            result.checks.push(check);
            return Ok(None);
        }
        let start = Instant::now();
        let picture = loaded.picture(|scene| gpu.render(scene))?;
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
        set_flags(self.overrides.for_input(&case.input))
    }

    fn probe_command(&self, case: &Case, record: &Record, [x, y]: [u32; 2]) -> String {
        let recalls = record.camera.is_some() || record.exposure.is_some() || !record.overrides.is_empty();
        format!("{} {x},{y}{}{}", case.command("probe"), if recalls { " --as-blessed" } else { "" }, self.flags(case))
    }
}

fn set_flags(overrides: impl IntoIterator<Item = Override>) -> String {
    overrides
        .into_iter()
        .map(|change| format!(" --set {}", shell_word(&format!("{}={}", change.key, change.value))))
        .collect()
}

/// A scene's picture, and the warnings of NaN and z-fighting in it.
fn draw_on_cpu(cpu: &mut Renderer, scene: &Scene, name: &str) -> Result<(Picture, Vec<String>), Error> {
    cpu.draw(scene, Outputs { z_fighting: true, ..Outputs::default() }, Adjustments::default())?;
    let mut warnings = Vec::from_iter(cpu.canvas.findings.nan.iter().map(|nan| format!("{name}: {nan}")));
    let z_fighting = &cpu.canvas.z_fighting;
    let fighting = z_fighting.iter().filter(|&&is_fighting| is_fighting).count();
    if fighting >= FIGHTING_PIXELS && fighting as f64 >= FIGHTING_SHARE * z_fighting.len() as f64 {
        warnings.push(format!("{name}: {fighting} pixels have z-fighting, which the order of drawing decides"));
    }
    Ok((cpu.take_picture(), warnings))
}

/// The check of a GPU that is not there.
fn skipped(gpu: &Renderer) -> Option<Check> {
    (gpu.backend() != Backend::Gpu)
        .then(|| Check::new(Judge::GPU.path, Status::Skipped, gpu.fallback_reason().map(Into::into)))
}
