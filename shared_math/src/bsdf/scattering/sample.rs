//! Choosing the direction in which a path goes on.

use lanes::prelude::*;

use super::{MIRROR, Scattering};
use crate::bsdf::LobeFlags;
use crate::bsdf::transmission::refracted;
use crate::sampling::{cosine_weighted, from_axes, rescaled};

/// A sampled direction.
#[derive(Clone, Copy, Value)]
pub struct ScatteredRay<F: Real> {
    /// A unit vector.
    pub direction: Vec3<F>,
    /// It is not, if a facet has sent it to the wrong side. The lobes of multiple scattering stand for those rays.
    pub is_valid: Mask<F>,
    /// Whether a microfacet gave it.
    pub is_specular: Mask<F>,
}

impl<F: Real, const LAYERED: bool> Scattering<'_, F, LAYERED> {
    /// `random` chooses the lobe and the direction, and `coin` between reflection and refraction.
    #[kernel]
    pub fn sample(&self, random: Vec2<F>, coin: F) -> ScatteredRay<F> {
        let side = &self.side;
        let [coat, facets, front, back] = self.energy.chances;
        let specular = coat + facets;
        let is_coat = random.x.less(coat);
        let is_specular = random.x.less(specular);
        let is_back = random.x.greater_eq(specular + front) & back.greater(0.0);
        let (start, length) = is_specular.select(
            is_coat.select((F::from(0.0), coat), (coat, facets)),
            is_back.select((specular + front, back), (specular, front)),
        );
        let random = vec2(rescaled(random.x, start, length), random.y);

        let broad = cosine_weighted(random);
        let broad = Vec3 { z: is_back.select(-broad.z, broad.z), ..broad };
        let (local, is_valid) = when(is_specular, (broad, true.into()), || self.sample_facet(random, coin));
        let base = (from_axes(side.axes, local), is_valid);
        let (direction, is_valid) = side.lobes.with(LobeFlags::COAT, base, || {
            let eye = side.to_eye.transformed(side.coat_axes);
            let local = eye.reflected(side.coat_ggx(F::from(MIRROR)).sample(eye, random));
            is_coat.select((from_axes(side.coat_axes, local), local.z.greater(0.0)), base)
        });
        ScatteredRay { direction: direction.normalized(), is_valid, is_specular }
    }

    #[kernel]
    fn sample_facet(&self, random: Vec2<F>, coin: F) -> (Vec3<F>, Mask<F>) {
        let side = &self.side;
        let half = side.ggx(F::from(MIRROR)).sample(side.eye, random);
        let mirrored = side.eye.reflected(half);
        let reflection = (mirrored, mirrored.z.greater(0.0));
        side.lobes.with(LobeFlags::TRANSMISSION, reflection, || {
            let through =
                side.is_solid.select(refracted(half, side.eye, side.ior), Vec3 { z: -mirrored.z, ..mirrored });
            coin.less(self.facet_tints(side.eye.dot(half)).1).select(reflection, (through, through.z.less(0.0)))
        })
    }
}
