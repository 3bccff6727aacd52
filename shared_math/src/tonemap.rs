//! From linear light to encoded display values.

use lanes::color::{aces_narkowicz, srgb_encode};
use lanes::elementary::power;
use lanes::prelude::*;
use strum::{IntoStaticStr, VariantArray};

/// A tone map together with its encoding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Tonemap {
    /// Narkowicz's fit of ACES, then a gamma of 2.2.
    #[default]
    Aces,
    /// Hill's fit of ACES, then sRGB.
    AcesHill,
    /// Khronos PBR Neutral, then sRGB.
    Neutral,
    /// Clamps, then sRGB.
    Linear,
}

/// What a picture is encoded for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Display {
    /// Tone-mapped bytes.
    #[default]
    Sdr,
    /// Exposed linear light, which may be above 1.
    Extended,
    /// Exposed light with the sRGB curve applied, for a texture that takes encoded values.
    ExtendedSrgb,
    /// Exposed light in BT.2020 primaries, with the PQ curve (ST 2084).
    Pq,
}

/// Every curve is flat long before this, and its square still fits in an `f32`.
const BRIGHTEST: f32 = 1e9;

/// Maps linear light to display values in 0..=1.
#[kernel]
pub fn tonemap<F: Real>(curve: Tonemap, color: Vec3<F>) -> Vec3<F> {
    let color = color.map(|channel| channel.within(0.0, BRIGHTEST));
    let mapped = match curve {
        Tonemap::Aces => return color.map(|channel| power(aces_narkowicz(channel), 1.0 / 2.2)),
        Tonemap::AcesHill => aces_hill(color),
        Tonemap::Neutral => pbr_neutral(color),
        Tonemap::Linear => color,
    };
    mapped.map(|channel| srgb_encode(channel.saturate()))
}

/// Hill 2016, the fit of the ACES reference and output transforms in "Baking Lab", on x / 0.6.
#[kernel(named)]
fn aces_hill<F: Real>(color: Vec3<F>) -> Vec3<F> {
    const TO_WORKING: [[f32; 3]; 3] =
        [[0.59719, 0.35458, 0.04823], [0.076, 0.90834, 0.01566], [0.0284, 0.13383, 0.83777]];
    const TO_DISPLAY: [[f32; 3]; 3] =
        [[1.60475, -0.53108, -0.07367], [-0.10208, 1.10813, -0.00605], [-0.00327, -0.07276, 1.07602]];
    (color * F::from(1.0 / 0.6))
        .transformed(each(|row| TO_WORKING[row].into()))
        .map(|x| (x * (x + 0.024_578_6) - 0.000_090_537) / (x * (x * 0.983_729 + 0.432_951) + 0.238_081))
        .transformed(each(|row| TO_DISPLAY[row].into()))
}

/// Khronos 2024, "PBR Neutral Tone Mapper".
#[kernel(named)]
fn pbr_neutral<F: Real>(color: Vec3<F>) -> Vec3<F> {
    const FRESNEL: f32 = 0.04;
    const KNEE: f32 = 0.8 - FRESNEL;
    const DESATURATION: f32 = 0.15;
    let darkest = color.x.at_most(color.y).at_most(color.z).at_most(2.0 * FRESNEL);
    let color = color - Vec3::all(darkest - darkest.squared() * (0.25 / FRESNEL));
    let peak = color.x.at_least(color.y).at_least(color.z).at_least(KNEE);
    let new_peak = (F::from((1.0 - KNEE) * (1.0 - KNEE)) / (peak + (1.0 - 2.0 * KNEE))).complement();
    let kept = ((peak - new_peak) * DESATURATION + 1.0).inverse();
    Vec3::all(new_peak).mix(color * (new_peak / peak), kept)
}
