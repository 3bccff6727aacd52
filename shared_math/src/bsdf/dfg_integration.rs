//! Integrates the [DFG table](super::dfg_table) by importance sampling.

use lanes::elementary::power;
use lanes::number::Word;
use lanes::prelude::*;

use super::dfg_table::{CELLS, TABLE_SIDE};
use super::metallic_roughness::{fresnel_schlick, visibility_smith};
use super::microfacet::Ggx;
use super::sheen::{sheen_alpha, visibility_charlie};
use crate::noise::hammersley;
use crate::sampling::on_circle;

const SAMPLES: u32 = 1024;

/// Computes the contents of `dfg_table.bin`.
pub fn integrate_table() -> Vec<Word> {
    let entries = (0..TABLE_SIDE).flat_map(|row| (0..TABLE_SIDE).map(move |column| integrate_entry(column, row)));
    entries.flat_map(|entry| entry.extend(0.0).to_array()).map(|value| value.bits().get()).collect()
}

fn integrate_entry(column: i32, row: i32) -> Vec3<f32> {
    let cosine = (column as f32 * (1.0 / CELLS)).squared().at_least(1e-4);
    let to_eye = vec3(cosine.squared().complement().sqrt(), 0.0, cosine);
    let roughness = row as f32 * (1.0 / CELLS);
    let mut sum = Vec3::all(0.0);
    for [height, turns] in (0..SAMPLES).map(|index| hammersley(index, SAMPLES)) {
        let specular = sample_specular(to_eye, roughness.squared().at_least(1e-6), vec2(height, turns));
        sum =
            sum + vec3(specular.x, specular.y, sample_sheen(to_eye, sheen_alpha(roughness), height, on_circle(turns)));
    }
    sum * (1.0 / SAMPLES as f32)
}

/// One sample of the GGX lobe's albedo.
#[kernel]
fn sample_specular<F: Real>(to_eye: Vec3<F>, alpha: F, random: Vec2<F>) -> Vec2<F> {
    let ggx = Ggx { alphas: Vec2::all(alpha) };
    let length = ggx.stretched_length(to_eye);
    let half = ggx.sample(to_eye, random);
    let n_dot_l = to_eye.reflected(half).z.at_least(0.0);
    let weight = visibility_smith(to_eye.z, n_dot_l, alpha) * n_dot_l * (to_eye.z + length) * 2.0;
    let fresnel = fresnel_schlick(to_eye.dot(half));
    vec2(fresnel.complement(), fresnel) * weight
}

/// One sample of the sheen's albedo. The half vector is importance-sampled from the Charlie distribution.
#[kernel]
fn sample_sheen<F: Real>(to_eye: Vec3<F>, alpha: F, height: F, around: Vec2<F>) -> F {
    let sine = power(height, alpha / (alpha * 2.0 + 1.0));
    let half = vec3(around.x * sine, around.y * sine, sine.squared().complement().at_least(1e-12).sqrt());
    let n_dot_l = to_eye.reflected(half).z.at_least(0.0);
    visibility_charlie(to_eye.z, n_dot_l, alpha) * n_dot_l * to_eye.dot(half) * 4.0 / half.z
}
