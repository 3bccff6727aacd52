//! Pictures to show: the fitted camera, exact backgrounds, the floor, formats, many inputs and frames.

use diptych::Backend;
use image::{AnimationDecoder, RgbaImage};

use crate::fixture::Gltf;
use crate::project::{BALL, Project, Studio, with_slashes};
use crate::shoe::shoe;

crate::tests! {
    Nothing a_fitted_model_touches_its_margin_from_any_side,
    Nothing a_stored_camera_yields_to_an_edit_of_the_fit,
    Nothing a_background_comes_out_as_it_is_given,
    Nothing the_floor_under_a_ball_follows_the_closed_form,
    Nothing the_floor_s_shadow_is_that_of_a_real_one_in_the_path_tracer,
    Nothing jpeg_and_webp_hold_the_picture,
    Nothing many_inputs_go_to_a_folder_and_a_bad_one_stops_no_other,
    Nothing a_turntable_goes_once_round_and_crops_nothing,
    Nothing an_animation_is_one_png_or_numbered_frames,
    Nothing no_picture_replaces_a_texture_of_another_input,
    Nothing a_hash_in_an_input_s_name_numbers_no_frame,
}

/// How many pixels are empty at the left, top, right and bottom.
fn margins(image: &RgbaImage) -> [u32; 4] {
    let (width, height) = image.dimensions();
    let covered = image.enumerate_pixels().filter(|(.., pixel)| pixel[3] > 0);
    covered.fold([u32::MAX; 4], |least, (x, y, _)| {
        let own = [x, y, width - 1 - x, height - 1 - y];
        std::array::from_fn(|side| least[side].min(own[side]))
    })
}

fn a_fitted_model_touches_its_margin_from_any_side() {
    let project = Project::with_scene(
        "object = [{ shape = 'sphere', position = [9, 1, 0], grid = { count = [2, 1, 3], spacing = 1.5 } }, { shape = 'box', position = [9, 3, 0], rotation = [30, 40, 0] }]",
    );
    for flags in [
        "",
        "--azimuth 200 --elevation -50",
        "--elevation 90",
        "--set camera.fov=100",
        "--set camera.intrinsics=[90,150,20,70]",
    ] {
        let image = project
            .render(&format!("a.scene.toml --size 100x100 --samples 16 --background transparent --margin 0.1 {flags}"));
        let [left, top, right, bottom] = margins(&image);
        // A corner may cover no sample of its last pixel.
        let touches = |a: u32, b: u32| a.max(b) <= 11;
        assert!(
            left.min(top).min(right).min(bottom) >= 9 && (touches(left, right) || touches(top, bottom)),
            "{flags}: {:?}",
            margins(&image)
        );
    }
    let eye =
        |keys| Studio::new(Backend::Cpu).load(&format!("camera = {{ {keys} }}\n{BALL}")).camera().view.inverse().w_axis;
    // A ball of radius r is within a half angle a from r / sin(a).
    let right = eye("azimuth = 90, elevation = 0, margin = 0, fov = 60");
    assert!(right.abs_diff_eq([1.0, 0.0, 0.0, 1.0].into(), 2e-3), "{right}");
    project
        .expect(2, "render a.scene.toml -o a.png --set 'camera={ position = [1, 2, 3], azimuth = 3 }'")
        .says(&["fitted camera"]);
}

fn a_stored_camera_yields_to_an_edit_of_the_fit() {
    let project = Project::with_scene(&format!("camera.margin = 0.1\n{BALL}"));
    project.run("bless");
    project.replace("a.scene.toml", "0.1", "0.3");
    project.expect(1, "test --backend cpu").says(&["camera.margin was 0.1, is 0.3"]);
}

fn a_background_comes_out_as_it_is_given() {
    let project = Project::with_scene(BALL);
    let clear = project.render("a.scene.toml --background transparent");
    for (color, levels) in [("#fff", [255; 3]), ("#01807F", [1, 128, 127])] {
        let image = project.render(&format!("a.scene.toml --background '{color}'"));
        for (pixel, over) in image.pixels().zip(clear.pixels()) {
            let alpha = f32::from(over[3]) / 255.0;
            let is_mixed = |at: usize| {
                (f32::from(pixel[at]) - f32::from(over[at]) * alpha - f32::from(levels[at]) * (1.0 - alpha)).abs() < 1.5
            };
            assert!(pixel[3] == 255 && (0..3).all(is_mixed));
        }
        for flags in ["", "--exposure 5 --tonemap neutral", "--integrator path --samples 1"] {
            assert_eq!(project.render(&format!("a.scene.toml --background '{color}' {flags}"))[(0, 0)].0[..3], levels);
        }
    }
    project.expect(2, "render a.scene.toml -o a.png --background white").says(&["#f5f5f0"]);
}

/// A ball of radius 0.5 whose centre is 1 above the floor, seen from straight above at 16 pixels to a metre.
const HOVERING: &str =
    "image = { size = [96, 96], background = [0, 0, 0, 0] }\ncamera = { position = [0, 5, 0], height = 6 }
    [[object]]\nshape = 'sphere'\nposition = [0, 1, 0]\n";

fn place(index: usize) -> [f32; 2] {
    [index % 96, index / 96].map(|at| (at as f32 - 47.5) / 16.0)
}

fn the_floor_under_a_ball_follows_the_closed_form() {
    let mut studio = Studio::new(Backend::Cpu);
    let even = studio.light(&format!("floor = {{ height = 0, opacity = 0.5 }}\n{HOVERING}"));
    let sunny = studio.light(&format!(
        "floor.height = 0\nenvironment.intensity = 0\nlight = [{{ direction = [1, -1, 0] }}]\n{HOVERING}"
    ));
    for (index, [x, z]) in
        (0..96 * 96).map(|index| (index, place(index))).filter(|(_, [x, z])| libm::hypotf(*x, *z) > 0.6)
    {
        // The view factor of a ball is r² cos / d². The filter and the 1,024 directions leave a few thousandths.
        let hidden = 0.25 / libm::powf(x * x + z * z + 1.0, 1.5);
        assert!(
            (even[index][3] - 0.5 * hidden).abs() < 0.005 && even[index][..3] == [0.0; 3],
            "{x} {z}: {:?}",
            even[index]
        );
        let from_axis = libm::hypotf((x - 1.0) / 2.0_f32.sqrt(), z);
        assert!((from_axis - 0.5).abs() < 0.05 || sunny[index][3] == f32::from(from_axis < 0.5), "{x} {z}");
    }
    assert_eq!(studio.load(&format!("floor = {{}}\n{HOVERING}")).floor, Some(0.5));
}

fn the_floor_s_shadow_is_that_of_a_real_one_in_the_path_tracer() {
    let mut studio = Studio::new(Backend::Cpu);
    let lights = "environment = { file = 'sky.hdr', show_skybox = false, rotation = 40, intensity = 0.5 }\nlight = [
        { kind = 'area', position = [2, 3, 0], direction = [-1, -1, 0], intensity = 4, shadows = true },
        { kind = 'point', position = [-1, 3, 1], intensity = 6, shadows = true }]";
    let black = "material = { base_color = [0, 0, 0], specular = 0 }\n";
    let real = "[[object]]\nshape = 'plane'\nscale = 20\nmaterial.specular = 0";
    let traced = |text: &str| text.replace("size = [96", "integrator = 'path', size = [96");
    let on_real = traced(&format!("path.samples = 256\n{lights}\n{HOVERING}{black}{real}"));
    let shaded = studio.light(&on_real);
    let open = studio.light(&on_real.replace("[0, 1, 0]", "[0, -9, 0]"));
    let caught = format!("floor.height = 0\npath.samples = 1\n{lights}\n{HOVERING}");
    for caught in [studio.light(&caught), studio.light(&traced(&caught))] {
        let luminance = |[red, green, blue, _]: [f32; 4]| 0.2126 * red + 0.7152 * green + 0.0722 * blue;
        let mut darkest: f32 = 0.0;
        for block in (0..36).filter(|block| ![14, 15, 20, 21].contains(block)) {
            let pixels = || (0..256).map(|at| (block / 6 * 16 + at / 16) * 96 + block % 6 * 16 + at % 16);
            let expected = pixels().map(|at| 1.0 - luminance(shaded[at]) / luminance(open[at])).sum::<f32>() / 256.0;
            let alpha = pixels().map(|at| caught[at][3]).sum::<f32>() / 256.0;
            // A regression guard, a little above the tracer's noise in a block.
            assert!((alpha - expected).abs() < 0.015, "block {block}: {alpha} against {expected}");
            darkest = darkest.max(expected);
        }
        assert!(darkest > 0.1);
    }
}

fn jpeg_and_webp_hold_the_picture() {
    let project = Project::with_scene(BALL);
    let clear = project.render("a.scene.toml --background transparent");
    project.run("render a.scene.toml --backend cpu -o a.webp --background transparent");
    assert!(image::open(project.path("a.webp")).unwrap().into_rgba8() == clear);
    project
        .expect(2, "render a.scene.toml --backend cpu -o a.jpg --background transparent")
        .says(&["a.jpg", "no alpha"]);
    assert!(!project.path("a.jpg").exists());
    project.render("a.scene.toml");
    project.run("render a.scene.toml --backend cpu -o a.JPEG");
    let psnr = project.expect(1, "diff out.png a.JPEG --json").json()["psnr"].as_f64().unwrap();
    assert!(psnr > 35.0, "{psnr}");
}

fn many_inputs_go_to_a_folder_and_a_bad_one_stops_no_other() {
    let project = Gltf::quad().project();
    project.write("set/bad.glb", "junk");
    project.write("set/sub/ball.scene.toml", format!("{BALL}[[variant]]\nname = 'dark'\nexposure = -2"));
    project.write("m.glb", Gltf::quad().glb());
    let line = "render set m.gltf m.glb set/sub/ball.scene.toml@dark --backend cpu --size 16x16";
    project.expect(2, &format!("{line} -o pictures/")).says(&[
        "set/bad.glb",
        "m.glb: it is not drawn",
        "3 inputs drawn, 2 errors",
    ]);
    for (name, input) in
        [("m", "m.gltf"), ("sub/ball", "set/sub/ball.scene.toml"), ("ball@dark", "set/sub/ball.scene.toml@dark")]
    {
        assert!(
            image::open(project.path(&format!("pictures/{name}.png"))).unwrap().into_rgba8()
                == project.render(&format!("{input} --size 16x16"))
        );
    }
    assert_eq!(
        project.json("render m.gltf --backend cpu --size 16x16 -o web/{name}-small.webp")["files"][0]["output"],
        "web/m-small.webp"
    );
    project.expect(2, &format!("{line} -o one.png")).says(&["it is one file"]);
}

fn frames(project: &Project, name: &str) -> Vec<image::Frame> {
    let decoder = image::codecs::png::PngDecoder::new(std::io::Cursor::new(project.read(name))).unwrap();
    decoder.apng().unwrap().into_frames().collect_frames().unwrap()
}

fn a_turntable_goes_once_round_and_crops_nothing() {
    let project = Project::with_scene(
        "image = { size = [40, 40], view = 'normal' }\nobject = [{ shape = 'box', scale = [3, 1, 0.2] }]",
    );
    project.run("render a.scene.toml --backend cpu -o a.png --turntable --frames 8 --azimuth 0 --elevation 0 --background transparent");
    let turn = frames(&project, "a.png");
    let facing = Vec::from_iter(turn.iter().step_by(2).map(|frame| frame.buffer()[(20, 20)].0[..3].to_vec()));
    assert_eq!(facing, [[128, 128, 255], [255, 128, 128], [128, 128, 0], [0, 128, 128]]);
    assert_eq!(turn.iter().flat_map(|frame| margins(frame.buffer())).min(), Some(2));
    assert_eq!(turn[0].delay().numer_denom_ms(), (375, 1));
}

fn an_animation_is_one_png_or_numbered_frames() {
    let project = shoe().project();
    let line = "render m.gltf --backend cpu --size 24x24 --animate --frames 4";
    project.run(&format!("{line} -o a.png"));
    let written = project.json(&format!("{line} -o f/walk-##.png"));
    assert_eq!(with_slashes(written["pictures"][3].as_str().unwrap()), "f/walk-03.png");
    for (index, frame) in frames(&project, "a.png").iter().enumerate() {
        let still = project.render(&format!("m.gltf --size 24x24 --time {}", index as f32 / 4.0));
        assert!(
            *frame.buffer() == still
                && image::open(project.path(&format!("f/walk-0{index}.png"))).unwrap().into_rgba8() == still
        );
    }
    project.expect(2, &format!("{line} -o a.jpg")).says(&["put ### in the name"]);
    Gltf::quad().project().expect(2, &format!("{line} -o a.png")).says(&["no animation"]);
}

fn no_picture_replaces_a_texture_of_another_input() {
    let project = shoe().project();
    let texture = project.read("t.png");
    project.write("t.glb", Gltf::quad_with(|gltf| gltf.json["materials"][0] = serde_json::json!({})).glb());
    project.write("t.scene.toml", BALL);
    project.write("u.scene.toml", "[[object]]\nmodel = 'm.gltf'");
    for inputs in ["t.glb m.gltf", "t.scene.toml u.scene.toml"] {
        project.expect(2, &format!("render {inputs} -o ./ --size 8x8 --backend cpu")).says(&["t.png: an input reads"]);
    }
    project.expect(2, "diff m.gltf t.glb --size 8x8 -o t.png").says(&["is not overwritten"]);
    assert!(project.read("t.png") == texture);
}

fn a_hash_in_an_input_s_name_numbers_no_frame() {
    let project = Project::new();
    project.write("part#1.scene.toml", BALL);
    project.run("render 'part#1.scene.toml' -o out/ --backend cpu --turntable --frames 3 --seconds 0.05");
    let frames = frames(&project, "out/part#1.png");
    assert_eq!((frames.len(), frames[0].delay().numer_denom_ms()), (3, (50, 3)));
}
