//! From a scene's `f64` to the numbers that kernels take.

use glam::{DAffine3, DVec3};
use lanes::prelude::*;

/// A count or an index, which the limits keep within an `i32`.
pub fn int(value: usize) -> Int<f32> {
    Int::from(value as i32)
}

/// The nearest finite `f32`.
pub fn real(value: f64) -> f32 {
    (value as f32).within(-1e30, 1e30)
}

/// The nearest finite vector.
pub fn vector(value: impl Into<DVec3>) -> Vec3<f32> {
    value.into().to_array().map(real).into()
}

/// The rows of an affine matrix.
pub fn affine_rows(transform: &DAffine3) -> [Vec4<f32>; 3] {
    [0, 1, 2].map(|row| vector(transform.matrix3.row(row)).extend(real(transform.translation[row])))
}
