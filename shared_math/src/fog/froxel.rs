//! Lighting the fog once, in a grid over the view.

use lanes::elementary::divide;
use lanes::prelude::*;

use super::{Ray, arriving};
use crate::g_buffer::GBuffer;
use crate::lights::cluster::for_each_light;
use crate::records::Records;
use crate::render_target::{Hdr, RenderTarget, pixel_centre};
use crate::shadowing::Shadowing;

/// Froxels across, down and in depth. Their render target stacks the depth slices vertically.
pub const FROXELS: [i32; 3] = [80, 45, 64];
const LAST_SLICE: f32 = (FROXELS[2] - 1) as f32;
/// Along each froxel.
const SAMPLES: i32 = 4;

#[kernel]
fn froxel_target<F: Real>(handle: BufferHandle<F>) -> RenderTarget<F> {
    RenderTarget { handle, size: [FROXELS[0].into(), (FROXELS[1] * FROXELS[2]).into()] }
}

/// The scale from pixels to froxel columns and rows.
#[kernel]
fn froxel_scale<F: Real>(records: &Records<'_, F::Memory>) -> Vec2<F> {
    let centre = GBuffer::<F>::new(records).screen.centre;
    Vec2::splat(vec2(centre.x.inverse() * (FROXELS[0] as f32 / 2.0), centre.y.inverse() * (FROXELS[1] as f32 / 2.0)))
}

/// The weighted in-scattered light of one froxel, with the weight in w.
#[kernel]
pub fn light_froxel<F: Real>(shadowing: &Shadowing<'_, '_, '_, F::Memory>, [x, y]: [Int<F>; 2]) -> Vec4<F> {
    let (slice, line) = divide(y, FROXELS[1].into());
    let ray = Ray::at_pixel(
        &shadowing.lights.records,
        pixel_centre(x, line) * froxel_scale::<F>(&shadowing.lights.records).map(|axis| axis.inverse()),
    );
    let span = vec2(slice.to_real(), slice.to_real() + 1.0) * F::from(1.0 / FROXELS[2] as f32);
    let start = ray.distance_at(span.x);
    let (sum, ..) = repeat(SAMPLES.into(), (Vec4::all(0.0), start, ray.opacity(start)), |step, (sum, near, before)| {
        let far = ray.distance_at(span.x.mix(span.y, F::splat((step + 1).to_real() * (1.0 / SAMPLES as f32))));
        let after = ray.opacity(far);
        (sum + scattered(shadowing, &ray, vec2(near, far)).extend(1.0) * (after - before).at_least(0.0), far, after)
    });
    sum
}

/// The mean of the light that is scattered towards the eye over a step.
#[kernel]
fn scattered<F: Real>(shadowing: &Shadowing<'_, '_, '_, F::Memory>, ray: &Ray<F>, step: Vec2<F>) -> Vec3<F> {
    let lights = shadowing.lights;
    let position = ray.at((step.x + step.y) * 0.5);
    for_each_light(lights, true.into(), position, lights.all::<F>(), Vec3::all(0.0), |index, active, sum| {
        let light = lights.get::<F>(index);
        when_uniform(!light.area, sum, || {
            // A lamp is at least half a step from the ray, or it would show as its froxel.
            let spread = ray.spread(light, step, (step.y - step.x) * 0.5);
            sum + Vec3::splat(light.intensity) * arriving(shadowing, active, index, position) * spread
        })
    })
}

/// Prefix-sums the froxels along depth. The record at `row` is the handle of [`light_froxel`]'s output.
#[kernel]
pub fn sum_froxels<F: Real>(records: &Records<'_, F::Memory>, row: Int<Uniform<F>>, [x, y]: [Int<F>; 2]) -> Vec4<F> {
    let source = Hdr::<F>::open(records, froxel_target(records.get::<F, BufferHandle<Uniform<F>>>(row)));
    let start = (y, Vec4::all(0.0));
    repeat_while(start, |(line, _)| line.greater(-1), |(line, sum), _| (line - FROXELS[1], sum + source.at(x, line))).1
}

/// The weighted light up to a distance along the ray through a pixel position, with the weight in w.
#[kernel]
pub(super) fn look_up<F: Real>(records: &Records<'_, F::Memory>, ray: &Ray<F>, place: Vec2<F>, distance: F) -> Vec4<F> {
    let froxels = Hdr::<F>::open(records, froxel_target(ray.fog.froxels));
    let cell = place * froxel_scale(records);
    let line = cell.y.within(0.5, FROXELS[1] as f32 - 0.5);
    let slice = (ray.progress_at(distance) * FROXELS[2] as f32 - 1.0).within(0.0, LAST_SLICE);
    let nearer = slice.floor().at_most(LAST_SLICE - 1.0);
    let [near, far] = each(|step| froxels.sample(vec2(cell.x, line + (nearer + step as f32) * FROXELS[1] as f32)));
    near.mix(far, slice - nearer)
}
