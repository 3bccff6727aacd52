//! The formats of KTX2's texels, which are Vulkan's.

use std::io::Read;

use dds::Format as Texels;
use ktx2::Format;
use texture2ddecoder::{decode_etc2_rgb, decode_etc2_rgba1, decode_etc2_rgba8};

use crate::error::Fault;

/// The `dds` crate's name for a format, or for what [`Repacking`] makes of it.
pub fn texels(format: Format) -> Result<Texels, Fault> {
    if let Some(repacking) = Repacking::of(format) {
        return Ok(repacking.result());
    }
    macro_rules! table {
        ($($($from:ident)|+ => $to:ident,)*) => {
            match format {
                $($(Format::$from)|+ => Ok(Texels::$to),)*
                other => Err(Fault::Unsupported(format!("the KTX2 format {other:?}"))),
            }
        };
    }
    table! {
        R8_UNORM | R8_SRGB => R8_UNORM, R8_SNORM => R8_SNORM,
        R8G8_UNORM | R8G8_SRGB => R8G8_UNORM, R8G8_SNORM => R8G8_SNORM,
        R8G8B8_UNORM | R8G8B8_SRGB => R8G8B8_UNORM, B8G8R8_UNORM | B8G8R8_SRGB => B8G8R8_UNORM,
        R8G8B8A8_UNORM | R8G8B8A8_SRGB => R8G8B8A8_UNORM, R8G8B8A8_SNORM => R8G8B8A8_SNORM,
        B8G8R8A8_UNORM | B8G8R8A8_SRGB => B8G8R8A8_UNORM,
        R5G6B5_UNORM_PACK16 => B5G6R5_UNORM, A1R5G5B5_UNORM_PACK16 => B5G5R5A1_UNORM, R4G4B4A4_UNORM_PACK16 => A4B4G4R4_UNORM,
        A2B10G10R10_UNORM_PACK32 => R10G10B10A2_UNORM,
        R16_UNORM => R16_UNORM, R16G16_UNORM => R16G16_UNORM, R16G16B16A16_UNORM => R16G16B16A16_UNORM,
        R16_SNORM => R16_SNORM, R16G16_SNORM => R16G16_SNORM, R16G16B16A16_SNORM => R16G16B16A16_SNORM,
        R16_SFLOAT => R16_FLOAT, R16G16_SFLOAT => R16G16_FLOAT, R16G16B16A16_SFLOAT => R16G16B16A16_FLOAT,
        R32_SFLOAT => R32_FLOAT, R32G32_SFLOAT => R32G32_FLOAT, R32G32B32_SFLOAT => R32G32B32_FLOAT,
        R32G32B32A32_SFLOAT => R32G32B32A32_FLOAT,
        B10G11R11_UFLOAT_PACK32 => R11G11B10_FLOAT, E5B9G9R9_UFLOAT_PACK32 => R9G9B9E5_SHAREDEXP,
        BC1_RGB_UNORM_BLOCK | BC1_RGB_SRGB_BLOCK | BC1_RGBA_UNORM_BLOCK | BC1_RGBA_SRGB_BLOCK => BC1_UNORM,
        BC2_UNORM_BLOCK | BC2_SRGB_BLOCK => BC2_UNORM, BC3_UNORM_BLOCK | BC3_SRGB_BLOCK => BC3_UNORM,
        BC4_UNORM_BLOCK => BC4_UNORM, BC4_SNORM_BLOCK => BC4_SNORM, BC5_UNORM_BLOCK => BC5_UNORM, BC5_SNORM_BLOCK => BC5_SNORM,
        BC6H_UFLOAT_BLOCK => BC6H_UF16, BC6H_SFLOAT_BLOCK => BC6H_SF16, BC7_UNORM_BLOCK | BC7_SRGB_BLOCK => BC7_UNORM,
        ASTC_4x4_UNORM_BLOCK | ASTC_4x4_SRGB_BLOCK => ASTC_4X4_UNORM,
        ASTC_5x4_UNORM_BLOCK | ASTC_5x4_SRGB_BLOCK => ASTC_5X4_UNORM,
        ASTC_5x5_UNORM_BLOCK | ASTC_5x5_SRGB_BLOCK => ASTC_5X5_UNORM,
        ASTC_6x5_UNORM_BLOCK | ASTC_6x5_SRGB_BLOCK => ASTC_6X5_UNORM,
        ASTC_6x6_UNORM_BLOCK | ASTC_6x6_SRGB_BLOCK => ASTC_6X6_UNORM,
        ASTC_8x5_UNORM_BLOCK | ASTC_8x5_SRGB_BLOCK => ASTC_8X5_UNORM,
        ASTC_8x6_UNORM_BLOCK | ASTC_8x6_SRGB_BLOCK => ASTC_8X6_UNORM,
        ASTC_8x8_UNORM_BLOCK | ASTC_8x8_SRGB_BLOCK => ASTC_8X8_UNORM,
        ASTC_10x5_UNORM_BLOCK | ASTC_10x5_SRGB_BLOCK => ASTC_10X5_UNORM,
        ASTC_10x6_UNORM_BLOCK | ASTC_10x6_SRGB_BLOCK => ASTC_10X6_UNORM,
        ASTC_10x8_UNORM_BLOCK | ASTC_10x8_SRGB_BLOCK => ASTC_10X8_UNORM,
        ASTC_10x10_UNORM_BLOCK | ASTC_10x10_SRGB_BLOCK => ASTC_10X10_UNORM,
        ASTC_12x10_UNORM_BLOCK | ASTC_12x10_SRGB_BLOCK => ASTC_12X10_UNORM,
        ASTC_12x12_UNORM_BLOCK | ASTC_12x12_SRGB_BLOCK => ASTC_12X12_UNORM,
    }
}

/// How a format that the `dds` crate lacks becomes one that it has.
#[derive(Clone, Copy)]
pub enum Repacking {
    /// Three 16-bit channels become this format, with this fourth.
    AddAlpha(Texels, u16),
    Etc2Rgb,
    Etc2PunchThrough,
    Etc2Rgba,
}

impl Repacking {
    pub fn of(format: Format) -> Option<Self> {
        const HALF_FLOAT_ONE: u16 = 0x3C00;
        Some(match format {
            Format::R16G16B16_UNORM => Self::AddAlpha(Texels::R16G16B16A16_UNORM, u16::MAX),
            Format::R16G16B16_SNORM => Self::AddAlpha(Texels::R16G16B16A16_SNORM, i16::MAX.cast_unsigned()),
            Format::R16G16B16_SFLOAT => Self::AddAlpha(Texels::R16G16B16A16_FLOAT, HALF_FLOAT_ONE),
            Format::ETC2_R8G8B8_UNORM_BLOCK | Format::ETC2_R8G8B8_SRGB_BLOCK => Self::Etc2Rgb,
            Format::ETC2_R8G8B8A1_UNORM_BLOCK | Format::ETC2_R8G8B8A1_SRGB_BLOCK => Self::Etc2PunchThrough,
            Format::ETC2_R8G8B8A8_UNORM_BLOCK | Format::ETC2_R8G8B8A8_SRGB_BLOCK => Self::Etc2Rgba,
            _ => return None,
        })
    }

    fn result(self) -> Texels {
        if let Self::AddAlpha(texels, _) = self { texels } else { Texels::B8G8R8A8_UNORM }
    }

    /// Repacks the next surface of a stream.
    pub fn read(self, stream: &mut dyn Read, [width, height]: [usize; 2]) -> std::io::Result<Vec<u8>> {
        let blocks = width.div_ceil(4) * height.div_ceil(4);
        let mut stored = vec![
            0;
            match self {
                Self::AddAlpha(..) => 6 * width * height,
                Self::Etc2Rgb | Self::Etc2PunchThrough => 8 * blocks,
                Self::Etc2Rgba => 16 * blocks,
            }
        ];
        stream.read_exact(&mut stored)?;
        let decode = match self {
            Self::AddAlpha(_, alpha) => {
                let alpha = alpha.to_le_bytes();
                return Ok(stored.chunks(6).flat_map(|color| color.iter().chain(&alpha)).copied().collect());
            }
            Self::Etc2Rgb => decode_etc2_rgb,
            Self::Etc2PunchThrough => decode_etc2_rgba1,
            Self::Etc2Rgba => decode_etc2_rgba8,
        };
        let mut texels = vec![0; width * height];
        decode(&stored, width, height, &mut texels).map_err(std::io::Error::other)?;
        // The format makes a punched-out texel black, but the decoder leaves it a colour.
        let is_hole = |texel: u32| matches!(self, Self::Etc2PunchThrough) && texel >> 24 == 0;
        Ok(texels.into_iter().flat_map(|texel| if is_hole(texel) { [0; 4] } else { texel.to_le_bytes() }).collect())
    }
}
