//! Pictures as the bytes of PNG, TGA and OpenEXR files.

use std::borrow::Cow;
use std::io::{self, Cursor};

pub use exr::prelude::FlatSamples as ExrSamples;
use exr::prelude::{AnyChannel, AnyChannels, Encoding, Image, SpecificChannels, WritableImage};
use image::ImageEncoder;
use png::text_metadata::ITXtChunk;

use crate::picture::{Picture, Pixels};

pub const WRONG_DEPTH: &str = "floats go in .exr files, 16 bits in .png files, and bytes in .png or .tga files";

/// The code points of ITU-T H.273 for BT.2020's primaries, ST 2084, RGB and the full range.
pub(crate) const PQ_CODE_POINTS: [u8; 4] = [9, 16, 0, 1];

pub(crate) fn encode_png(
    picture: &Picture,
    compression: png::Compression,
    text: Option<ITXtChunk>,
) -> io::Result<Vec<u8>> {
    let (samples, depth): (Cow<[u8]>, _) = match picture.pixels() {
        Pixels::Bytes(bytes) => (bytes.as_flattened().into(), png::BitDepth::Eight),
        Pixels::Shorts(shorts) | Pixels::Pq(shorts) => {
            (shorts.as_flattened().iter().flat_map(|value| value.to_be_bytes()).collect(), png::BitDepth::Sixteen)
        }
        Pixels::Floats(_) => return Err(io::Error::other(WRONG_DEPTH)),
    };
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, picture.size()[0], picture.size()[1]);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_depth(depth);
    encoder.set_compression(compression);
    let mut writer = encoder.write_header()?;
    text.iter().try_for_each(|text| writer.write_text_chunk(text))?;
    if let Pixels::Pq(_) = picture.pixels() {
        writer.write_chunk(png::chunk::cICP, &PQ_CODE_POINTS)?;
    }
    writer.write_image_data(&samples)?;
    writer.finish()?;
    Ok(file)
}

pub fn encode_tga([width, height]: [u32; 2], pixels: &[[u8; 4]]) -> io::Result<Vec<u8>> {
    let mut file = Vec::new();
    // The encoder's run-length packets cross rows, which TGA 2.0 forbids and some readers refuse.
    let encoder = image::codecs::tga::TgaEncoder::new(&mut file).disable_rle();
    encoder
        .write_image(pixels.as_flattened(), width, height, image::ExtendedColorType::Rgba8)
        .map_err(io::Error::other)?;
    Ok(file)
}

/// It keeps its blocks in order, so the bytes do not depend on the threads that compress them.
const EXR_ENCODING: Encoding = Encoding::SMALL_LOSSLESS;

pub fn encode_exr(size: [u32; 2], pixels: &[[f32; 4]]) -> io::Result<Vec<u8>> {
    let [width, height] = size.map(|side| side as usize);
    let channels = SpecificChannels::rgba(|at: exr::math::Vec2<usize>| {
        <(f32, f32, f32, f32)>::from(pixels[at.y() * width + at.x()])
    });
    written(|file| Image::from_encoded_channels((width, height), EXR_ENCODING, channels).write().to_buffered(file))
}

/// An OpenEXR file with these channels, each of which has a name and a value for every pixel.
pub fn encode_exr_channels<'a>(
    size: [u32; 2],
    channels: impl IntoIterator<Item = (&'a str, ExrSamples)>,
) -> io::Result<Vec<u8>> {
    let [width, height] = size.map(|side| side as usize);
    let channels =
        AnyChannels::sort(channels.into_iter().map(|(name, values)| AnyChannel::new(name, values)).collect());
    written(|file| Image::from_encoded_channels((width, height), EXR_ENCODING, channels).write().to_buffered(file))
}

fn written(write: impl FnOnce(&mut Cursor<Vec<u8>>) -> exr::error::UnitResult) -> io::Result<Vec<u8>> {
    let mut file = Cursor::new(Vec::new());
    write(&mut file).map_err(io::Error::other)?;
    Ok(file.into_inner())
}
