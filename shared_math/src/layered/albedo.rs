//! The table of how much light each lobe reflects in all, by the angle of view and the roughness.
//!
//! It has a row for each corner of its cells. Columns are even in the root of the cosine, which crowds them towards
//! the horizon, where albedos change fastest.

use super::sheen::{sheen_alpha, visibility_charlie};
use crate::brdf::{fresnel_schlick, one_bounce_albedo, visibility_smith};
use crate::elementary::{cosine_of_turns, power, sine_of_turns};
use crate::environment::bilinear;
use crate::prelude::*;

/// Corners along each side of the table.
pub const TABLE_SIDE: i32 = 32;
const CELLS: f32 = (TABLE_SIDE - 1) as f32;

/// The entry of the table for a direction.
#[derive(Clone, Copy)]
pub struct Albedos<F: Real> {
    /// After one bounce, the GGX lobe has reflected `f0 * x + y`.
    pub specular: Vec2<F>,
    /// What a white sheen reflects. Near the horizon the model gives more than 1.
    pub sheen: F,
}

/// Reads the table.
#[kernel]
pub fn look_up<F: Real>(table: Buffer<'_, F>, cosine: F, roughness: F) -> Albedos<F> {
    let at = vec2(cosine.saturate().sqrt(), roughness.saturate()) * F::from(CELLS);
    let corner = at.map(|axis| axis.floor().at_most(CELLS - 1.0));
    let (column, row) = (corner.x.to_int(), corner.y.to_int() * TABLE_SIDE);
    let entry = bilinear(table, [column, column + 1], [row, row + TABLE_SIDE], at - corner);
    Albedos { specular: vec2(entry.x, entry.y), sheen: entry.z }
}

/// What the GGX lobe reflects over any number of bounces. Whatever misses the way out on one bounce meets the mean
/// Fresnel reflectance and tries again (Fdez-Agüera 2019, "A Multiple-Scattering Microfacet Model for Real-Time
/// Image-based Lighting").
#[kernel(named)]
pub fn multiscatter_albedo<F: Real>(f0: F, one_bounce: Vec2<F>) -> F {
    let (mean_fresnel, missed) =
        (f0.mix(F::from(1.0), F::from(1.0 / 21.0)), (one_bounce.x + one_bounce.y).complement());
    one_bounce_albedo(f0, one_bounce) / (mean_fresnel * missed).complement()
}

/// Integrates the entry at a column and row, over points of the unit square that are spread evenly.
#[kernel]
pub fn integrate<F: Real>(column: Int<F>, row: Int<F>, points: &[[f32; 2]]) -> Vec3<F> {
    let cosine = (column.to_real() * (1.0 / CELLS)).squared().at_least(1e-4);
    let (to_eye, roughness) =
        (vec3(cosine.squared().complement().sqrt(), F::from(0.0), cosine), row.to_real() * (1.0 / CELLS));
    let mut sum = Vec3::all(0.0);
    for &[height, turns] in points {
        let (height, around) = (F::from(height), Vec2::from([cosine_of_turns(turns), sine_of_turns(turns)]));
        let specular = sample_specular(to_eye, roughness.squared().at_least(1e-6), height, around);
        sum = sum + vec3(specular.x, specular.y, sample_sheen(to_eye, sheen_alpha(roughness), height, around));
    }
    sum * F::from(1.0 / points.len() as f32)
}

/// Dupuy and Benyoub 2023, "Sampling Visible GGX Normals with Spherical Caps".
#[kernel]
fn sample_specular<F: Real>(to_eye: Vec3<F>, alpha: F, height: F, around: Vec2<F>) -> Vec2<F> {
    let stretch = vec3(alpha, alpha, F::from(1.0));
    let stretched = to_eye * stretch;
    let length = stretched.dot(stretched).sqrt();
    let eye = stretched * length.inverse();
    let z = (-eye.z).mix(F::from(1.0), height);
    let ring = around * z.squared().complement().at_least(0.0).sqrt();
    let half = ((eye + vec3(ring.x, ring.y, z)) * stretch).normalized();
    let n_dot_l = to_eye.mirrored(half).z.at_least(0.0);
    let weight = visibility_smith(to_eye.z, n_dot_l, alpha) * n_dot_l * (to_eye.z + length) * 2.0;
    let fresnel = fresnel_schlick(to_eye.dot(half));
    vec2(fresnel.complement(), fresnel) * weight
}

/// Draws the half vector from the distribution itself.
#[kernel]
fn sample_sheen<F: Real>(to_eye: Vec3<F>, alpha: F, height: F, around: Vec2<F>) -> F {
    let sine = power(height, alpha / (alpha * 2.0 + 1.0));
    let half = vec3(around.x * sine, around.y * sine, sine.squared().complement().at_least(1e-12).sqrt());
    let n_dot_l = to_eye.mirrored(half).z.at_least(0.0);
    visibility_charlie(to_eye.z, n_dot_l, alpha) * n_dot_l * to_eye.dot(half) * 4.0 / half.z
}
