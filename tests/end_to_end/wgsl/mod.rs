//! Users' WGSL. Where a test needs a GPU, the driver's own rasterizer, compiler and samplers are the independent check.

pub mod bad_input;
pub mod cases;
pub mod debugger;
pub mod hooks;
pub mod language;
pub mod passes;
pub mod random;

use crate::project::Project;

/// A project with `a.scene.toml` and `a.wgsl`.
fn project(scene: &str, shader: &str) -> Project {
    let project = Project::with_scene(scene);
    project.write("a.wgsl", shader);
    project
}

/// A fragment shader without a vertex stage, whose body has the pixel's centre in `at`.
fn fragment(body: &str) -> String {
    format!("@fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f {{\n{body}\n}}\n")
}

/// The pixels of `a.scene.toml` that are more than so many levels from the driver's own. Our GPU path must have none.
#[track_caller]
fn unlike_the_driver(project: &Project, levels: u8) -> Vec<(u32, u32)> {
    let ours = project.render("a.scene.toml");
    let [exact, native] = ["--backend gpu", "--native"].map(|flags| {
        project.run(&format!("render a.scene.toml {flags} -o gpu.png"));
        image::open(project.path("gpu.png")).unwrap().into_rgba8()
    });
    assert!(ours == exact, "the paths differ");
    assert!(ours.pixels().any(|pixel| pixel != ours.get_pixel(0, 0)), "the picture is blank");
    let is_off =
        |&(x, y): &(u32, u32)| ours[(x, y)].0.iter().zip(native[(x, y)].0).any(|(a, b)| a.abs_diff(b) > levels);
    ours.enumerate_pixels().map(|(x, y, _)| (x, y)).filter(is_off).collect()
}
