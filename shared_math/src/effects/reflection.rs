//! Generating a pixel's reflection rays, for SSR and for ray-traced reflections.

use lanes::color::luminance;
use lanes::number::Backend;
use lanes::prelude::*;

use super::sky_rays::{RAYS, SkyRays, sky_along};
use crate::bsdf::microfacet::Ggx;
use crate::g_buffer::{GBuffer, GBufferSample, fade_out};
use crate::ibl::Ibl;
use crate::noise::{DITHER_LEVELS, dither, golden_fraction, index_in_block, rotated_grid};
use crate::records::Records;
use crate::render_target::pixel_centre;
use crate::sampling::{axes_about, from_axes};

/// Up to this roughness a surface reflects like a mirror.
pub const MIRROR: f32 = 0.05;
/// From this roughness, the lobe's own rays can miss a small light.
const BROAD: f32 = 0.15;

/// The settings that both kinds of reflection have.
#[derive(Clone, Copy, Value)]
pub struct Reflection<F: Real> {
    /// The weight with which a hit replaces the specular IBL.
    pub intensity: F,
    /// How far a ray goes.
    pub max_distance: F,
    /// The roughness at which reflections have faded out.
    pub max_roughness: F,
    /// The G-buffer of the surfaces that reflect.
    pub reflectors: BufferHandle<F>,
}

/// An environment, with the rays that are aimed at it.
pub type Sky<'a, 'b, F> = (&'a Ibl<'b, <F as Backend>::Memory>, SkyRays<Uniform<F>>);

/// One ray of a pixel, in view space.
#[derive(Clone, Copy)]
pub struct ReflectedRay<F: Real> {
    /// The point that it leaves.
    pub from: GBufferSample<F>,
    /// A unit vector.
    pub direction: Vec3<F>,
    /// Its number in its block of pixels.
    pub index: Int<F>,
    /// Whether it is the pixel's only one.
    pub is_alone: Mask<F>,
}

/// The mean of `trace(lanes, ray)` over a pixel's rays, faded by its roughness. They start all over the pixel, and sample
/// its GGX lobe. A mirror has only `mirror_rays`, which is 1 or [`RAYS`].
///
/// With `sky`, a broad lobe aims half of its rays at that, and w is the share of the sky's light that is hidden.
#[kernel]
pub fn reflect<F: Real>(
    records: &Records<'_, F::Memory>,
    settings: Reflection<Uniform<F>>,
    [x, y]: [Int<F>; 2],
    mirror_rays: i32,
    sky: Option<Sky<'_, '_, F>>,
    trace: impl Fn(Mask<F>, ReflectedRay<F>) -> Vec4<F>,
) -> Vec4<F> {
    let g_buffer = GBuffer::<F>::new(records).other(records, settings.reflectors);
    let own = g_buffer.at(x, y);
    let weight = fade_out(own.roughness, F::splat(settings.max_roughness)) * F::splat(settings.intensity);
    let is_reflecting = own.position.z.greater(0.0) & weight.greater(0.0);
    let is_rough = own.roughness.greater(MIRROR);
    let count = is_rough.select(Int::from(RAYS), Int::from(mirror_rays));
    let is_alone = count.equals(1);
    let axes = axes_about(own.normal);
    let alpha = own.roughness.squared() * (own.roughness * (1.0 / MIRROR) - 1.0).saturate();
    let ggx = Ggx { alphas: Vec2::all(alpha.at_least(1e-4)) };
    let is_split = match sky {
        Some((_, rays)) => own.roughness.greater(BROAD) & F::splat(rays.per_luminance).greater(0.0),
        None => Mask::from(false),
    };
    let per_index = is_split.select(F::from(2.0), F::from(1.0)) * (1.0 / (DITHER_LEVELS * RAYS) as f32);
    let (sum, total) = repeat(RAYS.into(), (Vec4::all(0.0), F::from(0.0)), |ray, (sum, total)| {
        let active = is_reflecting & Int::splat(ray).less(count);
        when(active, (sum, total), || {
            let offset = Vec2::<F>::splat(rotated_grid(ray));
            let [across, down] = each(|axis| offset.to_array()[axis].greater(0.0).then_int(2) - 1);
            // Towards another surface it could start within that.
            let is_even = g_buffer.bilateral_weight(own, g_buffer.at(x + across, y + down)).greater(0.9);
            let offset = offset * (is_even & !is_alone).then_real(1.0);
            let position = g_buffer.on_plane(own, pixel_centre(x, y) + offset);
            let to_eye = g_buffer.to_eye(position);
            let index = is_split.select(index_in_block(ray >> 1, dither(x, y)), index_in_block(ray, dither(x, y)));
            let eye = to_eye.transformed(axes);
            let eye = Vec3 { z: eye.z.at_least(1e-3), ..eye };
            let facet = when(is_rough, own.normal, || {
                from_axes(axes, ggx.sample(eye, vec2((index.to_real() + 0.5) * per_index, golden_fraction(index))))
            });
            let direction = to_eye.reflected(facet);
            let direction = direction - own.normal * (direction.dot(own.normal).at_most(0.0) * 2.0);
            let reflected = ReflectedRay { from: GBufferSample { position, ..own }, direction, index, is_alone };
            let Some((ibl, rays)) = sky else { return (sum + trace(active, reflected), total + 1.0) };

            let is_aimed = is_split & Int::<F>::splat(ray).has(1);
            let direction = when(is_aimed, direction, || rays.direction::<F>(ibl, index));
            let local = direction.transformed(axes);
            let active = active & local.z.greater(0.0);
            when(active, (sum, total), || {
                let brightness = luminance(sky_along(ibl, direction)).at_least(1e-12);
                let share =
                    when(is_split, F::from(1.0), || rays.weight(ggx.reflection(eye, local).density, brightness));
                let hit = trace(active, ReflectedRay { direction, ..reflected });
                (sum + hit.xyz().extend(hit.w * brightness) * share, total + brightness * share)
            })
        })
    });
    (sum.xyz() * (weight / count.to_real())).extend(sum.w * (weight / total.at_least(1e-30)))
}
