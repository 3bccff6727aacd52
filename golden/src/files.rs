//! Writing pictures.

use std::io;
use std::path::Path;

use image::ImageFormat;

use crate::atomic::write_atomically;
use crate::encode::{QUICK, WRONG_DEPTH, encode_exr, encode_jpeg, encode_png, encode_tga, encode_webp};
use crate::error::FileError;
use crate::picture::{Picture, Pixels};
use crate::stored::is_golden;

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
    /// JPEG of quality 90, for a picture that is opaque.
    Jpeg,
    /// Lossless WebP.
    Webp,
}

impl Format {
    /// The format that a file's name asks for.
    pub fn of(path: &Path) -> Result<Self, FileError> {
        match ImageFormat::from_path(path) {
            Ok(ImageFormat::Png) => Ok(Self::Png),
            Ok(ImageFormat::Tga) => Ok(Self::Tga),
            Ok(ImageFormat::OpenExr) => Ok(Self::Exr),
            Ok(ImageFormat::Jpeg) => Ok(Self::Jpeg),
            Ok(ImageFormat::WebP) => Ok(Self::Webp),
            _ => Err(FileError::UnknownFormat(path.into())),
        }
    }
}

/// Like [`write_atomically`], for a path that a user has named.
pub fn write_unless_golden(path: &Path, bytes: &[u8]) -> Result<(), FileError> {
    if is_golden(path) { Err(FileError::IsGolden(path.into())) } else { write_atomically(path, bytes) }
}

impl Picture {
    /// Writes the picture in the format of the file's name. It refuses to replace
    /// one of Diptych's own goldens, whose record would be lost.
    pub fn save(&self, path: &Path) -> Result<(), FileError> {
        let bytes = self.encode(Format::of(path)?).map_err(|error| FileError::Write(path.into(), error))?;
        write_unless_golden(path, &bytes)
    }

    /// The bytes of its file. Floats go in EXR, 16 bits in PNG, and bytes in any format but EXR.
    pub fn encode(&self, format: Format) -> io::Result<Vec<u8>> {
        match (format, self.pixels()) {
            (Format::Png, _) => encode_png(self, QUICK, None),
            (Format::Tga, Pixels::Bytes(bytes)) => encode_tga(self.size(), bytes),
            (Format::Jpeg, Pixels::Bytes(bytes)) => encode_jpeg(self.size(), bytes),
            (Format::Webp, Pixels::Bytes(bytes)) => encode_webp(self.size(), bytes),
            (Format::Exr, Pixels::Floats(floats)) => encode_exr(self.size(), floats),
            _ => Err(io::Error::other(WRONG_DEPTH)),
        }
    }
}
