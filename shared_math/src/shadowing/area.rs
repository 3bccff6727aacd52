//! Heitz et al. 2018, "Combining Analytic Direct Illumination and Stochastic Shadows": an area light's shadow is a mean of
//! its rays' visibility, weighted by a lobe's integrand.
//!
//! Every pixel aims at the same points of the light, so there is no noise. Those are too sparse for a glossy lobe or for a
//! light that fills the sky, so half as many rays again follow each lobe, where they meet the light.

use std::f32::consts::FRAC_1_PI;

use lanes::number::Memory;
use lanes::prelude::*;

use super::origin::patch_at;
use super::{ShadowPoint, Shadowing};
use crate::bsdf::metallic_roughness::SMOOTHEST;
use crate::bsdf::microfacet::Ggx;
use crate::lights::ltc::Rectangle;
use crate::lights::punctual::Light;
use crate::noise::{golden_fraction, rotated_grid};
use crate::sampling::{axes_about, cosine_weighted, from_axes};

/// Point `index` of a lattice of `count` in the unit square.
#[kernel]
fn lattice<F: Real>(index: Int<Uniform<F>>, count: Int<Uniform<F>>) -> Vec2<F> {
    Vec2::splat(vec2((index.to_real() + 0.5) / count.to_real(), golden_fraction(index)))
}

impl<M: Memory> Shadowing<'_, '_, '_, M> {
    /// The shares of an area light that reach a diffuse and a specular lobe.
    #[kernel(stage)]
    pub fn of_area<F: Real<Memory = M>>(
        &self,
        active: Mask<F>,
        light: Light<Uniform<F>>,
        point: ShadowPoint<F>,
        normal: Vec3<F>,
        roughness: F,
    ) -> [Vec3<F>; 2] {
        let of_light = self.settings::<F>().area_rays;
        let of_lobe = of_light >> 1;
        let shape: Rectangle<F> = read(self.lights.records.buffer, Int::splat(light.details));
        let [across, along] = shape.half_sides;
        let to_centre = Vec3::splat(light.position) - point.position;
        let backward = Vec3::<F>::splat(light.backward);
        let per_area = F::splat(of_light.to_real()) / shape.area().at_least(1e-30);
        let patch = patch_at(&self.materials.geometry, active, point.hit, point.side);
        let spread = self.fills_pixel(point.hit).then_real(1.0);
        let axes = axes_about(normal);
        let eye = point.hit.to_eye.transformed(axes);
        let eye = Vec3 { z: eye.z.abs().at_least(1e-3), ..eye };
        let ggx = Ggx { alphas: Vec2::all(roughness.at_least(SMOOTHEST).squared()) };

        // The step to where a direction meets the light's plane, and whether that is on the light.
        let meeting = |direction: Vec3<F>| {
            let slope = direction.dot(backward);
            let distance = to_centre.dot(backward) / slope.abs().greater(1e-9).select(slope, F::from(1e-9));
            let [fits_across, fits_along] = each(|side| {
                (direction * distance - to_centre)
                    .dot(shape.half_sides[side])
                    .abs()
                    .less(shape.half_sides[side].dot(shape.half_sides[side]))
            });
            (direction * distance, distance.greater(0.0) & fits_across & fits_along)
        };
        let sums = repeat(of_light + of_lobe * 2, [Vec4::all(0.0); 2], |index, sums| {
            let (offset, is_on_light) = either(
                index.less(of_light),
                || {
                    let place = lattice::<F>(index, of_light).map(|axis| axis * 2.0 - 1.0);
                    (to_centre + across * place.x + along * place.y, true.into())
                },
                || {
                    let random = lattice::<F>((index - of_light) >> 1, of_lobe);
                    let local =
                        either(index.has(1), || cosine_weighted(random), || eye.reflected(ggx.sample(eye, random)));
                    meeting(from_axes(axes, local))
                },
            );
            let is_lit = active & is_on_light & offset.dot(normal).greater(0.0);
            when(is_lit, sums, || {
                let to_light = offset.normalized_or(normal);
                let local = to_light.transformed(axes);
                let facet = ggx.reflection(eye, local);
                let density = per_area * offset.dot(offset) / to_light.dot(backward).abs().at_least(1e-9)
                    + (facet.density + local.z * FRAC_1_PI) * F::splat(of_lobe.to_real());
                let origin = patch.origin(Vec2::splat(rotated_grid(index)) * spread, point.side, to_light);
                let arriving = self.cast(is_lit, light, origin + to_light * point.depth, point.position + offset);
                let weighted = arriving.extend(1.0) * density.at_least(1e-20).inverse();
                [sums[0] + weighted * local.z, sums[1] + weighted * (facet.density * facet.unshadowed)]
            })
        });
        // Where no ray is above the horizon, only a sliver of the light can be.
        each(|lobe| sums[lobe].xyz().map(|channel| channel / sums[lobe].w.at_least(1e-30)))
    }
}
