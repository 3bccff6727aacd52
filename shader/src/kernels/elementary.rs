//! WGSL's functions of floats. Unlike those of [`lanes::elementary`], on which they stand, they give NaN and infinity
//! where WGSL does, since a user wants to find those.

use std::f32::consts::{LN_2, LOG2_E, TAU};

use lanes::color::round_to_half;
use lanes::elementary::{arctangent, binary_log, power_of_two, sine_of_turns};
use lanes::prelude::*;

const SIGN: i32 = i32::MIN;
const EXPONENT: i32 = 0x7F80_0000;
/// From here on, every float is a whole number.
const WHOLE: f32 = (1 << 23) as f32;

/// By the bits, because a shader compiler may assume that `x == x`.
#[kernel]
pub fn is_nan<F: Real>(x: F) -> Mask<F> {
    (x.bits() & !SIGN).greater(EXPONENT)
}

#[kernel]
pub fn is_infinite<F: Real>(x: F) -> Mask<F> {
    (x.bits() & !SIGN).equals(EXPONENT)
}

#[kernel]
fn nan_where<F: Real>(is_undefined: Mask<F>, result: F) -> F {
    is_undefined.select(F::from(f32::NAN), result)
}

/// `magnitude`, which is not negative, with the sign of `x`.
#[kernel]
fn with_sign_of<F: Real>(x: F, magnitude: F) -> F {
    (magnitude.bits() | (x.bits() & SIGN)).as_real_bits()
}

/// A NaN gives way to the other operand.
#[kernel]
pub fn minimum<F: Real>(a: F, b: F) -> F {
    is_nan(b).select(a, a.at_most(b))
}

#[kernel]
pub fn maximum<F: Real>(a: F, b: F) -> F {
    is_nan(b).select(a, a.at_least(b))
}

#[kernel]
pub fn truncated<F: Real>(x: F) -> F {
    with_sign_of(x, x.abs().floor())
}

/// Ties go to the even neighbour.
#[kernel(named, exact)]
pub fn rounded<F: Real>(x: F) -> F {
    x.abs().less(WHOLE).select(with_sign_of(x, (x.abs() + WHOLE) - WHOLE), x)
}

#[kernel]
pub fn sign<F: Real>(x: F) -> F {
    x.greater(0.0).then_real(1.0) - x.less(0.0).then_real(1.0)
}

/// Rounds toward zero and saturates; NaN becomes 0.
#[kernel(named)]
pub fn to_signed<F: Real>(x: F) -> Int<F> {
    (!is_nan(x)).then_int(x.to_int_within(i32::MIN as f32, (i32::MAX - 127) as f32))
}

/// Rounds toward zero and saturates; NaN becomes 0.
#[kernel(named)]
pub fn to_unsigned<F: Real>(x: F) -> Int<F> {
    const TOP_BIT: f32 = (1_u32 << 31) as f32;
    let is_large = x.greater_eq(TOP_BIT);
    let rest = is_large.select((x - TOP_BIT).at_most(TOP_BIT - 256.0), x);
    rest.to_int_within(0.0, TOP_BIT - 128.0) | is_large.then_int(SIGN)
}

/// Both halves convert exactly, so only their sum rounds.
#[kernel]
pub fn from_unsigned<F: Real>(number: Int<F>) -> F {
    (number >> 16 & 0xFFFF).to_real() * 65536.0 + (number & 0xFFFF).to_real()
}

#[kernel(named)]
pub fn binary_exponential<F: Real>(x: F) -> F {
    // `power_of_two` ends at 127.
    let is_large = x.greater(127.0);
    let result = power_of_two(x - is_large.then_real(1.0)) * is_large.select(F::from(2.0), F::from(1.0));
    nan_where(is_nan(x), (!x.less(-126.0)).then_real(result))
}

/// A subnormal counts as 0, as it does on most GPUs.
#[kernel(named)]
pub fn binary_logarithm<F: Real>(x: F) -> F {
    let result = is_infinite(x).select(x, binary_log(x));
    let result = x.less(f32::MIN_POSITIVE).select(F::from(f32::NEG_INFINITY), result);
    nan_where(is_nan(x) | x.less_eq(-f32::MIN_POSITIVE), result)
}

#[kernel]
pub fn exponential<F: Real>(x: F) -> F {
    binary_exponential(x * LOG2_E)
}

#[kernel]
pub fn logarithm<F: Real>(x: F) -> F {
    binary_logarithm(x) * LN_2
}

/// NaN for a negative `x`. Zero to the power of zero is 1.
#[kernel(named)]
pub fn raised<F: Real>(x: F, y: F) -> F {
    let is_trivial = y.abs().less_eq(0.0) & x.greater_eq(0.0);
    is_trivial.select(F::from(1.0), binary_exponential(binary_logarithm(x) * y))
}

/// Radians as turns, less whole ones: Cody and Waite 1980. The first two parts of 2π have 8 and 11 bits, so up to
/// 2^13 turns their products are exact.
#[kernel(exact)]
fn turns<F: Real>(radians: F) -> F {
    let whole = (radians * (1.0 / TAU) + 0.5).floor();
    (radians - whole * 6.281_25 - whole * 1.935_005_2e-3 - whole * 3.019_916e-7) * (1.0 / TAU)
}

#[kernel(named)]
pub fn sine<F: Real>(radians: F) -> F {
    nan_where(!is_finite(radians), sine_of_turns(turns(radians)).within(-1.0, 1.0))
}

#[kernel(named)]
pub fn cosine<F: Real>(radians: F) -> F {
    let turns = turns(radians).abs();
    // The polynomial need not peak at exactly 1, and an angle of 0 must rotate nothing.
    let result = turns.less(3e-5).select(F::from(1.0), sine_of_turns(F::from(0.25) - turns).within(-1.0, 1.0));
    nan_where(!is_finite(radians), result)
}

#[kernel]
fn is_finite<F: Real>(x: F) -> Mask<F> {
    (x.bits() & EXPONENT).less(EXPONENT)
}

/// 0 at the origin.
#[kernel(named)]
pub fn angle_of<F: Real>(y: F, x: F) -> F {
    nan_where(is_nan(y) | is_nan(x), arctangent(y, x))
}

/// The cosine of the angle whose sine is `x`, and the reverse.
#[kernel]
pub fn other_leg<F: Real>(x: F) -> F {
    (x.complement() * (x + 1.0)).sqrt()
}

#[kernel(named)]
pub fn hyperbolic_sine<F: Real>(x: F) -> F {
    (exponential(x) - exponential(-x)) * 0.5
}

#[kernel(named)]
pub fn hyperbolic_cosine<F: Real>(x: F) -> F {
    (exponential(x) + exponential(-x)) * 0.5
}

#[kernel(named)]
pub fn hyperbolic_tangent<F: Real>(x: F) -> F {
    let decay = exponential(x.abs() * -2.0);
    with_sign_of(x, (decay.complement() / (decay + 1.0)).abs())
}

#[kernel(named)]
pub fn area_sine<F: Real>(x: F) -> F {
    with_sign_of(x, logarithm(x.abs() + (x.squared() + 1.0).sqrt()).abs())
}

#[kernel(named)]
pub fn area_cosine<F: Real>(x: F) -> F {
    nan_where(x.less(1.0), logarithm(x + (x.squared() - 1.0).sqrt()))
}

#[kernel(named)]
pub fn area_tangent<F: Real>(x: F) -> F {
    logarithm((x + 1.0) / x.complement()) * 0.5
}

/// `x` times 2 to the `exponent`, in three steps so that each factor is a normal number.
#[kernel(named)]
pub fn scaled<F: Real>(x: F, exponent: Int<F>) -> F {
    let exponent = exponent.within(-300, 300);
    let third = (exponent * 85) >> 8;
    let [step, rest]: [F; 2] = each(|which| (([third, exponent - third - third][which] + 127) << 23).as_real_bits());
    x * step * step * rest
}

/// The exponent that leaves a fraction from 0.5 up to 1; 0 for zero, a subnormal, and what is not finite.
#[kernel(named)]
pub fn exponent_of<F: Real>(x: F) -> Int<F> {
    let biased = (x.bits() & EXPONENT) >> 23;
    (biased.greater(0) & biased.less(255)).then_int(biased - 126)
}

/// The bits of the nearest half float, ties to even. Past its range that is infinity.
#[kernel(named, exact)]
pub fn to_half<F: Real>(x: F) -> Int<F> {
    let nearest = round_to_half(x.abs());
    let normal = (nearest.bits() >> 13) - ((127 - 15) << 10);
    let finite = nearest.less(1.0 / 16384.0).select((nearest * 16_777_216.0).to_int(), normal);
    let magnitude = x.abs().greater_eq(65520.0).select(Int::from(0x7C00), finite);
    is_nan(x).select(Int::from(0x7E00), magnitude | (x.bits() >> 16 & 0x8000))
}

/// The half float in the low 16 bits.
#[kernel(named, exact)]
pub fn from_half<F: Real>(bits: Int<F>) -> F {
    let magnitude = bits & 0x7FFF;
    let bias = magnitude.less(0x7C00).select(Int::from((127 - 15) << 23), Int::from((255 - 31) << 23));
    let subnormal = magnitude.to_real() * (1.0 / 16_777_216.0);
    let magnitude = magnitude.less(0x400).select(subnormal.bits(), (magnitude << 13) + bias);
    (magnitude | (bits & 0x8000) << 16).as_real_bits()
}

/// A byte's value over 255, rounded as a division would round it.
#[kernel(exact)]
pub fn from_unorm8<F: Real>(byte: F) -> F {
    const HIGH: f32 = 257.0 / 65536.0;
    byte * HIGH + byte * ((1.0 / 255.0 - HIGH as f64) as f32)
}
