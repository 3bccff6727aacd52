//! Ambient occlusion, bounce light and reflections, against cast rays and mirrored scenes.

use std::f64::consts::{SQRT_2, TAU};

use diptych::Backend;

use crate::path_tracing::block_error;
use crate::project::{BALL, Project, Studio, own_suite, word};
use crate::views::{is_of_effect, names_where};

crate::tests! {
    Nothing nothing_occludes_an_open_plane,
    Nothing occlusion_in_a_corner_is_near_that_of_cast_rays,
    Nothing a_mirror_shows_the_mirrored_scene,
    Nothing only_traced_reflections_show_what_is_off_screen,
    Nothing a_red_wall_tints_the_floor_by_its_form_factor,
    Nothing each_effect_brings_its_scene_nearer_to_the_truth,
    Nothing a_mirror_has_no_seam_at_the_foot_of_a_box,
    Nothing no_effect_leaves_a_pattern,
    Nothing an_effect_that_is_off_or_finds_nothing_changes_no_bit,
    Nothing a_probe_reads_what_each_view_shows,
    Nothing adding_an_empty_table_counts_as_a_change_of_the_scene,
    Gpu each_view_has_parity,
}

/// A floor and a wall that meet along X, seen at 45 degrees with 100 pixels to a metre.
const CORNER: &str = "image = { size = [64, 256], samples = 1 }\ncamera = { position = [0, 3, 3], height = 2.56 }\n\
    [[object]]\nshape = 'plane'\nscale = 40\n[[object]]\nshape = 'plane'\nscale = 40\nrotation = [90, 0, 0]\n";

/// For each line of a view of the [`CORNER`]: how far it is from the other surface, and its mean red and green.
fn lines(text: &str, view: &str) -> Vec<(f64, [f64; 2])> {
    let text = text.replace("size = [64, 256]", &format!("size = [768, 256], view = '{view}'"));
    let pixels = Studio::new(Backend::Cpu).light(&text);
    let mean =
        |line: &[[f32; 4]]| [0, 1].map(|channel| line[376..392].iter().map(|it| f64::from(it[channel]) / 16.0).sum());
    Vec::from_iter(
        pixels.chunks(768).zip(0..).map(|(line, y)| ((f64::from(y) - 127.5).abs() * 0.01 * SQRT_2, mean(line))),
    )
}

/// The cosine-weighted share of rays that meet the other surface, which fades over the last quarter of `reach`.
fn cast_in_corner(distance: f64, reach: f64) -> f64 {
    let ray = |index: u32| {
        let towards =
            (f64::from(index / 200) / 200.0 + 0.0025).sqrt() * libm::cos(TAU * (f64::from(index % 200) + 0.5) / 200.0);
        if towards > 0.0 { (4.0 - 4.0 * distance / towards / reach).clamp(0.0, 1.0) } else { 0.0 }
    };
    (0..40_000).map(ray).sum::<f64>() / 40_000.0
}

fn nothing_occludes_an_open_plane() {
    let mut studio = Studio::new(Backend::Cpu);
    for camera in ["position = [0, 3, 0]", "position = [2, 0.2, 3]\nfov = 100", "position = [1, 1, 3]\nheight = 2"] {
        let pixels = studio.light(&format!(
            "image = {{ size = [96, 64], samples = 1, view = 'ssao' }}\n[ssao]\n[camera]\n{camera}\n[[object]]\nshape = 'plane'\n\
             scale = 9\nrotation = [0, 20, 3]\nmaterial.normal_texture = 'tiles_normal.png'"
        ));
        let covered = Vec::from_iter(pixels.iter().map(|pixel| pixel[0]).filter(|&seen| seen > 0.0));
        let least = covered.iter().copied().fold(1.0, f32::min);
        assert!(covered.len() > 2000 && least > 0.9999, "{least} from {camera}");
    }
}

fn occlusion_in_a_corner_is_near_that_of_cast_rays() {
    let lines = lines(&format!("ssao.radius = 0.5\n{CORNER}"), "ssao");
    let near = lines.iter().filter(|(distance, _)| *distance < 0.5);
    let errors = Vec::from_iter(near.map(|(distance, seen)| (1.0 - seen[0] - cast_in_corner(*distance, 0.5)).abs()));
    let mean = errors.iter().sum::<f64>() / errors.len() as f64;
    let worst = errors.iter().copied().fold(0.0, f64::max);
    println!("occlusion: off by {mean:.3} on average, and {worst:.3} at worst");
    // A regression guard: GTAO takes all that is under a horizon for solid.
    assert!(mean < 0.045 && worst < 0.08);
    assert!(lines.iter().filter(|(distance, _)| *distance > 0.56).all(|(_, seen)| seen[0] > 0.9999));
}

fn a_red_wall_tints_the_floor_by_its_form_factor() {
    let wall = format!("{CORNER}material = {{ base_color = [1, 0, 0], unlit = true }}");
    let lines = lines(&format!("ssgi = {{ intensity = 1, max_distance = 1, rays = 16 }}\n{wall}"), "ssgi");
    let floor = lines[130..].iter().filter(|(distance, _)| *distance < 1.0);
    let worst = floor.map(|(distance, [red, _])| (red - cast_in_corner(*distance, 1.0)).abs()).fold(0.0, f64::max);
    println!("bounce light: off by {worst:.3} of the wall's radiance at worst");
    // A regression guard.
    assert!(worst < 0.03 && lines[130..].iter().all(|(_, [_, green])| *green == 0.0));

    let [plain, tinted] =
        ["", "[ssgi]"].map(|table| Studio::new(Backend::Cpu).light(&format!("{wall}\n{table}"))[140 * 64 + 32]);
    assert!(tinted[0] > plain[0] + 0.15 && tinted[1] == plain[1], "{plain:?} became {tinted:?}");
}

/// A level camera, over whose lower half a mirror shows what hangs in its upper half.
const LEVEL: &str = "image = { size = [160, 160], samples = 16, background = [0.2, 0.2, 0.2, 1] }\n\
    camera = { position = [0, 0.5, 5], target = [0, 0.5, 0], fov = 70 }\nenvironment.ambient = [0.2, 0.2, 0.2]\n";
const MIRROR: &str =
    "[[object]]\nshape = 'plane'\nscale = 900\nshadows = false\nmaterial = { metallic = 1, roughness = 0 }\n";

/// Two upright cards, or with `up` at -1 their mirror images.
fn cards(up: f64) -> String {
    let card = |(x, z, color): (f64, f64, &str)| {
        format!(
            "[[object]]\nshape = 'plane'\nposition = [{x}, {}, {z}]\nrotation = [90, 0, 0]\nscale = 1.2\n\
             material = {{ base_color = {color}, unlit = true }}\n",
            1.3 * up
        )
    };
    [(-1.0, 0.3, "[1, 0.5, 0]"), (1.1, -1.0, "[0, 0.3, 1]")].map(card).concat()
}

/// Of the lower half's pixels where either picture has more than the environment, how many there are, and their summed
/// error as a share of their light.
fn mismatch(found: &[[f32; 4]], expected: &[[f32; 4]]) -> (usize, f32) {
    let gap = |a: &[f32; 4], b: &[f32; 4]| (0..3).map(|channel| (a[channel] - b[channel]).abs()).sum::<f32>();
    let pairs = found.iter().zip(expected).skip(82 * 160);
    let shown = Vec::from_iter(pairs.filter(|(a, b)| [a, b].iter().any(|pixel| gap(pixel, &[0.2; 4]) > 0.01)));
    let light: f32 = shown.iter().map(|(_, expected)| gap(expected, &[0.0; 4])).sum();
    (shown.len(), shown.iter().map(|(a, b)| gap(a, b)).sum::<f32>() / light)
}

fn a_mirror_shows_the_mirrored_scene() {
    let mut studio = Studio::new(Backend::Cpu);
    let expected = studio.light(&format!("{LEVEL}{}", cards(-1.0)));
    // Regression guards. What differs lies along the outlines.
    for (table, bound) in [("ssr", 0.045), ("ray_reflections", 0.02)] {
        let (count, share) =
            mismatch(&studio.light(&format!("{LEVEL}{table}.intensity = 1\n{MIRROR}{}", cards(1.0))), &expected);
        println!("{table}: off by {:.1}% in {count} pixels", 100.0 * share);
        assert!(count > 1000 && share < bound);
    }
}

fn only_traced_reflections_show_what_is_off_screen() {
    // Looking down, the camera sees only the mirror. The sun grazes it from behind, and leaves it no highlight.
    let stage = LEVEL.replace("target = [0, 0.5, 0], fov = 70", "target = [0, -1.5, 0], fov = 40");
    let things = |up: f64| {
        format!(
            "[[light]]\ndirection = [0.5, {}, -1]\nintensity = 2\n[[object]]\nshape = 'sphere'\nposition = [0, {}, 0]\n\
             scale = [1.6, {}, 1.6]\nmaterial = {{ base_color = [0.9, 0.4, 0.1], roughness = 0.8 }}\n",
            -0.1 * up,
            2.6 * up,
            1.6 * up
        )
    };
    let mut studio = Studio::new(Backend::Cpu);
    let expected = studio.light(&format!("{stage}{}", things(-1.0)));
    let [plain, on_screen, traced] = ["", "ssr.intensity = 1\n", "ray_reflections.intensity = 1\n"]
        .map(|table| studio.light(&format!("{stage}{table}{MIRROR}{}", things(1.0))));
    let (count, share) = mismatch(&traced, &expected);
    println!("off screen: off by {:.1}% in {count} pixels", 100.0 * share);
    // A regression guard. What differs lies along the outline.
    assert!(count > 2000 && share < 0.01 && on_screen == plain);
}

/// A red box and a ball on a floor, which has this material.
fn still_life(floor: &str, things: &str) -> String {
    format!(
        "image.size = [160, 96]\ncamera = {{ position = [0.4, 0.9, 3.6], target = [0, 0.2, 0] }}
        [[object]]\nshape = 'plane'\nscale = 12\nmaterial = {{ {floor} }}
        [[object]]\nshape = 'box'\nposition = [-0.7, 0.5, 0]\nmaterial = {{ base_color = [0.8, 0.1, 0.1], {things} }}
        [[object]]\nshape = 'sphere'\nposition = [0.7, 0.5, 0.2]\nmaterial = {{ base_color = [0.1, 0.3, 0.9], {things} }}\n"
    )
}

const SKY: &str = "environment.ambient = [1, 1, 1]\n";
const NIGHT: &str = "environment.ambient = [0, 0, 0]\n";
const MATTE: &str = "base_color = [0.5, 0.5, 0.5], specular = 0";
const CHROME: &str = "metallic = 1, roughness = 0";
const UNLIT: &str = "unlit = true";

fn each_effect_brings_its_scene_nearer_to_the_truth() {
    let studio = &mut Studio::new(Backend::Cpu);
    let dark = "base_color = [0.1, 0.1, 0.1], specular = 0";
    let rough = "metallic = 1, roughness = 0.3";
    let coated = "base_color = [0, 0, 0], specular = 0, roughness = 1, clearcoat = 1";
    let lamp = "light = [{ kind = 'point', position = [0, 1.5, 1], intensity = 9, shadows = true }]\n";
    let fog = "fog = { method = 'march', density = 0.05, ambient = 0, height_falloff = 0, max_distance = 20 }";
    for (name, effect, light, floor, things) in [
        ("ssao", "ssao.radius = 1", SKY.into(), dark, "specular = 0"),
        ("ssgi", "ssgi.intensity = 1", NIGHT.into(), MATTE, UNLIT),
        ("ssr in a mirror", "ssr.intensity = 1", NIGHT.into(), CHROME, UNLIT),
        ("ssr in rough metal", "ssr.intensity = 1", NIGHT.into(), rough, UNLIT),
        ("ssr in a clear coat", "ssr.intensity = 1", NIGHT.into(), coated, UNLIT),
        ("rays in a mirror", "ray_reflections.intensity = 1", NIGHT.into(), CHROME, UNLIT),
        ("rays in rough metal", "ray_reflections.intensity = 1", NIGHT.into(), rough, UNLIT),
        ("rays in a clear coat", "ray_reflections.intensity = 1", NIGHT.into(), coated, UNLIT),
        ("fog", fog, format!("{NIGHT}{lamp}"), dark, "specular = 0"),
    ] {
        let scene = light + &still_life(floor, things);
        let truth = studio.light(&format!("image.integrator = 'path'\npath.samples = 64\n{effect}\n{scene}"));
        let [without, with] =
            ["", effect].map(|keys| block_error(&studio.light(&format!("{keys}\n{scene}")), &truth, 160));
        println!("{name}: from {:.1}% to {:.1}%", 100.0 * without, 100.0 * with);
        assert!(with < 0.75 * without, "{name}");
    }
}

fn a_mirror_has_no_seam_at_the_foot_of_a_box() {
    let studio = &mut Studio::new(Backend::Cpu);
    for effect in ["ssr", "ray_reflections"] {
        let pixels = studio.light(&format!("{effect}.intensity = 1\n{SKY}{}", still_life(CHROME, UNLIT)));
        let within = (45..70).flat_map(|y| (44..66).map(move |x| y * 160 + x));
        let palest = within.map(|at| pixels[at][1]).fold(0.0, f32::max);
        assert!(palest < 0.101, "{effect}: {palest}");
    }
}

fn no_effect_leaves_a_pattern() {
    let studio = &mut Studio::new(Backend::Cpu);
    for (effect, light, floor) in [
        ("ssao = { radius = 1, intensity = 2 }", SKY, MATTE),
        ("ssgi.intensity = 1", NIGHT, MATTE),
        ("ssr.intensity = 1", NIGHT, "metallic = 1, roughness = 0.3"),
        ("ray_reflections.intensity = 1", NIGHT, "metallic = 1, roughness = 0.3"),
    ] {
        let pixels =
            studio.light(&format!("{effect}\n{light}{}", still_life(floor, UNLIT).replace("160, 96", "640, 360")));
        // On the floor in front the light is smooth, so its fourth differences are small.
        let ripple = |at: usize, step: usize| {
            let taps = [1.0, -4.0, 6.0, -4.0, 1.0].into_iter().zip(0..);
            taps.map(|(weight, tap)| weight * pixels[at + tap * step - 2 * step][0] / 16.0).sum::<f32>().abs()
        };
        let floor = (230..340).flat_map(|y| (20..620).map(move |x| y * 640 + x));
        let worst = floor.map(|at| ripple(at, 1).max(ripple(at, 640))).fold(0.0, f32::max);
        println!("{effect}: ripples of up to {worst:.5}");
        // A regression guard.
        assert!(worst < 5e-4, "{effect}");
    }
}

fn an_effect_that_is_off_or_finds_nothing_changes_no_bit() {
    let mut studio = Studio::new(Backend::Cpu);
    let floor = "image.size = [64, 48]\ncamera.position = [0, 1, 3]\nenvironment.preset = 'studio'\nlight = [{}]\n\
        [[object]]\nshape = 'plane'\nscale = 5\nmaterial.roughness = 0.2\n";
    for table in ["ssao", "ssgi", "ssr", "ray_reflections", "fog"] {
        let off = ["enabled = false", if table == "fog" { "density = 0" } else { "intensity = 0" }];
        for keys in off {
            let scene = studio.load(&format!("{BALL}[{table}]\n{keys}"));
            let passes = [&scene, &studio.load(BALL)]
                .map(|scene| frame::Frame::new(scene, Default::default()).unwrap().passes.len());
            assert!(passes[0] == passes[1] && studio.light_of(&scene) == studio.light(BALL), "{table}: {keys}");
        }
        for empty in [floor, "image.size = [8, 8]\n"].iter().filter(|_| !["ssao", "fog"].contains(&table)) {
            assert!(studio.light(&format!("{empty}[{table}]")) == studio.light(empty), "{table}");
        }
    }
}

fn a_probe_reads_what_each_view_shows() {
    let project = Project::new();
    let room = format!("{} --samples 1 --set environment.shadows=true", word(&own_suite().join("room.scene.toml")));
    for view in names_where(is_of_effect) {
        let pixels = project.render_linear(&format!("{room} --view {view}"));
        let is_affected = |index: &usize| (0.02..0.9).contains(&pixels[*index][0]);
        let index = (70 * 192..pixels.len()).find(is_affected).unwrap_or_else(|| panic!("{view} shows nothing"));
        let trace = project.json(&format!("probe {room} {},{} --backend cpu", index % 192, index / 192));
        let stage = trace["stages"].as_array().unwrap().iter().find(|stage| stage["stage"] == view.replace('-', " "));
        let read = stage.unwrap()["cpu"][0].as_f64().unwrap() as f32;
        assert!((read - pixels[index][0]).abs() < 1e-5, "{view}: {read}, not {:?}", pixels[index]);
    }
}

fn adding_an_empty_table_counts_as_a_change_of_the_scene() {
    let project = Project::with_scene(BALL);
    project.run("bless");
    project.write("a.scene.toml", format!("{BALL}[fog]"));
    project.expect(1, "test --backend cpu").says(&["fog", "is {}"]);
}

fn each_view_has_parity() {
    let project = Project::new();
    let room = word(&own_suite().join("room.scene.toml"));
    for view in names_where(is_of_effect) {
        for backend in ["cpu", "gpu"] {
            project.run(&format!(
                "render {room} --view {view} --set environment.shadows=true --backend {backend} -o {backend}.png"
            ));
        }
        project.run("diff cpu.png gpu.png --tolerance marched");
    }
}
