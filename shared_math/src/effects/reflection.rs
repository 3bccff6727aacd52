//! Generating a pixel's reflection ray, for SSR and for ray-traced reflections.

use lanes::elementary::{cosine_of_turns, sine_of_turns};
use lanes::prelude::*;

use crate::g_buffer::{GBuffer, GBufferSample, around, fade_out};
use crate::noise::{dither, golden_fraction};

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
}

/// A pixel's reflection ray, and its weight, which fades with roughness. Each 4x4 block of pixels takes 16 GGX samples.
#[kernel]
pub fn reflected_ray<F: Real>(
    g_buffer: &GBuffer<'_, F>,
    settings: Reflection<Uniform<F>>,
    own: GBufferSample<F>,
    [x, y]: [Int<F>; 2],
) -> (Vec3<F>, F) {
    let order = dither(x, y);
    let to_eye = g_buffer.to_eye(own.position);
    // Skip the widest 20% of the lobe, which is far too noisy with so few rays.
    let spread = (order.to_real() + 0.5) * (0.8 / 16.0);
    let turns = golden_fraction(order);
    let tangent = (own.roughness - MIRROR).at_least(0.0).squared() * (spread / spread.complement()).sqrt();
    let facet =
        around(own.normal, vec3(tangent * cosine_of_turns(turns), tangent * sine_of_turns(turns), F::from(1.0)));
    let direction = to_eye.reflected(facet.normalized());
    let direction = direction - own.normal * (direction.dot(own.normal).at_most(0.0) * 2.0);
    let weight = fade_out(own.roughness, F::splat(settings.max_roughness)) * F::splat(settings.intensity);
    (direction, own.position.z.greater(0.0).then_real(weight))
}
