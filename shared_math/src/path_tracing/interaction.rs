//! What a path needs to know of a vertex, whether that lies on a surface or in fog.

use lanes::prelude::*;

use crate::bsdf::scattering::Scattered;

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
pub struct Question<F: Real> {
    pub to_light: Vec3<F>,
    pub is_punctual: Mask<F>,
    /// The path's, by which a dispersive surface picks a colour.
    pub throughput: Vec3<F>,
    pub direction: Vec2<F>,
    pub coin: F,
    pub albedo: Vec2<F>,
}

/// The volume that a surface bounds, if it does.
#[derive(Clone, Copy, Value)]
pub struct Boundary<F: Real> {
    pub absorption: Vec3<F>,
    pub is_entry: Mask<F>,
    pub is_exit: Mask<F>,
}

impl<F: Real> Boundary<F> {
    /// The absorption on the side that is seen, for a path that knew of `known`.
    #[kernel]
    pub fn around(self, known: Vec3<F>) -> Vec3<F> {
        self.is_exit.select(self.absorption, known)
    }

    /// The absorption on the far side.
    #[kernel]
    pub fn beyond(self, around: Vec3<F>) -> Vec3<F> {
        self.is_entry.select(self.absorption, self.is_exit.select(Vec3::all(0.0), around))
    }
}

/// The answer to a [`Question`]. All but `passing` is already scaled by the surface's alpha.
#[derive(Clone, Copy, Value)]
pub struct Interaction<F: Real> {
    pub emitted: Vec3<F>,
    /// The share of the light from behind that comes straight through.
    pub passing: Vec3<F>,
    /// Whether all of it does.
    pub is_hole: Mask<F>,
    /// The weight of each channel, which is 1 unless dispersion has picked one.
    pub channels: Vec3<F>,
    pub volume: Boundary<F>,
    /// What it does with the light's direction, and whether that lies on the far side.
    pub of_light: Scattered<F>,
    pub light_passes: Mask<F>,
    /// The next ray, likewise.
    pub direction: Vec3<F>,
    pub of_ray: Scattered<F>,
    pub ray_passes: Mask<F>,
    pub is_specular: Mask<F>,
}

impl<F: Real> Interaction<F> {
    /// One that emits, and scatters nothing.
    #[kernel]
    pub fn emitting(emitted: Vec3<F>) -> Self {
        Self { emitted, channels: Vec3::all(1.0), ..Self::zeroed() }
    }
}
