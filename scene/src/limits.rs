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
/// Layers times faces in a Basis Universal image.
pub const IMAGE_LAYERS: u64 = 6 * 2048;
/// Bytes in all of a model's decoded images together, and again in all of its meshes.
pub const MODEL_BYTES: u64 = 6 << 30;
/// Elements in one glTF accessor.
pub const ACCESSOR_ELEMENTS: u64 = 1 << 27;
/// Elements in an accessor that has no buffer view, which costs its file nothing.
pub const UNBACKED_ELEMENTS: u64 = 1 << 23;
/// Bytes in one primitive's vertices and morph targets.
pub const PRIMITIVE_BYTES: u64 = 2 << 30;
/// Sets of texture coordinates in a mesh.
pub const UV_SETS: u64 = 16;
/// Ancestors of a node.
pub const NODE_DEPTH: u64 = 100_000;
/// Placed primitives in a scene.
pub const DRAWS: u64 = 1 << 21;
/// Triangles in a scene, counting each placed copy.
pub const TRIANGLES: u64 = 1 << 28;
/// Directional lights in a scene.
pub const DIRECTIONAL_LIGHTS: u64 = 8;
/// Point and spot lights in a scene.
pub const LOCAL_LIGHTS: u64 = 4096;

/// Refuses an amount that is past its limit. `what` is a plural, such as "triangles".
pub(crate) fn check(amount: impl TryInto<u64>, limit: u64, what: &str) -> Result<(), Fault> {
    let amount = amount.try_into().unwrap_or(u64::MAX);
    if amount > limit { Err(Fault::PastLimit { what: what.into(), amount, limit }) } else { Ok(()) }
}
