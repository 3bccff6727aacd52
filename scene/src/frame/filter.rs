//! Passes that compute each pixel of a plane by itself.

use shared_math::post::{bloom, run_effect};
use shared_math::prelude::*;
use shared_math::records::Bindings;

/// Which kernel a filter runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FilterKind {
    /// [`bloom::halve`].
    Halve,
    /// [`bloom::spread`].
    Spread,
    /// [`bloom::merge`].
    Merge,
    /// The frame's program with this index.
    Effect(usize),
}

impl FilterKind {
    /// The stage that its time counts towards.
    pub fn stage(self) -> &'static str {
        match self {
            Self::Halve | Self::Spread | Self::Merge => "bloom",
            Self::Effect(_) => "effects",
        }
    }

    /// A pixel of the filter whose record is at `row`.
    #[kernel]
    pub fn run<F: Real>(self, bindings: &Bindings<'_, F::Memory>, row: Int<Uniform<F>>, pixel: [Int<F>; 2]) -> Vec4<F> {
        match self {
            Self::Halve => F::out_of_line(|| bloom::halve(bindings, row, pixel)),
            Self::Spread => bloom::spread(bindings, row, pixel),
            Self::Merge => bloom::merge(bindings, row, pixel),
            Self::Effect(program) => run_effect(bindings, program, row, pixel),
        }
    }
}

/// Fills one entry of the pool of rows, which it does not read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Filter {
    /// Its kernel.
    pub kind: FilterKind,
    /// The row of the record that the kernel takes.
    pub record: i32,
    /// The width and height of its plane.
    pub size: [u32; 2],
    /// That plane's handle.
    pub output: usize,
    /// The stage of a probe that it is, if any.
    pub name: Option<String>,
}
