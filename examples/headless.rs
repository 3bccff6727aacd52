//! Draws a scene file or a model to a PNG, on a hardware GPU if there is one.
//!
//! `cargo run --example headless -- tests/suite/room.scene.toml room.png`

use diptych::{AssetId, Error, FileSystem, Library, LoadOptions, Options, Renderer, Scene};

fn main() -> Result<(), Error> {
    let [input, output] = &Vec::from_iter(std::env::args_os().skip(1))[..] else {
        return Err(Error::Usage("give an input and an output".into()));
    };
    let library = Library::new(FileSystem::default());
    let scene = Scene::load(&library, &AssetId::new(input), &LoadOptions::default())?;
    let mut renderer = Renderer::new(&Options::default())?;
    renderer.render(&scene)?.save(output.as_ref())?;
    println!("{:?} path: {}", renderer.backend(), renderer.device());
    renderer.fallback_reason().inspect(|reason| println!("because {reason}"));
    Ok(())
}
