//! Image files with more in them than one plain picture, built by the tests. Their pictures are flat greys.

use std::io::{Cursor, Write};

use exr::prelude as exr;
use image::{ImageFormat, RgbaImage};

use crate::fixture::encode;

/// A chunk's type and data.
pub type Chunk<'a> = (&'a [u8; 4], &'a [u8]);

pub fn grey(level: u8) -> RgbaImage {
    RgbaImage::from_pixel(4, 4, [level, level, level, 255].into())
}

fn png_encoder(file: &mut Vec<u8>, depth: png::BitDepth) -> png::Encoder<'_, &mut Vec<u8>> {
    let mut encoder = png::Encoder::new(file, 4, 4);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_depth(depth);
    encoder
}

pub fn png(level: u8, chunks: &[Chunk]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut writer = png_encoder(&mut file, png::BitDepth::Eight).write_header().unwrap();
    chunks.iter().for_each(|(kind, data)| writer.write_chunk(png::chunk::ChunkType(**kind), data).unwrap());
    writer.write_image_data(&grey(level)).unwrap();
    writer.finish().unwrap();
    file
}

pub fn icc_chunk(profile: &[u8]) -> Vec<u8> {
    let mut stream = flate2::write::ZlibEncoder::new(b"name\0\0".to_vec(), Default::default());
    stream.write_all(profile).unwrap();
    stream.finish().unwrap()
}

pub fn exif(orientation: u8) -> Vec<u8> {
    [&b"MM\0\x2A\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"[..], &[orientation], &[0; 6]].concat()
}

pub fn apng(levels: &[u8], milliseconds: u16, depth: png::BitDepth) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png_encoder(&mut file, depth);
    encoder.set_animated(levels.len() as u32, 0).unwrap();
    encoder.set_frame_delay(milliseconds, 1000).unwrap();
    let mut writer = encoder.write_header().unwrap();
    levels.iter().for_each(|&level| writer.write_image_data(&grey(level).repeat(depth as usize / 8)).unwrap());
    writer.finish().unwrap();
    file
}

fn riff(kind: &[u8; 4], data: &[u8]) -> Vec<u8> {
    [&kind[..], &(data.len() as u32).to_le_bytes(), data, &vec![0; data.len() % 2]].concat()
}

/// The chunk with the pixels.
fn lossless(level: u8) -> Vec<u8> {
    encode(&grey(level), ImageFormat::WebP).split_off(12)
}

fn extended_webp(flags: u8, chunks: &[u8]) -> Vec<u8> {
    riff(b"RIFF", &[&b"WEBP"[..], &riff(b"VP8X", &[flags, 0, 0, 0, 3, 0, 0, 3, 0, 0]), chunks].concat())
}

/// With an `ICCP` or an `EXIF` chunk.
pub fn webp(level: u8, chunk: Chunk) -> Vec<u8> {
    extended_webp(if chunk.0 == b"ICCP" { 0x20 } else { 0x08 }, &[riff(chunk.0, chunk.1), lossless(level)].concat())
}

pub fn animated_webp(levels: &[u8], milliseconds: u8) -> Vec<u8> {
    let place = [0, 0, 0, 0, 0, 0, 3, 0, 0, 3, 0, 0, milliseconds, 0, 0, 2];
    let frames = levels.iter().flat_map(|&level| riff(b"ANMF", &[&place[..], &lossless(level)].concat()));
    extended_webp(0x12, &[riff(b"ANIM", &[0; 6]), frames.collect()].concat())
}

/// One block of middle grey, after a segment with this marker.
pub fn jpeg(marker: u8, data: &[u8]) -> Vec<u8> {
    let segment =
        |marker: u8, data: &[u8]| [&[0xFF, marker][..], &(data.len() as u16 + 2).to_be_bytes(), data].concat();
    // Each Huffman table has one code, of one bit: no change of the mean, and the end of the block.
    let table = |class: u8| segment(0xC4, &[&[class, 1][..], &[0; 16]].concat());
    [
        vec![0xFF, 0xD8],
        segment(marker, data),
        segment(0xDB, &[&[0][..], &[1; 64]].concat()),
        segment(0xC0, &[8, 0, 8, 0, 8, 1, 1, 0x11, 0]),
        table(0),
        table(0x10),
        segment(0xDA, &[1, 1, 0, 0, 63, 0]),
        vec![0x3F, 0xFF, 0xD9],
    ]
    .concat()
}

/// With an extension area that is zero but for these bytes at this offset.
pub fn tga(level: u8, offset: usize, field: &[u8]) -> Vec<u8> {
    let picture = encode(&grey(level), ImageFormat::Tga);
    let mut extension = [0; 495];
    extension[offset..][..field.len()].copy_from_slice(field);
    [&picture[..], &extension, &(picture.len() as u32).to_le_bytes(), &[0; 4], b"TRUEVISION-XFILE.\0"].concat()
}

pub fn radiance(header: &str) -> Vec<u8> {
    [format!("#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n{header}\n\n-Y 4 +X 4\n").as_bytes(), &[128; 64]].concat()
}

/// A KTX2 or DDS file of RGBA bytes, 4 texels a side.
#[derive(Clone, Copy)]
pub struct Texture {
    pub levels: u32,
    pub layers: u32,
    pub faces: u32,
    pub srgb: bool,
    pub premultiplied: bool,
    /// Khronos's number.
    pub primaries: u32,
    /// The layer, face and level that has grey 200, where the rest have 10.
    pub marked: Option<[u32; 3]>,
}

impl Texture {
    pub const PLAIN: Self =
        Self { levels: 1, layers: 1, faces: 1, srgb: true, premultiplied: false, primaries: 1, marked: None };

    /// Each layer's faces in turn.
    fn slices(self) -> impl Iterator<Item = [u32; 2]> {
        (0..self.layers).flat_map(move |layer| (0..self.faces).map(move |face| [layer, face]))
    }

    fn surface(self, [layer, face]: [u32; 2], level: u32) -> Vec<u8> {
        grey(if self.marked == Some([layer, face, level]) { 200 } else { 10 }).as_raw()[..64 >> (2 * level)].to_vec()
    }

    pub fn ktx2(self) -> Vec<u8> {
        let levels = (0..self.levels).map(|level| Vec::from_iter(self.slices().flat_map(|at| self.surface(at, level))));
        let descriptor_at = 80 + 24 * self.levels;
        let format = if self.srgb { 43 } else { 37 };
        let mut words =
            vec![format, 1, 4, 4, 0, self.layers, self.faces, self.levels, 0, descriptor_at, 28, 0, 0, 0, 0, 0, 0];
        let mut data = Vec::new();
        for level in levels {
            words.extend([descriptor_at + 28 + data.len() as u32, 0, level.len() as u32, 0, level.len() as u32, 0]);
            data.extend(level);
        }
        let meaning = 1 | self.primaries << 8 | (1 + u32::from(self.srgb)) << 16 | u32::from(self.premultiplied) << 24;
        words.extend([28, 0, 24 << 16 | 2, meaning, 0, 0, 0]);
        [b"\xABKTX 20\xBB\r\n\x1A\n", bytemuck::cast_slice(&words), &data[..]].concat()
    }

    pub fn dds(self) -> Vec<u8> {
        let mut words = [0; 37];
        words[..8].copy_from_slice(&[u32::from_le_bytes(*b"DDS "), 124, 0x2_1007, 4, 4, 0, 0, self.levels]);
        words[19..22].copy_from_slice(&[32, 4, u32::from_le_bytes(*b"DX10")]);
        let cube = if self.faces == 6 { 4 } else { 0 };
        words[32..].copy_from_slice(&[
            28 + u32::from(self.srgb),
            3,
            cube,
            self.layers,
            1 + u32::from(self.premultiplied),
        ]);
        let data = self.slices().flat_map(|at| (0..self.levels).flat_map(move |level| self.surface(at, level)));
        words.into_iter().flat_map(u32::to_le_bytes).chain(data).collect()
    }
}

pub type ExrPart = exr::Layer<exr::AnyChannels<exr::Levels<exr::FlatSamples>>>;

pub fn floats(count: usize, value: f32) -> exr::FlatSamples {
    exr::FlatSamples::F32(vec![value; count])
}

/// 4 pixels a side, with channels that are all 0.5 but for the last one.
pub fn exr_part(name: &str, channels: &str, last: exr::Levels<exr::FlatSamples>) -> ExrPart {
    let mut names = Vec::from_iter(channels.split(' '));
    let last = exr::AnyChannel::new(names.pop().unwrap(), last);
    let others = names.into_iter().map(|name| exr::AnyChannel::new(name, exr::Levels::Singular(floats(16, 0.5))));
    let channels = exr::AnyChannels::sort(others.chain([last]).collect());
    exr::Layer::new((4, 4), exr::LayerAttributes::named(name), exr::Encoding::FAST_LOSSLESS, channels)
}

pub fn openexr(parts: Vec<ExrPart>, edit: impl FnOnce(&mut exr::ImageAttributes)) -> Vec<u8> {
    let mut attributes = exr::ImageAttributes::with_size((4, 4));
    edit(&mut attributes);
    let mut file = Cursor::new(Vec::new());
    exr::WritableImage::write(&exr::Image::from_layers(attributes, parts)).to_buffered(&mut file).unwrap();
    file.into_inner()
}
