//! Pictures against closed forms that share no code with the renderer.

use std::f64::consts::PI;

use crate::project::Project;

crate::tests! {
    Nothing a_sunlit_plane_follows_appendix_b,
    Nothing point_and_spot_lights_follow_their_falloff,
    Nothing shadow_edges_lie_where_geometry_puts_them_at_any_scale,
    Nothing a_lit_surface_does_not_shadow_itself,
    Nothing masked_surfaces_cast_cut_out_shadows,
    Nothing layers_blend_in_depth_order_in_each_pixel,
    Nothing samples_measure_the_covered_area,
    Nothing textures_are_filtered_in_linear_light,
    Nothing the_skybox_follows_the_stated_mapping,
    Nothing ambient_light_reaches_metals,
    Nothing automatic_exposure_undoes_the_brightness_of_the_light,
}

type Vector = [f64; 3];

fn dot(a: Vector, b: Vector) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn unit(a: Vector) -> Vector {
    a.map(|axis| axis / dot(a, a).sqrt())
}

/// glTF 2.0, Appendix B, times the cosine, for a surface that faces +Y.
fn reflected(color: f64, metallic: f64, roughness: f64, view: Vector, light: Vector) -> f64 {
    let half = unit([0, 1, 2].map(|axis| view[axis] + light[axis]));
    let a2 = libm::pow(roughness, 4.0);
    let distribution = a2 / (PI * libm::pow(half[1] * half[1] * (a2 - 1.0) + 1.0, 2.0));
    let lambda = |cosine: f64| ((1.0 + a2 * (1.0 / (cosine * cosine) - 1.0)).sqrt() - 1.0) / 2.0;
    let specular = distribution / (1.0 + lambda(view[1]) + lambda(light[1])) / (4.0 * view[1] * light[1]);
    let fresnel = |f0: f64| f0 + (1.0 - f0) * libm::pow(1.0 - dot(view, half), 5.0);
    let dielectric = (1.0 - fresnel(0.04)) * color / PI + fresnel(0.04) * specular;
    ((1.0 - metallic) * dielectric + metallic * fresnel(color) * specular) * light[1]
}

/// The x and z under each pixel of a square picture that looks down on `width` metres.
fn ground(side: u32, width: f64) -> impl Iterator<Item = [f64; 2]> {
    (0..side * side).map(move |index| {
        [index % side, index / side].map(|at| ((f64::from(at) + 0.5) / f64::from(side) - 0.5) * width)
    })
}

fn a_sunlit_plane_follows_appendix_b() {
    let color = [0.8, 0.4, 0.1];
    let light = unit([0.3, 1.0, 0.4]);
    for (metallic, roughness) in [(0.0, 0.5), (1.0, 0.3), (0.0, 0.12), (0.5, 1.0)] {
        let project = Project::with_scene(&format!(
            "image.size = [96, 96]\ncamera = {{ position = [0, 2, 0], fov = 90 }}\nenvironment.ambient = [0, 0, 0]
            light = [{{ direction = [-0.3, -1, -0.4], intensity = 3, shadows = true }}]
            object = [{{ shape = 'plane', scale = 9, material = {{ base_color = {color:?}, metallic = {metallic}, roughness = {roughness} }} }}]"
        ));
        for (pixel, [x, z]) in project.render("a.scene.toml").pixels().zip(ground(96, 4.0)) {
            for channel in 0..3 {
                let value = 3.0 * reflected(color[channel], metallic, roughness, unit([-x, 2.0, -z]), light);
                let mapped = (value * (2.51 * value + 0.03) / (value * (2.43 * value + 0.59) + 0.14)).min(1.0);
                let expected = 255.0 * libm::pow(mapped, 1.0 / 2.2);
                assert!(
                    (f64::from(pixel[channel]) - expected).abs() < 0.55,
                    "{pixel:?} against {expected} at {x}, {z}"
                );
            }
        }
    }
}

fn point_and_spot_lights_follow_their_falloff() {
    for (kind, cone) in [("'point'", None), ("'spot', inner_angle = 20, outer_angle = 50", Some([20.0_f64, 50.0]))] {
        let project = Project::with_scene(&format!(
            "image = {{ size = [64, 64], samples = 1 }}\ncamera = {{ position = [0, 9, 0], height = 4 }}\nenvironment.ambient = [0, 0, 0]
            light = [{{ kind = {kind}, position = [0.2, 1, 0], intensity = 5, range = 2 }}]\nobject = [{{ shape = 'plane', scale = 9 }}]"
        ));
        for (pixel, [x, z]) in project.render_linear("a.scene.toml").iter().zip(ground(64, 4.0)) {
            let offset = [0.2 - x, 1.0, -z];
            let square = dot(offset, offset);
            let light = unit(offset);
            let cosines = cone.map(|angles| angles.map(|angle| libm::cos(angle.to_radians())));
            let beam = cosines.map_or(1.0, |[inner, outer]| ((light[1] - outer) / (inner - outer)).clamp(0.0, 1.0));
            let expected = 5.0 * (1.0 - square * square / 16.0).max(0.0) / square
                * beam
                * beam
                * reflected(1.0, 0.0, 0.5, [0.0, 1.0, 0.0], light);
            assert!((f64::from(pixel[0]) - expected).abs() < 1e-4, "{pixel:?} against {expected} at {x}, {z}");
        }
    }
}

fn shadow_edges_lie_where_geometry_puts_them_at_any_scale() {
    for (metre, shadows) in [(0.005, "pcf = 3"), (1.0, "pcf = 5"), (500.0, "pcf = 3"), (1.0, "distance = 6")] {
        // The caster is above the camera, so it hides nothing; the light carries its shadow by (1, -0.5).
        let project = Project::with_scene(&format!(
            "image = {{ size = [200, 200], samples = 1, view = 'shadow' }}\ncamera = {{ position = [0, {metre}, 0], height = {} }}
            shadows = {{ {shadows} }}\nlight = [{{ direction = [0.5, -1, -0.25] }}]
            object = [{{ shape = 'plane', scale = {} }}, {{ shape = 'plane', scale = {metre}, position = [0, {}, 0] }}]",
            4.0 * metre, 9.0 * metre, 2.0 * metre
        ));
        for (pixel, [x, z]) in project.render("a.scene.toml").pixels().zip(ground(200, 4.0)) {
            let outside = (x - 1.0).abs().max((z + 0.5).abs()) - 0.5;
            assert_eq!(
                pixel[0],
                if outside > 0.0 { 255 } else { 0 },
                "at {x}, {z}, with a metre of {metre} and {shadows}"
            );
        }
    }
}

fn a_lit_surface_does_not_shadow_itself() {
    for shape in ["shape = 'sphere'", "shape = 'box', rotation = [20, 35, 10]"] {
        let project = Project::with_scene(&format!(
            "image.size = [128, 128]\nlight = [{{ direction = [-1, -0.6, -0.3], intensity = 3 }}]\nobject = [{{ {shape} }}]"
        ));
        let with = project.render("a.scene.toml");
        let without = project.render("a.scene.toml --set shadows.enabled=false");
        crate::project::assert_alike(&with, &without, shape);
    }
}

fn masked_surfaces_cast_cut_out_shadows() {
    let project = Project::with_scene(
        "image = { size = [64, 64], samples = 1, view = 'shadow' }\ncamera = { position = [0, 1, 0], height = 1 }\nlight = [{}]
        object = [{ shape = 'plane', scale = 9 }, { shape = 'plane', position = [0, 2, 0], material = { base_color_texture = 'half.png', alpha_mode = 'mask' } }]",
    );
    image::RgbaImage::from_fn(8, 8, |x, _| [255, 255, 255, if x < 4 { 255 } else { 0 }].into())
        .save(project.path("half.png"))
        .unwrap();
    assert!(
        project.render("a.scene.toml").enumerate_pixels().all(|(x, _, pixel)| pixel[0] == if x < 32 { 0 } else { 255 })
    );
}

fn layers_blend_in_depth_order_in_each_pixel() {
    let plane = |turn: i32, color: &str| {
        format!(
            "{{ shape = 'plane', scale = 9, rotation = [0, 0, {turn}], material = {{ unlit = true, base_color = {color} }} }}"
        )
    };
    let project = Project::with_scene(&format!(
        "image = {{ size = [32, 32], background = [0, 0, 1, 0.5] }}\ncamera = {{ position = [0, 5, 0], height = 2 }}\nobject = [{}, {}]",
        plane(20, "[1, 0, 0, 0.5]"),
        plane(-20, "[0, 1, 0, 0.25]")
    ));
    for (pixel, [x, _]) in project.render_linear("a.scene.toml").iter().zip(ground(32, 2.0)) {
        let expected = if x > 0.0 { [0.5, 0.125, 0.1875, 0.8125] } else { [0.375, 0.25, 0.1875, 0.8125] };
        assert_eq!(*pixel, expected, "at {x}");
    }
}

fn samples_measure_the_covered_area() {
    let project = Project::with_scene(
        "image = { size = [32, 32], background = [0, 0, 0, 0] }\ncamera = { position = [0, 5, 0], height = 2 }\nobject = [{ shape = 'plane', rotation = [0, 17, 0] }]",
    );
    for samples in [1, 4, 16] {
        let alphas: Vec<_> = project
            .render_linear(&format!("a.scene.toml --samples {samples}"))
            .iter()
            .map(|pixel| pixel[3] * samples as f32)
            .collect();
        let levels: std::collections::BTreeSet<_> = alphas.iter().map(|&alpha| alpha as u32).collect();
        assert!(alphas.iter().all(|alpha| alpha.fract() == 0.0) && levels.len() > samples * 3 / 4, "{levels:?}");
        assert!((alphas.iter().sum::<f32>() / samples as f32 - 256.0).abs() < 1.0 + 4.0 / samples as f32);
    }
}

fn textures_are_filtered_in_linear_light() {
    let project = Project::with_scene(
        "image.size = [8, 8]\ncamera = { position = [0, 5, 0], height = 1 }
        object = [{ shape = 'plane', material = { unlit = true, base_color_texture = 't.png' } }]",
    );
    // Magnified: a ramp between the centres of a black and a white texel, which repeat.
    image::GrayImage::from_fn(2, 1, |x, _| [255 * x as u8].into()).save(project.path("t.png")).unwrap();
    for (pixel, expected) in project.render_linear("a.scene.toml").iter().zip([3.0, 1.0, 1.0, 3.0, 5.0, 7.0, 7.0, 5.0])
    {
        assert!((pixel[0] - expected / 8.0).abs() < 1e-5, "{pixel:?}");
    }
    // Minified: a fine chequer, of an even and of an odd size, is half as bright as white.
    for side in [256, 243] {
        image::GrayImage::from_fn(side, side, |x, y| [255 * ((x + y) % 2) as u8].into())
            .save(project.path("t.png"))
            .unwrap();
        // Mips are stored in 8 bits of sRGB, whose step is 0.006 near a half.
        assert!(project.render_linear("a.scene.toml").iter().all(|pixel| (pixel[0] - 0.5).abs() < 0.006));
    }
}

fn the_skybox_follows_the_stated_mapping() {
    let project =
        Project::with_scene("image.size = [1, 1]\nenvironment.file = 'ramp.exr'\ncamera.position = [0, 0, 0]");
    let texels =
        (0..64 * 32).map(|index| [((index % 64) as f32 + 0.5) / 64.0, ((index / 64) as f32 + 0.5) / 32.0, 0.0, 1.0]);
    diptych::Picture::new([64, 32], diptych::Pixels::Floats(texels.collect())).save(&project.path("ramp.exr")).unwrap();
    for (target, rotation) in [([1.0, 0.0, 0.0], 0.0), ([0.3, 0.8, -0.5], 0.0), ([-0.2, -0.6, 0.7], 40.0)] {
        let pixel = project.render_linear(&format!(
            "a.scene.toml --set 'camera.target={target:?}' --set environment.rotation={rotation}"
        ))[0];
        // Turning the map anticlockwise about +Y, as an object is turned, brings what was at greater u into view.
        let u = libm::atan2(target[2], target[0]) / (2.0 * PI) + 0.5 + rotation / 360.0;
        let v = libm::acos(unit(target)[1]) / PI;
        assert!(
            (f64::from(pixel[0]) - u).abs() < 1e-5 && (f64::from(pixel[1]) - v).abs() < 1e-5,
            "{pixel:?} against {u}, {v}"
        );
    }
    assert_eq!(
        project.render_linear("a.scene.toml --set camera.target=[1,0,0] --set environment.show_skybox=false"),
        [[0.0, 0.0, 0.0, 1.0]]
    );
}

fn ambient_light_reaches_metals() {
    let project = Project::with_scene(
        "image.size = [1, 1]\nimage.samples = 1\nenvironment.ambient = [0.5, 0.5, 0.5]\nobject = [{ shape = 'sphere' }]",
    );
    // Karis' fit gives a white metal an albedo of 1 - 0.55 roughness.
    for (metallic, roughness, fitted) in [(1, 0.0, 1.0), (1, 0.6, 0.67), (0, 0.5, 1.0)] {
        let material = format!("--set object.material.metallic={metallic} --set object.material.roughness={roughness}");
        for (model, albedo) in [("", 1.0), ("--set environment.brdf=karis", fitted)] {
            let pixel = project.render_linear(&format!("a.scene.toml {material} {model}"))[0];
            assert!((pixel[0] - 0.5 * albedo).abs() < 1e-5, "{pixel:?}");
        }
    }
}

fn automatic_exposure_undoes_the_brightness_of_the_light() {
    let project = Project::with_scene(
        "image.size = [48, 48]\nenvironment.ambient = [0, 0, 0]\nlight = [{ direction = [0, -1, -2] }]\nobject = [{ shape = 'sphere' }]",
    );
    let bright = "a.scene.toml --set light.intensity=1024";
    assert_eq!(project.render("a.scene.toml --exposure auto"), project.render(&format!("{bright} --exposure auto")));
    project
        .run(&format!("render {bright} --backend cpu -o a.png"))
        .says(&["most of the picture clips", "--exposure -10"]);
}
