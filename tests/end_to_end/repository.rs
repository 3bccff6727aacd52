//! Which cases a repository has: `init`, `diptych.toml`, variants, and what `sensitivity` makes of them.

use serde_json::{Value, json};

use crate::project::{BALL, Project};

crate::tests! {
    Nothing init_gives_a_passing_suite_and_overwrites_nothing,
    Nothing the_project_lists_models_and_gives_defaults,
    Nothing a_variant_draws_like_the_scene_with_its_overrides,
    Nothing bad_variants_and_projects_name_their_line,
    Nothing sensitivity_lists_what_no_case_would_catch,
    Nothing a_fault_in_the_project_s_variant_names_the_project,
    Nothing a_variant_may_be_named_in_any_script,
    Nothing a_variant_turns_a_model_before_its_own_camera,
}

fn column<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|item| item[key].as_str().unwrap_or_default()).collect()
}

fn init_gives_a_passing_suite_and_overwrites_nothing() {
    let project = Project::new();
    project.write(".gitignore", "build\r\n*.log");
    project.copy_asset("modes.gltf");
    project.run("init");
    project.replace("diptych.toml", "640, 360", "48, 32");
    assert_eq!(project.json("init")["written"], json!([]));
    assert_eq!(project.text(".gitignore"), "build\r\n*.log\r\ndiptych-out/\r\n");
    project.run("bless");
    assert_eq!(
        column(&project.json("test --backend cpu")["cases"], "name"),
        ["modes.gltf", "modes.gltf@coverage", "scenes/first.scene.toml"]
    );
    assert_eq!(project.json("info scenes/goldens/first.png")["size"], json!([48, 32]));
}

fn the_project_lists_models_and_gives_defaults() {
    let project = Project::new();
    project.copy_asset("modes.gltf");
    project.copy_asset("sky.hdr");
    for name in ["props/a", "props/deep/b", "props/draft", "used"] {
        project.write(&format!("{name}.gltf"), project.read("modes.gltf"));
    }
    project.write("s.scene.toml", "image.size = [8, 8]\nobject = [{ model = 'used.gltf' }]");
    project.write(
        "diptych.toml",
        "models = ['props/**/*.gltf', '!**/draft.gltf', 'prosp/*']\nimage.size = [16, 12]\nenvironment.file = 'sky.hdr'",
    );
    project.run("bless").says(&["no model matches \"prosp/*\""]);
    let report = project.run("test --backend cpu --json").says(&["1 model that no case covers: modes.gltf"]).json();
    assert_eq!(column(&report["cases"], "name"), ["props/a.gltf", "props/deep/b.gltf", "s.scene.toml"]);
    assert_eq!(project.json("info goldens/s.png")["size"], json!([8, 8]));
    assert!(project.json("info props/deep/goldens/b.gltf.png")["golden"]["inputs"]["../../sky.hdr"].is_string());
    project.replace("diptych.toml", "[16, 12]", "[16, 12]\nimage.exposure = 1");
    project.expect(1, "test --backend cpu props").says(&["image.exposure was 0, is 1"]);
}

fn a_variant_draws_like_the_scene_with_its_overrides() {
    let project = Project::with_scene(
        "image.size = [40, 40]\ncamera.position = [3, 1, 0]\n[[object]]\nmodel = 'stalk.gltf'\n\
         [[variant]]\nname = 'late'\ntime = 0.7\ncamera = 'front'\n\
         [[variant]]\nname = 'red'\nobject.material.base_color = [1, 0, 0]\ncamera.fov = 60",
    );
    project.copy_asset("stalk.gltf");
    assert_eq!(
        column(&project.json("bless")["cases"], "golden"),
        ["goldens/a.png", "goldens/a@late.png", "goldens/a@red.png"]
    );
    for (name, flags) in
        [("late", "--time 0.7 --camera front"), ("red", "--set object.material.base_color=[1,0,0] --set camera.fov=60")]
    {
        let golden = image::open(project.path(&format!("goldens/a@{name}.png"))).unwrap().into_rgba8();
        assert!(golden == project.render(&format!("a.scene.toml {flags}")) && golden != project.render("a.scene.toml"));
        assert!(golden == project.render(&format!("a.scene.toml@{name}")));
    }
    project.replace("a.scene.toml", "0.7", "0.8");
    let report = project.expect(1, "test --backend cpu --json").json();
    assert_eq!(column(&report["cases"], "status"), ["passed", "failed", "passed"]);
    assert_eq!(report["cases"][1]["next"], "diptych bless a.scene.toml@late");
    project.expect(2, "test a.scene.toml@lat").says(&["lat", "late"]);
}

fn bad_variants_and_projects_name_their_line() {
    for (variants, cause) in [
        ("name = '../x'", "a.scene.toml:6"),
        ("name = 'A'\n[[variant]]\nname = 'a'", "collide"),
        ("name = 'a'\nimage.exposur = 1", "a.scene.toml:7"),
    ] {
        Project::with_scene(&format!("{BALL}[[variant]]\n{variants}")).expect(2, "bless").says(&[cause]);
    }
    let project = Project::with_scene(BALL);
    project.write("diptych.toml", "\nmodel = ['*.glb']");
    project.expect(2, "bless").says(&["diptych.toml:2", "`models`"]);
}

fn sensitivity_lists_what_no_case_would_catch() {
    let project = Project::still_life();
    project.run("bless");
    let missed = |flags: &str| project.json(&format!("sensitivity {flags}"))["missed"].clone();
    assert_eq!(
        column(&missed(""), "fault"),
        ["double-sided back faces culled", "material extensions ignored", "the emissive texture missing"]
    );

    // Seen from here, the floor is all that there is.
    project.run("bless --set camera.position=[0,1,-0.9] --set camera.target=[0,0,-0.8]");
    assert!(column(&missed(""), "fault").contains(&"emission 2% dimmer"));
    let each = missed("--each-material");
    let untested = |name: &str| {
        column(&each, "fault")
            .iter()
            .zip(column(&each, "material"))
            .any(|(fault, material)| *fault == "roughness +0.05" && material.starts_with(name))
    };
    assert!(untested("clay") && !untested("tiles"));

    project.replace("a.scene.toml", "1.5", "1.4");
    project.expect(1, "sensitivity").says(&["does not pass as it is"]);
}

fn a_fault_in_the_project_s_variant_names_the_project() {
    for (fault, cause) in [
        ("image.exposur = 1", "`image.exposure`"),
        ("samples = 3", "`image.samples`"),
        ("camera = 'side'", "no camera"),
        ("environment.file = 'gone.hdr'", "gone.hdr"),
    ] {
        let project = Project::with_scene(BALL);
        project.write("diptych.toml", format!("[[variant]]\nname = 'v'\n{fault}"));
        project.expect(2, "bless").says(&["diptych.toml:3: as applied to a.scene.toml", cause]);
    }
}

fn a_variant_may_be_named_in_any_script() {
    let names = ["रात्रि", "cafe\u{301}", &"夜".repeat(64)];
    let variants = String::from_iter(names.map(|name| format!("[[variant]]\nname = '{name}'\n")));
    let project = Project::with_scene(&format!("{BALL}{variants}"));
    assert_eq!(project.json("bless")["written"], 4);
    assert!(project.path("goldens/a@caf\u{e9}.png").exists());
    for typed in ["caf\u{e9}", "cafe\u{301}"] {
        assert_eq!(
            project.expect(1, &format!("test --backend cpu --exposure 1 --json a.scene.toml@{typed}")).json()["failed"],
            1
        );
    }
}

fn a_variant_turns_a_model_before_its_own_camera() {
    let project = Project::with_scene(
        "image.size = [40, 40]\n[[object]]\nmodel = 'm.gltf'\n[[variant]]\nname = 'turned'\nobject.rotation = [0, 0, 180]",
    );
    let mut gltf = crate::fixture::Gltf::quad();
    gltf.json["cameras"] = json!([{ "type": "perspective", "perspective": { "yfov": 0.8, "znear": 0.1 } }]);
    gltf.json["nodes"] = json!([{ "mesh": 0 }, { "camera": 0, "translation": [0, 0, 3] }]);
    gltf.json["scenes"][0]["nodes"] = json!([0, 1]);
    gltf.write(&project);
    let upside_down = image::imageops::rotate180(&project.render("a.scene.toml --samples 1"));
    crate::project::assert_alike(&project.render("a.scene.toml@turned --samples 1"), &upside_down, "the variant");
}
