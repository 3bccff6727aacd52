//! Checking one case against its golden. Nothing here writes a golden.

use std::path::Path;

use golden::{FileError, Golden, Record};
use scene::frame::{Adjustments, Wanted};

use super::verdict::{Inquiry, cause};
use super::{Case, Judge, Overrides, Trial, shell_word, with_slashes};
use crate::report::{CaseResult, Cause, Check, Status};
use crate::{Backend, Error, Library, Renderer};

pub struct Checker<'a> {
    pub library: &'a Library,
    pub overrides: &'a Overrides,
    pub out: &'a Path,
    /// It draws even when its picture is not checked, because only it finds z-fighting.
    pub cpu: &'a mut Renderer,
    pub checks_cpu: bool,
    /// `None` if no GPU was asked for. One that fell back to the CPU makes its checks skipped ones.
    pub gpu: Option<&'a mut Renderer>,
}

impl Checker<'_> {
    /// Fails only if the GPU does; a bad case is a result like any other.
    pub fn check(&mut self, case: &Case) -> Result<CaseResult, Error> {
        let mut result = CaseResult::new(&case.name, &case.spelling(), &with_slashes(&case.golden()));
        match self.run(case, &mut result) {
            Err(error @ Error::Unavailable(_)) => return Err(error),
            Err(error) => {
                result.next = matches!(error, Error::File(FileError::Corrupt(..))).then(|| case.command("bless"));
                (result.status, result.error) = (Status::Error, Some(error.to_string()));
            }
            Ok(()) => {}
        }
        Ok(result)
    }

    fn run(&mut self, case: &Case, result: &mut CaseResult) -> Result<(), Error> {
        let [cpu_trial, gpu_trial] =
            [Judge::CPU, Judge::GPU].map(|judge| Trial { judge, out: self.out, stem: case.output_stem() });
        self.checks_cpu.then(|| cpu_trial.clear());
        self.gpu.iter().for_each(|_| gpu_trial.clear());
        let (path, golden) = (case.golden(), Golden::read(&case.golden())?);
        let (expected, stored) =
            (golden.as_ref().map(|golden| &golden.picture), golden.as_ref().and_then(|golden| golden.record.as_ref()));
        let (scene, record) = case.load(self.library, stored, self.overrides)?;
        result.warnings = scene.warnings.clone();

        self.cpu.draw(&scene, Wanted { contested: true, ..Wanted::default() }, Adjustments::default())?;
        let (on_cpu, contested) = (self.cpu.take_picture(), &self.cpu.canvas.contested);
        if let fighting @ 1.. = contested.iter().filter(|&&contested| contested).count() {
            result
                .warnings
                .push(format!("{}: {fighting} pixels have z-fighting, and are left out of the GPU's check", case.name));
        }
        if self.checks_cpu {
            let check = cpu_trial.hold((&path, expected), (&on_cpu, Some(&record)), &[])?;
            result.checks.push(Check { device: Some(self.cpu.device()), ..check });
        }
        let mut on_gpu = None;
        match self.gpu.as_deref_mut() {
            Some(gpu) if gpu.backend() == Backend::Gpu => {
                let picture = on_gpu.insert(gpu.render(&scene)?);
                result.warnings.extend(gpu.warnings().iter().map(|warning| format!("{}: {warning}", case.name)));
                let trial = Trial { judge: Judge { tolerance: gpu.tolerance(), ..Judge::GPU }, ..gpu_trial };
                let check = trial.hold((&path, expected), (picture, None), contested)?;
                result.checks.push(Check { device: Some(gpu.device()), ..check });
            }
            Some(absent) => result.checks.push(Check::new(
                Judge::GPU.path,
                Status::Skipped,
                absent.fallback_reason().map(Into::into),
            )),
            None => {}
        }

        result.status = result.checks.iter().map(|check| check.status).max().unwrap_or(Status::Skipped);
        if result.status == Status::Passed {
            return Ok(());
        }
        result.next = Some(case.command("bless") + &self.flags(case));
        let Some(expected) = expected else { return Ok(()) };
        result.changes = stored.map(|stored| stored.changes(&record)).unwrap_or_default();
        let cause = cause(*expected == on_cpu, stored, &result.changes);
        let gpu = self.gpu.as_deref_mut().zip(on_gpu.as_ref()).filter(|_| cause == Cause::GpuDisagrees);
        let verdict = Inquiry { scene: &scene, expected, cpu: (self.cpu, &on_cpu), gpu }.verdict(cause, stored)?;
        result.probe = verdict.worst.map(|pixel| self.probe_command(case, stored, pixel));
        match cause {
            Cause::Upgrade => (result.status, result.next) = (Status::Outdated, Some(case.command("bless --upgrade"))),
            Cause::GpuDisagrees => result.next = result.probe.clone(),
            _ => {}
        }
        result.verdict = Some(verdict);
        Ok(())
    }

    /// This run's overrides, which a command needs to draw the same picture.
    fn flags(&self, case: &Case) -> String {
        let overrides = self.overrides.for_input(&case.input).into_iter();
        overrides.map(|change| format!(" --set {}", shell_word(&format!("{}={}", change.key, change.value)))).collect()
    }

    fn probe_command(&self, case: &Case, stored: Option<&Record>, [x, y]: [u32; 2]) -> String {
        let recalls = stored.is_some_and(|stored| stored.camera.is_some() || !stored.overrides.is_empty());
        format!("{} {x},{y}{}{}", case.command("probe"), if recalls { " --as-blessed" } else { "" }, self.flags(case))
    }
}
