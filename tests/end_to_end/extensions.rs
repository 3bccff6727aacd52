//! Reading the material extensions and animation pointers: each must draw like a twin that says it another way.

use serde_json::{Value, json};

use crate::fixture::{F32, Gltf, U8, encode};
use crate::project::Project;

crate::tests! {
    Nothing each_factor_equals_its_override_and_each_map_scales_it_by_the_right_channel,
    Nothing the_direction_map_and_the_rotation_turn_the_grain_alike,
    Nothing specular_glossiness_replaces_its_fallback,
    Nothing a_pointer_animates_like_an_edit_of_the_file,
    Nothing bad_factors_and_pointers_are_named,
}

const SKYBOX: &str = "--set environment.show_skybox=true --set environment.intensity=2";

fn edited(edit: impl FnOnce(&mut Gltf)) -> Gltf {
    let mut gltf = Gltf::quad();
    edit(&mut gltf);
    gltf
}

/// Adds a texture of one texel, and returns a reference to it.
fn texel(gltf: &mut Gltf, color: [u8; 4]) -> Value {
    let name = format!("{}.png", gltf.files.len());
    gltf.files.push((name.clone(), encode(&image::RgbaImage::from_pixel(1, 1, color.into()), image::ImageFormat::Png)));
    let source = gltf.push("images", json!({ "uri": name }));
    json!({ "index": gltf.push("textures", json!({ "source": source })) })
}

/// The value at a JSON pointer. The objects on the way are made.
fn place<'a>(json: &'a mut Value, pointer: &str) -> &'a mut Value {
    pointer.split('/').skip(1).fold(json, |json, key| match key.parse::<usize>() {
        Ok(index) => &mut json[index],
        Err(_) => &mut json[key],
    })
}

#[track_caller]
fn assert_same(a: &image::RgbaImage, b: &image::RgbaImage, unlike: &image::RgbaImage, what: &str) {
    let gap = |a: &[u8], b: &[u8]| a.iter().zip(b).map(|(a, b)| a.abs_diff(*b)).max().unwrap();
    assert!(
        gap(a, b) <= 1 && gap(a, unlike) > 2,
        "{what}: {} from its twin, and {} from the other",
        gap(a, b),
        gap(a, unlike)
    );
}

fn each_factor_equals_its_override_and_each_map_scales_it_by_the_right_channel() {
    // The texel is 0.2, 0.4, 0.6 and 0.8; its colour is 0.0331, 0.1329 and 0.3185 once decoded.
    const TINT: &str = "[0.0331,0.1329,0.3185]";
    let factors = json!({
        "specular": { "specularFactor": 1, "specularColorFactor": [1, 1, 1] }, "ior": { "ior": 2.2 },
        "clearcoat": { "clearcoatFactor": 1, "clearcoatRoughnessFactor": 1 },
        "sheen": { "sheenColorFactor": [1, 1, 1], "sheenRoughnessFactor": 1 },
        "transmission": { "transmissionFactor": 0.5 }, "dispersion": { "dispersion": 3 },
        "volume": { "thicknessFactor": 1, "attenuationDistance": 0.7, "attenuationColor": [0.9, 0.5, 0.8] },
        "diffuse_transmission": { "diffuseTransmissionFactor": 1, "diffuseTransmissionColorFactor": [1, 1, 1] },
        "iridescence": { "iridescenceFactor": 1, "iridescenceIor": 1.6, "iridescenceThicknessMinimum": 200, "iridescenceThicknessMaximum": 700 },
        "anisotropy": { "anisotropyStrength": 0.6, "anisotropyRotation": std::f64::consts::FRAC_PI_6 },
    });
    let whole = edited(|gltf| {
        for (name, factors) in factors.as_object().unwrap() {
            gltf.material()["extensions"][format!("KHR_materials_{name}")] = factors.clone();
        }
    });
    let overrides = "ior=2.2 clearcoat=1 clearcoat_roughness=1 sheen_color=[1,1,1] sheen_roughness=1 transmission=0.5 \
        dispersion=3 thickness=1 attenuation_distance=0.7 attenuation_color=[0.9,0.5,0.8] diffuse_transmission=1 \
        iridescence=1 iridescence_ior=1.6 iridescence_thickness=700 anisotropy=0.6 anisotropy_rotation=30";
    let flags = |keys: &str| {
        String::from_iter(keys.split(' ').map(|key| format!(" --set object.material.{key}"))) + " " + SKYBOX
    };
    let with_tangents = edited(|gltf| gltf.material()["extensions"]["KHR_materials_anisotropy"] = json!({}));
    let without_maps = whole.render(SKYBOX);
    assert_same(&without_maps, &with_tangents.render(&flags(overrides)), &with_tangents.render(SKYBOX), "the factors");

    for (extension, map, key, scaled) in [
        ("specular", "specularTexture", "specular", "0.8"),
        ("specular", "specularColorTexture", "specular_color", TINT),
        ("clearcoat", "clearcoatTexture", "clearcoat", "0.2"),
        ("clearcoat", "clearcoatRoughnessTexture", "clearcoat_roughness", "0.4"),
        ("sheen", "sheenColorTexture", "sheen_color", TINT),
        ("sheen", "sheenRoughnessTexture", "sheen_roughness", "0.8"),
        ("transmission", "transmissionTexture", "transmission", "0.1"),
        ("volume", "thicknessTexture", "thickness", "0.4"),
        ("diffuse_transmission", "diffuseTransmissionTexture", "diffuse_transmission", "0.8"),
        ("diffuse_transmission", "diffuseTransmissionColorTexture", "diffuse_transmission_color", TINT),
        ("iridescence", "iridescenceTexture", "iridescence", "0.2"),
        ("iridescence", "iridescenceThicknessTexture", "iridescence_thickness", "400"),
    ] {
        let mut mapped = whole.clone();
        mapped.material()["extensions"][format!("KHR_materials_{extension}")][map] =
            texel(&mut mapped, [51, 102, 153, 204]);
        // A whole film would hide the specular factor, and a rough coat is faint.
        let common = match key {
            "specular" | "specular_color" => "iridescence=0",
            "clearcoat" => "clearcoat_roughness=0.1",
            _ => "ior=2.2",
        };
        let twin = whole.render(&flags(&format!("{common} {key}={scaled}")));
        assert_same(&mapped.render(&flags(common)), &twin, &whole.render(&flags(common)), map);
    }
}

fn the_direction_map_and_the_rotation_turn_the_grain_alike() {
    let brushed = |strength: f64, rotation: f64, map: Option<[u8; 4]>| {
        let gltf = edited(|gltf| {
            let map = map.map(|color| texel(gltf, color));
            let extension = json!({ "anisotropyStrength": strength, "anisotropyRotation": rotation.to_radians(), "anisotropyTexture": map });
            gltf.material()["extensions"]["KHR_materials_anisotropy"] = extension;
        });
        gltf.render("--set object.material.metallic=1")
    };
    assert_same(
        &brushed(1.0, 20.0, Some([255, 255, 204, 0])),
        &brushed(0.8, 65.0, None),
        &brushed(0.8, -25.0, None),
        "45 degrees",
    );

    // The grain runs anticlockwise from the tangent, so the highlight of a sphere rises to the right.
    let project = Project::with_scene(
        "image.size = [41, 41]\ncamera = { position = [0, 0, 4], height = 1 }\nlight = [{ direction = [0, 0, -1] }]
        object = [{ shape = 'sphere', material = { metallic = 1, roughness = 0.2, anisotropy = 0.8, anisotropy_rotation = 45 } }]",
    );
    let pixels = project.render_linear("a.scene.toml --view direct");
    assert!(pixels[16 * 41 + 24][0] > 50.0 * pixels[24 * 41 + 24][0]);
}

fn specular_glossiness_replaces_its_fallback() {
    let old = edited(|gltf| {
        let map = texel(gltf, [51, 102, 153, 204]);
        gltf.require("KHR_materials_pbrSpecularGlossiness");
        gltf.material()["extensions"]["KHR_materials_pbrSpecularGlossiness"] = json!({
            "diffuseFactor": [0.5, 1, 1, 1], "diffuseTexture": { "index": 0 },
            "specularFactor": [1, 0.5, 1], "glossinessFactor": 0.75, "specularGlossinessTexture": map,
        });
    });
    let new = edited(|gltf| {
        let pbr = json!({ "baseColorFactor": [0.5, 1, 1, 1], "baseColorTexture": { "index": 0 }, "metallicFactor": 0, "roughnessFactor": 0.4 });
        let f0 = [0.0331, 0.5 * 0.1329, 0.3185].map(|f0| f0 / 0.04);
        *gltf.material() = json!({ "pbrMetallicRoughness": pbr, "extensions": { "KHR_materials_specular": { "specularColorFactor": f0 } } });
    });
    assert_same(&old.render(""), &new.render(""), &Gltf::quad().render(""), "the conversion");
}

/// The quad under a spot and a camera of its own.
fn staged() -> Gltf {
    edited(|gltf| {
        let light = json!({ "type": "spot", "intensity": 9, "spot": { "outerConeAngle": 0.5 } });
        gltf.json["extensions"]["KHR_lights_punctual"] = json!({ "lights": [light] });
        gltf.json["cameras"] = json!([{ "type": "perspective", "perspective": { "yfov": 0.8, "znear": 0.1 } }]);
        gltf.push(
            "nodes",
            json!({ "translation": [0, 0, 2], "extensions": { "KHR_lights_punctual": { "light": 0 } } }),
        );
        gltf.push("nodes", json!({ "translation": [0, 0, 3], "camera": 0 }));
        gltf.json["scenes"][0]["nodes"] = json!([0, 1, 2]);
        gltf.require("KHR_animation_pointer");
    })
}

/// Animates from nothing at time 0 to twice `value` at time 2.
fn with_pointer(pointer: &str, value: &[f32]) -> Gltf {
    let mut gltf = staged();
    let keys = Vec::from_iter(value.iter().map(|_| 0.0).chain(value.iter().map(|number| 2.0 * number)));
    let input = gltf.accessor(&[[0.0_f32], [2.0]], F32);
    let output = gltf.accessor(keys.as_chunks::<1>().0, F32);
    gltf.json["accessors"][output]["count"] = 2.into();
    gltf.json["accessors"][output]["type"] = ["SCALAR", "VEC2", "VEC3", "VEC4"][value.len() - 1].into();
    let target = json!({ "path": "pointer", "extensions": { "KHR_animation_pointer": { "pointer": pointer } } });
    gltf.json["animations"] = json!([{ "samplers": [{ "input": input, "output": output }], "channels": [{ "sampler": 0, "target": target }] }]);
    gltf
}

fn a_pointer_animates_like_an_edit_of_the_file() {
    let draw = |gltf: &Gltf| {
        let project = Project::new();
        gltf.write(&project);
        project.render("m.gltf --size 64x64 --time 1")
    };
    let at_rest = draw(&staged());
    let transform = "/materials/0/pbrMetallicRoughness/baseColorTexture/extensions/KHR_texture_transform";
    for (pointer, value) in [
        ("/nodes/0/translation", &[0.2, 0.1, 0.0][..]),
        ("/materials/0/pbrMetallicRoughness/baseColorFactor", &[0.5, 0.2, 0.4, 0.5]),
        ("/materials/0/emissiveFactor", &[0.1, 0.2, 0.3]),
        ("/materials/0/extensions/KHR_materials_clearcoat/clearcoatFactor", &[0.5]),
        (&format!("{transform}/offset"), &[0.25, 0.125]),
        (&format!("{transform}/rotation"), &[0.5]),
        ("/extensions/KHR_lights_punctual/lights/0/color", &[0.5, 0.1, 0.1]),
        ("/extensions/KHR_lights_punctual/lights/0/spot/outerConeAngle", &[0.25]),
        ("/cameras/0/perspective/yfov", &[0.5]),
    ] {
        let mut twin = staged();
        *place(&mut twin.json, pointer) = if let [number] = value { json!(number) } else { json!(value) };
        assert_same(&draw(&with_pointer(pointer, value)), &draw(&twin), &at_rest, pointer);
    }

    let mut blinking = with_pointer("/nodes/1/extensions/KHR_node_visibility/visible", &[0.0]);
    let output = blinking.accessor(&[[0_u8], [1]], U8);
    blinking.json["animations"][0]["samplers"][0]["output"] = output.into();
    blinking.json["animations"][0]["samplers"][0]["interpolation"] = "STEP".into();
    let mut dark = staged();
    dark.json["scenes"][0]["nodes"] = json!([0, 2]);
    assert_same(&draw(&blinking), &draw(&dark), &at_rest, "visibility");
}

fn bad_factors_and_pointers_are_named() {
    let factor = |path: &str, value: Value| edited(|gltf| *place(gltf.material(), path) = value);
    for (gltf, status, message) in [
        (
            factor("/extensions/KHR_materials_sheen/sheenColorFactor", json!([1, 1])),
            2,
            "sheenColorFactor has 2 numbers, not 3",
        ),
        (
            factor("/extensions/KHR_materials_ior/ior", json!("glass")),
            2,
            "material 0: extensions/KHR_materials_ior/ior",
        ),
        (factor("/extensions/KHR_materials_ior", json!(1.5)), 2, "`ior` is not an object"),
        (factor("/extensions/KHR_materials_clearcoat/clearcoatFactor", json!(5)), 0, "outside 0 to 1, and is clamped"),
        (with_pointer("/materials/1/emissiveFactor", &[1.0; 3]), 0, "/materials/1/emissiveFactor\" is not drawn"),
        (with_pointer("/materials/0/emissiveFactor", &[1.0]), 2, "channel 0"),
        (with_pointer("/cameras/0/perspective/yfov", &[4.0]), 2, "camera 0: its `yfov`"),
        (with_pointer("/materials/0/extras/glow", &[1.0]), 0, "/materials/0/extras/glow\" is not drawn"),
    ] {
        let project = Project::new();
        gltf.write(&project);
        project.expect(status, "render m.gltf --size 64x64 --time 1 --backend cpu -o a.png").says(&["m.gltf", message]);
    }
}
