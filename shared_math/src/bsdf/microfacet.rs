//! GGX microfacets that reflect or refract, with the density of sampling the visible ones. Vectors are in tangent space,
//! with the eye above the surface.

use lanes::prelude::*;

use super::anisotropy::{distribution_ggx_anisotropic, visibility_smith_anisotropic};
use crate::sampling::on_sphere;

/// The width of a distribution along x and along y.
#[derive(Clone, Copy, Value)]
pub struct Ggx<F: Real> {
    /// GGX's alphas.
    pub alphas: Vec2<F>,
}

/// The microfacet that joins two directions.
#[derive(Clone, Copy, Value)]
pub struct Facet<F: Real> {
    /// The cosine between its normal and the eye.
    pub cosine: F,
    /// The density of the light's direction; 0 if no facet joins them.
    pub density: F,
    /// The share of such facets that the light reaches. Times the density, it is the lobe times the light's cosine.
    pub unshadowed: F,
}

impl<F: Real> Ggx<F> {
    /// A facet's normal: Dupuy and Benyoub 2023, "Sampling Visible GGX Normals with Spherical Caps".
    #[kernel]
    pub fn sample(self, to_eye: Vec3<F>, random: Vec2<F>) -> Vec3<F> {
        let eye = to_eye * self.stretch() * self.stretched_length(to_eye).inverse();
        ((eye + on_sphere((-eye.z).mix(F::from(1.0), random.x), random.y)) * self.stretch()).normalized()
    }

    /// The facet that mirrors the eye into a direction, which may lie under the surface.
    #[kernel]
    pub fn reflection(self, to_eye: Vec3<F>, to_light: Vec3<F>) -> Facet<F> {
        let half = (to_eye + to_light).normalized();
        let density = half.z.greater(0.0).then_real(self.visible(to_eye, half) * 0.25);
        Facet { cosine: to_eye.dot(half), density, unshadowed: self.unshadowed(to_eye, to_light) }
    }

    /// Walter et al. 2007: the facet that bends the eye into a direction below. `ior` is that side's, over the eye's.
    #[kernel]
    pub fn refraction(self, to_eye: Vec3<F>, to_light: Vec3<F>, ior: F) -> Facet<F> {
        let sum = to_eye + to_light * ior;
        let half = sum.z.less(0.0).select(-sum, sum).normalized();
        let cosine = to_eye.dot(half);
        let inner_cosine = -to_light.dot(half);
        let jacobian = ior.squared() * inner_cosine / sum.dot(sum).at_least(1e-12);
        let is_joined = cosine.greater(0.0) & inner_cosine.greater(0.0);
        let density = is_joined.then_real(self.visible(to_eye, half) * cosine * jacobian);
        Facet { cosine, density, unshadowed: self.unshadowed(to_eye, to_light) }
    }

    /// Masking and shadowing together, over masking alone.
    #[kernel]
    pub fn unshadowed(self, to_eye: Vec3<F>, to_light: Vec3<F>) -> F {
        let visibility = visibility_smith_anisotropic(to_eye, to_light, self.alphas);
        visibility * to_light.z.abs() * (to_eye.z + self.stretched_length(to_eye)) * 2.0
    }

    /// The density of visible normals, over the cosine to the eye.
    #[kernel]
    fn visible(self, to_eye: Vec3<F>, half: Vec3<F>) -> F {
        distribution_ggx_anisotropic(half, self.alphas) * 2.0 / (to_eye.z + self.stretched_length(to_eye))
    }

    #[kernel]
    fn stretch(self) -> Vec3<F> {
        vec3(self.alphas.x, self.alphas.y, F::from(1.0))
    }

    #[kernel]
    pub(super) fn stretched_length(self, direction: Vec3<F>) -> F {
        let stretched = direction * self.stretch();
        stretched.dot(stretched).sqrt()
    }
}
