//! What users' shaders need besides a frame: handing them to the driver, and finding their faults.

use assets::threads::on_pool;
use frame::{Adjustments, Outputs, PassKind};

use crate::{Error, Renderer, Scene};

impl Renderer {
    /// The driver's picture of the passes takes the place of the CPU path's.
    pub(crate) fn run_natively(&mut self, wanted: Outputs) -> Result<(), Error> {
        let Self { gpu, cpu, frame, canvas, .. } = self;
        on_pool(|| cpu.render(frame, wanted, canvas));
        let Some(gpu) = gpu.as_mut().filter(|_| canvas.findings.endless_loop.is_none()) else { return Ok(()) };
        if let Some((target, pixels)) = gpu.render_native(frame, &cpu.pools(frame))? {
            on_pool(|| cpu.present_with(frame, target, pixels, canvas));
            canvas.is_native = true;
        }
        Ok(())
    }

    /// A GPU says only that a shader has gone wrong. The CPU path, which computes the same, finds out where.
    pub(crate) fn diagnose(&mut self, scene: &Scene, adjustments: Adjustments) -> Result<(), Error> {
        let adjustments = Adjustments { samplers: None, ..adjustments };
        let (_, canvas) = self.draw_aside(scene, adjustments, Outputs::default(), |_| {})?;
        self.canvas.findings.endless_loop = canvas.findings.endless_loop;
        self.canvas.findings.nan = canvas.findings.nan;
        Ok(())
    }

    /// What of the last picture was not the driver's, though that was asked for.
    pub(crate) fn native_warning(&self) -> Option<&'static str> {
        let has_raster = self.frame.passes.iter().any(|pass| matches!(pass.kind, PassKind::Raster(_)));
        match self.canvas.is_native {
            _ if !self.wants_native || self.gpu.is_none() => None,
            true => has_raster.then_some(
                "only the `[[pass]]` tables are handed to the driver; the CPU path drew what they read of the scene",
            ),
            false => self
                .frame
                .features
                .user_code
                .has_wgsl
                .then_some("only a `[[pass]]` can be handed to the driver, not a material or an effect"),
        }
    }
}
