//! The clear coat of KHR_materials_clearcoat: a GGX lobe of varnish, with a normal of its own, over all the rest.

use lanes::prelude::*;

use super::albedo::{EnvironmentBrdf, SpecularAlbedo};
use super::metallic_roughness::{DIELECTRIC_F0, fresnel_schlick, specular_ggx};

/// A clear coat at one point.
#[derive(Clone, Copy)]
pub struct Clearcoat<F: Real> {
    /// From 0 for none to 1.
    pub strength: F,
    /// Perceptual roughness.
    pub roughness: F,
    /// Its unit normal.
    pub normal: Vec3<F>,
}

impl<F: Real> Clearcoat<F> {
    /// Layers the coat over `base`. Both `base` and the result are a BSDF times the light's cosine.
    #[kernel]
    pub fn eval(self, base: Vec3<F>, to_eye: Vec3<F>, to_light: Vec3<F>) -> Vec3<F> {
        let lobe = specular_ggx(self.roughness, self.normal, [to_eye, (to_eye + to_light).normalized(), to_light]);
        base.mix(Vec3::all(lobe * self.normal.dot(to_light).at_least(0.0)), self.fresnel(to_eye))
    }

    /// The coat's Fresnel reflectance times its strength: the fraction by which it attenuates the layers below.
    #[kernel]
    pub fn fresnel(self, to_eye: Vec3<F>) -> F {
        self.strength * F::from(DIELECTRIC_F0).mix(F::from(1.0), fresnel_schlick(self.normal.dot(to_eye).abs()))
    }

    /// Its directional albedo.
    #[kernel]
    pub fn albedo(self, model: EnvironmentBrdf, dfg_table: Buffer<'_, F>, to_eye: Vec3<F>) -> F {
        let cosine = self.normal.dot(to_eye).abs().at_most(1.0);
        SpecularAlbedo::new(model, dfg_table, cosine, self.roughness).of(F::from(DIELECTRIC_F0)) * self.strength
    }
}
