//! Pictures as the bytes of PNG, JPEG, WebP, TGA and OpenEXR files.

use std::borrow::Cow;
use std::io::{self, Cursor};

pub use exr::prelude::FlatSamples as ExrSamples;
use exr::prelude::{AnyChannel, AnyChannels, Encoding, Image, SpecificChannels, WritableImage};
use image::ImageEncoder;
use png::text_metadata::ITXtChunk;

use crate::picture::{Picture, Pixels};

pub const WRONG_DEPTH: &str = "floats go in .exr files, 16 bits in .png files, and bytes in any but .exr files";

/// The code points of ITU-T H.273 for BT.2020's primaries, ST 2084, RGB and the full range.
pub(crate) const PQ_CODE_POINTS: [u8; 4] = [9, 16, 0, 1];

pub(crate) const QUICK: png::DeflateCompression = png::DeflateCompression::FdeflateUltraFast;
/// The highest level takes ten times as long, and saves only a tenth.
pub(crate) const SMALL: png::DeflateCompression = png::DeflateCompression::Level(5);

pub(crate) fn encode_png(
    picture: &Picture,
    compression: png::DeflateCompression,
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
    encoder.set_deflate_compression(compression);
    encoder.set_filter(png::Filter::Adaptive);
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

/// It is lossless.
pub fn encode_webp([width, height]: [u32; 2], pixels: &[[u8; 4]]) -> io::Result<Vec<u8>> {
    let mut file = Vec::new();
    let encoder = image::codecs::webp::WebPEncoder::new_lossless(&mut file);
    encoder
        .write_image(pixels.as_flattened(), width, height, image::ExtendedColorType::Rgba8)
        .map_err(io::Error::other)?;
    Ok(file)
}

/// From this quality up, the encoder keeps colour at full resolution.
const JPEG_QUALITY: u8 = 90;

pub fn encode_jpeg(size: [u32; 2], pixels: &[[u8; 4]]) -> io::Result<Vec<u8>> {
    if pixels.iter().any(|pixel| pixel[3] != u8::MAX) {
        return Err(io::Error::other("the picture is not opaque, and a JPEG has no alpha; give it a background"));
    }
    let [width, height] =
        size.map(|side| u16::try_from(side).map_err(|_| io::Error::other("it is too large for a JPEG")));
    let mut file = Vec::new();
    let encoder = jpeg_encoder::Encoder::new(&mut file, JPEG_QUALITY);
    encoder.encode(pixels.as_flattened(), width?, height?, jpeg_encoder::ColorType::Rgba).map_err(io::Error::other)?;
    Ok(file)
}

/// An animated PNG that loops, written frame by frame.
pub struct AnimatedPng<W: io::Write>(png::Writer<W>);

impl<W: io::Write> AnimatedPng<W> {
    /// One of `frames` 8-bit pictures, which take `seconds` in all.
    pub fn new(file: W, [width, height]: [u32; 2], frames: u32, seconds: f64) -> io::Result<Self> {
        let mut encoder = png::Encoder::new(file, width, height);
        encoder.set_color(png::ColorType::Rgba);
        encoder.set_animated(frames, 0)?;
        // The finest ticks in which it can be told. These hold 24, 25, 30 and 60 frames a second exactly.
        let delay = seconds / f64::from(frames);
        let ticks =
            [60_000, 600, 10].into_iter().find(|&ticks| delay * f64::from(ticks) <= f64::from(u16::MAX)).unwrap_or(1);
        encoder.set_frame_delay((delay * f64::from(ticks)).round().max(1.0) as u16, ticks)?;
        Ok(Self(encoder.write_header()?))
    }

    /// Writes the next frame.
    pub fn add(&mut self, frame: &Picture) -> io::Result<()> {
        let pixels = frame.rgba8().ok_or_else(|| io::Error::other("an animated PNG takes only 8-bit pictures"))?;
        Ok(self.0.write_image_data(pixels.as_flattened())?)
    }

    /// Ends the file.
    pub fn finish(self) -> io::Result<()> {
        Ok(self.0.finish()?)
    }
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
