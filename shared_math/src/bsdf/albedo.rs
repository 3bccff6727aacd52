//! Directional albedo: how much of the light from all around a lobe reflects towards the eye.

use lanes::prelude::*;
use strum::{IntoStaticStr, VariantArray};

use super::dfg_table::look_up;
use super::metallic_roughness::{
    DIELECTRIC_F0, Lobes, Reflectance, environment_brdf_karis, ibl_brdf, one_bounce_albedo,
};

/// How surfaces reflect the environment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum EnvironmentBrdf {
    /// The DFG table with multiple scattering, and diffuse light from the cosine-convolved map.
    #[default]
    Multiscatter,
    /// Karis' single-scattering fit, and diffuse light from nine spherical harmonics.
    Karis,
}

/// The albedo of the GGX lobe of one roughness, seen from one direction.
#[derive(Clone, Copy)]
pub struct SpecularAlbedo<F: Real> {
    model: EnvironmentBrdf,
    one_bounce: Vec2<F>,
}

impl<F: Real> SpecularAlbedo<F> {
    /// Only [`EnvironmentBrdf::Multiscatter`] reads the [table](super::dfg_table).
    #[kernel]
    pub fn new(model: EnvironmentBrdf, table: Buffer<'_, F>, n_dot_v: F, roughness: F) -> Self {
        let one_bounce = match model {
            EnvironmentBrdf::Multiscatter => look_up(table, n_dot_v, roughness).specular,
            EnvironmentBrdf::Karis => environment_brdf_karis(n_dot_v, roughness),
        };
        Self { model, one_bounce }
    }

    /// The albedo for this reflectance at normal incidence.
    #[kernel]
    pub fn of(self, f0: F) -> F {
        match self.model {
            EnvironmentBrdf::Multiscatter => multiscatter_albedo(f0, self.one_bounce),
            EnvironmentBrdf::Karis => one_bounce_albedo(f0, self.one_bounce),
        }
    }
}

/// What the GGX lobe reflects over any number of bounces. Light that does not escape after one bounce is scaled by the
/// mean Fresnel reflectance and bounces again (Fdez-Agüera 2019, "A Multiple-Scattering Microfacet Model for Real-Time
/// Image-based Lighting").
#[kernel(named)]
fn multiscatter_albedo<F: Real>(f0: F, one_bounce: Vec2<F>) -> F {
    let missed = (one_bounce.x + one_bounce.y).complement();
    one_bounce_albedo(f0, one_bounce) / (mean_fresnel(f0) * missed).complement()
}

/// Schlick's reflectance, averaged by the cosine. A base colour may be above 1, and a series of bounces would then diverge.
#[kernel]
pub fn mean_fresnel<F: Real>(f0: F) -> F {
    f0.mix(F::from(1.0), F::from(1.0 / 21.0)).at_most(1.0)
}

/// Split-sum IBL with multiple scattering. `arriving` is the prefiltered radiance for each lobe, and `one_bounce` is
/// the DFG table's entry: the single-scattering albedo is `f0 * one_bounce.x + one_bounce.y`.
#[kernel(named)]
pub fn ibl_brdf_multiscatter<F: Real>(
    reflectance: Reflectance<F>,
    one_bounce: Vec2<F>,
    arriving: Lobes<F>,
) -> Lobes<F> {
    // The albedo is not linear in F0, so the two materials are mixed, and not their F0.
    let dielectric = multiscatter_albedo(F::from(DIELECTRIC_F0), one_bounce);
    let metal = reflectance.base_color.map(|f0| multiscatter_albedo(f0, one_bounce));
    Lobes {
        diffuse: reflectance.diffuse_color() * dielectric.complement().at_least(0.0) * arriving.diffuse,
        specular: Vec3::all(dielectric).mix(metal, reflectance.metallic) * arriving.specular,
    }
}

/// The albedos of a plain material's two lobes.
#[kernel]
pub fn plain_albedos<F: Real>(
    reflectance: Reflectance<F>,
    model: EnvironmentBrdf,
    dfg_table: Buffer<'_, F>,
    n_dot_v: F,
) -> Lobes<F> {
    let white = Lobes { diffuse: Vec3::all(1.0), specular: Vec3::all(1.0) };
    match model {
        EnvironmentBrdf::Multiscatter => {
            let one_bounce = look_up(dfg_table, n_dot_v, reflectance.roughness).specular;
            ibl_brdf_multiscatter(reflectance, one_bounce, white)
        }
        EnvironmentBrdf::Karis => ibl_brdf(reflectance, n_dot_v, white),
    }
}
