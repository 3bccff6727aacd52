//! The traced visibility of the environment's diffuse light, and the light of what stands in its way.
//!
//! Half of a pixel's rays follow its cosine lobe, and half the environment's brightness; the balance heuristic joins them.
//! A sun is no part of this: it is taken out of the map, and becomes a light with a sharp shadow.

use std::f32::consts::FRAC_1_PI;

use lanes::color::luminance;
use lanes::prelude::*;

use super::traced_ray::{TracedRay, cast_in_bvh, trace};
use crate::g_buffer::{GBuffer, around};
use crate::geometry::bvh::{FAR, Tlas};
use crate::ibl::{diffuse_ibl, specular_ibl};
use crate::lighting::Lighting;
use crate::material::Materials;
use crate::noise::{DITHER_LEVELS, dither, golden_fraction, index_in_block};
use crate::sampling::cosine_weighted;

/// The rays of one pixel.
const RAYS: i32 = 4;
/// How many directions of each kind an 8x8 block of pixels has.
pub const DIRECTIONS: i32 = DITHER_LEVELS * RAYS / 2;

/// The settings of the environment's shadows.
#[derive(Clone, Copy, Value)]
pub struct EnvironmentShadows<F: Real> {
    /// All that rays can hit.
    pub tlas: Tlas<F>,
    /// The row of [`DIRECTIONS`] directions in the world, whose density is the environment's luminance times `per_luminance`.
    pub directions: Int<F>,
    /// It is 0 for an environment that is the same all round, and then all rays follow the cosine.
    pub per_luminance: F,
}

/// The diffuse light that a pixel gets from other surfaces, and in w the share of the environment's that they keep from it.
#[kernel]
pub fn environment_shadows<F: Real>(
    lighting: &Lighting<'_, F::Memory>,
    materials: &Materials<'_, F::Memory>,
    row: Int<Uniform<F>>,
    [x, y]: [Int<F>; 2],
) -> Vec4<F> {
    let records = &materials.records;
    let settings: EnvironmentShadows<Uniform<F>> = records.get::<F, _>(row);
    let g_buffer = GBuffer::<F>::new(records);
    let own = g_buffer.at(x, y);
    let is_surface = own.position.z.greater(0.0);
    let has_map = settings.per_luminance.greater(0.0);
    let of_cosine = F::splat(has_map.then_real(0.5).complement());
    when(is_surface, Vec4::all(0.0), || {
        let (sum, open) = repeat(RAYS.into(), (Vec4::all(0.0), F::from(0.0)), |ray, (sum, open)| {
            let index = index_in_block(either(has_map, || ray >> 1, || ray), dither(x, y));
            let direction = either(
                has_map & ray.has(1),
                || g_buffer.to_view(read(records.buffer, Int::splat(settings.directions) + index)),
                || {
                    let height = (index.to_real() + 0.5) / (of_cosine * (DITHER_LEVELS * RAYS) as f32);
                    around(own.normal, cosine_weighted(vec2(height, golden_fraction(index))))
                },
            );
            let lobe = own.normal.dot(direction) * FRAC_1_PI;
            let active = is_surface & lobe.greater(0.0);
            when(active, (sum, open), || {
                let sky =
                    luminance(specular_ibl(&lighting.ibl, g_buffer.to_world(direction), F::from(0.0), F::from(1.0)));
                let density = lobe * of_cosine + sky * F::splat(settings.per_luminance * 0.5);
                let weight = lobe / (density * RAYS as f32).at_least(1e-20);
                let ray = TracedRay { from: own, direction, max_distance: F::from(FAR), is_stopped_by_backs: true };
                let hit = trace(lighting, materials, active, ray, |lanes, ray, both_sides| {
                    cast_in_bvh(materials, settings.tlas, lanes, ray, both_sides)
                });
                (sum + hit.xyz().extend(hit.w * sky) * weight, open + hit.w.complement())
            })
        });
        let whole = luminance(diffuse_ibl(&lighting.ibl, g_buffer.to_world(own.normal), F::from(1.0)));
        // What is closed in all round gets nothing, whatever the rays' weights add up to.
        Vec4 { w: open.greater(0.0).select(sum.w / whole.at_least(1e-20), F::from(1.0)), ..sum }
    })
}
