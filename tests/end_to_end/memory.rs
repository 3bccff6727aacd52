//! Frames that do not fit in memory, under `ulimit -v`.

use std::path::Path;
use std::process::Child;

use serde_json::json;

use crate::fixture::{Gltf, encode};
use crate::project::{BALL, Project, Run, word};

crate::tests! {
    Nothing whatever_does_not_fit_is_refused_with_the_limit,
    Nothing what_is_not_refused_fits,
    Nothing an_image_that_does_not_fit_is_refused,
    Nothing textures_are_not_decoded_whole_where_they_do_not_fit,
    Nothing nor_where_their_decoder_does_not,
}

fn start_within(megabytes: u64, project: &Project, flags: &str) -> Child {
    run_within(megabytes, project, &format!("render a.scene.toml --backend cpu {flags}"))
}

fn run_within(megabytes: u64, project: &Project, command: &str) -> Child {
    let binary = word(Path::new(env!("CARGO_BIN_EXE_diptych")));
    let script = format!("'ulimit -v {}; exec \"$@\"' sh", megabytes << 10);
    let line = format!("-c {script} {binary} --threads 2 {command}");
    project.command("sh", &line).spawn().unwrap()
}

fn whatever_does_not_fit_is_refused_with_the_limit() {
    let project = Project::with_scene(&format!("{BALL}[[object]]\nshape = 'plane'\nscale = 9\nposition = [0, -1, 0]"));
    for flags in [
        "-o a.png --size 16384x16384",
        "-o a.exr --size 6000x6000",
        "-o a.png --size 4096x4096 --set ssao.radius=1 --set ssr.enabled=true --set image.fade=0.5",
        "-o a.png --size 6000x6000 --set object.0.material.transmission=1",
        "-o a.png --set shadows.map_size=8192",
    ] {
        Run::finish(start_within(500, &project, flags), 2, flags).says(&["picture", "MB of memory, but", "only"]);
    }
}

/// The tightest limit that is accepted must also suffice.
fn what_is_not_refused_fits() {
    let project = Project::with_scene(&format!("environment = {{ preset = 'studio', show_skybox = true }}\n{BALL}"));
    for flags in [
        "-o a.png --size 4096x4096 --samples 1",
        "-o a.exr --size 2048x2048 --samples 1 --set image.fade=0.5",
        "-o a.png --size 2048x2048 --samples 1 --set image.display=pq",
    ] {
        let status = |megabytes| start_within(megabytes, &project, flags).wait_with_output().unwrap().status.code();
        let statuses = Vec::from_iter((440..1000).step_by(20).map(status).skip_while(|code| *code == Some(2)).take(1));
        assert_eq!([status(440), statuses[0]], [Some(2), Some(0)], "{flags}");
    }
}

fn an_image_that_does_not_fit_is_refused() {
    let project = Project::with_scene("image.size = [4000, 4000]");
    project.run("render a.scene.toml --backend cpu -o a.png");
    let child = run_within(400, &project, "diff a.png a.png");
    Run::finish(child, 2, "diff").says(&["a.png", "a 4000x4000 image needs", "MB of memory, but"]);
}

/// A project whose `m.glb` is a stack of faint quads, with one PNG on each.
fn stack_of(pngs: impl Iterator<Item = Vec<u8>>) -> Project {
    let mut gltf = Gltf::quad();
    let primitive = gltf.json["meshes"][0]["primitives"][0].clone();
    for (index, png) in (0_u8..).zip(pngs) {
        let name = format!("{index}.png");
        gltf.files.push((name.clone(), png));
        let image = gltf.push("images", json!({ "uri": name }));
        let texture = gltf.push("textures", json!({ "source": image }));
        let mut own = primitive.clone();
        own["material"] = gltf.push("materials", json!({ "emissiveFactor": [1, 1, 1], "emissiveTexture": { "index": texture }, "alphaMode": "BLEND", "pbrMetallicRoughness": { "baseColorFactor": [1, 1, 1, 0.01] } })).into();
        let mesh = gltf.push("meshes", json!({ "primitives": [own] }));
        gltf.root(json!({ "mesh": mesh, "translation": [0, 0, 0.01 * f32::from(index + 1)] }));
    }
    let project = gltf.project();
    project.write("m.glb", gltf.glb());
    project
}

/// The rasterizer reads only coarse levels here. The path tracer needs them all, and so do a close view and a user's shader.
fn textures_are_not_decoded_whole_where_they_do_not_fit() {
    let grey = |level| image::RgbaImage::from_pixel(2048, 2048, [level, level, level, 255].into());
    let project = stack_of((0..30).map(|level| encode(&grey(level), image::ImageFormat::Png)));
    let scene = |keys: &str| {
        project.write(
            "a.scene.toml",
            format!("image = {{ size = [32, 32], samples = 1 }}\n[[object]]\nmodel = 'm.glb'\n{keys}"),
        )
    };
    let run = |command: &str, status| Run::finish(run_within(800, &project, command), status, command);
    let is_refused = |flags: &str| {
        run(&format!("render a.scene.toml -o a.png {flags}"), 2)
            .says(&["decoding its textures whole needs", "MB of memory, but"]);
    };
    scene("");
    run("bless", 0);
    is_refused("--integrator path");
    is_refused("--exposure auto --set camera.position=[0,0,3] --set camera.fov=0.01");

    // A failure is explained from the same levels.
    scene("scale = 0.7");
    run("test --backend cpu", 1);

    let map = "@group(0) @binding(0) var map: texture_2d<f32>;";
    for (hook, kind) in [("surface", "SurfacePoint"), ("displace", "MeshVertex")] {
        let body = "var own = given; own.uv = textureLoad(map, vec2(0), 0).xy; return own;";
        project.write("s.wgsl", format!("{map}\nfn {hook}(given: {kind}) -> {kind} {{ {body} }}"));
        scene("material = { shader = 's.wgsl', bind.map = 'emissive_texture' }");
        is_refused("");
    }
}

/// A 16-bit image takes several times as much while it is decoded as afterwards.
fn nor_where_their_decoder_does_not() {
    let mut png = std::io::Cursor::new(Vec::new());
    let grey = image::ImageBuffer::from_pixel(2048, 2048, image::Rgba([999_u16; 4]));
    grey.write_to(&mut png, image::ImageFormat::Png).unwrap();
    let project = stack_of(std::iter::repeat_n(png.into_inner(), 16));
    let command = "render m.glb -o a.png --size 8x8 --backend cpu --integrator path";
    let status = |megabytes| run_within(megabytes, &project, command).wait_with_output().unwrap().status.code();
    assert_eq!((720..1400).step_by(60).map(status).find(|code| *code != Some(2)), Some(Some(0)));
}
