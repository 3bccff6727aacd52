//! The state of a pixel between two steps.

use lanes::prelude::*;

use crate::bsdf::volume::Volume;
use crate::geometry::bvh::Ray;
use crate::sampling::mis_weight;

/// A pixel's sum, and the path that it is tracing.
#[derive(Clone, Copy, Value)]
pub struct Path<F: Real> {
    /// Of premultiplied colour and alpha, or of each [`Term`](super::Term).
    pub sum: Vec4<F>,
    pub(super) sample: Int<F>,
    /// 0 until it has left the camera.
    pub(super) steps: Int<F>,
    pub(super) scatterings: Int<F>,
    /// Its origin is the last vertex at which the path scattered, whatever it has passed since.
    pub(super) ray: Ray<F>,
    /// The last triangle that the ray has passed.
    pub(super) passed: Int<F>,
    pub(super) throughput: Vec3<F>,
    pub(super) volume: Volume<F>,
    /// Whether it has scattered in any other way than through a lens.
    pub(super) is_diffused: Mask<F>,
    /// The density of the ray's direction.
    pub(super) density: F,
    /// One over the sum of the lights' importances at its origin.
    pub(super) importance_scale: F,
    /// The [`Term`](super::Term) of its indirect light.
    pub(super) term: Int<F>,
}

impl<F: Real> Path<F> {
    #[kernel]
    pub(super) fn before(sample: Int<F>, sum: Vec4<F>) -> Self {
        Self { sample, sum, ..Self::zeroed() }
    }

    #[kernel]
    pub(super) fn ended(self) -> Self {
        Self { sample: self.sample + 1, steps: 0.into(), ..self }
    }

    /// The weight of light that its ray finds, which sampling the lights would give with this density.
    #[kernel]
    pub(super) fn weight_against(&self, light_density: F) -> F {
        self.scatterings.equals(0).select(F::from(1.0), mis_weight(self.density, light_density))
    }
}
