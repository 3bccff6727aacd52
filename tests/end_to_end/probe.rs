//! `probe` and `--view`, against closed forms and against each other.

use serde_json::Value;

use crate::project::Project;

crate::tests! {
    Nothing a_probe_gives_the_closed_form_of_each_stage,
    Nothing a_probe_s_fragments_add_up_to_the_picture,
    Gpu the_paths_agree_at_every_stage,
}

fn numbers(reading: &Value) -> Vec<f64> {
    reading.as_array().unwrap().iter().map(|number| number.as_f64().unwrap()).collect()
}

/// The CPU's readings of one stage, from the front fragment to the back.
fn readings(trace: &Value, stage: &str) -> Vec<Value> {
    let stages = trace["stages"].as_array().unwrap().iter();
    stages.filter(|found| found["stage"] == stage).map(|found| found["cpu"].clone()).collect()
}

#[track_caller]
fn assert_near(actual: &[f64], expected: &[f64], what: &str) {
    // The expected values are typed to three decimals.
    assert!(expected.iter().zip(actual).all(|(a, b)| (a - b).abs() < 1e-3), "{what}: {actual:?}, not {expected:?}");
}

fn a_probe_gives_the_closed_form_of_each_stage() {
    // Straight down on a metre of a 128-texel texture, which 16 pixels span.
    let project = Project::with_scene(
        "image = { size = [32, 32], samples = 1 }\ncamera = { position = [0, 3, 0], height = 2 }\n\
         environment.ambient = [0, 0, 0]\nlight = [{ intensity = 2 }, { direction = [0, 1, 0] }]\n\
         [[object]]\nname = 'floor'\nshape = 'plane'\n\
         material = { base_color = [0.5, 0.5, 0.5], roughness = 1, occlusion_texture = 'tiles_orm.png' }",
    );
    project.copy_asset("tiles_orm.png");
    let trace = project.json("probe a.scene.toml 19,12 --backend cpu");
    let lit = 2.0 * (0.96 * 0.5 + 0.04 / 4.0) / std::f64::consts::PI;
    assert_eq!(readings(&trace, "object"), ["floor"]);
    for (stage, view, expected) in [
        ("position", "", &[3.5 / 16.0, 0.0, -3.5 / 16.0][..]),
        ("uv", "uv", &[11.5 / 16.0, 4.5 / 16.0]),
        ("mip", "", &[3.0]),
        ("normal", "", &[0.0, 1.0, 0.0]),
        ("shadow", "shadow", &[1.0]),
        ("light 0 (directional)", "light-0", &[lit; 3]),
        ("light 1 (directional)", "light-1", &[0.0; 3]),
        ("ambient diffuse", "ambient-diffuse", &[0.0; 3]),
        ("hdr", "direct", &[lit, lit, lit, 1.0]),
    ] {
        assert_near(&numbers(&readings(&trace, stage)[0]), expected, stage);
        if !view.is_empty() {
            let pixel = project.render_linear(&format!("a.scene.toml --view {view}"))[12 * 32 + 19];
            assert_near(&pixel.map(f64::from), expected, view);
        }
    }
    project.expect(2, "probe a.scene.toml 32,0").says(&["32,0 is outside the 32x32 picture"]);
    project.expect(2, "render a.scene.toml --view light-2 -o a.png").says(&["the scene has 2 lights"]);
}

/// Through the glass, on the edge of a ball, in a shadow, and on the background.
const PIXELS: [[u32; 2]; 4] = [[80, 46], [94, 59], [115, 82], [0, 0]];

fn a_probe_s_fragments_add_up_to_the_picture() {
    let project = Project::still_life();
    let picture = project.render("a.scene.toml");
    let mut materials = Vec::new();
    for [x, y] in PIXELS {
        let trace = project.json(&format!("probe a.scene.toml {x},{y} --backend cpu"));
        let shares = readings(&trace, "radiance").into_iter().zip(readings(&trace, "weight"));
        let green: f64 = shares.map(|(radiance, weight)| numbers(&radiance)[1] * numbers(&weight)[0]).sum();
        assert_near(&numbers(&readings(&trace, "hdr")[0])[1..], &[green], "the sum");
        assert_eq!(numbers(&readings(&trace, "final")[0]), picture.get_pixel(x, y).0.map(f64::from));
        materials.push(readings(&trace, "material"));
    }
    assert!(materials[0] == ["glass", "tiles"] && materials[1].len() > 1 && materials[3].is_empty(), "{materials:?}");
}

fn the_paths_agree_at_every_stage() {
    let project = Project::still_life();
    for [x, y] in PIXELS {
        let trace = project.json(&format!("probe a.scene.toml {x},{y} --backend both"));
        let stages = trace["stages"].as_array().unwrap();
        assert!(stages.iter().all(|stage| stage["agrees"] == true && !stage["gpu"].is_null()), "{trace:#}");
    }
}
