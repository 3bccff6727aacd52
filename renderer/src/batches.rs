//! Tracing a picture's samples in batches, to report progress or to show it as it clears.

use std::sync::Arc;
use std::time::Duration;

use frame::{Adjustments, Findings, Frame, Outputs, Sums};
use web_time::Instant;

use crate::gpu::Gpu;
use crate::{Error, Renderer, Scene};

/// How long a batch should take. Each one ends with a wait for the slowest path.
const BATCH: Duration = Duration::from_secs(1);

impl Renderer {
    /// Has `report(done, total)` called about once a second while the path tracer draws, with the samples of each pixel.
    /// That changes no picture.
    pub fn on_progress(&mut self, report: impl Fn(u32, u32) + Send + Sync + 'static) {
        self.progress = Some(Arc::new(report));
    }

    /// Traces on from `sums` until each pixel has had so many samples, and leaves the picture in the canvas. The scene
    /// must be the one that gave them.
    #[doc(hidden)]
    pub fn refine(
        &mut self,
        scene: &Scene,
        adjustments: Adjustments,
        sums: &mut Sums,
        samples: u32,
    ) -> Result<(), Error> {
        let resume = |frame: &mut Frame| frame.resume(sums, samples);
        self.draw_changed(scene, Outputs { sums: true, ..Outputs::default() }, adjustments, &resume)?;
        *sums = self.take_sums(samples);
        Ok(())
    }

    fn take_sums(&mut self, samples: u32) -> Sums {
        Sums { samples, pixels: std::mem::take(&mut self.canvas.sums).into() }
    }

    /// Whether it draws on a GPU that is not emulated.
    #[doc(hidden)]
    pub fn is_on_hardware(&self) -> bool {
        self.gpu.as_ref().is_some_and(Gpu::is_hardware)
    }

    /// Runs the frame, in batches if anyone wants to hear of them.
    pub(crate) fn run_in_batches(&mut self, wanted: Outputs) -> Result<(), Error> {
        let plan = self.frame.sample_plan().filter(|(sums, total)| sums.samples < *total);
        let Some(((mut sums, total), report)) = plan.zip(self.progress.clone()) else { return self.run_frame(wanted) };
        let mut batch = 1;
        let mut earlier = Findings::default();
        loop {
            let samples = total.min(sums.samples + batch);
            let start = Instant::now();
            self.frame.resume(&sums, samples);
            self.run_frame(Outputs { sums: wanted.sums || samples < total, ..wanted })?;
            let findings = &mut self.canvas.findings;
            findings.nan = earlier.nan.or(findings.nan.take());
            findings.is_suspect |= earlier.is_suspect;
            earlier = findings.clone();
            report(samples, total);
            if samples == total || earlier.endless_loop.is_some() {
                return Ok(());
            }
            sums = self.take_sums(samples);
            batch =
                (f64::from(batch) * BATCH.div_duration_f64(start.elapsed()).min(32.0)).clamp(1.0, total.into()) as u32;
        }
    }
}
