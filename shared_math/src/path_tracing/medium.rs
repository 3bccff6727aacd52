//! Fog as a medium that scatters any number of times. It fills a sphere about the camera.

use std::f32::consts::{LN_2, LOG2_E};

use lanes::elementary::{binary_log, power_of_two};
use lanes::prelude::*;

use super::interaction::{BsdfQuery, Interaction};
use super::{Path, Tracer};
use crate::bsdf::scattering::BsdfValue;
use crate::fog::{DENSEST, Fog, optical_depth, phase};
use crate::geometry::bvh::Ray;
use crate::sampling::{axes_about, from_axes, on_sphere};

/// Below 2 to this power per metre, fog stops nothing at any distance.
const THINNEST: f32 = -60.0;

impl<F: Real> Tracer<'_, '_, F> {
    #[kernel]
    fn fog(&self) -> Fog<Uniform<F>> {
        self.bindings.records.get::<F, _>(self.bindings.records.header::<F>().fog)
    }

    /// Where the fog begins on a ray that ends at `end`, and its optical depth from there on.
    #[kernel]
    fn fog_along(&self, ray: Ray<F>, end: F) -> (F, F) {
        let fog = self.fog();
        let nearest = -ray.origin.dot(ray.direction);
        let miss = ray.origin + ray.direction * nearest;
        let half_chord = (F::splat(fog.distance).squared() - miss.dot(miss)).at_least(0.0).sqrt();
        let start = (nearest - half_chord).at_least(ray.span.x);
        let length = ((nearest + half_chord).at_most(end) - start).at_least(0.0);
        (start, optical_depth(fog, ray.origin.y + ray.direction.y * start, ray.direction.y, length))
    }

    #[kernel]
    pub(super) fn fog_transmittance(&self, ray: Ray<F>) -> F {
        power_of_two(self.fog_along(ray, ray.span.y).1 * -LOG2_E)
    }

    /// The distance at which the fog stops a ray, or `end` if it does not.
    #[kernel]
    pub(super) fn collision(&self, ray: Ray<F>, end: F, random: F) -> F {
        let (start, whole_depth) = self.fog_along(ray, end);
        let depth = binary_log(random.complement()) * -LN_2;
        when(depth.less(whole_depth), end, || {
            let fog = self.fog();
            let thinning = F::splat(fog.falloff) * ray.direction.y;
            let at_start = F::splat(fog.log_density) - F::splat(fog.falloff) * (ray.origin.y + ray.direction.y * start);
            // On the way down it skips air so clear that the quotient below would overflow.
            let skipped = thinning
                .less(0.0)
                .then_real((F::from(THINNEST) - at_start).at_least(0.0) / (-thinning).at_least(1e-15));
            let if_uniform = depth * power_of_two(-at_start.within(THINNEST, DENSEST));
            (start + skipped + if_uniform * log_ratio(if_uniform * thinning * LN_2)).at_most(end)
        })
    }

    /// The fog's `ambient` stands for light that has scattered already, so only the camera sees it.
    #[kernel]
    pub(super) fn interact_with_fog(&self, path: &Path<F>, query: BsdfQuery<F>) -> Interaction<F> {
        let heading = path.ray.direction;
        let fog = self.fog();
        let albedo = Vec3::splat(fog.color);
        let g = F::splat(fog.phase_g);
        let direction = from_axes(axes_about(heading), sample_phase(g, query.direction)).normalized();
        let [of_light, of_ray] = each(|which| {
            let density = phase(heading.dot([query.to_light, direction][which]), g);
            BsdfValue { value: albedo * density, density }
        });
        Interaction {
            of_light,
            direction,
            of_ray,
            ..Interaction::emitting(albedo * path.scatterings.equals(0).then_real(F::splat(fog.ambient)))
        }
    }
}

/// −ln(1 − x) / x, without the cancellation near 0.
#[kernel]
fn log_ratio<F: Real>(x: F) -> F {
    let is_small = x.abs().less(0.02);
    let series = x * (x * (x * 0.25 + 1.0 / 3.0) + 0.5) + 1.0;
    is_small.select(series, binary_log(x.complement()) * -LN_2 / is_small.select(F::from(1.0), x))
}

/// A direction about +Z whose density is Henyey and Greenstein's [`phase`]. This form of the inverse has no pole at g = 0.
#[kernel]
pub fn sample_phase<F: Real>(g: F, random: Vec2<F>) -> Vec3<F> {
    let uniform = random.x * 2.0 - 1.0;
    let scale = (g * uniform + 1.0).inverse();
    let shifted = (uniform + g) * scale;
    on_sphere((shifted + g * shifted.squared().complement() * 0.5).within(-1.0, 1.0), random.y)
}
