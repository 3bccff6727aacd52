//! Post-processing: bloom, users' effects, and the final composite.

pub mod bloom;
pub mod grading;
pub mod present;
pub mod scene_textures;
pub mod volume;

use lanes::prelude::*;

use crate::bindings::Bindings;
use crate::render_target::{Hdr, RenderTarget, bounded};
use crate::shading::display::to_hdr_format;

/// One run of a user's effect.
#[derive(Clone, Copy, Value)]
pub struct EffectPass<F: Real> {
    /// Its [`EffectInputs`](crate::custom::EffectInputs).
    pub inputs: [RenderTarget<F>; 3],
    /// The row of its parameters.
    pub parameters: Int<F>,
}

/// A pixel of the [`EffectPass`] at `row`: one `pass` of the effect with this index among the frame's.
#[kernel]
pub fn run_effect<F: Real>(
    bindings: &Bindings<'_, F::Memory>,
    [effect, pass]: [usize; 2],
    row: Int<Uniform<F>>,
    pixel: [Int<F>; 2],
) -> Vec4<F> {
    let EffectPass { inputs, parameters } = bindings.records.get::<F, _>(row);
    let open = |index: usize| Hdr::open(&bindings.records, inputs[index]);
    let inputs = [&open(0), &open(1), &open(2)];
    let color = bindings.code.effects[effect].run(bindings.records.buffer, parameters, pass, inputs, pixel);
    to_hdr_format(bindings, bounded(color))
}
