//! Turning stored values into what a material or an environment expects: straight alpha, whole normals, linear light.

use lanes::color::{normal_z, pq_decode, rec2020_to_rec709, srgb_decode, srgb_encode, to_byte};
use lanes::number::Real;
use lanes::vector::Vec3;

use super::{Depth, Image, Usage};

/// The primaries and the transfer function of a PNG's `cICP` chunk, numbered as in ITU-T H.273.
#[derive(Clone, Copy, Debug)]
pub struct CodePoints {
    pub primaries: u8,
    pub transfer: u8,
}

const REC_709: u8 = 1;
const REC_2020: u8 = 9;
const LINEAR: u8 = 8;
const PQ: u8 = 16;
const HLG: u8 = 18;

impl Image {
    /// Whether it is a PNG under the ST 2084 curve.
    pub fn is_pq(&self) -> bool {
        self.code_points.is_some_and(|points| points.transfer == PQ)
    }

    /// Heeds a PNG's transfer function, which glTF says to ignore but a scene file has no reason to.
    pub fn apply_code_points(&mut self) {
        let Some(CodePoints { primaries, transfer }) = self.code_points.take() else { return };
        match transfer {
            LINEAR => self.tagged_srgb = Some(false),
            HLG => self.warnings.push("its HLG curve is not supported, and is read as sRGB".into()),
            PQ => self.decode_pq(primaries),
            _ => {}
        }
    }

    fn decode_pq(&mut self, primaries: u8) {
        if ![REC_709, REC_2020].contains(&primaries) {
            self.warnings.push(format!("its primaries, number {primaries} of H.273, are read as Rec. 709's"));
        }
        if self.depth == Depth::Bytes {
            let floats = self.words.iter().flat_map(|word| word.to_le_bytes().map(|byte| f32::from(byte) / 255.0));
            self.words = floats.map(|value| value.to_bits().cast_signed()).collect();
        }
        self.depth = Depth::Floats;
        self.change_texels(|[red, green, blue, alpha]| {
            let light = Vec3::<f32>::from([red, green, blue].map(pq_decode));
            let light = if primaries == REC_2020 { rec2020_to_rec709(light) } else { light };
            light.map(|channel| channel.at_least(0.0)).extend(alpha).to_array()
        });
    }

    /// What it is taken for when a scene file names it for `usage`. There a linear tag counts, unless it is that of a
    /// DDS, whose `UNORM` formats often hold sRGB.
    pub fn usage_by_tag(&self, usage: Usage) -> Usage {
        let is_linear = self.tagged_srgb == Some(false) && self.format != "DDS";
        if usage == Usage::Color && is_linear { Usage::LinearColor } else { usage }
    }

    /// Divides premultiplied colours by their alpha. Under an sRGB tag, they were multiplied as linear light.
    pub(super) fn straighten_alpha(&mut self) {
        let is_srgb = self.tagged_srgb == Some(true) && self.depth != Depth::Floats;
        let straight = |value: f32, alpha: f32| {
            if is_srgb { srgb_encode((srgb_decode(value) / alpha).saturate()) } else { value / alpha }
        };
        self.blocks = None;
        self.change_texels(|texel @ [red, green, blue, alpha]| {
            let is_partial = alpha > 0.0 && alpha < 1.0;
            if is_partial {
                [straight(red, alpha), straight(green, alpha), straight(blue, alpha), alpha]
            } else {
                texel
            }
        });
    }

    /// Completes the unit normals of an image that has only their x and y.
    pub(super) fn add_normal_z(&mut self, y_channel: usize) {
        self.blocks.iter_mut().for_each(|blocks| blocks.lacks_normal_z = true);
        self.change_texels(|texel| {
            let [x, y] = [texel[0], texel[y_channel]];
            [x, y, normal_z(2.0 * x - 1.0, 2.0 * y - 1.0), texel[3]]
        });
    }

    /// Integers are given and taken as 0..=1.
    pub(super) fn change_texels(&mut self, change: impl Fn([f32; 4]) -> [f32; 4]) {
        if self.depth != Depth::Bytes {
            return self.floats_mut().iter_mut().for_each(|texel| *texel = change(*texel));
        }
        for texel in bytemuck::cast_slice_mut::<_, [u8; 4]>(&mut self.words) {
            *texel = change(texel.map(|byte| f32::from(byte) / 255.0)).map(|value| to_byte(value).get() as u8);
        }
    }
}
