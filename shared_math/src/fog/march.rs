//! Lighting the fog along each fragment's own ray.
//!
//! Each light gets its own steps, which shorten near it, and a step that the edge of a shadow or a cone crosses is
//! subdivided. So no dither is needed. Shafts that are thinner than half a step can still alias.

use lanes::prelude::*;

use super::{GROWTH, Ray, STRETCH, arriving};
use crate::lights::punctual::{Light, ShadowFlags};
use crate::shadowing::Shadowing;

/// The fewest steps along a whole ray.
const STEPS: f32 = 48.0;
/// The widest and the narrowest angle, in radians, that a step is held to as its light sees it.
const ANGLES: [f32; 2] = [0.25, 0.01];
/// Where the light changes by more than this over half a step, it is sampled at so many points.
const EDGE: f32 = 0.05;
const POINTS_AT_EDGE: i32 = 8;

/// The state at the end of a step.
#[derive(Clone, Copy, Value)]
struct Marched<F: Real> {
    distance: F,
    opacity: F,
    arriving: Vec3<F>,
    sum: Vec3<F>,
}

/// The in-scattered light up to a distance, weighted by the opacity that each step adds, with the total weight in w.
#[kernel]
pub(super) fn march<F: Real>(shadowing: &Shadowing<'_, '_, '_, F::Memory>, ray: &Ray<F>, distance: F) -> Vec4<F> {
    let lights = shadowing.lights;
    // Each step is longer than the last by this share.
    let growth = ray.progress_at(distance) * (GROWTH * std::f32::consts::LN_2 / STEPS);
    let sum = repeat(lights.all::<F>().count, Vec3::all(0.0), |index, sum| {
        let light = lights.get::<F>(index);
        when_uniform(!light.area, sum, || {
            let span = within_range(ray, light, distance);
            when(span.x.less(span.y), sum, || {
                sum + Vec3::splat(light.intensity) * march_light(shadowing, ray, index, span, growth)
            })
        })
    });
    sum.extend(ray.opacity(distance))
}

/// The part of a ray, up to a distance, that a light's range reaches.
#[kernel]
fn within_range<F: Real>(ray: &Ray<F>, light: Light<Uniform<F>>, distance: F) -> Vec2<F> {
    when_uniform(!light.directional & light.inverse_range_squared.greater(0.0), vec2(F::from(0.0), distance), || {
        let (closest, gap_squared) = ray.closest_to(light);
        let half = (F::splat(light.inverse_range_squared.inverse()) - gap_squared).at_least(0.0).sqrt();
        vec2((closest - half).at_least(0.0), (closest + half).at_most(distance))
    })
}

#[kernel]
fn march_light<F: Real>(
    shadowing: &Shadowing<'_, '_, '_, F::Memory>,
    ray: &Ray<F>,
    index: Int<Uniform<F>>,
    span: Vec2<F>,
    growth: F,
) -> Vec3<F> {
    let light = shadowing.lights.get::<F>(index);
    let is_lit = span.x.less(span.y);
    let sample = |active, distance| arriving(shadowing, active, index, ray.at(distance));
    let first = Marched {
        distance: span.x,
        opacity: ray.opacity(span.x),
        arriving: sample(is_lit, span.x),
        ..Marched::zeroed()
    };
    let last = repeat_while(
        first,
        |near| near.distance.less(span.y),
        |near: Marched<F>, active| {
            let longest = (near.distance + F::splat(ray.fog.distance * (1.0 / STRETCH))) * growth;
            let length =
                when_uniform(!light.directional, longest, || longest.at_most(step_near(light, ray.at(near.distance))));
            // The least step ends the march, however near it passes to a lamp.
            let length = length.at_least(longest * (1.0 / 64.0)).at_least(span.y * 1e-5);
            let step = vec2(near.distance, (near.distance + length).at_most(span.y));
            let arriving = sample(active, step.y);
            let straight = (near.arriving + arriving) * F::from(0.5);
            let middle = when_uniform(light.shadows.has(ShadowFlags::all()), straight, || {
                sample(active, (step.x + step.y) * 0.5)
            });
            let changes = |end: Vec3<F>| (middle - end).map(|change| change.abs()).greatest().greater(EDGE);
            let is_edge = active & (changes(near.arriving) | changes(arriving));
            let mean = when(is_edge, (straight + middle) * F::from(0.5), || {
                let share = 1.0 / POINTS_AT_EDGE as f32;
                repeat(POINTS_AT_EDGE.into(), Vec3::all(0.0), |point, mean| {
                    let along = F::splat((point.to_real() + 0.5) * share);
                    mean + sample(is_edge, step.x.mix(step.y, along)) * F::from(share)
                })
            });
            let opacity = ray.opacity(step.y);
            let weight = ray.spread(light, step, longest * (1.0 / 64.0)) * (opacity - near.opacity).at_least(0.0);
            Marched { distance: step.y, opacity, arriving, sum: near.sum + mean * weight }
        },
    );
    last.sum
}

/// The longest step from a point that resolves a lamp's glow, and cannot leap over its cone.
#[kernel]
fn step_near<F: Real>(light: Light<Uniform<F>>, position: Vec3<F>) -> F {
    let offset = Vec3::splat(light.position) - position;
    let distance = offset.dot(offset).at_least(1e-24).sqrt();
    let angle = when_uniform(light.cone.x.greater(0.0), F::from(ANGLES[0]), || {
        let cosines = vec2(offset.dot(Vec3::splat(light.backward)) / distance, F::splat(-light.cone.y / light.cone.x));
        let sines = cosines.map(|cosine| cosine.squared().complement().at_least(0.0).sqrt());
        // The sine of the angle by which the point is outside the cone, or else a quarter of the cone's own.
        sines.cross(cosines).at_least(sines.y * 0.25).within(ANGLES[1], ANGLES[0])
    });
    distance * angle
}
