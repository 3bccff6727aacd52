//! The value and the density of a direction.

use std::f32::consts::FRAC_1_PI;

use lanes::prelude::*;

use super::Scattering;
use crate::bsdf::LobeFlags;
use crate::bsdf::metallic_roughness::{DIELECTRIC_F0, fresnel_schlick};
use crate::bsdf::microfacet::Facet;

/// What a surface does with the light from one direction.
#[derive(Clone, Copy, Value)]
pub struct BsdfValue<F: Real> {
    /// The BSDF times the light's cosine.
    pub value: Vec3<F>,
    /// The density with which [`sample`](Scattering::sample) gives that direction.
    pub density: F,
}

impl<F: Real, const LAYERED: bool> Scattering<'_, F, LAYERED> {
    /// No lobe is smoother than `smoothest`. The density holds for [`MIRROR`](super::MIRROR).
    #[kernel]
    pub fn eval(&self, to_light: Vec3<F>, smoothest: F) -> BsdfValue<F> {
        out_of_line(|| {
            let Self { local, energy } = self;
            let [of_coat, of_facets, of_front, of_back] = energy.chances;
            let light = to_light.transformed(local.axes);
            let is_front = light.z.greater(0.0);
            let cosine = light.z.abs();

            let facet = self.facet(light, smoothest);
            let (tints, reflecting) = self.facet_tints(facet.cosine);
            let [diffuse, multiple] = local.broad_shapes(energy.mean, cosine);
            let broad: [Vec3<F>; 2] = each(|face| energy.diffuse[face] * diffuse + energy.multiple[face] * multiple);
            let base = is_front.select(tints[0], tints[1]) * (facet.density * facet.unshadowed)
                + is_front.select(broad[0], broad[1]) * (cosine * FRAC_1_PI);
            let density = facet.density * of_facets * is_front.select(reflecting, reflecting.complement())
                + is_front.select(of_front, of_back) * cosine * FRAC_1_PI;

            let density = local
                .lobes
                .with(LobeFlags::VOLUME, density, || density + of_facets * self.folded_density(light, smoothest));

            let value = base * energy.under_sheen;
            let value = local.lobes.with(LobeFlags::SHEEN, value, || {
                value + local.bsdf.sheen().lobe(energy.sheen, local.to_eye, to_light) * (cosine * energy.under_coat)
            });
            local.lobes.with(LobeFlags::COAT, BsdfValue { value, density }, || {
                let [eye, light] = [local.to_eye.transformed(local.coat_axes), to_light.transformed(local.coat_axes)];
                let facet =
                    light.z.greater(0.0).select(local.coat_ggx(smoothest).reflection(eye, light), Facet::zeroed());
                let fresnel = F::from(DIELECTRIC_F0).mix(F::from(1.0), fresnel_schlick(facet.cosine));
                let coat = fresnel * local.bsdf.layers.coat * facet.density * facet.unshadowed;
                BsdfValue { value: value + Vec3::all(coat), density: density + facet.density * of_coat }
            })
        })
    }

    /// The density of the samples that a solid's facets have sent to the wrong side, and that were folded back to `light`.
    #[kernel]
    fn folded_density(&self, light: Vec3<F>, smoothest: F) -> F {
        let local = &self.local;
        let ggx = local.ggx(smoothest);
        let is_front = light.z.greater(0.0);
        let sent = Vec3 { z: -light.z, ..light };
        let facet = is_front.select(ggx.reflection(local.eye, sent), ggx.refraction(local.eye, sent, local.ior));
        let (_, reflecting) = self.facet_tints(facet.cosine);
        local.is_solid.then_real(facet.density * is_front.select(reflecting, reflecting.complement()))
    }

    /// A thin wall passes the mirror image of its reflection.
    #[kernel]
    fn facet(&self, light: Vec3<F>, smoothest: F) -> Facet<F> {
        let local = &self.local;
        let ggx = local.ggx(smoothest);
        let mirrored = ggx.reflection(local.eye, Vec3 { z: light.z.abs(), ..light });
        local.lobes.with(LobeFlags::VOLUME, mirrored, || {
            (local.is_solid & light.z.less_eq(0.0)).select(ggx.refraction(local.eye, light, local.ior), mirrored)
        })
    }

    /// What a facet reflects and what it refracts, and the probability that a sample reflects.
    #[kernel]
    pub(super) fn facet_tints(&self, cosine: F) -> ([Vec3<F>; 2], F) {
        let metallic = self.local.bsdf.base.metallic;
        let reflectance = self.local.reflectance(cosine);
        let reflected = reflectance.mixed(metallic);
        self.local.lobes.with(LobeFlags::TRANSMISSION, ([reflected, Vec3::all(0.0)], F::from(1.0)), || {
            let refracted = self.energy.refraction_tint * reflectance.entering(metallic);
            let refracting = refracted.greatest() / (refracted.greatest() + reflected.greatest()).at_least(1e-20);
            ([reflected, refracted], refracting.complement())
        })
    }
}
