//! WGSL's functions of integers. An `Int` holds a `u32` as its bits.

use lanes::prelude::*;

#[kernel]
pub fn magnitude<F: Real>(number: Int<F>) -> Int<F> {
    number.at_least(Int::from(0) - number)
}

/// Rounds toward zero. As in WGSL, a divisor of 0 gives the dividend, and so does an overflow.
#[kernel(named)]
pub fn signed_quotient<F: Real>(dividend: Int<F>, divisor: Int<F>) -> Int<F> {
    let quotient = magnitude(dividend).unsigned_quotient(magnitude(divisor));
    (dividend ^ divisor).less(0).select(Int::from(0) - quotient, quotient)
}

/// What is left of `dividend`; 0 for a divisor of 0.
#[kernel]
pub fn remainder<F: Real>(dividend: Int<F>, divisor: Int<F>, quotient: Int<F>) -> Int<F> {
    (!divisor.equals(0)).then_int(dividend - quotient * divisor)
}

#[kernel]
pub fn unsigned_minimum<F: Real>(a: Int<F>, b: Int<F>) -> Int<F> {
    a.unsigned_less(b).select(a, b)
}

/// Shifts zeros in, by a count modulo 32.
#[kernel]
pub fn unsigned_shift<F: Real>(bits: Int<F>, count: Int<F>) -> Int<F> {
    let copies_of_sign = (bits & i32::MIN).shifted_right(count) << 1;
    bits.shifted_right(count) ^ copies_of_sign
}

/// Sums pairs of bits, then nibbles, then bytes.
#[kernel(named)]
pub fn count_ones<F: Real>(bits: Int<F>) -> Int<F> {
    let pairs = bits - (bits >> 1 & 0x5555_5555);
    let nibbles = (pairs & 0x3333_3333) + (pairs >> 2 & 0x3333_3333);
    (((nibbles + (nibbles >> 4)) & 0x0F0F_0F0F) * 0x0101_0101) >> 24
}

#[kernel(named)]
pub fn leading_zeros<F: Real>(bits: Int<F>) -> Int<F> {
    let mut smeared = bits;
    for step in [1, 2, 4, 8, 16] {
        smeared = smeared | smeared >> step;
    }
    count_ones(smeared ^ -1)
}

#[kernel(named)]
pub fn trailing_zeros<F: Real>(bits: Int<F>) -> Int<F> {
    count_ones((bits - 1) & (bits ^ -1))
}

/// How many of `count` bits from `offset` lie in the word.
#[kernel]
fn field_width<F: Real>(offset: Int<F>, count: Int<F>) -> Int<F> {
    unsigned_minimum(count, Int::from(32) - unsigned_minimum(offset, 32.into()))
}

/// Ones in the field of `count` bits from `offset`.
#[kernel(named)]
pub fn field_mask<F: Real>(offset: Int<F>, count: Int<F>) -> Int<F> {
    let width = field_width(offset, count);
    width.greater(0).then_int(unsigned_shift(Int::from(-1), Int::from(32) - width).shifted_left(offset))
}

/// The field of `count` bits from `offset`, with its sign extended.
#[kernel(named)]
pub fn signed_field<F: Real>(bits: Int<F>, offset: Int<F>, count: Int<F>) -> Int<F> {
    let unused = Int::from(32) - field_width(offset, count);
    unused.less(32).then_int(bits.shifted_left(unused - offset).shifted_right(unused))
}
