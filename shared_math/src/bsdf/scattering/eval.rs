//! The value and the density of a direction.

use std::f32::consts::FRAC_1_PI;

use lanes::prelude::*;

use super::Scattering;
use crate::bsdf::LobeFlags;
use crate::bsdf::metallic_roughness::{DIELECTRIC_F0, fresnel_schlick};
use crate::bsdf::microfacet::Facet;

/// What a surface does with the light from one direction.
#[derive(Clone, Copy, Value)]
pub struct Scattered<F: Real> {
    /// The BSDF times the light's cosine.
    pub value: Vec3<F>,
    /// The density with which [`sample`](Scattering::sample) gives that direction.
    pub density: F,
}

impl<F: Real, const LAYERED: bool> Scattering<'_, F, LAYERED> {
    /// No lobe is smoother than `smoothest`. The density holds for [`MIRROR`](super::MIRROR).
    #[kernel]
    pub fn eval(&self, to_light: Vec3<F>, smoothest: F) -> Scattered<F> {
        out_of_line(|| {
            let Self { side, energy } = self;
            let [of_coat, of_facets, of_front, of_back] = energy.chances;
            let light = to_light.transformed(side.axes);
            let is_front = light.z.greater(0.0);
            let cosine = light.z.abs();

            let facet = self.facet(light, smoothest);
            let (tints, reflecting) = self.facet_tints(facet.cosine);
            let [diffuse, multiple] = side.broad_shapes(energy.mean, cosine);
            let broad: [Vec3<F>; 2] = each(|face| energy.diffuse[face] * diffuse + energy.multiple[face] * multiple);
            let base = is_front.select(tints[0], tints[1]) * (facet.density * facet.unshadowed)
                + is_front.select(broad[0], broad[1]) * (cosine * FRAC_1_PI);
            let density = facet.density * of_facets * is_front.select(reflecting, reflecting.complement())
                + is_front.select(of_front, of_back) * cosine * FRAC_1_PI;

            let value = base * energy.under_sheen;
            let value = side.lobes.with(LobeFlags::SHEEN, value, || {
                value + side.bsdf.sheen().lobe(energy.sheen, side.to_eye, to_light) * (cosine * energy.under_coat)
            });
            side.lobes.with(LobeFlags::COAT, Scattered { value, density }, || {
                let [eye, light] = [side.to_eye.transformed(side.coat_axes), to_light.transformed(side.coat_axes)];
                let facet = side.coat_ggx(smoothest).reflection(eye, light);
                let fresnel = F::from(DIELECTRIC_F0).mix(F::from(1.0), fresnel_schlick(facet.cosine));
                let coat = fresnel * side.bsdf.layers.coat * facet.density * facet.unshadowed;
                Scattered { value: value + Vec3::all(coat), density: density + facet.density * of_coat }
            })
        })
    }

    /// A thin wall passes the mirror image of its reflection.
    #[kernel]
    fn facet(&self, light: Vec3<F>, smoothest: F) -> Facet<F> {
        let side = &self.side;
        let ggx = side.ggx(smoothest);
        let mirrored = ggx.reflection(side.eye, Vec3 { z: light.z.abs(), ..light });
        side.lobes.with(LobeFlags::VOLUME, mirrored, || {
            (side.is_solid & light.z.less_eq(0.0)).select(ggx.refraction(side.eye, light, side.ior), mirrored)
        })
    }

    /// What a facet reflects and what it refracts, and the probability that a sample reflects.
    #[kernel]
    pub(super) fn facet_tints(&self, cosine: F) -> ([Vec3<F>; 2], F) {
        let metallic = self.side.bsdf.base.metallic;
        let reflectance = self.side.reflectance(cosine);
        let reflected = reflectance.mixed(metallic);
        self.side.lobes.with(LobeFlags::TRANSMISSION, ([reflected, Vec3::all(0.0)], F::from(1.0)), || {
            let refracted = self.energy.refraction_tint * reflectance.entering(metallic);
            let refracting = refracted.greatest() / (refracted.greatest() + reflected.greatest()).at_least(1e-20);
            ([reflected, refracted], refracting.complement())
        })
    }
}
