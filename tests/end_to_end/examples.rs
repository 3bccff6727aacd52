//! The examples, and the completions.

use std::path::PathBuf;

use crate::project::{BALL, Project, Run};

crate::tests! {
    Nothing the_examples_run_with_no_driver,
    #[cfg(feature = "gpu")]
    Gpu the_viewport_example_draws_into_its_textures,
    #[cfg(feature = "gpu")]
    Gpu the_viewer_example_picks_its_model,
    Nothing the_dataset_and_the_thumbnail_examples_do_their_jobs,
    Nothing completions_know_the_commands_and_flags,
}

/// Has cargo bring an example up to date, with this build's features so that nothing else is built again.
pub fn example(name: &str) -> PathBuf {
    let features = [
        ("default", cfg!(feature = "default")),
        ("gpu", cfg!(feature = "gpu")),
        ("viewer", cfg!(feature = "viewer")),
        ("all-levels", cfg!(feature = "all-levels")),
    ];
    let features = Vec::from_iter(features.iter().filter(|(_, is_on)| *is_on).map(|(name, _)| *name));
    let build = escargot::CargoBuild::new().example(name).no_default_features().features(features.join(","));
    let build = if cfg!(debug_assertions) { build } else { build.release() };
    build.run().unwrap_or_else(|error| panic!("{error}")).path().into()
}

pub fn run(project: &Project, name: &str, line: &str) -> Run {
    Run::finish(project.command(example(name), line).spawn().unwrap(), 0, name)
}

fn the_examples_run_with_no_driver() {
    let project = Project::with_scene(BALL).without_drivers();
    run(&project, "headless", "a.scene.toml a.png").prints(&["Cpu path", "because"]);
    assert!(image::open(project.path("a.png")).unwrap().into_rgba8() == project.render("a.scene.toml"));
    run(&project, "game_loop", "").prints(&["60 frames on the Cpu path"]);
    let ball = *image::open(project.path("game.png")).unwrap().into_rgba8().get_pixel(160, 45);
    assert!(ball[0] > ball[2] + 40, "{ball:?}");
    run(&project, "archive", "").prints(&["the same picture"]);
    run(&project, "golden_test", "room.scene.toml@ssao").prints(&["1 passed"]);
}

#[cfg(feature = "gpu")]
fn the_viewport_example_draws_into_its_textures() {
    run(&Project::new(), "viewport", "").prints(&["drew 320x200", "drew 500x300"]);
}

#[cfg(feature = "gpu")]
fn the_viewer_example_picks_its_model() {
    let project = Project::new();
    project.copy_asset("stalk.gltf");
    run(&project, "viewer", "stalk.gltf").prints(&["frame 9: the pointer is on stalk"]);
}

fn the_dataset_and_the_thumbnail_examples_do_their_jobs() {
    let project = Project::new().without_drivers();
    // The box's front is 3.5 m away, and spans -1.4 to -0.4 m.
    run(&project, "dataset", "").prints(&["0: box from [50, 72] to [140, 155], 3.50 m away", "2: sphere"]);
    project.copy_asset("stalk.gltf");
    project.write("bad.glb", "glTF");
    run(&project, "thumbnails", "bad.glb stalk.gltf").prints(&["bad.glb: refused", "stalk.gltf: done"]);
    assert_eq!(image::open(project.path("thumbnail-1.png")).unwrap().width(), 128);
}

fn completions_know_the_commands_and_flags() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        Project::new().run(&format!("completions {shell}")).prints(&["bless", "asset-root"]);
    }
}
