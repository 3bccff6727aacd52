//! The jobs that compute the quads of particles and lines.

use lanes::prelude::*;
use scene::narrow::{int, real, vector};
use scene::settings::{EmitterSettings, Line};
use shared_math::geometry::sprites::{Emitter, SPRITE_STRIDE, Stroke, Strokes};

use crate::JobKind;
use crate::plan::Plan;
use crate::store::Store;

/// Adds a job for an emitter at the scene's time, and returns the handle of its vertices.
pub(super) fn particles(plan: Plan, settings: &EmitterSettings, store: &mut Store) -> Int<f32> {
    let (camera, time, count) = (&plan.scene.camera, plan.scene.settings.image.time, settings.count());
    let (newest, (across, along)) = ((time * settings.rate).floor(), settings.direction.any_orthonormal_pair());
    let row = store.push(Emitter {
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
    store.compute(JobKind::Emit, row, count, 4 * count * SPRITE_STRIDE)
}

/// Adds a job that widens lines, and returns the handle of their vertices, which are relative to the camera.
pub(super) fn strokes(plan: Plan, lines: &[Line], store: &mut Store) -> Int<f32> {
    let camera = &plan.scene.camera;
    let row = store.push(Strokes {
        facing: [camera.right, camera.up].map(vector),
        pixel: real(2.0 * camera.half_height(1.0) / f64::from(plan.size[1])),
        count: int(lines.len()),
    });
    for line in lines {
        let ends = [line.from, line.to].map(|end| vector(end - camera.position));
        store.push(Stroke { ends, width: real(line.width), color: line.color.map(real).into() });
    }
    store.compute(JobKind::Stroke, row, lines.len(), 4 * lines.len() * SPRITE_STRIDE)
}
