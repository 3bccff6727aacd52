//! Screen-space reflections: following each pixel's reflected ray through the G-buffer.

use lanes::prelude::*;

use super::march::{MarchSettings, march};
use super::reflection::{Reflection, reflected_ray};
use crate::g_buffer::{GBuffer, fade_out};
use crate::records::Records;

const MARCH: MarchSettings = MarchSettings { steps: 64, halvings: 6, thickness: 0.02 };
/// Reflections fade over this share of the picture's height at its edges.
const EDGE: f32 = 0.06;

/// The settings of screen-space reflections.
#[derive(Clone, Copy, Value)]
pub struct Ssr<F: Real> {
    /// The settings shared with ray-traced reflections.
    pub reflection: Reflection<F>,
    /// The lit picture of the opaque surfaces.
    pub lit: BufferHandle<F>,
}

/// What a pixel reflects of the lit picture, for the [`Ssr`] at `row`.
#[kernel]
pub fn ssr<F: Real>(records: &Records<'_, F::Memory>, row: Int<Uniform<F>>, pixel: [Int<F>; 2]) -> Vec4<F> {
    let settings: Ssr<Uniform<F>> = records.get::<F, _>(row);
    let g_buffer = GBuffer::<F>::new(records);
    let own = g_buffer.at(pixel[0], pixel[1]);
    let max_distance = F::splat(settings.reflection.max_distance);
    let (direction, weight) = reflected_ray(&g_buffer, settings.reflection, own, pixel);
    let hit = march(&g_buffer, weight.greater(0.0), [own.position, direction], [max_distance, F::from(1.0)], MARCH);
    when(hit.found, Vec4::all(0.0), || {
        let centre = Vec2::<F>::splat(g_buffer.screen.centre);
        let inside = (centre - (hit.place - centre).map(|axis| axis.abs())) * (centre.y * (2.0 * EDGE)).inverse();
        let weight = weight * inside.x.at_most(inside.y).saturate() * fade_out(hit.distance, max_distance);
        let lit = g_buffer.target(records, settings.lit);
        lit.at(hit.place.x.floor().to_int(), hit.place.y.floor().to_int()).xyz().extend(1.0) * weight
    })
}
