//! Area lights against numeric integration, and the spots' shadows against geometry.

use diptych::Backend;
use lanes::prelude::*;
use shared_math::bsdf::metallic_roughness::{Reflectance, brdf};

use crate::project::{Project, Studio};

crate::tests! {
    Nothing area_lights_match_numeric_integration,
    Nothing a_spot_casts_its_shadow_where_geometry_says,
    Nothing area_lights_past_the_limit_are_refused,
}

/// A light's middle, the way that it faces, and its size. The third passes through the horizon.
const PANELS: [([f32; 3], [f32; 3], [f32; 2]); 4] = [
    ([0.0, 2.0, 0.0], [0.0, -1.0, 0.0], [2.0, 2.0]),
    ([0.3, 1.5, -1.5], [0.0, -1.0, 1.0], [1.0, 2.0]),
    ([0.0, 0.5, -1.5], [0.2, 0.0, 1.0], [3.0, 2.0]),
    ([-1.0, 3.0, -2.0], [1.0, -3.0, 2.0], [0.5, 0.5]),
];

/// What the origin of a floor reflects of a panel of radiance 1, by the midpoint rule.
fn integrated(panel: usize, reflectance: Reflectance<f32>, to_eye: Vec3<f32>) -> f32 {
    const STEPS: usize = 300;
    let (centre, facing, size) = PANELS[panel];
    let up = vec3(0.0, 1.0, 0.0);
    let facing = Vec3::<f32>::from(facing).normalized();
    let across = facing.cross(up).normalized_or(vec3(1.0, 0.0, 0.0));
    let patch = |index: usize| {
        let [u, v] = [index % STEPS, index / STEPS].map(|step| (step as f32 + 0.5) / STEPS as f32 - 0.5);
        let offset = Vec3::from(centre) + across * (u * size[0]) + across.cross(facing) * (v * size[1]);
        let to_light = offset.normalized();
        let geometry = to_light.y.max(0.0) * -to_light.dot(facing) / offset.dot(offset);
        f64::from(brdf(reflectance, up, to_eye, to_light).x * geometry)
    };
    ((0..STEPS * STEPS).map(patch).sum::<f64>() / (STEPS * STEPS) as f64) as f32 * size[0] * size[1]
}

/// The integrand has one bounce, as `karis` has.
fn area_lights_match_numeric_integration() {
    let mut studio = Studio::new(Backend::Cpu);
    let mut pairs = |metallic: f32, roughness: f32| {
        let mut pairs = Vec::new();
        for (panel, degrees) in
            (0..PANELS.len()).flat_map(|panel| [5.0, 30.0, 45.0, 60.0].map(|degrees| (panel, degrees)))
        {
            let (centre, facing, size) = PANELS[panel];
            let (sine, cosine) = libm::sincosf(f32::to_radians(degrees));
            let found = studio.light(&format!(
                "image = {{ size = [1, 1], samples = 1 }}\ncamera = {{ position = [0, {cosine}, {sine}], fov = 1 }}\n\
                 environment = {{ intensity = 0, brdf = 'karis' }}\n[[light]]\nkind = 'area'\nposition = {centre:?}\ndirection = {facing:?}\nsize = {size:?}\n\
                 [[object]]\nshape = 'plane'\nmaterial = {{ metallic = {metallic}, roughness = {roughness} }}"
            ));
            let reflectance = Reflectance { base_color: Vec3::all(1.0), metallic, roughness };
            pairs.push((found[0][0], integrated(panel, reflectance, vec3(0.0, cosine, sine))));
        }
        pairs
    };
    let worst = pairs(0.0, 1.0).iter().map(|(found, exact)| (found / exact - 1.0).abs()).fold(0.0, f32::max);
    println!("diffuse: at most {:.1}%", 100.0 * worst);
    // The cosine's integral is exact, which leaves the four-point mean of Fresnel's term. The manual gives this bound.
    assert!(worst < 0.003);
    // Regression guards: the LTC fit has no known bound.
    for (roughness, bound) in [(0.1, 0.005), (0.25, 0.015), (0.5, 0.055), (0.75, 0.07), (1.0, 0.02)] {
        let pairs = pairs(1.0, roughness);
        let error = pairs.iter().map(|(found, exact)| (found - exact).abs()).sum::<f32>()
            / pairs.iter().map(|it| it.1).sum::<f32>();
        println!("metal of roughness {roughness}: {:.1}% of all the light", 100.0 * error);
        assert!(error < bound);
    }
}

/// A floor seen from above at 40 pixels to a metre, with a square 1 m wide halfway up to the lights.
const UNDER_A_SQUARE: &str = "image.size = [160, 160]\ncamera = { position = [0, 1, 0], height = 4 }\nenvironment.intensity = 0\n\
    [[object]]\nshape = 'plane'\nscale = 9\n[[object]]\nshape = 'plane'\nposition = [0, 2, 0]\n";

fn spot(keys: &str) -> String {
    format!("[[light]]\nkind = 'spot'\nposition = [0, 4, 0]\nouter_angle = 45\n{keys}\n")
}

fn a_spot_casts_its_shadow_where_geometry_says() {
    let mut studio = Studio::new(Backend::Cpu);
    for direction in ["[0, -1, 0]", "[0.1, -1, 0.15]"] {
        let [lit, shadowed] = [false, true].map(|on| {
            studio.light(&format!("{UNDER_A_SQUARE}{}", spot(&format!("direction = {direction}\nshadows = {on}"))))
        });
        for (index, (lit, shadowed)) in lit.iter().zip(&shadowed).enumerate() {
            let reach = ((index % 160) as f32 - 79.5).abs().max(((index / 160) as f32 - 79.5).abs()) / 40.0;
            // The edge may be off by two pixels: the PCF filter's half width, and the normal offset.
            assert!(reach > 0.95 || shadowed[0] < 1e-6, "light leaks at {reach}");
            assert!(reach < 1.05 || shadowed[0] == lit[0], "a shadow at {reach}");
        }
    }
}

fn area_lights_past_the_limit_are_refused() {
    Project::with_scene(&"[[light]]\nkind = 'area'\n".repeat(65))
        .expect(2, "bless")
        .says(&["65 area lights is past the limit of 64"]);
}
