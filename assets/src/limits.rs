//! The most that the product accepts. Each limit is checked before anything of that size is allocated.

use crate::error::Fault;

/// Bytes in one file, or in one buffer once it is decompressed.
pub const FILE_BYTES: u64 = 2 << 30;
/// Bytes in a scene file.
pub const SCENE_FILE_BYTES: u64 = 64 << 20;
/// Pixels along a side of the picture.
pub const OUTPUT_SIDE: u64 = 16_384;
/// Texels along a side of an image.
pub const IMAGE_SIDE: u64 = 16_384;
/// Bytes in one decoded image, mips apart.
pub const IMAGE_BYTES: u64 = 2 << 30;
/// Bytes in all the levels, layers, channels and frames of an image file that is being compared.
pub const CONTENTS_BYTES: u64 = 4 << 30;
/// Layers times faces in a Basis Universal image; also the layers, channels or frames of a file that is being compared.
pub const IMAGE_LAYERS: u64 = 6 * 2048;
/// Bytes in all of a model's decoded images together, and again in all of its meshes.
pub const MODEL_BYTES: u64 = 6 << 30;
/// Bytes that a file may expand to however little data it stores. This holds for OpenEXR and Basis Universal images,
/// for a model's meshes, and again for the numbers that are read from its accessors.
const FREE_BYTES: u64 = 256 << 20;
/// What each stored byte adds to that.
const EXPANSION: u64 = 4096;
/// Elements in one glTF accessor.
pub const ACCESSOR_ELEMENTS: u64 = 1 << 27;
/// Elements in an accessor that has no buffer view, which costs its file nothing.
pub const UNBACKED_ELEMENTS: u64 = 1 << 23;
/// Of those, how many it may have however little data the model stores.
pub const UNBACKED_FREE_ELEMENTS: u64 = 1 << 16;
/// What each byte in the model's buffers adds to that. A morph target is as long as its mesh, which may be compressed.
pub const UNBACKED_PER_BYTE: u64 = 16;
/// Bytes in one primitive's vertices and morph targets.
pub const PRIMITIVE_BYTES: u64 = 2 << 30;
/// Sets of texture coordinates in a mesh.
pub const UV_SETS: u64 = 16;
/// Weights that one animation channel sets.
pub const MORPH_WEIGHTS: u64 = 4096;
/// Bytes in a URI that names a file.
pub const URI_BYTES: u64 = 4096;
/// Characters that are kept of a name in a model.
pub const NAME_CHARACTERS: usize = 1024;
/// Joints in a skin, as glTF's 16-bit indices allow.
pub const JOINTS: u64 = 1 << 16;
/// Ancestors of a node.
pub const NODE_DEPTH: u64 = 100_000;
/// Placed primitives in a scene.
pub const DRAWS: u64 = 1 << 21;
/// Triangles in a scene, counting each placed copy.
pub const TRIANGLES: u64 = 1 << 30;
/// Bytes of vertices that a scene computes, for each posed mesh and each placed copy of points or lines.
pub const DEFORMED_BYTES: u64 = 4 << 30;
/// Directional lights in a scene.
pub const DIRECTIONAL_LIGHTS: u64 = 8;
/// Point and spot lights in a scene.
pub const LOCAL_LIGHTS: u64 = 4096;

/// Area lights in a scene.
pub const AREA_LIGHTS: u64 = 64;
/// Point, spot and area lights that cast shadows.
pub const SHADOWING_LIGHTS: u64 = 64;
/// Characters in all of a scene's texts.
pub const TEXT_CHARACTERS: u64 = 1 << 15;
/// Pixels in all of a scene's distinct glyphs.
pub const GLYPH_PIXELS: u64 = 1 << 25;
/// Pixels of the picture under glyphs and their backgrounds, counting each overlap.
pub const TEXT_PIXELS: u64 = 1 << 29;
/// `[[pass]]` tables in a scene, and passes in one effect.
pub const PASSES: u64 = 64;
/// Colour targets of one pass.
pub const PASS_TARGETS: u64 = 8;
/// Vertices of one pass, counted through all its instances.
pub const PASS_VERTICES: u64 = 1 << 24;
/// Triangles of one pass, likewise.
pub const PASS_TRIANGLES: u64 = 1 << 22;
/// Bytes of the buffers that one pass or material binds, counted again for each object that has values of its own.
pub const BINDING_BYTES: u64 = 64 << 20;

/// The most bytes that so many stored ones may expand to.
pub fn expanded(stored_bytes: usize) -> u64 {
    FREE_BYTES + EXPANSION * stored_bytes as u64
}

/// Refuses an amount that is past its limit. `what` is a plural, such as "triangles".
pub fn check(amount: impl TryInto<u64>, limit: u64, what: &str) -> Result<(), Fault> {
    let amount = amount.try_into().unwrap_or(u64::MAX);
    if amount > limit { Err(Fault::PastLimit { what: what.into(), amount, limit }) } else { Ok(()) }
}
