//! An environment as an equirectangular map of linear light.

mod studio;
mod sun;
pub mod texels;
mod unfold;

use std::sync::Arc;

use assets::error::Fault;
use assets::image::{Depth, Image};
use assets::prepared::Prepared;
use assets::{Blob, limits};
use lanes::color::{srgb_decode_byte, unpack_bytes};
use lanes::number::{Int, Word};

pub use sun::Sun;

/// Keeps sums over the whole map finite.
const BRIGHTEST: f32 = 1e20;

/// The light from all around a scene.
#[derive(Debug)]
#[non_exhaustive]
pub struct EnvironmentMap {
    /// The equirectangular map, one row of floats per texel.
    pub map: Blob,
    /// Its width and height.
    pub size: [u32; 2],
    /// Its prefiltered cube and harmonics, once a frame has needed them.
    pub prefiltered: Prepared,
    /// Likewise the distribution by which the path tracer samples it.
    pub distribution: Prepared,
    /// Likewise the directions in which its shadows are traced.
    pub directions: Prepared,
    /// Likewise those that light a floor.
    pub from_above: Prepared,
    sun: Prepared,
    /// What was wrong with the image.
    pub warnings: Vec<String>,
}

impl EnvironmentMap {
    /// Reads an equirectangular image or a cube map.
    pub fn new(mut image: Image) -> Result<Self, Fault> {
        limits::check(
            16 * image.first_level().len() / image.depth.words() * if image.cube { 6 } else { 1 },
            limits::IMAGE_BYTES,
            "bytes of light",
        )?;
        image.apply_code_points();
        let mut warnings = std::mem::take(&mut image.warnings);
        let mut size = image.size;
        let is_cube = image.cube;
        let mut words = linear_light(image);
        let replaced = replace_non_finite(bytemuck::cast_slice_mut(&mut words));
        if replaced > 0 {
            warnings.push(format!(
                "{replaced} texels are NaN or infinite; NaN became 0, and infinity the brightest finite value"
            ));
        }
        if is_cube {
            (words, size) = unfold::unfold(bytemuck::cast_slice(&words), size[0] as usize);
        }
        Ok(Self { warnings, ..Self::from_radiance(words, size) })
    }

    /// The built-in studio.
    pub fn studio() -> Self {
        Self::from_radiance(studio::radiance(), studio::SIZE)
    }

    fn from_radiance(words: Vec<Word>, size: [u32; 2]) -> Self {
        Self {
            map: Arc::new(words),
            size,
            prefiltered: Prepared::default(),
            distribution: Prepared::default(),
            directions: Prepared::default(),
            from_above: Prepared::default(),
            sun: Prepared::default(),
            warnings: Vec::new(),
        }
    }
}

/// The first level, or all of a cube's faces, as floats. Integers are sRGB unless the file says otherwise.
fn linear_light(mut image: Image) -> Vec<Word> {
    image.words.truncate(image.first_level().len() * if image.cube { 6 } else { 1 });
    let decode = |byte: f32| if image.tagged_srgb == Some(false) { byte / 255.0 } else { srgb_decode_byte(byte) };
    let to_word = |byte: f32| decode(byte).to_bits().cast_signed();
    match image.depth {
        Depth::Bytes => {
            image.words.iter().flat_map(|&word| unpack_bytes(Int::from(word)).to_array().map(to_word)).collect()
        }
        Depth::Shorts => bytemuck::cast_slice(&image.words).iter().map(|value: &f32| to_word(value * 255.0)).collect(),
        Depth::Floats => image.words,
    }
}

/// Replaces NaN and infinity. Also clamps to 0 the negative values that resampling and wide gamuts leave. Returns how
/// many texels were not finite.
fn replace_non_finite(texels: &mut [[f32; 4]]) -> usize {
    if texels.as_flattened().iter().fold(true, |all, value| all & (0.0..=BRIGHTEST).contains(value)) {
        return 0;
    }
    let finite = texels.iter().flat_map(|texel| &texel[..3]).filter(|value| value.is_finite());
    let brightest = finite.fold(0.0, |most: f32, &value| most.max(value)).min(BRIGHTEST);
    let count = texels.iter().filter(|texel| texel[..3].iter().any(|value| !value.is_finite())).count();
    texels
        .as_flattened_mut()
        .iter_mut()
        .for_each(|value| *value = if *value > 0.0 { value.min(brightest) } else { 0.0 });
    count
}
