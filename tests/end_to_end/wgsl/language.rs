//! WGSL's functions, its open results, and WESL.

use super::{fragment, project, unlike_the_driver};
use crate::fixture::encode;
use crate::project::Project;

crate::tests! {
    Gpu numeric_functions_agree_with_the_driver,
    Gpu texture_functions_agree_with_the_driver,
    Nothing fixtures_have_the_same_bits_at_every_level_and_thread_count,
    Nothing elementary_functions_are_near_libm,
    Nothing open_results_are_those_of_the_manual,
    Nothing a_discarded_pixel_still_serves_its_neighbours_derivatives,
    Nothing imports_and_features_are_resolved,
    Nothing variables_hold_what_was_stored_in_them,
    Corpus a_ray_marcher_agrees_with_lavapipe,
}

fn numeric() -> Project {
    let scene = "image.size = [64, 39]\n[[pass]]\nshader = 'a.wgsl'\nconstants = { scale = 0.75, is_flipped = true }
        bind.inner = { turn = [[0.6, 0.8], [-0.8, 0.6]], flags = [1, 20, 300], tail = [[1, 0.5, -1, 0], [0, -0.5, 0.25, 1]] }
        bind.table = { count = -7, items = [{}, { tail = [[0, 0, 0, 0], [1, -1, 0.5, 0]] }, { flags = [9, 9, 9] }] }";
    project(scene, include_str!("../../fixtures/language.wgsl"))
}

fn textured() -> Project {
    let files = |count| format!("{:?}", Vec::from_iter((0..count).map(|index| format!("{index}.png"))));
    let (three, four, six, twelve) = (files(3), files(4), files(6), files(12));
    let scene = format!(
        "image.size = [64, 104]\n[[pass]]\nshader = 'a.wgsl'\n[pass.bind]
        line.texels = [[[1, 0, 0], [0, 1, 0], 0.5, [0.25, 0.25, 1, 0.5]]]
        flat = {{ file = '0.png', mips = true, srgb = true }}
        numbers.texels = [[[-9, 2, 3, 4], [5, -6, 7, 8]], [1, [0, 9]]]
        layers.file = {three}\nvolume = {{ file = {four}, mips = true }}\ncube.file = {six}\ncubes.file = {twelve}
        depth.file = '1.png'\ndepths.file = {three}\ndepth_cube.file = {six}
        linear = {{ filter = 'linear', wrap = 'mirror' }}\nnearest.wrap = 'repeat'
        comparison = {{ filter = 'linear', compare = 'less-equal' }}"
    );
    let project = project(&scene, include_str!("../../fixtures/textures.wgsl"));
    for index in 0..12 {
        let texel = |x, y| xxhash_rust::xxh3::xxh3_64(&[x as u8, y as u8, index]) as u32;
        let image = image::RgbaImage::from_fn(8, 8, |x, y| texel(x, y).to_le_bytes().into());
        project.write(&format!("{index}.png"), encode(&image, image::ImageFormat::Png));
    }
    project
}

fn numeric_functions_agree_with_the_driver() {
    let off = unlike_the_driver(&numeric(), 1);
    assert_eq!(off, []);
}

fn texture_functions_agree_with_the_driver() {
    // A driver may filter with weights of 8 bits, which moves texels as unlike as these by up to 3 levels.
    let off = unlike_the_driver(&textured(), 3);
    assert_eq!(off, []);
}

fn fixtures_have_the_same_bits_at_every_level_and_thread_count() {
    for project in [numeric(), textured()] {
        let draw = |flags: &str| project.render_linear(&format!("a.scene.toml --set pass.format=rgba32float {flags}"));
        let bits = |pixels: Vec<[f32; 4]>| bytemuck::cast_vec::<_, [u32; 4]>(pixels);
        let expected = bits(draw("--simd scalar --threads 1"));
        for level in diptych::SimdLevel::available() {
            assert!(bits(draw(&format!("--simd {level} --threads 3"))) == expected, "{level}");
        }
    }
}

/// The results of a body in which `x` is each of some numbers in turn. No compiler can know them.
fn evaluated(body: &str, numbers: &[f32]) -> Vec<[f32; 4]> {
    let scene = format!(
        "image.size = [{}, 1]\n[[pass]]\nshader = 'a.wgsl'\nformat = 'rgba32float'\nbind.numbers = {numbers:?}",
        numbers.len()
    );
    let shader = fragment(&format!("let x = numbers[u32(at.x)];\n{body}"));
    project(&scene, &(shader + "@group(0) @binding(0) var<storage> numbers: array<f32>;")).render_linear("a.scene.toml")
}

fn elementary_functions_are_near_libm() {
    use libm::*;
    type Reference = fn(f64) -> [f64; 4];
    let cases: [(&str, [f32; 2], Reference); 4] = [
        ("sin(x), cos(x), atan(x), atan2(-2, x)", [-100.0, 100.0], |x| [sin(x), cos(x), atan(x), atan2(-2.0, x)]),
        ("asin(x), acos(x), tan(x), atanh(x)", [-0.99, 0.99], |x| [asin(x), acos(x), tan(x), atanh(x)]),
        ("exp(x), exp2(x), sinh(x), tanh(x)", [-10.0, 10.0], |x| [exp(x), exp2(x), sinh(x), tanh(x)]),
        ("log(x), pow(x, 2.4), asinh(x), acosh(x + 1)", [0.01, 50.0], |x| {
            [log(x), pow(x, 2.4), asinh(x), acosh(x + 1.0)]
        }),
    ];
    for (calls, [low, high], reference) in cases {
        let numbers = Vec::from_iter((0..=1000).map(|step| low + (high - low) * step as f32 / 1000.0));
        for (&x, found) in numbers.iter().zip(evaluated(&format!("return vec4f({calls});"), &numbers)) {
            for (found, expected) in found.into_iter().zip(reference(x.into())) {
                assert!(
                    (f64::from(found) - expected).abs() <= 4e-6 * expected.abs().max(1.0),
                    "{calls} at {x}: {found}"
                );
            }
        }
    }
    assert_eq!(evaluated("return vec4f(cos(x), sin(x), exp(x), log(x + 1));", &[0.0]), [[1.0, 0.0, 1.0, 0.0]]);
}

fn open_results_are_those_of_the_manual() {
    for (body, x, expected) in [
        (
            "var a = array(1.0, 2, 3); a[i32(x)] = 9; return vec4f(a[0], a[2], a[i32(-x)], numbers[u32(x)]);",
            7.0,
            [1.0, 9.0, 9.0, 7.0],
        ),
        (
            "let nan = sqrt(-x); return vec4f(min(nan, 2), max(3, nan), f32(i32(nan)), saturate(nan));",
            1.0,
            [2.0, 3.0, 0.0, 0.0],
        ),
        (
            "let p = pow(-x, 2); return vec4f(f32(p != p), pow(x - 1, x - 1), atan2(x - 1, x - 1), clamp(0, x + 1, x));",
            1.0,
            [1.0, 1.0, 0.0, 1.0],
        ),
        (
            "return vec4f(f32(i32(x)), f32(u32(-x)), f32(7 / i32(x - x)), smoothstep(x, 0, x / 4));",
            1e10,
            [2147483520.0, 0.0, 7.0, 0.84375],
        ),
    ] {
        assert_eq!(evaluated(body, &[x]), [expected], "{body}");
    }
}

fn a_discarded_pixel_still_serves_its_neighbours_derivatives() {
    let body = "if x > 2 { discard; }\nvar sum = 0.0; for (var i = 0.0; i < x; i += 1) { sum += x; }\nreturn vec4f(dpdx(sum), 0, 0, 1);";
    let reds = Vec::from_iter(evaluated(body, &[2.0, 5.0, 3.0, 1.0]).iter().map(|pixel| pixel[0]));
    assert_eq!(reds, [21.0, 0.0, 0.0, -8.0]);
}

fn imports_and_features_are_resolved() {
    let scene = "image.size = [1, 1]\n[[pass]]\nshader = 'own/a.wesl'\npackages.engine = 'vendor'\nbind.gain = 0.2";
    let project = Project::with_scene(scene);
    let imports = "import package::lib::color::red;\nimport engine::light::{green};\n";
    let variants = "@if(bright) const blue = 1.0;\n@if(!bright) const blue = 0.0;\n";
    project.write("own/a.wesl", format!("{imports}{variants}{}", fragment("return vec4f(red(), green, blue, 1);")));
    project.write(
        "own/lib/color.wgsl",
        "@group(0) @binding(0) var<uniform> gain: f32;\nfn red() -> f32 {\n    return gain;\n}",
    );
    project.write("vendor/light.wesl", "const green = 0.4;");
    assert_eq!(project.render("a.scene.toml")[(0, 0)].0, [51, 102, 0, 255]);
    for features in ["[\\'bright\\']", "{bright=true}"] {
        assert_eq!(
            project.render(&format!("a.scene.toml --set pass.features={features}"))[(0, 0)].0,
            [51, 102, 255, 255]
        );
    }

    project.run("bless");
    project.replace("vendor/light.wesl", "0.4", "0.5");
    project.expect(1, "test --backend cpu").says(&["input: vendor/light.wesl"]);
    project.replace("own/lib/color.wgsl", "return gain", "return gian");
    project.expect(2, "test --backend cpu").says(&["own/lib/color.wgsl:3:12: ", "gian"]);
    project.replace("a.scene.toml", "packages.engine", "packages.other");
    project.expect(2, "test --backend cpu").says(&["own/a.wesl:", "`packages.engine`"]);
}

fn a_ray_marcher_agrees_with_lavapipe() {
    let folder = crate::corpus::shared("shaders/own-raymarch");
    let ours = Project::new().render(&crate::project::word(&folder.join("case.scene.toml")));
    crate::project::assert_alike(
        &ours,
        &image::open(folder.join("lavapipe.png")).unwrap().into_rgba8(),
        "own-raymarch",
    );
}

fn variables_hold_what_was_stored_in_them() {
    let helpers = "var<private> seed: f32;\nfn step_on(state: ptr<private, f32>) { *state += 1; }
        fn next() { step_on(&seed); }\nfn unused(x: f32) -> f32 { return dpdx(x); }";
    let body = "for (var i = 0; i < 20; i++) { next(); }
        var single = array(0.25);\nsingle[i32(at.x) / 100] = 0.75;
        var rounds = 0.0;\nwhile at.x > 1 { rounds += 1; if rounds > 20 { discard; } }
        return vec4f(seed, single[0], 0.25, 1);";
    let scene = "image.size = [2, 1]\n[[pass]]\nshader = 'a.wgsl'\nformat = 'rgba32float'";
    let pixels = project(scene, &(fragment(body) + helpers)).render_linear("a.scene.toml");
    assert_eq!(pixels, [[20.0, 0.75, 0.25, 1.0], [0.0, 0.0, 0.0, 1.0]]);
}
