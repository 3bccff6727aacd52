//! What a path needs to know of a vertex, whether that lies on a surface or in fog.

use lanes::prelude::*;

use crate::bsdf::scattering::BsdfValue;
use crate::bsdf::volume::Boundary;

/// Where a ray has ended.
#[derive(Clone, Copy, Value)]
pub struct Vertex<F: Real> {
    pub position: Vec3<F>,
    /// A step off the surface to the side that is seen, longer than any rounding error.
    pub lift: Vec3<F>,
    /// The normal, if only light from its side counts; else zero.
    pub lit_side: Vec3<F>,
}

impl<F: Real> Vertex<F> {
    /// Where a ray starts. One that a shading normal sends under the surface hits that again, and so loses no light.
    #[kernel]
    pub fn origin(self, passes: Mask<F>) -> Vec3<F> {
        self.position + passes.select(-self.lift, self.lift)
    }
}

/// A light's direction, and the random numbers for the next ray.
#[derive(Clone, Copy, Value)]
pub struct BsdfQuery<F: Real> {
    pub to_light: Vec3<F>,
    pub is_punctual: Mask<F>,
    /// The path's, by which a dispersive surface picks a colour.
    pub throughput: Vec3<F>,
    pub direction: Vec2<F>,
    pub coin: F,
    pub for_albedo: Vec2<F>,
}

/// The answer to a [`BsdfQuery`]. All but `passing` is already scaled by the surface's alpha.
#[derive(Clone, Copy, Value)]
pub struct Interaction<F: Real> {
    pub emitted: Vec3<F>,
    /// The share of the light from behind that comes straight through.
    pub passing: Vec3<F>,
    /// The share that does so because the surface is not there: one minus its alpha.
    pub uncovered: F,
    /// See [`is_lens`](crate::bsdf::scattering::Scattering::is_lens).
    pub is_lens: Mask<F>,
    /// The weight of each channel, which is 1 unless dispersion has picked one.
    pub channels: Vec3<F>,
    pub boundary: Boundary<F>,
    /// What it does with the light's direction, and whether that lies on the far side.
    pub of_light: BsdfValue<F>,
    pub transmits_light: Mask<F>,
    /// The next ray, likewise.
    pub direction: Vec3<F>,
    pub of_ray: BsdfValue<F>,
    pub transmits_ray: Mask<F>,
    pub is_specular: Mask<F>,
}

impl<F: Real> Interaction<F> {
    /// One that emits, and scatters nothing.
    #[kernel]
    pub fn emitting(emitted: Vec3<F>) -> Self {
        Self { emitted, channels: Vec3::all(1.0), ..Self::zeroed() }
    }
}
