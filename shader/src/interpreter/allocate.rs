//! Register allocation by linear scan (Poletto and Sarkar 1999), so that a batch's registers stay in the first cache.

use std::ops::Range;

use super::bytecode::{Bytecode, Instruction, Register};

/// When a register is in use, by the indices of instructions.
#[derive(Clone, Default)]
struct Life {
    /// Each write, in order.
    writes: Vec<usize>,
    /// The last instruction that needs it.
    last: usize,
}

const FOREVER: usize = usize::MAX;

/// Lets registers whose lives do not overlap share one, and drops the copies that this makes needless.
pub fn allocate(mut code: Bytecode) -> Bytecode {
    let mut lives = lives(&mut code);
    let stands_for = read_in_place(&code, &mut lives);
    let mut allocator = Allocator { count: code.array_registers, free: Vec::new(), assigned: vec![None; lives.len()] };
    (0..code.array_registers).for_each(|register| allocator.assigned[register] = Some(register as Register));
    // These are written from outside, at times when the prologue's temporaries must not be in their way.
    let given = code.constants.values_mut().chain(code.inputs.iter_mut().map(|(_, register)| register));
    given.for_each(|register| *register = allocator.assign(*register));
    let mut deaths = vec![Vec::new(); code.instructions.len()];
    for (register, life) in lives.iter().enumerate().skip(code.array_registers) {
        deaths.get_mut(life.last).into_iter().for_each(|dying| dying.push(register));
    }
    for (index, instruction) in code.instructions.iter_mut().enumerate() {
        if index == code.body_start {
            allocator.free.clear();
        }
        let [reads, writes] = instruction.registers();
        for register in reads.into_iter().chain(writes) {
            *register = allocator.assign(stands_for[*register as usize]);
        }
        allocator.free.extend(deaths[index].iter().filter_map(|&register| allocator.assigned[register]));
    }
    code.outputs.iter_mut().for_each(|register| *register = allocator.assign(stands_for[*register as usize]));
    code.register_count = allocator.count;
    without_idle_copies(code)
}

struct Allocator {
    count: usize,
    /// The one that was used last is at the end.
    free: Vec<Register>,
    assigned: Vec<Option<Register>>,
}

impl Allocator {
    fn assign(&mut self, register: Register) -> Register {
        *self.assigned[register as usize].get_or_insert_with(|| {
            self.free.pop().unwrap_or_else(|| {
                self.count += 1;
                self.count as Register - 1
            })
        })
    }
}

fn lives(code: &mut Bytecode) -> Vec<Life> {
    let mut loops =
        Vec::from_iter(code.instructions.iter().enumerate().filter_map(|(index, instruction)| match instruction {
            Instruction::Jump { target, if_any: true, .. } => Some(*target as usize..index + 1),
            _ => None,
        }));
    loops.sort_by_key(|range| (std::cmp::Reverse(range.start), range.end));
    let mut open: Vec<Range<usize>> = Vec::new();
    let mut lives = vec![Life::default(); code.register_count];
    for (index, instruction) in code.instructions.iter_mut().enumerate() {
        open.retain(|range| range.contains(&index));
        open.extend(std::iter::from_fn(|| loops.pop_if(|range| range.start == index)));
        let [reads, writes] = instruction.registers();
        writes.iter().for_each(|register| lives[**register as usize].writes.push(index));
        for register in reads.into_iter().chain(writes) {
            let life = &mut lives[*register as usize];
            let born = life.writes.first().copied();
            // What comes from before a loop is needed in every round, and what comes from the prologue in every run.
            let until = match open.iter().find(|range| born.is_none_or(|born| born < range.start)) {
                _ if index >= code.body_start && born.is_some_and(|born| born < code.body_start) => FOREVER,
                Some(range) => range.end - 1,
                None => index,
            };
            life.last = life.last.max(until);
        }
    }
    let kept = code.constants.values().chain(&code.outputs).chain(code.inputs.iter().map(|(_, register)| register));
    kept.for_each(|&register| lives[register as usize].last = FOREVER);
    lives
}

/// For each register, the one that can take its place: a copy's source, if neither is written while the copy is needed.
fn read_in_place(code: &Bytecode, lives: &mut [Life]) -> Vec<Register> {
    let mut stands_for = Vec::from_iter(0..lives.len() as Register);
    for (index, instruction) in code.instructions.iter().enumerate() {
        let Instruction::Copy { result, source } = *instruction else { continue };
        let source = stands_for[source as usize];
        let [copy, original] = [result, source].map(|register| &lives[register as usize]);
        let next_write = original.writes.get(original.writes.partition_point(|&write| write <= index));
        let is_array = (result.min(source) as usize) < code.array_registers;
        if !is_array && copy.writes.len() == 1 && next_write.is_none_or(|&write| write >= copy.last) {
            lives[source as usize].last = original.last.max(copy.last);
            stands_for[result as usize] = source;
        }
    }
    stands_for
}

fn without_idle_copies(mut code: Bytecode) -> Bytecode {
    let is_idle =
        |instruction: &Instruction| matches!(instruction, Instruction::Copy { result, source } if result == source);
    let mut places = vec![0];
    for instruction in &code.instructions {
        places.push(places[places.len() - 1] + u32::from(!is_idle(instruction)));
    }
    code.instructions.retain(|instruction| !is_idle(instruction));
    for instruction in &mut code.instructions {
        if let Instruction::Jump { target, .. } = instruction {
            *target = places[*target as usize];
        }
    }
    Bytecode { body_start: places[code.body_start] as usize, ..code }
}
