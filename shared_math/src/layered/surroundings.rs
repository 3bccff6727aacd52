//! How a surface with layers scatters the light from all around.
//!
//! Each layer passes on just what it does not reflect, so the shares never add up to more than 1.

use super::albedo::{look_up, multiscatter_albedo};
use super::{Layered, LobeSet, lobes};
use crate::brdf::{DIELECTRIC_F0, environment_brdf_karis, fresnel_schlick, one_bounce_albedo};
use crate::prelude::*;

/// The share of each kind of arriving light that reaches the eye.
#[derive(Clone, Copy)]
pub struct Shares<F: Real> {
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

/// The GGX lobe of one roughness, seen from one direction.
struct Specular<F: Real> {
    has: LobeSet<F>,
    one_bounce: Vec2<F>,
}

impl<F: Real> Specular<F> {
    #[kernel]
    fn new(has: LobeSet<F>, table: Buffer<'_, F>, cosine: F, roughness: F) -> Self {
        let fitted = environment_brdf_karis(cosine, roughness);
        Self { has, one_bounce: has.with(lobes::MULTISCATTER, fitted, || look_up(table, cosine, roughness).specular) }
    }

    #[kernel]
    fn albedo(&self, f0: Vec3<F>) -> Vec3<F> {
        let once = f0.map(|f0| one_bounce_albedo(f0, self.one_bounce));
        self.has.with(lobes::MULTISCATTER, once, || f0.map(|f0| multiscatter_albedo(f0, self.one_bounce)))
    }
}

impl<F: Real> Layered<F> {
    /// `table` is that of [albedos](super::albedo).
    #[kernel]
    pub fn shares(&self, has: LobeSet<F>, table: Buffer<'_, F>, to_eye: Vec3<F>) -> Shares<F> {
        let (layers, metallic, cosine) = (self.layers, self.base.metallic, self.normal.dot(to_eye).abs().at_most(1.0));
        let lobe = Specular::new(has, table, cosine, self.base.roughness);
        // A film stands in as the F0 that would reflect as much from this direction.
        let grazing = fresnel_schlick(cosine).at_most(0.99);
        let reflected = self.reflected(
            has,
            cosine,
            |f0| lobe.albedo(f0),
            |film| lobe.albedo(film.map(|share| ((share - grazing) / grazing.complement()).saturate())),
        );
        let coat = has.with(lobes::COAT, F::from(0.0), || {
            let cosine = self.coat_normal.dot(to_eye).abs().at_most(1.0);
            Specular::new(has, table, cosine, layers.coat_roughness).albedo(Vec3::all(DIELECTRIC_F0)).x * layers.coat
        });
        let sheen = has.with(lobes::SHEEN, Vec3::all(0.0), || {
            layers.sheen * look_up(table, cosine, layers.sheen_roughness).sheen.at_most(1.0)
        });
        let passed = coat.complement() * sheen.greatest().complement();
        let (interior, entering) = (self.interior(has), reflected.entering(metallic) * passed);
        Shares {
            front: interior.front * entering,
            back: interior.back * entering,
            specular: reflected.mixed(metallic) * passed,
            sheen: sheen * coat.complement(),
            coat,
            refracted: interior.refracted * entering,
        }
    }
}
