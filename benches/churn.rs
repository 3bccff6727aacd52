//! What `render_into` allocates, and the process's memory while objects come and go, on each path. Linux only.

use diptych::glam::{Mat4, vec3};
use diptych::{AssetId, Backend, Error, FileSystem, Library, Override, Prefab, Renderer, Scene};

#[global_allocator]
static ALLOCATOR: &stats_alloc::StatsAlloc<std::alloc::System> = &stats_alloc::INSTRUMENTED_SYSTEM;

fn allocations(library: &Library, suite: &str, backend: Backend) -> Result<(), Error> {
    for [width, height] in [[320, 180], [1920, 1080]] {
        let size = vec![Override::new("image.size", format!("[{width}, {height}]"))];
        let scene = Scene::load(library, &AssetId::new(format!("{suite}/still_life.scene.toml")), &size.into())?;
        let mut renderer = Renderer::new(&backend.into())?;
        let mut buffer = vec![0; 4 * width * height];
        (0..5).try_for_each(|_| renderer.render_into(&scene, &mut buffer))?;
        let region = stats_alloc::Region::new(ALLOCATOR);
        renderer.render_into(&scene, &mut buffer)?;
        let stats_alloc::Stats { allocations, bytes_allocated, .. } = region.change();
        println!("{backend:?}, a frame of {width}x{height}: {allocations} allocations, {bytes_allocated} bytes");
    }
    Ok(())
}

fn resident() -> String {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap_or("unknown").trim().into()
}

fn main() -> Result<(), Error> {
    let library = Library::new(FileSystem::default());
    let suite = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/suite");
    let small = vec![Override::new("image.size", "[32, 32]"), Override::new("image.samples", 1)];
    for backend in [Backend::Cpu, Backend::Gpu] {
        allocations(&library, suite, backend)?;
        let mut scene =
            Scene::load(&library, &AssetId::new(format!("{suite}/layers.scene.toml")), &small.clone().into())?;
        let mut renderer = Renderer::new(&backend.into())?;
        let mut handles = std::collections::VecDeque::new();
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
