//! Post-processing: bloom, users' effects, and the final composite.

pub mod bloom;
pub mod grading;
pub mod overlay;
pub mod present;
pub mod volume;

use lanes::prelude::*;

use crate::bindings::Bindings;
use crate::render_target::{Hdr, RenderTarget, bounded};
use crate::shading::display::to_hdr_format;

/// One run of a user's effect.
#[derive(Clone, Copy, Value)]
pub struct EffectPass<F: Real> {
    /// What it reads.
    pub source: RenderTarget<F>,
    /// The row of its parameters.
    pub parameters: Int<F>,
}

/// A pixel of the [`EffectPass`] at `row`, whose program has this index among the frame's.
#[kernel]
pub fn run_effect<F: Real>(
    bindings: &Bindings<'_, F::Memory>,
    program: usize,
    row: Int<Uniform<F>>,
    pixel: [Int<F>; 2],
) -> Vec4<F> {
    let pass: EffectPass<Uniform<F>> = bindings.records.get::<F, _>(row);
    let color = bindings.materials.programs[program].run(
        bindings.records.buffer,
        pass.parameters,
        &Hdr::open(&bindings.records, pass.source),
        pixel,
    );
    to_hdr_format(bindings, bounded(color))
}
