//! Properties of the shading terms, and closed forms.

use std::f64::consts::{PI, TAU};

use lanes::number::Double;
use lanes::prelude::*;
use proptest::prelude::*;
use shared_math::bsdf::metallic_roughness::{Lobes, Reflectance, brdf, distribution_ggx, ibl_brdf};
use shared_math::ibl::harmonics::{Harmonics, diffuse_radiance, project};
use shared_math::ibl::maps::{cube_coordinates, cube_direction, equirect_coordinates, equirect_direction};
use shared_math::tonemap::{Tonemap, tonemap};

const TONEMAPS: &[Tonemap] = <Tonemap as strum::VariantArray>::VARIANTS;

fn direction() -> impl Strategy<Value = Vec3<f32>> {
    let axis = || prop_oneof![4 => -1.0_f32..1.0, 1 => prop::sample::select(vec![0.0, 1.0, -1.0])];
    [axis(), axis(), axis()].prop_map(|xyz| Vec3::from(xyz).normalized_or([0.0, 0.0, 1.0].into()))
}

fn reflectance() -> impl Strategy<Value = ([f32; 3], f32, f32)> {
    let unit = || prop_oneof![3 => 0.0_f32..1.0, 1 => Just(0.0), 1 => Just(1.0)];
    ([unit(), unit(), unit()], unit(), unit())
}

fn from_parts(color: [f32; 3], metallic: f32, roughness: f32) -> Reflectance<f32> {
    Reflectance { base_color: color.into(), metallic, roughness }
}

proptest! {
    #[test]
    fn the_brdf_is_reciprocal((color, metallic, roughness) in reflectance(), normal in direction(), a in direction(), b in direction()) {
        let surface = from_parts(color, metallic, roughness);
        prop_assume!((a + b).dot(a + b) > 1e-4);
        let there = brdf(surface, normal, a, b);
        let back = brdf(surface, normal, b, a);
        for (there, back) in there.to_array().into_iter().zip(back.to_array()) {
            // One ULP of a direction moves the sharpest lobe, of alpha 0.002, by about 1e-4.
            prop_assert!((there - back).abs() <= 1e-3 * there + 1e-6, "{there} against {back}");
        }
    }

    #[test]
    fn no_surface_or_direction_gives_nan_or_negative_light((color, metallic, roughness) in reflectance(), normal in direction(), a in direction(), b in direction()) {
        let surface = from_parts(color, metallic, roughness);
        let ambient = ibl_brdf(surface, normal.dot(a).abs().min(1.0), Lobes { diffuse: Vec3::all(1.0), specular: Vec3::all(1.0) });
        let colors = [brdf(surface, normal, a, b), brdf(surface, normal, a, -a), brdf(surface, normal, normal, normal), ambient.diffuse, ambient.specular];
        prop_assert!(colors.iter().flat_map(|color| color.to_array()).all(|value| value.is_finite() && value >= 0.0), "{colors:?}");
    }

    #[test]
    fn tone_maps_turn_anything_into_display_values(bits in any::<[u32; 3]>()) {
        for &curve in TONEMAPS {
            let mapped = tonemap::<f32>(curve, bits.map(f32::from_bits).into());
            prop_assert!(mapped.to_array().iter().all(|value| (0.0..=1.000_001).contains(value)), "{curve:?}: {mapped:?}");
        }
    }

    #[test]
    fn map_coordinates_lead_back_to_their_direction(direction in direction()) {
        let (face, place) = cube_coordinates(direction);
        for back in [cube_direction(face, place), equirect_direction(equirect_coordinates(direction))] {
            prop_assert!((back - direction).dot(back - direction) < 1e-10, "{back:?}");
        }
    }
}

/// Directions and their solid angles, all over the sphere.
fn sphere(rows: u32) -> impl Iterator<Item = (Vec3<Double>, Double)> {
    (0..rows * rows * 2).map(move |index| {
        let polar = PI * (f64::from(index % rows) + 0.5) / f64::from(rows);
        let around = PI * f64::from(index / rows) / f64::from(rows);
        let [x, y, z] =
            [libm::sin(polar) * libm::cos(around), libm::sin(polar) * libm::sin(around), libm::cos(polar)].map(Double);
        (vec3(x, y, z), Double(libm::sin(polar) * (PI / f64::from(rows)) * (PI / f64::from(rows))))
    })
}

#[test]
fn the_distribution_projects_to_unit_area() {
    for alpha in [0.05, 0.3, 1.0] {
        let steps = 200_000;
        let ring = |step| {
            let (sine, cosine) = libm::sincos(PI / 2.0 * (f64::from(step) + 0.5) / f64::from(steps));
            distribution_ggx(Double(sine * sine), Double(alpha)).0 * cosine * sine * TAU * PI / 2.0 / f64::from(steps)
        };
        let area: f64 = (0..steps).map(ring).sum();
        assert!((area - 1.0).abs() < 1e-5, "{area} at alpha {alpha}");
    }
}

#[test]
fn harmonics_match_the_integral_of_light_times_cosine() {
    // Any light of degree two is held exactly; a smooth lobe is held to the 3% that Ramamoorthi and Hanrahan give.
    let quadratic = |d: Vec3<Double>| {
        2.0 + d.x.0 - 0.5 * d.y.0 * d.z.0 + 0.7 * d.z.0 * d.z.0 + 0.3 * d.x.0 * d.y.0 - 0.2 * d.x.0 * (d.z.0 + d.x.0)
    };
    let lobe = |d: Vec3<Double>| 0.3 + libm::exp(3.0 * (0.6 * d.x.0 + 0.8 * d.y.0 - 1.0));
    for (light, bound) in [(&quadratic as &dyn Fn(Vec3<Double>) -> f64, 1e-3), (&lobe, 0.03)] {
        let harmonics = sphere(120)
            .fold(Harmonics::<Double>::zeroed(), |sum, (d, area)| project(sum, d, Vec3::all(area * Double(light(d)))));
        for (normal, _) in sphere(4) {
            let integral: f64 = sphere(120).map(|(d, area)| light(d) * d.dot(normal).0.max(0.0) * area.0 / PI).sum();
            let found = diffuse_radiance(harmonics, normal).x.0;
            assert!((found / integral - 1.0).abs() < bound, "{found} against {integral}");
        }
    }
}

#[test]
fn tone_maps_give_their_published_values() {
    let srgb = |linear: f64| 1.055 * libm::pow(linear, 1.0 / 2.4) - 0.055;
    let hill = |x: f64| (x * (x + 0.024_578_6) - 0.000_090_537) / (x * (0.983_729 * x + 0.432_951) + 0.238_081);
    let cases = [
        (Tonemap::Aces, 0.5, libm::pow(0.5 * (2.51 * 0.5 + 0.03) / (0.5 * (2.43 * 0.5 + 0.59) + 0.14), 1.0 / 2.2)),
        (Tonemap::AcesHill, 0.3, srgb(hill(0.5))),
        (Tonemap::Neutral, 0.5, srgb(0.46)),
        (Tonemap::Neutral, 2.04, srgb(1.0 - 0.24 * 0.24 / (2.0 + 0.24 - 0.76))),
        (Tonemap::Neutral, 0.05, srgb(6.25 * 0.05 * 0.05)),
        (Tonemap::Linear, 0.18, srgb(0.18)),
    ];
    for (curve, grey, expected) in cases {
        let found = tonemap::<f32>(curve, Vec3::all(grey as f32));
        assert!(
            found.to_array().iter().all(|&value| (f64::from(value) - expected).abs() < 2e-5),
            "{curve:?} of {grey}: {found:?}, not {expected}"
        );
    }
}
