//! Computing each mip level of a float texture from the last: the backdrop's by blurring, and the Hi-Z pyramid's by
//! taking the farthest depth.

use lanes::elementary::divide;
use lanes::prelude::*;

use crate::records::Records;
use crate::texture::{MipLevel, Texture, sample_floats};

/// The most texels in one [`Downsample`], so that their indices stay within the range of [`divide`].
pub const DOWNSAMPLE_TEXELS: usize = 1 << 19;

/// A job that downsamples a range of scanlines into one mip level.
#[derive(Clone, Copy, Value)]
pub struct Downsample<F: Real> {
    /// The row of the [`Texture`].
    pub texture: Int<F>,
    /// The level that is read.
    pub source: Int<F>,
    /// The width and height of the level that is written.
    pub size: [Int<F>; 2],
    /// The first line.
    pub top: Int<F>,
    /// How many texels the lines have.
    pub count: Int<F>,
}

/// Writes texel `index` of the [`Downsample`] at `row`. Four bilinear taps weigh sixteen texels by 1, 3, 3, 1.
#[kernel]
pub fn downsample_color<F: Real>(
    records: &Records<'_, F::Memory>,
    row: Int<Uniform<F>>,
    target: Target<'_, F>,
    index: Int<F>,
) {
    let job: Downsample<Uniform<F>> = records.get::<F, _>(row);
    let (y, x) = divide(index, Int::splat(job.size[0]));
    let texel = Vec2::splat(vec2(job.size[0].to_real().inverse(), job.size[1].to_real().inverse()));
    let corner = vec2(x.to_real(), (y + Int::splat(job.top)).to_real());
    let mut sum = Vec4::all(0.0);
    for tap in [[0.125, 0.125], [0.875, 0.125], [0.125, 0.875], [0.875, 0.875]] {
        sum = sum + sample_floats(records, job.texture, Int::splat(job.source), (corner + tap.into()) * texel);
    }
    write(target, index.less(Int::splat(job.count)), index * 4, sum * F::from(0.25));
}

/// Writes texel `index` of a Hi-Z [`Downsample`]: the farthest of 2x2 depths.
#[kernel]
pub fn downsample_depth<F: Real>(
    records: &Records<'_, F::Memory>,
    row: Int<Uniform<F>>,
    target: Target<'_, F>,
    index: Int<F>,
) {
    let job: Downsample<Uniform<F>> = records.get::<F, _>(row);
    let texture: Texture<Uniform<F>> = records.get::<F, _>(job.texture);
    let source: MipLevel<F> = read(records.buffer, Int::splat(texture.levels + job.source));
    let (y, x) = divide(index, Int::splat(job.size[0]));
    let mut farthest = F::from(1.0);
    for corner in 0..4 {
        let column = (x * 2 + corner % 2).at_most(source.width - 1);
        let line = ((y + Int::splat(job.top)) * 2 + corner / 2).at_most(source.height - 1);
        let texel = source.first + line * source.width + column;
        farthest = farthest.at_most(read::<F, F>(open::<F>(records.rows, texture.image), texel));
    }
    write(target, index.less(Int::splat(job.count)), index * 4, farthest);
}
