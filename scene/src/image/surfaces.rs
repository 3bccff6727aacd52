//! What KTX2 and DDS have in common: surfaces in GPU formats, for each mip level or cube face.

use std::io::Read;

use dds::{Channels, ColorFormat, DecodeOptions, Format, ImageViewMut, Precision};

use super::{Depth, Image, check_size, mips};
use crate::error::{Fault, invalid};
use crate::limits;

/// What a container says of its first layer.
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
    size: [usize; 2],
    stack: &'a Stack,
    bytes: &'a mut [u8],
}

impl Stack {
    fn depth(&self) -> Depth {
        use Format::*;
        match self.format {
            R16_FLOAT | R16G16_FLOAT | R16G16B16A16_FLOAT | R11G11B10_FLOAT | R9G9B9E5_SHAREDEXP | BC6H_UF16
            | BC6H_SF16 => Depth::Floats,
            format if format.precision() == Precision::F32 => Depth::Floats,
            format if format.precision() == Precision::U16 => Depth::Shorts,
            _ => Depth::Bytes,
        }
    }

    /// Calls `fill` for each level in turn, or for the first level of each face of a cube.
    pub fn decode(&self, mut fill: impl FnMut(Surface) -> Result<(), Fault>) -> Result<Image, Fault> {
        let (size, depth) = (self.size.map(u64::from), self.depth());
        check_size(size, depth)?;
        let chain = mips::layout(self.size);
        if self.levels as usize > chain.len() {
            return Err(invalid!(
                "it claims {} mip levels, but {}x{} has only {}",
                self.levels,
                size[0],
                size[1],
                chain.len()
            ));
        }
        if self.cube && size[0] != size[1] {
            return Err(invalid!("its cube faces are not square"));
        }
        let places: Vec<_> = if self.cube {
            (0..6).map(|face| (0, face)).collect()
        } else {
            (0..self.levels.max(1)).map(|level| (level, 0)).collect()
        };
        let words_in = |level: u32| chain[level as usize].1.iter().product::<usize>() * depth.words();
        let total: usize = places.iter().map(|&(level, _)| words_in(level)).sum();
        limits::check(if self.cube { 4 * total } else { 0 }, limits::IMAGE_BYTES, "bytes of texels")?;

        let mut image = Image::blank(self.container, [1; 2], depth)?;
        (image.size, image.words, image.cube, image.tagged_srgb) =
            (self.size, vec![0; total], self.cube, self.tagged_srgb);
        image.levels = if self.cube { 1 } else { self.levels.max(1) };
        image.two_channels = {
            use Format::*;
            matches!(self.format, BC5_UNORM | BC5_SNORM | R8G8_UNORM | R8G8_SNORM | R16G16_UNORM | R16G16_SNORM)
        };
        image.warnings.extend(
            (self.layers > 1).then(|| format!("it is an array of {} layers; only layer 0 is used", self.layers)),
        );
        let mut rest: &mut [u8] = bytemuck::cast_slice_mut(&mut image.words);
        for (level, face) in places {
            let bytes = rest.split_off_mut(..4 * words_in(level)).unwrap_or_default();
            fill(Surface { level, face, size: chain[level as usize].1, stack: self, bytes })?;
        }
        Ok(image)
    }
}

impl Surface<'_> {
    /// Decodes the next surface of a stream.
    pub fn read(self, stream: &mut dyn Read) -> Result<(), Fault> {
        let precision = if self.stack.depth() == Depth::Bytes { Precision::U8 } else { Precision::F32 };
        let size = dds::Size::new(self.size[0] as u32, self.size[1] as u32);
        let view = ImageViewMut::new(self.bytes, size, ColorFormat::new(Channels::Rgba, precision));
        let view = view.ok_or_else(|| invalid!("level {} has an impossible size", self.level))?;
        dds::decode(stream, view, self.stack.format, &DecodeOptions::default()).map_err(|error| {
            Fault::damaged(self.stack.container, format!("level {} is cut short or damaged: {error}", self.level))
        })
    }
}
