//! The number interface that kernels are written against, and the arithmetic that all of them share.
//!
//! A kernel is generic over [`Real`](number::Real). With `f32` it is the reference, with a SIMD packet it is the CPU
//! path, and with a [symbol](wgsl::Sym) it records itself as WGSL. This crate knows nothing of rendering.

// Lets the macros name this crate the way that other crates do.
extern crate self as lanes;

pub mod color;
pub mod conformance;
pub mod elementary;
pub mod number;
pub mod prelude;
pub mod vector;
pub mod wgsl;

pub use kernel_macros::{Value, kernel};
