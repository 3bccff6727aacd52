//! Moved models, projects that extend others, and pruning.

use crate::fixture::Gltf;
use crate::project::{BALL, Project};
use crate::shoe::{roughness, shoe, shoe_with};

crate::tests! {
    Nothing a_moved_model_takes_its_goldens_along,
    Nothing so_does_one_that_was_renamed_with_its_buffer_or_edited_on_the_way,
    Nothing a_project_can_extend_the_one_above,
    Nothing orphans_are_pruned_and_nothing_is_blessed,
    Nothing another_model_of_the_same_name_gets_a_camera_of_its_own,
}

const KEYS: &str = "models = ['**/*.gl*']\nimage.size = [32, 32]\n";

fn rename(project: &Project, old: &str, new: &str) {
    project.write(new, project.read(old));
    project.remove(old);
}

fn a_moved_model_takes_its_goldens_along() {
    let project = Project::new();
    let plain = Gltf::quad_with(|gltf| gltf.json["materials"][0] = serde_json::json!({}));
    project.write("diptych.toml", format!("{KEYS}coverage.size = [16, 16]"));
    project.write("old/a.glb", plain.glb());
    project.copy_asset("sky.hdr");
    project.run("bless --env sky.hdr --exposure 1");
    let pixels = image::open(project.path("old/goldens/a.glb.png")).unwrap();
    rename(&project, "old/a.glb", "new/deeper/b.glb");

    let failure = project.expect(1, "test --backend cpu --json");
    assert_eq!(failure.column("moved_from"), ["old/a.glb"; 2]);
    project.run("prune").says(&["0 goldens pruned"]);
    project.expect(1, "bless --from diptych-out").says(&["it was old/a.glb"]);
    project.obey(&failure.json()["cases"][0]["next"]).says(&["moved     new/deeper/goldens/b.glb.png", "2 moved"]);
    assert!(
        image::open(project.path("new/deeper/goldens/b.glb.png")).unwrap() == pixels
            && !project.path("old/goldens").exists()
    );
    project.run("test --backend cpu").says(&["2 passed"]);
}

fn so_does_one_that_was_renamed_with_its_buffer_or_edited_on_the_way() {
    let project = shoe().project();
    project.write("diptych.toml", KEYS);
    project.write("s.glb", shoe().glb());
    project.run("bless");
    rename(&project, "m.gltf", "n.gltf");
    rename(&project, "m.bin", "n.bin");
    project.replace("n.gltf", "m.bin", "n.bin");
    project.remove("s.glb");
    project.write("sub/s.glb", shoe_with(|gltf| *roughness(gltf, 0) = 1.into()).glb());
    project.write("sub/t.png", project.read("t.png"));
    project.expect(1, "test --backend cpu").says(&[
        "moved from: m.gltf",
        "moved from: s.glb",
        "roughness 0.4 → 1",
        "2 failed",
    ]);
    project.run("bless").says(&["moved     goldens/n.gltf.png", "updated   sub/goldens/s.glb.png"]);
    project.run("test --backend cpu").says(&["2 passed"]);
}

fn a_project_can_extend_the_one_above() {
    let project = Project::new();
    project.copy_asset("sky.hdr");
    project.write(
        "diptych.toml",
        format!("{KEYS}environment.file = 'sky.hdr'\ncoverage = {{ views = 1, size = [8, 8] }}"),
    );
    project.write(
        "props/diptych.toml",
        "extends = true\nmodels = ['!draft.glb']\nimage.size = [20, 10]\ncoverage.views = 2",
    );
    let plain = Gltf::quad_with(|gltf| gltf.json["materials"][0] = serde_json::json!({})).glb();
    ["props/a.glb", "props/draft.glb"].iter().for_each(|name| project.write(name, &plain));
    assert_eq!(project.run("bless --json").column("name"), ["props/a.glb", "props/a.glb@coverage"]);
    assert_eq!(image::image_dimensions(project.path("props/goldens/a.glb@coverage.png")).unwrap(), (16, 8));
    project.write("a.glb", &plain);
    assert!(project.render("props/a.glb") == project.render("a.glb --size 20x10"));

    project.remove("sky.hdr");
    project.expect(2, "render props/a.glb -o a.png").says(&["error: diptych.toml:3"]);
    project.replace("props/diptych.toml", "image.size = [20, 10]", "environment.file = 'none.hdr'");
    project.expect(2, "render props/a.glb -o a.png").says(&["error: props/diptych.toml:3"]);
    project.write("props/.git/HEAD", "");
    project.expect(2, "bless props").says(&["no diptych.toml lies above it"]);
}

fn orphans_are_pruned_and_nothing_is_blessed() {
    let project = Project::with_balls(2);
    project.run("bless");
    project.remove("0.scene.toml");
    project.write("1.scene.toml", BALL.replace("sphere", "box"));
    let stale = project.read("goldens/1.png");
    project.run("prune --dry-run").says(&["orphaned  goldens/0.png"]);
    assert_eq!(project.json("prune")["pruned"], serde_json::json!(["goldens/0.png"]));
    assert!(!project.path("goldens/0.png").exists() && project.read("goldens/1.png") == stale);
    project.expect(2, "prune 1.scene.toml").says(&["whole folders"]);
}

fn another_model_of_the_same_name_gets_a_camera_of_its_own() {
    let project = Project::new();
    let large = Gltf::quad_with(|gltf| gltf.json["nodes"][0]["scale"] = serde_json::json!([50, 50, 50]));
    for (folder, gltf) in [("a", Gltf::quad()), ("b", large)] {
        _ = std::fs::remove_file(project.path("a/model.glb"));
        project.write("diptych.toml", KEYS);
        project.write(&format!("{folder}/model.glb"), gltf.glb());
        gltf.files.iter().for_each(|(name, bytes)| project.write(&format!("{folder}/{name}"), bytes));
        project.run("bless");
    }
    assert!(
        image::open(project.path("b/goldens/model.glb.png")).unwrap().into_rgba8() == project.render("b/model.glb")
    );
}
