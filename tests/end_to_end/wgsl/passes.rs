//! `[[pass]]` tables: WebGPU's pipeline, and the scene's own values and textures.

use super::{fragment, project, unlike_the_driver};
use crate::project::{BALL, Project, own_suite, word};

crate::tests! {
    Gpu clipping_winding_and_interpolation_agree_with_the_driver,
    Gpu blending_depth_and_several_targets_agree_with_the_driver,
    Gpu many_small_triangles_keep_their_order,
    Gpu the_suites_passes_are_within_the_driver_tolerance,
    Nothing a_shared_edge_is_drawn_once,
    Nothing every_byte_survives_a_copy,
    Nothing a_pass_over_the_objects_sees_what_the_camera_sees,
    Nothing the_environment_is_the_one_that_the_sky_shows,
    Nothing passes_follow_a_scene_that_is_changed,
}

const TRIANGLES: &str = "
struct Varyings {
    @builtin(position) clip: vec4f,
    @location(0) smooth_: f32,
    @location(3) @interpolate(linear) straight: f32,
    @location(1) @interpolate(flat) index: u32,
}
@vertex fn place(@location(0) clip: vec4f, @location(2) shift: vec2f, @builtin(vertex_index) index: u32) -> Varyings {
    return Varyings(clip + vec4f(shift * clip.w, 0, 0), f32(index % 3) / 2, f32(index % 2), index);
}
@fragment fn show(in: Varyings, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    return vec4f(in.smooth_, select(in.straight, in.clip.z, in.index > 4), f32(in.index) / 16 + f32(is_front) / 2, in.clip.w / 4);
}";

fn clipping_winding_and_interpolation_agree_with_the_driver() {
    // A strip in perspective, and triangles through the far plane and behind the eye.
    let scene = "image.size = [67, 45]\n[[pass]]\nshader = 'a.wgsl'\ntopology = 'triangle-strip'
        attributes = [[[-0.9, 0.9, 0.1], [-1.7, 0.3, 0.4, 2], [-0.3, 0.8, 0.9], [-0.1, 0.1, 0.2, 0.5], [0.9, 2.4, 0.5, 3],
            [-0.8, -0.2, 0.5], [0.1, -0.1, 1.6], [-0.7, -0.6, 0.2], [0.3, -0.1, 0.5], [0.8, 0.1, 0.5], [0.5, -2, -1, -0.5]]]
        instance_attributes = [[[0, 0], [0.33, -0.21]]]
        indices = [0, 1, 2, 3, 4, 4294967295, 5, 6, 7, 4294967295, 8, 9, 10]";
    for keys in ["", "cull = 'back'", "cull = 'back'\nfront_face = 'cw'"] {
        // A driver cuts a clipped triangle into pieces and snaps those, which may move a pixel on an edge.
        let off = unlike_the_driver(&project(&format!("{scene}\n{keys}"), TRIANGLES), 2);
        assert!(off.len() <= 3, "{keys}: {off:?}");
    }
}

const LAYERS: &str = "
struct Targets { @location(0) color: vec4f, @location(1) number: vec4f, @builtin(frag_depth) depth: f32 }
@vertex fn place(@builtin(vertex_index) index: u32, @builtin(instance_index) layer: u32) -> @builtin(position) vec4f {
    let angle = f32(index) * 2.1 + f32(layer) * 0.7;
    return vec4f(round(vec2f(sin(angle), cos(angle)) * 15) / 16, fract(f32(layer) * 0.37 + 0.1), 1);
}
@fragment fn paint(@builtin(position) at: vec4f) -> Targets {
    return Targets(vec4f(at.z, 0.3, 1.2 - at.z, 0.4), vec4f(at.xy / 40, 0, 0.6), at.z + at.x / 256);
}
@fragment fn count(@builtin(position) at: vec4f) -> @location(0) vec2u { return vec2u(at.xy) * 0x8000000u; }
@group(0) @binding(0) var first: texture_2d<f32>;
@group(0) @binding(1) var second: texture_2d<f32>;
@group(0) @binding(2) var depth: texture_depth_2d;
@group(0) @binding(3) var counts: texture_2d<u32>;
@fragment fn show(@builtin(position) at: vec4f) -> @location(0) vec4f {
    let pixel = vec2i(at.xy);
    let others = vec4f(textureLoad(depth, pixel, 0), vec2f(textureLoad(counts, pixel / 2, 0).xy >> vec2u(28)) / 16, 0);
    return (textureLoad(first, pixel, 0) + textureLoad(second, pixel, 0) + others) / 3;
}";

fn blending_depth_and_several_targets_agree_with_the_driver() {
    for (blend, depth) in [("alpha", "less"), ("premultiplied", "greater"), ("add", "always")] {
        let scene = format!(
            "image.size = [32, 32]
            [[pass]]\nshader = 'a.wgsl'\nfragment = 'paint'\nname = 'under'\ninstances = 2\ndepth = '{depth}'
            format = ['rgba8unorm-srgb', 'rgba16float']\nclear = [0.2, 0.1, 0.4, 0.5]
            [[pass]]\nshader = 'a.wgsl'\nfragment = 'paint'\nname = 'both'\ninstances = 5\ndepth = '{depth}'
            over = 'under'\nblend = '{blend}'
            [[pass]]\nshader = 'a.wgsl'\nfragment = 'count'\nname = 'counts'\nsize = [16, 16]\nclear = [4e9, 1, 0, 1]
            [[pass]]\nshader = 'a.wgsl'\nvertex = false\nfragment = 'show'
            bind = {{ first.pass = 'both', second = {{ pass = 'both', target = 1 }}, depth.pass = 'both', counts.pass = 'counts' }}"
        );
        assert_eq!(unlike_the_driver(&project(&scene, LAYERS), 2), [], "{blend}");
    }
}

fn many_small_triangles_keep_their_order() {
    let shader = "
    struct Varyings { @builtin(position) clip: vec4f, @location(0) @interpolate(flat) color: u32 }
    @vertex fn place(@builtin(vertex_index) corner: u32, @builtin(instance_index) index: u32) -> Varyings {
        let hash = (index * 0x9E3779B9u) ^ (index * index * 0x85EBCA6Bu >> 7u);
        let at = vec2(hash >> 24u, hash >> 16u & 255u) + vec2(corner & 1u, corner >> 1u) * (hash & 15u);
        return Varyings(vec4f(vec2f(at) / 128 - 1, 0, 1), hash);
    }
    @fragment fn show(in: Varyings) -> @location(0) vec4f { return unpack4x8unorm(in.color); }";
    // More than one dispatch of the GPU path draws.
    let scene = "image.size = [64, 64]\n[[pass]]\nshader = 'a.wgsl'\ninstances = 9000";
    assert_eq!(unlike_the_driver(&project(scene, shader), 0), []);
}

fn the_suites_passes_are_within_the_driver_tolerance() {
    let report = Project::new().json(&format!("test {} --native", word(&own_suite().join("passes.scene.toml"))));
    let check = &report["cases"][0]["checks"][1];
    assert_eq!((&check["path"], &check["identical"]), (&"gpu".into(), &false.into()));
    Project::with_scene(BALL).expect(2, "render a.scene.toml --native --backend cpu -o a.png").says(&["needs a GPU"]);
}

fn a_shared_edge_is_drawn_once() {
    // A fan around a pixel's centre, whose edges run through other centres.
    let scene = "image.size = [9, 9]\n[[pass]]\nshader = 'a.wgsl'\nblend = 'add'\nclear = [0, 0, 0, 0]
        attributes = [[[0, 0], [-1, -1], [0, -1], [1, -1], [1, 0], [1, 1], [-1, 1]]]
        indices = [0, 1, 2, 0, 3, 2, 0, 3, 4, 0, 4, 5, 0, 6, 5, 0, 6, 1]";
    let vertex = "@vertex fn place(@location(0) at: vec4f) -> @builtin(position) vec4f { return at; }";
    let picture = project(scene, &(fragment("return vec4f(0.2);") + vertex)).render("a.scene.toml");
    assert!(picture.pixels().all(|pixel| pixel.0 == [51; 4]));
}

fn every_byte_survives_a_copy() {
    let original = image::RgbaImage::from_fn(256, 1, |x, _| [x, 255 - x, x * 7 % 256, x].map(|it| it as u8).into());
    let shader =
        fragment("return textureLoad(source, vec2i(at.xy), 0);") + "@group(0) @binding(0) var source: texture_2d<f32>;";
    for (srgb, format) in [(false, "rgba8unorm"), (true, "rgba8unorm-srgb"), (false, "rgba16float")] {
        let keys = format!("format = '{format}'\nbind.source = {{ file = 'a.png', srgb = {srgb} }}");
        let project = project(&format!("image.size = [256, 1]\n[[pass]]\nshader = 'a.wgsl'\n{keys}"), &shader);
        original.save(project.path("a.png")).unwrap();
        assert!(project.render("a.scene.toml") == original, "{format}");
    }
}

const OBJECTS: &str = "
struct Varyings { @builtin(position) clip: vec4f, @location(0) normal: vec3f }
@group(0) @binding(0) var<uniform> to_clip: mat4x4f;
@group(0) @binding(1) var<uniform> turn: mat3x3f;
@group(0) @binding(2) var depths: texture_depth_2d;
@group(0) @binding(3) var normals: texture_2d<f32>;
@vertex fn place(@location(0) position: vec4f, @location(1) normal: vec3f) -> Varyings {
    return Varyings(to_clip * position, turn * normal);
}
@fragment fn compare(in: Varyings) -> @location(0) vec4f {
    let pixel = vec2i(in.clip.xy);
    let own = textureLoad(normals, pixel, 0);
    return vec4f(abs(in.clip.z - textureLoad(depths, pixel, 0)), distance(normalize(in.normal), own.xyz), own.w, 1);
}";

fn a_pass_over_the_objects_sees_what_the_camera_sees() {
    for lens in ["fov = 40", "fov = 40, far = 9", "height = 3"] {
        let scene = format!(
            "image.size = [40, 30]\ncamera = {{ position = [1, 1, 3], near = 1, {lens} }}
            object = [{{ shape = 'sphere', scale = [-1.5, 1, 1] }}, {{ shape = 'box', position = [0.3, 0, -0.5], rotation = [0, 30, 0] }}]
            [[pass]]\nshader = 'a.wgsl'\nattributes = ['position', 'normal']\nformat = 'rgba32float'\nclear = [0, 0, 0, 0]
            bind = {{ to_clip = 'model_view_projection', turn = 'normal_matrix', depths = 'depth', normals = 'normal' }}"
        );
        let pixels = project(&scene, OBJECTS).render_linear("a.scene.toml");
        let covered = Vec::from_iter(pixels.iter().filter(|pixel| pixel[3] == 1.0));
        let alike =
            covered.iter().filter(|[depth, normal, distance, _]| *depth < 1e-3 && *normal < 0.02 && *distance > 2.0);
        // The two rasterizers snap to different grids, which may move a pixel on an outline.
        assert!(covered.len() > 150 && alike.count() + 4 >= covered.len(), "{lens}");
    }

    let copy =
        fragment("return textureLoad(lit, vec2i(at.xy), 0);") + "@group(0) @binding(0) var lit: texture_2d<f32>;";
    let plain = Project::with_scene(BALL);
    let with = |keys: &str| project(&format!("{BALL}[[pass]]\nshader = 'a.wgsl'\n{keys}"), &copy);
    assert!(with("bind.lit = 'picture'").render("a.scene.toml") == plain.render("a.scene.toml"));
    assert!(
        with("bind.lit.texels = [[[0, 0, 0, 0]]]\nover = 'picture'\nblend = 'alpha'").render("a.scene.toml")
            == plain.render("a.scene.toml")
    );
    assert!(
        with("bind.lit = 'hdr'\nformat = 'rgba32float'").render_linear("a.scene.toml")
            == plain.render_linear("a.scene.toml")
    );
}

fn the_environment_is_the_one_that_the_sky_shows() {
    let shader = "
    @group(0) @binding(0) var<uniform> to_world: mat4x4f;
    @group(0) @binding(1) var cube: texture_cube<f32>;
    @group(0) @binding(2) var map: texture_2d<f32>;
    @group(0) @binding(3) var linear: sampler;
    fn ray(uv: vec2f) -> vec3f { return normalize((to_world * vec4f(uv * vec2f(2, -2) + vec2f(-1, 1), 0.5, 1)).xyz); }
    @fragment fn of_cube(@location(0) uv: vec2f) -> @location(0) vec4f { return textureSample(cube, linear, ray(uv)); }
    @fragment fn of_map(@location(0) uv: vec2f) -> @location(0) vec4f {
        let to = ray(uv);
        return textureSample(map, linear, vec2f(atan2(to.z, to.x) / 6.2831853 + 0.5, acos(to.y) / 3.1415927));
    }";
    for target in ["[1, 1, 1]", "[-1, -0.7, -1]"] {
        let sky = format!(
            "image.size = [24, 24]\nenvironment = {{ file = 'sky.hdr', rotation = 40 }}\ncamera = {{ position = [0, 0, 0], target = {target}, fov = 100 }}\n"
        );
        let pass = "[[pass]]\nshader = 'a.wgsl'\nformat = 'rgba32float'
            bind = { to_world = 'inverse_view_projection', cube = 'environment', map = 'environment', linear.filter = 'linear' }";
        let project = project(&(sky.clone() + pass), shader);
        project.copy_asset("sky.hdr");
        project.write("b.scene.toml", sky);
        let expected = project.render_linear("b.scene.toml --samples 1");
        for entry in ["of_cube", "of_map"] {
            let found = project.render_linear(&format!("a.scene.toml --set pass.fragment={entry}"));
            let errors = found.iter().zip(&expected).map(|(a, b)| (a[1] - b[1]).abs() / (b[1] + 0.02));
            // A regression guard: each is filtered twice more than the sky is.
            let error = errors.sum::<f32>() / expected.len() as f32;
            assert!(error < 0.03, "{entry} towards {target}: {error}");
        }
    }
}

fn passes_follow_a_scene_that_is_changed() {
    use diptych::{AssetId, Backend, FileSystem, Library, Override, Pixels, Renderer, Scene};
    let uniforms = "struct U { time: f32, resolution: vec2u }\n@group(0) @binding(0) var<uniform> u: U;";
    let project = project("", &(fragment("return vec4f(u.time, vec2f(u.resolution) / 255, 1);") + uniforms));
    let library = Library::new(FileSystem::default());
    let mut scene = Scene::load(&library, &AssetId::new(project.path("a.wgsl")), &Default::default()).unwrap();
    let mut renderer = Renderer::new(&Backend::Cpu.into()).unwrap();
    for (time, size, expected) in [(0.2, "[3, 2]", [51, 3, 2, 255]), (1.0, "[1, 5]", [255, 1, 5, 255])] {
        scene.set(&library, &[Override::new("image.time", time), Override::new("image.size", size)]).unwrap();
        let count = usize::from(expected[1] * expected[2]);
        assert_eq!(*renderer.render(&scene).unwrap().pixels(), Pixels::Bytes(vec![expected; count]));
    }
}
