//! What a model, a link or a report can reach, and what of this machine gets into goldens and reports.

use crate::fixture::Gltf;
use crate::project::{BALL, Project, word};

crate::tests! {
    Nothing a_model_s_uris_stay_within_its_checkout,
    Nothing without_a_checkout_the_input_s_folder_and_the_working_folder_are_the_root,
    Nothing a_submodule_is_part_of_its_checkout,
    #[cfg(unix)]
    Nothing links_stay_within_the_checkout,
    #[cfg(unix)]
    Nothing goldens_are_neither_read_nor_written_outside,
    Nothing a_report_cannot_bless_outside_the_checkout,
    Nothing a_project_above_the_checkout_does_not_apply,
    Nothing no_absolute_path_gets_into_a_golden_or_a_report,
    Nothing a_name_commands_no_runner_and_steers_no_terminal,
}

const RENDER: &str = "render --size 8x8 --backend cpu -o a.png";

/// A checkout `repo` with `models/m.glb`, whose texture has this URI. There is a `t.png` inside it and one outside.
fn model_with_uri(uri: &str) -> Project {
    let project = Project::new();
    let mut gltf = Gltf::quad();
    gltf.json["images"][0]["uri"] = uri.into();
    project.write("repo/models/m.glb", gltf.glb());
    for texture in ["t.png", "repo/textures/t.png", "repo/.git/t.png"] {
        project.write(texture, &gltf.files[0].1);
    }
    project
}

fn a_model_s_uris_stay_within_its_checkout() {
    model_with_uri("../textures/t.png").run(&format!("{RENDER} repo/models/m.glb"));
    for uri in ["../../t.png", "..%2F..%2Ft.png", "../../absent.png", "../.git/t.png"] {
        model_with_uri(uri).expect(2, &format!("{RENDER} repo/models/m.glb")).says(&["outside", "--asset-root"]);
    }
    let project = model_with_uri("../../t.png");
    project.run(&format!("{RENDER} repo/models/m.glb --asset-root ."));
    project.expect(2, &format!("{RENDER} repo/models/m.glb --asset-root repo")).says(&["outside the asset root"]);

    let library = diptych::Library::new(diptych::FileSystem::default());
    let id = diptych::AssetId::new(project.path("repo/models/m.glb"));
    assert!(diptych::Prefab::model(&library, &id, &[]).unwrap_err().to_string().contains("outside the asset root"));
}

fn without_a_checkout_the_input_s_folder_and_the_working_folder_are_the_root() {
    let project = model_with_uri("../textures/t.png");
    std::fs::remove_dir_all(project.path("repo/.git")).unwrap();
    project.write("repo/a.scene.toml", "object = [{ model = 'models/m.glb' }]");
    project.run(&format!("{RENDER} repo/models/m.glb"));
    let elsewhere = Project::new();
    elsewhere.run(&format!("{RENDER} {}", word(&project.path("repo/a.scene.toml"))));
    elsewhere.expect(2, &format!("{RENDER} {}", word(&project.path("repo/models/m.glb")))).says(&["--asset-root"]);
}

fn a_submodule_is_part_of_its_checkout() {
    let project = model_with_uri("../textures/t.png");
    project.write("repo/models/.git", "gitdir: ../.git/modules/models\n");
    project.run(&format!("{RENDER} repo/models/m.glb"));
}

#[cfg(unix)]
fn links_stay_within_the_checkout() {
    let project = model_with_uri("link.png");
    project.write("repo/a.scene.toml", "environment.file = 'models/link.png'");
    project.write("repo/b.scene.toml", "environment.file = '../t.png'");
    project.run(&format!("{RENDER} repo/b.scene.toml"));
    for (target, status) in [("../textures/t.png", 0), ("../../t.png", 2), ("../../absent.png", 2), ("link.png", 2)] {
        project.link("repo/models/link.png", target);
        project.expect(status, &format!("{RENDER} repo/models/m.glb"));
        project.expect(status, &format!("{RENDER} repo/a.scene.toml"));
    }
}

#[cfg(unix)]
fn goldens_are_neither_read_nor_written_outside() {
    let project = Project::new();
    project.write("repo/.git/HEAD", "");
    project.write("repo/a.scene.toml", BALL);
    project.run("render repo/a.scene.toml --backend cpu --exposure 1 -o secret/a.png");
    let secret = project.read("secret/a.png");
    project.link("repo/goldens", "../secret");
    for flags in ["", "--asset-root repo"] {
        for command in ["test --backend cpu", "bless"] {
            project.expect(2, &format!("{command} repo {flags}")).says(&["goldens/a.png", "outside the asset root"]);
        }
    }
    assert!(project.read("secret/a.png") == secret && !project.path("diptych-out/repo").exists());
}

fn a_report_cannot_bless_outside_the_checkout() {
    let project = Project::with_scene(BALL);
    let other = Project::with_scene(BALL);
    project.expect(1, "test --backend cpu");
    let path = other.path("a.scene.toml");
    project.replace("diptych-out/report.json", r#": "a.scene.toml""#, &format!(": {}", serde_json::json!(path)));
    project.expect(2, "bless --from diptych-out").says(&["outside the asset root"]);
    assert!(!other.path("goldens").exists());
}

fn a_project_above_the_checkout_does_not_apply() {
    let project = Project::new();
    project.write("diptych.toml", "image.exposure = 1");
    project.write("repo/a.scene.toml", BALL);
    assert_eq!(project.json("info repo/a.scene.toml")["settings"]["image.exposure"], "1");
    project.write("repo/.git/HEAD", "");
    assert_eq!(project.json("info repo/a.scene.toml")["settings"]["image.exposure"], "0");
}

fn no_absolute_path_gets_into_a_golden_or_a_report() {
    let project = Project::new();
    ["sky.hdr", "tiles.png"].iter().for_each(|asset| project.copy_asset(asset));
    let [here, sky, tiles] = ["", "sky.hdr", "tiles.png"].map(|name| project.path(name));
    project.write("a.scene.toml", format!("environment.file = '{}'\n{BALL}", sky.display()));
    let [root, tiles] = [&here, &tiles].map(|path| word(path));
    let flags = format!("--set object.material.base_color_texture={tiles}");
    project.run(&format!(
        "bless {root} {flags} --set \"emitter=[{{texture='{}'}}]\"",
        project.path("tiles.png").display()
    ));
    project.run("test --backend cpu");
    project.expect(1, &format!("test {root} --backend cpu --exposure 1 {flags} --out {root}/out"));
    project.expect(1, &format!("report {root}/out {root}/out --out {root}/merged"));
    project.expect(1, &format!("diff {root}/goldens {root}/out --out {root}/compared"));
    let folder = here.file_name().unwrap().to_str().unwrap();
    let reports = ["out", "merged", "compared"]
        .map(|out| ["report.json", "junit.xml", "summary.md", "index.html"].map(|file| format!("{out}/{file}")));
    for file in reports.as_flattened().iter().map(String::as_str).chain(["goldens/a.png"]) {
        assert!(!String::from_utf8_lossy(&project.read(file)).contains(folder), "{file}");
    }
}

fn a_name_commands_no_runner_and_steers_no_terminal() {
    const NAME: &str = "##[error]a\u{202E}b\u{2028}c\u{85}[[ATTACHMENT|secret]]";
    let project = Project::with_scene(&format!("{BALL}name = {}", serde_json::json!(NAME)));
    project.run("bless");
    let run = project.expect(1, "test --backend cpu --exposure 1 --json");
    assert_eq!(run.json()["cases"][0]["verdict"]["owners"][0]["object"], NAME);
    let refusal = project.expect(2, &format!("test --size '{NAME}' --out none"));
    let [junit, summary] = ["junit.xml", "summary.md"].map(|file| project.text(&format!("diptych-out/{file}")));
    for text in [&run.stdout, &run.stderr, &refusal.stderr, &junit, &summary] {
        assert!(
            text.contains("error") && !text.contains("##[") && !text.contains(['\u{202E}', '\u{2028}', '\u{85}']),
            "{text}"
        );
    }
    assert!(!junit.contains("[[ATTACHMENT|secret"));
}
