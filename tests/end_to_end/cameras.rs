//! Cameras from matrices and intrinsics, against the pinhole's own formula.

use diptych::glam::{Mat4, Vec3, vec3, vec4};
use diptych::{AssetId, Backend, CameraMatrices, Override, Prefab};

use crate::path_tracing::block_error;
use crate::project::{BALL, Project, Studio};

crate::tests! {
    Nothing a_point_lands_where_the_intrinsics_put_it,
    Nothing an_off_axis_view_is_a_crop_of_a_wider_one,
    Nothing matrices_draw_like_the_keys_that_say_the_same_and_are_read_back,
    Nothing matrices_and_intrinsics_that_cannot_be_drawn_are_refused,
    Nothing spawning_a_model_leaves_the_camera_alone,
}

/// The view of a camera at this place, which looks along -Z.
pub fn view_from(eye: Vec3) -> Mat4 {
    Mat4::from_translation(-eye)
}

/// A frustum through these sides at a distance of 1, whose depth is `depths[0]` at 0.5 m and `depths[1]` at 20 m.
pub fn frustum([left, right, bottom, top]: [f32; 4], depths: [f32; 2]) -> Mat4 {
    let offset = (depths[0] - depths[1]) / (1.0 / 0.5 - 1.0 / 20.0);
    Mat4::from_cols(
        vec4(2.0 / (right - left), 0.0, 0.0, 0.0),
        vec4(0.0, 2.0 / (top - bottom), 0.0, 0.0),
        vec4((right + left) / (right - left), (top + bottom) / (top - bottom), offset / 0.5 - depths[0], -1.0),
        vec4(0.0, 0.0, offset, 0.0),
    )
}

/// The centre of the light in a picture, in pixels from its corner.
fn centroid(pixels: &[[f32; 4]], width: usize) -> [f32; 2] {
    let total: f32 = pixels.iter().map(|pixel| pixel[0]).sum();
    let moment = |axis: usize| -> f32 {
        pixels.iter().enumerate().map(|(at, pixel)| pixel[0] * ([at % width, at / width][axis] as f32 + 0.5)).sum()
    };
    [moment(0) / total, moment(1) / total]
}

fn a_point_lands_where_the_intrinsics_put_it() {
    let [fx, fy, cx, cy] = [90.0, 70.0, 63.0, 20.5];
    let card = "[[object]]\nshape = 'plane'\nscale = 0.3\nrotation = [90, 0, 0]\nposition = [-0.6, -0.5, -2]\nmaterial.unlit = true";
    let expected = [fx * -0.6 / 2.0 + cx, fy * 0.5 / 2.0 + cy];
    let mut studio = Studio::new(Backend::Cpu);
    let camera =
        format!("camera = {{ position = [0, 0, 0], target = [0, 0, -1], intrinsics = [{fx}, {fy}, {cx}, {cy}] }}");
    let image = "image.size = [96, 64]\nimage.samples = 16\npath.samples = 64";
    let mut in_code = studio.load(&format!("{image}\n{card}"));
    in_code.set_camera(CameraMatrices::pinhole(Mat4::IDENTITY, [fx, fy, cx, cy], [96, 64], 0.1)).unwrap();
    let [raster, traced] =
        ["raster", "path"].map(|name| studio.load(&format!("{image}\nimage.integrator = '{name}'\n{camera}\n{card}")));
    for scene in [in_code, raster, traced] {
        let found = centroid(&studio.light_of(&scene), 96);
        // The samples of an edge lie a sixteenth of a pixel apart.
        assert!((0..2).all(|axis| (found[axis] - expected[axis]).abs() < 0.07), "{found:?} is not {expected:?}");
    }
}

fn an_off_axis_view_is_a_crop_of_a_wider_one() {
    let lamps = String::from_iter((0..20).map(|index| {
        format!("{{ kind = 'point', range = 1.5, position = [{}, 0.4, {}] }},", index % 5 - 2, index / 5 - 2)
    }));
    let scene = format!(
        "camera.position = [0, 2, 5]\nenvironment = {{ file = 'sky.hdr', intensity = 0.2 }}\nlight = [{lamps} {{ direction = [1, -2, 0] }}]
        fog.method = 'march'\nray_reflections = {{}}\nline = [{{ from = [1, 0, 1], to = [2, 1, 0], width = 3 }}]
        object = [{{ shape = 'plane', scale = 9, material.roughness = 0 }}, {{ shape = 'box', position = [1.5, 0.5, 1] }}]"
    );
    let mut studio = Studio::new(Backend::Cpu);
    let wide = studio.light(&format!("image.size = [160, 96]\ncamera.intrinsics = [100, 100, 80, 48]\n{scene}"));
    let crop = studio.light(&format!("image.size = [64, 56]\ncamera.intrinsics = [100, 100, -8, 8]\n{scene}"));
    let part = Vec::from_iter(wide.chunks(160).skip(40).flat_map(|line| &line[88..152]).copied());
    // Only the cascades differ.
    assert!(block_error(&crop, &part, 64) < 0.002, "{}", block_error(&crop, &part, 64));
}

fn matrices_draw_like_the_keys_that_say_the_same_and_are_read_back() {
    let mut studio = Studio::new(Backend::Cpu);
    let orthographic = |near: f32| {
        Mat4::from_cols(
            vec4(0.5, 0.0, 0.0, 0.0),
            vec4(0.0, 0.5, 0.0, 0.0),
            vec4(0.0, 0.0, -0.1, 0.0),
            vec4(-0.25, 0.0, -0.1 * near, 1.0),
        )
    };
    let sides = [-0.25, 0.75, -0.5, 0.5];
    let pinhole = "camera = { position = [0, 0, 3], intrinsics = [32, 32, 8, 16] }";
    let level = "camera = { position = [0.5, 0, 3], target = [0.5, 0, 0], height = 4 }";
    for (keys, eye, projection) in [
        (pinhole, 3.0, frustum(sides, [0.0, 1.0])),
        (pinhole, 3.0, frustum(sides, [1.0, 0.0])),
        (level, 3.0, orthographic(1.0)),
        (level, 0.0, orthographic(-4.0)),
    ] {
        let expected = studio.light(&format!("{keys}\n{BALL}"));
        let mut scene = studio.load(BALL);
        let given = CameraMatrices { view: view_from(Vec3::Z * eye), projection };
        scene.set_camera(given).unwrap();
        scene.set(&studio.library, &[Override::new("image.exposure", 1)]).unwrap();
        assert!(block_error(&studio.light_of(&scene), &expected, 32) < 1e-4, "{projection}");
        let read = scene.camera();
        assert!((read.projection * read.view).abs_diff_eq(given.projection * given.view, 1e-5), "{read:?}");
        assert_eq!(scene.bounds(), Some([Vec3::splat(-0.5), Vec3::splat(0.5)]));
    }
    let mut scene = studio.load(BALL);
    let fitted = studio.light_of(&scene);
    scene.set_camera(scene.camera()).unwrap();
    assert!(block_error(&studio.light_of(&scene), &fitted, 32) < 1e-4);
    assert_eq!(studio.load("").bounds(), None);
}

fn matrices_and_intrinsics_that_cannot_be_drawn_are_refused() {
    let mut scene = Studio::new(Backend::Cpu).load(BALL);
    let before = scene.camera();
    let projection = frustum([-1.0, 1.0, -1.0, 1.0], [0.0, 1.0]);
    let flipped = |x, y, z| Mat4::from_scale(vec3(x, y, z));
    for (view, projection, cause) in [
        (flipped(2.0, 2.0, 2.0), projection, "cannot scale"),
        (flipped(-1.0, 1.0, 1.0), projection, "mirror"),
        (Mat4::NAN, projection, "view matrix"),
        (Mat4::IDENTITY, flipped(1.0, -1.0, 1.0) * projection, "+Y up"),
        (Mat4::IDENTITY, projection * flipped(1.0, 1.0, -1.0), "right-handed"),
        (Mat4::IDENTITY, projection * Mat4::from_rotation_z(0.1), "skew"),
        (Mat4::IDENTITY, Mat4::ZERO, "finite"),
        (Mat4::IDENTITY, flipped(1.0, 1.0, 0.0), "near plane"),
    ] {
        let error = scene.set_camera(CameraMatrices { view, projection }).unwrap_err().to_string();
        assert!(error.contains(cause) && scene.camera() == before, "{error}");
    }
    let project = Project::with_scene(BALL);
    let render = "render a.scene.toml -o a.png --set camera.intrinsics=";
    project.expect(2, &format!("{render}[9,9,4,4] --set camera.fov=30")).says(&["cannot go with `fov`"]);
    project.expect(2, &format!("{render}[0,9,4,4]")).says(&["[fx, fy, cx, cy]"]);
}

fn spawning_a_model_leaves_the_camera_alone() {
    let studio = Studio::new(Backend::Cpu);
    let with_camera = Prefab::model(&studio.library, &AssetId::new("stalk.gltf"), &[]).unwrap();
    let mut scene = studio.load("[[object]]\nshape = 'box'");
    let before = (scene.camera(), scene.size());
    scene.spawn(&with_camera, Mat4::IDENTITY).unwrap();
    scene.set(&studio.library, &[Override::new("image.time", 0.5)]).unwrap();
    assert_eq!((scene.camera(), scene.size()), before);
    scene.set(&studio.library, &[Override::text("camera.from_model", "front")]).unwrap();
    assert!(scene.camera().view.abs_diff_eq(view_from(vec3(0.0, 1.2, 4.0)), 1e-6));
}
