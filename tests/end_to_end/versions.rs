//! `diff` of models, scene files, folders of them and git revisions.

use serde_json::json;

use crate::fixture::{Gltf, encode, swatch};
use crate::project::{BALL, Project};
use crate::shoe::{HIDDEN_CHANGES, roughness, shoe, shoe_with};

crate::tests! {
    Nothing what_the_front_does_not_show_is_found_and_named,
    Nothing a_model_that_doubled_differs_and_a_harmless_export_does_not,
    Nothing a_loss_fails_even_where_no_picture_shows_it,
    Nothing equal_files_are_not_drawn_and_empty_ones_do_not_pass,
    Nothing scene_files_are_compared_in_their_own_view_and_variants,
    Nothing folders_pair_models_by_name_or_content_and_go_on_after_an_error,
    Nothing the_old_side_comes_from_git_with_its_textures,
    Nothing large_files_come_from_the_lfs_store,
    Nothing a_revision_or_a_path_that_git_lacks_is_refused,
    Nothing a_stray_object_outside_the_old_views_fails,
    Nothing an_edit_of_the_project_changes_its_scenes,
    Nothing a_changed_submodule_s_models_do_not_pass,
}

const SMALL: &str = "--size 48x48";

/// `a.glb` and `b.glb`.
fn pair(old: &Gltf, new: &Gltf) -> Project {
    let project = new.project();
    project.write("a.glb", old.glb());
    project.write("b.glb", new.glb());
    project
}

fn what_the_front_does_not_show_is_found_and_named() {
    for (change, phrases) in HIDDEN_CHANGES {
        let project = pair(&shoe(), &shoe_with(change));
        assert!(project.render(&format!("a.glb {SMALL}")) == project.render(&format!("b.glb {SMALL}")));
        project.expect(1, &format!("diff a.glb b.glb {SMALL} --out out")).says(phrases);
        assert!(project.text("out/report.json").contains(phrases[0]));
    }
}

fn a_model_that_doubled_differs_and_a_harmless_export_does_not() {
    let plain = Gltf::quad();
    let project = pair(&plain, &Gltf::quad_with(|gltf| gltf.json["nodes"][0]["scale"] = json!([2, 2, 2])));
    let doubled = project.expect(1, &format!("diff a.glb b.glb {SMALL} -o d.png --json")).json();
    let bounds = "bounds [-0.75, -0.75, -0.25] to [1, 0.75, 0.25] → [-1.5, -1.5, -0.5] to [2, 1.5, 0.5]";
    assert!(doubled["file_changes"][0].as_str().unwrap().starts_with(bounds), "{doubled}");
    assert!(doubled["flip_mean"].as_f64() > Some(0.0) && doubled["planes"] == 6 && project.path("d.png").exists());

    let exported = shoe_with(|gltf| {
        gltf.root(json!({ "name": "empty" }));
        gltf.image("t.webp", encode(&swatch(12, 8), image::ImageFormat::WebP));
    });
    let found = pair(&shoe(), &exported).json(&format!("diff a.glb m.gltf {SMALL}"));
    assert_eq!(pair(&shoe(), &exported).json(&format!("diff a.glb m.gltf {SMALL} --azimuth 10"))["planes"], 15);
    // Six views, a camera, two views of each variant and three moments.
    assert_eq!([&found["planes"], &found["differing"]], [14, 0]);
    assert_eq!(found["file_changes"][0], "material `upper`: base_color_texture 12x8 PNG → 12x8 WebP");
    assert!(found["file_changes"][1].as_str().unwrap().ends_with("nodes 3 → 4"));
}

fn a_loss_fails_even_where_no_picture_shows_it() {
    let lost = shoe_with(|gltf| {
        gltf.json["animations"] = json!([]);
        gltf.json["cameras"][0]["name"] = "Other".into();
    });
    let project = pair(&shoe(), &lost);
    let flags = format!("{SMALL} --views 0 --variants false --animations 0 --budget ktx2 --json");
    let found = project.expect(1, &format!("diff a.glb b.glb {flags}")).json();
    assert_eq!(found["reasons"], json!(["animation `Walk` is gone", "camera `Hero` is gone"]));
    assert_eq!([&found["planes"], &found["differing"]], [1, 0]);
    pair(&shoe_with(|gltf| gltf.json["animations"] = json!([])), &shoe())
        .run("diff a.glb b.glb --size 16x16")
        .says(&["`Walk` is new"]);
}

fn equal_files_are_not_drawn_and_empty_ones_do_not_pass() {
    let project = pair(&shoe(), &shoe());
    // Drawing it would fail.
    project.write("t.png", "no image");
    assert_eq!(project.json("diff a.glb b.glb")["planes"], 0);
    project.write("t.png", "version https://git-lfs.github.com/spec/v1");
    project.expect(2, "diff a.glb b.glb").says(&["LFS pointer"]);

    let empty = |name: &str| Gltf::quad_with(|gltf| gltf.json["nodes"][0] = json!({ "name": name }));
    pair(&empty("a"), &empty("b")).expect(1, &format!("diff a.glb b.glb {SMALL}")).says(&["nothing has been checked"]);
}

fn scene_files_are_compared_in_their_own_view_and_variants() {
    let scene = format!("{BALL}[[variant]]\nname = 'night'\nexposure = -2\n");
    let project = Project::with_scene(&scene);
    let expect = |status, text: String, phrase| {
        project.write("b.scene.toml", text);
        project.expect(status, "diff a.scene.toml b.scene.toml").says(&[phrase]);
    };
    expect(0, format!("# A comment.\n{scene}"), "are not drawn");
    expect(0, scene.replace("shape", "name = 'ball'\nshape"), "are identical, in 8 pictures");
    expect(1, scene.replace("-2", "-1"), "[[variant]] `night`: ");
    expect(0, format!("{scene}[[variant]]\nname = 'day'"), "[[variant]] `day` is new");
    expect(2, format!("{scene}[[variant]]\nname = 'day'\nobject.model = 'absent.glb'"), "b.scene.toml");
    expect(1, BALL.into(), "[[variant]] `night` is gone");
    expect(1, format!("camera.azimuth = 90\n{scene}").replace("sphere", "sphere'\nname = 'turned"), "pixels");
    expect(
        0,
        format!("compare.budget = 'ktx2'\n{scene}").replace("intensity = 2", "intensity = 2.02"),
        "within the budget",
    );
}

fn folders_pair_models_by_name_or_content_and_go_on_after_an_error() {
    let project = Project::new();
    let [plain, rough] = [shoe(), shoe_with(|gltf| *roughness(gltf, 1) = 1.into())].map(|gltf| gltf.glb());
    let quad = Gltf::quad().glb();
    let recoded = shoe_with(|gltf| gltf.image("t.webp", encode(&swatch(12, 8), image::ImageFormat::WebP)));
    for (name, bytes) in [
        ("old/broken.glb", &plain),
        ("new/broken.glb", &vec![0]),
        ("old/changed.glb", &plain),
        ("new/changed.glb", &rough),
        ("old/gone.glb", &rough),
        ("new/new.glb", &plain),
        ("old/quad.glb", &quad),
        ("new/renamed.glb", &quad),
        ("old/recoded.glb", &plain),
        ("new/recoded.glb", &recoded.glb()),
        ("old/t.png", &recoded.files[0].1),
        ("new/t.png", &recoded.files[0].1),
        ("new/t.webp", &recoded.files[1].1),
    ] {
        project.write(name, bytes);
    }
    let found = project.expect(2, &format!("diff old new {SMALL} --out out --json")).json();
    let files =
        found["files"].as_array().unwrap().iter().map(|file| (file["name"].as_str().unwrap(), file["pass"] == true));
    let failures = ["broken.glb", "changed.glb", "gone.glb", "new.glb"].map(|name| (name, false));
    assert!(files.eq(failures.into_iter().chain([("recoded.glb", true), ("renamed.glb", true)])), "{found}");
    assert!(project.path("out/new.glb.actual.png").exists() && project.path("out/changed.glb.diff.png").exists());
}

/// A checkout whose model, in `assets`, has its texture in a folder beside that.
fn checkout() -> Project {
    let project = Project::new();
    let gltf = shoe_with(|gltf| gltf.json["images"][0]["uri"] = "../maps/t.png".into());
    project.write("assets/é shoe.glb", gltf.glb());
    project.write("maps/t.png", &gltf.files[0].1);
    project.write("a.scene.toml", BALL);
    project.git(&["init", "add .", "commit -m first"]);
    project
}

fn the_old_side_comes_from_git_with_its_textures() {
    let project = checkout();
    project.run("diff --git HEAD").says(&["2 of 2 pairs pass", "are not drawn"]);
    project.write("maps/t.png", encode(&swatch(24, 4), image::ImageFormat::Png));
    let line = format!("diff --git HEAD {SMALL}");
    project.expect(1, &line).says(&["base_color_texture 12x8 PNG → 24x4 PNG", "1 of 2 pairs pass"]);
    let from_below = project.command(env!("CARGO_BIN_EXE_diptych"), &line).current_dir(project.path("assets")).spawn();
    crate::project::Run::finish(from_below.unwrap(), 1, &line).says(&["12x8 PNG → 24x4 PNG", "0 of 1 pairs pass"]);

    project.git(&["commit -a -m second", "mv assets moved", "rm a.scene.toml"]);
    project.expect(1, &line).says(&["moved/é shoe.glb have the same content", "a.scene.toml is missing"]);
    project.expect(1, "diff --git HEAD~ maps/t.png").says(&["sizes differ"]);
    // Both sides take an environment from the working tree.
    project.git(&["reset --hard", "mv a.scene.toml b.scene.toml"]);
    project.run("diff --git HEAD").says(&["b.scene.toml have the same content"]);
    project.copy_asset("sky.hdr");
    project.expect(1, &format!("diff --git HEAD~ assets --env sky.hdr {SMALL}")).says(&["pixels"]);
}

fn large_files_come_from_the_lfs_store() {
    let project = checkout();
    let texture = project.read("maps/t.png");
    let id = "ab".repeat(32);
    project.write(
        "maps/t.png",
        format!("version https://git-lfs.github.com/spec/v1\noid sha256:{id}\nsize {}\n", texture.len()),
    );
    project.git(&["commit -a -m pointer"]);
    project.write("maps/t.png", &texture);
    project.expect(2, "diff --git HEAD assets").says(&["it is in Git LFS, and cannot be fetched"]);
    project.write(&format!(".git/lfs/objects/ab/ab/{id}"), &texture);
    project.run("diff --git HEAD assets").says(&["are not drawn"]);
}

fn a_revision_or_a_path_that_git_lacks_is_refused() {
    let project = checkout();
    project.expect(2, "diff --git=--output=x").says(&["there is no commit"]);
    project.expect(2, "diff --git HEAD asets").says(&["asets: git knows no model"]);
    project.expect(2, "diff a.scene.toml").says(&["an old and a new path"]);
    Project::new().expect(2, "diff --git HEAD").says(&["--git: "]);
}

fn a_stray_object_outside_the_old_views_fails() {
    let stray = Gltf::quad_with(|gltf| _ = gltf.root(json!({ "mesh": 0, "translation": [0, -60, 0] })));
    let project = pair(&Gltf::quad(), &stray);
    project.expect(1, &format!("diff a.glb b.glb {SMALL}")).says(&["lies outside the old one's views"]);
    project.run(&format!("bless a.glb {SMALL}"));
    project.write("a.glb", stray.glb());
    let failure = project.expect(1, "test a.glb --backend cpu --json");
    project.obey(&failure.says(&["has grown out of the stored view", "--reframe"]).json()["cases"][0]["next"]);
    project.run("test a.glb --backend cpu");
}

fn an_edit_of_the_project_changes_its_scenes() {
    let project = checkout();
    project.write("diptych.toml", "image.exposure = -1");
    project.write("sub/diptych.toml", "extends = true");
    project.write("sub/b.scene.toml", BALL);
    project.git(&["add .", "commit -m project"]);
    project.run("diff --git HEAD").says(&["3 of 3 pairs pass"]);
    project.write("diptych.toml", "image.exposure = -2");
    project.expect(1, "diff --git HEAD --views 0").says(&["1 of 3 pairs pass"]);
}

fn a_changed_submodule_s_models_do_not_pass() {
    let project = checkout();
    let quad = Gltf::quad_with(|gltf| gltf.json["materials"][0] = json!({}));
    project.write("kit/q.glb", quad.glb());
    project.git(&["-C kit init", "-C kit add .", "-C kit commit -m one", "add kit", "commit -m kit"]);
    project.run("diff --git HEAD");
    project.write("kit/q.glb", shoe().glb());
    project.git(&["-C kit commit -a -m two", "commit -a -m bump"]);
    project.expect(2, "diff --git HEAD~").says(&["kit/q.glb", "in a submodule"]);
}
