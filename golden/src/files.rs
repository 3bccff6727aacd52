//! Writing pictures.

use std::borrow::Cow;
use std::io::{self, Cursor};
use std::path::{Path, PathBuf};

use exr::prelude::{Encoding, Image, SpecificChannels, WritableImage};
use image::ImageEncoder;
use png::text_metadata::ITXtChunk;

use crate::atomic::write_atomically;
use crate::picture::{Picture, Pixels};
use crate::stored::is_golden;

/// A file that could not be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FileError {
    /// Reading failed.
    #[error("{}: cannot be read: {}", .0.display(), .1)]
    Read(PathBuf, io::Error),
    /// Writing failed.
    #[error("{}: cannot be written: {}", .0.display(), .1)]
    Write(PathBuf, io::Error),
    /// The name does not say which format to write.
    #[error("{}: the name must end in .png, .tga or .exr", .0.display())]
    UnknownFormat(PathBuf),
    /// A golden is not a whole PNG with a readable record.
    #[error("{}: the golden is corrupt: {}", .0.display(), .1)]
    Corrupt(PathBuf, String),
    /// Version control has left a pointer in place of a golden. The text is the command that fetches it.
    #[error("{}: it is a pointer to a large file, not the picture itself; run `{}`", .0.display(), .1)]
    Pointer(PathBuf, &'static str),
    /// A picture was to be saved over a golden.
    #[error("{}: it is a golden, whose record would be lost; only `diptych bless` replaces it", .0.display())]
    IsGolden(PathBuf),
    /// A golden comes from a later release.
    #[error("{}: the golden has format version {}, which needs a later release of Diptych", .0.display(), .1)]
    TooNew(PathBuf, u64),
}

/// A format that pictures are written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// 8-bit PNG.
    Png,
    /// 8-bit TGA.
    Tga,
    /// 32-bit float OpenEXR.
    Exr,
}

impl Format {
    /// The format that a file's name asks for.
    pub fn of(path: &Path) -> Result<Self, FileError> {
        match path.extension().map(|extension| extension.to_string_lossy().to_lowercase()).as_deref() {
            Some("png") => Ok(Self::Png),
            Some("tga") => Ok(Self::Tga),
            Some("exr") => Ok(Self::Exr),
            _ => Err(FileError::UnknownFormat(path.into())),
        }
    }
}

/// Like [`write_atomically`], for a path that a user has named.
pub fn write_unless_golden(path: &Path, bytes: &[u8]) -> Result<(), FileError> {
    if is_golden(path) { Err(FileError::IsGolden(path.into())) } else { write_atomically(path, bytes) }
}

impl Picture {
    /// Writes the picture in the format of the file's name: bytes as PNG or TGA, floats as EXR. It refuses to replace
    /// one of Diptych's own goldens, whose record would be lost.
    pub fn save(&self, path: &Path) -> Result<(), FileError> {
        let bytes = self.encode(Format::of(path)?).map_err(|error| FileError::Write(path.into(), error))?;
        write_unless_golden(path, &bytes)
    }

    /// The bytes of its file.
    #[doc(hidden)]
    pub fn encode(&self, format: Format) -> io::Result<Vec<u8>> {
        match (format, self.pixels()) {
            (Format::Png, _) => encode_png(self, png::Compression::Fast, None),
            (Format::Tga, Pixels::Bytes(bytes)) => encode_tga(self.size(), bytes),
            (Format::Exr, Pixels::Floats(floats)) => encode_exr(self.size(), floats),
            _ => Err(io::Error::other(WRONG_DEPTH)),
        }
    }
}

const WRONG_DEPTH: &str = "floats go in .exr files, 16 bits in .png files, and bytes in .png or .tga files";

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

fn encode_tga([width, height]: [u32; 2], pixels: &[[u8; 4]]) -> io::Result<Vec<u8>> {
    let mut file = Vec::new();
    let encoder = image::codecs::tga::TgaEncoder::new(&mut file);
    encoder
        .write_image(pixels.as_flattened(), width, height, image::ExtendedColorType::Rgba8)
        .map_err(io::Error::other)?;
    Ok(file)
}

/// The encoding keeps its blocks in order, so the bytes do not depend on the threads that compress them.
fn encode_exr(size: [u32; 2], pixels: &[[f32; 4]]) -> io::Result<Vec<u8>> {
    let [width, height] = size.map(|side| side as usize);
    let channels = SpecificChannels::rgba(|at: exr::math::Vec2<usize>| {
        <(f32, f32, f32, f32)>::from(pixels[at.y() * width + at.x()])
    });
    let mut file = Cursor::new(Vec::new());
    let image = Image::from_encoded_channels((width, height), Encoding::SMALL_LOSSLESS, channels);
    image.write().to_buffered(&mut file).map_err(io::Error::other)?;
    Ok(file.into_inner())
}
