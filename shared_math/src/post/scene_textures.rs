//! The scene's own data as textures for a user's shader.

use lanes::prelude::*;

use crate::g_buffer::GBuffer;
use crate::ibl::maps::equirect_direction;
use crate::ibl::{Ibl, diffuse_ibl, sky_radiance};
use crate::records::{DepthProjection, Records};
use crate::render_target::pixel_centre;

/// A pixel's depth under the [`DepthProjection`] at `row`.
#[kernel]
pub fn projected_depth<F: Real>(
    records: &Records<'_, F::Memory>,
    row: Int<Uniform<F>>,
    [x, y]: [Int<F>; 2],
) -> Vec4<F> {
    let projection: DepthProjection<Uniform<F>> = records.get::<F, _>(row);
    let distance = GBuffer::<F>::new(records).at(x, y).position.z;
    let depth = distance.greater(0.0).select(projection.depth_at(distance).saturate(), F::splat(projection.background));
    vec4(depth, F::from(0.0), F::from(0.0), F::from(1.0))
}

/// A pixel's normal in the world, and its distance along the view axis. Both are 0 for the background.
#[kernel]
pub fn normal_and_distance<F: Real>(records: &Records<'_, F::Memory>, [x, y]: [Int<F>; 2]) -> Vec4<F> {
    let g_buffer = GBuffer::<F>::new(records);
    let sample = g_buffer.at(x, y);
    sample.position.z.greater(0.0).select(g_buffer.to_world(sample.normal).extend(sample.position.z), Vec4::all(0.0))
}

/// How the environment is laid out in a render target.
#[derive(Clone, Copy, Value)]
pub struct EnvironmentLayout<F: Real> {
    /// The target's width.
    pub width: F,
    /// Whether it holds a cube's faces below each other, and not an equirectangular map.
    pub is_cube: Mask<F>,
}

/// The radiance of the environment at a texel of the [`EnvironmentLayout`] at `row`.
#[kernel]
pub fn environment_texel<F: Real>(ibl: &Ibl<'_, F::Memory>, row: Int<Uniform<F>>, [x, y]: [Int<F>; 2]) -> Vec4<F> {
    let layout: EnvironmentLayout<Uniform<F>> = ibl.records.get::<F, _>(row);
    let at = pixel_centre(x, y) * F::splat(layout.width.inverse());
    let direction = either(
        layout.is_cube,
        || webgpu_cube_direction(at.y.floor().to_int(), vec2(at.x, at.y - at.y.floor())),
        || equirect_direction(vec2(at.x, at.y * 2.0)),
    );
    match ibl.features.map {
        true => sky_radiance(&ibl.records, direction).extend(1.0),
        false => diffuse_ibl(ibl, direction, F::from(1.0)).extend(1.0),
    }
}

/// The direction of a point on a face of a WebGPU cube. Our own cubes turn their faces differently.
#[kernel]
fn webgpu_cube_direction<F: Real>(face: Int<F>, place: Vec2<F>) -> Vec3<F> {
    let Vec2 { x: s, y: t } = place.map(|axis| axis * 2.0 - 1.0);
    let major = face.has(1).select(F::from(-1.0), F::from(1.0));
    let on_y_or_z = face.less(4).select(vec3(s, major, t * major), vec3(s * major, -t, major));
    face.less(2).select(vec3(major, -t, -s * major), on_y_or_z)
}
