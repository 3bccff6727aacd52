//! What must hold for any bytes. The libFuzzer targets and `frame/tests/fuzz.rs` both run these.
//!
//! Each check returns whether the input was accepted, and panics if the outcome is unsound.

use std::io;
use std::sync::{Arc, LazyLock, Mutex};

use assets::error::SceneError;
use assets::id::AssetId;
use assets::image::{Contents, Depth, Image, Texels};
use assets::limits;
use assets::source::AssetSource;
use frame::{Adjustments, FilterKind, Frame, Pass, PassKind, PoolEntry, Raster, RasterTarget, Resource};
use scene::settings::LoadOptions;
use scene::{Library, Scene};

macro_rules! assets {
    ($($name:literal),*) => {
        &[$(($name, include_bytes!(concat!("../tests/suite/assets/", $name)))),*]
    };
}

/// What the suite's scenes refer to.
const ASSETS: &[(&str, &[u8])] = assets![
    "engine.wgsl",
    "ink.wgsl",
    "lamps.gltf",
    "lattice.png",
    "machine.gltf",
    "modes.gltf",
    "ripple.wgsl",
    "sky.hdr",
    "stalk.gltf",
    "still_life.gltf",
    "tiles.png",
    "tiles_normal.png",
    "tiles_orm.png"
];

const SCENE: &str = "input.scene.toml";

/// Spares a model the studio, which is slow to prepare, and reaches its animation and the cascades.
const AROUND_MODEL: &str = "image.time = 0.4\n[[object]]\nmodel = 'input.glb'\n[[light]]\ndirection = [1, -2, -1]";

/// The input under one name, beside the suite's assets.
struct Memory(&'static str, Arc<Mutex<Vec<u8>>>);

impl Memory {
    fn new(name: &'static str, bytes: &[u8]) -> Self {
        Self(name, Arc::new(Mutex::new(bytes.into())))
    }
}

impl AssetSource for Memory {
    fn read(&self, id: &AssetId) -> io::Result<Vec<u8>> {
        match id.to_string().replace('\\', "/").as_str() {
            name if name == self.0 => Ok(self.1.lock().unwrap().clone()),
            SCENE => Ok(AROUND_MODEL.into()),
            name => ASSETS
                .iter()
                .find(|asset| asset.0 == name.trim_start_matches("assets/"))
                .map(|asset| asset.1.into())
                .ok_or(io::ErrorKind::NotFound.into()),
        }
    }
}

/// Loads the bytes as a scene file, and flattens it.
pub fn scene_file(bytes: &[u8]) -> bool {
    // One library serves every input, so that each asset is prepared once. It never keeps the scene file itself.
    static TEXT: LazyLock<Arc<Mutex<Vec<u8>>>> = LazyLock::new(Arc::default);
    static LIBRARY: LazyLock<Mutex<Library>> = LazyLock::new(|| Mutex::new(Library::new(Memory(SCENE, TEXT.clone()))));
    let library = LIBRARY.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    *TEXT.lock().unwrap() = bytes.into();
    let lines = 1..=bytes.split(|&byte| byte == b'\n').count();
    let is_placed = |error: &SceneError| error.column.is_some() || error.line.is_none_or(|line| lines.contains(&line));
    draw(&library).inspect_err(|error| assert!(is_placed(error), "{error}")).is_ok()
}

/// Loads the bytes as a `.glb` or `.gltf`, and flattens a scene of it.
pub fn gltf(bytes: &[u8]) -> bool {
    model(bytes).is_ok()
}

/// Like [`gltf`], with the reason for a refusal.
pub fn model(bytes: &[u8]) -> Result<(), SceneError> {
    draw(&Library::new(Memory::new("input.glb", bytes)))
}

/// Decodes the bytes as an image. The name makes it a TGA if it has no other format's signature.
pub fn image(bytes: &[u8]) -> bool {
    const NAME: &str = "input.tga";
    contents(bytes, NAME);
    let image = Image::open(&Memory::new(NAME, bytes), &AssetId::new(NAME));
    let Ok(image) = image.inspect_err(|error| assert_names(error, NAME)) else { return false };
    assert!(image.size.iter().all(|&side| (1..=limits::IMAGE_SIDE).contains(&side.into())), "{:?}", image.size);
    let texels_in = |level: u32| image.size.iter().map(|side| (side >> level).max(1) as usize).product::<usize>();
    let texels = if image.cube { 6 * texels_in(0) } else { (0..image.levels).map(texels_in).sum() };
    assert_eq!(image.words.len(), texels * if image.depth == Depth::Bytes { 1 } else { 4 });
    true
}

/// Every plane has as many texels as its size says.
fn contents(bytes: &[u8], name: &'static str) {
    let contents = Contents::open(&Memory::new(name, bytes), &AssetId::new(name));
    for plane in contents.inspect_err(|error| assert_names(error, name)).into_iter().flat_map(|all| all.planes) {
        let texels = match &plane.texels {
            Texels::Rgba(Depth::Bytes, words) => words.len(),
            Texels::Rgba(_, words) | Texels::Pq(words) => words.len() / 4,
            Texels::Scalar(values) => values.len(),
        };
        assert!(texels > 0 && texels == plane.size[0] as usize * plane.size[1] as usize, "{}", plane.name);
    }
}

fn assert_names(error: &SceneError, file: &str) {
    // An error with a column is in a shader of the scene.
    let is_named = error.to_string().starts_with(&format!("{file}:")) || error.column.is_some();
    assert!(is_named && !error.fault.to_string().is_empty(), "{error}");
}

fn draw(library: &Library) -> Result<(), SceneError> {
    let scene = Scene::load(library, &AssetId::new(SCENE), &LoadOptions::default())
        .inspect_err(|error| assert_names(error, SCENE))?;
    let frame = Frame::new(&scene, Adjustments::default()).unwrap();
    assert_eq!(frame.size, scene.settings.image.size);

    let mut triangles = 0;
    let mut next_id = 0;
    for draw in frame.draw_infos() {
        assert!(next_id <= draw.ids.start && !draw.ids.is_empty(), "{:?} follows {next_id}", draw.ids);
        triangles += draw.ids.len() as u64;
        next_id = draw.ids.end;
    }
    assert!(triangles <= scene.triangle_count());

    assert_eq!(frame.passes.last().map(Pass::writes), Some(vec![Resource::Canvas]));
    frame.passes.iter().for_each(|pass| assert_fits(&frame, pass));
    Ok(())
}

/// A pass covers all of what it writes, and no more.
fn assert_fits(frame: &Frame, pass: &Pass) {
    let rows_of = |handle: usize| if let PoolEntry::Computed(rows) = frame.rows[handle] { rows } else { 0 };
    match &pass.kind {
        PassKind::Raster(Raster { regions, target: RasterTarget::ShadowMap(_), .. }) => {
            assert!(regions.iter().flat_map(|region| &region.pixels).all(|span| span.end <= frame.shadow_map_size));
        }
        PassKind::Raster(Raster { regions, .. }) | PassKind::Aovs(frame::AovPass { regions, .. }) => {
            let pixels: usize = regions.iter().map(|region| region.pixels[0].len() * region.pixels[1].len()).sum();
            assert_eq!(pixels, frame.size[0] as usize * frame.size[1] as usize);
        }
        // A copy fills the first level of a mip pyramid.
        PassKind::Filter(filter) if filter.kind == FilterKind::Copy => {
            let halved = |size: &[usize; 2]| (*size != [1; 2]).then(|| size.map(|side| side.div_ceil(2)));
            let levels = std::iter::successors(Some(filter.size.map(|side| side as usize)), halved);
            assert_eq!(rows_of(filter.output.index()), levels.map(|[width, height]| width * height).sum::<usize>())
        }
        PassKind::Filter(filter) => {
            assert_eq!(rows_of(filter.output.index()), filter.size[0] as usize * filter.size[1] as usize)
        }
        PassKind::Jobs(jobs) => assert!(jobs.iter().all(|job| rows_of(job.output.index()) >= job.rows.end)),
        PassKind::Pipeline(pass) => {
            assert!(
                pass.outputs
                    .iter()
                    .all(|output| rows_of(output.index()) == pass.size[0] as usize * pass.size[1] as usize)
            )
        }
        PassKind::Trace(_) | PassKind::Present(_) | PassKind::Call(_) => {}
    }
}
