//! Random numbers from integer hashes, which every machine computes alike.

use lanes::prelude::*;

/// Mixes the bits of a number, so that each depends on all of them.
#[kernel(named)]
pub fn hash<F: Real>(number: Int<F>) -> Int<F> {
    let once = (number ^ (number >> 16 & 0xFFFF)) * 0x2C1B_3C6D;
    let twice = (once ^ (once >> 13 & 0x7_FFFF)) * 0x297A_2D39;
    twice ^ (twice >> 16 & 0xFFFF)
}

/// How many values [`dither`] has.
pub const DITHER_LEVELS: i32 = 64;

/// The 8x8 Bayer matrix. Any 8x8 window of pixels has each value once, and a smaller one has them evenly spread.
#[kernel]
pub fn dither<F: Real>(x: Int<F>, y: Int<F>) -> Int<F> {
    let [fine, middle, coarse]: [Int<F>; 3] = each(|bit| ((x ^ y) >> bit as u32 & 1) << 1 | y >> bit as u32 & 1);
    fine << 4 | middle << 2 | coarse
}

/// The index of a pixel's `ray` among all the rays of its 8x8 block. `order` is the pixel's [`dither`].
#[kernel]
pub fn index_in_block<F: Real>(ray: Int<Uniform<F>>, order: Int<F>) -> Int<F> {
    Int::splat(ray * DITHER_LEVELS) + order
}

/// An offset from a pixel's centre. Any four in a row are the samples of 4x MSAA.
#[kernel]
pub fn rotated_grid<F: Real>(index: Int<F>) -> Vec2<F> {
    vec2((index & 3).to_real(), (Int::from(2) - ((index & 1) << 1) + (index >> 1 & 1)).to_real())
        .map(|step| step * 0.25 - 0.375)
}

/// The golden-ratio sequence in 0..1, which spreads any run of indices evenly.
#[kernel]
pub fn golden_fraction<F: Real>(index: Int<F>) -> F {
    // 40,503 is 2^16 over the golden ratio.
    ((index * 40_503 + 9_001) & 0xFFFF).to_real() * (1.0 / 65_536.0)
}

/// A number in 0..1 that depends on `seed` and `index` alone.
#[kernel]
pub fn random<F: Real>(seed: Int<F>, index: Int<F>) -> F {
    (hash(hash(seed + 0x3C6E_F372) + index) >> 8 & 0xFF_FFFF).to_real() * (1.0 / 16_777_216.0)
}

/// Point `index` of a Hammersley set of `count` points in the unit square.
pub fn hammersley(index: u32, count: u32) -> [f32; 2] {
    [(index as f32 + 0.5) / count as f32, index.reverse_bits() as f32 / 4_294_967_296.0]
}
