//! Reading any image as a picture to compare.

use std::path::Path;

use scene::image::{Depth, Image};
use shared_math::color::to_short;

use crate::{AssetId, AssetSource, Error, Picture, Pixels};

/// The picture, and warnings about what of the file it leaves out.
pub fn open(source: &dyn AssetSource, path: &Path) -> Result<(Picture, Vec<String>), Error> {
    let mut image = Image::open(source, &AssetId::new(path))?;
    let warnings = image.warnings.iter().map(|warning| format!("{}: {warning}", path.display())).collect();
    // A cube map is compared as its six faces, one above the other.
    let (faces, [width, height]) = (if image.cube { 6 } else { 1 }, image.size);
    image.words.truncate(faces * image.first_level().len());
    let floats = |words| bytemuck::cast_slice::<i32, [f32; 4]>(words).iter();
    let pixels = match image.depth {
        Depth::Bytes => Pixels::Bytes(image.words.into_iter().map(i32::to_le_bytes).collect()),
        Depth::Shorts if image.tagged_pq => Pixels::Pq(floats(&image.words).map(to_shorts).collect()),
        Depth::Shorts => Pixels::Shorts(floats(&image.words).map(to_shorts).collect()),
        Depth::Floats => Pixels::Floats(floats(&image.words).copied().collect()),
    };
    Ok((Picture::new([width, height * faces as u32], pixels), warnings))
}

pub fn to_shorts(pixel: &[f32; 4]) -> [u16; 4] {
    pixel.map(|value| to_short(value).get() as u16)
}
