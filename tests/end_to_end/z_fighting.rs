//! Surfaces in one plane: they are found, and both paths show the same one.

use diptych::glam::Mat4;
use diptych::{Backend, Override, Prefab, SimdLevel};
use frame::{Canvas, Frame, Outputs};

use crate::project::{Project, Studio};

crate::tests! {
    Nothing a_decal_fights_all_over_whether_or_not_it_is_blended,
    Nothing surfaces_that_cross_or_lie_apart_or_are_hidden_do_not_fight,
    Gpu both_paths_show_the_same_surface_in_every_pixel,
    Nothing a_tie_goes_to_the_later_slot_whatever_its_ids,
    Gpu a_tie_goes_to_the_later_slot_on_the_gpu,
    Nothing particles_and_invisible_surfaces_do_not_fight,
}

const VIEW: &str = "image.size = [96, 64]\ncamera.position = [0.7, 2, 3]\n";

/// An unlit square at a height. One that is turned has other corners, which snap in other ways.
fn square(side: f64, turn: u32, height: f64, color: [f64; 4]) -> String {
    format!(
        "[[object]]\nshape = 'plane'\nscale = {side}\nrotation = [0, {turn}, 0]\nposition = [0, {height}, 0]
        material = {{ unlit = true, base_color = {color:?} }}\n"
    )
}

const OPAQUE: [f64; 4] = [1.0; 4];
const BLENDED: [f64; 4] = [1.0, 1.0, 1.0, 0.5];

fn canvas(objects: &str) -> Canvas {
    let frame = Frame::new(&Studio::new(Backend::Cpu).load(&format!("{VIEW}{objects}")), Default::default()).unwrap();
    let pool = assets::threads::builder(0).build().unwrap();
    let mut canvas = Canvas::default();
    let wanted = Outputs { z_fighting: true, ..Outputs::default() };
    pool.install(|| cpu_path::CpuRenderer::new(SimdLevel::best()).render(&frame, wanted, &mut canvas));
    canvas
}

fn fighting_pixels(objects: &str) -> usize {
    canvas(objects).z_fighting.iter().filter(|&&fights| fights).count()
}

fn a_decal_fights_all_over_whether_or_not_it_is_blended() {
    let alone = canvas(&square(2.0, 25, 0.0, OPAQUE)).bytes;
    let area = alone.iter().filter(|&&pixel| pixel != alone[0]).count();
    let glass = square(9.0, 0, 0.5, BLENDED);
    for floor in [OPAQUE, BLENDED] {
        for decal in [OPAQUE, BLENDED] {
            let objects = square(7.0, 0, 0.0, floor) + &square(2.0, 25, 0.0, decal);
            let found = fighting_pixels(&objects);
            assert!((area * 8 / 10..=area).contains(&found), "{found} of {area} pixels of {decal:?} on {floor:?}");
            assert_eq!(fighting_pixels(&(objects + &glass)), found);
        }
    }
}

fn surfaces_that_cross_or_lie_apart_or_are_hidden_do_not_fight() {
    for floor in [OPAQUE, BLENDED] {
        for other in [OPAQUE, BLENDED] {
            let floor = square(7.0, 0, 0.0, floor);
            let decal = square(2.0, 25, 0.0, other);
            let crossing = decal.replace("[0, 25, 0]", "[20, 25, 0]");
            let lifted = square(2.0, 25, 0.02, other);
            let hidden = decal + &square(30.0, 0, 0.5, OPAQUE);
            for objects in [crossing, lifted, hidden] {
                assert_eq!(fighting_pixels(&format!("{floor}{objects}")), 0, "{floor}{objects}");
            }
        }
    }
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

fn particles_and_invisible_surfaces_do_not_fight() {
    let invisible = square(2.0, 0, 0.0, [1.0, 1.0, 1.0, 0.0]);
    for objects in [
        "image.time = 1\n[[emitter]]\nspread = 0\nspeed = 0\ngravity = [0, 0, 0]\nsize = [2, 2]".into(),
        invisible.repeat(2),
    ] {
        assert!(!canvas(&objects).z_fighting.contains(&true), "{objects}");
    }
}
