//! The operands that operations are tried on, as bits.

use crate::number::Word;

/// A list of pairs of operands, each of which is computed from its index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operands {
    /// Every pair of some hard numbers with either sign, and then random pairs, up to this many in all.
    Mixed(u64),
    /// Every float, as the first operand.
    EveryFloat,
}

#[rustfmt::skip]
const HARD: [u32; 50] = [
    // Zero, subnormals, and the smallest normal numbers.
    0x0000_0000, 0x0000_0001, 0x0000_0003, 0x0040_0000, 0x007F_FFFF,
    0x0080_0000, 0x0080_0001, 0x00FF_FFFF, 0x0100_0000, 0x0100_0001,
    // Numbers whose squares underflow or overflow.
    0x1F80_0000, 0x2000_0000, 0x5F80_0000,
    // Ties of a sum with 1, and their neighbours.
    0x3300_0000, 0x3380_0000, 0x3380_0001, 0x33C0_0000,
    // Ties and ends of the conversions to half floats, bytes and integers.
    0x3880_0000, 0x3B00_8081, 0x3F80_0800, 0x3F80_1000, 0x477F_E000, 0x4AFF_FFFF, 0x4B80_0000, 0x4E80_0000, 0x4F00_0000,
    // A third, and the numbers around 0.5, 1 and 2.
    0x3EAA_AAAB, 0x3EFF_FFFF, 0x3F00_0000, 0x3F7F_FFFF, 0x3F80_0000, 0x3F80_0001,
    0x3FC0_0000, 0x4000_0000, 0x4020_0000, 0x4040_0000,
    // With 1, the dividends and divisors that refining by `fma` could get wrong.
    0x3FD5_5553, 0x3FE6_6662, 0x3FED_B6D5, 0x3FFF_FFF9, 0x3FFF_FFFB, 0x3FFF_FFFD, 0x3FFF_FFFF,
    // The largest numbers, infinity and NaN.
    0x7E80_0000, 0x7F00_0000, 0x7F7F_FFFE, 0x7F7F_FFFF, 0x7F80_0000, 0x7FC0_0000, 0x7FFF_FFFF,
];

impl Operands {
    /// How many pairs there are.
    pub fn count(self) -> u64 {
        if let Self::Mixed(count) = self { count } else { 1 << 32 }
    }

    /// Fills `pairs`, starting with the one at index `first`.
    pub fn fill(self, first: u64, pairs: &mut [[Word; 2]]) {
        for (index, pair) in (first..).zip(pairs) {
            *pair = if self == Self::EveryFloat { [index as u32, 0] } else { mixed(index) }.map(u32::cast_signed);
        }
    }
}

fn mixed(index: u64) -> [u32; 2] {
    const SIGNED: u64 = 2 * HARD.len() as u64;
    if index < SIGNED * SIGNED {
        return [index / SIGNED, index % SIGNED].map(|choice| HARD[choice as usize / 2] | (choice as u32) << 31);
    }
    let random = split_mix(index);
    let any = [random as u32, (random >> 32) as u32];
    // Two arbitrary floats are too far apart for their sum to round, so most pairs lie between 2^-7 and 2^9.
    if index.is_multiple_of(4) { any } else { any.map(|bits| (bits & 0x87FF_FFFF) + 0x3C00_0000) }
}

/// Steele, Lea and Flood 2014, "Fast Splittable Pseudorandom Number Generators".
fn split_mix(index: u64) -> u64 {
    let state = index.wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let once = (state ^ state >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let twice = (once ^ once >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    twice ^ twice >> 31
}
