//! Turning uniform random numbers into directions and choices.

use lanes::elementary::{cosine_of_turns, sine_of_turns};
use lanes::number::word_in_rows;
use lanes::prelude::*;

/// The greatest number below 1.
const ALMOST_ONE: f32 = 1.0 - f32::EPSILON / 2.0;

/// The point of the unit circle at an angle in turns.
#[kernel]
pub fn on_circle<F: Real>(turns: F) -> Vec2<F> {
    vec2(cosine_of_turns(turns), sine_of_turns(turns))
}

/// The unit vector with this z, at an angle in turns about that axis.
#[kernel]
pub fn on_sphere<F: Real>(z: F, turns: F) -> Vec3<F> {
    let ring = on_circle(turns) * z.squared().complement().at_least(0.0).sqrt();
    vec3(ring.x, ring.y, z)
}

/// A direction about +Z whose density is its z over π.
#[kernel]
pub fn cosine_weighted<F: Real>(random: Vec2<F>) -> Vec3<F> {
    on_sphere(random.x.complement().sqrt(), random.y)
}

/// A right-handed orthonormal basis whose third axis is a unit vector.
#[kernel]
pub fn axes_about<F: Real>(direction: Vec3<F>) -> [Vec3<F>; 3] {
    let across = direction.any_tangent();
    [across, direction.cross(across), direction]
}

/// Turns a vector from the space of some orthonormal axes back to the one that they are given in.
#[kernel]
pub fn from_axes<F: Real>([x, y, z]: [Vec3<F>; 3], local: Vec3<F>) -> Vec3<F> {
    x * local.x + y * local.y + z * local.z
}

/// Stretches a number that has fallen into an interval back over 0..1, so that it can be used again.
#[kernel]
pub fn rescaled<F: Real>(random: F, start: F, length: F) -> F {
    ((random - start) / length.at_least(1e-30)).within(0.0, ALMOST_ONE)
}

/// The barycentrics of the second and third corners, for a point that is uniform over a triangle.
#[kernel]
pub fn in_triangle<F: Real>(random: Vec2<F>) -> Vec2<F> {
    vec2(random.y.complement(), random.y) * random.x.sqrt()
}

/// Veach 1997, "Robust Monte Carlo Methods for Light Transport Simulation": the power heuristic's weight for the
/// technique with the density `own`.
#[kernel]
pub fn mis_weight<F: Real>(own: F, other: F) -> F {
    ((other / own.at_least(1e-15)).at_most(1e15).squared() + 1.0).inverse()
}

/// A discrete distribution: `count + 1` cumulative floats from 0 to 1, from a word of a buffer of rows.
#[derive(Clone, Copy)]
pub struct Cdf<'a, F: Real> {
    /// Where it is.
    pub buffer: Buffer<'a, F>,
    /// Its first word.
    pub first: Int<F>,
    /// How many choices it has.
    pub count: Int<F>,
}

impl<F: Real> Cdf<'_, F> {
    #[kernel]
    fn at(&self, index: Int<F>) -> F {
        word_in_rows(self.buffer, self.first + index).as_real_bits()
    }

    /// The probability of a choice.
    #[kernel]
    pub fn probability(&self, index: Int<F>) -> F {
        self.at(index + 1) - self.at(index)
    }

    /// A choice, its probability, and the random number [rescaled].
    #[kernel]
    pub fn sample(&self, random: F) -> (Int<F>, F, F) {
        let whole = (Int::from(0), self.count, vec2(F::from(0.0), F::from(1.0)));
        let (index, _, span) = repeat_while(
            whole,
            |(low, high, _)| (low + 1).less(high),
            |(low, high, span), _| {
                let middle = (low + high) >> 1;
                let edge = self.at(middle);
                random.less(edge).select((low, middle, vec2(span.x, edge)), (middle, high, vec2(edge, span.y)))
            },
        );
        (index, span.y - span.x, rescaled(random, span.x, span.y - span.x))
    }
}
