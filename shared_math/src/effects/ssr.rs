//! Screen-space reflections: following each pixel's reflected ray through the G-buffer.

use lanes::prelude::*;

use super::march::{MarchSettings, march};
use super::reflection::{Reflection, reflect};
use super::sky_rays::RAYS;
use crate::g_buffer::{GBuffer, fade_out};
use crate::noise::golden_fraction;
use crate::records::Records;

/// Of all a pixel's rays together.
const STEPS: i32 = 64;
/// Reflections fade over this share of the picture's height at its edges.
const EDGE: f32 = 0.06;

/// The settings of screen-space reflections.
#[derive(Clone, Copy, Value)]
pub struct Ssr<F: Real> {
    /// The settings shared with ray-traced reflections.
    pub reflection: Reflection<F>,
    /// The lit picture of the opaque surfaces.
    pub lit: BufferHandle<F>,
    /// The G-buffer of the faces that face away.
    pub backs: BufferHandle<F>,
}

/// What a pixel reflects of the lit picture, for the [`Ssr`] at `row`.
#[kernel]
pub fn ssr<F: Real>(records: &Records<'_, F::Memory>, row: Int<Uniform<F>>, pixel: [Int<F>; 2]) -> Vec4<F> {
    let settings: Ssr<Uniform<F>> = records.get::<F, _>(row);
    let g_buffer = GBuffer::<F>::new(records);
    let backs = g_buffer.other(records, settings.backs);
    let max_distance = F::splat(settings.reflection.max_distance);
    reflect(records, settings.reflection, pixel, 1, None, |active, ray| {
        let (steps, jitter) = ray
            .is_alone
            .select((Int::from(STEPS), F::from(1.0)), (Int::from(STEPS / RAYS), golden_fraction(ray.index * 7 + 3)));
        let cone = ray.from.roughness.squared() * 0.1;
        let steps = MarchSettings { steps, jitter, max_distance, cone };
        let hit = march([&g_buffer, &backs], active, [ray.from.position, ray.direction], steps);
        when(hit.found, Vec4::all(0.0), || {
            let centre = Vec2::<F>::splat(g_buffer.screen.centre);
            let inside = (centre - (hit.place - centre).map(|axis| axis.abs())) * (centre.y * (2.0 * EDGE)).inverse();
            let weight = inside.x.at_most(inside.y).saturate() * fade_out(hit.distance, max_distance);
            let lit = g_buffer.target(records, settings.lit);
            lit.under(hit.place).0.xyz().extend(1.0) * weight
        })
    })
}
