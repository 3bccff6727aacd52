//! Checking one case against its golden. Nothing here writes a golden.

use std::path::Path;

use golden::{Golden, difference_picture};
use scene::frame::Wanted;

use super::{Case, CaseResult, Check, Overrides, Status, with_slashes};
use crate::{Backend, Error, Library, Picture, RENDER_REVISION, Renderer, Tolerance, compare};

pub struct Checker<'a> {
    pub library: &'a Library,
    pub overrides: &'a Overrides,
    pub out: &'a Path,
    /// It draws even when its picture is not checked, because only it finds z-fighting.
    pub cpu: Renderer,
    pub checks_cpu: bool,
    /// `None` if no GPU was asked for. One that fell back to the CPU makes its checks skipped ones.
    pub gpu: Option<Renderer>,
}

/// How a path's pictures are named and judged.
struct Judge {
    path: &'static str,
    prefix: &'static str,
    tolerance: Tolerance,
}

const CPU: Judge = Judge { path: "cpu", prefix: "", tolerance: Tolerance::Exact };
const GPU: Judge = Judge { path: "gpu", prefix: "gpu.", tolerance: Tolerance::Parity };

impl Judge {
    fn files(&self, case: &Case) -> [String; 2] {
        ["actual.png", "diff.png"].map(|name| case.output(&format!("{}{name}", self.prefix)))
    }

    fn unjudged(&self, status: Status, message: Option<String>) -> Check {
        Check {
            path: self.path.into(),
            device: None,
            status,
            message,
            comparison: None,
            actual: None,
            difference: None,
        }
    }
}

impl Checker<'_> {
    /// Fails only if the GPU does; a bad case is a result like any other.
    pub fn check(&mut self, case: &Case) -> Result<CaseResult, Error> {
        // What an earlier run left would otherwise pass for this one's.
        [CPU, GPU]
            .iter()
            .flat_map(|judge| judge.files(case))
            .for_each(|file| _ = std::fs::remove_file(self.out.join(file)));
        let mut result = CaseResult {
            name: case.name.clone(),
            golden: with_slashes(&case.golden),
            status: Status::Error,
            error: None,
            checks: Vec::new(),
            changes: Vec::new(),
            warnings: Vec::new(),
            next: None,
        };
        match self.run(case, &mut result) {
            Err(error @ Error::Unavailable(_)) => return Err(error),
            Err(error) => {
                result.next =
                    matches!(error, Error::File(golden::FileError::Corrupt(..))).then(|| case.command("bless"));
                (result.status, result.error) = (Status::Error, Some(error.to_string()));
            }
            Ok(()) => {}
        }
        Ok(result)
    }

    fn run(&mut self, case: &Case, result: &mut CaseResult) -> Result<(), Error> {
        let golden = Golden::read(&case.golden)?;
        let (expected, stored) =
            (golden.as_ref().map(|golden| &golden.picture), golden.as_ref().and_then(|golden| golden.record.as_ref()));
        let (scene, record) = case.load(self.library, stored, self.overrides)?;
        result.warnings = scene.warnings.clone();

        self.cpu.draw(&scene, Wanted { contested: true, ..Wanted::default() })?;
        let (on_cpu, contested) = (self.cpu.take_bytes(&scene), &self.cpu.canvas.contested);
        let fighting = contested.iter().filter(|&&contested| contested).count();
        if fighting > 0 {
            result
                .warnings
                .push(format!("{}: {fighting} pixels have z-fighting, and are left out of the GPU's check", case.name));
        }
        let verdict = Verdict { case, out: self.out, expected };
        if self.checks_cpu {
            result.checks.push(verdict.of(&CPU, &self.cpu, &on_cpu, &[])?);
        }
        match &mut self.gpu {
            Some(gpu) if gpu.backend() == Backend::Gpu => {
                let on_gpu = gpu.render(&scene)?;
                result.checks.push(verdict.of(&GPU, gpu, &on_gpu, contested)?);
            }
            Some(absent) => result.checks.push(GPU.unjudged(Status::Skipped, absent.fallback_reason().map(Into::into))),
            None => {}
        }

        result.status = result.checks.iter().map(|check| check.status).max().unwrap_or(Status::Skipped);
        if result.status != Status::Passed {
            result.changes = stored.map(|stored| stored.changes(&record)).unwrap_or_default();
            let cpu_matches = expected == Some(&on_cpu);
            if !cpu_matches
                && result.changes.is_empty()
                && stored.is_some_and(|stored| stored.revision < RENDER_REVISION)
            {
                result.status = Status::Outdated;
            }
            result.next = Some(match result.status {
                Status::Outdated => case.command("bless --upgrade"),
                _ if cpu_matches => "diptych info".into(),
                _ => case.command("bless"),
            });
        }
        Ok(())
    }
}

struct Verdict<'a> {
    case: &'a Case,
    out: &'a Path,
    expected: Option<&'a Picture>,
}

impl Verdict<'_> {
    /// Judges a picture, and writes it and its difference if it does not pass.
    fn of(&self, judge: &Judge, renderer: &Renderer, actual: &Picture, left_out: &[bool]) -> Result<Check, Error> {
        let golden = self.case.golden.display();
        let mut check = match self.expected.map(|expected| compare(expected, actual, judge.tolerance, left_out)) {
            None => judge.unjudged(Status::Missing, Some(format!("there is no golden at {golden}"))),
            Some(Err(cause)) => {
                judge.unjudged(Status::Failed, Some(format!("{golden} and the picture cannot be compared: {cause}")))
            }
            Some(Ok(comparison)) if comparison.pass => {
                Check { comparison: Some(comparison), ..judge.unjudged(Status::Passed, None) }
            }
            Some(Ok(comparison)) => {
                let message = format!("against {golden}, {}", comparison.reasons.join("; "));
                Check { comparison: Some(comparison), ..judge.unjudged(Status::Failed, Some(message)) }
            }
        };
        check.device = Some(renderer.device());
        if check.status != Status::Passed {
            let [actual_file, difference_file] = judge.files(self.case);
            actual.save(&self.out.join(check.actual.insert(actual_file)))?;
            if let Some(difference) = self.expected.and_then(|expected| difference_picture(expected, actual)) {
                difference.save(&self.out.join(check.difference.insert(difference_file)))?;
            }
        }
        Ok(check)
    }
}
