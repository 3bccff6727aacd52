//! A model with a back, two material variants, an animation and a camera, and changes that its front does not show.

use serde_json::{Value, json};

use crate::fixture::{Change, F32, Gltf};

/// The quad, which is seen only from the front, and a copy that faces backwards with the material `sole`.
pub fn shoe() -> Gltf {
    Gltf::quad_with(|gltf| {
        gltf.material()["name"] = "upper".into();
        for name in ["sole", "suede"] {
            gltf.push("materials", json!({ "name": name, "pbrMetallicRoughness": { "roughnessFactor": 0.4 } }));
        }
        let mut back = gltf.json["meshes"][0].clone();
        back["primitives"][0]["material"] = 1.into();
        let mesh = gltf.push("meshes", back);
        gltf.root(json!({ "mesh": mesh, "rotation": [0, 1, 0, 0], "translation": [0, 0, -0.6] }));
        let mappings = [json!({ "material": 0, "variants": [0] }), json!({ "material": 2, "variants": [1] })];
        gltf.primitive()["extensions"] = json!({ "KHR_materials_variants": { "mappings": mappings } });
        gltf.json["extensions"] =
            json!({ "KHR_materials_variants": { "variants": [{ "name": "Day" }, { "name": "Night" }] } });
        gltf.json["extensionsUsed"] = json!(["KHR_materials_variants"]);
        gltf.animate("Walk", "/nodes/0/translation", [[0.0; 3], [0.5, 0.0, 0.0]]);
        gltf.push(
            "cameras",
            json!({ "name": "Hero", "type": "perspective", "perspective": { "yfov": 0.8, "znear": 0.1 } }),
        );
        gltf.root(json!({ "camera": 0, "translation": [0, 0, 3] }));
    })
}

pub fn shoe_with(change: impl FnOnce(&mut Gltf)) -> Gltf {
    let mut gltf = shoe();
    change(&mut gltf);
    gltf
}

pub fn roughness(gltf: &mut Gltf, material: usize) -> &mut Value {
    &mut gltf.json["materials"][material]["pbrMetallicRoughness"]["roughnessFactor"]
}

/// Each change, and what a verdict must say of it.
pub const HIDDEN_CHANGES: [(Change, &[&str]); 6] = [
    (|gltf| *roughness(gltf, 1) = 0.6.into(), &["material `sole`: roughness 0.4 → 0.6", "from the back"]),
    (
        |gltf| *roughness(gltf, 2) = 1.into(),
        &["material `suede`: roughness 0.4 → 1", "variant `Night`, from the front"],
    ),
    (|gltf| gltf.json["animations"] = json!([]), &["animation `Walk` is gone"]),
    (
        |gltf| {
            gltf.json["animations"] = json!([]);
            gltf.animate("Walk", "/nodes/0/translation", [[0.0; 3], [0.0, 0.5, 0.0]]);
        },
        &["animation `Walk`, moment 1 of 3"],
    ),
    (
        |gltf| gltf.json["animations"][0]["samplers"][0]["input"] = gltf.accessor(&[[0.0_f32], [2.0]], F32).into(),
        &["animation `Walk`: length 1.00 s → 2.00 s", "has another length"],
    ),
    (
        |gltf| gltf.json["extensions"]["KHR_materials_variants"]["variants"][1]["name"] = "Dusk".into(),
        &["variant `Night` is gone", "variant `Dusk` is new"],
    ),
];
