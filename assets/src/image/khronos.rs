//! KTX2 files: plain, block-compressed and Basis Universal, with or without supercompression.

use std::io::Read;

use basisu::{DecodeFlags, TargetFormat, Transcoder};
use dds::{Channels, Format as Texels};
use ktx2::{ColorModel, Format, Reader, SupercompressionScheme, TransferFunction};
use lanes::number::Word;

use super::surfaces::{Stack, Surface};
use super::vulkan_formats::{Repacking, texels};
use super::{Depth, Image, check_size, mip_layout};
use crate::error::{Fault, invalid};
use crate::{job, limits};

const CONTAINER: &str = "KTX2";

pub type Ktx2<'a> = Reader<&'a [u8]>;

pub fn decode(bytes: &[u8]) -> Result<Image, Fault> {
    let file = parse(bytes)?;
    let (stack, mut source) = Source::open(&file)?;
    let mut image = stack.decode(|surface| source.read(0, surface))?;
    arrange(&mut image, &file);
    image.is_premultiplied = file.is_alpha_premultiplied() == Some(true);
    Ok(image)
}

pub fn parse(bytes: &[u8]) -> Result<Ktx2<'_>, Fault> {
    let file = Reader::new(bytes).map_err(|error| Fault::damaged(CONTAINER, error))?;
    let header = file.header();
    if header.pixel_depth > 1 {
        return Err(Fault::Unsupported("a volume texture".into()));
    }
    if ![1, 6].contains(&header.face_count) {
        return Err(invalid!("it has {} faces, not 1 or 6", header.face_count));
    }
    Ok(file)
}

/// The value of a key; empty if the file has none.
pub fn metadata<'a>(file: &'a Ktx2, key: &str) -> &'a [u8] {
    file.key_value_data().find(|(found, _)| *found == key).map_or(&[], |(_, value)| value)
}

/// Puts the channels where a GPU would have them, and then applies the file's swizzle and orientation.
pub fn arrange(image: &mut Image, file: &Ktx2) {
    let format = file.header().format;
    let mut blocks = image.blocks.take();
    if matches!(format, Some(Format::BC1_RGB_UNORM_BLOCK | Format::BC1_RGB_SRGB_BLOCK)) {
        swizzle(image, b"rgb1");
        blocks.iter_mut().for_each(|blocks| blocks.is_opaque = true);
    }
    if format.and_then(|format| texels(format).ok()).is_some_and(|texels| texels.channels() == Channels::Grayscale) {
        swizzle(image, b"r001");
        blocks.iter_mut().for_each(|blocks| blocks.is_grey = false);
    }
    let channels = metadata(file, "KTXswizzle");
    let basis_green = basis_green(file);
    // Some writers give a swizzle for the transcoder's layout, and that alone fetches green from alpha.
    let fetches_alpha = channels.get(..3).is_some_and(|color| color.contains(&b'a'));
    if let Some(green) = basis_green {
        image.second_of_two = Some(1);
        swizzle(image, &[b'r', green, b'0', if fetches_alpha { green } else { b'1' }]);
    }
    let directions = metadata(file, "KTXorientation");
    let is_usual = |value: &[u8], usual: &[u8]| value.is_empty() || value.starts_with(usual);
    image.blocks = blocks.filter(|_| is_usual(channels, b"rgba") && is_usual(directions, b"rd"));
    // Basis stores luminance and alpha where this swizzle would fetch them to, so they are already in place.
    if format.is_some() || basis_green.is_some() || !channels.starts_with(b"rrrg") {
        swizzle(image, channels);
    }
    if channels.starts_with(b"rrrg") {
        image.second_of_two = image.second_of_two.and(Some(3));
    }
    orient(image, directions);
}

/// For a Basis image of only red and green, the channel in which the transcoder leaves green.
fn basis_green(file: &Ktx2) -> Option<u8> {
    const ETC1S_RRR_GGG: [u8; 2] = [3, 4];
    const UASTC_RRRG: [u8; 1] = [5];
    const UASTC_RG: [u8; 1] = [6];
    let descriptor = file.basic_dfd()?;
    let channels = Vec::from_iter(descriptor.sample_information.iter().map(|sample| sample.channel_type));
    match descriptor.color_model? {
        ColorModel::ETC1S if channels == ETC1S_RRR_GGG => Some(b'a'),
        ColorModel::UASTC if channels == UASTC_RRRG => Some(b'a'),
        ColorModel::UASTC if channels == UASTC_RG => Some(b'g'),
        _ => None,
    }
}

/// Where surfaces' texels come from.
pub enum Source<'a> {
    /// `rest` is what is left of the level that is being read.
    Stored {
        file: &'a Ktx2<'a>,
        rest: Box<dyn Read + 'a>,
    },
    Basis {
        transcoder: Box<Transcoder<'a>>,
        is_hdr: bool,
    },
}

impl<'a> Source<'a> {
    pub fn open(file: &'a Ktx2<'a>) -> Result<(Stack, Self), Fault> {
        let header = file.header();
        let stack = Stack {
            container: CONTAINER,
            size: [header.pixel_width, header.pixel_height.max(1)],
            format: Texels::R8G8B8A8_UNORM,
            levels: header.level_count,
            cube: header.face_count == 6,
            layers: header.layer_count,
            tagged_srgb: file.transfer_function().map(|transfer| transfer == TransferFunction::SRGB),
        };
        check_size(stack.size.map(u64::from), Depth::Bytes)?;
        if let Some(format) = header.format.filter(|&format| format != Format::ASTC_4x4_SFLOAT_BLOCK) {
            let source = Self::Stored { file, rest: Box::new(std::io::empty()) };
            return Ok((Stack { format: texels(format)?, ..stack }, source));
        }
        check_basis_limits(file, &stack)?;
        let transcoder = Box::new(Transcoder::new(file.data()).map_err(damaged_basis)?);
        if transcoder.supports(TargetFormat::Rgba32) {
            return Ok((stack, Self::Basis { transcoder, is_hdr: false }));
        }
        let source = Self::Basis { transcoder, is_hdr: true };
        Ok((Stack { format: Texels::R16G16B16A16_FLOAT, ..stack }, source))
    }

    /// Fills a surface of a layer. Within a level, layers and faces must be read in order; those after the last one that
    /// is read are never inflated.
    pub fn read(&mut self, layer: u32, surface: Surface) -> Result<(), Fault> {
        match self {
            Self::Stored { file, rest } => {
                if layer == 0 && surface.face == 0 {
                    *rest = inflate(file, surface.level)?;
                }
                let Some(repacking) = file.header().format.and_then(Repacking::of) else { return surface.read(rest) };
                let texels = repacking.read(rest, surface.size).map_err(|error| surface.damaged(&error))?;
                surface.read(&mut &texels[..])
            }
            Self::Basis { transcoder, is_hdr } => {
                // Chosen here, so that an optimiser can drop the large tables of the other targets.
                let target = if *is_hdr { TargetFormat::RgbaHalf } else { TargetFormat::Rgba32 };
                let texels = transcoder.transcode_image(surface.level, layer, surface.face, target, DecodeFlags::NONE);
                surface.read(&mut &texels.map_err(damaged_basis)?[..])
            }
        }
    }
}

fn inflate<'a>(file: &'a Ktx2, level: u32) -> Result<Box<dyn Read + 'a>, Fault> {
    let data = file.levels().nth(level as usize).ok_or_else(|| invalid!("level {level} is missing"))?.data;
    Ok(match file.header().supercompression_scheme {
        None => Box::new(data),
        Some(SupercompressionScheme::ZLIB) => Box::new(flate2::bufread::ZlibDecoder::new(data)),
        Some(SupercompressionScheme::Zstandard) => {
            Box::new(ruzstd::decoding::StreamingDecoder::new(data).map_err(|error| Fault::damaged(CONTAINER, error))?)
        }
        Some(other) => return Err(Fault::Unsupported(format!("the supercompression {other:?} with this format"))),
    })
}

fn check_basis_limits(file: &Ktx2, stack: &Stack) -> Result<(), Fault> {
    // The transcoder inflates whole levels, and none takes more than a byte for each texel of its padded blocks.
    let surfaces = u64::from(stack.layers.max(1)) * u64::from(stack.faces());
    let largest = stack.size.iter().map(|&side| u64::from(side) + 12).product::<u64>().saturating_mul(surfaces);
    for level in file.levels() {
        limits::check(
            level.uncompressed_byte_length,
            largest.min(limits::IMAGE_BYTES),
            "bytes in a level of this size",
        )?;
        job::charge(2 * level.uncompressed_byte_length);
    }
    limits::check(surfaces, limits::IMAGE_LAYERS, "layers and faces")?;
    // A few hundred bytes of ETC1S that claim a huge size would otherwise be transcoded to a gigabyte.
    let claimed = 4 * u64::from(stack.size[0]) * u64::from(stack.size[1]) * u64::from(stack.faces());
    limits::check(claimed, limits::expanded(file.data().len()), "bytes of texels from a file this small")
}

fn damaged_basis(error: basisu::Error) -> Fault {
    Fault::damaged("Basis Universal", format!("{error:?}"))
}

/// Rearranges channels by four letters of `rgba01`.
fn swizzle(image: &mut Image, letters: &[u8]) {
    fn apply<T: bytemuck::Pod>(words: &mut [Word], sources: [usize; 4], one: T) {
        for texel in bytemuck::cast_slice_mut::<_, [T; 4]>(words) {
            *texel = sources.map(|source| [texel[0], texel[1], texel[2], texel[3], T::zeroed(), one][source]);
        }
    }
    let sources: Vec<_> =
        letters.iter().map_while(|letter| b"rgba01".iter().position(|known| known == letter)).collect();
    match (sources.try_into(), image.depth) {
        (Ok(sources), Depth::Bytes) => apply(&mut image.words, sources, u8::MAX),
        (Ok(sources), _) => apply(&mut image.words, sources, 1.0_f32),
        _ => {}
    }
}

/// Turns an image whose x runs left (`l`) or whose y runs up (`u`) the usual way round.
fn orient(image: &mut Image, letters: &[u8]) {
    let leftward = letters.first() == Some(&b'l');
    let upward = letters.get(1) == Some(&b'u');
    let texel = image.depth.words();
    let levels = if image.cube { 0 } else { image.levels as usize };
    for (first, [width, height]) in mip_layout(image.size).into_iter().take(levels) {
        let level = &mut image.words[first * texel..][..width * height * texel];
        // Reversing the whole level reverses all three orders; those that were right are then put back.
        if upward {
            level.reverse();
        }
        if upward != leftward {
            level.chunks_mut(width * texel).for_each(<[Word]>::reverse);
        }
        if leftward {
            level.chunks_mut(texel).for_each(<[Word]>::reverse);
        }
    }
}
