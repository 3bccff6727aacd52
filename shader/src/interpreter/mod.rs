//! The CPU path's driver. Each instruction works on a whole batch of lanes, so that choosing it costs little.

mod allocate;
mod bytecode;
mod execute;
mod machine;

use bytemuck::{Pod, Zeroable};
use lanes::number::Word;

use crate::ir::Code;
pub(crate) use bytecode::Bytecode;
pub use machine::{Machine, Width};

/// The lanes of a batch.
pub const BATCH: usize = 64;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Batch([Word; BATCH]);

pub(crate) fn compile(code: &Code) -> Bytecode {
    let mut bytecode = allocate::allocate(Bytecode::flattened(code));
    bytecode.inputs.sort_by_key(|(input, _)| input.neighbour);
    bytecode
}
