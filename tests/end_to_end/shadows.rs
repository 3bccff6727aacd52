//! The rasterizer's shadows, against the path tracer's direct light and against closed forms.

use diptych::{Backend, Picture, Pixels};

use crate::path_tracing::block_error;
use crate::project::{Project, Studio};

crate::tests! {
    Nothing every_kind_of_light_casts_the_tracers_shadow,
    Nothing glass_and_blended_surfaces_dim_and_tint_every_kind,
    Nothing a_coarse_ball_has_the_terminator_of_its_normals,
    Nothing no_light_leaks_under_a_thin_wall,
    Nothing a_scene_turns_on_the_shadows_of_a_models_lights,
    Nothing shadows_past_the_limit_are_refused,
    Nothing the_environment_casts_the_tracers_shadows,
    Nothing a_sun_gives_the_same_light_as_a_light_or_in_its_map,
    Nothing a_closed_room_gets_nothing_of_the_environment,
    Nothing a_small_light_of_the_sky_casts_its_shadow_in_colour_on_metal_and_behind_glass,
    Nothing a_highlight_leaves_no_blotch_on_the_floor,
    Nothing an_even_disc_is_a_sun,
    Nothing a_blended_surface_keeps_its_occlusion_map,
}

const STAGE: &str = "image.size = [96, 72]\ncamera = { position = [0, 2.2, 3.4], target = [0, 0.2, 0] }
    environment.ambient = [0, 0, 0]\n[[object]]\nshape = 'plane'\nscale = 12\nmaterial.specular = 0\n";
const BOX: &str = "[[object]]\nshape = 'box'\nposition = [0, 0.5, 0]\n";
const LIGHTS: [(&str, &str); 6] = [
    ("a sun", "{ direction = [1, -1, 0], intensity = 3 }"),
    (
        "three suns",
        "{ direction = [0, -1, 1], intensity = 0.01 }, { direction = [1, -1, 0] }, { direction = [-1, -1, 0] }",
    ),
    ("a point", "{ kind = 'point', position = [-1.5, 2, 0], intensity = 9, shadows = true }"),
    (
        "a spot",
        "{ kind = 'spot', position = [-2, 3, 0], direction = [1, -1, 0], intensity = 20, outer_angle = 55, shadows = true }",
    ),
    (
        "a wide spot",
        "{ kind = 'spot', position = [-1.5, 2, 0], direction = [-0.7, -1, 0], intensity = 40, inner_angle = 89, outer_angle = 90, shadows = true }",
    ),
    (
        "an area",
        "{ kind = 'area', position = [-1.6, 1.8, 0], direction = [1, -1, 0], size = [1, 1], intensity = 12, shadows = true }",
    ),
];

/// Checks that the picture is within 3% of the tracer's direct light, and that its shadows are most of what makes it so.
#[track_caller]
fn assert_direct_light(studio: &mut Studio, name: &str, scene: &str) {
    let truth = studio.light(&format!("path = {{ bounces = 0, samples = 32 }}\nimage.integrator = 'path'\n{scene}"));
    let [with, without] =
        ["", "shadows.enabled = false\n"].map(|keys| block_error(&studio.light(&format!("{keys}{scene}")), &truth, 96));
    println!("{name}: {:.1}%, and {:.1}% without shadows", 100.0 * with, 100.0 * without);
    assert!(with < 0.03 && without > 2.0 * with, "{name}: {with}, and {without} without shadows");
}

fn every_kind_of_light_casts_the_tracers_shadow() {
    let studio = &mut Studio::new(Backend::Cpu);
    for (name, lights) in LIGHTS {
        assert_direct_light(studio, name, &format!("light = [{lights}]\n{STAGE}{BOX}"));
    }
    let panel = |keys: &str| format!("light = [{{ kind = 'area', shadows = true, {keys} }}]\n");
    let glossy = STAGE.replace("material.specular = 0", "material = { metallic = 1, roughness = 0.1 }");
    let behind = panel("position = [0, 1.2, -2], direction = [0, 0, 1], size = [4, 2]");
    assert_direct_light(studio, "an area in a glossy floor", &format!("{behind}{glossy}{BOX}"));
    assert_direct_light(
        studio,
        "a ceiling",
        &format!("{}{STAGE}{BOX}", panel("position = [0, 1.2, 0], size = [9, 9]")),
    );
}

fn glass_and_blended_surfaces_dim_and_tint_every_kind() {
    let studio = &mut Studio::new(Backend::Cpu);
    // The camera is under the pane, and looks at the floor beneath it.
    let view =
        "image.size = [8, 8]\ncamera = { position = [0, 0.2, 0], height = 0.01 }\nenvironment.ambient = [0, 0, 0]
        [[object]]\nshape = 'plane'\nmaterial.specular = 0\n[[object]]\nposition = [0, 1, 0]\n";
    let solid = "thickness = 1, attenuation_color = [1, 0.25, 1], attenuation_distance = 0.2";
    for (shape, material, expected) in [
        ("plane", "base_color = [1, 0, 0, 0.25]".into(), [0.75; 3]),
        ("plane", "base_color = [1, 1, 1, 1], alpha_mode = 'blend'".into(), [0.0; 3]),
        ("plane", "base_color = [1, 0.5, 0], transmission = 0.5".into(), [0.48, 0.24, 0.0]),
        ("box", format!("base_color = [0.5, 1, 1], transmission = 1, {solid}"), [0.4608, 0.4608, 0.9216]),
    ] {
        for kind in ["", "kind = 'point'", "kind = 'spot'", "kind = 'area'\nsize = [0.01, 0.01]"] {
            let place = if kind.is_empty() { "" } else { "position = [0, 3, 0]" };
            let pane = format!("shape = '{shape}'\nscale = [1, 0.1, 1]\nmaterial = {{ {material} }}");
            let [lit, shadowed] = [false, true]
                .map(|on| studio.light(&format!("{view}{pane}\n[[light]]\n{kind}\n{place}\nshadows = {on}"))[27]);
            let is_right = (0..3).all(|channel| (shadowed[channel] / lit[channel] - expected[channel]).abs() < 1e-3);
            assert!(is_right, "{shadowed:?} of {lit:?} under {material}, with {kind}");
        }
    }
    let ball = "[[object]]\nshape = 'sphere'\nposition = [0, 0.5, 0]\nmaterial = { base_color = [0.1, 0.8, 0.2, 0.6] }";
    assert_direct_light(studio, "a blended ball", &format!("light = [{}]\n{STAGE}{ball}", LIGHTS[0].1));
}

fn a_coarse_ball_has_the_terminator_of_its_normals() {
    let studio = &mut Studio::new(Backend::Cpu);
    let ball = "image.size = [96, 96]\ncamera = { position = [0, 0, 3], fov = 22 }\nenvironment.ambient = [0, 0, 0]
        [[object]]\nshape = 'sphere'\nlod.distances = [0, 0, 0, 0, 0, 0]\nmaterial.specular = 0\n[[light]]\nintensity = 3\n";
    for light in ["direction = [1, -0.55, -0.15]", "kind = 'point'\nposition = [-1.5, 0.8, 0.3]"] {
        let [smooth, shadowed] = [false, true].map(|on| studio.light(&format!("{ball}{light}\nshadows = {on}")));
        // A convex ball has no shadow on its lit side.
        let worst = smooth.iter().zip(&shadowed).map(|(a, b)| a[1] - b[1]).fold(0.0, f32::max);
        assert!(worst < 0.02, "{worst} is lost with {light}");
    }
}

fn no_light_leaks_under_a_thin_wall() {
    let studio = &mut Studio::new(Backend::Cpu);
    let room = "image.size = [160, 120]\ncamera = { position = [0.6, 0.5, 1], target = [0, 0.1, 0] }\nenvironment.ambient = [0, 0, 0]
        [[object]]\nshape = 'plane'\nscale = 12\n[[object]]\nshape = 'plane'\nposition = [0, 2, 0]\nrotation = [90, 20, 0]\nscale = [10, 1, 4]\n";
    for light in [
        "direction = [0.2, -1, 1]",
        "direction = [0.5, -0.3, 1]",
        "kind = 'spot'\nposition = [0, 3, -2]\ndirection = [0, -3, 2]\nouter_angle = 50",
        "kind = 'point'\nposition = [0, 1, -1]",
    ] {
        for pcf in [3, 5] {
            let pixels = studio.light(&format!("shadows.pcf = {pcf}\n{room}[[light]]\n{light}\nshadows = true"));
            let brightest = pixels.iter().map(|pixel| pixel[1]).fold(0.0, f32::max);
            assert!(brightest < 1e-4, "{brightest} leaks from {light}, with a PCF of {pcf}");
        }
    }
}

fn a_scene_turns_on_the_shadows_of_a_models_lights() {
    let project = Project::with_scene(&format!("{STAGE}{BOX}[[object]]\nmodel = 'lamp.gltf'"));
    let lamp = serde_json::json!({
        "asset": { "version": "2.0" },
        "extensionsUsed": ["KHR_lights_punctual"],
        "extensions": { "KHR_lights_punctual": { "lights": [{ "type": "point", "intensity": 9 }] } },
        "nodes": [{ "translation": [-1.5, 2, 0], "extensions": { "KHR_lights_punctual": { "light": 0 } } }],
        "scenes": [{ "nodes": [0] }],
    });
    project.write("lamp.gltf", lamp.to_string());
    project.write("b.scene.toml", format!("light = [{}]\n{STAGE}{BOX}", LIGHTS[2].1));
    assert!(
        project.render_linear("a.scene.toml --set shadows.model_lights=true") == project.render_linear("b.scene.toml")
    );
    assert!(project.render_linear("a.scene.toml") == project.render_linear("b.scene.toml --set light.0.shadows=false"));
}

fn shadows_past_the_limit_are_refused() {
    let spots = |count: usize| {
        let spot = "[[light]]\nkind = 'spot'\nposition = [0, 4, 0]\nshadows = true\n";
        let view =
            "image.size = [4, 4]\ncamera = { position = [0, 0.2, 0], height = 0.1 }\nenvironment.ambient = [0, 0, 0]";
        Project::with_scene(&format!(
            "{view}\n[[object]]\nshape = 'plane'\n[[object]]\nshape = 'plane'\nposition = [0, 2, 0]\n{}",
            spot.repeat(count)
        ))
    };
    assert!(spots(64).render_linear("a.scene.toml").iter().all(|pixel| pixel[0] < 1e-5));
    spots(65).expect(2, "render a.scene.toml -o a.png").says(&[
        "a.scene.toml",
        "65 point, spot and area lights with shadows",
        "64",
    ]);
}

/// A project whose `sky.exr` is blue, with a sun of one texel.
fn in_the_sun(objects: &str) -> Project {
    let stage = STAGE.replace(
        "environment.ambient = [0, 0, 0]",
        "environment = { file = 'sky.exr', rotation = 70, intensity = 0.5 }",
    );
    let project = Project::with_scene(&(stage + objects));
    let mut texels = vec![[0.2, 0.3, 0.6, 1.0]; 256 * 128];
    texels[35 * 256 + 40] = [9000.0, 8000.0, 6000.0, 1.0];
    Picture::new([256, 128], Pixels::Floats(texels)).save(&project.path("sky.exr")).unwrap();
    project
}

fn the_environment_casts_the_tracers_shadows() {
    let ball = "[[object]]\nshape = 'sphere'\nposition = [1.2, 0.5, 0]\nmaterial = { base_color = [1, 0.8, 0.3], metallic = 1, roughness = 0.2 }";
    let project = in_the_sun(&format!("{BOX}material.base_color = [0.7, 0.2, 0.1]\n{ball}"));
    for environment in ["", "--set environment={preset='\"studio\"'}", "--set environment={ambient=[1,1,1]}"] {
        let draw = |flags: &str| project.render_linear(&format!("a.scene.toml {environment} {flags}"));
        let truth = draw("--integrator path --samples 64 --set environment.shadows=true");
        assert!(truth == draw("--integrator path --samples 64"), "the tracer has no use for it");
        let [with, without] =
            [true, false].map(|on| block_error(&draw(&format!("--set environment.shadows={on}")), &truth, 96));
        println!("the environment {environment}: {:.1}%, and {:.1}% without shadows", 100.0 * with, 100.0 * without);
        assert!(with < 0.03 && without > 2.0 * with);
    }
}

fn a_sun_gives_the_same_light_as_a_light_or_in_its_map() {
    let project = in_the_sun("");
    let [with, without] =
        [true, false].map(|on| project.render_linear(&format!("a.scene.toml --set environment.shadows={on}")));
    // The prefiltered map's own error.
    assert!(block_error(&with, &without, 96) < 0.01);
    project
        .run("probe a.scene.toml 48,60 --backend cpu --set environment.shadows=true")
        .prints(&["light 0 (directional)"]);
}

fn a_closed_room_gets_nothing_of_the_environment() {
    for (roughness, table) in [(0.0, ""), (0.3, "--set ray_reflections={}"), (0.52, ""), (0.9, "")] {
        let ball = format!(
            "[[object]]\nshape = 'sphere'\nposition = [0, 0.5, 0]\nmaterial = {{ metallic = 1, roughness = {roughness} }}"
        );
        let project = in_the_sun(&format!("[[object]]\nshape = 'box'\nscale = 20\n{ball}"));
        // What a ray hits gets the whole sky, so the floor must not reflect that.
        let flags = "--set environment.shadows=true --set environment.show_skybox=false --set object.0.material.base_color=[0,0,0]";
        let pixels = project.render_linear(&format!("a.scene.toml {flags} {table}"));
        let mean = pixels.iter().map(|pixel| pixel[2]).sum::<f32>() / pixels.len() as f32;
        assert!(mean < 1e-4, "{mean} at a roughness of {roughness}");
    }
}

/// Gives a project a dim blue sky, with an orange disc of this radius in texels behind the box and to the left.
fn with_disc(project: &Project, radius: f32) {
    let texel = |at: usize| {
        let distance = libm::hypotf((at % 256) as f32 - 110.0, (at / 256) as f32 - 40.0);
        if distance < radius {
            [1.0, 0.7, 0.4, 0.0].map(|channel| channel * 2000.0 / (radius * radius))
        } else {
            [0.02, 0.04, 0.1, 1.0]
        }
    };
    Picture::new([256, 128], Pixels::Floats((0..256 * 128).map(texel).collect()))
        .save(&project.path("sky.exr"))
        .unwrap();
}

fn a_small_light_of_the_sky_casts_its_shadow_in_colour_on_metal_and_behind_glass() {
    let pane = "[[object]]\nshape = 'plane'\nscale = 1.6\nposition = [0, 1.8, 2.6]\nrotation = [60, 0, 0]\nmaterial = { transmission = 1, roughness = 0, ior = 1 }";
    // The bounds are regression guards. The metal's error is that of the prefiltered map, whose lobe is round.
    for (name, objects, floor, bound) in [
        ("matte", "", "{specular=0}", 0.03),
        ("metal", "", "{metallic=1,roughness=0.4}", 0.6),
        ("glass", pane, "{specular=0}", 0.03),
    ] {
        let project = in_the_sun(&format!("{BOX}material.base_color = [0, 0, 0]\n{objects}"));
        with_disc(&project, 6.0);
        let draw =
            |flags: &str| project.render_linear(&format!("a.scene.toml --set object.0.material={floor} {flags}"));
        let truth = draw("--integrator path --samples 128");
        let [with, without] =
            [true, false].map(|on| block_error(&draw(&format!("--set environment.shadows={on}")), &truth, 96));
        println!("{name}: {:.1}%, and {:.1}% without shadows", 100.0 * with, 100.0 * without);
        assert!(with < bound && without > 5.0 * with);
    }
}

fn a_highlight_leaves_no_blotch_on_the_floor() {
    for material in
        ["metallic = 1, roughness = 0.08", "base_color = [0.5, 0, 0], clearcoat = 1, clearcoat_roughness = 0.08"]
    {
        let project =
            in_the_sun(&format!("[[object]]\nshape = 'sphere'\nposition = [0, 0.5, 0]\nmaterial = {{ {material} }}"));
        let pixels = project.render_linear("a.scene.toml --set environment.shadows=true --size 192x144");
        let floor = &pixels[192 * 90..];
        let [far, brightest] = [floor[floor.len() - 1][0], floor.iter().map(|pixel| pixel[0]).fold(0.0, f32::max)];
        assert!(brightest < 1.15 * far, "{brightest} beside {far}");
    }
}

fn an_even_disc_is_a_sun() {
    let project = in_the_sun("");
    with_disc(&project, 2.1);
    project
        .run("probe a.scene.toml 48,60 --backend cpu --set environment.shadows=true")
        .prints(&["light 0 (directional)"]);
}

fn a_blended_surface_keeps_its_occlusion_map() {
    let mut studio = Studio::new(Backend::Cpu);
    let [with, without] = [true, false].map(|on| {
        studio.light(&format!(
            "image.size = [32, 32]\nenvironment = {{ ambient = [1, 1, 1], shadows = {on} }}
            object = [{{ shape = 'plane', material = {{ alpha_mode = 'blend', roughness = 1, occlusion_texture = 'tiles_orm.png' }} }}]"
        ))
    });
    assert!(block_error(&with, &without, 32) < 1e-5);
}
