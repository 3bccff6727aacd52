//! The picture without its refracting and blended surfaces, which refraction reads.
//!
//! It is a texture of premultiplied floats, each of whose levels is the last one blurred and halved.

use super::project::project;
use super::raster::SUBPIXELS;
use crate::elementary::divide;
use crate::layered::refraction::{blur_level, dispersed, refracted, refraction_roughness};
use crate::layered::{Layered, LobeSet, lobes};
use crate::prelude::*;
use crate::records::Bindings;
use crate::texture::{Texture, sample_level};

/// The most texels in a [`Reduction`], which [`divide`] can still place.
pub const REDUCTION_TEXELS: usize = 1 << 19;

/// Some whole lines of one level.
#[derive(Clone, Copy, Value)]
pub struct Reduction<F: Real> {
    /// The level before it.
    pub source: F,
    /// The level's width and height.
    pub size: [Int<F>; 2],
    /// The first line.
    pub top: Int<F>,
    /// How many texels the lines have.
    pub count: Int<F>,
}

/// Writes texel `index` of the [`Reduction`] at `row`. Four bilinear taps weigh sixteen texels by 1, 3, 3, 1.
#[kernel]
pub fn reduce<F: Real>(bindings: &Bindings<'_, F::Memory>, row: Int<Uniform<F>>, target: Target<'_, F>, index: Int<F>) {
    let job: Reduction<Uniform<F>> = bindings.record::<F, _>(row);
    let (y, x) = divide(index, Int::splat(job.size[0]));
    let texel = Vec2::splat(vec2(job.size[0].to_real().inverse(), job.size[1].to_real().inverse()));
    let corner = vec2(x.to_real(), (y + Int::splat(job.top)).to_real());
    let mut sum = Vec4::all(0.0);
    for tap in [[0.125, 0.125], [0.875, 0.125], [0.125, 0.875], [0.875, 0.875]] {
        sum = sum
            + sample_level(
                bindings,
                bindings.header::<F>().backdrop,
                (corner + tap.into()) * texel,
                F::splat(job.source),
            );
    }
    write(target, index.less(Int::splat(job.count)), index * 4, sum * F::from(0.25));
}

/// The premultiplied colour that is seen through a point of a surface: the backdrop's, where the view leaves the body.
#[kernel]
pub fn seen_through<F: Real>(
    bindings: &Bindings<'_, F::Memory>,
    has: LobeSet<F>,
    point: &Layered<F>,
    position: Vec3<F>,
    to_eye: Vec3<F>,
) -> Vec4<F> {
    let (row, layers) = (bindings.header::<F>().backdrop, point.layers);
    let size = Vec2::<F>::splat(bindings.record::<F, Texture<Uniform<F>>>(row).size);
    let level = blur_level(refraction_roughness(point.base.roughness, layers.ior), size.x.at_least(size.y));
    let behind =
        backdrop_at(bindings, position + refracted(point.normal, to_eye, layers.ior) * layers.thickness, level);
    has.with(lobes::DISPERSION, behind, || {
        let iors = dispersed(layers.ior, layers.dispersion);
        let [red, blue]: [Vec4<F>; 2] = each(|end| {
            let exit = position + refracted(point.normal, to_eye, [iors.x, iors.z][end]) * layers.thickness;
            backdrop_at(bindings, exit, level)
        });
        vec4(red.x, behind.y, blue.z, behind.w)
    })
}

/// The backdrop where a point lies in the picture. Outside the picture its edge repeats.
#[kernel(named)]
fn backdrop_at<F: Real>(bindings: &Bindings<'_, F::Memory>, point: Vec3<F>, level: F) -> Vec4<F> {
    let (row, projected) = (bindings.header::<F>().backdrop, project(bindings.camera::<F>().projection, point));
    let size = Vec2::<F>::splat(bindings.record::<F, Texture<Uniform<F>>>(row).size);
    let subpixels = size * (projected.w.at_least(1e-20) * SUBPIXELS as f32);
    sample_level(bindings, row, vec2(projected.x / subpixels.x, projected.y / subpixels.y), level)
}
