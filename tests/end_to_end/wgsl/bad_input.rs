//! Shaders and passes that are refused.

use super::{fragment, project};
use crate::project::BALL;

crate::tests! {
    Nothing errors_name_the_file_line_and_column,
    Nothing what_is_not_supported_is_refused_by_name,
    Nothing wrong_bindings_say_what_the_shader_declares,
    Nothing wrong_passes_are_refused_with_their_cause,
    Nothing wrong_hooks_are_refused_with_their_cause,
    Nothing shaders_past_a_limit_are_refused,
}

const PASS: &str = "image.size = [4, 4]\n[[pass]]\nshader = 'a.wgsl'\n";

#[track_caller]
fn assert_refused(scene: &str, shader: &str, phrases: &[&str]) {
    project(scene, shader).expect(2, "render a.scene.toml --backend cpu -o a.png").says(phrases);
}

fn errors_name_the_file_line_and_column() {
    let project = project("[[pass]]\nshader = ['a.wgsl', 'b.wgsl']", "// é\nconst one = 1.0;");
    for (body, phrases) in [
        ("return vec4f(one) +;", ["error: b.wgsl:2:20: ", "expected expression"]),
        ("/* é */ return vec4f(two);", ["error: b.wgsl:2:22: ", "`two`"]),
        ("let x: u32 = at.x;\nreturn at;", ["error: b.wgsl:2:5: ", "`u32`"]),
        ("return at.xy;", ["error: b.wgsl:2:8: ", "found `vec2<f32>`"]),
    ] {
        project.write("b.wgsl", fragment(body));
        project.expect(2, "render a.scene.toml -o a.png").says(&phrases);
    }
    project.write("b.wgsl", [0xFF, 0xFE, b'a', 0]);
    project.expect(2, "render a.scene.toml -o a.png").says(&["b.wgsl: it must be UTF-8"]);
    project.remove("b.wgsl");
    project.expect(2, "render a.scene.toml -o a.png").says(&["a.scene.toml:1: b.wgsl: cannot be read"]);
}

fn what_is_not_supported_is_refused_by_name() {
    let using = |declaration: &str, body: &str| format!("{declaration}\n{}", fragment(&format!("{body}\nreturn at;")));
    for (shader, phrases) in [
        (using("enable f16;", "let h = f16(at.x) * 2;"), ["a.wgsl:3:", "f16 is not supported"]),
        (
            using("@group(0) @binding(0) var<storage, read_write> n: atomic<u32>;", "atomicAdd(&n, 1u);"),
            ["a.wgsl:1:", "an atomic"],
        ),
        (using("@group(0) @binding(0) var<storage, read_write> n: u32;", "n = 1;"), ["a.wgsl:1:", "`read_write`"]),
        (using("", "let sum = subgroupAdd(at.x);"), ["a.wgsl:3:", "subgroup"]),
        (
            using("@group(0) @binding(0) var t: texture_multisampled_2d<f32>;", "_ = textureNumSamples(t);"),
            ["a.wgsl:1:", "multisampled"],
        ),
        (
            "// fn main\n@compute @workgroup_size(1) fn main() {}".into(),
            ["a.wgsl:2:", "a compute shader is not supported"],
        ),
    ] {
        assert_refused(PASS, &shader, &phrases);
    }
    // What the pass does not run is no obstacle.
    let unused = "var<workgroup> n: atomic<u32>;\n@compute @workgroup_size(1) fn count() { atomicAdd(&n, 1u); }";
    project(PASS, &using(unused, "")).render("a.scene.toml");
}

fn wrong_bindings_say_what_the_shader_declares() {
    let shader = "struct Globals { time: f32, size: vec2u }
        @group(0) @binding(0) var<uniform> globals: Globals;
        @group(0) @binding(1) var sky: texture_cube<f32>;
        @group(0) @binding(2) var shadow: sampler_comparison;
        override steps: i32 = 1;\n"
        .to_owned()
        + &fragment("return at * globals.time;");
    let declared = "the shader declares globals: Globals, sky: texture_cube<f32>, shadow: sampler_comparison";
    for (keys, phrases) in [
        ("", ["a.scene.toml:2: `pass.0.bind.globals` must be given", declared]),
        ("bind.global = {}", ["a.scene.toml:4: unknown key `pass.0.bind.global`", declared]),
        ("bind.globals.tme = 1", ["`pass.0.bind.globals.tme`", "`Globals` has time: f32, size: vec2<u32>"]),
        ("bind.globals.size = [1, -2]", ["`pass.0.bind.globals.size.1`", "a whole number from 0"]),
        ("bind.globals.size = 'time'", ["must be 2 numbers or \"resolution\"", "not \"time\""]),
        ("bind.globals.time = 'metallic'", ["`pass.0.bind.globals`", "a material's values"]),
        ("bind = { globals = {}, sky.texels = [[1]] }", ["`pass.0.bind.sky`", "needs 6 square faces, not 1 of 1x1"]),
        ("bind = { globals = {}, sky = 'picture' }", ["a 2D texture", "`texture_cube<f32>`"]),
        ("bind = { globals = {}, sky.pass = 'a' }", ["no earlier pass is named \"a\"", "none"]),
        ("bind = { globals = {}, shadow = {} }", ["`pass.0.bind.shadow.compare`", "must be given"]),
        ("constants.step = 2", ["unknown key `pass.0.constants.step`", "steps: i32"]),
        ("constants.steps = 0.5", ["`pass.0.constants.steps`", "a whole number"]),
    ] {
        assert_refused(&format!("{PASS}{keys}"), &shader, &phrases);
    }
    assert_refused(PASS, &(fragment("return at * gain;") + "override gain: f32;"), &["a.wgsl:", "`gain`"]);
}

fn wrong_passes_are_refused_with_their_cause() {
    let shader = fragment("return at;")
        + "@vertex fn place(@location(0) at: vec2f) -> @builtin(position) vec4f { return at.xyxy; }
        @fragment fn other(@location(1) uv: vec2f) -> @location(0) vec4f { return uv.xyxy; }";
    let drawn = "fragment = 'main'\nattributes = [[0, 1, 2]]\n";
    for (keys, cause) in [
        (String::new(), "`fragment` must name one of the shader's entry points: main, other"),
        ("fragment = 'mian'".into(), "no `@fragment` entry point \"mian\""),
        ("fragment = 'main'".into(), "have 0 in all, but the vertex shader takes `@location(0) at: vec2<f32>`"),
        (
            "fragment = 'other'\nvertex = false".into(),
            "takes `@location(1) uv: vec2<f32>`, but the vertex stage gives `@location(0) uv",
        ),
        ("fragment = 'main'\nvertex = false\nvertices = 6".into(), "`vertices` needs a `@vertex` entry point"),
        ("fragment = 'main'\nattributes = [[[1, 2, 3]]]".into(), "`pass.0.attributes.0.0` must be a value for"),
        ("fragment = 'main'\nattributes = ['place']".into(), "position, normal, uv, tangent, color"),
        (format!("{drawn}vertices = 4"), "`vertices` is 4, but its lists have 3 values"),
        (format!("{drawn}indices = [0, 1, 3]"), "`indices` has 3, but there are 3 vertices"),
        (format!("{drawn}instances = 9000000"), "27000000 vertices in a pass is past the limit"),
        (format!("{drawn}format = 'rgba32uint'"), "cannot hold the output"),
        (format!("{drawn}size = [2, 2]"), "the last pass gives the picture"),
        (format!("{drawn}over = 'picture'\nformat = 'rgba16float'"), "those of what it draws `over`"),
    ] {
        assert_refused(&format!("{PASS}{keys}"), &shader, &[cause]);
    }
}

fn wrong_hooks_are_refused_with_their_cause() {
    let material = format!("{BALL}material.shader = 'a.wgsl'\n");
    let eye = "@group(0) @binding(0) var<uniform> eye: vec3f;
        fn displace(vertex: MeshVertex) -> MeshVertex { return extruded(vertex, eye.x); }";
    for (scene, shader, cause) in [
        (&material, "fn surfce() {}", "a.wgsl defines none of `fn displace(MeshVertex) -> MeshVertex`"),
        (
            &material,
            "fn light(point: SurfacePoint) -> f32 { return 1; }",
            "a.wgsl:1:1: `light` must be `(SurfacePoint, vec3",
        ),
        (
            &material,
            "struct MeshVertex { a: f32 } fn displace(v: MeshVertex) -> MeshVertex { return v; }",
            "Diptych's structs",
        ),
        (
            &material,
            "fn surface(p: SurfacePoint) -> SurfacePoint { if p.alpha < 1 { discard; } return p; }",
            "cannot `discard`",
        ),
        (&format!("{material}material.bind.eye = 'eye'"), eye, "`displace` cannot read `eye`"),
        (&format!("{BALL}material.bind.a = 1"), "", "belongs to a `shader`"),
        (&"effect.a.shader = 'a.wgsl'".into(), "fn main() {}", "a.wgsl has no `fn effect(vec2<i32>) -> vec4<f32>`"),
    ] {
        assert_refused(scene, shader, &[cause]);
    }
}

fn shaders_past_a_limit_are_refused() {
    let doubling =
        String::from_iter((1..40).map(|n| format!("fn g{n}(x: f32) -> f32 {{ return g{0}(g{0}(x)); }}\n", n - 1)));
    let chain = String::from_iter((1..1000).map(|n| format!("fn g{n}(x: f32) -> f32 {{ return g{}(x); }}\n", n - 1)));
    let types = String::from_iter((1..1000).map(|n| format!("struct S{n} {{ s: S{} }}\n", n - 1)));
    let constants = String::from_iter((1..1000).map(|n| format!("override c{n} = c{} + 1;\n", n - 1)));
    let first = "fn g0(x: f32) -> f32 { return sin(x); }\n";
    let many = 20_000;
    let deep = [
        fragment(&format!("return {}at{};", "(".repeat(many), ")".repeat(many))),
        fragment(&format!("return {}at;", "- ".repeat(many))),
        fragment(&format!("return at{};", " + at".repeat(many))),
        fragment(&format!("return at{};", ".xyzw".repeat(many))),
        fragment(&format!("{}{}return at;", "{".repeat(many), "}".repeat(many))),
        fragment(&format!("{} {{}}\nreturn at;", "if at.x > 0 {} else ".repeat(many / 4))),
        fragment(&format!("var a: {}f32{};\nreturn at;", "array<".repeat(many), ", 1>".repeat(many))),
        fragment("return vec4f(g999(at.x));") + first + &chain,
        fragment("var s: S999;\nreturn at;") + "struct S0 { x: f32 }" + &types,
        fragment("return at * c999;") + "override c0 = 1.0;" + &constants,
    ];
    for shader in deep {
        assert_refused(PASS, &shader, &["a.wgsl:"]);
        // WESL has a parser of its own.
        assert_refused(PASS, &format!("@if(x) const unused = 1;\n{shader}"), &["a.wgsl:"]);
    }
    for (shader, what) in [
        (" ".repeat(2 << 20), "bytes of WGSL"),
        (fragment("return vec4f(g39(at.x));") + first + &doubling, "operations, with every call inlined,"),
        (fragment("var a: array<f32, 1000000>;\nreturn at * a[i32(at.x)];"), "numbers in one value"),
        (
            fragment("return at * b[0].x;") + "@group(0) @binding(0) var<storage> b: array<vec4f, 50000000>;",
            "bytes in a buffer",
        ),
    ] {
        let keys = if shader.contains("storage") { "bind.b = []" } else { "" };
        assert_refused(&format!("{PASS}{keys}"), &shader, &[&format!("{what} is past the limit")]);
    }
}
