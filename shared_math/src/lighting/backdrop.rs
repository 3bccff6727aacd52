//! The picture behind the nearest glass, which refraction reads.
//!
//! It is a premultiplied float texture with a blurred mip chain.

use lanes::prelude::*;

use super::Lighting;
use crate::bsdf::transmission::{blur_level, dispersed, refracted, refraction_roughness};
use crate::bsdf::{Bsdf, LobeFlags, LobeSet};
use crate::geometry::project::project;
use crate::geometry::raster::SUBPIXELS;
use crate::records::{Header, Records};
use crate::render_target::{Hdr, RenderTarget};
use crate::texture::{Texture, sample_floats};

/// What a peeled picture adds to the alpha of a pixel on the outline of a pane.
pub const OUTLINE: f32 = 2.0;

/// A pixel of the peeled picture whose [`RenderTarget`] is at `row`, without that mark.
#[kernel]
pub fn copy_pixel<F: Real>(records: &Records<'_, F::Memory>, row: Int<Uniform<F>>, [x, y]: [Int<F>; 2]) -> Vec4<F> {
    let [pixel] = Hdr::<F>::open(records, records.get::<F, _>(row)).run(x, y);
    Vec4 { w: pixel.w - pixel.w.greater_eq(OUTLINE).then_real(OUTLINE), ..pixel }
}

/// A step of one pixel from a point on the outline of a pane to its own side, where the backdrop holds only what is behind it.
#[kernel]
fn off_outline<F: Real>(records: &Records<'_, F::Memory>, position: Vec3<F>) -> Vec2<F> {
    let Header { peeled: handle, size, .. } = records.header::<F>();
    let projected = project(records.camera::<F>().projection, position);
    let place = vec2(projected.x, projected.y) * (projected.w.at_least(1e-20) * SUBPIXELS as f32).inverse();
    let off_centre = place.map(|axis| axis - axis.floor() - 0.5);
    let length = off_centre.dot(off_centre).sqrt();
    let alpha = Hdr::<F>::open(records, RenderTarget { handle, size }).at(place.x.to_int(), place.y.to_int()).w;
    off_centre * (alpha.greater_eq(OUTLINE) & length.greater(0.05)).then_real(length.at_least(0.05).inverse())
}

/// The premultiplied colour seen through a surface: the backdrop, sampled where the refracted ray leaves the volume.
/// Coordinates are clamped to the image's edges.
#[kernel]
pub fn seen_through<F: Real, const LAYERED: bool>(
    lighting: &Lighting<'_, F::Memory>,
    lobes: LobeSet<F, LAYERED>,
    bsdf: &Bsdf<F>,
    position: Vec3<F>,
    to_eye: Vec3<F>,
) -> Vec4<F> {
    let records = &lighting.records;
    let row = records.header::<F>().backdrop;
    let layers = bsdf.layers;
    let texture: Texture<Uniform<F>> = records.get::<F, _>(row);
    let size = Vec2::<F>::splat(texture.size);
    let level = blur_level(refraction_roughness(bsdf.base.roughness, layers.ior), size.x.at_least(size.y));
    let level = level.at_most(F::splat(texture.last_level));
    let iors = dispersed(layers.ior, layers.dispersion);
    let shift = if lighting.features.pane_outlines { off_outline(records, position) } else { Vec2::all(0.0) };
    // Green comes first, and stands for all three without dispersion.
    repeat(lobes.own.has(LobeFlags::DISPERSION).then_int(2) + 1, Vec4::<F>::all(0.0), |ray, color| {
        let [is_green, is_red]: [Mask<F>; 2] = each(|order| Int::<F>::splat(ray).equals(order as i32));
        let ior = is_green.select(iors.y, is_red.select(iors.x, iors.z));
        let exit = position + refracted(bsdf.normal, to_eye, ior) * layers.thickness;
        let projected = project(records.camera::<F>().projection, exit);
        let subpixels = size * (projected.w.at_least(1e-20) * SUBPIXELS as f32);
        let uv = vec2(projected.x / subpixels.x + shift.x / size.x, projected.y / subpixels.y + shift.y / size.y);
        let blend = level - level.floor();
        let sharp = sample_floats(records, row, level.to_int(), uv);
        let seen =
            when(blend.greater(0.0), sharp, || sharp.mix(sample_floats(records, row, level.to_int() + 1, uv), blend));
        is_green.select(seen, is_red.select(Vec4 { x: seen.x, ..color }, Vec4 { z: seen.z, ..color }))
    })
}
