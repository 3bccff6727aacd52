//! What a model, a link or a report can reach, and what of this machine gets into goldens and reports.

use crate::fixture::Gltf;
use crate::project::{Project, word};

crate::tests! {
    Nothing a_model_s_uris_stay_within_its_checkout,
    Nothing without_a_checkout_the_input_s_folder_and_the_working_folder_are_the_root,
    Nothing a_submodule_is_part_of_its_checkout,
    #[cfg(unix)]
    Nothing links_stay_within_the_checkout,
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
