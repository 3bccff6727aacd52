//! Sorting textures into texture arrays for hardware samplers, under `image.sampler = "hardware"`.

use std::sync::Arc;

use assets::Blob;
use assets::image::{Blocks, Compression};
use assets::model::{Filter, TextureUse, Wrap};
use shared_math::texture::TextureFlags;

/// WebGPU promises a shader sixteen textures, of which shading needs five itself.
const MOST_ARRAYS: usize = 11;
/// WebGPU's default limits.
const MOST_LAYERS: usize = 256;
const LONGEST_SIDE: usize = 8192;

/// What an adapter's samplers can do.
#[derive(Clone, Copy, Debug)]
pub struct Samplers {
    /// Whether they read BCn blocks.
    pub compressed: bool,
}

/// What the layers of an array share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ArrayKind {
    /// The block compression; `None` for four bytes per texel.
    pub compression: Option<Compression>,
    /// Whether the colours are sRGB.
    pub srgb: bool,
    /// The first level's width and height.
    pub size: [usize; 2],
    /// How many levels are read.
    pub levels: usize,
    /// Along u and along v.
    pub wrap: [Wrap; 2],
    /// The maximum anisotropy.
    pub anisotropy: u32,
}

/// A texture array, read through one sampler.
#[derive(Clone, Debug)]
pub struct ImageArray {
    /// See [`ArrayKind`].
    pub kind: ArrayKind,
    /// The data of each layer, with its mip levels in order.
    pub layers: Vec<Blob>,
}

impl Samplers {
    /// Assigns a texture an array layer, and returns its handle and flags. With `None` it is filtered in software.
    pub fn place(
        self,
        used: &TextureUse,
        anisotropy: u32,
        arrays: &mut Vec<ImageArray>,
    ) -> Option<(usize, TextureFlags)> {
        let image = &used.image;
        let size = used.image.levels[0].1;
        let levels = if used.sampler.mipmap.is_some() { image.levels.len() } else { 1 };
        let blocks = image.blocks.as_ref().filter(|blocks| {
            let lacks_srgb = image.srgb && matches!(blocks.compression, Compression::Bc4 | Compression::Bc5);
            self.compressed && blocks.levels >= levels && !lacks_srgb
        });
        let is_nearest = [used.sampler.magnify, used.sampler.minify].contains(&Filter::Nearest)
            || used.sampler.mipmap == Some(Filter::Nearest);
        if is_nearest || image.float && blocks.is_none() || size[0].max(size[1]) > LONGEST_SIDE {
            return None;
        }
        let wrap = used.sampler.wrap;
        let compression = blocks.map(|blocks| blocks.compression);
        let kind = ArrayKind { compression, srgb: image.srgb, size, levels, wrap, anisotropy };
        let words = blocks.map_or_else(|| image.all_levels(), |blocks| &blocks.words);
        let layer_in = |array: &ImageArray| array.layers.iter().position(|layer| Arc::ptr_eq(layer, words));
        let suits =
            |array: &ImageArray| array.kind == kind && (array.layers.len() < MOST_LAYERS || layer_in(array).is_some());
        let index = arrays.iter().position(suits).or((arrays.len() < MOST_ARRAYS).then_some(arrays.len()))?;
        arrays.extend((index == arrays.len()).then(|| ImageArray { kind, layers: Vec::new() }));
        let array = &mut arrays[index];
        let layer = layer_in(array).unwrap_or(array.layers.len());
        array.layers.extend((layer == array.layers.len()).then(|| words.clone()));
        Some((index + MOST_LAYERS * layer, TextureFlags::SAMPLED | blocks.map_or(TextureFlags::empty(), block_flags)))
    }
}

/// The flags that make hardware sampling of compressed blocks match the software decoder.
fn block_flags(blocks: &Blocks) -> TextureFlags {
    let mut flags = TextureFlags::empty();
    flags.set(TextureFlags::GREY, blocks.is_grey);
    flags.set(TextureFlags::FLAT, blocks.lacks_normal_z);
    flags.set(TextureFlags::OPAQUE, blocks.is_opaque);
    flags
}
