//! The traced visibility of the environment's diffuse light, and the light of what stands in its way.
//!
//! Half of a pixel's rays follow its cosine lobe, and half the environment's brightness; the balance heuristic joins them.
//! A sun is no part of this: it is taken out of the map, and becomes a light with a sharp shadow.

use std::f32::consts::FRAC_1_PI;

use lanes::color::luminance;
use lanes::prelude::*;

use super::sky_rays::{RAYS, SkyRays, sky_along};
use super::traced_ray::{TracedRay, cast_in_bvh, trace};
use crate::g_buffer::{GBuffer, around};
use crate::geometry::bvh::{FAR, Tlas};
use crate::ibl::diffuse_ibl;
use crate::lighting::Lighting;
use crate::material::Materials;
use crate::noise::{DITHER_LEVELS, dither, golden_fraction, index_in_block};
use crate::sampling::cosine_weighted;

/// See [`TracedRay::least_roughness`].
const DIFFUSE_RAYS_ROUGHNESS: f32 = 0.6;

/// What a pixel's rays have found, each times its weight.
#[derive(Clone, Copy, Value)]
struct Sums<F: Real> {
    bounce: Vec3<F>,
    /// The sky along those that miss, and its luminance along those that hit.
    open: Vec3<F>,
    hidden: F,
}

/// The settings of the environment's shadows.
#[derive(Clone, Copy, Value)]
pub struct EnvironmentShadows<F: Real> {
    /// All that rays can hit.
    pub tlas: Tlas<F>,
    /// See [`SkyRays`].
    pub sky: SkyRays<F>,
}

/// The diffuse light that a pixel gets from other surfaces, and in w the share of the environment's that they keep from it.
/// That share is of luminance, so the light also makes up for the colour of what is left.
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
    let has_map = settings.sky.per_luminance.greater(0.0);
    let of_cosine = F::splat(has_map.then_real(0.5).complement());
    when(is_surface, Vec4::all(0.0), || {
        let sums = repeat(RAYS.into(), Sums::zeroed(), |ray, sums| {
            let index = index_in_block(either(has_map, || ray >> 1, || ray), dither(x, y));
            let direction = either(
                has_map & ray.has(1),
                || settings.sky.direction::<F>(&lighting.ibl, index),
                || {
                    let height = (index.to_real() + 0.5) / (of_cosine * (DITHER_LEVELS * RAYS) as f32);
                    around(own.normal, cosine_weighted(vec2(height, golden_fraction(index))))
                },
            );
            let lobe = own.normal.dot(direction) * FRAC_1_PI;
            let active = is_surface & lobe.greater(0.0);
            when(active, sums, || {
                let sky = sky_along(&lighting.ibl, direction);
                let weight = when_uniform(has_map, F::from(1.0), || settings.sky.weight(lobe, luminance(sky)));
                let ray = TracedRay {
                    from: own,
                    direction,
                    max_distance: F::from(FAR),
                    is_stopped_by_backs: true,
                    least_roughness: F::from(DIFFUSE_RAYS_ROUGHNESS),
                };
                let hit = trace(lighting, materials, active, ray, |lanes, ray, both_sides| {
                    cast_in_bvh(materials, settings.tlas, lanes, ray, both_sides)
                });
                Sums {
                    bounce: sums.bounce + hit.xyz() * weight,
                    open: sums.open + sky * (weight * hit.w.complement()),
                    hidden: sums.hidden + luminance(sky) * weight * hit.w,
                }
            })
        });
        let whole = diffuse_ibl(&lighting.ibl, g_buffer.to_world(own.normal), F::from(1.0));
        // A ratio of the same rays' sums, so that nothing is lost in the open, and nothing is left in a closed room.
        let total = (luminance(sums.open) + sums.hidden).at_least(1e-30);
        let hidden = sums.hidden / total;
        let tint = sums.open * (luminance(whole) / total) - whole * hidden.complement();
        (sums.bounce * F::from(1.0 / RAYS as f32) + tint * hidden.greater(0.0).then_real(1.0)).extend(hidden)
    })
}
