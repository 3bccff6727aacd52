//! What `probe` and the warnings say about a shader.

use super::{fragment, project};
use crate::project::{BALL, Project};

crate::tests! {
    Nothing a_probe_lists_each_value_with_its_line,
    Nothing a_probe_lists_every_kind_of_declaration_where_it_stands,
    Gpu a_probe_replays_each_call_on_the_gpu,
    Nothing a_nan_is_traced_to_its_line_on_the_cpu,
    Gpu a_nan_is_traced_to_its_line_on_the_gpu,
    Nothing an_endless_loop_names_its_line_and_pixel_on_the_cpu,
    Gpu an_endless_loop_names_its_line_and_pixel_on_the_gpu,
}

const PASS: &str = "image.size = [8, 8]\n[[pass]]\nshader = 'a.wgsl'";

fn counting() -> Project {
    let body = "let column = u32(at.x);\nvar sum = vec2f();\nfor (var i = 0u; i < column; i++) {\nsum.y += 0.5;\n}
        let steep = 1 / sum.x;\nreturn vec4f(sum, 0, 1);";
    let vertex = "@vertex fn place(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
        let corner = vec2f(vec2(index & 1, index >> 1));\nreturn vec4f(corner * 4 - 1, 0, 1); }";
    project(PASS, &(fragment(body) + vertex))
}

fn a_probe_lists_each_value_with_its_line() {
    let project = counting();
    let calls = project.json("probe a.scene.toml 6,2 --backend cpu")["shaders"].take();
    let values = |call: usize, name: &str| {
        let named = calls[call]["variables"].as_array().unwrap().iter().filter(|variable| variable["name"] == name);
        Vec::from_iter(named.map(|variable| format!("{}: {}", variable["line"], variable["cpu"].as_str().unwrap())))
    };
    assert_eq!(calls[1]["subject"], "vertex 1");
    assert_eq!(values(1, "corner"), ["11: 1.0 0.0"]);
    assert_eq!(values(3, "column"), ["2: 6"]);
    assert_eq!(values(3, "sum.y"), ["5: 0.5", "5: 1.0", "5: 1.5"]);
    assert_eq!(values(3, "return"), ["8: 0.0 3.0 0.0 1.0"]);
    project.run("probe a.scene.toml 6,2 --backend cpu").prints(&[
        "main, pixel 6,2",
        "steep = inf",
        "the first infinity arises at a.wgsl:7",
    ]);
}

fn a_probe_lists_every_kind_of_declaration_where_it_stands() {
    let body = "let x = at.x * 2;
        let alias_of_x = x;
        let /* ; */ unused: f32 = 2.5;
        var<function> zero: f32;
        let pointer = &zero; let same_pointer = pointer;
        if x > 100 { var never = 7.0; }
        for (var i = 0; i < 1; i++) { let two = 2; }
        let copy = zero;
        return vec4f(alias_of_x);";
    let calls = project(PASS, &fragment(body)).json("probe a.scene.toml 1,0 --backend cpu")["shaders"].take();
    let spell =
        |step: &serde_json::Value| format!("{} {} {}", step["line"], step["name"], step["cpu"]).replace('"', "");
    let steps = Vec::from_iter(calls[0]["variables"].as_array().unwrap().iter().map(spell));
    assert_eq!(
        steps[1..steps.len() - 1].join(", "),
        "2 x 3.0, 3 alias_of_x 3.0, 4 unused 2.5, 5 zero 0.0, 8 i 0, 8 round 1, 8 two 2, 8 i 1, 8 round 2, 9 copy 0.0"
    );
}

fn a_probe_replays_each_call_on_the_gpu() {
    let material = "fn light(point: SurfacePoint, to_light: vec3f, standard: vec3f) -> vec3f { let half = standard / 2; return half; }";
    for (project, pixel) in
        [(counting(), "6,2"), (project(&format!("{BALL}material.shader = 'a.wgsl'"), material), "16,10")]
    {
        let calls = project.json(&format!("probe a.scene.toml {pixel} --backend both"))["shaders"].take();
        let variables =
            Vec::from_iter(calls.as_array().unwrap().iter().flat_map(|call| call["variables"].as_array().unwrap()));
        assert!(
            variables.len() > 10 && variables.iter().all(|variable| variable["cpu"] == variable["gpu"]),
            "{variables:?}"
        );
    }
}

fn assert_nans_are_traced(backend: &str) {
    let render = |project: Project| project.run(&format!("render a.scene.toml --backend {backend} -o a.png")).stderr;
    let in_pass = fragment("let gap = 5 - at.y;\nlet root = sqrt(gap);\nreturn vec4f(root * 2);");
    let in_vertex = "struct V { @builtin(position) at: vec4f, @location(0) bad: f32 }
        @vertex fn place(@builtin(vertex_index) i: u32) -> V {\nlet bad = log(f32(i) - 1);
            return V(vec4f(vec2f(vec2(i & 1, i >> 1)), 0, 1), bad); }
        @fragment fn main(in: V) -> @location(0) vec4f { return vec4f(in.bad + 1); }";
    let in_material = "fn surface(given: SurfacePoint) -> SurfacePoint {\nvar point = given;\npoint.roughness = acos(point.normal.y + 1);\nreturn point; }";
    let in_effect = "fn effect(pixel: vec2i) -> vec4f {\nreturn normalize(color_at(pixel) * 0);\n}";
    for (scene, shader, warning) in [
        (PASS.into(), in_pass.as_str(), "a.wgsl:3:12: a NaN arises here, at pixel 0,5"),
        (PASS.into(), in_vertex, "a.wgsl:3:11: a NaN arises here, at vertex 0"),
        (format!("{BALL}material.shader = 'a.wgsl'"), in_material, "a.wgsl:3:19: a NaN arises here, at pixel"),
        (format!("{BALL}[effect.a]\nshader = 'a.wgsl'"), in_effect, "a.wgsl:2:8: a NaN arises here, at pixel 0,0"),
    ] {
        let said = render(project(&scene, shader));
        assert!(said.contains(&format!("warning: {warning}")), "no {warning:?} in {said}");
    }
    // One that does not reach the result is none of the picture's.
    assert!(!render(project(PASS, &in_pass.replace("root * 2", "max(root, 0)"))).contains("NaN"));
}

fn a_nan_is_traced_to_its_line_on_the_cpu() {
    assert_nans_are_traced("cpu");
    let project = project(PASS, &fragment("return vec4f(sqrt(5 - at.y));"));
    project.run("bless").says(&["a.wgsl:2:14: a NaN"]);
    project.run("test --backend cpu").says(&["a.wgsl:2:14: a NaN"]);
}

fn a_nan_is_traced_to_its_line_on_the_gpu() {
    assert_nans_are_traced("gpu");
}

fn assert_endless_loops_are_named(backend: &str) {
    let in_pass = fragment(
        "var x = 0.0;\nfor (var i = 0; i < i32(at.x); i++) { x += 1; }\nwhile all(at.xy == vec2f(3.5, 2.5)) { x += 1; }\nreturn vec4f(x);",
    );
    let in_material = "fn surface(given: SurfacePoint) -> SurfacePoint {\nvar point = given;\nwhile point.alpha > 0 { point.metallic += 1; }\nreturn point; }";
    let in_vertex =
        "fn displace(vertex: MeshVertex) -> MeshVertex {\nloop { if vertex.uv.x > 2 { break; } }\nreturn vertex; }";
    let material = format!("{BALL}material.shader = 'a.wgsl'");
    for (scene, shader, place, subject) in [
        (PASS, in_pass.as_str(), "a.wgsl:4:1", "at pixel 3,2"),
        (&material, in_material, "a.wgsl:3:1", "at pixel "),
        (&material, in_vertex, "a.wgsl:2:1", "at vertex "),
    ] {
        let project = project(scene, shader);
        project.expect(2, &format!("render a.scene.toml --backend {backend} -o a.png")).says(&[
            place,
            "262144 rounds",
            subject,
        ]);
        assert!(!project.path("a.png").exists());
    }
}

fn an_endless_loop_names_its_line_and_pixel_on_the_cpu() {
    assert_endless_loops_are_named("cpu");
}

fn an_endless_loop_names_its_line_and_pixel_on_the_gpu() {
    assert_endless_loops_are_named("gpu");
}
