//! Which format a file has. The content decides, not the name.

use std::path::Path;

use image::ImageFormat;

use super::contents::{self, Contents};
use super::{Image, common, direct_draw, khronos, openexr};
use crate::error::{Fault, SceneError, guarded, invalid};
use crate::id::{AssetId, has_extension};
use crate::source::{self, AssetSource};

/// The formats that have a decoder here, as far as `image` knows their names.
const DECODED: [ImageFormat; 7] = [
    ImageFormat::Png,
    ImageFormat::Jpeg,
    ImageFormat::WebP,
    ImageFormat::Tga,
    ImageFormat::Hdr,
    ImageFormat::OpenExr,
    ImageFormat::Dds,
];
/// Extensions that it does not know: of formats that have a decoder here, and of others.
const MORE_DECODED: &[&str] = &["jpe", "ktx2", "pic", "rgbe", "sxr"];
const MORE_FOREIGN: &[&str] = &[
    "astc", "basis", "cin", "dng", "dpx", "heic", "heif", "j2k", "jp2", "jxl", "jxr", "ktx", "mng", "pcx", "pfm",
    "pkm", "psd", "pvr", "sgi", "svg", "tx", "wdp", "xcf", "xpm",
];

/// The readers of one format.
#[derive(Clone, Copy)]
pub struct Codec {
    name: &'static str,
    signature: &'static [u8],
    image: fn(&[u8]) -> Result<Image, Fault>,
    contents: fn(&[u8]) -> Result<Contents, Fault>,
}

const SIGNED: [Codec; 7] = [
    Codec { name: "PNG", signature: b"\x89PNG", image: common::png, contents: contents::png },
    Codec { name: "JPEG", signature: b"\xFF\xD8\xFF", image: common::jpeg, contents: contents::jpeg },
    Codec { name: "WebP", signature: b"RIFF", image: common::webp, contents: contents::webp },
    Codec { name: "Radiance HDR", signature: b"#?", image: common::radiance, contents: contents::radiance },
    Codec { name: "OpenEXR", signature: b"v/1\x01", image: openexr::decode, contents: contents::openexr },
    Codec { name: "KTX2", signature: b"\xABKTX 20", image: khronos::decode, contents: contents::ktx2 },
    Codec { name: "DDS", signature: b"DDS ", image: direct_draw::decode, contents: contents::dds },
];
/// It alone has no signature, and goes by its name.
const TGA: Codec = Codec { name: "TGA", signature: b"", image: common::tga, contents: contents::tga };

impl Codec {
    pub fn of_bytes(bytes: &[u8]) -> Result<Self, Fault> {
        let found = SIGNED.into_iter().find(|codec| bytes.starts_with(codec.signature));
        found.ok_or_else(|| {
            invalid!("not an image in a known format (PNG, JPEG, WebP, TGA, Radiance HDR, OpenEXR, KTX2, DDS)")
        })
    }

    pub fn of_file(id: &AssetId, bytes: &[u8]) -> Result<Self, Fault> {
        let is_tga = matches!(ImageFormat::from_path(id.as_path()), Ok(ImageFormat::Tga));
        Self::of_bytes(bytes).or_else(|fault| if is_tga { Ok(TGA) } else { Err(fault) })
    }

    pub fn image(self, bytes: &[u8]) -> Result<Image, Fault> {
        guarded(self.name, || (self.image)(bytes))
    }

    fn contents(self, bytes: &[u8]) -> Result<Contents, Fault> {
        guarded(self.name, || (self.contents)(bytes))
    }
}

impl Contents {
    /// Reads and decodes a whole file. One that is sound but cannot be decoded is [`Fault::Unsupported`].
    pub fn open(source: &dyn AssetSource, id: &AssetId) -> Result<Self, SceneError> {
        let bytes = source::read(source, id)?;
        let codec = Codec::of_file(id, &bytes).map_err(|fault| match foreign_extension(id.as_path()) {
            Some(extension) => Fault::Unsupported(format!("the .{extension} format")),
            None => fault,
        });
        codec.and_then(|codec| codec.contents(&bytes)).map_err(|fault| fault.in_file(id))
    }
}

/// Whether a file is named like an image, in any format, even one that cannot be read.
pub fn has_image_extension(path: &Path) -> bool {
    ImageFormat::from_path(path).is_ok() || has_extension(path, MORE_DECODED) || has_extension(path, MORE_FOREIGN)
}

/// Its extension, if that is of an image format that has no decoder here.
fn foreign_extension(path: &Path) -> Option<String> {
    let is_foreign =
        ImageFormat::from_path(path).map_or(has_extension(path, MORE_FOREIGN), |format| !DECODED.contains(&format));
    Some(path.extension().filter(|_| is_foreign)?.to_string_lossy().to_lowercase())
}
