//! The interpreter's loop.

use lanes::number::{Host, Packet, Task, Word};
use lanes::prelude::*;

use super::bytecode::{FetchInstruction, Instruction, Register};
use super::{BATCH, Batch};
use crate::binding::Resources;
use crate::kernels::fetch::Fetch;
use crate::kernels::operation::{MOST_OPERANDS, Operands};

/// One run. It covers a batch, or else the first packet.
pub struct Execution<'a, 'b, const IS_BATCH: bool> {
    pub instructions: &'a [Instruction],
    pub start: usize,
    pub registers: &'a mut [Batch],
    pub log: &'a mut [Word],
    pub resources: &'a Resources<'b, Host>,
    pub block: Word,
}

impl<const IS_BATCH: bool> Task for Execution<'_, '_, IS_BATCH> {
    type Output = ();
    const IS_NESTED: bool = true;

    #[kernel]
    fn run<F: Packet>(mut self) {
        let lanes = if IS_BATCH { BATCH } else { F::LANES };
        let mut next = self.start;
        while let Some(instruction) = self.instructions.get(next) {
            next += 1;
            match *instruction {
                Instruction::Apply { operation, result, operands } => {
                    operation.run::<F, _>(Registers { registers: self.registers, result, operands, lanes });
                }
                Instruction::Copy { result, source } => {
                    let copy = Registers { registers: self.registers, result, operands: [source; 3], lanes };
                    Operands::<F>::apply(copy, |[word]| word);
                }
                Instruction::Jump { mask, if_any, target } => {
                    if has_any::<F>(&self.registers[mask as usize], lanes) == if_any {
                        next = target as usize;
                    }
                }
                Instruction::Fetch(ref fetch) => self.fetch::<F>(fetch, lanes),
                ref other => by_lane(other, self.registers, self.log, lanes),
            }
        }
    }
}

impl<const IS_BATCH: bool> Execution<'_, '_, IS_BATCH> {
    #[kernel]
    fn fetch<F: Packet>(&mut self, instruction: &FetchInstruction, lanes: usize) {
        let FetchInstruction { fetch, results, operands } = *instruction;
        let [rows, wanted] = [&self.registers[operands[0] as usize], &self.registers[operands[1] as usize]];
        if let Some(row) = if fetch == Fetch::Row { shared_word::<F>(rows, wanted, lanes) } else { None } {
            let words = F::row(self.resources.records, Int::from(self.block + row));
            for (word, result) in words.into_iter().zip(results) {
                let fill = Registers { registers: self.registers, result, operands: [result; 3], lanes };
                Operands::<F>::apply(fill, |[_]| word);
            }
            return;
        }
        for first in (0..lanes).step_by(F::LANES) {
            let operands = each(|index| F::load_ints(&self.registers[operands[index] as usize].0[first..]));
            let words = fetch.run::<F>(self.resources, self.block.into(), operands);
            for (word, result) in words.into_iter().zip(results) {
                F::store_ints(word, &mut self.registers[result as usize].0[first..]);
            }
        }
    }
}

struct Registers<'a> {
    registers: &'a mut [Batch],
    result: Register,
    operands: [Register; MOST_OPERANDS],
    lanes: usize,
}

impl<F: Packet> Operands<F> for Registers<'_> {
    type Word = Int<F>;
    type Output = ();

    #[kernel]
    fn apply<const N: usize>(self, formula: impl Fn([Int<F>; N]) -> Int<F>) {
        for packet in 0..self.lanes / F::LANES {
            let first = packet * F::LANES;
            let operands = each(|index| F::load_ints(&self.registers[self.operands[index] as usize].0[first..]));
            F::store_ints(formula(operands), &mut self.registers[self.result as usize].0[first..]);
        }
    }
}

#[kernel]
fn has_any<F: Packet>(mask: &Batch, lanes: usize) -> bool {
    let mut any = Int::<F>::from(0);
    for packet in 0..lanes / F::LANES {
        any = any | F::load_ints(&mask.0[packet * F::LANES..]);
    }
    F::any(any.less(0))
}

/// The word that all the wanted lanes hold, if they agree. A loop's counter usually does, though idle lanes lag.
#[kernel]
fn shared_word<F: Packet>(words: &Batch, wanted: &Batch, lanes: usize) -> Option<Word> {
    let candidate = words.0[wanted.0[..lanes].iter().position(|&mask| mask != 0).unwrap_or(0)];
    let mut differences = Int::<F>::from(0);
    for packet in 0..lanes / F::LANES {
        let first = packet * F::LANES;
        differences = differences | ((F::load_ints(&words.0[first..]) ^ candidate) & F::load_ints(&wanted.0[first..]));
    }
    (!F::any(!differences.equals(0))).then_some(candidate)
}

/// The instructions for which each lane has a place of its own.
#[inline(never)]
fn by_lane(instruction: &Instruction, registers: &mut [Batch], log: &mut [Word], lanes: usize) {
    for lane in 0..lanes {
        let word = |register: Register| registers[register as usize].0[lane];
        match *instruction {
            Instruction::Gather { result, first, index } => {
                registers[result as usize].0[lane] = word(first + word(index) as Register);
            }
            Instruction::Scatter { first, index, value, mask } if word(mask) != 0 => {
                let register = first + word(index) as Register;
                registers[register as usize].0[lane] = word(value);
            }
            Instruction::Log { index, value, mask } if word(mask) != 0 => log[word(index) as usize] = word(value),
            _ => {}
        }
    }
}
