//! What glTF and its extensions say about cameras, animations, tangents, skins and materials, each against a twin.

use diptych::{AssetId, FileSystem, Library, Override, Scene};
use serde_json::{Value, json};

use crate::fixture::*;
use crate::project::assert_alike;

crate::tests! {
    Nothing a_camera_ignores_every_scale,
    Nothing a_picture_takes_its_cameras_shape,
    Nothing all_that_a_camera_sees_fits_in,
    Nothing animations_of_different_things_play_together,
    Nothing generated_tangents_follow_the_texture_transform,
    Nothing generated_tangents_follow_morph_targets,
    Nothing generated_tangents_follow_each_variants_coordinates,
    Nothing morphed_colours_are_clamped,
    Nothing a_skin_scales_normals_and_volumes_as_a_node_does,
    Nothing lines_without_normals_emit,
    Nothing volumes_films_and_an_ior_of_zero,
}

fn with_camera(camera: Value) -> Gltf {
    Gltf::quad_with(|gltf| {
        gltf.push("cameras", camera);
        gltf.root(json!({ "camera": 0, "translation": [0, 0, 3] }));
    })
}

fn perspective(aspect: f64) -> Value {
    json!({ "type": "perspective", "perspective": { "yfov": 0.8, "znear": 0.1, "aspectRatio": aspect } })
}

fn orthographic(xmag: f64, ymag: f64) -> Value {
    json!({ "type": "orthographic", "orthographic": { "xmag": xmag, "ymag": ymag, "znear": 0, "zfar": 9 } })
}

fn a_camera_ignores_every_scale() {
    let [plain, flipped, flattened, sheared] =
        [[[1, 1, 1], [1, 1, 1]], [[1, -1, 1], [1, 1, 1]], [[0, 0, 0], [1, 1, 1]], [[1, 1, 1], [5, -1, 1]]].map(
            |[own, parents]| {
                let mut gltf = with_camera(perspective(1.0));
                gltf.json["nodes"][1] = json!({ "children": [2], "translation": [0, 0, 3], "scale": parents });
                gltf.push("nodes", json!({ "camera": 0, "scale": own, "rotation": [0, 0, 0.28, 0.96] }));
                gltf.project().render("m.gltf --size 64x64")
            },
        );
    [flipped, flattened, sheared].iter().for_each(|scaled| assert_alike(scaled, &plain, "a scaled camera"));

    // Two mirrorings are a half turn, however they are written.
    let [by_scale, by_rotation] =
        [("scale", json!([-2, -2, 2])), ("rotation", json!([0, 0, 1, 0]))].map(|(key, value)| {
            let mut gltf = with_camera(perspective(1.0));
            gltf.json["nodes"][1][key] = value;
            gltf.project().render("m.gltf --size 64x64")
        });
    assert_alike(&by_scale, &by_rotation, "a half turn");
}

fn a_picture_takes_its_cameras_shape() {
    let library = &Library::new(FileSystem::default());
    for (camera, size) in [(perspective(4.0), [1280, 320]), (orthographic(1.0, 2.0), [640, 1280])] {
        let project = with_camera(camera).project();
        let mut scene = Scene::load(library, &AssetId::new(project.path("m.gltf")), &Default::default()).unwrap();
        assert_eq!(scene.size(), size);
        scene.set(library, &[Override::new("image.exposure", 1)]).unwrap();
        assert_eq!(scene.size(), size);
        scene.set(library, &[Override::new("camera.position", "[0, 0, 5]")]).unwrap();
        assert_eq!(scene.size(), [1280, 720]);
    }
}

/// The picture is the camera's own, with more of the scene above and below it, or on either side.
fn all_that_a_camera_sees_fits_in() {
    for camera in [perspective(2.0), orthographic(2.0, 1.0)] {
        let project = with_camera(camera).project();
        let own = project.render("m.gltf --size 128x64");
        for (size, [x, y]) in [("128x128", [0, 32]), ("192x64", [32, 0])] {
            let larger = project.render(&format!("m.gltf --size {size}"));
            assert_alike(&image::imageops::crop_imm(&larger, x, y, 128, 64).to_image(), &own, size);
        }
    }
}

fn animations_of_different_things_play_together() {
    let animated = |gltf: &mut Gltf| {
        gltf.animate("left", "/nodes/0/translation", [[0.0; 3], [-0.5, 0.0, 0.0]]);
        gltf.animate("right", "/nodes/0/translation", [[0.0; 3], [0.5, 0.0, 0.0]]);
        gltf.animate("broken", "/nodes/0/translation", [[f32::NAN; 3]; 2]);
        gltf.animate("shrink", "/nodes/0/scale", [[1.0; 3], [0.5; 3]]);
    };
    for (choice, x, scale) in
        [("", -0.5, 0.5), ("right", 0.5, 1.0), ("[\"right\",3]", 0.5, 0.5), ("[1,0]", -0.5, 1.0), ("[]", 0.0, 1.0)]
    {
        let choice = if choice.is_empty() { String::new() } else { format!("--set 'object.animation={choice}'") };
        assert_twins(&format!("--time 1 {choice}"), animated, |gltf| {
            gltf.json["nodes"][0] = json!({ "mesh": 0, "translation": [x, 0, 0], "scale": [scale, scale, scale] });
        });
    }
}

fn leaning_along(uvs: [[f32; 2]; 4]) -> impl FnOnce(&mut Gltf) {
    move |gltf| {
        gltf.lean_normals();
        gltf.attribute("TEXCOORD_0", &uvs, F32);
    }
}

fn generated_tangents_follow_the_texture_transform() {
    for (transform, uvs) in [
        (json!({ "rotation": std::f64::consts::FRAC_PI_2 }), UVS.map(|[u, v]| [v, -u])),
        (json!({ "scale": [1, -2] }), UVS.map(|[u, v]| [u, -2.0 * v])),
    ] {
        let transformed = |gltf: &mut Gltf| {
            gltf.lean_normals();
            gltf.material()["normalTexture"]["extensions"] = json!({ "KHR_texture_transform": transform });
        };
        assert_twins("", transformed, leaning_along(uvs));
    }
}

fn generated_tangents_follow_morph_targets() {
    let turned = POSITIONS.map(|[x, y, z]| [-y, x, z]);
    let morphed = |gltf: &mut Gltf| {
        gltf.lean_normals();
        let changes = [0, 1, 2, 3].map(|vertex| [0, 1, 2].map(|axis| turned[vertex][axis] - POSITIONS[vertex][axis]));
        gltf.primitive()["targets"] = json!([{ "POSITION": gltf.accessor(&changes, F32) }]);
        gltf.animate("turn", "/nodes/0/weights", [[0.0], [1.0]]);
    };
    assert_twins("--time 1", morphed, |gltf| {
        gltf.lean_normals();
        gltf.attribute("POSITION", &turned, F32);
    });
}

fn generated_tangents_follow_each_variants_coordinates() {
    let turned = UVS.map(|[u, v]| [v, -u]);
    let varied = |gltf: &mut Gltf| {
        gltf.lean_normals();
        gltf.attribute("TEXCOORD_1", &turned, F32);
        let mut other = gltf.material().clone();
        other["normalTexture"]["texCoord"] = 1.into();
        gltf.json["extensions"]["KHR_materials_variants"]["variants"] = json!([{ "name": "v" }]);
        gltf.primitive()["extensions"]["KHR_materials_variants"]["mappings"] =
            json!([{ "material": gltf.push("materials", other), "variants": [0] }]);
    };
    assert_twins("--set object.variant=v", varied, leaning_along(turned));
    assert_twins("", varied, leaning_along(UVS));
}

fn morphed_colours_are_clamped() {
    let morphed = |gltf: &mut Gltf| {
        gltf.attribute("COLOR_0", &[[0.5_f32; 3]; 4], F32);
        gltf.primitive()["targets"] = json!([{ "COLOR_0": gltf.accessor(&[[3.0_f32, -3.0, 0.2]; 4], F32) }]);
        gltf.json["meshes"][0]["weights"] = json!([0.5]);
    };
    assert_twins("", morphed, |gltf| _ = gltf.attribute("COLOR_0", &[[1.0_f32, 0.0, 0.6]; 4], F32));
}

fn glass(gltf: &mut Gltf, thickness: f32) {
    *gltf.material() = json!({
        "pbrMetallicRoughness": { "metallicFactor": 0, "roughnessFactor": 0.3 },
        "extensions": {
            "KHR_materials_transmission": { "transmissionFactor": 1 },
            "KHR_materials_volume": { "thicknessFactor": thickness, "attenuationDistance": 1, "attenuationColor": [0.9, 0.4, 0.1] },
        },
    });
}

fn a_skin_scales_normals_and_volumes_as_a_node_does() {
    for scale in [[8000.0; 3], [1e-5; 3], [-3.0, 1.0, 0.2_f32]] {
        for is_glass in [false, true] {
            let [by_joint, by_node] = [true, false].map(|is_skinned| {
                let mut gltf = Gltf::quad();
                gltf.attribute(
                    "POSITION",
                    &POSITIONS.map(|at| [0, 1, 2].map(|axis| at[axis] / scale[axis].abs())),
                    F32,
                );
                if is_glass {
                    glass(&mut gltf, 1.0 / scale[2]);
                }
                if is_skinned {
                    gltf.skin(&[json!({ "scale": scale })], 0);
                } else {
                    gltf.json["nodes"][0]["scale"] = json!(scale);
                }
                gltf.render("--set image.background=[1,1,1]")
            });
            assert_alike(&by_joint, &by_node, &format!("a scale of {scale:?}"));
        }
    }
}

fn lines_without_normals_emit() {
    let lines = |color: [f32; 4], emissive: [f32; 3], extensions: Value| {
        move |gltf: &mut Gltf| {
            gltf.primitive()["mode"] = 3.into();
            gltf.primitive()["attributes"]["NORMAL"] = json!(null);
            *gltf.material() = json!({
                "pbrMetallicRoughness": { "baseColorFactor": color }, "emissiveFactor": emissive, "extensions": extensions,
            });
        }
    };
    let sum = || lines([0.75, 0.5, 0.0, 1.0], [0.0; 3], json!({}));
    assert_twins("", lines([0.25, 0.5, 0.0, 1.0], [0.5, 0.0, 0.0], json!({})), sum());
    assert_twins("", lines([0.75, 0.5, 0.0, 1.0], [1.0; 3], json!({ "KHR_materials_unlit": {} })), sum());
}

fn volumes_films_and_an_ior_of_zero() {
    // The second quad faces away.
    let pair = |double_sided: bool| {
        move |gltf: &mut Gltf| {
            glass(gltf, 1.0);
            gltf.material()["doubleSided"] = double_sided.into();
            gltf.root(json!({ "mesh": 0, "rotation": [0, 1, 0, 0], "translation": [0, 0.5, 0.5] }));
        }
    };
    assert_twins("", pair(true), pair(false));

    let film = json!({ "iridescenceFactor": 1, "iridescenceIor": 2, "iridescenceThicknessMaximum": 0 });
    assert_twins("", |gltf| gltf.material()["extensions"]["KHR_materials_iridescence"] = film, unchanged);

    let glossy = |gltf: &mut Gltf| gltf.material()["extensions"]["KHR_materials_ior"]["ior"] = 0.into();
    let animated = |gltf: &mut Gltf| {
        glossy(gltf);
        gltf.animate("a", "/materials/0/extensions/KHR_materials_ior/ior", [[1.5]; 2]);
    };
    assert_twins("--time 1", animated, glossy);
}
