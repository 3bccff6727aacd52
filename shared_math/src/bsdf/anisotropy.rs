//! The anisotropic GGX lobe of KHR_materials_anisotropy. Vectors are in tangent space: x along the anisotropy direction
//! (the grain), y across it, and z along the normal.

use std::f32::consts::FRAC_1_PI;

use crate::bsdf::metallic_roughness::SMOOTHEST;
use lanes::prelude::*;

/// Burley 2012, "Physically-Based Shading at Disney".
#[kernel(named)]
pub fn distribution_ggx_anisotropic<F: Real>(half: Vec3<F>, alphas: Vec2<F>) -> F {
    let area = alphas.x * alphas.y;
    let stretched = half * vec3(alphas.y, alphas.x, area);
    // Only a zero-length half vector comes near the lower bound.
    area * FRAC_1_PI * (area / stretched.dot(stretched).at_least(1e-15)).squared()
}

/// Heitz 2014, "Understanding the Masking-Shadowing Function": height-correlated Smith over 4 (n·l)(n·v).
#[kernel(named)]
pub fn visibility_smith_anisotropic<F: Real>(to_eye: Vec3<F>, to_light: Vec3<F>, alphas: Vec2<F>) -> F {
    let scale = vec3(alphas.x, alphas.y, F::from(1.0));
    let eye = to_eye * scale;
    let light = to_light * scale;
    F::from(0.5) / (to_light.z.abs() * eye.dot(eye).sqrt() + to_eye.z.abs() * light.dot(light).sqrt()).at_least(1e-9)
}

/// The lobe's widths along and across the grain.
#[kernel]
pub fn anisotropic_alphas<F: Real>(roughness: F, anisotropy: F) -> Vec2<F> {
    let across = roughness.squared();
    vec2(across.mix(F::from(1.0), anisotropy.squared()), across)
}

/// The lobe without its Fresnel term.
#[kernel]
pub fn specular_anisotropic<F: Real>(roughness: F, anisotropy: F, [to_eye, half, to_light]: [Vec3<F>; 3]) -> F {
    let alphas = anisotropic_alphas(roughness.at_least(SMOOTHEST), anisotropy);
    let lobe = distribution_ggx_anisotropic(half, alphas) * visibility_smith_anisotropic(to_eye, to_light, alphas);
    half.z.greater(0.0).then_real(lobe)
}

/// The bent normal that fakes an anisotropic reflection with one IBL lookup. It leans along the anisotropy direction,
/// towards the eye, by the extension's own heuristic.
#[kernel(named)]
pub fn bent_normal<F: Real>(
    normal: Vec3<F>,
    anisotropy_direction: Vec3<F>,
    to_eye: Vec3<F>,
    roughness: F,
    anisotropy: F,
) -> Vec3<F> {
    let groove = normal.cross(anisotropy_direction);
    let leaning = (to_eye - groove * groove.dot(to_eye)).normalized_or(normal);
    leaning.mix(normal, (anisotropy * roughness.complement()).complement().squared().squared()).normalized_or(normal)
}
