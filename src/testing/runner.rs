//! Checking cases one path at a time, as tests do.

use parking_lot::Mutex;

use crate::report::{CaseResult, Check, Status};
use crate::suite::{Blessing, Case, Checker, GpuTolerance, Judge, Overrides};
use crate::{Backend, Error, Library, Renderer};

/// What the tests of one process share.
pub struct Runner {
    pub library: Library,
    is_blessing: bool,
    cpu: Renderer,
    gpu: Option<Mutex<Renderer>>,
    /// [`Backend::Auto`] takes only hardware.
    pub gpu_backend: Backend,
    pub gpu_tolerance: GpuTolerance,
    /// Whether the GPU's tests are ignored for want of one, which the report then says.
    pub skips_gpu: bool,
}

impl Runner {
    pub fn new(library: Library, is_blessing: bool) -> Result<Self, Error> {
        Ok(Self {
            library,
            is_blessing,
            cpu: Renderer::new(&Backend::Cpu.into())?,
            gpu: None,
            gpu_backend: Backend::Gpu,
            gpu_tolerance: GpuTolerance::Parity,
            skips_gpu: false,
        })
    }

    pub fn check(&mut self, case: &Case, judge: Judge) -> CaseResult {
        self.try_check(case, judge.path == Judge::GPU.path)
            .unwrap_or_else(|error| CaseResult { error: Some(error.to_string()), ..case.result() })
    }

    fn try_check(&mut self, case: &Case, is_gpu: bool) -> Result<CaseResult, Error> {
        if is_gpu && self.gpu.is_none() {
            self.gpu = Some(Renderer::new(&self.gpu_backend.into())?.without_fallback()?.into());
        }
        let gpu = self.gpu.as_ref().filter(|_| is_gpu);
        let overrides = &Overrides::default();
        if self.is_blessing {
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
