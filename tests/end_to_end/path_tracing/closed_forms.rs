//! Scenes whose light is known.

use std::f64::consts::PI;

use diptych::{Backend, Picture, Pixels};

use super::{TRACED, mean};
use crate::project::{Project, Studio};

crate::tests! {
    Nothing a_white_furnace_stays_white,
    Nothing each_kind_of_light_gives_its_irradiance_and_its_shadow,
    Nothing an_environment_gives_what_its_texels_sum_to,
    Nothing a_glowing_room_holds_the_series_of_its_bounces,
    Nothing glass_absorbs_by_beers_law_and_bends_by_snells,
    Nothing holes_blends_and_windows_pass_their_share,
    Nothing a_light_loses_nothing_and_gains_nothing_in_a_glass_bulb,
    Nothing what_lies_in_glass_is_seen_and_lit_through_it,
    Nothing a_users_brdf_holds_on_the_lit_side_alone,
    Nothing fog_dims_by_its_depth_and_a_white_one_loses_nothing,
    Nothing what_is_unlit_looks_as_it_does_rasterized,
    Nothing the_error_falls_with_the_root_of_the_samples,
}

/// A small part of a white matte floor, seen from just above.
const FLOOR: &str =
    "image.size = [8, 8]\ncamera = { position = [0, 0.05, 0], target = [0, 0, 0], up = [0, 0, 1], height = 0.002 }
    [[object]]\nshape = 'plane'\nscale = 40\nmaterial.specular = 0\n";
const DARK: &str = "environment.ambient = [0, 0, 0]\n";
const WHITE: &str = "environment.ambient = [1, 1, 1]\nimage.background = [1, 1, 1]\n";

#[track_caller]
fn assert_mean(studio: &mut Studio, scene: &str, expected: f64, tolerance: f64) {
    let found = mean(&studio.light(&format!("{TRACED}{scene}")), 1);
    assert!((found - expected).abs() <= tolerance * expected, "{found} for {expected}, in\n{scene}");
}

fn a_white_furnace_stays_white() {
    let studio = &mut Studio::new(Backend::Cpu);
    let view =
        "image.size = [16, 16]\npath.samples = 1024\ncamera = { position = [0, 0, 3], target = [0, 0, 0], height = 1 }";
    for material in [
        "roughness = 0",
        "metallic = 1, roughness = 1",
        "metallic = 1, roughness = 0.3, normal_texture = 'tiles_normal.png'",
        "metallic = 1, anisotropy = 1",
        "clearcoat = 1, sheen_color = [1, 1, 1], sheen_roughness = 0.5",
        "transmission = 1, roughness = 0, double_sided = true",
        "transmission = 1, roughness = 0, thickness = 1",
        "transmission = 1, roughness = 0.6, thickness = 1",
        "transmission = 1, roughness = 1, thickness = 1, ior = 2.4",
        "diffuse_transmission = 0.5",
        "base_color = [1, 1, 1, 0.5]",
    ] {
        assert_mean(
            studio,
            &format!("{WHITE}{view}\n[[object]]\nshape = 'sphere'\nmaterial = {{ {material} }}"),
            1.0,
            0.002,
        );
    }
}

fn each_kind_of_light_gives_its_irradiance_and_its_shadow() {
    let studio = &mut Studio::new(Backend::Cpu);
    // The form factor of a square of side 2 at a height of 2, from under its middle.
    let half = 0.5 / 1.25_f64.sqrt();
    let square = 4.0 / PI * half * libm::atan(half);
    let lights = [
        ("[[light]]\ndirection = [0, -0.8, 0.6]", 0.8 / PI),
        ("[[light]]\nkind = 'point'\nposition = [0, 2, 0]", 0.25 / PI),
        ("[[light]]\nkind = 'spot'\nposition = [0, 2, 0]", 0.25 / PI),
        ("[[light]]\nkind = 'area'\nposition = [0, 2, 0]", square),
        (
            "[[object]]\nshape = 'plane'\nscale = 2\nposition = [0, 2, 0]\nmaterial = { base_color = [0, 0, 0], specular = 0, emissive = [1, 1, 1], double_sided = true }",
            square,
        ),
    ];
    let lid = "[[object]]\nshape = 'plane'\nscale = 3\nposition = [0, 1, 0]";
    for (light, expected) in lights {
        assert_mean(studio, &format!("{DARK}{FLOOR}{light}"), expected, 0.003);
        assert_mean(studio, &format!("{DARK}path.bounces = 0\n{FLOOR}{light}\n{lid}"), 0.0, 0.0);
    }
    // Together, each is chosen only at times.
    let all = [lights[1].0, lights[2].0, lights[3].0, lights[4].0].join("\n");
    assert_mean(studio, &format!("{DARK}path.samples = 256\n{FLOOR}{all}"), 0.5 / PI + 2.0 * square, 0.003);
}

fn an_environment_gives_what_its_texels_sum_to() {
    let project = Project::new();
    let texel = |x: u32, y: u32| if [x, y] == [40, 20] { 3000.0 } else { 0.2 + y as f32 / 64.0 };
    let texels = (0..64).flat_map(|y| (0..128).map(move |x| [texel(x, y), texel(x, y), texel(x, y), 1.0]));
    Picture::new([128, 64], Pixels::Floats(texels.collect())).save(&project.path("sky.exr")).unwrap();
    project.write(
        "a.scene.toml",
        format!("{TRACED}path.samples = 4096\nenvironment = {{ file = 'sky.exr', rotation = 70 }}\n{FLOOR}"),
    );
    let weight = |y: u32| libm::sin(PI * (f64::from(y) + 0.5) / 32.0) / 2.0 * (2.0 * PI / 128.0) * (PI / 64.0) / PI;
    let expected: f64 = (0..32).flat_map(|y| (0..128).map(move |x| f64::from(texel(x, y)) * weight(y))).sum();
    let found = mean(&project.render_linear("a.scene.toml"), 1);
    assert!((found / expected - 1.0).abs() < 0.003, "{found} for {expected}");
}

fn a_glowing_room_holds_the_series_of_its_bounces() {
    let studio = &mut Studio::new(Backend::Cpu);
    let room = "image.size = [16, 16]\npath.samples = 256\ncamera = { position = [0.1, 0, 0], target = [1, 1, 2] }\n[[object]]\nshape = 'box'
        material = { base_color = [0.5, 0.5, 0.5], specular = 0, emissive = [1, 1, 1], double_sided = true }";
    for (keys, expected) in
        [("", 2.0), ("path.bounces = 0", 1.5), ("path.bounces = 1", 1.75), ("path.clamp = 1e-6", 1.5)]
    {
        assert_mean(studio, &format!("{keys}\n{room}"), expected, 0.003);
    }
    // A quarter of this light has bounced over a hundred times.
    let bright = room.replace("0.5, 0.5, 0.5", "0.99, 0.99, 0.99").replace("= 256", "= 16");
    assert_mean(studio, &bright, 100.0, 0.03);
}

fn glass_absorbs_by_beers_law_and_bends_by_snells() {
    let studio = &mut Studio::new(Backend::Cpu);
    let view = "image.size = [8, 8]\npath.samples = 1024\ncamera = { position = [0, 0, 3], target = [0, 0, 0], height = 0.02 }\n";
    let slab = "[[object]]\nshape = 'box'\nscale = [4, 4, 0.5]\nmaterial.transmission = 1\nmaterial.roughness = 0\nmaterial.thickness = 9\n";
    let tinted = "material.attenuation_color = [0.25, 0.25, 0.25]\nmaterial.attenuation_distance = 1";
    // Half is left after each crossing, and 4% reflects at each face.
    assert_mean(studio, &format!("{WHITE}{view}{slab}{tinted}"), 0.04 + 0.96 * 0.96 * 0.5 / (1.0 - 0.04 * 0.5), 0.003);

    let inner = libm::asin(libm::sin(PI / 4.0) / 1.5);
    let shift = 0.5 * libm::sin(PI / 4.0 - inner) / libm::cos(inner);
    for (x, expected) in [(-shift, 0.918), (0.0, 0.0)] {
        let mark = format!(
            "[[object]]\nshape = 'box'\nscale = [0.06, 1, 0.01]\nposition = [{x}, 0, -1]\nmaterial.unlit = true"
        );
        let seen = mean(&studio.light(&format!("{TRACED}{DARK}{view}{slab}rotation = [0, 45, 0]\n{mark}")), 1);
        assert!((seen - expected).abs() < 0.01, "{seen} of a mark at {x}");
    }
}

fn holes_blends_and_windows_pass_their_share() {
    let studio = &mut Studio::new(Backend::Cpu);
    let lit = format!("{DARK}path.bounces = 0\n{FLOOR}[[light]]\nintensity = {PI}\n");
    let pane =
        |material: &str| format!("[[object]]\nshape = 'plane'\nposition = [0, 1, 0]\nmaterial = {{ {material} }}\n");
    for (material, share) in [
        ("base_color = [0, 0, 0, 0.25]", 0.75),
        ("base_color = [0, 0, 0, 0.25], alpha_mode = 'mask'", 1.0),
        ("base_color = [0, 0, 0, 0.75], alpha_mode = 'mask'", 0.0),
        ("base_color = [1, 0.5, 1], transmission = 1, roughness = 0", 0.48),
    ] {
        assert_mean(studio, &(lit.clone() + &pane(material)), share, 0.003);
        assert_mean(studio, &(lit.clone() + &pane(material).repeat(2)), share * share, 0.003);
    }
    let slab = "[[object]]\nshape = 'box'\nposition = [0, 1, 0]\n[object.material]\ntransmission = 1\nroughness = 0\nthickness = 1
        attenuation_color = [0.5, 0.5, 0.5]\nattenuation_distance = 1";
    assert_mean(studio, &(lit.clone() + slab), 0.96 * 0.96 * 0.5, 0.003);
    assert_mean(studio, &(lit + &pane("") + "shadows = false"), 1.0, 0.003);
}

fn what_lies_in_glass_is_seen_and_lit_through_it() {
    let studio = &mut Studio::new(Backend::Cpu);
    let slab = |at: f64, more: &str| {
        format!(
            "[[object]]\nshape = 'box'\nscale = [50, 0.04, 50]\nposition = [0, {at}, 0]
            material = {{ transmission = 1, thickness = 1, roughness = 0, {more} }}\n"
        )
    };
    let halving = "attenuation_color = [0.5, 0.5, 0.5], attenuation_distance = 0.02";
    let floor = format!("{DARK}path = {{ samples = 256, bounces = 1 }}\n{FLOOR}");
    // Radiance falls by the square of the index as it leaves. A highlight would hide that.
    let sunk = format!("{floor}{}[[light]]\nintensity = {PI}", slab(0.0, &format!("specular = 0, {halving}")));
    assert_mean(studio, &sunk, 0.25 / 2.25, 0.01);
    let panel = format!(
        "{floor}{}[[light]]\nkind = 'area'\nposition = [0, 0.01, 0]\ndirection = [0, 1, 0]",
        slab(0.01, halving)
    );
    assert_mean(studio, &panel, 0.96 * 0.5 / 2.25, 0.01);
    let bulb =
        format!("{floor}{}[[light]]\nkind = 'point'\nposition = [0, 1, 0]\nintensity = {PI}", slab(1.0, halving));
    assert_mean(studio, &bulb.replace("bounces = 1", "bounces = 0"), 0.96 * 0.5, 0.01);
}

fn a_light_loses_nothing_and_gains_nothing_in_a_glass_bulb() {
    let studio = &mut Studio::new(Backend::Cpu);
    let glow = "[[object]]\nshape = 'sphere'\nscale = 0.1\nposition = [0, 1, 0]\nmaterial = { metallic = 1, emissive = [99, 99, 99] }\n";
    for (light, roughness) in [("[[light]]\nkind = 'point'\nposition = [0, 1, 0]\n", 0.7), (glow, 0.7)] {
        let scene = format!(
            "{DARK}path.samples = 4096\n{}{light}",
            FLOOR.replace("specular = 0", "specular = 0\nmaterial.base_color = [0.01, 0.01, 0.01]")
        );
        let bare = mean(&studio.light(&format!("{TRACED}{scene}")), 1);
        let bulb = format!(
            "[[object]]\nshape = 'sphere'\nposition = [0, 1, 0]\nmaterial = {{ transmission = 1, thickness = 1, roughness = {roughness} }}"
        );
        assert_mean(studio, &(scene + &bulb), bare, 0.1);
    }
}

fn a_users_brdf_holds_on_the_lit_side_alone() {
    let project = Project::new();
    project.write(
        "a.wgsl",
        "fn light(point: SurfacePoint, to_light: vec3f, standard: vec3f) -> vec3f {
        let cosine = dot(point.normal, to_light); return vec3f(cosine * cosine / 3.14159265); }",
    );
    project.write("a.scene.toml", format!("{TRACED}{WHITE}{FLOOR}material.shader = 'a.wgsl'"));
    assert!((mean(&project.render_linear("a.scene.toml"), 1) - 2.0 / 3.0).abs() < 0.003);
}

fn fog_dims_by_its_depth_and_a_white_one_loses_nothing() {
    let studio = &mut Studio::new(Backend::Cpu);
    let view = "image.size = [8, 8]\npath.samples = 1024\ncamera = { position = [0, 4, 0], target = [0, 0, 0], up = [0, 0, 1], fov = 0.1 }\n";
    let floor = "[[object]]\nshape = 'plane'\nmaterial.unlit = true";
    let black = "fog = { density = 0.5, height_falloff = 0.5, color = [0, 0, 0] }\n";
    assert_mean(studio, &format!("{DARK}{view}{black}{floor}"), libm::exp(libm::exp(-2.0) - 1.0), 0.003);
    let white = "fog = { density = 0.3, color = [1, 1, 1], ambient = 0, max_distance = 6 }\n";
    assert_mean(studio, &format!("{WHITE}{view}{white}{floor}"), 1.0, 0.002);

    // Single scattering of a point light along the way, by the rasterizer's march.
    let lamp = format!("{DARK}{view}path.bounces = 0\nfog = {{ density = 0.002, height_falloff = 1, ambient = 0, method = 'march', max_distance = 8 }}
        [[object]]\nshape = 'plane'\nmaterial = {{ unlit = true, base_color = [0, 0, 0] }}\n[[light]]\nkind = 'point'\nposition = [1, 1, 0]\nintensity = 1000");
    let marched = mean(&studio.light(&lamp), 1);
    assert_mean(studio, &lamp.replace("= 1024", "= 16384"), marched, 0.03);
}

fn what_is_unlit_looks_as_it_does_rasterized() {
    let studio = &mut Studio::new(Backend::Cpu);
    let view = "image.size = [96, 64]\nimage.samples = 16\nimage.time = 1\nimage.background = [0, 0, 0, 0]\n";
    for content in [
        "[[object]]\nmodel = 'stalk.gltf'\nmaterial.unlit = true",
        "[[object]]\nmodel = 'machine.gltf'\nmaterial.unlit = true",
        "[[object]]\nshape = 'box'\ngrid = { count = 3, spacing = 2 }\nmaterial = { unlit = true, base_color = [1, 0.5, 0, 0.5] }",
        "camera.position = [0, 1, 4]\n[[emitter]]\nsize = [0.6, 0.6]\n[[line]]\nfrom = [-1, 0, 0]\nto = [1, 1, 0]",
    ] {
        let [raster, traced] = ["", TRACED].map(|keys| studio.light(&format!("{keys}{view}{content}")));
        // Over runs of pixels, since the rasterizer shades each triangle once in a pixel.
        let runs = raster.chunks(8).zip(traced.chunks(8));
        let gap = |channel| runs.clone().map(|(a, b)| 8.0 * (mean(a, channel) - mean(b, channel)).abs()).sum::<f64>();
        let size = |channel| mean(&raster, channel) * raster.len() as f64;
        assert!(
            [1, 3].iter().all(|&channel| gap(channel) < 0.06 * size(channel)),
            "{content}: {} of {}",
            gap(3),
            size(3)
        );
    }
}

fn the_error_falls_with_the_root_of_the_samples() {
    let studio = &mut Studio::new(Backend::Cpu);
    let scene = "image.size = [24, 16]\nenvironment.preset = 'studio'\ncamera.position = [0, 1, 2]
        [[object]]\nshape = 'plane'\nscale = 4\n[[object]]\nshape = 'box'\nscale = 0.6\nmaterial.roughness = 0.7";
    let errors = [8, 64, 512].map(|samples| {
        let [a, b] = [1, 2]
            .map(|seed| studio.light(&format!("{TRACED}path = {{ samples = {samples}, seed = {seed} }}\n{scene}")));
        a.iter().zip(b).map(|(a, b)| (a[1] - b[1]) * (a[1] - b[1])).sum::<f32>()
    });
    assert!(errors[1] < errors[0] / 8.0 && errors[2] < errors[1] / 8.0, "{errors:?}");
}
