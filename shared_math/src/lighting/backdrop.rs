//! The picture without its refracting and blended surfaces, which refraction reads.
//!
//! It is a premultiplied float texture with a blurred mip chain.

use lanes::prelude::*;

use crate::bsdf::transmission::{blur_level, dispersed, refracted, refraction_roughness};
use crate::bsdf::{Bsdf, LobeFlags, LobeSet};
use crate::geometry::project::project;
use crate::geometry::raster::SUBPIXELS;
use crate::records::Records;
use crate::texture::{Texture, sample_floats};

/// The premultiplied colour seen through a surface: the backdrop, sampled where the refracted ray leaves the volume.
/// Coordinates are clamped to the image's edges.
#[kernel]
pub fn seen_through<F: Real, const LAYERED: bool>(
    records: &Records<'_, F::Memory>,
    lobes: LobeSet<F, LAYERED>,
    bsdf: &Bsdf<F>,
    position: Vec3<F>,
    to_eye: Vec3<F>,
) -> Vec4<F> {
    let row = records.header::<F>().backdrop;
    let layers = bsdf.layers;
    let texture: Texture<Uniform<F>> = records.get::<F, _>(row);
    let size = Vec2::<F>::splat(texture.size);
    let level = blur_level(refraction_roughness(bsdf.base.roughness, layers.ior), size.x.at_least(size.y));
    let level = level.at_most(F::splat(texture.last_level));
    let iors = dispersed(layers.ior, layers.dispersion);
    // Green comes first, and stands for all three without dispersion.
    repeat(lobes.own.has(LobeFlags::DISPERSION).then_int(2) + 1, Vec4::<F>::all(0.0), |ray, color| {
        let [is_green, is_red]: [Mask<F>; 2] = each(|order| Int::<F>::splat(ray).equals(order as i32));
        let ior = is_green.select(iors.y, is_red.select(iors.x, iors.z));
        let exit = position + refracted(bsdf.normal, to_eye, ior) * layers.thickness;
        let projected = project(records.camera::<F>().projection, exit);
        let subpixels = size * (projected.w.at_least(1e-20) * SUBPIXELS as f32);
        let uv = vec2(projected.x / subpixels.x, projected.y / subpixels.y);
        let blend = level - level.floor();
        let sharp = sample_floats(records, row, level.to_int(), uv);
        let seen =
            when(blend.greater(0.0), sharp, || sharp.mix(sample_floats(records, row, level.to_int() + 1, uv), blend));
        is_green.select(seen, is_red.select(Vec4 { x: seen.x, ..color }, Vec4 { z: seen.z, ..color }))
    })
}
