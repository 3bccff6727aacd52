//! The sheen of cloth: Conty Estevez and Kulla 2017, "Production Friendly Microfacet Sheen BRDF".

use std::f32::consts::{FRAC_1_PI, LOG2_E};

use lanes::elementary::{power, power_of_two};
use lanes::prelude::*;

use super::dfg_table::look_up;

/// The least roughness. Any smoother, and the sheen's rim is narrower than a cell of the DFG table.
const SMOOTHEST: f32 = 0.07;
/// The least cosine, since the visibility term grows without bound towards the horizon.
const FLATTEST_COSINE: f32 = 1e-3;

/// The distribution's width for a perceptual roughness.
#[kernel]
pub fn sheen_alpha<F: Real>(roughness: F) -> F {
    roughness.at_least(SMOOTHEST).squared()
}

/// The Charlie distribution. Takes the squared sine between normal and half vector.
#[kernel(named)]
pub fn distribution_charlie<F: Real>(sine_squared: F, alpha: F) -> F {
    let sharpness = alpha.inverse();
    (sharpness + 2.0) * (0.5 * FRAC_1_PI) * power(sine_squared, sharpness * 0.5)
}

/// The paper's fit to the logarithm of Smith's lambda, for cosines up to a half.
#[kernel(named)]
fn charlie_exponent<F: Real>(cosine: F, alpha: F) -> F {
    const ROUGH: [f32; 5] = [21.5473, 3.82987, 0.19823, -1.9776, -4.32054];
    const SMOOTH: [f32; 5] = [25.3245, 3.32435, 0.16801, -1.27393, -4.85967];
    let smoothness = alpha.complement().squared();
    let [a, b, c, d, e]: [F; 5] = each(|at| F::from(ROUGH[at]).mix(F::from(SMOOTH[at]), smoothness));
    a / (b * power(cosine, c) + 1.0) + d * cosine + e
}

/// Height-correlated masking and shadowing over 4 (n·l)(n·v).
#[kernel(stage)]
pub fn visibility_charlie<F: Real>(n_dot_v: F, n_dot_l: F, alpha: F) -> F {
    let cosines = vec2(n_dot_v, n_dot_l).map(|cosine| cosine.at_least(FLATTEST_COSINE));
    let middle = charlie_exponent(F::from(0.5), alpha);
    let lambdas = cosines.map(|cosine| {
        let low = charlie_exponent(cosine.at_most(cosine.complement()), alpha);
        power_of_two(cosine.less(0.5).select(low, middle * 2.0 - low) * LOG2_E)
    });
    ((lambdas.x + lambdas.y + 1.0) * (cosines.x * cosines.y * 4.0)).inverse()
}

/// A sheen at one point.
#[derive(Clone, Copy)]
pub struct Sheen<F: Real> {
    /// Black for none.
    pub color: Vec3<F>,
    /// Perceptual roughness.
    pub roughness: F,
    /// The surface's unit normal.
    pub normal: Vec3<F>,
}

impl<F: Real> Sheen<F> {
    /// Layers the sheen over the BSDF `base`, which is attenuated by the sheen's albedo. Where the model's albedo
    /// exceeds 1, the sheen is divided by it.
    #[kernel]
    pub fn eval(self, base: Vec3<F>, dfg_table: Buffer<'_, F>, to_eye: Vec3<F>, to_light: Vec3<F>) -> Vec3<F> {
        let cosines = vec2(self.normal.dot(to_eye).abs(), self.normal.dot(to_light).abs());
        let albedos = cosines.map(|cosine| look_up(dfg_table, cosine, self.roughness).sheen);
        let albedo = albedos.x.at_least(albedos.y);
        let sheen = self.lobe(albedo, to_eye, to_light);
        base * (self.color.greatest() * albedo.at_most(1.0)).complement() + sheen
    }

    /// The sheen alone, divided by the model's `albedo` where that exceeds 1.
    #[kernel]
    pub fn lobe(self, albedo: F, to_eye: Vec3<F>, to_light: Vec3<F>) -> Vec3<F> {
        let n_dot_l = self.normal.dot(to_light);
        let alpha = sheen_alpha(self.roughness);
        let off_axis = self.normal.cross((to_eye + to_light).normalized());
        let visibility = visibility_charlie(self.normal.dot(to_eye).abs(), n_dot_l.abs(), alpha);
        let lobe = distribution_charlie(off_axis.dot(off_axis), alpha) * visibility;
        self.color * n_dot_l.greater(0.0).then_real(lobe / albedo.at_least(1.0))
    }

    /// Its directional albedo.
    #[kernel]
    pub fn albedo(self, dfg_table: Buffer<'_, F>, n_dot_v: F) -> Vec3<F> {
        self.color * look_up(dfg_table, n_dot_v, self.roughness).sheen.at_most(1.0)
    }
}
