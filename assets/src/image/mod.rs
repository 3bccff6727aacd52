//! Decoding image files, whatever they are for.

mod blocks;
mod codec;
mod common;
mod contents;
mod direct_draw;
mod dwa;
mod khronos;
mod meaning;
mod mips;
mod openexr;
mod surfaces;
mod vulkan_formats;

use lanes::number::Word;

use crate::error::{Fault, SceneError, invalid};
use crate::id::AssetId;
use crate::source::{self, AssetSource};
use crate::{limits, memory};
use codec::Codec;
use meaning::CodePoints;

pub use blocks::{Blocks, Compression};
pub use codec::has_image_extension;
pub use contents::{Contents, Plane, Tags, Texels};
pub use mips::{Encoded, MipChain, decode_whole};

/// What a material takes an image for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Usage {
    /// sRGB, unless it holds floats.
    Color,
    Data,
    Normals,
    /// A colour from a file that says it is linear.
    LinearColor,
}

/// The first texel and the size of each level, down to 1x1.
fn mip_layout(size: [u32; 2]) -> Vec<(usize, [usize; 2])> {
    let next = |&(first, [width, height]): &(usize, [usize; 2])| {
        (width * height > 1).then(|| (first + width * height, [(width / 2).max(1), (height / 2).max(1)]))
    };
    std::iter::successors(Some((0, size.map(|side| side as usize))), next).collect()
}

/// How an image's texels are stored. Each has four channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// One word of four bytes, red first.
    Bytes,
    /// Four floats in 0..=1, from 16-bit integers.
    Shorts,
    /// Four floats of linear light.
    Floats,
}

impl Depth {
    pub fn words(self) -> usize {
        if self == Self::Bytes { 1 } else { 4 }
    }
}

/// A decoded image, top row first.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Image {
    /// The name of the file's format.
    pub format: &'static str,
    /// Width and height.
    pub size: [u32; 2],
    /// How texels are stored.
    pub depth: Depth,
    /// Each level's texels in turn; for a cube, each face's first level: +X, -X, +Y, -Y, +Z, -Z.
    pub words: Vec<Word>,
    /// How many mip levels `words` holds.
    pub levels: u32,
    /// Whether it is a cube map.
    pub cube: bool,
    /// Whether the file says that it is sRGB, in formats where that counts.
    pub tagged_srgb: Option<bool>,
    /// Those of a PNG that has them.
    code_points: Option<CodePoints>,
    /// Whether its colours are multiplied by its alpha.
    is_premultiplied: bool,
    /// If the file has only two channels, as compressed normal maps do: where the second is among the four.
    second_of_two: Option<usize>,
    /// What the file holds that was left out.
    pub warnings: Vec<String>,
    /// What is invalid in the file, and how it was read.
    pub repairs: Vec<String>,
    pub blocks: Option<Blocks>,
}

impl Image {
    /// Reads and decodes a file.
    pub fn open(source: &dyn AssetSource, id: &AssetId) -> Result<Self, SceneError> {
        Self::decode_file(id, &source::read(source, id)?)
    }

    pub fn decode_file(id: &AssetId, bytes: &[u8]) -> Result<Self, SceneError> {
        Codec::of_file(id, bytes).and_then(|codec| codec.image(bytes)).map_err(|fault| fault.in_file(id))
    }

    /// Decodes a file's bytes.
    pub fn decode(bytes: &[u8]) -> Result<Self, Fault> {
        Codec::of_bytes(bytes)?.image(bytes)
    }

    /// A black, transparent image, if its size is within the limits.
    pub fn blank(format: &'static str, size: [u64; 2], depth: Depth) -> Result<Self, Fault> {
        check_size(size, depth)?;
        let words = (size[0] * size[1]) as usize * depth.words();
        // Untouched zeroed pages cost nothing, and with this room the mips are added without a copy.
        let mut storage = vec![0; words + words / 2 + 64];
        storage.truncate(words);
        Ok(Self { words: storage, ..Self::empty(format, size.map(|side| side as u32), depth) })
    }

    /// One whose words are yet to be given.
    pub fn empty(format: &'static str, size: [u32; 2], depth: Depth) -> Self {
        Self {
            format,
            size,
            depth,
            words: Vec::new(),
            levels: 1,
            cube: false,
            tagged_srgb: None,
            code_points: None,
            is_premultiplied: false,
            second_of_two: None,
            warnings: Vec::new(),
            repairs: Vec::new(),
            blocks: None,
        }
    }

    /// The words of the first level, or of a cube's first face.
    pub fn first_level(&self) -> &[Word] {
        &self.words[..self.size[0] as usize * self.size[1] as usize * self.depth.words()]
    }

    /// What is amiss when it is used in a material.
    pub fn warnings_as_texture(&self, usage: Usage) -> Vec<String> {
        let mut warnings = self.warnings.clone();
        let srgb = usage == Usage::Color;
        if self.depth != Depth::Floats && self.tagged_srgb == Some(!srgb) {
            let [tag, slot] = [!srgb, srgb].map(|srgb| if srgb { "sRGB" } else { "linear" });
            warnings.push(format!("it is tagged as {tag}, but its slot is {slot}; the slot decides"));
        }
        if self.cube {
            warnings.push("it is a cube map; only its +X face is used".into());
        }
        warnings
    }

    pub fn floats_mut(&mut self) -> &mut [[f32; 4]] {
        bytemuck::cast_slice_mut(&mut self.words)
    }
}

/// The memory that decoding takes, as a multiple of the texels': the decoder's own copy, and ours with its mips.
const DECODING_COPIES: u64 = 3;

fn check_size(size: [u64; 2], depth: Depth) -> Result<(), Fault> {
    if size.contains(&0) {
        return Err(invalid!("the image is empty: {}x{}", size[0], size[1]));
    }
    limits::check(size[0].max(size[1]), limits::IMAGE_SIDE, "texels along a side")?;
    let bytes = size[0] * size[1] * 4 * depth.words() as u64;
    limits::check(bytes, limits::IMAGE_BYTES, "bytes of texels")?;
    memory::check(DECODING_COPIES * bytes, || format!("a {}x{} image", size[0], size[1]))
}
