//! Looking up directions in equirectangular maps and in cubes.
//!
//! A cube's samples lie on the corners of its cells, so two faces hold the same values along their common edge, and
//! filtering never has to cross to another face. Its buffer starts with one [`CubeLevel`] row for each level.

use std::f32::consts::FRAC_1_PI;

use crate::bilinear::bilinear;
use lanes::elementary::{arctangent, cosine_of_turns, sine_of_turns};
use lanes::prelude::*;

/// The prefiltered cube has a level for each roughness 0, 1/8, ... 1.
pub const ROUGHNESS_STEPS: usize = 8;

/// Where one level of a cube is.
#[derive(Clone, Copy, Value)]
pub struct CubeLevel<F: Real> {
    /// The row of its first sample.
    pub first: Int<F>,
    /// Cells along an edge; there is one more sample.
    pub cells: Int<F>,
}

/// Where a direction lies in an equirectangular map, in 0..=1.
#[kernel(named)]
pub fn equirect_coordinates<F: Real>(direction: Vec3<F>) -> Vec2<F> {
    let across = (direction.x.squared() + direction.z.squared()).sqrt();
    vec2(arctangent(direction.z, direction.x) * (0.5 * FRAC_1_PI) + 0.5, arctangent(across, direction.y) * FRAC_1_PI)
}

/// The inverse of [`equirect_coordinates`].
#[kernel]
pub fn equirect_direction<F: Real>(uv: Vec2<F>) -> Vec3<F> {
    let around = uv.x - 0.5;
    let down = uv.y * 0.5;
    let across = sine_of_turns(down);
    vec3(across * cosine_of_turns(around), cosine_of_turns(down), across * sine_of_turns(around))
}

/// Filters a map of one row per texel. The direction need not be a unit vector.
#[kernel]
pub fn sample_equirect<F: Real>(texels: Buffer<'_, F>, width: Int<F>, height: Int<F>, direction: Vec3<F>) -> Vec3<F> {
    let at = equirect_coordinates(direction) * vec2(width.to_real(), height.to_real()) - Vec2::all(0.5);
    let corner = at.map(|axis| axis.floor());
    let x = corner.x.to_int_unclamped();
    let y = corner.y.to_int_unclamped();
    let columns = [x.less(0).select(width - 1, x), (x + 1).less(width).then_int(x + 1)];
    let rows = [y.at_least(0) * width, (y + 1).at_most(height - 1) * width];
    bilinear(texels, columns, rows, at - corner)
}

/// The face that a direction points at (+X, -X, +Y, -Y, +Z, -Z), and the coordinates on it in 0..=1.
#[kernel]
pub fn cube_coordinates<F: Real>(direction: Vec3<F>) -> (Int<F>, Vec2<F>) {
    let Vec3 { x, y, z } = direction;
    let on_x = x.abs().greater_eq(y.abs()) & x.abs().greater_eq(z.abs());
    let on_y = y.abs().greater_eq(z.abs());
    let (first_face, turned) = on_x
        .select((Int::from(0), vec3(y, z, x)), on_y.select((Int::from(2), vec3(z, x, y)), (Int::from(4), direction)));
    let scale = F::from(0.5) / turned.z.abs().at_least(1e-30);
    (first_face + turned.z.less(0.0).then_int(1), vec2(turned.x, turned.y).map(|axis| (axis * scale + 0.5).saturate()))
}

/// The inverse of [`cube_coordinates`], as a unit vector.
#[kernel]
pub fn cube_direction<F: Real>(face: Int<F>, place: Vec2<F>) -> Vec3<F> {
    let u = place.x * 2.0 - 1.0;
    let v = place.y * 2.0 - 1.0;
    let major = face.has(1).select(F::from(-1.0), F::from(1.0));
    face.less(2).select(vec3(major, u, v), face.less(4).select(vec3(v, major, u), vec3(u, v, major))).normalized()
}

/// Bilinearly samples one level, at coordinates in 0..=1 on a face.
#[kernel]
pub fn sample_cube_level<F: Real>(cube: Buffer<'_, F>, level: Int<F>, face: Int<F>, place: Vec2<F>) -> Vec3<F> {
    let CubeLevel { first, cells } = read(cube, level);
    let at = place * cells.to_real();
    let [x, y]: [Int<F>; 2] = each(|axis| at.to_array()[axis].to_index(cells.to_real() - 1.0));
    let stride = cells + 1;
    let top = first + (face * stride + y) * stride;
    bilinear(cube, [x, x + 1], [top, top + stride], at - vec2(x.to_real(), y.to_real()))
}

/// Trilinearly samples a cube. `level` may not exceed the last one.
#[kernel]
pub fn sample_cube<F: Real>(cube: Buffer<'_, F>, direction: Vec3<F>, level: F) -> Vec3<F> {
    let (face, place) = cube_coordinates(direction);
    let lower = level.to_int();
    let blend = level - level.floor();
    let sharp = sample_cube_level(cube, lower, face, place);
    when(blend.greater(0.0), sharp, || sharp.mix(sample_cube_level(cube, lower + 1, face, place), blend))
}
