//! The output merger: the depth test, blending, and rounding to a target's format.

use lanes::color::{round_to_half, srgb_decode_byte, srgb_encode, to_byte};
use lanes::prelude::*;
use shader::{Output, from_half, from_unorm8, is_nan, to_half};

use super::pipeline::{Blend, ColorTarget, Format, Pipeline};
use super::{Attachment, RenderPass};
use crate::records::Records;
use crate::render_target::{bounded, floats};

/// What a pass's targets hold at one packet of pixels.
pub trait Stored<F: Real> {
    /// The words of one target. A depth is the first.
    fn get(&self, attachment: usize) -> [Int<F>; 4];
    /// Replaces those in the lanes of `mask`.
    fn set(&mut self, attachment: usize, mask: Mask<F>, words: [Int<F>; 4]);
}

/// What a target holds at a pixel before the [`RenderPass`] at `row` draws.
#[kernel]
pub fn initial<F: Real>(
    records: &Records<'_, F::Memory>,
    row: Int<Uniform<F>>,
    attachment: usize,
    [x, y]: [Int<F>; 2],
) -> [Int<F>; 4] {
    let pass: RenderPass<Uniform<F>> = records.get::<F, _>(row);
    let start: Attachment<Uniform<F>> =
        records.get::<F, _>(row + (RenderPass::<F>::ROWS + attachment as i32 * Attachment::<F>::ROWS));
    when_uniform(start.is_loaded, each(|channel| Int::splat(start.clear[channel])), || {
        F::row(open::<F>(records.rows, start.earlier), y * Int::splat(pass.size[0]) + x)
    })
}

impl Pipeline {
    /// Whether a fragment may still pass the depth test, before its shader has run.
    #[kernel]
    pub fn passes_early_test<F: Real>(&self, stored: &impl Stored<F>, depth: F) -> Mask<F> {
        if self.fragment.depth.is_some() { Mask::from(true) } else { self.passes_depth_test(stored, depth) }
    }

    #[kernel]
    fn passes_depth_test<F: Real>(&self, stored: &impl Stored<F>, depth: F) -> Mask<F> {
        let Some(test) = self.depth else { return Mask::from(true) };
        test.compare.passes(depth, stored.get(self.targets.len())[0].as_real_bits())
    }

    /// Stores the shaded fragments of the `active` lanes. `output` gives the shader's outputs.
    #[kernel]
    pub fn merge<F: Real>(
        &self,
        stored: &mut impl Stored<F>,
        active: Mask<F>,
        depth: F,
        output: impl Fn(Output) -> Int<F> + Copy,
    ) {
        let active = active & self.passes_early_test(stored, depth);
        let mut is_kept = active & output(Output::IsDiscarded).equals(0);
        if let Some(word) = self.fragment.sample_mask {
            is_kept = is_kept & output(Output::Word(word)).has(1);
        }
        let mut depth = depth;
        if let Some(word) = self.fragment.depth {
            depth = output(Output::Word(word)).as_real_bits().saturate();
            is_kept = is_kept & self.passes_depth_test(stored, depth);
        }
        if self.depth.is_some_and(|test| test.writes) {
            stored.set(self.targets.len(), is_kept, [depth.bits(), 0.into(), 0.into(), F::from(1.0).bits()]);
        }
        for (index, target) in self.targets.iter().enumerate() {
            let mut words = target.source(output);
            if !target.format.is_integer() {
                let source = floats(words);
                let color =
                    target.format.rounded(self.blend.blended(target.format, source, || floats(stored.get(index))));
                words = each(|channel| color.to_array()[channel].bits());
            }
            stored.set(index, is_kept, words);
        }
    }
}

impl ColorTarget {
    #[kernel]
    fn source<F: Real>(&self, output: impl Fn(Output) -> Int<F>) -> [Int<F>; 4] {
        let one = if self.format.is_integer() { Int::from(1) } else { F::from(1.0).bits() };
        each(|channel| match self.words.clone().nth(channel) {
            Some(word) => output(Output::Word(word)),
            None if channel == 3 => one,
            None => Int::from(0),
        })
    }
}

impl Blend {
    #[kernel]
    fn blended<F: Real>(self, format: Format, source: Vec4<F>, destination: impl FnOnce() -> Vec4<F>) -> Vec4<F> {
        if self == Self::Replace {
            return source;
        }
        let is_unorm = matches!(format, Format::Rgba8Unorm | Format::Rgba8UnormSrgb);
        let source = if is_unorm { source.map(|channel| channel.saturate()) } else { source };
        let weighted = if self == Self::Alpha { (source.xyz() * source.w).extend(source.w) } else { source };
        weighted + destination() * if self == Self::Add { F::from(1.0) } else { source.w.complement() }
    }
}

impl Format {
    /// The nearest colour that it can hold. In bytes a NaN becomes 0, and in floats one NaN stands for all.
    #[kernel]
    pub fn rounded<F: Real>(self, color: Vec4<F>) -> Vec4<F> {
        match self {
            Self::Rgba8Unorm => color.map(|channel| from_unorm8(to_byte(channel).to_real())),
            Self::Rgba8UnormSrgb => {
                let light =
                    color.xyz().map(|channel| srgb_decode_byte(to_byte(srgb_encode(channel.saturate())).to_real()));
                light.extend(from_unorm8(to_byte(color.w).to_real()))
            }
            Self::Rgba16Float => color.map(|channel| from_half(to_half(channel))),
            Self::Light { is_half: true } => bounded(color).map(|channel| round_to_half(channel)),
            Self::Light { is_half: false } => bounded(color),
            _ => color.map(|channel| is_nan(channel).select(F::from(f32::NAN), channel)),
        }
    }
}
