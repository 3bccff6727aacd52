//! Shaders as cases: bare files, their hashes, and their unit tests.

use super::{fragment, project};
use crate::project::{BALL, Project};

crate::tests! {
    Nothing init_finds_the_shaders_that_run_by_themselves,
    Nothing info_prints_a_scene_that_runs,
    Nothing a_verdict_names_the_shader_that_changed,
    Nothing a_pass_that_draws_nothing_is_not_blessed,
    Nothing unit_tests_are_reported_and_a_failure_shows_its_variables,
    Gpu unit_tests_run_on_the_gpu,
    Nothing a_shader_that_lost_its_entry_point_does_not_pass,
    Nothing what_would_go_unchecked_is_named,
    Nothing a_bare_material_runs_its_tests,
    Nothing overriding_a_shader_keeps_the_order_of_effects,
    Nothing a_binding_is_no_path_whatever_its_name,
}

const UNIT_TESTS: &str = "fn double(x: f32) -> f32 { return x + x; }
fn test_doubles() -> bool { return double(2) == 4; }
fn test_of_a_ray(x: f32) -> bool { return false; }
fn test_sums() -> bool {
    let sum = double(1.5);
    var halves = 0.0;
    for (var i = 0; i < 100; i++) { halves += 0.5; }
    let two = 2.0;
    if sum > 5 { return two == 2; }
    return sum == 3 && halves * two == 100;
}
";

fn init_finds_the_shaders_that_run_by_themselves() {
    let project = Project::new();
    project.write("fx/[1] ramp.wgsl", fragment("return at / 600;"));
    project.write("fx/math.wgsl", UNIT_TESTS);
    project.write("fx/mesh.wgsl", include_str!("../../suite/assets/engine.wgsl"));
    project.write("target/copy.wgsl", UNIT_TESTS);
    let found = project.json("init");
    assert_eq!(found["shaders"], serde_json::json!(["fx/[1] ramp.wgsl", "fx/math.wgsl"]));
    assert_eq!(found["other_shaders"], serde_json::json!(["fx/mesh.wgsl"]));
    project.run("bless");
    let run = project.run("test --backend cpu --json");
    assert_eq!(run.column("name"), ["fx/[1] ramp.wgsl", "fx/math.wgsl", "scenes/first.scene.toml"]);
    assert_eq!(run.json()["uncovered_shaders"], serde_json::json!(["fx/mesh.wgsl"]));
    assert!(
        project.path("fx/goldens/[1] ramp.wgsl.png").exists() && !project.path("fx/goldens/math.wgsl.png").exists()
    );
}

fn info_prints_a_scene_that_runs() {
    let vertex = "@vertex fn place(@location(4) at: vec3f, @location(0) id: u32) -> @builtin(position) vec4f { return vec4f(at, 1); }";
    for shader in [
        include_str!("../../fixtures/language.wgsl"),
        include_str!("../../fixtures/textures.wgsl"),
        include_str!("../../suite/assets/ripple.wgsl"),
        include_str!("../../suite/assets/ink.wgsl"),
        &(fragment("return vec4f(größe);") + vertex + "override größe: f32;"),
    ] {
        let project = project("", shader);
        project.write("a.scene.toml", project.run("info a.wgsl").prints(&["shader = \"a.wgsl\""]).stdout.as_str());
        project.render("a.scene.toml --size 8x8");
    }
    let project = project("", include_str!("../../fixtures/language.wgsl"));
    project.expect(2, "render a.wgsl -o a.png").says(&[
        "`pass.0.bind.inner` must be given",
        "table: Table",
        "diptych info",
    ]);
}

fn a_verdict_names_the_shader_that_changed() {
    let project =
        project("image.size = [8, 8]\n[[pass]]\nshader = ['b.wgsl', 'a.wgsl']", &fragment("return at * GAIN;"));
    project.write("b.wgsl", "const GAIN = 0.1;\n");
    project.run("bless");
    project.write("b.wgsl", "\u{FEFF}const GAIN = 0.1;\r\n");
    assert_eq!(project.json("test --backend cpu")["cases"][0]["changes"], serde_json::json!([]));
    project.replace("b.wgsl", "0.1", "0.11");
    let run = project.expect(1, "test --backend cpu");
    run.says(&["an input changed", "input: b.wgsl", "diptych probe a.scene.toml"]);
    assert!(!run.stderr.contains("input: a.wgsl") && !run.stderr.contains("background"));
}

fn a_pass_that_draws_nothing_is_not_blessed() {
    let project = project(
        "image.size = [8, 8]\n[[pass]]\nshader = 'a.wgsl'",
        &fragment("if at.x > 0 { discard; }\nreturn vec4f(1, 0, 0, 1);"),
    );
    project.expect(1, "bless").says(&["blank", "as it was cleared"]);
    project.write("a.wgsl", fragment("return vec4f(9);"));
    project.expect(1, "bless").says(&["blank", "nothing but white"]);
    project.write("a.wgsl", fragment("return vec4f(1, 0, 0, 1);"));
    project.run("bless");

    let scene =
        "image = { size = [8, 8], background = [0.2, 0.3, 0.4] }\ncamera = { position = [0, 0, 5], target = [0, 0, 9] }
        [[object]]\nshape = 'box'\n[[pass]]\nshader = 'a.wgsl'\nbind.source = 'picture'";
    let copy =
        fragment("return textureLoad(source, vec2i(at.xy), 0);") + "@group(0) @binding(0) var source: texture_2d<f32>;";
    super::project(scene, &copy).expect(1, "bless").says(&["the camera sees none"]);
}

fn unit_tests_are_reported_and_a_failure_shows_its_variables() {
    let hook = "fn surface(point: SurfacePoint) -> SurfacePoint { return point; }";
    let project =
        project(&format!("{BALL}material.shader = 'a.wgsl'"), &format!("{UNIT_TESTS}{hook}")).without_drivers();
    project.run("bless");
    project.run("test").says(&["2 of 2 shader tests passed"]);
    project.replace("a.wgsl", "sum == 3", "sum == 4");
    project.expect(1, "test").says(&[
        "cpu test_sums: a.wgsl:4: it returned false",
        "a.wgsl:5: sum = 3.0",
        "1 of 2 shader tests",
    ]);

    let junit = project.text("diptych-out/junit.xml");
    let document = roxmltree::Document::parse(&junit).unwrap();
    let tests = document.descendants().filter(|node| node.attribute("name").is_some_and(|name| name.contains("::")));
    let outcomes = Vec::from_iter(tests.map(|test| {
        (test.attribute("name").unwrap(), test.first_element_child().map(|child| child.tag_name().name()))
    }));
    let [doubles, sums] = ["a.scene.toml::test_doubles", "a.scene.toml::test_sums"];
    assert_eq!(
        outcomes,
        [(doubles, None), (sums, Some("failure")), (doubles, Some("skipped")), (sums, Some("skipped"))]
    );
    assert!(project.text("diptych-out/index.html").contains("sum = 3.0"));

    project.write("b.wgsl", "fn test_ends() -> bool { var x = 1.0; while x > 0 { x += 1; } return true; }");
    project.expect(1, "test b.wgsl").says(&["b.wgsl:1:39", "has not ended"]);
}

fn unit_tests_run_on_the_gpu() {
    let project = project("", &UNIT_TESTS.replace("sum == 3", "sum == 4"));
    let checks = project.expect(1, "test a.wgsl --backend both --json").json()["cases"][0]["checks"].take();
    assert_eq!(checks[1]["path"], "gpu");
    assert_eq!(checks[0]["shader_tests"], checks[1]["shader_tests"]);
    assert_eq!(
        [&checks[1]["shader_tests"][0]["status"], &checks[1]["shader_tests"][1]["status"]],
        ["passed", "failed"]
    );
}

fn a_shader_that_lost_its_entry_point_does_not_pass() {
    let project = Project::new();
    project.write("a.wgsl", fragment("return at / 8;") + UNIT_TESTS);
    project.run("bless a.wgsl --size 8x8");
    project.run("test --backend cpu");
    project.write("a.wgsl", UNIT_TESTS);
    project.expect(2, "test --backend cpu").says(&["no `@fragment` entry point to check goldens/a.wgsl.png"]);
    project.expect(2, "bless").says(&["delete that"]);
}

fn what_would_go_unchecked_is_named() {
    let scene = format!(
        "{BALL}[effect.a]\nshader = 'b.wgsl'\n[[pass]]\nshader = 'a.wgsl'\n[[pass]]\nshader = 'a.wgsl'\nfeatures = ['shadwos']"
    );
    let project =
        project(&scene, &(fragment("return at / 32;") + "fn test_all() -> vec2<bool> { return vec2(true); }"));
    project.write("b.wgsl", "fn effect(pixel: vec2i) -> vec4f { return vec4f(1); }");
    project.run("bless").says(&[
        "`shadwos`",
        "`test_all` is not run",
        "no later pass reads pass 0",
        "no pass reads the \"picture\"",
    ]);
    project.expect(2, "render a.scene.toml --set pass.1.depth_clear=1 -o a.png").says(&["need a `depth` test"]);
}

fn a_bare_material_runs_its_tests() {
    let hook = "fn surface(point: SurfacePoint) -> SurfacePoint { return point; }\n";
    let project = project("", hook);
    project.expect(2, "test a.wgsl --backend cpu").says(&["needs a scene file", "diptych info"]);
    project.write("a.wgsl", format!("{hook}fn test_fresnel() -> bool {{ return fresnel_schlick(1) == 0; }}"));
    project.run("bless a.wgsl").says(&["only unit tests"]);
    project.run("test a.wgsl --backend cpu").says(&["1 of 1 shader test"]);
}

fn overriding_a_shader_keeps_the_order_of_effects() {
    let effect = |change: &str| format!("fn effect(pixel: vec2i) -> vec4f {{ return color_at(pixel) {change}; }}");
    let project =
        project(&format!("{BALL}[effect.z]\nshader = 'a.wgsl'\n[effect.b]\nshader = 'b.wgsl'"), &effect("* 0.5"));
    project.write("b.wgsl", effect("+ 0.25"));
    assert!(project.render("a.scene.toml") == project.render("a.scene.toml --set effect.z.shader=a.wgsl"));
}

fn a_binding_is_no_path_whatever_its_name() {
    let effect = "@group(1) @binding(0) var texture: texture_2d<f32>;
        fn effect(pixel: vec2i) -> vec4f { return textureLoad(texture, pixel, 0); }";
    let project = project(BALL, effect);
    project.write("diptych.toml", "[effect.a]\nshader = 'a.wgsl'\nbind.texture = 'normal'");
    project.write("below/a.scene.toml", BALL);
    assert!(project.render("a.scene.toml") == project.render("below/a.scene.toml"));
}
