//! The textures that a shader binds.

use std::sync::Arc;

use assets::error::{Fault, invalid};
use assets::image::{Depth, Image, MipChain, Usage};
use assets::limits;
use lanes::color::srgb_decode_byte;
use lanes::number::{Row, Word};
use shader::binding::{Dimension, Texels};
use shader::{GlobalKind, Scalar, TextureType, from_unorm8};

use super::block::{FrameTexture, Stored, TextureSource};
use super::link::{Linker, Purpose};
use super::linked::Linked;
use super::pass::named_pass;
use crate::library::{Content, Request};
use crate::settings::{SceneTexture, Target, TextureSettings};

impl Linker<'_> {
    /// `linked` is told of the files that are read.
    pub(super) fn texture(
        &self,
        settings: TextureSettings,
        ty: TextureType,
        purpose: Purpose,
        linked: &mut Linked,
    ) -> Result<TextureSource, Fault> {
        let (source, scalar) = match settings {
            TextureSettings::Files { paths, srgb, mips } => {
                let layers = paths.iter().map(|path| Ok(Stored::of(&*self.image(path, srgb, linked)?, mips)));
                return stacked(layers.collect::<Result<_, Fault>>()?, ty, true).map(TextureSource::Stored);
            }
            TextureSettings::Texels { layers, mips } => {
                let layers = layers.iter().map(|lines| of_texels(lines, mips));
                return stacked(layers.collect::<Result<_, _>>()?, ty, false).map(TextureSource::Stored);
            }
            TextureSettings::Scene(SceneTexture::Environment) if ty.dimension == Dimension::Cube => {
                (TextureSource::Drawn(FrameTexture::Cube), Scalar::F32)
            }
            TextureSettings::Scene(texture) => (TextureSource::Drawn(FrameTexture::Scene(texture)), Scalar::F32),
            TextureSettings::Map(slot) => (TextureSource::Map(slot), Scalar::F32),
            TextureSettings::Pass { name, target } => {
                let earlier = if let Purpose::Pass { earlier, .. } = purpose { earlier } else { &[] };
                let index = named_pass(earlier, &name)?;
                let target = target.unwrap_or(if ty.is_depth { Target::Depth } else { Target::Color(0) });
                (TextureSource::Drawn(FrameTexture::Pass(index, target)), earlier[index].scalar_of(target)?)
            }
        };
        let is_cube = matches!(source, TextureSource::Drawn(FrameTexture::Cube));
        if scalar != ty.scalar || (ty.dimension != Dimension::Flat && !is_cube) {
            return Err(invalid!(
                "that is a 2D texture of `{scalar}`, but the shader declares `{}`",
                GlobalKind::Texture(ty)
            ));
        }
        match (purpose, &source) {
            (Purpose::Material, TextureSource::Drawn(_)) => {
                Err(invalid!("a material cannot read what the frame draws"))
            }
            (Purpose::Effect, TextureSource::Drawn(FrameTexture::Scene(SceneTexture::Picture | SceneTexture::Hdr))) => {
                Err(invalid!("an effect reads the picture with `color_at` and `original_at`"))
            }
            _ => Ok(source),
        }
    }

    fn image(&self, path: &str, srgb: bool, linked: &mut Linked) -> Result<Arc<MipChain>, Fault> {
        let id = self.library.source().resolve(self.id, path).named_in(self.id);
        let asset = self.library.get(&Request::Texture(id, if srgb { Usage::Color } else { Usage::Data }))?;
        let Content::Texture(chain) = &asset.content else { unreachable!("a request for a texture gives one") };
        linked.inputs.extend(asset.inputs.iter().cloned());
        linked.warnings.extend(asset.warnings.iter().cloned());
        Ok(chain.clone())
    }
}

fn of_texels(lines: &[Vec<Row>], has_mips: bool) -> Result<Stored, Fault> {
    let [width, height] = [lines[0].len(), lines.len()];
    let mut image = Image::blank("texels", [width as u64, height as u64], Depth::Floats)?;
    image.words = lines.concat().into_flattened();
    Ok(match has_mips {
        true => Stored::of(&MipChain::new(image, Usage::Data), true),
        false => Stored { words: image.words.into(), texels: Texels::Words, levels: vec![(0, [width, height, 1])] },
    })
}

/// One texture of a declared type, from its layers.
fn stacked(mut layers: Vec<Stored>, ty: TextureType, is_from_files: bool) -> Result<Stored, Fault> {
    check_layers(&layers, ty)?;
    let first = &layers[0];
    if ty.scalar != Scalar::F32 {
        if first.levels.len() > 1 || (is_from_files && first.texels != Texels::Bytes) {
            return Err(invalid!("a texture of integers takes `texels` or 8-bit files, without `srgb` and `mips`"));
        }
        layers.iter_mut().filter(|_| is_from_files).for_each(|layer| *layer = widened(layer, |byte, _| byte.into()));
    }
    if layers.len() == 1 {
        return Ok(layers.remove(0));
    }
    let is_reduced = ty.dimension == Dimension::Volume && layers[0].levels.len() > 1;
    if is_reduced {
        layers.iter_mut().for_each(|layer| *layer = as_floats(layer));
    }
    let Stored { texels, levels: own_levels, .. } = &layers[0];
    let stride = if *texels == Texels::Words { 4 } else { 1 };
    limits::check(4 * layers[0].words.len() * layers.len(), limits::IMAGE_BYTES, "bytes of texels")?;
    let mut words = Vec::new();
    let mut levels = Vec::new();
    for (level, &(first, [width, height, _])) in own_levels.iter().enumerate() {
        let slices =
            Vec::from_iter(layers.iter().map(|layer| &layer.words[first * stride..][..width * height * stride]));
        let count = if is_reduced { (slices.len() >> level).max(1) } else { slices.len() };
        levels.push((words.len() / stride, [width, height, count]));
        for index in 0..count {
            words.extend(mean(&slices[index * slices.len() / count..(index + 1) * slices.len() / count]));
        }
    }
    Ok(Stored { words: words.into(), texels: *texels, levels })
}

fn check_layers(layers: &[Stored], ty: TextureType) -> Result<(), Fault> {
    let count = layers.len();
    let [width, height, _] = layers[0].levels[0].1;
    limits::check(count, limits::IMAGE_LAYERS, "layers")?;
    if let Some(odd) =
        layers.iter().position(|layer| (layer.texels, &layer.levels) != (layers[0].texels, &layers[0].levels))
    {
        return Err(invalid!("layer {odd} differs from the first in its size or its format"));
    }
    let needs = match (ty.dimension, ty.is_array) {
        (Dimension::Line, _) if count > 1 || height > 1 => "one line of texels",
        (Dimension::Flat, false) if count > 1 => "one layer",
        (Dimension::Cube, false) if count != 6 || width != height => "6 square faces",
        (Dimension::Cube, true) if !count.is_multiple_of(6) || width != height => "6 square faces for each cube",
        _ => return Ok(()),
    };
    Err(invalid!("`{}` needs {needs}, not {count} of {width}x{height}", GlobalKind::Texture(ty)))
}

/// With a word for each byte, which `convert` is given with its channel.
fn widened(layer: &Stored, convert: impl Fn(u8, usize) -> Word) -> Stored {
    let bytes = layer.words.iter().flat_map(|word| word.to_le_bytes().into_iter().zip(0..));
    let words = Vec::from_iter(bytes.map(|(byte, channel)| convert(byte, channel)));
    Stored { words: words.into(), texels: Texels::Words, levels: layer.levels.clone() }
}

fn as_floats(layer: &Stored) -> Stored {
    let decoded = |byte: u8, channel| match layer.texels == Texels::SrgbBytes && channel < 3 {
        true => srgb_decode_byte(f32::from(byte)),
        false => from_unorm8(f32::from(byte)),
    };
    match layer.texels {
        Texels::Words => layer.clone(),
        _ => widened(layer, |byte, channel| decoded(byte, channel).to_bits().cast_signed()),
    }
}

/// Of slices of floats; or else a copy of the only slice, whatever it holds.
fn mean(slices: &[&[Word]]) -> Vec<Word> {
    if let [only] = slices {
        return only.to_vec();
    }
    let sum = |index: usize| slices.iter().map(|slice| f32::from_bits(slice[index].cast_unsigned())).sum::<f32>();
    (0..slices[0].len()).map(|index| (sum(index) / slices.len() as f32).to_bits().cast_signed()).collect()
}
