//! A fragment: the samples of one triangle in one pixel.

use lanes::prelude::*;

use crate::geometry::raster::{SUBPIXELS, sample_offsets};

/// One triangle's samples in one pixel.
#[derive(Clone, Copy, Value)]
pub struct Fragment<F: Real> {
    /// The triangle.
    pub id: Int<F>,
    /// A bit for each sample.
    pub samples: Int<F>,
    /// The pixel's column.
    pub x: Int<F>,
    /// The pixel's row.
    pub y: Int<F>,
}

/// The mean position of some samples of the pixel (`x`, `y`), in subpixels. Unlike the pixel's centre it always lies
/// on the triangle that covers them.
#[kernel(exact)]
pub fn centroid<F: Real, const N: usize>(x: Int<F>, y: Int<F>, samples: Int<F>) -> Vec2<F> {
    let corner = vec2((x * SUBPIXELS).to_real(), (y * SUBPIXELS).to_real());
    if N == 1 {
        return corner + Vec2::all(SUBPIXELS as f32 / 2.0);
    }
    // The three sums stay below 256, so they share a word.
    let mut sums = Int::from(0);
    for (sample, &[across, down]) in sample_offsets(N).iter().enumerate() {
        sums = sums + samples.has(1 << sample).then_int(across | down << 8 | 1 << 16);
    }
    let count = (sums >> 16).at_least(1).to_real();
    corner + vec2((sums & 255).to_real(), (sums >> 8 & 255).to_real()) * lanes::elementary::reciprocal(count)
}
