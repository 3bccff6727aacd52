//! Textures that keep only their coarser levels until a frame reads the others.

use diptych::{AssetId, Backend, FileSystem, Library, LoadOptions, Override, Renderer, Scene};
use serde_json::json;

use crate::fixture::{Gltf, encode};
use crate::project::Project;

crate::tests! {
    Nothing levels_are_decoded_only_when_they_are_read_and_change_no_pixel,
    Nothing picking_and_metering_get_the_levels_that_they_read,
    Gpu the_gpu_gets_every_level,
}

/// The quad with a 512² texture in its three main maps. `unused` more images share the memory with that.
fn quad(unused: usize) -> Project {
    let stripes = |x: u32, y: u32| [(x % 3 * 100) as u8, (y % 5 * 60) as u8, 200, 255].into();
    let mut gltf = Gltf::quad();
    gltf.image("stripes.png", encode(&image::RgbaImage::from_fn(512, 512, stripes), image::ImageFormat::Png));
    gltf.material()["normalTexture"] = json!({ "index": 0 });
    gltf.material()["pbrMetallicRoughness"]["metallicRoughnessTexture"] = json!({ "index": 0 });
    (0..unused).for_each(|_| _ = gltf.push("images", json!({ "uri": "stripes.png" })));
    let project = gltf.project();
    project.write("m.glb", gltf.glb());
    project
}

/// So many leave room for the levels from 128² on.
const CROWD: usize = 1000;

fn load(project: &Project, side: u32, keys: &[(&str, &str)]) -> Scene {
    let size = format!("[{side}, {side}]");
    let keys =
        [("image.size", size.as_str()), ("camera.position", "[0, 0, 3]")].into_iter().chain(keys.iter().copied());
    let options = LoadOptions::from(Vec::from_iter(keys.map(|(key, value)| Override::new(key, value))));
    Scene::load(&Library::new(FileSystem::default()), &AssetId::new(project.path("m.glb")), &options).unwrap()
}

/// The finest level that each of its textures has now.
fn finest_levels(scene: &Scene) -> Vec<usize> {
    let used = scene.contents.materials.iter().flat_map(|(_, material)| material.textures.iter().flatten());
    used.map(|used| used.image.at_hand().0).collect()
}

fn levels_are_decoded_only_when_they_are_read_and_change_no_pixel() {
    let [whole, crowded] = [0, CROWD].map(quad);
    let cpu = &mut Renderer::new(&Backend::Cpu.into()).unwrap();
    let traced = [("image.integrator", "path"), ("path.samples", "1")];
    for (side, keys, finest) in [(48, &[][..], 2), (400, &[], 0), (48, &traced, 0)] {
        let [whole, crowded] = [&whole, &crowded].map(|project| load(project, side, keys));
        assert_eq!([finest_levels(&whole), finest_levels(&crowded)], [[0; 3], [2; 3]]);
        assert!(cpu.render_linear(&crowded).unwrap() == cpu.render_linear(&whole).unwrap(), "{side}, {keys:?}");
        assert_eq!(finest_levels(&crowded), [finest; 3], "{side}, {keys:?}");
    }
}

fn picking_and_metering_get_the_levels_that_they_read() {
    let cpu = &mut Renderer::new(&Backend::Cpu.into()).unwrap();
    let [whole, crowded] = [0, CROWD].map(quad).map(|project| {
        let picked = cpu.pick(&load(&project, 1000, &[]), [500, 500]).unwrap().unwrap().normal;
        let close = load(&project, 48, &[("camera.fov", "0.05")]);
        (picked, cpu.meter(&close).unwrap(), finest_levels(&close))
    });
    assert_eq!(whole, crowded);
}

fn the_gpu_gets_every_level() {
    let gpu = &mut Renderer::new(&Backend::Gpu.into()).unwrap();
    let [whole, crowded] = [0, CROWD].map(|unused| gpu.render(&load(&quad(unused), 400, &[])).unwrap());
    assert!(whole == crowded);
}
