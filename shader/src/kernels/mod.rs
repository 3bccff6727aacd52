//! The meaning of every operation of a program, as kernels that both paths run.

pub mod elementary;
pub mod fetch;
mod integer;
pub mod operation;
pub mod texture;
