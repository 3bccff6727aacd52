//! The prefiltered cube and the harmonics, against the energy that went in and against brute force.

use std::f64::consts::PI;

use assets::image::Image;
use frame::prefilter::prefilter;
use lanes::prelude::*;
use scene::environment::EnvironmentMap;
use shared_math::ibl::harmonics::diffuse_radiance;
use shared_math::ibl::maps::{ROUGHNESS_STEPS, sample_cube};

const WIDTH: usize = 512;
const HEIGHT: usize = 256;

/// The direction and the solid angle of a texel in a map that is `scale` times as fine.
fn texel(x: usize, y: usize, scale: usize) -> (Vec3<f32>, f64) {
    let step = PI / (HEIGHT * scale) as f64;
    let around = (x as f64 + 0.5) * step - PI;
    let down = (y as f64 + 0.5) * step;
    let direction = [libm::sin(down) * libm::cos(around), libm::cos(down), libm::sin(down) * libm::sin(around)];
    (direction.map(|axis| axis as f32).into(), libm::sin(down) * step * step)
}

fn sphere(scale: usize) -> impl Iterator<Item = (Vec3<f32>, f64)> {
    (0..WIDTH * HEIGHT * scale * scale).map(move |index| texel(index % (WIDTH * scale), index / (WIDTH * scale), scale))
}

fn prepare(radiance: impl Fn(usize, usize) -> f32 + Sync) -> EnvironmentMap {
    use exr::prelude::{SpecificChannels, WritableImage};
    let channels =
        SpecificChannels::rgb(|at: exr::math::Vec2<usize>| <(f32, f32, f32)>::from([radiance(at.x(), at.y()); 3]));
    let mut file = std::io::Cursor::new(Vec::new());
    exr::image::Image::from_channels((WIDTH, HEIGHT), channels).write().to_buffered(&mut file).unwrap();
    EnvironmentMap::new(Image::decode(file.get_ref()).unwrap()).unwrap()
}

fn look(map: &EnvironmentMap, direction: Vec3<f32>, level: usize) -> f64 {
    sample_cube::<f32>(&prefilter(map).cube, direction, level as f32).y.into()
}

/// GGX's D(h) (n·l) for a view along the normal, unnormalised.
fn lobe(cosine: f32, level: usize) -> f64 {
    let alpha = (level as f64 / ROUGHNESS_STEPS as f64) * (level as f64 / ROUGHNESS_STEPS as f64);
    let cosine = f64::from(cosine);
    let denominator = (1.0 + cosine) / 2.0 * (alpha * alpha - 1.0) + 1.0;
    cosine.max(0.0) / (denominator * denominator)
}

#[test]
fn a_small_sun_keeps_its_energy_at_every_roughness() {
    // In the middle of a face, on a corner of the cube, and nearly overhead.
    for sun in [(300, 120), (320, 77), (100, 2)] {
        let map = prepare(|x, y| if (x, y) == sun { 110_000.0 } else { 0.001 });
        let energy = 110_000.0 * texel(sun.0, sun.1, 1).1 + 0.001 * 4.0 * PI;
        for level in 0..=ROUGHNESS_STEPS {
            let kept = sphere(2).map(|(direction, area)| look(&map, direction, level) * area).sum::<f64>() / energy;
            // A regression guard. The mirror level's cells are about as wide as the sun, so this sum of them is coarse.
            assert!(
                (kept - 1.0).abs() < if level == 0 { 0.08 } else { 0.02 },
                "level {level} keeps {kept} of a sun at {sun:?}"
            );
        }
    }
}

#[test]
fn a_sun_leaves_no_speckle() {
    let map = prepare(|x, y| if (x, y) == (320, 77) { 110_000.0 } else { 0.0 });
    let (sun, area) = texel(320, 77, 1);
    for level in 2..=ROUGHNESS_STEPS {
        let total: f64 = sphere(2).map(|(direction, area)| lobe(direction.dot(sun), level) * area).sum();
        for (direction, _) in sphere(1).step_by(37).filter(|(direction, _)| direction.dot(sun) > 0.2) {
            let ratio = look(&map, direction, level) / (110_000.0 * area * lobe(direction.dot(sun), level) / total);
            // A regression guard: the lobe is interpolated over cells of up to 7 degrees.
            assert!((ratio - 1.0).abs() < 0.1, "level {level} is {ratio} of the lobe at {direction:?}");
        }
    }
}

#[test]
fn smooth_light_matches_brute_force() {
    let radiance = |direction: Vec3<f32>| 0.2 + 3.0 * (direction.y + 0.5 * direction.x).max(0.0).squared();
    let map = prepare(|x, y| radiance(texel(x, y, 1).0));
    for (normal, _) in sphere(1).step_by(9973) {
        let mean = |weight: &dyn Fn(f32) -> f64| {
            let terms = sphere(1)
                .map(|(direction, area)| (f64::from(radiance(direction)), weight(direction.dot(normal)) * area));
            let (sum, total) =
                terms.fold((0.0, 0.0), |(sum, total), (value, weight)| (sum + value * weight, total + weight));
            sum / total
        };
        for level in [2, 4, 8] {
            let ratio = look(&map, normal, level) / mean(&|cosine| lobe(cosine, level));
            // A regression guard: the samples are few, and read a blurred source.
            assert!((ratio - 1.0).abs() < 0.04, "level {level} is {ratio} of the integral at {normal:?}");
        }
        let error =
            f64::from(diffuse_radiance(prefilter(&map).harmonics, normal).y) - mean(&|cosine| cosine.max(0.0).into());
        // Nine harmonics give irradiance to about 1% (Ramamoorthi and Hanrahan), and this light's mean is near 1.
        assert!(error.abs() < 0.01, "the harmonics are off by {error} at {normal:?}");
    }
}

#[test]
fn cube_edges_show_no_seam() {
    let map = prepare(|x, y| ((x * 7 + y * 13) % 17) as f32);
    for level in 0..=ROUGHNESS_STEPS {
        for along in (-50..=50).map(|step| step as f32 / 50.0) {
            for [a, b] in [
                [[1.0, 0.999_999, along], [0.999_999, 1.0, along]],
                [[along, -1.0, 0.999_999], [along, -0.999_999, 1.0]],
            ] {
                let jump = look(&map, a.into(), level) - look(&map, b.into(), level);
                // The two directions are 1e-6 apart, and the map changes by at most 16 in a cell of 1/128: 0.002.
                assert!(jump.abs() < 0.01, "level {level} jumps by {jump} at {a:?}");
            }
        }
    }
}

#[test]
fn nan_and_infinity_are_replaced_and_counted() {
    let map = prepare(|x, y| if y == 9 && x < 3 { [f32::NAN, f32::INFINITY, f32::NEG_INFINITY][x] } else { 1.0 });
    assert!(map.warnings[0].starts_with("3 texels"), "{:?}", map.warnings);
    // Two black texels near the pole are far less than 1% of any lobe.
    assert!(sphere(1).all(|(direction, _)| (look(&map, direction, 4) - 1.0).abs() < 0.01));
}
