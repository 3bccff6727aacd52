//! Fits the table of linearly transformed cosines that area lights read.
//!
//! `cargo run --release -p diptych-shared-math --example fit_ltc_table -- shared_math/src/lights/ltc_table.bin`

use std::f32::consts::{FRAC_1_PI, TAU};

use lanes::prelude::*;
use shared_math::bsdf::metallic_roughness::{distribution_ggx, fresnel_schlick, specular_ggx};
use shared_math::lights::ltc::{TABLE_SIDE, table_entry, to_cosine_lobe};

const SIDE: usize = TABLE_SIDE as usize;
/// Each of the two lobes is sampled on a square grid with this edge.
const STRATA: usize = 40;
const UP: Vec3<f32> = vec3(0.0, 0.0, 1.0);

/// The lobe to fit.
struct Ggx {
    roughness: f32,
    to_eye: Vec3<f32>,
}

/// A cosine lobe that is widened by two factors, skewed, and tilted. The factors are kept as logarithms.
#[derive(Clone, Copy)]
struct Fit {
    shape: [f32; 3],
    tilt: Vec3<f32>,
}

/// A cosine-weighted direction for each stratum.
fn cosine_samples() -> Vec<Vec3<f32>> {
    let sample = |index: usize| {
        let [u, v] = [index / STRATA, index % STRATA].map(|step| (step as f32 + 0.5) / STRATA as f32);
        let (sine, cosine) = libm::sincosf(v * TAU);
        vec3(u.sqrt() * cosine, u.sqrt() * sine, (1.0 - u).sqrt())
    };
    (0..STRATA * STRATA).map(sample).collect()
}

impl Ggx {
    /// Stretching a cosine-weighted normal by alpha gives one of GGX's.
    fn sample(&self, cosine_weighted: Vec3<f32>) -> Vec3<f32> {
        let alpha = self.roughness.squared();
        self.to_eye.reflected((cosine_weighted * vec3(alpha, alpha, 1.0)).normalized())
    }

    /// The lobe times the cosine, and the density with which [`sample`](Self::sample) gives this direction.
    fn value_and_density(&self, to_light: Vec3<f32>) -> (f32, f32) {
        let half = (self.to_eye + to_light).normalized();
        let normals = distribution_ggx(half.x.squared() + half.y.squared(), self.roughness.squared()) * half.z.abs();
        let value = specular_ggx(self.roughness, UP, [self.to_eye, half, to_light]) * to_light.z.max(0.0);
        (value, normals / (4.0 * self.to_eye.dot(half).abs()).max(1e-9))
    }

    /// The albedo's two terms, and the lobe's mean direction.
    fn moments(&self, samples: &[Vec3<f32>]) -> (Vec2<f32>, Vec3<f32>) {
        let mut albedo = Vec2::all(0.0);
        let mut mean = Vec3::all(0.0);
        for to_light in samples.iter().map(|&sample| self.sample(sample)) {
            let (value, density) = self.value_and_density(to_light);
            let fresnel = fresnel_schlick(self.to_eye.dot((self.to_eye + to_light).normalized()));
            let weight = value / density.max(1e-20) / samples.len() as f32;
            albedo = albedo + vec2(1.0 - fresnel, fresnel) * weight;
            mean = mean + to_light * weight;
        }
        (albedo, vec3(mean.x, 0.0, mean.z).normalized())
    }
}

impl Fit {
    /// The transform's xx, xz, zx and zz over its yy, and the same of its inverse.
    fn matrices(&self) -> [Vec4<f32>; 2] {
        let [along, across] = [0, 1].map(|axis| libm::expf(self.shape[axis]));
        let skew = self.shape[2];
        let Vec3 { x: sine, z: cosine, .. } = self.tilt;
        let forward =
            vec4(along * cosine, skew * cosine + sine, -along * sine, cosine - skew * sine) * across.inverse();
        let determinant = forward.x * forward.w - forward.y * forward.z;
        [forward, vec4(forward.w, -forward.y, -forward.z, forward.x) * determinant.inverse()]
    }

    /// The integral of the absolute difference, with samples of both lobes weighted by the balance heuristic.
    fn error(&self, ggx: &Ggx, albedo: f32, samples: &[Vec3<f32>]) -> f64 {
        let [forward, inverse] = self.matrices();
        let determinant = (inverse.x * inverse.w - inverse.y * inverse.z).abs();
        let both =
            samples.iter().flat_map(|&sample| [ggx.sample(sample), to_cosine_lobe(forward, sample).normalized()]);
        let difference = |to_light: Vec3<f32>| {
            let original = to_cosine_lobe(inverse, to_light);
            let fitted = original.z.max(0.0) * FRAC_1_PI * determinant / original.dot(original).squared();
            let (value, density) = ggx.value_and_density(to_light);
            f64::from((value - fitted * albedo).abs() / (fitted + density).max(1e-20))
        };
        both.map(difference).sum()
    }

    /// A compass search. Seen from straight above the lobe is round, which leaves one direction to try.
    fn improve(&mut self, is_round: bool, error: impl Fn(&Self) -> f64) {
        let directions: &[[f32; 3]] =
            if is_round { &[[1.0, 1.0, 0.0]] } else { &[[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]] };
        let mut least = error(self);
        let mut step = 0.1;
        while step > 1e-3 {
            let before = least;
            for (direction, sign) in directions.iter().flat_map(|direction| [(direction, step), (direction, -step)]) {
                let scales = [1.0, 1.0, libm::expf(self.shape[0])];
                let moved =
                    Self { shape: each(|axis| self.shape[axis] + direction[axis] * sign * scales[axis]), ..*self };
                let found = error(&moved);
                if found < least {
                    *self = moved;
                    least = found;
                }
            }
            step *= if least < before { 1.0 } else { 0.5 };
        }
    }
}

fn main() -> std::io::Result<()> {
    let path = std::env::args_os().nth(1).ok_or(std::io::Error::other("name the file to write"))?;
    let samples = cosine_samples();
    let mut table = vec![[0.0_f32; 4]; 2 * SIDE * SIDE];
    for line in 0..SIDE {
        // Each fit starts from its neighbour's, which keeps the table smooth.
        let mut last = None;
        for column in 0..SIDE {
            let (roughness, cosine) = table_entry(vec2(column as f32, line as f32) * (1.0 / (SIDE - 1) as f32));
            let ggx = Ggx { roughness, to_eye: vec3(cosine.squared().complement().sqrt(), 0.0, cosine) };
            let (albedo, mean) = ggx.moments(&samples);
            let width = libm::logf(2.0 * roughness.squared()).min(0.0);
            let mut fit = Fit { shape: last.unwrap_or([width, width, 0.0]), tilt: if column == 0 { UP } else { mean } };
            fit.improve(column == 0, |fit| fit.error(&ggx, albedo.x + albedo.y, &samples));
            last = Some(fit.shape);
            table[2 * line * SIDE + column] = fit.matrices()[1].to_array();
            table[(2 * line + 1) * SIDE + column] = [albedo.x, albedo.y, 0.0, 0.0];
        }
    }
    std::fs::write(path, Vec::from_iter(table.as_flattened().iter().flat_map(|value| value.to_le_bytes())))
}
