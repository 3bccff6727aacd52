//! Synthetic data: pictures from a calibrated camera, with each object's box and distance, from the AOVs of the same frame.
//!
//! `cargo run --example dataset` writes `dataset-0.png` and so on, and prints the labels.

use std::collections::BTreeMap;

use diptych::glam::{Mat4, Quat, vec3};
use diptych::{Aovs, CameraMatrices, Error, FileSystem, Library, Options, Override, Prefab, Renderer, Scene};

const SIZE: [u32; 2] = [320, 240];
const INTRINSICS: [f32; 4] = [290.0, 292.0, 166.5, 114.0];

/// By id, the least column, row and depth of its pixels, and the greatest.
fn extents(aovs: &Aovs) -> BTreeMap<u32, [diptych::glam::Vec3; 2]> {
    let mut extents = BTreeMap::new();
    for (at, (&id, &depth)) in (0..).zip(aovs.ids().iter().zip(aovs.depths())) {
        let point = vec3((at % SIZE[0]) as f32, (at / SIZE[0]) as f32, depth);
        let [low, high] = extents.entry(id).or_insert([point; 2]);
        *low = point.min(*low);
        *high = point.max(*high);
    }
    extents
}

fn main() -> Result<(), Error> {
    let library = Library::new(FileSystem::default());
    let keys = [Override::new("image.size", format!("{SIZE:?}")), Override::text("environment.preset", "studio")];
    let mut scene = Scene::new(&library, &keys)?;
    let mut handles = Vec::new();
    for (shape, x) in [("box", -0.9), ("sphere", 0.9)] {
        let prefab = Prefab::shape(&library, shape, &[Override::text("name", shape)])?;
        handles.push(scene.spawn(&prefab, Mat4::from_translation(vec3(x, 0.0, 0.0)))?);
    }

    let mut renderer = Renderer::new(&Options::default())?;
    let mut aovs = Aovs::default();
    for shot in 0..3_u8 {
        let turn = Mat4::from_quat(Quat::from_rotation_y(0.5 * f32::from(shot)));
        let view = Mat4::from_translation(vec3(0.0, 0.0, -4.0)) * turn;
        scene.set_camera(CameraMatrices::pinhole(view, INTRINSICS, SIZE, 0.1))?;
        let mut material = scene.materials(handles[0])?.remove(0);
        material.base_color.x = 0.3 * f32::from(shot);
        scene.set_material(handles[0], 0, &material)?;

        renderer.render_aovs(&scene, &mut aovs)?.save(format!("dataset-{shot}.png").as_ref())?;
        for (id, [low, high]) in extents(&aovs) {
            let Some(found) = scene.identify(id) else { continue };
            println!(
                "{shot}: {} from {} to {}, {:.2} m away",
                found.object_name,
                low.truncate(),
                high.truncate(),
                low.z
            );
        }
    }
    Ok(())
}
