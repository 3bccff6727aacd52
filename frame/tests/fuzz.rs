//! Quick, seeded versions of the targets in `fuzz/`, and the inputs that once got past the parsers.

#[path = "../../fuzz/checks.rs"]
mod checks;
#[path = "../../fuzz/numbers.rs"]
mod numbers;
#[path = "../../fuzz/wgsl.rs"]
mod wgsl;

use std::cell::Cell;
use std::io::Cursor;
use std::path::Path;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

#[derive(Clone, Debug)]
enum Edit {
    Number(usize, usize),
    Byte(Index, u8),
    /// One of the first words, where binary formats keep their sizes and offsets.
    Header(usize, u32),
    Remove(Index, usize),
    Truncate(Index),
}

impl Edit {
    fn apply(&self, mut file: Vec<u8>) -> Vec<u8> {
        let length = file.len();
        match *self {
            _ if length == 0 => {}
            Self::Number(place, choice) => return numbers::replace(&file, place, choice),
            Self::Byte(at, byte) => file[at.index(length)] = byte,
            Self::Header(at, word) => {
                file.iter_mut().skip(4 * at).zip(word.to_le_bytes()).for_each(|(to, from)| *to = from)
            }
            Self::Remove(at, count) => drop(file.drain(at.index(length)..length.min(at.index(length) + count))),
            Self::Truncate(at) => file.truncate(at.index(length)),
        }
        file
    }
}

fn byte_edit() -> impl Strategy<Value = Edit> {
    prop_oneof![
        6 => any::<(Index, u8)>().prop_map(|(at, byte)| Edit::Byte(at, byte)),
        1 => (any::<Index>(), 1..32_usize).prop_map(|(at, count)| Edit::Remove(at, count)),
        1 => any::<Index>().prop_map(Edit::Truncate),
    ]
}

fn text_edit() -> impl Strategy<Value = Edit> {
    prop_oneof![3 => any::<(usize, usize)>().prop_map(|(place, choice)| Edit::Number(place, choice)), 1 => byte_edit()]
}

fn binary_edit() -> impl Strategy<Value = Edit> {
    let word = prop_oneof![0..200_u32, any::<u32>(), Just(u32::MAX)];
    prop_oneof![(1..40_usize, word).prop_map(|(at, word)| Edit::Header(at, word)), byte_edit()]
}

/// Runs a check on edits of sound files. Both outcomes must be common, or the edits test little.
fn fuzz(check: fn(&[u8]) -> bool, seeds: &[Vec<u8>], edit: impl Strategy<Value = Edit>, cases: u32) {
    assert_eq!(seeds.iter().position(|seed| !check(seed)), None, "a seed is refused");
    let config = Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let accepted = Cell::new(0);
    let outcome = TestRunner::new(config).run(&(0..seeds.len(), vec(edit, 1..4)), |(seed, edits)| {
        let file = edits.iter().fold(seeds[seed].clone(), |file, edit| edit.apply(file));
        accepted.set(accepted.get() + u32::from(check(&file)));
        Ok(())
    });
    outcome.unwrap();
    assert!((cases / 10..cases * 9 / 10).contains(&accepted.get()), "{} of {cases} were accepted", accepted.get());
}

/// The files in a folder of `tests` whose names end so, in a fixed order.
fn files(folder: &str, ending: &str) -> Vec<Vec<u8>> {
    let entries = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests").join(folder).read_dir().unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.to_string_lossy().ends_with(ending));
    paths.sort();
    assert!(!paths.is_empty(), "{folder} has no {ending}");
    paths.iter().map(|path| std::fs::read(path).unwrap()).collect()
}

/// Enough bytes for six faces of 8x8 texels, in any of the formats below.
fn texels() -> Vec<u8> {
    (0..6 * 256_u32).map(|at| (at * 37 % 251) as u8).collect()
}

fn ktx2(format: u32, faces: u32) -> Vec<u8> {
    let header = [format, 1, 8, 8, 0, 0, faces, 1, 0];
    let index = [104, 28, 132, 24, 0, 0, 0, 0];
    let level = [156, 0, 1536, 0, 1536, 0];
    let description = [28, 0, 24 << 16 | 2, 0x2_0101, 0, 0, 0];
    let words: Vec<u32> = [&header[..], &index, &level, &description, &[18]].concat();
    [b"\xABKTX 20\xBB\r\n\x1A\n", bytemuck::cast_slice(&words), b"KTXorientation\0lu\0\0\0", &texels()].concat()
}

fn dds(code: &[u8; 4], levels: u32, cube: bool) -> Vec<u8> {
    let start = [124, 0x2_1007, 8, 8, 0, 0, levels];
    let format = [32, 4, u32::from_le_bytes(*code), 0, 0, 0, 0, 0];
    let words = [&start[..], &[0; 11], &format, &[0x40_1008, if cube { 0xFE00 } else { 0 }, 0, 0, 0]].concat();
    [b"DDS ", bytemuck::cast_slice(&words), &texels()].concat()
}

fn openexr(encoding: exr::prelude::Encoding) -> Vec<u8> {
    use exr::prelude::*;
    let channels = SpecificChannels::rgb(|Vec2(x, y)| (x as f32, f16::from_f32(y as f32), 0.5_f32));
    let mut file = Cursor::new(Vec::new());
    Image::from_encoded_channels((8, 8), encoding, channels).write().non_parallel().to_buffered(&mut file).unwrap();
    file.into_inner()
}

#[test]
fn edited_scene_files_load_or_are_refused() {
    fuzz(checks::scene_file, &files("suite", ".scene.toml"), text_edit(), 2000);
}

#[test]
fn edited_models_load_or_are_refused() {
    fuzz(checks::gltf, &[files("suite/assets", ".gltf"), files("fixtures", ".glb")].concat(), text_edit(), 3000);
}

#[test]
fn edited_shaders_run_or_are_refused() {
    fuzz(wgsl::wgsl, &files("fixtures", ".wgsl"), text_edit(), 600);
}

#[test]
fn edited_images_decode_or_are_refused() {
    use exr::prelude::Encoding;
    let seeds = [
        files("suite/assets", ".png"),
        files("suite/assets", ".hdr"),
        // RGBA8, a cube of it, RGBA32F and BC7.
        vec![ktx2(43, 1), ktx2(43, 6), ktx2(109, 1), ktx2(145, 1)],
        vec![dds(b"DXT1", 4, false), dds(b"DXT5", 2, true), dds(b"ATI2", 1, false)],
        [Encoding::UNCOMPRESSED, Encoding::FAST_LOSSLESS, Encoding::SMALL_FAST_LOSSLESS].map(openexr).into(),
    ];
    fuzz(checks::image, &seeds.concat(), binary_edit(), 3000);
}

#[test]
fn a_tiny_image_cannot_ask_for_a_gigabyte() {
    let mut basis = ktx2(0, 1);
    basis[20..28].copy_from_slice(bytemuck::cast_slice(&[16384_u32; 2]));

    let mut exr = openexr(exr::prelude::Encoding::FAST_LOSSLESS);
    let name = b"dataWindow\0box2i\0";
    let window = exr.windows(name.len()).position(|bytes| bytes == name).unwrap() + name.len() + 4;
    exr[window..][..16].copy_from_slice(bytemuck::cast_slice(&[0_u32, 0, 16383, 8191]));

    for file in [basis, exr] {
        let refusal = assets::image::Image::decode(&file).unwrap_err().to_string();
        assert!(refusal.contains("from a file this small is past the limit"), "{refusal}");
    }
}

/// Why a model is refused that stores no data, and has one accessor of this type and count.
fn refusal(kind: &str, count: u32, mut model: Value) -> String {
    model["asset"] = json!({ "version": "2.0" });
    model["accessors"] = json!([{ "componentType": 5126, "type": kind, "count": count }]);
    checks::model(model.to_string().as_bytes()).unwrap_err().to_string()
}

#[test]
fn a_tiny_model_cannot_have_millions_of_vertices() {
    let mesh = json!({ "primitives": [{ "attributes": { "POSITION": 0 } }] });
    let refusal = refusal("VEC3", 2_000_000, json!({ "nodes": [{ "mesh": 0 }], "meshes": [mesh] }));
    assert!(refusal.contains("elements without a buffer view is past the limit"), "{refusal}");
}

#[test]
fn a_tiny_model_cannot_ask_for_gigabytes_of_morph_targets() {
    let primitive = json!({ "attributes": { "POSITION": 0 }, "targets": vec![json!({}); 500] });
    let refusal = refusal("VEC3", 50_000, json!({ "meshes": [{ "primitives": [primitive] }] }));
    assert!(refusal.contains("bytes of meshes is past the limit"), "{refusal}");
}

#[test]
fn a_tiny_model_cannot_read_one_accessor_without_end() {
    let skins = vec![json!({ "joints": [0], "inverseBindMatrices": 0 }); 100];
    let refusal = refusal("MAT4", 1 << 16, json!({ "nodes": [{}], "skins": skins }));
    assert!(refusal.contains("bytes read from accessors is past the limit"), "{refusal}");
}

#[test]
fn copies_of_points_count_as_vertices_to_compute() {
    let node =
        json!({ "mesh": 0, "extensions": { "EXT_mesh_gpu_instancing": { "attributes": { "TRANSLATION": 0 } } } });
    let mesh = json!({ "primitives": [{ "attributes": { "POSITION": 0 }, "mode": 0 }] });
    let refusal = refusal("VEC3", 10_000, json!({ "nodes": [node], "meshes": [mesh] }));
    assert!(refusal.contains("bytes of posed or widened vertices is past the limit"), "{refusal}");
}
