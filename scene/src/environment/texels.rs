//! Where the texels of an equirectangular map lie on the sphere.

use std::f64::consts::{PI, TAU};

use lanes::prelude::*;
use shared_math::ibl::maps::equirect_direction;

/// That of one texel of a row.
pub fn solid_angle([width, height]: [usize; 2], row: usize) -> f64 {
    let edge = |row: usize| libm::cos(PI * row as f64 / height as f64);
    (edge(row) - edge(row + 1)) * TAU / width as f64
}

/// Towards a texel's centre.
pub fn direction([width, height]: [usize; 2], column: usize, row: usize) -> Vec3<f32> {
    equirect_direction(vec2((column as f32 + 0.5) / width as f32, (row as f32 + 0.5) / height as f32))
}
