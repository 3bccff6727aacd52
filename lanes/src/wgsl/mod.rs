//! Turns kernels into WGSL by running them on symbols.
//!
//! [`record`] returns the text of every named kernel that was called. That text reaches memory through functions that
//! the caller supplies, so the caller decides what each binding really is. For a binding called `name`:
//!
//! | Kind | Functions |
//! |---|---|
//! | buffer | `name_word(i32) -> i32`, `name_row(i32) -> vec4<i32>` |
//! | pool | those of a buffer, and `name_start(handle: i32) -> i32`, which is added to each index |
//! | grid | `name_cell(x: i32, y: i32, layer: i32) -> f32` |
//! | target | `name_store(i32, i32)`, `name_load(i32) -> i32`, `name_add(i32, i32) -> i32` |
//!
//! Exact kernels, and all under exact [`Arithmetic`], also call `pin(f32) -> f32`, which must return its argument in a
//! way that no compiler can see through. Exact arithmetic reads three variables that must be as hidden: the integer
//! `opaque_zero`, and the floats `opaque_one` and `opaque_negative_zero`.

mod arithmetic;
mod emit;
mod ir;
mod names;
mod recorder;
mod rounding;
pub mod statements;
mod symbol;
mod types;

pub use recorder::Arithmetic;
pub use symbol::{Binding, Device, Sym};

/// Runs `calls`, and returns the named kernels that it called, as WGSL. The values of their arguments do not matter.
pub fn record(arithmetic: Arithmetic, calls: impl FnOnce()) -> String {
    recorder::reset(arithmetic);
    calls();
    recorder::with(|recorder| std::mem::take(&mut recorder.module))
}
