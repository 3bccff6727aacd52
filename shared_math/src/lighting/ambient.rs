//! Indirect lighting: IBL, combined with the results of screen-space and traced effects.

use lanes::prelude::*;

use super::receiver::Receiver;
use super::{IndirectLight, TRACED_ROUGHNESS};
use crate::bsdf::anisotropy::bent_normal;
use crate::bsdf::metallic_roughness::{Lobes, ibl_brdf, lobe_axis};
use crate::bsdf::stack::LobeAlbedos;
use crate::bsdf::{Bsdf, LobeFlags};
use crate::g_buffer::{Finish, fade_out};
use crate::ibl::{diffuse_ibl, specular_ibl};

impl<F: Real, const LAYERED: bool> Receiver<'_, '_, '_, F, LAYERED> {
    #[kernel]
    pub fn ambient(
        &self,
        active: Mask<F>,
        albedos: LobeAlbedos<F>,
        indirect: impl Fn() -> IndirectLight<F>,
    ) -> Lobes<F> {
        let Bsdf { base, normal, layers, coat_normal, anisotropy_direction } = self.bsdf;
        let ibl = &self.lighting.ibl;
        let to_eye = self.surface.hit.to_eye;
        // What a ray hits has no rays of its own, and so keeps its occlusion map.
        let is_traced = self.lighting.features.environment_shadows && self.lighting.features.indirect;
        let occlusion = if is_traced { F::from(1.0) } else { self.surface.occlusion };
        let bent = self.lobes.with(LobeFlags::ANISOTROPY, normal, || {
            bent_normal(normal, anisotropy_direction, to_eye, base.roughness, layers.anisotropy)
        });
        let mut front = Lobes {
            diffuse: diffuse_ibl(ibl, normal, occlusion),
            specular: specular_ibl(ibl, lobe_axis(bent, to_eye, base.roughness), base.roughness, occlusion),
        };
        let indirect = if self.lighting.features.indirect { Some(indirect()) } else { None };
        if let Some(indirect) = indirect {
            front = Lobes {
                diffuse: indirect.shadowed(front.diffuse, F::from(1.0), F::from(0.0)) * indirect.occluded.complement()
                    + indirect.bounce * occlusion,
                specular: indirect.specular(Finish::Base, front.specular, base.roughness, occlusion),
            };
        }
        if self.is_plain_karis() {
            return ibl_brdf(base, normal.dot(to_eye).abs().at_most(1.0), front);
        }
        let mut reflected =
            Lobes { diffuse: albedos.front * front.diffuse, specular: albedos.specular * front.specular };
        // The sheen's lobe is nearly as wide as the diffuse one.
        reflected.specular = self
            .lobes
            .with(LobeFlags::SHEEN, reflected.specular, || reflected.specular + albedos.sheen * front.diffuse);
        let standard = Lobes {
            diffuse: self.lobes.with(LobeFlags::DIFFUSE_TRANSMISSION, reflected.diffuse, || {
                reflected.diffuse + albedos.back * diffuse_ibl(ibl, -normal, self.surface.occlusion)
            }),
            specular: self.lobes.with(LobeFlags::COAT, reflected.specular, || {
                let axis = lobe_axis(coat_normal, to_eye, layers.coat_roughness);
                let mut arriving = specular_ibl(ibl, axis, layers.coat_roughness, occlusion);
                if let Some(indirect) = indirect {
                    arriving = indirect.specular(Finish::Coat, arriving, layers.coat_roughness, occlusion);
                }
                reflected.specular + arriving * albedos.coat
            }),
        };
        self.programmed_environment(active, front, standard)
    }
}

impl<F: Real> IndirectLight<F> {
    /// Applies a share of the environment's traced shadows. `hidden` is what other rays have found in the way.
    #[kernel]
    fn shadowed(self, environment: Vec3<F>, share: F, hidden: F) -> Vec3<F> {
        let left = environment * (self.shadows.w * share + hidden).complement().at_least(0.0);
        (left + self.shadows.xyz() * share).map(|channel| channel.at_least(0.0))
    }

    /// Applies AO and reflections to the IBL of a specular lobe. `occlusion` is the material's own AO.
    #[kernel]
    fn specular(self, finish: Finish, environment: Vec3<F>, roughness: F, occlusion: F) -> Vec3<F> {
        // A narrow lobe is less affected by AO than a wide one.
        let open = (self.occluded * (roughness * 2.0).saturate()).complement();
        let reflection = self.reflections[finish as usize];
        let broad = fade_out(roughness, F::from(TRACED_ROUGHNESS)).complement();
        self.shadowed(environment * open, broad, reflection.w) + reflection.xyz() * occlusion
    }
}
