//! What an edit, the AOVs and a pick cost: `cargo bench --bench edits -- [MODEL...]`. The first model must be animated.

use std::time::Instant;

use diptych::glam::{Mat4, vec2, vec3};
use diptych::{
    Aovs, AssetId, Backend, Error, FileSystem, Library, Light, LightKind, Material, Mesh, Override, Pose, Prefab,
    Renderer, Scene, Texture,
};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The median of so many rounds, in milliseconds.
fn median(rounds: u16, mut work: impl FnMut(f32) -> Result<(), Error>) -> Result<f64, Error> {
    let mut times = Vec::new();
    for round in 0..rounds {
        let start = Instant::now();
        work(round.into())?;
        times.push(start.elapsed());
    }
    times.sort();
    Ok(times[times.len() / 2].as_secs_f64() * 1e3)
}

fn row(name: &str, work: impl FnMut(f32) -> Result<(), Error>) -> Result<(), Error> {
    median(21, work).map(|time| println!("| {name} | {time:.4} ms |"))
}

fn keys(pairs: &[(&str, &str)]) -> Vec<Override> {
    pairs.iter().map(|(key, value)| Override::new(key, value)).collect()
}

fn lights(library: &Library) -> Result<(), Error> {
    let mut scene = Scene::new(library, &[])?;
    let mut light = Light::new(LightKind::Point);
    let handles = (0..1000).map(|_| scene.add_light(&light)).collect::<Result<Vec<_>, _>>()?;
    row("Move one of 1,000 lights", |round| {
        light.position.x = round;
        Ok(scene.set_light(handles[500], &light)?)
    })?;
    row("Add a light to those, and retire it", |_| {
        Ok(scene.add_light(&light).and_then(|added| scene.retire_light(added))?)
    })
}

fn sheet(library: &Library) -> Result<(), Error> {
    let uvs = Vec::from_iter((0..256 * 256).map(|at| vec2((at % 256) as f32, (at / 256) as f32) / 255.0));
    let corners = (0..255 * 256).filter(|at| at % 256 < 255);
    let triangles = corners.flat_map(|at| [[at, at + 256, at + 1], [at + 1, at + 256, at + 257]]).collect();
    let mut mesh = Mesh::new(uvs.iter().map(|uv| vec3(uv.x, 0.0, uv.y)).collect(), triangles);
    mesh.normals = vec![diptych::glam::Vec3::Y; uvs.len()];
    mesh.uvs = uvs;
    let mut material = Material::default();
    let mut scene = Scene::new(library, &[])?;
    let handle = scene.spawn(&Prefab::mesh(library, &mesh, &material, &[])?, Mat4::IDENTITY)?;
    row("Change a material's factors", |round| {
        material.roughness = round / 100.0;
        Ok(scene.set_material(handle, 0, &material)?)
    })?;
    let texels = Vec::from_iter((0..1 << 20).map(|at: u32| at.wrapping_mul(2_654_435_761).to_le_bytes()));
    row("Replace the texels of a 1024² texture", |_| {
        material.base_color_texture = Some(Texture::new([1024; 2], &texels)?);
        Ok(scene.set_material(handle, 0, &material)?)
    })?;
    row("Deform 130,000 triangles that have UVs", |round| {
        mesh.positions[0].y = round;
        Ok(scene.set_mesh(handle, &mesh)?)
    })
}

fn crowds(library: &Library, model: &AssetId) -> Result<(), Error> {
    let cube = Prefab::shape(library, "box", &[])?;
    let place =
        |index: usize, y| Mat4::from_translation(vec3((index % 300) as f32 * 2.0, y, (index / 300) as f32 * 2.0));
    let mut scene = Scene::new(library, &keys(&[("camera.height", "900")]))?;
    let mut handles = (0..20_000).map(|index| scene.spawn(&cube, place(index, 0.0))).collect::<Result<Vec<_>, _>>()?;
    row("Move 20,000 parts under an orthographic camera", |round| {
        Ok(handles
            .iter()
            .enumerate()
            .try_for_each(|(index, &handle)| scene.set_transform(handle, place(index, round)))?)
    })?;
    for index in 20_000..100_000 {
        handles.push(scene.spawn(&cube, place(index, 0.0))?);
    }
    let actor = scene.spawn(&Prefab::model(library, model, &[])?, Mat4::IDENTITY)?;
    row("Pose one model beside 100,000 boxes, by `image.time`", |round| {
        Ok(scene.set(library, &[Override::new("image.time", round / 60.0 + 0.1)])?)
    })?;
    row("Likewise, by `set_pose`", |round| {
        Ok(scene.set_pose(actor, Some(Pose::default().looped(0, f64::from(round) / 60.0, 1.0)))?)
    })?;
    scene.set(library, &keys(&[("camera.position", "[300, 400, 900]"), ("camera.target", "[300, 0, 300]")]))?;
    data("100,000 boxes", &scene)
}

/// A row for each path: the colour alone, all four outputs over that, and the slowest of some pixels' picks.
fn data(name: &str, scene: &Scene) -> Result<(), Error> {
    for backend in [Backend::Cpu, Backend::Auto] {
        let mut renderer = Renderer::new(&backend.into())?;
        if backend != Backend::Cpu && renderer.backend() == Backend::Cpu {
            continue;
        }
        let mut aovs = Aovs::default();
        let [mut alone, mut all, mut pick] = [f64::MAX, f64::MAX, 0.0];
        for _ in 0..5 {
            all = all.min(median(5, |_| renderer.render_aovs(scene, &mut aovs).map(drop))?);
            alone = alone.min(median(5, |_| renderer.render(scene).map(drop))?);
        }
        for step in 1..10 {
            pick = pick.max(median(3, |_| renderer.pick(scene, scene.size().map(|side| side * step / 10)).map(drop))?);
        }
        println!("| {name}, {:?} | {alone:.1} ms | {:.2} | {pick:.3} ms |", renderer.backend(), all / alone);
    }
    Ok(())
}

fn main() -> Result<(), Error> {
    let library = &Library::new(FileSystem::default());
    let mut models = Vec::from_iter(std::env::args().skip(1).filter(|word| !word.starts_with('-')));
    if models.is_empty() {
        models = vec![format!("{ROOT}/tests/suite/assets/stalk.gltf"), format!("{ROOT}/benches/full_frame.scene.toml")];
    }
    lights(library)?;
    sheet(library)?;
    crowds(library, &AssetId::new(&models[0]))?;
    let full_hd = keys(&[("image.size", "[1920, 1080]")]).into();
    models.iter().try_for_each(|model| data(model, &Scene::load(library, &AssetId::new(model), &full_hd)?))
}
