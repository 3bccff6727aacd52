//! Invalid files with one sensible reading get that reading and one warning, which `--strict` makes an error.

use serde_json::json;

use crate::fixture::*;
use crate::image_files::jpeg;
use crate::project::{Project, assert_alike};

crate::tests! {
    Nothing invalid_materials_and_textures,
    Nothing invalid_vertices_and_buffers,
    Nothing invalid_scenes_and_cameras,
    Nothing a_name_in_another_encoding,
    Nothing a_sloppy_jpeg_is_read_and_a_short_one_is_not,
    Nothing vrm_files_and_metadata_need_no_warning,
    Nothing names_in_the_other_normal_form,
}

const RENDER: &str = "render m.gltf --size 8x8 --backend cpu -o a.png";

#[track_caller]
fn assert_repaired(project: &Project, path: &str) {
    let said = project.run(RENDER).stderr;
    assert!(said.matches("warning").count() == 1 && said.contains(&format!("m.gltf: {path}")), "{path}: {said}");
    project.expect(2, &format!("{RENDER} --strict")).says(&["m.gltf", path]);
}

/// Checks each invalid file against its valid twin, and the JSON path in its warning.
fn assert_each(cases: &[(&str, Change, Change)]) {
    for &(path, invalid, valid) in cases {
        let [invalid, valid] = [invalid, valid].map(|change| Gltf::quad_with(change).project());
        assert_alike(&invalid.render("m.gltf --size 64x64"), &valid.render("m.gltf --size 64x64 --strict"), path);
        assert_repaired(&invalid, path);
    }
}

fn factor(gltf: &mut Gltf, name: &str, value: serde_json::Value) {
    gltf.material()["pbrMetallicRoughness"][name] = value;
}

fn sampled(gltf: &mut Gltf, sampler: serde_json::Value) {
    gltf.attribute("TEXCOORD_0", &UVS.map(|uv| uv.map(|axis| 2.0 * axis)), F32);
    gltf.json["textures"][0]["sampler"] = gltf.push("samplers", sampler).into();
}

fn untextured(gltf: &mut Gltf) {
    factor(gltf, "baseColorTexture", json!(null));
}

fn invalid_materials_and_textures() {
    assert_each(&[
        ("materials[0].alphaMode", |gltf| gltf.material()["alphaMode"] = "".into(), unchanged),
        (
            "materials[0].alphaMode",
            |gltf| gltf.material()["alphaMode"] = "mask".into(),
            |gltf| gltf.material()["alphaMode"] = "MASK".into(),
        ),
        ("materials[0].doubleSided", |gltf| gltf.material()["doubleSided"] = 0.into(), unchanged),
        (
            "materials[0].pbrMetallicRoughness.baseColorFactor",
            |gltf| factor(gltf, "baseColorFactor", json!([1, 0.5, 0])),
            |gltf| factor(gltf, "baseColorFactor", json!([1, 0.5, 0, 1])),
        ),
        (
            "materials[0].pbrMetallicRoughness.metallicFactor",
            |gltf| factor(gltf, "metallicFactor", json!("0.3")),
            unchanged,
        ),
        (
            "materials[0].pbrMetallicRoughness.baseColorTexture",
            |gltf| factor(gltf, "baseColorTexture", json!({ "index": -1 })),
            untextured,
        ),
        ("textures[0].source", |gltf| gltf.json["textures"][0] = json!({}), untextured),
        ("textures[0].sampler", |gltf| gltf.json["textures"][0]["sampler"] = (-1).into(), unchanged),
        ("textures[0].sampler", |gltf| gltf.json["textures"][0]["sampler"] = 0.into(), unchanged),
        (
            "textures[0]: its fallback",
            |gltf| {
                gltf.json["textures"][0]["extensions"]["MSFT_texture_dds"]["source"] =
                    gltf.push("images", json!({ "uri": "gone.dds" })).into()
            },
            unchanged,
        ),
        (
            "samplers[0].magFilter",
            |gltf| sampled(gltf, json!({ "magFilter": 9986 })),
            |gltf| sampled(gltf, json!({ "magFilter": 9728 })),
        ),
        ("samplers[0].minFilter", |gltf| sampled(gltf, json!({ "minFilter": 0 })), |gltf| sampled(gltf, json!({}))),
        (
            "samplers[0].wrapS",
            |gltf| sampled(gltf, json!({ "wrapS": 10496 })),
            |gltf| sampled(gltf, json!({ "wrapS": 33071 })),
        ),
    ]);
}

fn invalid_vertices_and_buffers() {
    assert_each(&[
        (
            "meshes[0].primitives[0].attributes.TEXCOORD_0",
            |gltf| _ = gltf.attribute("TEXCOORD_0", &UVS.map(|[u, v]| [u, v, 9.0]), F32),
            unchanged,
        ),
        (
            "meshes[0].primitives[0].attributes.NORMAL",
            |gltf| _ = gltf.attribute("NORMAL", &NORMALS.repeat(2), F32),
            unchanged,
        ),
        (
            "meshes[0].primitives[0].attributes.COLOR_0",
            |gltf| _ = gltf.attribute("COLOR_0", &[[255_u8; 4]; 4], U8),
            unchanged,
        ),
        (
            "meshes[0].primitives[0].attributes.TANGENT",
            |gltf| {
                gltf.lean_normals();
                gltf.attribute("TANGENT", &[[1.0_f32, 0.0, 0.0]; 4], F32);
            },
            Gltf::lean_normals,
        ),
        (
            "meshes[0].primitives[0].attributes.TANGENT",
            |gltf| {
                gltf.lean_normals();
                gltf.attribute("TANGENT", &[[0.0_f32; 4]; 4], F32);
            },
            Gltf::lean_normals,
        ),
        (
            "meshes[0].primitives[0].attributes.WEIGHTS_0",
            |gltf| {
                gltf.skin(&[json!({ "scale": [1, 0.1, 1] }), json!({})], 0);
                gltf.attribute("JOINTS_0", &[[0_u8, 1, 0, 0]; 4], U8);
                gltf.attribute("WEIGHTS_0", &[[f32::NAN, 1.0, 0.0, 0.0]; 4], F32);
            },
            unchanged,
        ),
        ("bufferViews[3].byteLength", |gltf| gltf.json["bufferViews"][3]["byteLength"] = 999.into(), unchanged),
        ("accessors[4].componentType", |gltf| gltf.indices(&[0_i32, 1, 2, 2, 1, 3], 5124), unchanged),
        ("accessors[4].componentType", |gltf| gltf.indices(&[0.0_f32, 1.0, 2.0, 2.0, 1.0, 3.0], F32), unchanged),
        (
            "buffers[0].byteLength",
            |gltf| gltf.json["buffers"] = json!([{ "uri": "m.bin", "byteLength": 9999 }]),
            unchanged,
        ),
    ]);
}

/// Puts the quad under a parent that turns it, and lists these roots.
fn under_parent(gltf: &mut Gltf, roots: &[usize]) {
    gltf.push("nodes", json!({ "children": [0], "rotation": [0, 0, 0.6, 0.8] }));
    gltf.json["scenes"][0]["nodes"] = roots.into();
}

fn seen_with(gltf: &mut Gltf, perspective: serde_json::Value) {
    gltf.push("cameras", json!({ "type": "perspective", "perspective": perspective }));
    gltf.root(json!({ "camera": 0, "translation": [0, 0, 3] }));
}

fn invalid_scenes_and_cameras() {
    assert_each(&[
        ("scenes[0].nodes[0]", |gltf| under_parent(gltf, &[0]), unchanged),
        ("scenes[0].nodes[0]", |gltf| under_parent(gltf, &[0, 1]), |gltf| under_parent(gltf, &[1])),
        ("scenes[0].nodes", |gltf| gltf.json["scenes"][0]["nodes"] = json!([0, 0]), unchanged),
        ("scene", |gltf| gltf.json["scene"] = 1.into(), unchanged),
        (
            "nodes[0].camera (and 1 more)",
            |gltf| gltf.json["nodes"][0] = json!({ "mesh": 0, "skin": -1, "camera": -1 }),
            unchanged,
        ),
        (
            "cameras[0].perspective.zfar (and 1 more)",
            |gltf| seen_with(gltf, json!({ "yfov": 0.8, "znear": 0, "zfar": 0 })),
            |gltf| seen_with(gltf, json!({ "yfov": 0.8, "znear": 0.1 })),
        ),
    ]);
}

fn a_name_in_another_encoding() {
    let project = Gltf::quad_with(|gltf| gltf.json["nodes"][0]["name"] = "T?r".into()).project();
    let latin1 = project.read("m.gltf").into_iter().map(|byte| if byte == b'?' { 0xFC } else { byte });
    project.write("m.gltf", Vec::from_iter(latin1));
    assert_repaired(&project, "nodes[0].name");
}

fn a_sloppy_jpeg_is_read_and_a_short_one_is_not() {
    // Its one DC code is made to stand for 7 bits, which brighten the block beyond the grey that a decoder makes up.
    let mut clean = jpeg(0xFE, b"");
    let table = clean.windows(2).position(|marker| marker == [0xFF, 0xC4]).unwrap();
    clean[table + 21] = 7;
    clean.splice(clean.len() - 3..clean.len() - 2, [0x7E, 0x7F]);
    let with_image = |bytes: &[u8]| Gltf::quad_with(|gltf| gltf.image("t.jpg", bytes.into()));
    let with_stray_bytes = [&clean[..6], &[7; 8], &clean[6..]].concat();
    let without_end_marker = &clean[..clean.len() - 2];
    for sloppy in [&with_stray_bytes, without_end_marker].map(with_image) {
        assert_eq!(sloppy.render(""), with_image(&clean).render("--strict"));
        assert_repaired(&sloppy.project(), "images[0]");
    }
    for whole in [&clean, &with_stray_bytes] {
        with_image(&whole[..whole.len() - 4]).project().expect(2, RENDER).says(&["t.jpg", "JPEG"]);
    }
}

fn vrm_files_and_metadata_need_no_warning() {
    for extension in ["KHR_xmp_json_ld", "CESIUM_RTC", "VRMC_vrm"] {
        let gltf = Gltf::quad_with(|gltf| gltf.require(extension));
        let project = gltf.project();
        project.write("m.VRM", gltf.glb());
        assert!(!project.run("render m.VRM --size 8x8 --backend cpu -o a.png --strict").stderr.contains("warning"));
        assert_eq!(project.render(&format!("m.VRM {VIEW}")), Gltf::quad().render(""));
    }
}

fn names_in_the_other_normal_form() {
    for [stored, named] in [["\u{e9}", "e\u{301}"], ["e\u{301}", "\u{e9}"]] {
        let renamed = |gltf: &mut Gltf| {
            gltf.files[0].0 = format!("{stored}/{stored}.png");
            gltf.json["images"][0]["uri"] = format!("{named}/{named}.png").into();
            gltf.json["scenes"] = json!([{}, { "name": stored, "nodes": [0] }]);
        };
        assert_twins(&format!("--strict --set object.scene={named}"), renamed, unchanged);
    }
}
