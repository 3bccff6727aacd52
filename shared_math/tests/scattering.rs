//! The path tracer's BSDF and its sampling, against brute force.

use std::f64::consts::TAU;

use lanes::prelude::*;
use shared_math::bsdf::metallic_roughness::{Reflectance, brdf};
use shared_math::bsdf::scattering::{Incidence, MIRROR, Scattering};
use shared_math::bsdf::{Bsdf, Layers, LobeFlags, LobeSet, dfg_table};
use shared_math::fog::phase;
use shared_math::noise::random;
use shared_math::path_tracing::medium::sample_phase;
use shared_math::sampling::on_sphere;
use shared_math::sobol::scrambled_sobol;

static TABLE: std::sync::LazyLock<Vec<i32>> = std::sync::LazyLock::new(dfg_table::words);

const UP: Vec3<f32> = vec3(0.0, 0.0, 1.0);

/// A white material that faces +Z.
#[derive(Clone, Copy, Debug)]
struct White {
    lobes: LobeFlags,
    metallic: f32,
    roughness: f32,
    is_behind: bool,
}

/// One of each kind that loses no light.
fn lossless(roughness: f32) -> impl Iterator<Item = White> {
    let glass = LobeFlags::TRANSMISSION | LobeFlags::VOLUME;
    let kinds = [
        (LobeFlags::SPECULAR, 0.0, false),
        (LobeFlags::SPECULAR, 1.0, false),
        (LobeFlags::SPECULAR, 0.5, false),
        (LobeFlags::ANISOTROPY, 1.0, false),
        (LobeFlags::COAT, 0.0, false),
        (LobeFlags::SHEEN, 0.0, false),
        (LobeFlags::DIFFUSE_TRANSMISSION, 0.0, false),
        (LobeFlags::TRANSMISSION, 0.0, false),
        (glass, 0.0, false),
        (glass, 0.0, true),
    ];
    kinds.into_iter().map(move |(lobes, metallic, is_behind)| White { lobes, metallic, roughness, is_behind })
}

impl White {
    fn seen_from(self, to_eye: Vec3<f32>, random: Vec2<f32>) -> Scattering<'static, f32, true> {
        let strength = |lobe, strength| if self.lobes.contains(lobe) { strength } else { 0.0 };
        let layers = Layers {
            f0: Vec3::all(0.04),
            specular: 1.0,
            coat: strength(LobeFlags::COAT, 1.0),
            coat_roughness: self.roughness,
            sheen: Vec3::all(1.0),
            sheen_roughness: self.roughness.max(0.3),
            transmission: strength(LobeFlags::TRANSMISSION, 1.0),
            ior: 1.5,
            diffuse_transmission: strength(LobeFlags::DIFFUSE_TRANSMISSION, 0.4),
            diffuse_transmission_color: Vec3::all(1.0),
            film: 1.0,
            film_ior: 1.3,
            film_thickness: 400.0,
            anisotropy: 0.7,
            ..Layers::zeroed()
        };
        let base = Reflectance { base_color: Vec3::all(1.0), metallic: self.metallic, roughness: self.roughness };
        let coat_normal = vec3(0.1, 0.2, 1.0).normalized();
        let bsdf = Bsdf { base, normal: UP, layers, coat_normal, anisotropy_direction: vec3(0.6, 0.8, 0.0) };
        let lobes = LobeSet { own: self.lobes.into(), possible: LobeFlags::all() };
        Scattering::new(bsdf, lobes, &TABLE, Incidence { to_eye, is_behind: self.is_behind.into(), random })
    }
}

/// Pearson's test of `sample`, which gives `None` for a ray that is lost. Returns the statistic in standard deviations.
fn chi_squared(sample: impl Fn([f32; 3]) -> Option<Vec3<f32>>, density: impl Fn(Vec3<f32>) -> f32) -> f64 {
    const BINS: usize = 16;
    const STEPS: usize = 40;
    const SAMPLES: i32 = 200_000;
    let mut observed = vec![0.0; BINS * BINS + 1];
    for index in 0..SAMPLES {
        let bin = sample([0, 1, 2].map(|which| random::<f32>(which.into(), index.into()))).map_or(BINS * BINS, |it| {
            let turns = (libm::atan2(it.y.into(), it.x.into()) / TAU).rem_euclid(1.0);
            let [row, column] =
                [(f64::from(it.z) + 1.0) / 2.0, turns].map(|at| ((at * BINS as f64) as usize).min(BINS - 1));
            row * BINS + column
        });
        observed[bin] += 1.0;
    }
    let mut expected = vec![0.0; BINS * BINS];
    for (row, column) in (0..BINS * STEPS).flat_map(|row| (0..BINS * STEPS).map(move |column| (row, column))) {
        let [down, turns] = [row, column].map(|step| (step as f32 + 0.5) / (BINS * STEPS) as f32);
        let share = f64::from(density(on_sphere(2.0 * down - 1.0, turns))) * 2.0 * TAU / (BINS * STEPS).pow(2) as f64;
        expected[row / STEPS * BINS + column / STEPS] += share * f64::from(SAMPLES);
    }
    let bins = Vec::from_iter(expected.into_iter().zip(observed).filter(|(expected, _)| *expected > 20.0));
    let squares = bins.iter().map(|(expected, observed)| (observed - expected) * (observed - expected) / expected);
    // The rare bins are pooled with the rays that are lost. That count also has the error of the whole integral.
    let sums = bins.iter().fold((0.0, 0.0), |sums, bin| (sums.0 + bin.0, sums.1 + bin.1));
    let of_rest = (sums.1 - sums.0) * (sums.1 - sums.0) / (1.02 * f64::from(SAMPLES) - sums.0);
    let statistic = squares.sum::<f64>() + of_rest;
    let freedom = bins.len() as f64;
    (statistic - freedom) / (2.0 * freedom).sqrt()
}

#[test]
fn each_lobe_is_sampled_by_its_density() {
    let film = White { lobes: LobeFlags::FILM, metallic: 0.3, roughness: 0.6, is_behind: false };
    for material in lossless(0.5).chain(lossless(0.9)).chain([film]) {
        for cosine in [0.8, 0.25] {
            let scattering = material.seen_from(on_sphere(cosine, 0.05), vec2(0.3, 0.6));
            let sample = |[x, y, coin]: [f32; 3]| {
                Some(scattering.sample(vec2(x, y), coin)).filter(|ray| ray.is_valid.get()).map(|ray| ray.direction)
            };
            let deviations = chi_squared(sample, |direction| scattering.eval(direction, MIRROR).density);
            assert!(deviations < 4.0, "{material:?} at {cosine}: {deviations}");
        }
    }
}

#[test]
fn fog_is_sampled_by_its_phase_function_and_no_other() {
    for g in [-0.6, 0.0, 0.4, 0.7] {
        let sample = |[x, y, _]: [f32; 3]| Some(sample_phase(g, vec2(x, y)));
        assert!(chi_squared(sample, |direction| phase(direction.z, g)) < 4.0, "{g}");
        assert!(chi_squared(sample, |direction| phase(direction.z, g + 0.02)) > 4.0, "{g}");
    }
}

#[test]
fn a_white_material_gives_back_all_light() {
    let mut failures = Vec::new();
    for material in [0.0, 0.1, 0.3, 0.6, 1.0].into_iter().flat_map(lossless) {
        for cosine in [1.0, 0.6, 0.2] {
            let of_sample = |index: i32| {
                let [direction, albedo, coin] = [1, 2, 3].map(|seed| scrambled_sobol::<f32>(seed.into(), index.into()));
                let scattering = material.seen_from(on_sphere(cosine, 0.05), albedo);
                let ray = scattering.sample(direction, coin.x);
                let found = scattering.eval(ray.direction, MIRROR);
                f64::from(scattering.clear().y + if ray.is_valid.get() { found.value.y / found.density } else { 0.0 })
            };
            let albedo = |samples: i32| (0..samples).map(of_sample).sum::<f64>() / f64::from(samples);
            // Only the noisiest need many samples.
            let albedo =
                Some(albedo(1 << 13)).filter(|albedo| (albedo - 1.0).abs() < 5e-4).unwrap_or_else(|| albedo(1 << 20));
            failures.extend((!(0.998..1.002).contains(&albedo)).then(|| format!("{material:?} at {cosine}: {albedo}")));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn a_plain_material_is_reciprocal_and_is_gltfs_where_it_is_smooth() {
    let [a, b] = [on_sphere(0.9, 0.0), on_sphere(0.7, 0.48)];
    for material in [0.2, 0.5, 1.0].into_iter().flat_map(|roughness| lossless(roughness).take(3)) {
        let [forth, back] = [[a, b], [b, a]]
            .map(|[eye, light]| material.seen_from(eye, Vec2::all(0.5)).eval(light, MIRROR).value.y / light.z);
        assert!((forth / back - 1.0).abs() < 2e-3, "{material:?}: {forth} against {back}");
        let plain =
            Reflectance { base_color: Vec3::all(1.0), metallic: material.metallic, roughness: material.roughness };
        // glTF's diffuse lobe takes no account of the light that the surface reflects back in.
        assert!(
            material.roughness > 0.2
                || (forth / brdf(plain, UP, a, b).y - 1.0).abs() < if material.metallic == 1.0 { 0.01 } else { 0.05 },
            "{material:?}"
        );
    }
}

#[test]
fn any_256_first_points_fill_every_grid_of_256_cells() {
    for (seed, columns) in (0..9).map(|power| (power * 77, 1 << power)) {
        let cell = |index: i32| {
            let point = scrambled_sobol::<f32>(seed.into(), index.into());
            ((point.x * columns as f32) as i32, (point.y * (256 / columns) as f32) as i32)
        };
        assert_eq!(std::collections::HashSet::<_>::from_iter((0..256).map(cell)).len(), 256);
    }
}
