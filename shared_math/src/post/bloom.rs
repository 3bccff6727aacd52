//! Jimenez 2014, "Next Generation Post Processing in Call of Duty: Advanced Warfare": a mip chain that is downsampled
//! with 13 taps, then upsampled and summed. A Gaussian takes the place of its tent filter, whose
//! taps show when they are spread.
//!
//! Each level's grid is centred on the previous one's, at exactly twice its pitch. So even at odd sizes no light is
//! lost between levels, and a mirrored image has a mirrored bloom.

use std::f32::consts::LOG2_E;

use lanes::elementary::power_of_two;
use lanes::prelude::*;

use crate::records::Records;
use crate::render_target::{Hdr, RenderTarget, pixel_centre};

/// The most levels in the chain.
pub const LEVELS: usize = 6;

/// What [`downsample`] takes.
#[derive(Clone, Copy, Value)]
pub struct BloomDownsample<F: Real> {
    /// The level that is downsampled.
    pub source: RenderTarget<F>,
    /// The brightness from which light blooms; 0 keeps all light.
    pub threshold: F,
}

/// What [`blur`] takes.
#[derive(Clone, Copy, Value)]
pub struct BloomBlur<F: Real> {
    /// The level that is blurred.
    pub source: RenderTarget<F>,
    /// The Gaussian's standard deviation, in texels.
    pub deviation: F,
    /// From one tap to the next.
    pub step: [Int<F>; 2],
}

/// What [`upsample`] takes.
#[derive(Clone, Copy, Value)]
pub struct BloomUpsample<F: Real> {
    /// The level that is added to.
    pub source: RenderTarget<F>,
    /// The blurred sum of the coarser levels.
    pub lower: RenderTarget<F>,
}

/// The share of a pixel's light that blooms, by its brightest channel. A quadratic knee starts at half the threshold.
#[kernel(named)]
pub fn bright_share<F: Real>(brightness: F, threshold: F) -> F {
    let into_knee = (brightness - threshold * 0.5).within(0.0, threshold);
    let soft = into_knee * (into_knee * (threshold * 2.0).at_least(1e-30).inverse());
    soft.at_least(brightness - threshold) / brightness.at_least(1e-30)
}

/// The 13 taps are the mean of two separable filters. These are their weights at a distance in source texels.
#[kernel]
fn tap_weights<F: Real>(distance: F) -> Vec2<F> {
    let [near, middle, far]: [F; 3] = each(|tap| (F::from(tap as f32 + 1.5) - distance.abs()).saturate());
    vec2(middle * 0.25, (near + far) * 0.125)
}

/// A texel of the next coarser level.
#[kernel]
pub fn downsample<F: Real>(records: &Records<'_, F::Memory>, row: Int<Uniform<F>>, [x, y]: [Int<F>; 2]) -> Vec4<F> {
    let step: BloomDownsample<Uniform<F>> = records.get::<F, _>(row);
    let source = Hdr::<F>::open(records, step.source);
    let threshold = step.threshold;
    let odd: [Int<Uniform<F>>; 2] = each(|axis| step.source.size[axis] & 1);
    let left = x * 2 - Int::splat(odd[0] + 2);
    let top = y * 2 - Int::splat(odd[1] + 2);
    let across: [Vec2<Uniform<F>>; 7] = each(|tap| tap_weights(odd[0].to_real() * 0.5 + (2.5 - tap as f32)));
    let sum = repeat(odd[1] + 6, Vec3::all(0.0), |line, sum| {
        let down = tap_weights(odd[1].to_real() * 0.5 + 2.5 - line.to_real());
        let mut sum = when_uniform(odd[0].equals(1), sum, || {
            sum + bright_part(source.at(left + 6, top + Int::splat(line)).xyz(), threshold, across[6].dot(down))
        });
        for pair in [0, 2, 4] {
            let [first, second] = source.run(left + pair as i32, top + Int::splat(line));
            sum = sum + bright_part(first.xyz(), threshold, across[pair].dot(down));
            sum = sum + bright_part(second.xyz(), threshold, across[pair + 1].dot(down));
        }
        sum
    });
    (sum * F::from(0.5)).extend(0.0)
}

#[kernel]
fn bright_part<F: Real>(color: Vec3<F>, threshold: Uniform<F>, weight: Uniform<F>) -> Vec3<F> {
    let weight = F::splat(weight);
    color
        * when_uniform(threshold.greater(0.0), weight, || bright_share(color.greatest(), F::splat(threshold)) * weight)
}

/// A texel of the source, blurred along one axis. Blurring before upsampling is quicker, and gives the same result.
#[kernel]
pub fn blur<F: Real>(records: &Records<'_, F::Memory>, row: Int<Uniform<F>>, [x, y]: [Int<F>; 2]) -> Vec4<F> {
    let BloomBlur { source, deviation, step }: BloomBlur<Uniform<F>> = records.get::<F, _>(row);
    let source = Hdr::<F>::open(records, source);
    // Beyond this a tap is far below the glow of the next level.
    let reach = (deviation * 4.0).to_int();
    let (sum, total) = repeat(reach * 2 + 1, (Vec4::all(0.0), F::from(0.0)), |tap, (sum, total)| {
        let offset = tap - reach;
        let weight = F::splat(power_of_two((offset.to_real() / deviation).squared() * (-0.5 * LOG2_E)));
        let [texel] = source.run(x + Int::splat(offset * step[0]), y + Int::splat(offset * step[1]));
        (sum + texel * weight, total + weight)
    });
    sum * total.inverse()
}

/// Bilinearly upsamples `lower` at one pixel of the next finer level, which has this `size`.
#[kernel]
pub fn upsampled<F: Real>(lower: &Hdr<'_, F>, size: [Int<Uniform<F>>; 2], [x, y]: [Int<F>; 2]) -> Vec4<F> {
    let odd = vec2((size[0] & 1).to_real(), (size[1] & 1).to_real());
    lower.magnified((pixel_centre(x, y) + Vec2::splat(odd) * F::from(0.5)) * F::from(0.5))
}

/// A texel of the source, plus the upsampled coarser level.
#[kernel]
pub fn upsample<F: Real>(records: &Records<'_, F::Memory>, row: Int<Uniform<F>>, pixel: [Int<F>; 2]) -> Vec4<F> {
    let step: BloomUpsample<Uniform<F>> = records.get::<F, _>(row);
    Hdr::<F>::open(records, step.source).run::<1>(pixel[0], pixel[1])[0]
        + upsampled(&Hdr::open(records, step.lower), step.source.size, pixel)
}
