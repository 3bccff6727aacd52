//! Rays towards the bright parts of the environment, which take the place of half of a lobe's own.

use lanes::prelude::*;

use crate::g_buffer::GBuffer;
use crate::ibl::{Ibl, specular_ibl};
use crate::noise::DITHER_LEVELS;

/// The rays of one pixel, of both kinds.
pub const RAYS: i32 = 4;
/// How many directions to the environment an 8x8 block of pixels has.
pub const DIRECTIONS: i32 = DITHER_LEVELS * RAYS / 2;

/// The directions to an environment.
#[derive(Clone, Copy, Value)]
pub struct SkyRays<F: Real> {
    /// The row of [`DIRECTIONS`] directions in the world, whose density is the environment's luminance times `per_luminance`.
    pub directions: Int<F>,
    /// It is 0 for an environment that is the same all round, and then all rays follow the lobe.
    pub per_luminance: F,
}

impl<U: Real> SkyRays<U> {
    /// One of them, in view space.
    #[kernel]
    pub fn direction<F: Real<Uniform = U>>(&self, ibl: &Ibl<'_, F::Memory>, index: Int<F>) -> Vec3<F> {
        GBuffer::<F>::new(&ibl.records).to_view(read(ibl.records.buffer, Int::splat(self.directions) + index))
    }

    /// The balance heuristic's weight for a ray of either kind, from the lobe's density and the sky's luminance along it.
    #[kernel]
    pub fn weight<F: Real<Uniform = U>>(&self, of_lobe: F, luminance: F) -> F {
        of_lobe * 2.0 / (of_lobe + luminance * F::splat(self.per_luminance)).at_least(1e-20)
    }
}

/// The environment's radiance along a direction in view space.
#[kernel]
pub fn sky_along<F: Real>(ibl: &Ibl<'_, F::Memory>, direction: Vec3<F>) -> Vec3<F> {
    specular_ibl(ibl, GBuffer::<F>::new(&ibl.records).to_world(direction), F::from(0.0), F::from(1.0))
}
