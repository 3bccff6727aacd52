//! What KTX2 and DDS have in common: surfaces in GPU formats, for each mip level or cube face.

use std::fmt::Display;
use std::io::Read;
use std::ops::Range;

use dds::{Channels, ColorFormat, DecodeOptions, Format, ImageViewMut, PixelInfo, Precision};

use super::blocks::{Blocks, Compression};
use super::{Depth, Image, check_size, mip_layout};
use crate::error::{Fault, invalid};
use crate::limits;

/// What a container says of each of its layers.
pub struct Stack {
    pub container: &'static str,
    pub size: [u32; 2],
    pub format: Format,
    pub levels: u32,
    pub cube: bool,
    pub layers: u32,
    pub tagged_srgb: Option<bool>,
}

/// One level of one face, to be filled.
pub struct Surface<'a> {
    pub level: u32,
    pub face: u32,
    pub size: [usize; 2],
    stack: &'a Stack,
    bytes: &'a mut [u8],
    /// Where its blocks are kept, if a GPU can sample them.
    blocks: Option<&'a mut Vec<u8>>,
}

impl Stack {
    pub fn faces(&self) -> u32 {
        if self.cube { 6 } else { 1 }
    }

    pub fn depth(&self) -> Depth {
        use Format::*;
        match self.format {
            R16_FLOAT | R16G16_FLOAT | R16G16B16A16_FLOAT | R11G11B10_FLOAT | R9G9B9E5_SHAREDEXP | BC6H_UF16
            | BC6H_SF16 => Depth::Floats,
            format if format.precision() == Precision::F32 => Depth::Floats,
            format if format.precision() == Precision::U16 => Depth::Shorts,
            _ => Depth::Bytes,
        }
    }

    fn damaged(&self, level: u32, error: &dyn Display) -> Fault {
        Fault::damaged(self.container, format!("level {level} is cut short or damaged: {error}"))
    }

    fn compression(&self) -> Option<Compression> {
        let compression = match self.format {
            Format::BC1_UNORM => Compression::Bc1,
            Format::BC2_UNORM => Compression::Bc2,
            Format::BC3_UNORM => Compression::Bc3,
            Format::BC4_UNORM => Compression::Bc4,
            Format::BC5_UNORM => Compression::Bc5,
            Format::BC6H_UF16 => Compression::Bc6h,
            Format::BC7_UNORM => Compression::Bc7,
            _ => return None,
        };
        (!self.cube && self.size.iter().all(|side| side % 4 == 0)).then_some(compression)
    }

    /// The size of each level that is stored.
    pub fn level_sizes(&self) -> Result<Vec<[usize; 2]>, Fault> {
        check_size(self.size.map(u64::from), self.depth())?;
        let [width, height] = self.size;
        let chain = mip_layout(self.size);
        let Some(stored) = chain.get(..self.levels.max(1) as usize) else {
            return Err(invalid!(
                "it claims {} mip levels, but {width}x{height} has only {}",
                self.levels,
                chain.len()
            ));
        };
        if self.cube && width != height {
            return Err(invalid!("its cube faces are not square"));
        }
        Ok(stored.iter().map(|&(_, size)| size).collect())
    }

    /// Calls `fill` for each level in turn, or for the first level of each face of a cube.
    pub fn decode(&self, fill: impl FnMut(Surface) -> Result<(), Fault>) -> Result<Image, Fault> {
        self.decode_levels(0..if self.cube { 1 } else { self.levels.max(1) }, fill)
    }

    /// Calls `fill` for each face of each of these levels, the first of which gives the image its size.
    pub fn decode_levels(
        &self,
        levels: Range<u32>,
        mut fill: impl FnMut(Surface) -> Result<(), Fault>,
    ) -> Result<Image, Fault> {
        let sizes = self.level_sizes()?;
        let depth = self.depth();
        let places = Vec::from_iter(levels.clone().flat_map(|level| (0..self.faces()).map(move |face| (level, face))));
        let words_in = |level: u32| sizes[level as usize].iter().product::<usize>() * depth.words();
        let total: usize = places.iter().map(|&(level, _)| words_in(level)).sum();
        limits::check(if self.cube { 4 * total } else { 0 }, limits::IMAGE_BYTES, "bytes of texels")?;

        let mut image = Image {
            words: vec![0; total],
            levels: levels.len() as u32,
            cube: self.cube,
            tagged_srgb: self.tagged_srgb,
            ..Image::empty(self.container, sizes[levels.start as usize].map(|side| side as u32), depth)
        };
        image.second_of_two = {
            use Format::*;
            let is_bc5 = matches!(self.format, BC5_UNORM | BC5_SNORM);
            let is_red_green = matches!(
                self.format,
                R8G8_UNORM | R8G8_SNORM | R16G16_UNORM | R16G16_SNORM | R16G16_FLOAT | R32G32_FLOAT
            );
            (is_bc5 || is_red_green).then_some(1)
        };
        image.warnings.extend(
            (self.layers > 1).then(|| format!("it is an array of {} layers; only layer 0 is used", self.layers)),
        );
        let mut rest: &mut [u8] = bytemuck::cast_slice_mut(&mut image.words);
        let mut kept = self.compression().map(|_| Vec::new());
        for (level, face) in places {
            let bytes = rest.split_off_mut(..4 * words_in(level)).unwrap_or_default();
            fill(Surface { level, face, size: sizes[level as usize], stack: self, bytes, blocks: kept.as_mut() })?;
        }
        image.blocks = self.compression().zip(kept).map(|(compression, bytes)| Blocks {
            compression,
            words: bytemuck::pod_collect_to_vec(&bytes).into(),
            levels: image.levels as usize,
            is_grey: compression == Compression::Bc4,
            lacks_normal_z: false,
            is_opaque: false,
        });
        Ok(image)
    }
}

impl Surface<'_> {
    pub fn damaged(&self, error: &dyn Display) -> Fault {
        self.stack.damaged(self.level, error)
    }

    /// Decodes the next surface of a stream.
    pub fn read(self, stream: &mut dyn Read) -> Result<(), Fault> {
        let precision = if self.stack.depth() == Depth::Bytes { Precision::U8 } else { Precision::F32 };
        let size = dds::Size::new(self.size[0] as u32, self.size[1] as u32);
        let view = ImageViewMut::new(self.bytes, size, ColorFormat::new(Channels::Rgba, precision));
        let view = view.ok_or_else(|| invalid!("level {} has an impossible size", self.level))?;
        let damaged = |error: &dyn Display| self.stack.damaged(self.level, error);
        let decode = |stream: &mut dyn Read| {
            dds::decode(stream, view, self.stack.format, &DecodeOptions::default()).map_err(|error| damaged(&error))
        };
        let is_bc3 = matches!(self.stack.format, Format::BC3_UNORM | Format::BC3_UNORM_PREMULTIPLIED_ALPHA);
        let mut unkept = Vec::new();
        let Some(blocks) = self.blocks.or(is_bc3.then_some(&mut unkept)) else { return decode(stream) };
        let start = blocks.len();
        let length = PixelInfo::from(self.stack.format).surface_bytes(size).unwrap_or(0);
        stream.take(length).read_to_end(blocks).map_err(|error| damaged(&error))?;
        if is_bc3 {
            blocks[start..].as_chunks_mut().0.iter_mut().for_each(put_greater_color_first);
        }
        decode(&mut &blocks[start..])
    }
}

/// A BC3 block has four colours in either order of its two, but the decoder reads it as BC1 does: with three and black
/// unless the greater comes first.
fn put_greater_color_first(block: &mut [u8; 16]) {
    let [first, second] = [8, 10].map(|at| u16::from_le_bytes([block[at], block[at + 1]]));
    if first <= second {
        block[8..12].rotate_left(2);
        block[12..].iter_mut().for_each(|indices| *indices = if first == second { 0 } else { *indices ^ 0x55 });
    }
}
