//! The jobs that compute the quads of particles and lines.

use scene::narrow::{int, real, vector};
use scene::settings::{EmitterSettings, Line};
use shared_math::geometry::sprites::{Emitter, SPRITE_STRIDE, Stroke, Strokes};

use crate::JobKind;
use crate::builder::FrameBuilder;
use crate::job::Job;
use crate::plan::Plan;

/// The job that computes an emitter's quads at the scene's time.
pub fn particles(plan: Plan, settings: &EmitterSettings, builder: &mut FrameBuilder) -> Job {
    let camera = &plan.scene.camera;
    let time = plan.scene.settings.image.time;
    let count = settings.count();
    let newest = (time * settings.rate).floor();
    let (across, along) = settings.direction.any_orthonormal_pair();
    let row = builder.push(Emitter {
        axes: [across, along, settings.direction].map(vector),
        spread: real(1.0 - libm::cos(settings.spread)),
        speed: settings.speed.map(real).into(),
        lifetime: settings.lifetime.map(real).into(),
        size: settings.size.map(real).into(),
        colors: settings.colors.map(|color| color.map(real).into()),
        gravity: vector(settings.gravity),
        interval: real(1.0 / settings.rate),
        facing: [camera.right, camera.up].map(vector),
        newest_age: real((time - newest / settings.rate).max(0.0)),
        newest: (newest as i64 as i32).into(),
        seed: settings.seed.cast_signed().into(),
        born: int((newest + 1.0).clamp(0.0, count as f64) as usize),
        count: int(count),
    });
    builder.job(JobKind::Emit, row, count, 4 * count * SPRITE_STRIDE)
}

/// The job that widens lines into quads, whose vertices are relative to the camera.
pub fn strokes(plan: Plan, lines: &[Line], builder: &mut FrameBuilder) -> Job {
    let camera = &plan.scene.camera;
    let pixel = camera.pixel_size(plan.size);
    let row = builder.push(Strokes {
        facing: [camera.right * (pixel.x / pixel.y), camera.up].map(vector),
        pixel: real(pixel.y),
        count: int(lines.len()),
    });
    for line in lines {
        let ends = [line.from, line.to].map(|end| vector(end - camera.position));
        builder.push(Stroke { ends, width: real(line.width), color: line.color.map(real).into() });
    }
    builder.job(JobKind::Stroke, row, lines.len(), 4 * lines.len() * SPRITE_STRIDE)
}
