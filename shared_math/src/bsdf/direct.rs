//! How a surface with layers scatters the light from one direction.

use std::f32::consts::FRAC_1_PI;

use lanes::prelude::*;

use super::anisotropy::specular_stretched;
use super::dfg_table::look_up;
use super::metallic_roughness::{fresnel_schlick, specular_ggx};
use super::sheen::{distribution_charlie, sheen_alpha, visibility_charlie};
use super::transmission::refraction_roughness;
use super::{Bsdf, LobeFlags, LobeSet};

impl<F: Real> Bsdf<F> {
    /// The BSDF times the light's cosine, for unit vectors that point away from the surface. `table` is that of
    /// [albedos](crate::bsdf::dfg_table).
    #[kernel]
    pub fn scatter(&self, has: LobeSet<F>, table: Buffer<'_, F>, to_eye: Vec3<F>, to_light: Vec3<F>) -> Vec3<F> {
        let n_dot_l = self.normal.dot(to_light);
        let base = self.base_bsdf(has, to_eye, to_light);
        let base = has.with(LobeFlags::SHEEN, base, || self.under_sheen(base, table, to_eye, to_light)) * n_dot_l.abs();
        has.with(LobeFlags::COAT, base, || {
            let directions = [to_eye, (to_eye + to_light).normalized(), to_light];
            let lobe = specular_ggx(self.layers.coat_roughness, self.coat_normal, directions);
            base.mix(Vec3::all(lobe * self.coat_normal.dot(to_light).at_least(0.0)), self.coat_share(to_eye))
        })
    }

    /// Light from behind is scattered as its mirror image in front would be, as by a thin wall.
    #[kernel]
    fn base_bsdf(&self, has: LobeSet<F>, to_eye: Vec3<F>, to_light: Vec3<F>) -> Vec3<F> {
        let (base, n_dot_l) = (self.base, self.normal.dot(to_light));
        let (is_behind, in_front) = (n_dot_l.less(0.0), to_light - self.normal * (n_dot_l.at_most(0.0) * 2.0));
        let directions = [to_eye, (to_eye + in_front).normalized(), in_front];
        let roughness = is_behind.select(refraction_roughness(base.roughness, self.layers.ior), base.roughness);
        let lobe = has.with(LobeFlags::ANISOTROPY, specular_ggx(roughness, self.normal, directions), || {
            let axes = [self.grain, self.normal.cross(self.grain), self.normal];
            specular_stretched(roughness, self.layers.anisotropy, each(|at| directions[at].through(axes)))
        });
        let v_dot_h = to_eye.dot(directions[1]);
        let fresnel = fresnel_schlick(v_dot_h);
        let reflected = self.reflected(has, v_dot_h, |f0| f0.mix(Vec3::all(1.0), fresnel), |film| film);
        let (interior, entering) = (self.interior(has), reflected.entering(base.metallic));
        is_behind.select(
            interior.back * (entering * FRAC_1_PI) + interior.refracted * (entering * lobe),
            interior.front * (entering * FRAC_1_PI) + reflected.mixed(base.metallic) * lobe,
        )
    }

    /// The base gives up what the sheen reflects. Where the model's albedo passes 1, the sheen is scaled down to it.
    #[kernel]
    fn under_sheen(&self, base: Vec3<F>, table: Buffer<'_, F>, to_eye: Vec3<F>, to_light: Vec3<F>) -> Vec3<F> {
        let (color, roughness, n_dot_l) = (self.layers.sheen, self.layers.sheen_roughness, self.normal.dot(to_light));
        let cosines = vec2(self.normal.dot(to_eye).abs(), n_dot_l.abs());
        let albedos = cosines.map(|cosine| look_up(table, cosine, roughness).sheen);
        let (albedo, alpha) = (albedos.x.at_least(albedos.y), sheen_alpha(roughness));
        let off_axis = self.normal.cross((to_eye + to_light).normalized());
        let lobe =
            distribution_charlie(off_axis.dot(off_axis), alpha) * visibility_charlie(cosines.x, cosines.y, alpha);
        let sheen = color * n_dot_l.greater(0.0).then_real(lobe / albedo.at_least(1.0));
        base * (color.greatest() * albedo.at_most(1.0)).complement() + sheen
    }
}
