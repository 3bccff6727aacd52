//! Transfer functions and storage formats of colour.

use crate::elementary::{polynomial, power};
use crate::kernel;
use crate::number::{Int, Real, each};
use crate::vector::{Vec3, Vec4, vec3, vec4};

/// A small bias, in quantization steps, added before each rounding. It moves common values such as 0.5 off the
/// boundaries, where the CPU and GPU could round differently.
pub const NUDGE: f32 = 0.001_37;

/// The luminance of a linear Rec. 709 colour.
#[kernel]
pub fn luminance<F: Real>(color: Vec3<F>) -> F {
    color.dot([0.2126, 0.7152, 0.0722].into())
}

/// The sRGB curve (IEC 61966-2-1), from linear 0..=1 to encoded.
#[kernel(named)]
pub fn srgb_encode<F: Real>(linear: F) -> F {
    linear.less_eq(0.003_130_8).select(linear * 12.92, power(linear, 1.0 / 2.4) * 1.055 - 0.055)
}

/// The inverse of the sRGB curve, for 0..=1.
#[kernel(named)]
pub fn srgb_decode<F: Real>(encoded: F) -> F {
    encoded.less_eq(0.040_45).select(encoded * (1.0 / 12.92), power((encoded + 0.055) * (1.0 / 1.055), 2.4))
}

/// A quicker [`srgb_decode`] for a byte's value, 0..=255. Its error is 0.014 of an 8-bit step.
#[kernel(named)]
pub fn srgb_decode_byte<F: Real>(byte: F) -> F {
    const FIT: [f32; 6] = {
        let mut fit = [0.000_923_35, 0.032_558_48, 0.521_167, 0.660_657_1, -0.297_822_1, 0.082_516_64];
        let mut degree = 1;
        let mut scale = 1.0;
        while degree < fit.len() {
            scale /= 255.0;
            fit[degree] = (fit[degree] as f64 * scale) as f32;
            degree += 1;
        }
        fit
    };
    byte.less(10.5).select(byte * (1.0 / (255.0 * 12.92)), polynomial(byte, FIT))
}

/// The light that 1.0 stands for on an HDR display (ITU-R BT.2408), as a share of PQ's 10,000 nits.
const PQ_WHITE: f32 = 203.0 / 10_000.0;
const PQ_EXPONENTS: [f32; 2] = [2610.0 / 16384.0, 2523.0 / 32.0];
const PQ_TERMS: [f32; 3] = [3424.0 / 4096.0, 2413.0 / 128.0, 2392.0 / 128.0];

/// From linear Rec. 709 light to BT.2020 (ITU-R BT.2087) under the perceptual quantizer (SMPTE ST 2084).
#[kernel(named)]
pub fn pq_encode<F: Real>(color: Vec3<F>) -> Vec3<F> {
    const TO_WIDE: [[f32; 3]; 3] =
        [[0.627_404, 0.329_283, 0.043_313], [0.069_097, 0.919_541, 0.011_362], [0.016_391, 0.088_013, 0.895_596]];
    let wide = color.transformed(each(|row| TO_WIDE[row].into()));
    wide.map(|channel| {
        let lifted = power((channel * PQ_WHITE).saturate(), PQ_EXPONENTS[0]);
        power((lifted * PQ_TERMS[1] + PQ_TERMS[0]) / (lifted * PQ_TERMS[2] + 1.0), PQ_EXPONENTS[1])
    })
}

/// The linear light of one channel of [`pq_encode`], still in BT.2020.
#[kernel]
pub fn pq_decode<F: Real>(encoded: F) -> F {
    let root = power(encoded, 1.0 / PQ_EXPONENTS[1]);
    let lifted = (root - PQ_TERMS[0]) / (F::from(PQ_TERMS[1]) - root * PQ_TERMS[2]);
    power(lifted, 1.0 / PQ_EXPONENTS[0]) * (1.0 / PQ_WHITE)
}

/// Linear light from BT.2020's primaries to Rec. 709's (ITU-R BT.2407). Colours outside that gamut go below 0.
#[kernel]
pub fn rec2020_to_rec709<F: Real>(color: Vec3<F>) -> Vec3<F> {
    const TO_NARROW: [[f32; 3]; 3] =
        [[1.660_491, -0.587_641, -0.072_85], [-0.124_55, 1.132_9, -0.008_349], [-0.018_151, -0.100_579, 1.118_73]];
    color.transformed(each(|row| TO_NARROW[row].into()))
}

/// Quantizes 0..=1 to 16 bits.
#[kernel]
pub fn to_short<F: Real>(value: F) -> Int<F> {
    (value.saturate() * 65535.0 + 0.5).to_int_unclamped()
}

/// Quantizes 0..=1 to 8 bits.
#[kernel]
pub fn to_byte<F: Real>(value: F) -> Int<F> {
    (value.saturate() * 255.0 + (0.5 + NUDGE)).to_int_unclamped()
}

/// Four 0..=1 values as bytes in one word, the first lowest.
#[kernel]
pub fn pack_bytes<F: Real>(color: Vec4<F>) -> Int<F> {
    to_byte(color.x) | to_byte(color.y) << 8 | to_byte(color.z) << 16 | to_byte(color.w) << 24
}

/// The values, 0..=255, of the four bytes of a word.
#[kernel]
pub fn unpack_bytes<F: Real>(word: Int<F>) -> Vec4<F> {
    vec4(
        (word & 255).to_real(),
        (word >> 8 & 255).to_real(),
        (word >> 16 & 255).to_real(),
        (word >> 24 & 255).to_real(),
    )
}

/// The nearest half float, ties to even, for a value that is clamped to 0..=65504.
#[kernel(named, exact)]
pub fn round_to_half<F: Real>(value: F) -> F {
    let value = value.within(0.0, 65504.0);
    let bits = value.bits();
    let normal = ((bits + 0xFFF + (bits >> 13 & 1)) & !0x1FFF).as_real_bits();
    // Floats just above 0.5 are 2^-24 apart, as subnormal halves are.
    let subnormal = (value + 0.5) - 0.5;
    value.less(1.0 / 16384.0).select(subnormal, normal)
}

/// False colour for 0..=1, as display values: black, violet, red, yellow, white.
#[kernel(named)]
pub fn heat<F: Real>(t: F) -> Vec3<F> {
    let violet = (t * 2.4).at_most(F::from(1.2) - t * 2.0).saturate();
    vec3(t * 1.8, t * 2.2 - 1.0, violet + (t * 5.0 - 4.0).saturate()).map(|channel| channel.saturate())
}

/// Narkowicz 2016, "ACES Filmic Tone Mapping Curve". It is here because HDR-FLIP needs it too.
#[kernel(named)]
pub fn aces_narkowicz<F: Real>(x: F) -> F {
    (x * (x * 2.51 + 0.03) / (x * (x * 2.43 + 0.59) + 0.14)).saturate()
}

/// Reconstructs a unit normal's z from its x and y, and encodes it in 0..=1 as a texture does.
#[kernel]
pub fn normal_z<F: Real>(x: F, y: F) -> F {
    (x.squared().complement() - y.squared()).at_least(0.0).sqrt() * 0.5 + 0.5
}

/// A pixel of display values in 16 bits.
pub fn to_shorts(pixel: &[f32; 4]) -> [u16; 4] {
    pixel.map(|value| to_short(value).get() as u16)
}
