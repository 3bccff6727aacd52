//! Surfaces in one plane: both paths show the same one.

use diptych::glam::Mat4;
use diptych::{Backend, Override, Prefab};

use crate::project::{Project, Studio};

crate::tests! {
    Gpu both_paths_show_the_same_surface_in_every_pixel,
    Nothing a_tie_goes_to_the_later_slot_whatever_its_ids,
    Gpu a_tie_goes_to_the_later_slot_on_the_gpu,
}

const VIEW: &str = "image.size = [96, 64]\ncamera.position = [0.7, 2, 3]\n";

/// An unlit square at a height. One that is turned has other corners, which snap in other ways.
fn square(side: f64, turn: u32, height: f64, color: [f64; 4]) -> String {
    format!(
        "[[object]]\nshape = 'plane'\nscale = {side}\nrotation = [0, {turn}, 0]\nposition = [0, {height}, 0]
        material = {{ unlit = true, base_color = {color:?} }}\n"
    )
}

fn both_paths_show_the_same_surface_in_every_pixel() {
    let colors = [[1.0, 0.0, 0.0, 1.0], [0.0, 1.0, 0.0, 1.0], [0.0, 0.0, 1.0, 0.5], [1.0, 1.0, 0.0, 0.5]];
    let squares =
        (0..12).map(|index| square(9.0 - 0.7 * f64::from(index), 37 * index, 0.0, colors[index as usize % 4]));
    let twins = square(1.0, 0, 0.0, colors[0]) + &square(1.0, 0, 0.0, colors[1]);
    let scene = format!("{VIEW}{}{twins}", String::from_iter(squares));
    for rasterizer in ["hardware", "compute"] {
        let project = Project::with_scene(&scene).with_variable("DIPTYCH_RASTERIZER", rasterizer);
        // These colours add up exactly, so only another surface could change a bit.
        for backend in ["cpu", "gpu"] {
            project.run(&format!("render a.scene.toml --backend {backend} -o {backend}.exr"));
        }
        project.run("diff cpu.exr gpu.exr --tolerance exact");
    }
}

fn assert_the_later_slot_wins(backend: Backend) {
    let mut studio = Studio::new(backend);
    let mut scene = studio.load("image.size = [8, 8]\ncamera = { position = [0, 2, 0], height = 0.5 }");
    let prefab = |shape, color| {
        let keys = [Override::new("material.unlit", true), Override::new("material.base_color", color)];
        Prefab::shape(&studio.library, shape, &keys).unwrap()
    };
    let mut spawn = |shape, color| scene.spawn(&prefab(shape, color), Mat4::IDENTITY).unwrap();
    let first = spawn("plane", "[0, 0, 0]");
    spawn("plane", "[0, 0, 0]");
    scene.retire(first).unwrap();
    // The sphere takes the first slot, and leaves the first ids to the last plane.
    scene.spawn(&prefab("sphere", "[0, 0, 0]"), Mat4::from_translation([0.0, -2.0, 0.0].into())).unwrap();
    scene.spawn(&prefab("plane", "[0, 1, 0]"), Mat4::IDENTITY).unwrap();
    assert_eq!(studio.light_of(&scene), [[0.0, 1.0, 0.0, 1.0]; 64]);
}

fn a_tie_goes_to_the_later_slot_whatever_its_ids() {
    assert_the_later_slot_wins(Backend::Cpu);
}

fn a_tie_goes_to_the_later_slot_on_the_gpu() {
    assert_the_later_slot_wins(Backend::Gpu);
}
