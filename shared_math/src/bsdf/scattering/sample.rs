//! Choosing the direction in which a path goes on.

use lanes::prelude::*;

use super::{MIRROR, Scattering};
use crate::bsdf::LobeFlags;
use crate::bsdf::transmission::refracted;
use crate::sampling::{cosine_weighted, from_axes, rescaled};

/// A sampled direction.
#[derive(Clone, Copy, Value)]
pub struct BsdfSample<F: Real> {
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
    pub fn sample(&self, random: Vec2<F>, coin: F) -> BsdfSample<F> {
        let local = &self.local;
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
        let (sampled, is_valid) = when(is_specular, (broad, true.into()), || self.sample_facet(random, coin));
        let base = (from_axes(local.axes, sampled), is_valid);
        let (direction, is_valid) = local.lobes.with(LobeFlags::COAT, base, || {
            let eye = local.to_eye.transformed(local.coat_axes);
            let sampled = eye.reflected(local.coat_ggx(F::from(MIRROR)).sample(eye, random));
            is_coat.select((from_axes(local.coat_axes, sampled), sampled.z.greater(0.0)), base)
        });
        BsdfSample { direction: direction.normalized(), is_valid, is_specular }
    }

    #[kernel]
    fn sample_facet(&self, random: Vec2<F>, coin: F) -> (Vec3<F>, Mask<F>) {
        let local = &self.local;
        let half = local.ggx(F::from(MIRROR)).sample(local.eye, random);
        let mirrored = local.eye.reflected(half);
        let reflection = (mirrored, mirrored.z.greater(0.0));
        local.lobes.with(LobeFlags::TRANSMISSION, reflection, || {
            let through =
                local.is_solid.select(refracted(half, local.eye, local.ior), Vec3 { z: -mirrored.z, ..mirrored });
            let reflects = coin.less(self.facet_tints(local.eye.dot(half)).1);
            let (direction, is_valid) = reflects.select(reflection, (through, through.z.less(0.0)));
            // A path may bounce long in a solid, and each sample that was lost would make the others weigh more.
            let is_folded = local.is_solid & !is_valid;
            (Vec3 { z: is_folded.select(-direction.z, direction.z), ..direction }, is_valid | is_folded)
        })
    }
}
