//! `test`, `bless`, `bench` and `info`, as a team would use them.

use golden::Golden;

use crate::project::{BALL, Project};

crate::tests! {
    Nothing a_missing_golden_fails_and_test_never_writes_one,
    Nothing a_failure_leaves_pictures_and_names_the_next_command,
    Nothing bless_is_reproducible_and_leaves_what_matches_untouched,
    Nothing overrides_are_stored_and_applied_again,
    Nothing a_fitted_camera_is_stored_until_reframed,
    Nothing older_revisions_are_reported_together_and_upgraded,
    Nothing goldens_that_would_collide_are_refused,
    Nothing one_bad_case_does_not_stop_the_others,
    Nothing bench_and_info_answer_in_json,
}

fn a_missing_golden_fails_and_test_never_writes_one() {
    let project = Project::with_scene(BALL);
    project.expect(1, "test --backend cpu").says(&["no golden at goldens/a.png", "next: diptych bless a.scene.toml"]);
    assert!(!project.path("goldens").exists() && project.path("diptych-out/a.actual.png").exists());
    Project::new().expect(2, "test").says(&["no case"]);
}

fn a_failure_leaves_pictures_and_names_the_next_command() {
    let project = Project::new();
    project.write("it's here/b.scene.toml", BALL);
    project.run("bless");
    let golden = project.read("it's here/goldens/b.png");
    project.write("it's here/b.scene.toml", BALL.replace("= 2", "= 3"));
    let report = project.expect(1, "test --backend cpu --out out --json").says(&["b.scene.toml has changed"]).json();
    let files = ["out/it's here/b.actual.png", "out/it's here/b.diff.png"];
    assert!(files.iter().all(|file| project.path(file).exists()) && project.read("it's here/goldens/b.png") == golden);
    project.obey(&report["cases"][0]["next"]);
    project.run("test --backend cpu --out out");
    assert!(!files.iter().any(|file| project.path(file).exists()));
}

fn bless_is_reproducible_and_leaves_what_matches_untouched() {
    let here = Project::with_scene(BALL);
    let windows = Project::with_scene(&format!("\u{feff}{}", BALL.replace('\n', "\r\n").replace("= 2", "= 2.0")));
    here.run("bless");
    windows.run(&format!("bless {} --threads 3", crate::project::word(&windows.path(""))));
    assert!(here.read("goldens/a.png") == windows.read("goldens/a.png"));
    let modified = || here.path("goldens/a.png").metadata().unwrap().modified().unwrap();
    let before = modified();
    assert_eq!(here.json("bless")["cases"][0]["status"], "unchanged");
    assert_eq!(modified(), before);
}

fn overrides_are_stored_and_applied_again() {
    let project = Project::new();
    project.copy_asset("sky.hdr");
    project.write("models/m.gltf", std::fs::read(crate::project::own_suite().join("assets/modes.gltf")).unwrap());
    project.run(&format!("bless models/m.gltf --size 40x30 --env {}", crate::project::word(&project.path("sky.hdr"))));
    project.run("bless models/m.gltf --exposure -1");
    project.run("test models/m.gltf --backend cpu");
    let golden = Golden::read(&project.path("models/goldens/m.gltf.png")).unwrap().unwrap();
    let record = golden.record.unwrap();
    assert_eq!((golden.picture.size(), record.overrides.len()), ([40, 30], 3));
    assert_eq!(Vec::from_iter(record.inputs.keys()), ["../sky.hdr", "m.gltf"]);
    project.run("bless models/m.gltf --reset --size 8x8");
    assert_eq!(project.json("info models/goldens/m.gltf.png")["golden"]["overrides"].as_array().unwrap().len(), 1);
}

fn a_fitted_camera_is_stored_until_reframed() {
    let project = Project::with_scene(BALL);
    project.run("bless");
    let framed = image::open(project.path("goldens/a.png")).unwrap().into_rgba8();
    project.write("a.scene.toml", format!("{BALL}scale = 2"));
    project.expect(1, "test --backend cpu");
    project.run("bless --reframe");
    crate::project::assert_alike(
        &framed,
        &image::open(project.path("goldens/a.png")).unwrap().into_rgba8(),
        "reframed",
    );
}

fn older_revisions_are_reported_together_and_upgraded() {
    let project = Project::new();
    let names = ["same", "shifted", "also", "edited"];
    names.iter().for_each(|name| project.write(&format!("{name}.scene.toml"), BALL));
    project.run("bless");
    for name in names {
        let path = project.path(&format!("goldens/{name}.png"));
        let golden = Golden::read(&path).unwrap().unwrap();
        let mut record = golden.record.unwrap();
        let other = diptych::Picture::new([32, 32], diptych::Pixels::Bytes(vec![[9; 4]; 1024]));
        record.revision = 0;
        Golden::write(&path, if name == "same" { &golden.picture } else { &other }, &record).unwrap();
    }
    project.write("edited.scene.toml", BALL.replace("= 2", "= 3"));
    let run = project.expect(1, "test --backend cpu");
    run.says(&["2 goldens: also.scene.toml, shifted.scene.toml", "FAILED  edited", "1 passed"]);
    assert_eq!(run.stderr.matches("--upgrade").count(), 1);
    assert_eq!(project.json("bless --upgrade")["written"], 2);
    project.expect(1, "test --backend cpu").says(&["FAILED  edited", "3 passed"]);
}

fn goldens_that_would_collide_are_refused() {
    let project = Project::new();
    project.write("Modes.GLTF.scene.toml", BALL);
    project.copy_asset("modes.gltf");
    project.expect(2, "bless . modes.gltf").says(&["Modes.GLTF.scene.toml", "modes.gltf", "collide"]);
    assert!(!project.path("goldens").exists());
}

fn one_bad_case_does_not_stop_the_others() {
    let project = Project::with_scene("nonsense");
    project.write("b.scene.toml", BALL);
    project.expect(2, "bless");
    let report = project.expect(2, "test --backend cpu --json").json();
    assert_eq!([&report["errors"], &report["passed"]], [1, 1]);
}

fn bench_and_info_answer_in_json() {
    let project = Project::with_scene(BALL);
    let bench = project.json("bench a.scene.toml --backend cpu --frames 3");
    assert!(
        bench["frame_ms"].is_number()
            && ["shadows", "geometry", "raster", "shade"].iter().all(|stage| bench["stages_ms"][stage].is_number())
    );
    project.copy_asset("stalk.gltf");
    let info = project.json("info stalk.gltf");
    assert_eq!(
        (&info["triangles"], &info["animations"][0], &info["cameras"][0]),
        (&192.into(), &"bend".into(), &"front".into())
    );
    assert!(project.json("info")["simd"].as_array().unwrap().contains(&"scalar".into()));
}
