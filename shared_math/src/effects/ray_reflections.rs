//! Ray-traced reflections.

use lanes::prelude::*;

use super::reflection::{Reflection, reflect};
use super::sky_rays::{RAYS, SkyRays};
use super::traced_ray::{TracedRay, cast_in_bvh, trace};
use crate::geometry::bvh::{Ray, RayHit, Tlas};
use crate::lighting::Lighting;
use crate::material::Materials;

/// The settings of traced reflections.
#[derive(Clone, Copy, Value)]
pub struct RayReflections<F: Real> {
    /// The settings shared with SSR.
    pub reflection: Reflection<F>,
    /// All that rays can hit.
    pub tlas: Tlas<F>,
    /// Read only if they are the specular part of the environment's shadows.
    pub sky: SkyRays<F>,
}

/// The reflection in one pixel, for the [`RayReflections`] at `row`. `cast(lanes, ray, both_sides)` returns the closest
/// hit, and may return back faces even without `both_sides`.
#[kernel]
pub fn ray_reflections<F: Real>(
    lighting: &Lighting<'_, F::Memory>,
    materials: &Materials<'_, F::Memory>,
    row: Int<Uniform<F>>,
    pixel: [Int<F>; 2],
    cast: impl Fn(Mask<F>, Ray<F>, Mask<F>) -> RayHit<F>,
) -> Vec4<F> {
    let records = &materials.records;
    let settings: RayReflections<Uniform<F>> = records.get::<F, _>(row);
    let is_shadowing = lighting.features.environment_shadows;
    reflect(
        records,
        settings.reflection,
        pixel,
        RAYS,
        is_shadowing.then_some((&lighting.ibl, settings.sky)),
        |active, ray| {
            let max_distance = F::splat(settings.reflection.max_distance);
            let least_roughness = if is_shadowing { ray.from.roughness } else { F::from(0.0) };
            let ray = TracedRay {
                from: ray.from,
                direction: ray.direction,
                max_distance,
                is_stopped_by_backs: is_shadowing,
                least_roughness,
            };
            trace(lighting, materials, active, ray, &cast)
        },
    )
}

/// [`ray_reflections`] by the shared traversal of the BVH.
#[kernel]
pub fn through_bvh<F: Real>(
    lighting: &Lighting<'_, F::Memory>,
    materials: &Materials<'_, F::Memory>,
    row: Int<Uniform<F>>,
    pixel: [Int<F>; 2],
) -> Vec4<F> {
    let settings: RayReflections<Uniform<F>> = materials.records.get::<F, _>(row);
    ray_reflections(lighting, materials, row, pixel, |lanes, ray, both_sides| {
        cast_in_bvh(materials, settings.tlas, lanes, ray, both_sides)
    })
}
