//! Seeded faults in the inputs: each must be caught, with the right cause, material and kind.

use golden::Golden;
use serde_json::{Value, json};

use crate::project::Project;

crate::tests! {
    Nothing faults_in_a_model_name_the_file_the_material_and_the_kind,
    Nothing faults_in_a_texture_name_the_file_and_the_material,
    Nothing faults_in_the_scene_name_the_setting,
    Nothing other_pixels_from_the_same_inputs_are_the_renderer_s_change,
    Gpu another_adapter_alone_is_no_failure,
    Nothing the_shares_of_a_change_add_up_to_the_whole,
}

fn blessed() -> Project {
    let project = Project::still_life();
    project.run("bless");
    project
}

/// `material` and `kind` are empty where several answers are right.
#[track_caller]
fn assert_verdict(project: &Project, flags: &str, [input, material, kind]: [&str; 3], fault: &str) {
    let run = project.expect(1, &format!("test --backend cpu --json {flags}"));
    let case = &run.json()["cases"][0];
    let context = format!("{fault}\n{}", run.stderr);
    let verdict = &case["verdict"];
    assert_eq!([&verdict["cause"], &case["changes"][0]["name"]], ["input_changed", input], "{context}");
    assert!(material.is_empty() || verdict["owners"][0]["material"] == material, "{context}");
    assert!(kind.is_empty() || verdict["kinds"][0] == kind, "{context}");
}

fn faults_in_a_model_name_the_file_the_material_and_the_kind() {
    let project = blessed();
    let sound: Value = serde_json::from_slice(&project.read("still_life.gltf")).unwrap();
    let faults = [
        ("materials/1/pbrMetallicRoughness/baseColorFactor/0", json!(0.54), "clay", "colour"),
        ("materials/1/pbrMetallicRoughness/baseColorFactor", json!([0.57, 0.1425, 0.076, 1]), "clay", "brightness"),
        ("materials/1/pbrMetallicRoughness/metallicFactor", json!(0.05), "clay", ""),
        ("materials/2/pbrMetallicRoughness/roughnessFactor", json!(0.35), "steel", "local_detail"),
        ("materials/3/emissiveFactor", json!([0.665, 0.4275, 0.095]), "lamp", "brightness"),
        ("materials/4/pbrMetallicRoughness/baseColorFactor/3", json!(0.48), "glass", ""),
        ("materials/5/pbrMetallicRoughness/baseColorFactor/1", json!(0.9), "lattice", "colour"),
        ("materials/0/pbrMetallicRoughness/baseColorTexture/index", json!(1), "tiles", ""),
        ("materials/0/occlusionTexture", json!({ "index": 1, "strength": 0.5 }), "tiles", ""),
        ("materials/0/normalTexture", json!({ "index": 2, "scale": 0.8 }), "tiles", "local_detail"),
        ("nodes/4/translation/1", json!(0.85), "glass", "silhouette"),
        ("nodes/3/scale", json!([0.42, 0.42, 0.42]), "lamp", "silhouette"),
    ];
    for (pointer, value, material, kind) in faults {
        let mut model = sound.clone();
        *model.pointer_mut(&format!("/{pointer}")).unwrap() = value;
        project.write("still_life.gltf", model.to_string());
        assert_verdict(&project, "", ["still_life.gltf", material, kind], pointer);
    }
}

fn faults_in_a_texture_name_the_file_and_the_material() {
    let project = blessed();
    type Fault = fn(&mut image::Rgba<u8>);
    let faults: [(&str, Fault, &str, &str); 4] = [
        ("tiles_normal.png", |texel| texel[1] = 255 - texel[1], "tiles", "local_detail"),
        ("tiles.png", |texel| texel.0.swap(0, 2), "tiles", ""),
        ("tiles_orm.png", |texel| texel[1] = texel[1].saturating_add(13), "tiles", ""),
        ("lattice.png", |texel| texel[3] = texel[3].saturating_add(40), "lattice", "silhouette"),
    ];
    for (file, fault, material, kind) in faults {
        let mut texture = image::open(project.path(file)).unwrap().into_rgba8();
        texture.pixels_mut().for_each(fault);
        texture.save(project.path(file)).unwrap();
        assert_verdict(&project, "", [file, material, kind], file);
        project.copy_asset(file);
    }
}

fn faults_in_the_scene_name_the_setting() {
    let project = blessed();
    for (key, value, material, kind) in [
        ("light.0.intensity", "1.485", "tiles", "brightness"),
        ("light.0.color", "[1,0.95,0.9]", "tiles", "colour"),
        ("environment.intensity", "0.42", "tiles", "brightness"),
        ("image.exposure", "0.1", "tiles", "brightness"),
        ("shadows.enabled", "false", "tiles", "shadow"),
        ("shadows.map_size", "128", "tiles", "shadow"),
        ("image.samples", "1", "", "silhouette"),
        ("image.anisotropy", "8", "tiles", "local_detail"),
    ] {
        assert_verdict(&project, &format!("--set {key}={value}"), [key, material, kind], key);
    }
}

fn other_pixels_from_the_same_inputs_are_the_renderer_s_change() {
    let project = blessed();
    let golden = "goldens/a.png";
    let record = Golden::read(&project.path(golden)).unwrap().unwrap().record.unwrap();
    project.replace("still_life.gltf", r#""roughnessFactor": 0.3"#, r#""roughnessFactor": 0.2"#);
    let other = project.render("a.scene.toml");
    Golden::write(&project.path(golden), &diptych::Picture::from_rgba8([192, 128], &other), &record).unwrap();
    project.copy_asset("still_life.gltf");
    let run = project.expect(1, "test --backend cpu --json");
    run.says(&["the renderer changed", "where: 96% of the change: still_life.gltf, material steel"]);
    let traced = project.obey(&format!("{} --backend cpu", run.json()["cases"][0]["probe"].as_str().unwrap()).into());
    traced.prints(&["steel"]);

    other.save(project.path(golden)).unwrap();
    project.expect(1, "test --backend cpu").says(&["the cause is unknown", "material steel"]);
}

fn another_adapter_alone_is_no_failure() {
    let project = blessed();
    for adapter in project.json("info")["adapters"].as_array().unwrap() {
        assert_eq!(project.json(&format!("test --backend both --adapter {}", adapter["name"]))["passed"], 1);
    }
}

fn the_shares_of_a_change_add_up_to_the_whole() {
    let pane = "[[object]]\nshape = 'box'\nscale = 1.2\nmaterial.base_color = [1, 0, 0, 0.5]";
    let project = Project::with_scene(&format!("{}{pane}", crate::project::BALL));
    project.run("bless");
    let report = project.expect(1, "test --backend cpu --exposure 1 --json").json();
    let owners = report["cases"][0]["verdict"]["owners"].as_array().unwrap();
    let sum: f64 = owners.iter().map(|owner| owner["share"].as_f64().unwrap()).sum();
    assert!((sum - 1.0).abs() < 1e-9, "{owners:?}");
}
