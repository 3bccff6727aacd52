//! Elementary functions from addition and multiplication, because each platform's own differ.
//!
//! The polynomials are minimax fits. Each stated error includes `f32` rounding, and a test holds it.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_2, PI};

use crate::kernel;
use crate::number::{Int, Real};

/// Evaluates a polynomial whose coefficients start with the constant term.
#[kernel]
pub fn polynomial<F: Real, const N: usize>(x: F, coefficients: [f32; N]) -> F {
    let mut sum = F::from(coefficients[N - 1]);
    for step in 2..N + 1 {
        sum = sum * x + coefficients[N - step];
    }
    sum
}

/// 2^x, with x clamped to -126..=127. Relative error 2e-7; exact at whole numbers.
#[kernel(named)]
pub fn power_of_two<F: Real>(x: F) -> F {
    let x = x.within(-126.0, 127.0);
    let whole = x.floor();
    let fraction =
        polynomial(x - whole, [1.0, 0.693_151_3, 0.240_164_44, 0.055_799_913, 0.009_017_03, 0.001_867_130_5]);
    fraction * ((whole.to_int_unclamped() + 127) << 23).as_real_bits()
}

/// log2 x, with x raised to the smallest normal number. Error 2e-7 plus the rounding of the result.
#[kernel(named)]
pub fn binary_log<F: Real>(x: F) -> F {
    let bits = x.at_least(f32::MIN_POSITIVE).bits();
    // Splitting at √½ centres the mantissa on 1, where the result must be small.
    let exponent = (bits - FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let t = (bits - (exponent << 23)).as_real_bits() - 1.0;
    #[allow(clippy::approx_constant, reason = "a fitted coefficient")]
    let fit = [
        1.442_694_8,
        -0.721_357_17,
        0.480_939_45,
        -0.360_087_22,
        0.286_707_43,
        -0.250_069_05,
        0.236_890_47,
        -0.145_744_52,
    ];
    t * polynomial(t, fit) + exponent.to_real()
}

/// x^y for positive y; 0 where x is not positive. Relative error 2e-6 for x in 1e-4..=1 and y up to 1.
#[kernel]
pub fn power<F: Real>(x: F, y: impl Into<F>) -> F {
    x.greater(0.0).then_real(power_of_two(binary_log(x) * y.into()))
}

/// The sine of an angle in turns, which can be reduced without error. Error 3e-7.
#[kernel(named)]
pub fn sine_of_turns<F: Real>(turns: F) -> F {
    let centred = turns - (turns + 0.5).floor();
    let folded = centred.at_most(F::from(0.5) - centred).at_least(F::from(-0.5) - centred);
    #[allow(clippy::approx_constant, reason = "a fitted coefficient")]
    let fit = [6.283_185, -41.341_656, 81.601_006, -76.549_78, 39.536_705];
    folded * polynomial(folded.squared(), fit)
}

/// The cosine of an angle in turns, for angles within one turn. Error 6e-7.
#[kernel]
pub fn cosine_of_turns<F: Real>(turns: F) -> F {
    sine_of_turns(turns + 0.25)
}

/// atan2(y, x) in radians; 0 at the origin. Error 4e-7.
#[kernel(named)]
pub fn arctangent<F: Real>(y: F, x: F) -> F {
    let across = y.abs();
    let along = x.abs();
    let t = across.at_most(along) / across.at_least(along).at_least(1e-30);
    let fit = [
        0.999_999_34,
        -0.333_298_6,
        0.199_465_66,
        -0.139_086_29,
        0.096_421_96,
        -0.055_912_3,
        0.021_862_939,
        -0.004_054_561_7,
    ];
    let angle = t * polynomial(t.squared(), fit);
    let angle = across.greater(along).select(F::from(FRAC_PI_2) - angle, angle);
    let angle = x.less(0.0).select(F::from(PI) - angle, angle);
    y.less(0.0).select(-angle, angle)
}

/// 1 / x with the same bits on every GPU, for x clamped to 1e-30..=1e30. Relative error 2e-7.
#[kernel(named, exact)]
pub fn reciprocal<F: Real>(x: F) -> F {
    let x = x.within(1e-30, 1e30);
    // Negating the exponent guesses within 5.1%, and each Newton step squares that error.
    let mut estimate = (Int::from(0x7EF3_11C7) - x.bits()).as_real_bits();
    for _ in 0..3 {
        estimate = estimate + estimate * (x * estimate).complement();
    }
    estimate
}

/// 1 / √x with the same bits on every GPU, for x clamped to 1e-30..=1e30. Relative error 3e-7.
#[kernel(named, exact)]
pub fn inverse_root<F: Real>(x: F) -> F {
    let x = x.within(1e-30, 1e30);
    // Halving and negating the exponent guesses within 3.5%.
    let mut estimate = (Int::from(0x5F37_5A86) - (x.bits() >> 1)).as_real_bits();
    for _ in 0..3 {
        estimate = estimate + estimate * ((x * estimate * estimate).complement() * 0.5);
    }
    estimate
}

/// Hermite's curve from 0 to 1, for `t` clamped to 0..=1.
#[kernel]
pub fn smoothstep<F: Real>(t: F) -> F {
    let t = t.saturate();
    t.squared() * (F::from(3.0) - t * 2.0)
}

/// The quotient and the remainder, for numbers from 0 to 2^19. Up to 2^22 it holds on the CPU alone.
#[kernel]
pub fn divide<F: Real>(number: Int<F>, divisor: Int<F>) -> (Int<F>, Int<F>) {
    let quotient = ((number.to_real() + 0.5) / divisor.to_real()).to_int();
    (quotient, number - quotient * divisor)
}

/// The bits in reverse order.
#[kernel(named)]
pub fn reversed_bits<F: Real>(bits: Int<F>) -> Int<F> {
    let mut swapped = bits;
    for (width, lower) in [(1, 0x5555_5555), (2, 0x3333_3333), (4, 0x0F0F_0F0F), (8, 0x00FF_00FF), (16, 0xFFFF)] {
        swapped = (swapped >> width & lower) | (swapped & lower) << width;
    }
    swapped
}
