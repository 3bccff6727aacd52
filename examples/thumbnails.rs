//! A thumbnail service: each upload is a job with its own files and budget, so a bad one fails alone.
//!
//! `cargo run --example thumbnails -- a.glb b.glb` writes `thumbnail-0.png` and so on.

use std::time::Duration;

use diptych::{AssetId, Backend, Budget, Error, FileSystem, Format, Job, Library, Override, Picture, Renderer, Scene};

const BUDGET: Budget = Budget { time: Some(Duration::from_secs(20)), memory: Some(256 << 20) };

fn thumbnail(shared: &Library, renderer: &mut Renderer, upload: Vec<u8>) -> Result<Picture, Error> {
    // Under this name it must be a model, binary or not. Without an extension it could be a scene file too.
    let library = shared.with_files([("upload.glb", upload)]);
    let keys = vec![Override::new("image.size", "[128, 128]"), Override::new("image.background", "[0, 0, 0, 0]")];
    // A clone of the job could cancel it when its client hangs up.
    Job::new(BUDGET).run(|| renderer.render(&Scene::load(&library, &AssetId::new("upload.glb"), &keys.into())?))
}

fn serve(shared: &Library, index: usize, path: &str) -> Result<(), Box<dyn std::error::Error>> {
    let mut renderer = Renderer::new(&Backend::Cpu.into())?;
    let response = thumbnail(shared, &mut renderer, std::fs::read(path)?)?.encode(Format::Png)?;
    Ok(std::fs::write(format!("thumbnail-{index}.png"), response)?)
}

fn main() {
    let shared = &Library::new(FileSystem::default());
    std::thread::scope(|scope| {
        for (index, path) in std::env::args().skip(1).enumerate() {
            scope.spawn(move || match serve(shared, index, &path) {
                Ok(()) => println!("{path}: done"),
                Err(error) => println!("{path}: refused: {error}"),
            });
        }
    });
}
