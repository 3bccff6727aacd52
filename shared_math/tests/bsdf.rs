//! Properties of the material extensions' lobes, and their tables against brute force.

use std::f64::consts::{PI, TAU};

use lanes::number::Double;
use lanes::prelude::*;
use proptest::prelude::*;
use shared_math::bsdf::albedo::EnvironmentBrdf;
use shared_math::bsdf::anisotropy::distribution_ggx_anisotropic;
use shared_math::bsdf::dfg_integration::integrate_table;
use shared_math::bsdf::dfg_table::{self, look_up};
use shared_math::bsdf::metallic_roughness::{Reflectance, brdf};
use shared_math::bsdf::sheen::distribution_charlie;
use shared_math::bsdf::thin_film::thin_film;
use shared_math::bsdf::{Bsdf, Layers, LobeFlags, LobeSet};

static TABLE: std::sync::LazyLock<Vec<i32>> = std::sync::LazyLock::new(dfg_table::words);

const EVERY_LOBE: LobeFlags = LobeFlags::all().difference(LobeFlags::PROGRAM);
const UP: Vec3<f32> = vec3(0.0, 0.0, 1.0);

fn set(own: LobeFlags) -> LobeSet<f32, true> {
    LobeSet { own: own.into(), possible: EVERY_LOBE }
}

/// A surface that faces +Z, from numbers in 0..=1. Only the lobes that it `has` are given a strength.
fn surface(has: LobeFlags, numbers: [f32; 29]) -> Bsdf<f32> {
    let color = |at: usize| vec3(numbers[at], numbers[at + 1], numbers[at + 2]);
    let strength = |lobe, at: usize| {
        if has.contains(lobe) { numbers[at] } else { 0.0 }
    };
    let has_specular = has.contains(LobeFlags::SPECULAR);
    let layers = Layers {
        f0: if has_specular { color(0) } else { Vec3::all(0.04) },
        specular: if has_specular { numbers[3] } else { 1.0 },
        coat: strength(LobeFlags::COAT, 4),
        coat_roughness: numbers[5],
        sheen: color(6),
        sheen_roughness: numbers[9],
        transmission: strength(LobeFlags::TRANSMISSION, 10),
        ior: 1.0 + 2.0 * numbers[11],
        dispersion: 0.0,
        thickness: numbers[12],
        absorption: Vec3::all(numbers[13]),
        diffuse_transmission: strength(LobeFlags::DIFFUSE_TRANSMISSION, 14),
        diffuse_transmission_color: color(15),
        film: numbers[18],
        film_ior: 1.0 + 2.0 * numbers[19],
        film_thickness: 1200.0 * numbers[20],
        anisotropy: numbers[21],
    };
    let base = Reflectance { base_color: color(22), metallic: numbers[25], roughness: numbers[26] };
    let coat_normal = vec3(numbers[27] - 0.5, numbers[28] - 0.5, 1.0).normalized();
    Bsdf { base, normal: UP, layers, coat_normal, anisotropy_direction: vec3(0.6, 0.8, 0.0) }
}

fn any_lobes() -> impl Strategy<Value = LobeFlags> {
    (0..=EVERY_LOBE.bits()).prop_map(LobeFlags::from_bits_truncate)
}

fn numbers() -> impl Strategy<Value = [f32; 29]> {
    prop::array::uniform(prop_oneof![3 => 0.0_f32..1.0, 1 => Just(0.0), 2 => Just(1.0)])
}

fn direction() -> impl Strategy<Value = Vec3<f32>> {
    let axis = prop_oneof![4 => -1.0_f32..1.0, 1 => prop::sample::select(vec![0.0, 1.0, -1.0])];
    prop::array::uniform3(axis).prop_map(|xyz| Vec3::from(xyz).normalized_or(UP))
}

fn above() -> impl Strategy<Value = Vec3<f32>> {
    direction().prop_map(|d| vec3(d.x, d.y, d.z.abs() + 0.02).normalized())
}

fn is_near(a: Vec3<f32>, b: Vec3<f32>) -> bool {
    // One ULP of a direction moves the sharpest lobe, of alpha 0.002, by about 1e-4; a film's fringes magnify that.
    a.to_array().into_iter().zip(b.to_array()).all(|(a, b)| (a - b).abs() <= 2e-3 * a + 1e-5)
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(4000))]

    #[test]
    fn every_lobe_is_finite_and_not_negative(has in any_lobes(), numbers in numbers(), a in direction(), b in direction()) {
        for b in [b, a, -a, a.reflected(UP), -a.reflected(UP)] {
            let value = surface(has, numbers).eval(set(has), &*TABLE, a, b);
            prop_assert!(value.to_array().iter().all(|value| value.is_finite() && *value >= 0.0), "{value:?}");
        }
    }

    /// The clear coat's model weighs by the view alone, so it is not reciprocal.
    #[test]
    fn all_but_the_coat_is_reciprocal(has in any_lobes(), numbers in numbers(), a in above(), b in above(), is_behind: bool) {
        let has = has & !LobeFlags::COAT;
        let bsdf = |eye: Vec3<f32>, light: Vec3<f32>| {
            let side = vec3(1.0, 1.0, if is_behind { -1.0 } else { 1.0 });
            surface(has, numbers).eval(set(has), &*TABLE, eye, light * side) * light.z.inverse()
        };
        prop_assert!(is_near(bsdf(a, b), bsdf(b, a)), "{:?} against {:?}", bsdf(a, b), bsdf(b, a));
    }

    #[test]
    fn layers_of_no_strength_leave_the_plain_brdf(mut numbers in numbers(), eye in above(), light in above()) {
        [6, 7, 8, 18, 21].into_iter().for_each(|strength| numbers[strength] = 0.0);
        let point = surface(LobeFlags::empty(), numbers);
        let found = point.eval(set(EVERY_LOBE & !LobeFlags::VOLUME), &*TABLE, eye, light);
        prop_assert!(is_near(found, point.eval(LobeSet::plain(), &*TABLE, eye, light) * point.cosine(LobeSet::plain(), light)));
    }

    #[test]
    fn a_plain_material_reflects_the_environment_as_one_without_layers_does(numbers in numbers(), eye in above()) {
        let point = surface(LobeFlags::empty(), numbers);
        let shares = point.albedos(set(LobeFlags::empty()), EnvironmentBrdf::Multiscatter, &*TABLE, eye);
        let plain = point.albedos(LobeSet::plain(), EnvironmentBrdf::Multiscatter, &*TABLE, eye);
        prop_assert!(is_near(plain.front, shares.front) && is_near(plain.specular, shares.specular));
    }

    #[test]
    fn no_surface_gives_back_more_than_the_environment(has in any_lobes(), numbers in numbers(), eye in direction(), is_fitted: bool) {
        let model = if is_fitted { EnvironmentBrdf::Karis } else { EnvironmentBrdf::Multiscatter };
        let shares = surface(has, numbers).albedos(set(has), model, &*TABLE, eye);
        let all = [shares.front, shares.back, shares.specular, shares.sheen, Vec3::all(shares.coat), shares.refracted];
        prop_assert!(all.iter().flat_map(|share| share.to_array()).all(|share| share >= -1e-5), "{all:?}");
        // A regression guard: Karis' fit may pass 1 by a little.
        prop_assert!(all.into_iter().reduce(|a, b| a + b).unwrap().greatest() <= 1.001, "{all:?}");
    }
}

/// The integral over the hemisphere, in rings that crowd towards the pole and the horizon.
fn integral(function: impl Fn([f64; 3]) -> f64) -> f64 {
    const STEPS: u32 = 400;
    let at = |step: u32| (f64::from(step) + 0.5) / f64::from(STEPS);
    let ring = |t: f64| {
        let (sine, cosine) = libm::sincos(PI / 2.0 * t * t * (3.0 - 2.0 * t));
        let around = (0..STEPS).map(|step| libm::sincos(TAU * at(step)));
        around.map(|(y, x)| function([sine * x, sine * y, cosine])).sum::<f64>() * sine * 3.0 * PI * t * (1.0 - t)
    };
    (0..STEPS).map(|step| ring(at(step))).sum::<f64>() * TAU / f64::from(STEPS * STEPS)
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(24))]

    #[test]
    fn each_distribution_projects_to_unit_area(along in 0.03..1.0, across in 0.03..1.0) {
        let alphas = vec2(Double(along), Double(across));
        let stretched = integral(|[x, y, z]| distribution_ggx_anisotropic(vec3(Double(x), Double(y), Double(z)), alphas).0 * z);
        let charlie = integral(|[_, _, z]| distribution_charlie(Double(1.0 - z * z), Double(along * along)).0 * z);
        // A regression guard, for the midpoint rule over the narrowest lobe.
        prop_assert!((stretched - 1.0).abs() < 1e-3 && (charlie - 1.0).abs() < 1e-3, "{stretched} and {charlie}");
    }
}

#[test]
fn the_stored_table_is_up_to_date() {
    assert!(TABLE.starts_with(&integrate_table()), "run the example integrate_dfg_table");
}

#[test]
fn the_table_holds_the_integrals_of_the_lobes() {
    for (roughness, cosine) in
        [0.3, 0.55, 0.8, 1.0].into_iter().flat_map(|r| [0.15, 0.5, 0.97].map(|cosine| (r, cosine)))
    {
        let eye = vec3((1.0_f32 - cosine * cosine).sqrt(), 0.0, cosine);
        let found = look_up::<f32>(&*TABLE, cosine, roughness);
        // A yellow metal reflects x + y of red and y of blue.
        let metal = Reflectance { base_color: vec3(1.0, 1.0, 0.0), metallic: 1.0, roughness };
        let of_metal = |channel: usize| {
            integral(|light| {
                f64::from(brdf(metal, UP, eye, light.map(|axis| axis as f32).into()).to_array()[channel]) * light[2]
            })
        };
        let mut velvet = surface(LobeFlags::SPECULAR, [0.0; 29]);
        velvet.layers.sheen = Vec3::all(1.0);
        velvet.layers.sheen_roughness = roughness;
        let sheen = integral(|light| {
            let light: Vec3<f32> = light.map(|axis| axis as f32).into();
            // This undoes the scaling down of light from near the horizon.
            let excess = look_up::<f32>(&*TABLE, light.z, roughness).sheen.max(found.sheen).max(1.0);
            (velvet.eval(set(LobeFlags::SHEEN), &*TABLE, eye, light).x * excess).into()
        });
        for (found, expected) in
            [(found.specular.x + found.specular.y, of_metal(0)), (found.specular.y, of_metal(2)), (found.sheen, sheen)]
        {
            // A regression guard: the table has 1,024 samples in each of its 32x32 entries.
            assert!((f64::from(found) - expected).abs() < 0.006, "{found} against {expected} at {roughness}, {cosine}");
        }
    }
}

/// Wyman, Sloan and Shirley 2013, "Simple Analytic Approximations to the CIE XYZ Color Matching Functions".
fn rgb_of(spectrum: impl Fn(f64) -> f64) -> [f64; 3] {
    let mut x = 0.0;
    let mut y = 0.0;
    let mut z = 0.0;
    for wavelength in (380..780).map(f64::from) {
        let lobe = |middle: f64, below: f64, above: f64| {
            let distance = (wavelength - middle) / if wavelength < middle { below } else { above };
            libm::exp(-0.5 * distance * distance) * spectrum(wavelength)
        };
        x += 1.056 * lobe(599.8, 37.9, 31.0) + 0.362 * lobe(442.0, 16.0, 26.7) - 0.065 * lobe(501.1, 20.4, 26.2);
        y += 0.821 * lobe(568.8, 46.9, 40.5) + 0.286 * lobe(530.9, 16.3, 31.1);
        z += 1.217 * lobe(437.0, 11.8, 36.0) + 0.681 * lobe(459.0, 26.0, 13.8);
    }
    [3.2406 * x - 1.5372 * y - 0.4986 * z, -0.9689 * x + 1.8758 * y + 0.0415 * z, 0.0557 * x - 0.204 * y + 1.057 * z]
}

#[test]
fn a_film_reflects_as_airy_s_formula_says() {
    let white = rgb_of(|_| 1.0);
    let mut worst = 0.0_f64;
    for (film, base, thickness) in [(1.3, 1.5), (1.33, 1.0), (1.8, 1.5), (1.5, 3.0)]
        .into_iter()
        .flat_map(|(film, base)| (0..=24).map(move |step| (film, base, f64::from(step) * 50.0)))
    {
        let top: f64 = (1.0 - film) / (1.0 + film);
        let bottom: f64 = (film - base) / (film + base);
        let expected = rgb_of(|wavelength| {
            let cross = 2.0 * top * bottom * libm::cos(2.0 * TAU * film * thickness / wavelength);
            (top * top + bottom * bottom + cross) / (1.0 + top * top * bottom * bottom + cross)
        });
        let f0 = Vec3::all(((base - 1.0) / (base + 1.0)) as f32).map(f32::squared);
        let found = thin_film(f0, film as f32, thickness as f32, 1.0).to_array();
        let brightest = (top.abs() + bottom.abs()) * (top.abs() + bottom.abs());
        for channel in 0..3 {
            worst = worst
                .max((f64::from(found[channel]) - (expected[channel] / white[channel]).max(0.0)).abs() / brightest);
        }
    }
    // A regression guard: the model keeps two orders of Airy's series, and has its own fit of the eye.
    assert!(worst < 0.08, "{worst} of the brightest fringe");
}
