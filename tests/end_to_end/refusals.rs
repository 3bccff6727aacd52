//! Models that must be refused, each with its cause.

use serde_json::json;

use crate::fixture::*;
use crate::project::Project;

crate::tests! {
    Nothing broken_models_are_refused_with_their_cause,
    Nothing files_that_are_not_models_are_refused,
    Nothing a_scene_file_from_windows_is_the_same_scene,
}

const RENDER: &str = "--size 8x8 --backend cpu -o a.png";

fn broken_models_are_refused_with_their_cause() {
    let faults: [(Change, &str); 17] = [
        (|gltf| gltf.json["buffers"] = json!([{ "uri": "gone.bin", "byteLength": 4 }]), "gone.bin: cannot be read"),
        (
            |gltf| {
                gltf.json["buffers"] = json!([{ "uri": "m.bin", "byteLength": gltf.bin.len() }]);
                gltf.bin.truncate(60);
            },
            "m.bin: it is cut short",
        ),
        (|gltf| gltf.json["nodes"] = json!([{ "children": [1, 2] }, { "children": [2] }, {}]), "more than one parent"),
        (|gltf| gltf.material()["alphaMode"] = "GLASS".into(), "not an alpha mode"),
        (|gltf| gltf.json["images"][0]["uri"] = "gone.png".into(), "gone.png: cannot be read"),
        (|gltf| gltf.json["images"][0]["uri"] = "https://example.invalid/t.png".into(), "only files and `data:` URIs"),
        (|gltf| gltf.json["images"][0]["uri"] = ".".into(), "not a regular file"),
        (|gltf| gltf.files[0].1.truncate(60), "t.png: cannot be decoded as PNG"),
        (
            |gltf| gltf.image("t.ktx2", crate::images::ktx2([43, 99_999, 99_999, 0, 1, 0], true, b"rd", &[0])),
            "limit of 16384",
        ),
        (|gltf| gltf.json["nodes"] = json!([{ "children": [1] }, { "children": [0] }]), "cycle"),
        (|gltf| gltf.json["nodes"][0]["mesh"] = 7.into(), "mesh 7"),
        (|gltf| gltf.json["nodes"][0]["scale"] = "big".into(), "nodes[0].scale"),
        (|gltf| gltf.indices(&[0_u8, 1, 4], U8), "index 4 is past"),
        (
            |gltf| {
                gltf.json["accessors"][0] = json!({ "componentType": F32, "type": "VEC3", "count": 4_000_000_000_u64 })
            },
            "past the limit",
        ),
        (|gltf| _ = gltf.attribute("POSITION", &[[f32::NAN; 3]; 4], F32), "NaN"),
        (|gltf| gltf.json["asset"]["version"] = "1.0".into(), "version 1.0"),
        (|gltf| gltf.require("MADE_up"), "MADE_up"),
    ];
    for (damage, cause) in faults {
        let project = Project::new();
        let mut gltf = Gltf::quad();
        damage(&mut gltf);
        gltf.write(&project);
        project.expect(2, &format!("render m.gltf {RENDER}")).says(&["m.gltf", cause]);
    }

    let project = Project::new();
    let mut gltf = Gltf::quad();
    gltf.files[0].0 = "Maps/T.PNG".into();
    gltf.json["images"][0]["uri"] = "maps/t.png".into();
    gltf.write(&project);
    let is_case_sensitive = !project.path("maps").exists();
    project
        .expect(if is_case_sensitive { 2 } else { 0 }, &format!("render m.gltf {RENDER}"))
        .says(if is_case_sensitive { &["Maps/T.PNG"] } else { &[] });
}

fn files_that_are_not_models_are_refused() {
    let project = Project::new();
    let glb = Gltf::quad().glb();
    for (bytes, cause) in [
        (&glb[..glb.len() / 2], "cut short"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"", "neither"),
    ] {
        project.write("m.glb", bytes);
        project.expect(2, &format!("render m.glb {RENDER}")).says(&["m.glb", cause]);
    }
}

fn a_scene_file_from_windows_is_the_same_scene() {
    let project = Project::with_scene(
        "image.size = [32, 32]\n[[object]]\nshape = 'box'\nscale = 1.0\nmaterial.base_color_texture = 'maps/t.png'\n",
    );
    project.write("maps/t.png", encode(&swatch(12, 8), image::ImageFormat::Png));
    let windows = |path: &str| {
        format!(
            "\u{feff}image.size = [32.0, 32]\r\n[[object]]\r\nshape = 'box'\r\nscale = 1\r\nmaterial.base_color_texture = {path}\r\n"
        )
    };
    for path in [r"'maps\t.png'", r#""maps\\t.png""#] {
        project.write("b.scene.toml", windows(path));
        assert_eq!(project.render("b.scene.toml"), project.render("a.scene.toml"));
    }
    project.write("b.scene.toml", windows(r#""maps\t.png""#));
    project.expect(2, &format!("render b.scene.toml {RENDER}")).says(&["b.scene.toml:5", "backslash"]);
}
