//! What a picture does not use cannot stop it, and is refused once it is used.

use serde_json::json;

use crate::fixture::*;
use crate::project::assert_alike;

crate::tests! {
    Nothing a_broken_item_stops_only_the_picture_that_uses_it,
    Nothing what_nothing_refers_to_may_be_anything,
    Nothing unused_vertices_and_joints_change_no_pixel,
}

/// No camera is given, so that the picture also shows the bounds.
const FITTED: &str = "m.gltf --size 64x64";

fn a_broken_item_stops_only_the_picture_that_uses_it() {
    let cases: [(Change, &str, &str); 9] = [
        (
            |gltf| {
                gltf.json["extensions"]["KHR_materials_variants"]["variants"] = json!([{ "name": "v" }]);
                let material = gltf.push("materials", json!({ "normalTexture": { "index": 0, "texCoord": 1 } }));
                gltf.primitive()["attributes"]["TEXCOORD_1"] = 98.into();
                gltf.primitive()["extensions"]["KHR_materials_variants"]["mappings"] =
                    json!([{ "material": material, "variants": [0] }]);
            },
            "--set object.variant=v",
            "accessor 98",
        ),
        (
            |gltf| {
                gltf.root(json!({ "translation": [null, 0, 0], "children": [2] }));
                gltf.push("nodes", json!({ "mesh": 0, "extensions": { "KHR_node_visibility": { "visible": false } } }));
                gltf.animate("show", "/nodes/2/extensions/KHR_node_visibility/visible", [[0.0], [1.0]]);
            },
            "--time 1",
            "node 2: its transform",
        ),
        (|gltf| gltf.animate("a", "/nodes/0/scale", [[f32::NAN; 3]; 2]), "--time 1", "animation 0"),
        (|gltf| _ = gltf.push("scenes", json!({ "nodes": [9] })), "--set object.scene=1", "node 9"),
        (|gltf| _ = gltf.push("scenes", json!({ "nodes": "all" })), "--set object.scene=1", "scenes[1].nodes"),
        (
            |gltf| {
                gltf.json["extensions"]["KHR_materials_variants"]["variants"] = json!([{ "name": "v" }]);
                let image = gltf.push("images", json!({ "uri": "gone.png" }));
                let texture = gltf.push("textures", json!({ "source": image }));
                let material = gltf.push("materials", json!({ "occlusionTexture": { "index": texture } }));
                gltf.primitive()["extensions"]["KHR_materials_variants"]["mappings"] =
                    json!([{ "material": material, "variants": [0] }]);
            },
            "--set object.variant=v",
            "gone.png",
        ),
        (
            |gltf| {
                gltf.root(json!({ "mesh": 7, "extensions": { "KHR_node_visibility": { "visible": false } } }));
                gltf.animate("show", "/nodes/1/extensions/KHR_node_visibility/visible", [[0.0], [1.0]]);
            },
            "--time 1",
            "mesh 7",
        ),
        (
            |gltf| {
                gltf.primitive()["targets"] = json!([{ "POSITION": 99 }]);
                gltf.animate("swell", "/nodes/0/weights", [[0.0], [1.0]]);
            },
            "--time 1",
            "accessor 99",
        ),
        (
            |gltf| {
                gltf.attribute("JOINTS_0", &[[0_u8; 4]; 4], U8);
                gltf.push("skins", json!({ "joints": [0] }));
                let skinned = gltf.push("nodes", json!({ "mesh": 0, "skin": 0 }));
                gltf.push("scenes", json!({ "nodes": [skinned] }));
            },
            "--set object.scene=1",
            "WEIGHTS_0",
        ),
    ];
    let plain = Gltf::quad().project().render(FITTED);
    for (damage, flags, cause) in cases {
        let project = Gltf::quad_with(damage).project();
        assert_eq!(project.render(&format!("{FITTED} --strict")), plain, "{cause}");
        project.expect(2, &format!("render {FITTED} {flags} --backend cpu -o a.png")).says(&["m.gltf", cause]);
    }

    let project = Gltf::quad_with(|gltf| {
        gltf.json["cameras"] =
            json!([{ "type": "perspective", "perspective": { "yfov": 1, "znear": 1 } }, { "name": "spare" }]);
        gltf.root(json!({ "camera": 0, "translation": [0, 0, 3] }));
        gltf.root(json!({ "camera": 1 }));
    })
    .project();
    project.run(&format!("render {FITTED} --backend cpu -o a.png")).says(&["unused, and broken: camera 1"]);
    project.write("a.scene.toml", "camera.from_model = 'spare'\nobject = [{ model = 'm.gltf' }]");
    project.expect(2, "render a.scene.toml --backend cpu -o a.png").says(&["m.gltf: camera 1"]);
    project.replace("m.gltf", "\"yfov\":1", "\"yfov\":0");
    project.write("a.scene.toml", "object = [{ model = 'm.gltf' }]");
    project.expect(2, "render a.scene.toml --backend cpu -o a.png").says(&["a.scene.toml: m.gltf: camera 0"]);
}

fn what_nothing_refers_to_may_be_anything() {
    let littered = Gltf::quad_with(|gltf| {
        let lists = "accessors animations bufferViews cameras images materials meshes nodes samplers skins textures";
        lists.split(' ').for_each(|list| _ = gltf.push(list, "junk".into()));
        gltf.json["buffers"] = json!([null, { "uri": "gone.bin", "byteLength": 4 }]);
        gltf.json["extensions"]["KHR_lights_punctual"]["lights"] = json!([{ "type": "laser" }]);
        gltf.push("meshes", json!({ "primitives": [{ "attributes": { "POSITION": 99 } }] }));
        let image = gltf.push("images", json!({ "uri": "gone.png" }));
        gltf.material()["emissiveTexture"]["index"] = gltf.push("textures", json!({ "source": image })).into();
        gltf.push("nodes", json!({ "children": [3] }));
        gltf.push("nodes", json!({ "children": [2, 99] }));
    });
    assert_eq!(littered.project().render(FITTED), Gltf::quad().project().render(FITTED));
}

fn unused_vertices_and_joints_change_no_pixel() {
    let plain = Gltf::quad().project().render(FITTED);
    for stray in [1e30, f32::NAN] {
        let padded = Gltf::quad_with(|gltf| {
            gltf.attribute("POSITION", &[&[[stray; 3]], &POSITIONS[..]].concat(), F32);
            gltf.attribute("NORMAL", &[&[[stray; 3]], &NORMALS[..]].concat(), F32);
            gltf.attribute("TEXCOORD_0", &[&[[stray; 2]], &UVS[..]].concat(), F32);
            gltf.indices(&[1_u8, 2, 3, 3, 2, 4], U8);
        });
        assert_eq!(padded.project().render(&format!("{FITTED} --strict")), plain);
    }
    let skins: [Change; 6] = [
        |gltf| {
            gltf.skin(&[json!({}), json!({ "scale": [null, 1, 1] }), json!({})], 0);
            gltf.json["skins"][0]["joints"][2] = (-1).into();
            gltf.json["skins"][0]["inverseBindMatrices"] =
                gltf.accessor(&[glam::Mat4::IDENTITY.to_cols_array()], F32).into();
        },
        |gltf| {
            gltf.skin(&[json!({})], 0);
            gltf.json["scenes"][0]["nodes"] = json!([0]);
            gltf.push("nodes", json!({ "children": [99] }));
        },
        |gltf| gltf.skin(&[json!({ "scale": [-1, 1, 1] }), json!({})], 1),
        |gltf| gltf.skin(&[json!({ "translation": [1e9, 0, 0] }), json!({})], 1),
        |gltf| {
            gltf.skin(&[json!({}), json!({})], 1);
            let matrices = [[f32::NAN; 16], glam::Mat4::IDENTITY.to_cols_array()];
            gltf.json["skins"][0]["inverseBindMatrices"] = gltf.accessor(&matrices, F32).into();
        },
        |gltf| {
            gltf.skin(&[json!({})], 0);
            gltf.attribute("JOINTS_0", &[[0_u8, 255, 255, 255]; 4], U8);
        },
    ];
    for (index, skin) in skins.into_iter().enumerate() {
        assert_alike(&Gltf::quad_with(skin).project().render(FITTED), &plain, &format!("skin {index}"));
    }
}
