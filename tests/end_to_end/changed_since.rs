//! `test --changed-since`.

use serde_json::{Value, json};

use crate::examples::example;
use crate::fixture::{Gltf, encode, swatch};
use crate::project::{BALL, Project, Run};

crate::tests! {
    Nothing unchanged_cases_are_reported_as_skipped_and_never_as_passed,
    Nothing a_change_of_anything_that_a_case_depends_on_has_it_drawn,
    Nothing a_golden_that_does_not_list_today_s_inputs_cannot_vouch_for_them,
    Nothing a_path_that_now_leads_to_another_file_has_its_case_drawn,
    Nothing an_unknown_commit_overrides_and_rust_shading_are_refused,
}

const ALL: [&str; 4] = ["a.scene.toml", "m.gltf", "sub/b.scene.toml", "sub/b.scene.toml@dark"];

fn committed() -> Project {
    let project = Gltf::quad().project();
    project.write("diptych.toml", "models = ['*.gltf']\nimage.size = [32, 32]\nimage.exposure = 0\n");
    project.write("a.scene.toml", format!("compare.mask = 'mask.png'\n{BALL}"));
    project.write("mask.png", encode(&image::RgbaImage::new(32, 32), image::ImageFormat::Png));
    let variant = "[[variant]]\nname = 'dark'\nimage.exposure = -1\n";
    project.write("sub/b.scene.toml", format!("{BALL}material.base_color_texture = '../t.png'\n{variant}"));
    project.write(".gitignore", "diptych-out\n");
    project.git(&["init -q"]);
    project.run("bless");
    project.git(&["add .", "commit -qm first"]);
    project
}

/// The cases that were drawn. All others must be named as skipped.
#[track_caller]
fn drawn(project: &Project, status: i32) -> Vec<String> {
    let run = project.expect(status, "test --backend cpu --changed-since HEAD --json");
    let drawn = run.column("name");
    let others = Value::from_iter(ALL.into_iter().filter(|name| !drawn.iter().any(|own| own == name)));
    assert_eq!(run.json()["skipped_cases"], others);
    drawn
}

fn unchanged_cases_are_reported_as_skipped_and_never_as_passed() {
    let project = committed();
    let run = project.run("test --backend cpu --changed-since HEAD --json");
    run.says(&["0 passed, 0 failed, 0 errors; 4 cases skipped", "4 cases skipped as unchanged: a.scene.toml"]);
    assert_eq!([&run.json()["passed"], &run.json()["skipped_cases"]], [&json!(0), &json!(ALL)]);
    let junit = project.text("diptych-out/junit.xml");
    assert_eq!([junit.matches("<testcase").count(), junit.matches("<skipped").count()], [4, 4], "{junit}");
    assert!(project.text("diptych-out/summary.md").contains("4 cases skipped"));
    project.run("report diptych-out -o merged").says(&["4 cases skipped"]);
    project.run("test --backend cpu --out whole");
    assert_eq!(project.run("report diptych-out whole -o merged --json").json()["skipped_cases"], json!([]));

    let mut below = project.command(env!("CARGO_BIN_EXE_diptych"), "test --backend cpu --changed-since HEAD");
    let below = crate::project::Run::finish(below.current_dir(project.path("sub")).spawn().unwrap(), 0, "in sub");
    below.says(&["2 cases skipped"]);
}

fn a_change_of_anything_that_a_case_depends_on_has_it_drawn() {
    let project = committed();
    let after = |status, change: &dyn Fn()| {
        change();
        let drawn = drawn(&project, status);
        project.git(&["checkout -q .", "clean -qfd"]);
        drawn
    };
    let append = |name: &str| project.write(name, [project.read(name), b"\n".into()].concat());
    assert_eq!(after(1, &|| project.write("t.png", encode(&swatch(20, 20), image::ImageFormat::Png))), ALL[1..]);
    assert_eq!(after(2, &|| project.remove("m.bin")), ["m.gltf"]);
    assert_eq!(after(0, &|| append("mask.png")), ["a.scene.toml"]);
    assert_eq!(after(0, &|| append("a.scene.toml")), ["a.scene.toml"]);
    assert_eq!(
        after(0, &|| project.edit_record("sub/goldens/b@dark.png", |record| record.variant = None)),
        ["sub/b.scene.toml@dark"]
    );
    assert_eq!(after(1, &|| project.remove("goldens/a.png")), ["a.scene.toml"]);
    assert_eq!(after(0, &|| append("diptych.toml")), ALL);
    assert_eq!(after(0, &|| project.write("sub/diptych.toml", "extends = true")), ALL[2..]);
}

fn a_golden_that_does_not_list_today_s_inputs_cannot_vouch_for_them() {
    let project = committed();
    project.write("u.png", project.read("t.png"));
    project.replace("m.gltf", "t.png", "u.png");
    project.replace(
        "sub/b.scene.toml",
        "image.exposure = -1",
        "image.exposure = -1\nobject.0.material.base_color_texture = '../u.png'",
    );
    project.edit_record("goldens/a.png", |record| record.revision = 1);
    project.git(&["add .", "commit -qm second"]);
    project.write("u.png", encode(&swatch(20, 20), image::ImageFormat::Png));
    assert_eq!(drawn(&project, 1), ["a.scene.toml", "m.gltf", "sub/b.scene.toml@dark"]);
}

fn a_path_that_now_leads_to_another_file_has_its_case_drawn() {
    let project = committed();
    project.write("shade.wgsl", "fn shade() -> f32 { return 0.5; }");
    let shader =
        "import package::shade::shade;\n@fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f {
        return vec4f(at.x / 32.0, shade(), 0.0, 1.0);
    }";
    project.write("f.wgsl", shader);
    project.write("f.scene.toml", "[[pass]]\nshader = 'f.wgsl'\n");
    project.run("bless");
    project.git(&["add .", "commit -qm second"]);
    project.run("test --backend cpu --changed-since HEAD").says(&["5 cases skipped"]);
    project.write("shade.wesl", "fn shade() -> f32 { return 0.25; }");
    assert_eq!(drawn(&project, 1), ["f.scene.toml"]);
    project.remove("shade.wesl");

    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("t.png", project.path("link")).unwrap();
        assert_eq!(drawn(&project, 0).len(), 5, "a new link");
        project.git(&["add .", "commit -qm third"]);
        project.remove("link");
        assert_eq!(drawn(&project, 0).len(), 5, "one that was there");
    }
}

fn an_unknown_commit_overrides_and_rust_shading_are_refused() {
    let project = committed();
    project.expect(2, "test --changed-since absent").says(&["--changed-since", "no commit \"absent\""]);
    project.expect(2, "test --changed-since HEAD --samples 1").says(&["cannot go with overrides"]);
    let own_shading = project.command(example("custom_effect"), "test --changed-since HEAD").spawn().unwrap();
    Run::finish(own_shading, 2, "custom_effect").says(&["own Rust shading"]);
}
