//! The registers in which one thread runs one program.

use std::sync::Arc;

use bytemuck::Zeroable;
use lanes::number::{Host, Packet, SimdLevel, Word};
use lanes::prelude::*;

use super::execute::Execution;
use super::{BATCH, Batch, Bytecode};
use crate::binding::Resources;
use crate::invocation::{Invocation, Lanes, Output};

/// How many lanes a [`Machine`] runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    /// Those of one packet.
    Packet,
    /// [`BATCH`] of them.
    Batch,
}

/// One thread's registers for one program. Its resources must not change between runs.
pub struct Machine {
    code: Arc<Bytecode>,
    level: SimdLevel,
    width: Width,
    registers: Vec<Batch>,
    /// The block for which the prologue has run.
    prepared: Option<Word>,
    /// What a traced program writes to.
    pub(crate) log: Vec<Word>,
}

impl Machine {
    pub(crate) fn new(code: Arc<Bytecode>, level: SimdLevel, width: Width) -> Self {
        let mut registers = vec![Batch::zeroed(); code.register_count];
        code.constants.iter().for_each(|(&word, &register)| registers[register as usize] = Batch([word; BATCH]));
        Self { code, level, width, registers, prepared: None, log: Vec::new() }
    }

    /// Sets the inputs of the packet that starts at the lane `first`. `prepare(neighbour)` is called once for each pixel
    /// of the quad that is needed, and `word(prepared, index)` gives a word of the function's parameters there.
    #[kernel]
    pub fn feed<F: Packet, T>(
        &mut self,
        first: usize,
        lanes: Lanes<F>,
        mut prepare: impl FnMut(usize) -> T,
        mut word: impl FnMut(&T, usize) -> Int<F>,
    ) {
        for inputs in self.code.inputs.chunk_by(|a, b| a.0.neighbour == b.0.neighbour) {
            let prepared = prepare(inputs[0].0.neighbour);
            for &(input, register) in inputs {
                let value = lanes.input(input, |index| word(&prepared, index));
                F::store_ints(value, &mut self.registers[register as usize].0[first..]);
            }
        }
    }

    /// An output of the packet that starts at the lane `first`, once the program has run.
    #[kernel]
    pub fn output<F: Packet>(&self, first: usize, output: Output) -> Int<F> {
        let register = self.code.outputs[output.index(self.code.outputs.len())];
        F::load_ints(&self.registers[register as usize].0[first..])
    }

    /// Runs one packet of invocations, and gives them their outputs.
    #[kernel]
    pub(crate) fn call<F: Packet>(&mut self, resources: &Resources<'_, Host>, invocation: &mut Invocation<F>) {
        for &(input, register) in &self.code.inputs {
            F::store_ints(invocation.input(input), &mut self.registers[register as usize].0);
        }
        self.run(resources, invocation.block.get());
        invocation.outputs = Vec::with_capacity(self.code.outputs.len());
        for index in 0..self.code.outputs.len() {
            invocation.outputs.push(self.output(0, Output::Word(index)));
        }
    }

    /// Runs the program, with the block of bindings that starts at this row.
    pub fn run(&mut self, resources: &Resources<'_, Host>, block: Word) {
        let start = if self.prepared.replace(block) == Some(block) { self.code.body_start } else { 0 };
        let instructions = &self.code.instructions;
        let Self { registers, log, .. } = self;
        match self.width {
            Width::Packet => {
                self.level.run(Execution::<false> { instructions, start, registers, log, resources, block })
            }
            Width::Batch => self.level.run(Execution::<true> { instructions, start, registers, log, resources, block }),
        }
    }
}
