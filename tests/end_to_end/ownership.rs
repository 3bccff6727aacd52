//! A run changes only the files that are its own.

use crate::project::{BALL, Project};

crate::tests! {
    Nothing a_pointer_in_place_of_a_golden_is_never_overwritten,
    Nothing no_picture_is_saved_over_a_golden,
    Nothing an_output_folder_s_other_files_are_left_alone,
    Nothing a_run_s_folder_is_known_again_without_its_hidden_files,
    #[cfg(unix)]
    Nothing nothing_is_written_through_a_link,
    Nothing every_case_has_pictures_of_its_own,
    Nothing prune_keeps_copies_of_goldens,
    Nothing reports_are_known_by_their_content,
    Nothing diff_clears_its_last_run_unless_it_compares_those_pictures,
}

fn a_pointer_in_place_of_a_golden_is_never_overwritten() {
    const POINTER: &str = "version https://git-lfs.github.com/spec/v1\n";
    let project = Project::with_scene(BALL);
    project.expect(1, "test --backend cpu --out earlier");
    project.write("goldens/a.png", POINTER);
    assert!(
        project.expect(2, "test --backend cpu --json").says(&["git lfs pull"]).json()["cases"][0]["next"].is_null()
    );
    for line in ["bless", "bless --from earlier", "render a.scene.toml --backend cpu -o goldens/a.png"] {
        project.expect(2, line).says(&["goldens/a.png"]);
    }
    assert_eq!(project.text("goldens/a.png"), POINTER);
}

fn no_picture_is_saved_over_a_golden() {
    let project = Project::with_scene(BALL);
    project.run("bless");
    let golden = project.read("goldens/a.png");
    project.render("a.scene.toml");
    for line in ["render a.scene.toml --backend cpu", "diff out.png out.png", "wgsl"] {
        project.expect(2, &format!("{line} -o goldens/a.png")).says(&["goldens/a.png", "it is a golden"]);
    }
    assert!(project.read("goldens/a.png") == golden);
}

fn an_output_folder_s_other_files_are_left_alone() {
    let project = Project::with_scene(BALL);
    project.run("bless");
    let theirs = ["out/notes.txt", "out/a.actual.png", "out/a.diff.exr"];
    theirs.iter().for_each(|file| project.write(file, "theirs"));
    project.run("test --backend cpu --out out");
    project.expect(2, "test --backend cpu --out out --exposure 1").says(&["out/a.actual.png", "did not write"]);
    project.run("test --backend cpu --out out");
    project.write("out/index.html", "theirs");
    project.expect(2, "test --backend cpu --out out").says(&["out/index.html", "did not write"]);
    assert!(theirs.iter().chain(&["out/index.html"]).all(|file| project.text(file) == "theirs"));
    assert!(!project.path("out/report.json").exists());
    project.expect(2, "test --backend cpu --out goldens").says(&["goldens"]);
}

fn a_run_s_folder_is_known_again_without_its_hidden_files() {
    let project = Project::with_scene(BALL);
    project.expect(1, "test --backend cpu");
    [".diptych-files", ".diptych-times", ".lock"]
        .iter()
        .for_each(|file| project.remove(&format!("diptych-out/{file}")));
    project.run("bless");
    project.run("test --backend cpu");
    assert!(!project.path("diptych-out/a.actual.png").exists());
}

#[cfg(unix)]
fn nothing_is_written_through_a_link() {
    for (link, target) in [
        ("diptych-out", "theirs"),
        ("diptych-out/deep", "../theirs"),
        ("diptych-out/.lock", "../theirs/new"),
        ("diptych-out/.diptych-files", "../theirs/file"),
        ("diptych-out/index.html", "../theirs/file"),
    ] {
        let project = Project::new();
        project.write("deep/a.scene.toml", BALL);
        project.write("theirs/file", "theirs");
        project.link(link, target);
        project.expect(2, "test --backend cpu").says(&["link"]);
        assert_eq!(std::fs::read_dir(project.path("theirs")).unwrap().count(), 1, "{link}");
        assert_eq!(project.text("theirs/file"), "theirs");
    }
}

fn every_case_has_pictures_of_its_own() {
    let project = Project::new();
    let long = "長".repeat(80);
    for name in ["a.gpu", "a.gpu.cpu", &format!("{long}1"), &format!("{long}2")] {
        project.write(&format!("{name}.scene.toml"), BALL);
    }
    project.run("bless");
    let report = project.expect(1, "test --backend cpu --exposure 1 --json").json();
    let files = report["cases"].as_array().unwrap().iter().map(|case| case["checks"][0]["actual"].as_str().unwrap());
    let files = std::collections::BTreeSet::from_iter(files);
    assert_eq!(files.len(), 4);
    assert!(!files.contains("a.gpu.actual.png"), "that is the GPU's picture of the case `a`");
    assert_eq!(project.json("bless --from diptych-out --exposure 1")["written"], 4);
}

fn prune_keeps_copies_of_goldens() {
    let project = Project::with_scene(&format!("{BALL}[[variant]]\nname = 'v'"));
    project.run("bless");
    let copies = [("a", "a copy.png"), ("a", "a.png.bak"), ("a", "a@old.png"), ("a", "b.png"), ("a@v", "a@v (1).png")];
    for is_of_revision_1 in [false, true] {
        let copies = copies.iter().filter(|(_, copy)| !is_of_revision_1 || *copy != "a@old.png");
        if is_of_revision_1 {
            project.edit_record("goldens/a@v.png", |record| (record.revision, record.variant) = (1, None));
        }
        copies.for_each(|(golden, copy)| {
            project.write(&format!("goldens/{copy}"), project.read(&format!("goldens/{golden}.png")))
        });
        assert_eq!(project.json("bless --prune")["pruned"], serde_json::json!([]));
    }
    project.run("test --backend cpu").says(&["4 pictures among the goldens that no case checks: goldens/a copy.png"]);
}

fn reports_are_known_by_their_content() {
    let project = Project::with_scene(BALL);
    project.run("bless");
    project.run("test --backend cpu");
    let reports = ["index.html", "summary.md", "junit.xml", "report.json"].map(|file| format!("diptych-out/{file}"));
    reports.iter().for_each(|file| project.write(file, project.text(file) + "\n"));
    project.expect(2, "test nowhere");
    assert!(!reports.iter().any(|file| project.path(file).exists()));

    project.run("test --backend cpu");
    project.remove("diptych-out/.diptych-files");
    project.write(&reports[0], "<title>Ours</title>");
    project.expect(2, "test --backend cpu").says(&["did not write"]);
    assert_eq!(project.text(&reports[0]), "<title>Ours</title>");
    for notes in ["### Diptych: things to try", "# Notes\n### Diptych: 1 passed, 0 failed"] {
        project.write("notes/summary.md", notes);
        project.expect(2, "test --backend cpu --out notes").says(&["did not write"]);
    }
}

fn diff_clears_its_last_run_unless_it_compares_those_pictures() {
    let project = Project::with_scene(BALL);
    for (exposure, file) in [(0, "a/x.png"), (1, "b/x.png")] {
        project.run(&format!("render a.scene.toml --backend cpu --exposure {exposure} -o {file}"));
    }
    project.write("a/notes.txt", "");
    project.expect(1, "diff a b --out out");
    assert!(project.text("out/summary.md").contains("not compared: notes.txt"));
    let pictures = std::fs::read_dir(project.path("out")).unwrap().map(|entry| entry.unwrap().file_name());
    let actual =
        pictures.map(|name| format!("out/{}", name.display())).find(|name| name.ends_with("actual.png")).unwrap();
    project.run(&format!("diff {actual} b/x.png --out out"));
    project.expect(1, "diff a b --out out");
    project.run("diff a/x.png a/x.png --out out");
    assert!(!project.path(&actual).exists());
}
