//! The correctly rounded quotient and square root, from a GPU's estimates.
//!
//! WGSL lets those be a few units in the last place off. Either can be mended by a binary search among its
//! neighbours, on the sign of an integer remainder. That is small, so the low 32 bits of the 48-bit products suffice.

use crate::kernel;
use crate::number::{Int, Mask, Real, either};

const SIGN: i32 = i32::MIN;
const MAGNITUDE: i32 = i32::MAX;
const FRACTION: i32 = 0x7F_FFFF;
/// The leading bit of a significand, and also the bits of the smallest normal number.
const LEADING: i32 = 0x80_0000;
const ONE: i32 = 0x3F80_0000;
const INFINITY: i32 = 0x7F80_0000;

/// Whether no step of [`refined_quotient`] can overflow, or lose bits to underflow.
#[kernel]
pub fn is_moderate<F: Real>(a: F, b: F) -> Mask<F> {
    let is_within = |x: F| x.abs().greater(1e-18) & x.abs().less(1e18);
    is_within(b) & (is_within(a) | a.abs().less_eq(0.0))
}

/// The quick way, for a driver whose `fma` rounds once: Markstein 1990, "Computation of Elementary Functions on the IBM
/// RISC System/6000 Processor". `inverse` is an estimate of 1 / b.
///
/// An exhaustive search finds four pairs of significands that an estimate up to 3 units off can get wrong. All four
/// divisors are among the seven greatest. The conformance test has those pairs.
#[kernel]
pub fn refined_quotient<F: Real>(a: F, b: F, inverse: F, fma: impl Fn(F, F, F) -> F) -> F {
    let inverse = fma(fma(-b, inverse, F::from(1.0)), inverse, inverse);
    let estimate = a * inverse;
    let refined = |quotient: F| fma(fma(-b, quotient, a), inverse, quotient);
    // Only the estimate keeps the sign of a zero.
    (refined(refined(estimate)).bits() | (estimate.bits() & SIGN)).as_real_bits()
}

/// `divide` may be off by 3 units in the last place. It alone decides where an operand or the result is not normal.
#[kernel]
pub fn mended_quotient<F: Real<Uniform = F>>(a: F, b: F, divide: impl Fn(F, F) -> F + Copy) -> F {
    let a_bits = a.bits() & MAGNITUDE;
    let b_bits = b.bits() & MAGNITUDE;
    // Where a has the smaller significand, the subtraction borrows from the exponent, just as the quotient does.
    let exponent = ((a_bits - b_bits) >> 23) + 127;
    let mend = || {
        let dividend = significand(a_bits);
        let divisor = significand(b_bits);
        let is_below_one = dividend.less(divisor);
        let estimate = divide((dividend | ONE).as_real_bits(), (divisor | ONE).as_real_bits()).bits();
        let estimate = estimate - is_below_one.select(Int::from(ONE - 2 * LEADING), Int::from(ONE - LEADING));
        // q is right or too small while (q - 1/2) divisor < dividend. No quotient of normal numbers is a tie.
        let bound = is_below_one.select(dividend << 25, dividend << 24) + divisor;
        let twice_divisor = divisor << 1;
        let quotient = search(estimate, |q| (q * twice_divisor - bound).less(0));
        let magnitude = exponent.less(255).select(((exponent - 1) << 23) + quotient, Int::from(INFINITY));
        (magnitude | ((a.bits() ^ b.bits()) & SIGN)).as_real_bits()
    };
    let unmended = || {
        // A driver may multiply by the reciprocal, which for the largest divisors is flushed to 0.
        let scale = (b.abs().greater(8e37) & !a.abs().less(1.0)).select(F::from(0.25), F::from(1.0));
        divide(a * scale, b * scale)
    };
    either::<F, F>(is_normal(a_bits) & is_normal(b_bits) & exponent.greater(0), mend, unmended)
}

/// `estimate` may be off by 3 units in the last place. It alone decides unless `x` is normal and positive.
#[kernel]
pub fn mended_root<F: Real>(x: F, estimate: F) -> F {
    let bits = x.bits();
    // The result's bits, less its significand.
    let offset = (((bits >> 1) + (ONE >> 1)) & INFINITY) - LEADING;
    let square = bits.has(LEADING).select(significand(bits) << 23, significand(bits) << 24);
    // q is right or too small while (q - 1/2)² < square, which for integers is q (q - 1) < square.
    let mended = search(estimate.bits() - offset, |q| (q * (q - 1) - square).less(0));
    is_normal(bits).select((offset + mended).as_real_bits(), estimate)
}

/// The greatest significand that `is_reached`, from 3 below the estimate to 4 above it.
#[kernel]
fn search<F: Real>(estimate: Int<F>, is_reached: impl Fn(Int<F>) -> Mask<F>) -> Int<F> {
    // An estimate below the result's power of two counts in half units, and so may seem twice as far off.
    let mut found = estimate.at_least(LEADING) - 3;
    for step in [4, 2, 1] {
        found = is_reached(found + step).select(found + step, found);
    }
    found
}

#[kernel]
fn significand<F: Real>(bits: Int<F>) -> Int<F> {
    bits & FRACTION | LEADING
}

/// False for a negative number.
#[kernel]
fn is_normal<F: Real>(bits: Int<F>) -> Mask<F> {
    bits.greater_eq(LEADING) & bits.less(INFINITY)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// A driver whose normal results are off by so many units of the right one's last place.
    fn off_by(error: i32, right: f32) -> f32 {
        let unit = right.abs().next_up() - right.abs();
        if right.is_normal() { right + error as f32 * unit } else { right }
    }

    /// Any normal number, often with a significand at the very edge of its range.
    fn normal() -> impl Strategy<Value = f32> {
        let fraction = prop_oneof![0..4_u32, 0x7F_FFFC..0x80_0000_u32, 0..0x80_0000_u32];
        (1..255_u32, fraction).prop_map(|(exponent, fraction)| f32::from_bits(exponent << 23 | fraction))
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 100_000, failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_quotient_is_mended(a in normal(), b in normal(), error in -3..=3) {
            let error = if a / b > f32::MIN_POSITIVE { error } else { 0 };
            prop_assert_eq!(mended_quotient(-a, b, |a, b| off_by(error, a / b)), -a / b);
        }

        #[test]
        #[allow(clippy::disallowed_methods, reason = "it stands in for a GPU's `fma`")]
        fn a_quotient_is_refined(a in normal(), b in normal(), error in -3..=3) {
            let [a, b] = [a, b].map(|x| f32::from_bits(x.to_bits() & 0x0FFF_FFFF | 0x3000_0000));
            prop_assert!(is_moderate(a, b).get());
            let is_critical = b.to_bits() & 0x7F_FFFF >= 0x7F_FFF9;
            let error = if is_critical { 0 } else { error };
            for a in [a, 0.0, -0.0] {
                prop_assert_eq!(refined_quotient(a, -b, off_by(error, -1.0 / b), f32::mul_add).to_bits(), (a / -b).to_bits());
            }
        }

        #[test]
        fn a_root_is_mended(x in normal(), error in -3..=3) {
            prop_assert_eq!(mended_root(x, off_by(error, x.sqrt())), x.sqrt());
        }
    }
}
