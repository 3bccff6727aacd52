//! The metallic-roughness BRDF of glTF 2.0, Appendix B.

use std::f32::consts::FRAC_1_PI;

use lanes::elementary::power_of_two;
use lanes::prelude::*;

/// The reflectance at normal incidence of a dielectric whose index of refraction is 1.5.
pub const DIELECTRIC_F0: f32 = 0.04;

/// The least roughness for direct light. A perfect mirror would show a punctual light in no pixel at all. At this
/// roughness the highlight is about a quarter of a degree wide.
pub const SMOOTHEST: f32 = 0.045;

/// How a surface point reflects.
#[derive(Clone, Copy, Value)]
pub struct Reflectance<F: Real> {
    /// Linear base colour.
    pub base_color: Vec3<F>,
    /// 0 for a dielectric, 1 for a metal.
    pub metallic: F,
    /// Perceptual roughness, whose square is GGX's alpha.
    pub roughness: F,
}

impl<F: Real> Reflectance<F> {
    /// The colour of the diffuse lobe.
    #[kernel]
    pub fn diffuse_color(self) -> Vec3<F> {
        self.base_color * self.metallic.complement()
    }

    /// The specular reflectance at normal incidence.
    #[kernel]
    pub fn f0(self) -> Vec3<F> {
        Vec3::all(DIELECTRIC_F0).mix(self.base_color, self.metallic)
    }
}

/// Walter et al. 2007, "Microfacet Models for Refraction through Rough Surfaces".
///
/// Takes the squared sine between normal and half vector: from the cosine, one ULP moves a sharp peak by 5%.
#[kernel(named)]
pub fn distribution_ggx<F: Real>(sine_squared: F, alpha: F) -> F {
    let alpha_squared = alpha.squared();
    alpha_squared * FRAC_1_PI / (sine_squared + sine_squared.complement() * alpha_squared).squared()
}

/// Heitz 2014, "Understanding the Masking-Shadowing Function": height-correlated Smith over 4 (n·l)(n·v).
#[kernel(named)]
pub fn visibility_smith<F: Real>(n_dot_v: F, n_dot_l: F, alpha: F) -> F {
    let alpha_squared = alpha.squared();
    let masking = n_dot_l * (n_dot_v.squared() * alpha_squared.complement() + alpha_squared).sqrt();
    let shadowing = n_dot_v * (n_dot_l.squared() * alpha_squared.complement() + alpha_squared).sqrt();
    // The sum is 0 only when both directions lie in the surface, and no light arrives there.
    F::from(0.5) / (masking + shadowing).at_least(1e-9)
}

/// Schlick 1994, "An Inexpensive BRDF Model": the weight that interpolates from F0 to 1.
#[kernel(named)]
pub fn fresnel_schlick<F: Real>(v_dot_h: F) -> F {
    let grazing = v_dot_h.complement().saturate();
    grazing.squared().squared() * grazing
}

/// The specular lobe without its Fresnel term, for unit vectors that point away from the surface.
#[kernel]
pub fn specular_ggx<F: Real>(roughness: F, normal: Vec3<F>, [to_eye, half, to_light]: [Vec3<F>; 3]) -> F {
    let alpha = roughness.at_least(SMOOTHEST).squared();
    let off_axis = normal.cross(half);
    let distribution = distribution_ggx(off_axis.dot(off_axis), alpha);
    let visibility = visibility_smith(normal.dot(to_eye).abs(), normal.dot(to_light).abs(), alpha);
    normal.dot(half).greater(0.0).then_real(distribution * visibility)
}

/// The BRDF for unit vectors that point away from the surface.
#[kernel(named)]
pub fn brdf<F: Real>(reflectance: Reflectance<F>, normal: Vec3<F>, to_eye: Vec3<F>, to_light: Vec3<F>) -> Vec3<F> {
    let half = (to_eye + to_light).normalized();
    let specular = specular_ggx(reflectance.roughness, normal, [to_eye, half, to_light]);
    let fresnel = fresnel_schlick(to_eye.dot(half));
    let transmitted = fresnel.complement() * ((1.0 - DIELECTRIC_F0) * FRAC_1_PI);
    reflectance.diffuse_color() * transmitted + reflectance.f0().mix(Vec3::all(1.0), fresnel) * specular
}

/// Karis 2014, "Physically Based Shading on Mobile": the specular albedo is `f0 * x + y`.
#[kernel(named)]
pub fn environment_brdf_karis<F: Real>(n_dot_v: F, roughness: F) -> Vec2<F> {
    let fit = Vec4::from([-1.0, -0.0275, -0.572, 0.022]) * roughness + Vec4::from([1.0, 0.0425, 1.04, -0.04]);
    let grazing = (fit.x.squared().at_most(power_of_two(n_dot_v * -9.28)) * fit.x + fit.y) * 1.04;
    // On a mirror's very rim the fit would reflect 104%.
    let grazing = grazing.at_most(fit.z);
    vec2(fit.z - grazing, fit.w + grazing)
}

/// The single-scattering specular albedo, from the scale and bias of Karis' fit or the DFG table.
#[kernel]
pub fn one_bounce_albedo<F: Real>(f0: F, albedo: Vec2<F>) -> F {
    // Karis' fit dips just below zero for a rough black metal.
    (f0 * albedo.x + albedo.y).at_least(0.0)
}

/// The specular lobe's dominant direction, not normalized. It moves from the mirror direction towards the normal as
/// roughness grows (Lagarde and de Rousiers 2014, "Moving Frostbite to Physically Based Rendering").
#[kernel(named)]
pub fn lobe_axis<F: Real>(normal: Vec3<F>, to_eye: Vec3<F>, roughness: F) -> Vec3<F> {
    let alpha = roughness.squared();
    let smoothness = roughness.squared().complement();
    normal.mix(to_eye.reflected(normal), smoothness * (smoothness.sqrt() + alpha))
}

/// Incoming or reflected radiance, split into diffuse and specular.
#[derive(Clone, Copy, Value)]
#[allow(missing_docs, reason = "the lobes explain themselves")]
pub struct Lobes<F: Real> {
    pub diffuse: Vec3<F>,
    pub specular: Vec3<F>,
}

/// Split-sum IBL with Karis' fit. `arriving` is the prefiltered radiance for each lobe.
#[kernel(named)]
pub fn ibl_brdf<F: Real>(reflectance: Reflectance<F>, n_dot_v: F, arriving: Lobes<F>) -> Lobes<F> {
    let albedo = environment_brdf_karis(n_dot_v, reflectance.roughness);
    let transmitted = (albedo.x * DIELECTRIC_F0 + albedo.y).complement();
    let reflected = reflectance.f0().map(|f0| one_bounce_albedo(f0, albedo));
    Lobes {
        diffuse: reflectance.diffuse_color() * arriving.diffuse * transmitted,
        specular: reflected * arriving.specular,
    }
}

/// Fresnel's reflectance at normal incidence between two media, as an amplitude: negative from the denser one.
#[kernel]
pub fn amplitude<F: Real>(ior_from: F, ior_to: F) -> F {
    (ior_to - ior_from) / (ior_to + ior_from)
}
