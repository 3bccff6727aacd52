//! What a golden stores beside its pixels, none of which may hide a change.

use serde_json::json;

use crate::fixture::Gltf;
use crate::project::{BALL, Project};

crate::tests! {
    Nothing a_blank_picture_is_no_golden_unless_it_is_meant,
    Nothing a_model_that_its_own_sun_burns_out_is_metered,
    Nothing an_automatic_exposure_is_stored_too,
    Nothing a_stored_camera_hides_no_edit_of_its_target,
    Nothing a_stored_override_hides_no_edit_of_its_key,
    Nothing a_stripped_golden_passes_only_if_nothing_was_fitted,
    Nothing a_camera_that_crops_the_scene_comes_with_a_hint,
    Nothing bless_records_harmless_changes_so_that_none_is_blamed_later,
}

const TEST: &str = "test --backend cpu --json";

fn a_blank_picture_is_no_golden_unless_it_is_meant() {
    let away = "camera = { position = [0, 0, 3], target = [0, 0, 9] }";
    for (scene, cause) in [
        ("image.size = [8, 8]".into(), "nothing to draw"),
        (format!("{away}\n{BALL}"), "sees none of its objects"),
        (
            format!("{away}\nenvironment = {{ preset = 'studio', show_skybox = true }}\n{BALL}"),
            "sees none of its objects",
        ),
        (format!("{away}\nimage.view = 'normal'\n{BALL}"), "sees none of its objects"),
        (format!("environment.intensity = 0\n{}", BALL.replace("= 2", "= 0")), "may lack a light"),
    ] {
        let project = Project::with_scene(&scene);
        project.expect(1, "bless").says(&["blank", cause, "`image.allow_blank = true`"]);
        project.expect(1, TEST);
        project.expect(1, "bless --from diptych-out").says(&[cause]);
        assert!(!project.path("goldens").exists());

        project.write("a.scene.toml", format!("image.allow_blank = true\n{scene}"));
        project.run("bless");
        project.run(TEST);
        project.write("a.scene.toml", scene);
        project.expect(1, TEST).says(&[cause]);
    }
    // A sky is something to check, and so is a value that is zero everywhere.
    Project::with_scene("image.size = [8, 8]\nenvironment = { preset = 'studio', show_skybox = true }").run("bless");
    Project::with_scene(BALL).run("bless --view metallic");
}

fn a_model_that_its_own_sun_burns_out_is_metered() {
    let model = |red: f64, lux: f64| {
        let mut gltf = Gltf::quad();
        gltf.material()["pbrMetallicRoughness"] = json!({ "baseColorFactor": [red, 0.5, 0.5, 1], "metallicFactor": 0 });
        gltf.json["extensions"] =
            json!({ "KHR_lights_punctual": { "lights": [{ "type": "directional", "intensity": lux }] } });
        gltf.json["nodes"][0]["extensions"] = json!({ "KHR_lights_punctual": { "light": 0 } });
        gltf.glb()
    };
    let project = Project::new();
    project.write("diptych.toml", "models = ['*.glb']\nimage.size = [32, 32]");
    project.write("m.glb", model(0.5, 1e5));
    project.expect(1, TEST);
    project.run("bless --from diptych-out");
    project.run(TEST);
    assert!(
        project.render("m.glb --as-blessed") == image::open(project.path("goldens/m.glb.png")).unwrap().into_rgba8()
    );
    for (red, lux) in [(0.45, 1e5), (0.5, 2e5)] {
        project.write("m.glb", model(red, lux));
        project.expect(1, TEST).says(&["m.glb has changed"]);
    }
    project.write("m.glb", model(0.5, 1.0));
    project.run("bless --reframe");
    assert!(project.json("info goldens/m.glb.png")["golden"]["exposure"].is_null());
}

fn an_automatic_exposure_is_stored_too() {
    let project = Project::with_scene(&format!("image.exposure = 'auto'\nenvironment.intensity = 0\n{BALL}"));
    project.run("bless");
    let before = project.render("a.scene.toml");
    project.replace("a.scene.toml", "= 2", "= 4");
    assert!(project.render("a.scene.toml") == before);
    project.expect(1, TEST).says(&["light.0.intensity was 2, is 4"]);
}

fn a_stored_camera_hides_no_edit_of_its_target() {
    let project = Project::with_scene(BALL);
    project.run("bless");
    for camera in ["camera.target = [0, 0.3, 0]", "camera.target = [0.3, 0, 0]", ""] {
        project.write("a.scene.toml", format!("{camera}\n{BALL}"));
        project.expect(1, TEST).says(&["camera.target was"]);
        project.run("bless");
        project.run(TEST);
        assert!(project.render("a.scene.toml") == image::open(project.path("goldens/a.png")).unwrap().into_rgba8());
    }
}

fn a_stored_override_hides_no_edit_of_its_key() {
    for (flags, old, new) in [
        ("--set light.intensity=3", "intensity = 2", "intensity = 1"),
        ("--exposure 1", "image.size", "image.exposure = -1\nimage.size"),
        ("--set light=[{intensity=3}]", "intensity = 2", "intensity = 2, color = [1, 0, 0]"),
        ("--set camera.fov=30", "image.size", "camera.height = 5\nimage.size"),
    ] {
        for is_of_revision_1 in [false, true] {
            let project = Project::with_scene(BALL);
            project.run(&format!("bless {flags}"));
            if is_of_revision_1 {
                project.edit_record("goldens/a.png", |record| record.overridden.clear());
            }
            project.run(TEST);
            project.replace("a.scene.toml", old, new);
            assert_eq!(project.expect(1, TEST).json()["cases"][0]["verdict"]["cause"], "input_changed", "{flags}");
            project.run("bless").says(&["its stored override is dropped"]);
            project.run(TEST);
        }
    }
}

fn a_stripped_golden_passes_only_if_nothing_was_fitted() {
    let project = Project::with_scene(BALL);
    project.write("b.scene.toml", format!("camera.position = [0, 1, 2]\n{BALL}"));
    project.run("bless");
    ["goldens/a.png", "goldens/b.png"].iter().for_each(|golden| project.strip(golden));
    project.write("a.scene.toml", format!("{BALL}scale = 128"));
    assert_eq!(project.expect(1, TEST).says(&["newly fitted camera"]).column("status"), ["failed", "passed"]);
    assert_eq!(project.run("bless --json").column("status"), ["updated", "unchanged"]);
    project.run(TEST);
}

fn a_camera_that_crops_the_scene_comes_with_a_hint() {
    let project = Project::with_scene(BALL);
    project.run("bless");
    project.replace("a.scene.toml", "32, 32", "12, 32");
    let next = project.expect(1, TEST).json()["cases"][0]["next"].clone();
    assert_eq!(next, "diptych bless --reframe a.scene.toml");
    project.run("bless").says(&["--reframe"]);
    project.obey(&next);
    assert!(project.render("a.scene.toml") == image::open(project.path("goldens/a.png")).unwrap().into_rgba8());
}

fn bless_records_harmless_changes_so_that_none_is_blamed_later() {
    let project = Project::with_scene(BALL);
    project.run("bless");
    project.write("a.scene.toml", format!("{BALL}name = 'ball'"));
    project.run(TEST).says(&["1 case whose inputs have changed harmlessly"]);
    assert_eq!(project.run("bless --json").column("status"), ["refreshed"]);
    let failure = project.expect(1, &format!("{TEST} --exposure 1")).json();
    assert_eq!(failure["cases"][0]["changes"], json!([{ "name": "image.exposure", "detail": "was 0, is 1" }]));
}
