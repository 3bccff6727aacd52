//! Reflections: the ray that a pixel sends, and following it on screen.
//!
//! A result is premultiplied by its w, which is the share of the environment that it takes the place of.

use lanes::elementary::{cosine_of_turns, sine_of_turns};
use lanes::prelude::*;

use super::march::{MarchSettings, march};
use crate::g_buffer::{GBuffer, GBufferSample, Reach, around, fade_out};
use crate::noise::{dither, golden_fraction};
use crate::records::Records;

const MARCH: MarchSettings = MarchSettings { steps: 64, halvings: 6, thickness: 0.02 };
/// Up to this roughness a surface reflects like a mirror.
pub const MIRROR: f32 = 0.05;
/// Reflections fade over this share of the picture's height at its edges.
const EDGE: f32 = 0.06;

/// A pixel's reflected ray, and the weight that its roughness leaves. Sixteen neighbours sample GGX between them.
#[kernel]
pub fn reflected<F: Real>(
    g_buffer: &GBuffer<'_, F>,
    settings: Reach<Uniform<F>>,
    own: GBufferSample<F>,
    [x, y]: [Int<F>; 2],
) -> (Vec3<F>, F) {
    let (order, to_eye) = (dither(x, y), g_buffer.to_eye(own.position));
    // The lobe's last fifth is far too wide for so few rays.
    let (spread, turns) = ((order.to_real() + 0.5) * (0.8 / 16.0), golden_fraction(order));
    let tangent = (own.roughness - MIRROR).at_least(0.0).squared() * (spread / spread.complement()).sqrt();
    let facet =
        around(own.normal, vec3(tangent * cosine_of_turns(turns), tangent * sine_of_turns(turns), F::from(1.0)));
    let direction = to_eye.mirrored(facet.normalized());
    let direction = direction - own.normal * (direction.dot(own.normal).at_most(0.0) * 2.0);
    let weight = fade_out(own.roughness, F::splat(settings.max_roughness)) * F::splat(settings.intensity);
    (direction, own.position.z.greater(0.0).then_real(weight))
}

/// What a pixel reflects of the lit picture, for the [`Reach`] at `row`.
#[kernel]
pub fn ssr<F: Real>(records: &Records<'_, F::Memory>, row: Int<Uniform<F>>, pixel: [Int<F>; 2]) -> Vec4<F> {
    let (settings, g_buffer): (Reach<Uniform<F>>, _) = (records.get::<F, _>(row), GBuffer::<F>::new(records));
    let (own, reach) = (g_buffer.at(pixel[0], pixel[1]), F::splat(settings.distance));
    let (direction, weight) = reflected(&g_buffer, settings, own, pixel);
    let hit = march(&g_buffer, weight.greater(0.0), [own.position, direction], [reach, F::from(1.0)], MARCH);
    when(hit.found, Vec4::all(0.0), || {
        let centre = Vec2::<F>::splat(g_buffer.screen.centre);
        let inside = (centre - (hit.place - centre).map(|axis| axis.abs())) * (centre.y * (2.0 * EDGE)).inverse();
        let weight = weight * inside.x.at_most(inside.y).saturate() * fade_out(hit.distance, reach);
        let lit = g_buffer.plane(records, g_buffer.screen.lit);
        lit.at(hit.place.x.floor().to_int(), hit.place.y.floor().to_int()).xyz().extend(1.0) * weight
    })
}
