//! The material extensions against closed forms, a white furnace and a path tracer.

use std::f64::consts::PI;

use crate::contract::assert_parity;
use crate::project::{Project, own_suite, word};

crate::tests! {
    Nothing a_white_furnace_hides_every_lossless_material,
    Nothing direct_light_agrees_with_mitsuba,
    Nothing a_coat_and_a_leaf_follow_their_closed_forms,
    Nothing glass_absorbs_by_beer_s_law_in_the_mesh_s_units,
    Nothing glass_bends_each_colour_by_snell_s_law,
    Nothing rough_glass_blurs_and_keeps_the_light,
    Nothing a_lobe_of_no_strength_changes_no_bit,
    GpuAndTime glass_has_parity_alone_across_regions_and_in_a_probe,
}

/// A sphere that just fills the picture.
fn ball(side: u32, lighting: &str, material: &str) -> Project {
    Project::with_scene(&format!(
        "image = {{ size = [{side}, {side}], samples = 16, background = [1, 1, 1] }}\ncamera = {{ position = [0, 0, 4], height = 1 }}
        {lighting}\nobject = [{{ shape = 'sphere', material = {{ {material} }} }}]"
    ))
}

fn a_white_furnace_hides_every_lossless_material() {
    let metals = (0..=10).map(|tenths| format!("metallic = 1, roughness = {}", f64::from(tenths) / 10.0));
    let layered = [
        "metallic = 0.5, roughness = 0.9",
        "clearcoat = 1, clearcoat_roughness = 0.6, sheen_color = [1, 1, 1], sheen_roughness = 0.3",
        "metallic = 1, anisotropy = 1, clearcoat = 0.5",
        "transmission = 0.5, diffuse_transmission = 0.5, thickness = 0.3, dispersion = 2, ior = 2.4, specular = 0.7",
    ];
    for material in metals.chain(layered.map(String::from)) {
        let project = ball(24, "environment.file = 'white.exr'", &material);
        let white = diptych::Pixels::Floats(vec![[1.0; 4]; 32 * 16]);
        diptych::Picture::new([32, 16], white).save(&project.path("white.exr")).unwrap();
        let pixels = project.render_linear("a.scene.toml");
        // The albedos sum to 1 by construction, so this is the rounding of the prefiltered sums.
        assert!(pixels.as_flattened().iter().all(|light| (light - 1.0).abs() < 0.001), "{material}: {pixels:?}");
        if material == "metallic = 1, roughness = 1" {
            let fitted = project.render_linear("a.scene.toml --set environment.brdf=karis");
            assert!((fitted[12 * 24 + 12][0] - 0.45).abs() < 0.001);
        }
    }
}

/// `tests/path_traced.py` prints these values.
fn direct_light_agrees_with_mitsuba() {
    let sun = "direction = [-0.3, -0.4, -1]";
    let lamp = "kind = 'point', position = [0.5, 0.8, 2]";
    for (light, material, expected) in [
        (sun, "specular = 0", [0.31093, 0.28446, 0.314]),
        (sun, "metallic = 1, roughness = 0.3", [9.42271, 0.17197, 0.06833]),
        (sun, "metallic = 1, roughness = 1", [0.07987, 0.07511, 0.08485]),
        (lamp, "specular = 0", [0.10375, 0.08555, 0.10317]),
        (lamp, "metallic = 1, roughness = 0.6", [0.21023, 0.08281, 0.06966]),
    ] {
        let scene = format!("environment.ambient = [0, 0, 0]\nlight = [{{ {light} }}]");
        let pixels = ball(128, &scene, material).render_linear("a.scene.toml");
        for ([x, y], expected) in [[73, 51], [64, 64], [90, 45]].into_iter().zip(expected) {
            let found = pixels[y * 128 + x][1];
            // A regression guard: Mitsuba has exact Fresnel terms, and averages over the pixel.
            assert!((found / expected - 1.0_f32).abs() < 0.02, "{material} under {light}: {found}, not {expected}");
        }
    }
}

/// A plane at the origin and more, seen from straight above.
fn plane(size: &str, more: &str, material: &str) -> Project {
    Project::with_scene(&format!(
        "camera = {{ position = [0, 5, 0], height = 1 }}\nenvironment.ambient = [0, 0, 0]
        [image]\nsize = {size}\nsamples = 1\n{more}\n[[object]]\nshape = 'plane'\nscale = 2\nmaterial = {{ {material} }}"
    ))
}

#[track_caller]
fn assert_pixel(project: &Project, flags: &str, expected: [f64; 4]) {
    let pixel = project.render_linear(&format!("a.scene.toml {flags}"))[0];
    assert!(pixel.iter().zip(expected).all(|(&a, b)| (f64::from(a) - b).abs() < 1e-4), "{pixel:?}, not {expected:?}");
}

fn a_coat_and_a_leaf_follow_their_closed_forms() {
    // Head on, the specular lobe is 1 / (4π α²).
    let lobe = |along: f64, across: f64| 1.0 / (4.0 * PI * along * across);
    let grey = |value| [value, value, value, 1.0];
    let coated = "specular = 0, emissive = [2, 2, 2], clearcoat = 0.5, clearcoat_roughness = 0.5";
    for (material, expected) in [
        (coated, grey(0.98 * (1.0 / PI + 2.0) + 0.02 * lobe(0.25, 0.25))),
        ("ior = 3, specular = 0.8", grey(0.8 / PI + 0.2 * lobe(0.25, 0.25))),
        ("metallic = 1, anisotropy = 0.5", grey(lobe(0.25 + 0.75 * 0.25, 0.25))),
    ] {
        assert_pixel(&plane("[1, 1]", "[[light]]", material), "", expected);
    }
    let leaf = plane(
        "[1, 1]",
        "[[light]]",
        "specular = 0, diffuse_transmission = 0.3, diffuse_transmission_color = [1, 0.5, 0]",
    );
    assert_pixel(&leaf, "", grey(0.7 / PI));
    assert_pixel(&leaf, "--set light.direction=[0,4,3]", [0.24 / PI, 0.12 / PI, 0.0, 1.0]);
}

fn glass_absorbs_by_beer_s_law_in_the_mesh_s_units() {
    let glass = "transmission = 1, roughness = 0, thickness = 0.75, attenuation_distance = 0.5, attenuation_color = [1, 0.5, 0.1]";
    let project = plane("[1, 1]", "background = [2, 2, 2]", glass);
    assert_pixel(&project, "", [1.92, 1.92 / 8.0, 1.92 / 1000.0, 1.0]);
    assert_pixel(
        &project,
        "--set object.scale=[9,1,7]",
        [1.92, 1.92 * libm::pow(0.5, 1.5), 1.92 * libm::pow(0.1, 1.5), 1.0],
    );
    assert_pixel(
        &project,
        "--set object.material.thickness=0 --set image.background=[1,1,1,0.25]",
        [0.24, 0.24, 0.24, 0.28],
    );
}

/// A white floor from x = 0 rightwards, under the plane.
const HALF_FLOOR: &str = "[[object]]\nshape = 'plane'\nposition = [5, -3, 0]\nscale = 10\nmaterial.unlit = true";

fn glass_bends_each_colour_by_snell_s_law() {
    let project = plane(
        "[400, 400]",
        HALF_FLOOR,
        "transmission = 1, specular = 0, roughness = 0, thickness = 0.4, dispersion = 10",
    );
    let pixels = project.render_linear("a.scene.toml --set object.1.rotation=[0,0,40]");
    for (channel, ior) in [1.375, 1.5, 1.625].into_iter().enumerate() {
        let tilt = 40_f64.to_radians();
        let shift = 0.8 * libm::sin(tilt - libm::asin(libm::sin(tilt) / ior));
        let lit: f32 = pixels[..400].iter().map(|pixel| pixel[channel]).sum();
        assert!((f64::from(lit) / 400.0 - 0.5 - shift).abs() < 1e-4, "{lit} pixels at an index of {ior}");
    }
}

fn rough_glass_blurs_and_keeps_the_light() {
    let grey_share = |size: usize, material: &str| {
        let project =
            plane(&format!("[{size}, {size}]"), HALF_FLOOR, &format!("transmission = 1, specular = 0, {material}"));
        let row = Vec::from_iter(project.render_linear("a.scene.toml")[..size].iter().map(|pixel| pixel[0]));
        assert!(
            row.is_sorted_by(|a, b| *a <= b + 1e-6) && (row.iter().sum::<f32>() / size as f32 - 0.5).abs() < 0.01,
            "{row:?}"
        );
        row.iter().filter(|light| (0.1..0.9).contains(*light)).count() as f64 / size as f64
    };
    assert_eq!([grey_share(200, "roughness = 0"), grey_share(200, "roughness = 0.6, ior = 1")], [0.0; 2]);
    let [small, large] = [150, 602].map(|size| grey_share(size, "roughness = 0.6"));
    // A regression guard: the pyramids of two sizes have their levels at different blurs.
    assert!(small > 0.08 && (small / large - 1.0).abs() < 0.2, "{small} against {large}");
}

fn a_lobe_of_no_strength_changes_no_bit() {
    let draw =
        |material| ball(32, "environment.preset = 'studio'\nlight = [{}]", material).render_linear("a.scene.toml");
    let idle =
        "ior = 1.5, clearcoat_roughness = 1, sheen_roughness = 1, thickness = 1, dispersion = 1, iridescence_ior = 2";
    assert!(draw(idle) == draw("") && draw("ior = 1.51") != draw(""));
}

fn glass_has_parity_alone_across_regions_and_in_a_probe() {
    let alone = ball(33, "environment = { preset = 'studio', show_skybox = true }", "transmission = 1, thickness = 1");
    assert_parity(&alone.with_variable("DIPTYCH_RASTERIZER", "compute"), "a.scene.toml --samples 1", "exr");
    let project = Project::new();
    let glass = word(&own_suite().join("glass.scene.toml"));
    assert_parity(&project, &format!("{glass} --size 4500x9 --set camera.fov=0.13"), "png");
    project.run(&format!("probe {glass} 128,64 --backend both")).prints(&[
        "amber",
        "refracted",
        "agree at every stage",
    ]);
}
