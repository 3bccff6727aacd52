//! Low-discrepancy points: Burley 2020, "Practical Hash-based Owen Scrambling".
//!
//! Every pair of dimensions takes the first two of Sobol's sequence, shuffled and scrambled by hashes of its own. That
//! needs no table, and any number of samples is a prefix of any greater one.

use lanes::elementary::reversed_bits;
use lanes::prelude::*;

use crate::noise::hash;

/// Point `index` of the sequence that `seed` chooses, in the unit square.
#[kernel(stage)]
pub fn scrambled_sobol<F: Real>(seed: Int<F>, index: Int<F>) -> Vec2<F> {
    let seeds: [Int<F>; 3] = each(|which| hash(seed + 0x3C6E_F372_i32.wrapping_mul(which as i32 + 1)));
    // From here on the bits are in reverse, the most significant lowest.
    let first = reversed_bits(permuted(reversed_bits(index), seeds[0]));
    let mut second = first;
    // The second dimension's matrix is Pascal's triangle modulo 2.
    for (width, lower) in [(1, 0x5555_5555), (2, 0x3333_3333), (4, 0x0F0F_0F0F), (8, 0x00FF_00FF), (16, 0xFFFF)] {
        second = second ^ (second >> width & lower);
    }
    vec2(fraction(permuted(first, seeds[1])), fraction(permuted(second, seeds[2])))
}

/// Laine and Karras 2011, "Stratified Sampling for Stochastic Transparency": each bit flips by a hash of those below it.
#[kernel]
fn permuted<F: Real>(bits: Int<F>, seed: Int<F>) -> Int<F> {
    let mut bits = bits + seed;
    for even in [0x6C50_B47C_u32, 0xB82F_1E52, 0xC7AF_E638, 0x8D22_F6E6] {
        bits = bits ^ (bits * even.cast_signed());
    }
    bits
}

#[kernel]
fn fraction<F: Real>(reversed: Int<F>) -> F {
    (reversed_bits(reversed) >> 8 & 0xFF_FFFF).to_real() * (1.0 / 16_777_216.0)
}
