//! Between a scene's `f64` and the numbers of kernels and applications.

use assets::error::{Fault, invalid};
use glam::{DAffine3, DVec3, Mat4};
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

/// An application's matrix, widened.
pub(crate) fn affine(matrix: Mat4) -> Result<DAffine3, Fault> {
    let is_affine = matrix.is_finite() && matrix.row(3).abs_diff_eq(glam::Vec4::W, 1e-5);
    is_affine
        .then(|| DAffine3::from_mat4(matrix.as_dmat4()))
        .ok_or_else(|| invalid!("a transform must be finite and affine"))
}
