//! `diptych truth`, and `test --truth`.

use super::TRACED;
use crate::project::Project;

crate::tests! {
    Nothing the_block_error_is_that_of_the_two_pictures,
    Nothing each_missing_term_is_named,
    Nothing ten_changes_of_known_direction_are_judged_rightly,
    Nothing a_change_that_is_no_better_is_neither_and_no_pass_is_traced,
}

const VIEW: &str = "image.size = [48, 32]\ncamera = { position = [0, 1.6, 2.6], target = [0, 0.3, 0] }\n";
const FLOOR: &str = "[[object]]\nname = 'floor'\nshape = 'plane'\nscale = 4\nmaterial = { base_color = [0.5, 0.5, 0.5], specular = 0 }\n";
const SKY: &str = "environment.ambient = [0.5, 0.5, 0.5]\n";
const DARK: &str = "environment.ambient = [0, 0, 0]\n";
const SUN: &str = "[[light]]\ndirection = [1, -1, 0.3]\nintensity = 2\n";
const MATTE: &str = "base_color = [0.1, 0.1, 0.1], specular = 0";

fn ball(material: &str) -> String {
    format!("[[object]]\nname = 'ball'\nshape = 'sphere'\nposition = [0, 0.5, 0]\nmaterial = {{ {material} }}\n")
}

fn the_block_error_is_that_of_the_two_pictures() {
    let project = Project::with_scene(&format!("{VIEW}{SKY}path.samples = 32\n{FLOOR}{}", ball(MATTE)));
    let result = project.json("truth a.scene.toml --backend cpu --out out");
    let [raster, truth] =
        ["raster", "path"].map(|name| project.render_linear(&format!("a.scene.toml --integrator {name}")));
    let expected = super::block_error(&raster, &truth, 48);
    assert!((result["block_error"].as_f64().unwrap() / expected - 1.0).abs() < 1e-3, "{result} for {expected}");
    let pictures = project.expect(1, "diff out/a.scene.toml.expected.png out/a.scene.toml.actual.png --json").json();
    assert!((result["flip_mean"].as_f64().unwrap() - pictures["flip_mean"].as_f64().unwrap()).abs() < 1e-6);
    assert!((1e-5..0.01).contains(&result["noise"]["block_error"].as_f64().unwrap()));
    assert!(
        project.text("out/index.html").contains("likely missing: occlusion")
            && !project.path("out/report.json").exists()
    );
    project.expect(2, "truth a.scene.toml --view normal").says(&["a debug view"]);
}

fn each_missing_term_is_named() {
    let lamp = "[[light]]\nkind = 'point'\nposition = [-1, 2, -1]\nintensity = 9";
    let bright = "[[light]]\ndirection = [0, -1, 0.5]\nintensity = 3\n";
    for (sky, material, lights, object, term, setting) in [
        (SKY, MATTE, "", "floor", "occlusion", "ssao"),
        (DARK, "specular = 0", bright, "ball", "bounce light", "ssgi"),
        (SKY, "metallic = 1, roughness = 0", "", "ball", "reflection", "ray_reflections"),
        (SKY, "transmission = 1, roughness = 0, thickness = 1", "", "ball", "refraction", "--integrator path"),
        (DARK, MATTE, lamp, "floor", "shadow", "shadows"),
    ] {
        let project = Project::with_scene(&format!("{VIEW}{sky}path.samples = 64\n{FLOOR}{}{lights}", ball(material)));
        let result = project.json("truth a.scene.toml --backend cpu");
        let found = result["materials"].as_array().unwrap().iter().find(|it| it["object"] == object).unwrap();
        assert!(found["missing"] == term && found["setting"].as_str().unwrap().contains(setting), "{term}: {found}");
    }
}

/// The truth's verdict on a scene that was blessed with one set of flags, and is tested with another.
fn judged(project: &Project, [before, after]: [&str; 2]) -> serde_json::Value {
    project.run(&format!("bless --reset {before}"));
    project.expect(1, &format!("test --truth --backend cpu --json {after}")).json()["cases"][0]["truth"].take()
}

fn ten_changes_of_known_direction_are_judged_rightly() {
    let on_floor = |sky: &str, material: &str, lights: &str| format!("{VIEW}{sky}{FLOOR}{}{lights}", ball(material));
    let rough_metal = format!("{VIEW}{SKY}{}", ball("metallic = 1, roughness = 0.9"));
    let spot = "[[light]]\nkind = 'spot'\nposition = [-1, 3, 0]\nintensity = 20";
    let tiles = format!(
        "{VIEW}{SKY}{}",
        FLOOR.replace("specular", "base_color_texture = 'tiles.png', uv_scale = [3, 3], specular")
    );
    let changes = [
        (rough_metal, "environment.brdf", ["karis", "multiscatter"]),
        // In a smaller picture, a coarse map's blur would pass for antialiasing.
        (on_floor(DARK, MATTE, SUN).replace("48, 32", "240, 160"), "shadows.map_size", ["64", "2048"]),
        (on_floor(DARK, MATTE, SUN), "shadows.enabled", ["false", "true"]),
        (on_floor(DARK, MATTE, spot), "light.shadows", ["false", "true"]),
        (on_floor(DARK, MATTE, SUN), "image.samples", ["1", "16"]),
        (tiles, "image.anisotropy", ["1", "8"]),
        (on_floor(SKY, MATTE, ""), "ssao.enabled", ["false", "true"]),
        (on_floor(DARK, "specular = 0", SUN), "ssgi.enabled", ["false", "true"]),
        (on_floor(SKY, "metallic = 1, roughness = 0", ""), "ray_reflections.enabled", ["false", "true"]),
        (TRACED.to_owned() + &on_floor(DARK, "specular = 0", SUN), "path.bounces", ["0", "8"]),
    ];
    for (scene, key, values) in changes {
        let project = Project::with_scene(&scene);
        project.copy_asset("tiles.png");
        let [worse, better] = values.map(|value| format!("--set {key}={value}"));
        for (flags, expected) in [([&worse, &better], "nearer"), ([&better, &worse], "further")] {
            let truth = judged(&project, flags.map(String::as_str));
            assert!(truth["verdict"] == expected && truth["materials"][0]["verdict"] == expected, "{flags:?}: {truth}");
        }
    }
}

fn a_change_that_is_no_better_is_neither_and_no_pass_is_traced() {
    let project = Project::with_scene(&format!("{TRACED}{VIEW}{SKY}path.samples = 2\n{FLOOR}{}", ball(MATTE)));
    let truth = judged(&project, ["", "--set path.seed=100"]);
    assert_eq!([&truth["verdict"], &truth["samples"]], [&serde_json::json!("neither"), &8.into()]);
    assert!(
        project.path("diptych-out/a.truth.png").exists()
            && project.text("diptych-out/index.html").contains("neither: floor")
    );
    assert!(project.json("test --truth --backend cpu")["cases"][0]["truth"].is_null());
    project.expect(1, "test --truth --backend cpu --size 9x9").says(&["there is no truth, because"]);
}
