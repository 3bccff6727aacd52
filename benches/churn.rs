//! The process's memory while objects come and go, on each path. Linux only.

use diptych::glam::{Mat4, vec3};
use diptych::{AssetId, Backend, Error, FileSystem, Library, Override, Prefab, Renderer, Scene};

fn resident() -> String {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap_or("unknown").trim().into()
}

fn main() -> Result<(), Error> {
    let (library, suite) = (Library::new(FileSystem::default()), concat!(env!("CARGO_MANIFEST_DIR"), "/tests/suite"));
    let small = vec![Override::new("image.size", "[32, 32]"), Override::new("image.samples", 1)];
    for backend in [Backend::Cpu, Backend::Gpu] {
        let mut scene =
            Scene::load(&library, &AssetId::new(format!("{suite}/layers.scene.toml")), &small.clone().into())?;
        let (mut renderer, mut handles) = (Renderer::new(&backend.into())?, std::collections::VecDeque::new());
        for round in 1..=10_000 {
            // A library of its own makes each a new mesh, which must be uploaded and freed.
            let prefab =
                Prefab::shape(&Library::new(FileSystem::default()), ["box", "plane", "sphere"][round % 3], &[])?;
            handles.push_back(scene.spawn(&prefab, Mat4::from_translation(vec3(round as f32 % 7.0, 0.0, 0.0)))?);
            handles.drain(..handles.len().saturating_sub(8)).try_for_each(|handle| scene.retire(handle))?;
            renderer.render(&scene)?;
            if [1000, 5000, 10_000].contains(&round) {
                println!("{backend:?}, after {round} rounds: {}", resident());
            }
        }
    }
    Ok(())
}
