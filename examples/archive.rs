//! Assets from a packed archive, which give the same picture as the folder that they came from.
//!
//! `cargo run --example archive`

use std::collections::HashMap;
use std::io::{self, Read};

use diptych::{AssetId, AssetSource, Backend, FileSystem, Library, LoadOptions, Renderer, Scene};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/suite");

struct Archive(HashMap<AssetId, Vec<u8>>);

impl Archive {
    fn open(packed: impl Read) -> io::Result<Self> {
        let mut assets = HashMap::new();
        for entry in tar::Archive::new(packed).entries()? {
            let mut entry = entry?;
            let id = AssetId::new(entry.path()?);
            entry.read_to_end(assets.entry(id).or_default())?;
        }
        Ok(Self(assets))
    }
}

impl AssetSource for Archive {
    fn read(&self, id: &AssetId) -> io::Result<Vec<u8>> {
        self.0.get(id).cloned().ok_or(io::ErrorKind::NotFound.into())
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut packer = tar::Builder::new(Vec::new());
    packer.append_dir_all("level", FOLDER)?;
    let archive = Archive::open(&packer.into_inner()?[..])?;

    let mut renderer = Renderer::new(&Backend::Cpu.into())?;
    let mut draw = |library: Library, root: &str| {
        let id = AssetId::new(format!("{root}/still_life.scene.toml"));
        renderer.render(&Scene::load(&library, &id, &LoadOptions::default())?)
    };
    assert!(draw(Library::new(FileSystem::default()), FOLDER)? == draw(Library::new(archive), "level")?);
    println!("the folder and the archive give the same picture");
    Ok(())
}
