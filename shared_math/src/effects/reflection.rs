//! Generating a pixel's reflection rays, for SSR and for ray-traced reflections.

use lanes::prelude::*;

use crate::bsdf::microfacet::Ggx;
use crate::g_buffer::{GBuffer, GBufferSample, fade_out};
use crate::noise::{DITHER_LEVELS, dither, golden_fraction, index_in_block, rotated_grid};
use crate::records::Records;
use crate::render_target::pixel_centre;
use crate::sampling::{axes_about, from_axes};

/// The rays of one pixel. Each 8x8 block of pixels has 64 times as many directions.
pub const RAYS: i32 = 4;
/// Up to this roughness a surface reflects like a mirror.
pub const MIRROR: f32 = 0.05;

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
#[kernel]
pub fn reflect<F: Real>(
    records: &Records<'_, F::Memory>,
    settings: Reflection<Uniform<F>>,
    [x, y]: [Int<F>; 2],
    mirror_rays: i32,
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
    let sum = repeat(RAYS.into(), Vec4::all(0.0), |ray, sum| {
        let active = is_reflecting & Int::splat(ray).less(count);
        when(active, sum, || {
            let offset = Vec2::<F>::splat(rotated_grid(ray));
            let [across, down] = each(|axis| offset.to_array()[axis].greater(0.0).then_int(2) - 1);
            // Towards another surface it could start within that.
            let is_even = g_buffer.bilateral_weight(own, g_buffer.at(x + across, y + down)).greater(0.9);
            let offset = offset * (is_even & !is_alone).then_real(1.0);
            let position = g_buffer.on_plane(own, pixel_centre(x, y) + offset);
            let to_eye = g_buffer.to_eye(position);
            let index = index_in_block(ray, dither(x, y));
            let facet = when(is_rough, own.normal, || {
                let eye = to_eye.transformed(axes);
                let random =
                    vec2((index.to_real() + 0.5) * (1.0 / (DITHER_LEVELS * RAYS) as f32), golden_fraction(index));
                from_axes(axes, ggx.sample(Vec3 { z: eye.z.at_least(1e-3), ..eye }, random))
            });
            let direction = to_eye.reflected(facet);
            let direction = direction - own.normal * (direction.dot(own.normal).at_most(0.0) * 2.0);
            sum + trace(active, ReflectedRay { from: GBufferSample { position, ..own }, direction, index, is_alone })
        })
    });
    sum * (weight / count.to_real())
}
