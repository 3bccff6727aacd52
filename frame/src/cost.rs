//! A rough guess of how long the CPU path takes for a frame.

use std::time::Duration;

use shared_math::effects::ScreenEffect;
use shared_math::fog::FogMethod;

use crate::{FilterKind, Frame, Pass, PassKind};

/// In nanoseconds. These and the next are rounded from the tables of `docs/performance.md`.
const PER_TRIANGLE: f64 = 30.0;

impl Frame {
    /// The time of all threads together. It may be off several times over, and more with users' code.
    pub fn cpu_time(&self) -> Duration {
        let pixels = |size: [u32; 2]| f64::from(size[0]) * f64::from(size[1]);
        let nanoseconds = |pass: &Pass| match &pass.kind {
            PassKind::Raster(raster) => {
                let shading = if raster.target.is_shaded() { pixels(self.size) * per_shaded_pixel(pass) } else { 0.0 };
                shading + self.most_triangles(raster.draws) as f64 * PER_TRIANGLE
            }
            PassKind::Filter(filter) => pixels(filter.size) * per_filtered_pixel(filter.kind),
            PassKind::Pipeline(pipeline) => pixels(pipeline.size) * 1500.0,
            PassKind::Trace(_) => {
                pixels(self.size) * self.sample_plan().map_or(0.0, |(_, samples)| f64::from(samples)) * 500.0
            }
            _ => 0.0,
        };
        Duration::from_nanos(self.passes.iter().map(nanoseconds).sum::<f64>() as u64)
    }
}

fn per_shaded_pixel(pass: &Pass) -> f64 {
    let lighting = pass.features.lighting;
    let parts = [
        (true, 50.0),
        (lighting.lights.rays.punctual, 100.0),
        (lighting.lights.rays.area, 2000.0),
        (lighting.fog == Some(FogMethod::March), 1200.0),
        (pass.features.user_code.has_wgsl, 200.0),
    ];
    parts.iter().filter(|(is_there, _)| *is_there).map(|(_, time)| time).sum()
}

fn per_filtered_pixel(kind: FilterKind) -> f64 {
    match kind {
        FilterKind::Effect(ScreenEffect::Ssgi | ScreenEffect::EnvironmentShadows) | FilterKind::TraceFloor => 500.0,
        FilterKind::Effect(_) | FilterKind::LightFroxels => 100.0,
        _ => 10.0,
    }
}
