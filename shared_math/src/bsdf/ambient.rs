//! How a surface with layers scatters the light from all around.
//!
//! Each layer passes on just what it does not reflect, so the shares never add up to more than 1.

use lanes::prelude::*;

use super::albedo::{EnvironmentBrdf, SpecularAlbedo};
use super::dfg_table::look_up;
use super::metallic_roughness::{DIELECTRIC_F0, fresnel_schlick};
use super::{Bsdf, LobeFlags, LobeSet};

/// The share of each kind of arriving light that reaches the eye.
#[derive(Clone, Copy)]
pub struct LobeAlbedos<F: Real> {
    /// Of the diffuse light in front.
    pub front: Vec3<F>,
    /// Of the diffuse light behind.
    pub back: Vec3<F>,
    /// Of the light in the specular lobe.
    pub specular: Vec3<F>,
    /// Of the light in the sheen's lobe.
    pub sheen: Vec3<F>,
    /// Of the light in the clear coat's lobe.
    pub coat: F,
    /// Of what lies behind, along the refracted view.
    pub refracted: Vec3<F>,
}

impl<F: Real> Bsdf<F> {
    /// `table` is that of [albedos](crate::bsdf::dfg_table).
    #[kernel]
    pub fn shares(
        &self,
        has: LobeSet<F>,
        model: EnvironmentBrdf,
        table: Buffer<'_, F>,
        to_eye: Vec3<F>,
    ) -> LobeAlbedos<F> {
        let layers = self.layers;
        let metallic = self.base.metallic;
        let cosine = self.normal.dot(to_eye).abs().at_most(1.0);
        let albedo = SpecularAlbedo::new(model, table, cosine, self.base.roughness);
        // A film stands in as the F0 that would reflect as much from this direction.
        let grazing = fresnel_schlick(cosine).at_most(0.99);
        let reflected = self.reflected(
            has,
            cosine,
            |f0| f0.map(|f0| albedo.of(f0)),
            |film| film.map(|share| albedo.of(((share - grazing) / grazing.complement()).saturate())),
        );
        let coat = has.with(LobeFlags::COAT, F::from(0.0), || {
            let cosine = self.coat_normal.dot(to_eye).abs().at_most(1.0);
            SpecularAlbedo::new(model, table, cosine, layers.coat_roughness).of(F::from(DIELECTRIC_F0)) * layers.coat
        });
        let sheen = has.with(LobeFlags::SHEEN, Vec3::all(0.0), || {
            layers.sheen * look_up(table, cosine, layers.sheen_roughness).sheen.at_most(1.0)
        });
        let passed = coat.complement() * sheen.greatest().complement();
        let interior = self.interior(has);
        let entering = reflected.entering(metallic) * passed;
        LobeAlbedos {
            front: interior.front * entering,
            back: interior.back * entering,
            specular: reflected.mixed(metallic) * passed,
            sheen: sheen * coat.complement(),
            coat,
            refracted: interior.refracted * entering,
        }
    }
}
