//! Transfer functions and storage formats of colour.

use crate::elementary::{polynomial, power};
use crate::prelude::*;

/// Added before each rounding, in steps, so that values such as 0.5 do not sit on a step, where paths could disagree.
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

/// A quicker [`srgb_decode`] for a byte's value, 0..=255. Error 0.014 of a level.
#[kernel(named)]
pub fn srgb_decode_byte<F: Real>(byte: F) -> F {
    const FIT: [f32; 6] = {
        let mut fit = [0.000_923_35, 0.032_558_48, 0.521_167, 0.660_657_1, -0.297_822_1, 0.082_516_64];
        let (mut degree, mut scale) = (1, 1.0);
        while degree < fit.len() {
            scale /= 255.0;
            fit[degree] = (fit[degree] as f64 * scale) as f32;
            degree += 1;
        }
        fit
    };
    byte.less(10.5).select(byte * (1.0 / (255.0 * 12.92)), polynomial(byte, FIT))
}

/// The nearest of 256 levels.
#[kernel]
pub fn to_byte<F: Real>(value: F) -> Int<F> {
    (value.saturate() * 255.0 + (0.5 + NUDGE)).to_int()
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
