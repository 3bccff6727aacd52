//! A program as a flat list of instructions over registers.

use std::collections::HashMap;

use lanes::number::Word;

use crate::ir::{Cell, Code, Input, Statement, Value};
use crate::kernels::fetch::{FETCH_OPERANDS, Fetch};
use crate::kernels::operation::{MOST_OPERANDS, Operation};

/// The index of a register. Until registers are [allocated](super::allocate), each result and variable has its own.
pub type Register = u32;

#[derive(Debug)]
pub enum Instruction {
    Apply {
        operation: Operation,
        result: Register,
        operands: [Register; MOST_OPERANDS],
    },
    Copy {
        result: Register,
        source: Register,
    },
    Fetch(Box<FetchInstruction>),
    /// `first` is the first register of an array.
    Gather {
        result: Register,
        first: Register,
        index: Register,
    },
    Scatter {
        first: Register,
        index: Register,
        value: Register,
        mask: Register,
    },
    Log {
        index: Register,
        value: Register,
        mask: Register,
    },
    /// Goes to the instruction `target` if whether the mask has any lane is `if_any`.
    Jump {
        mask: Register,
        if_any: bool,
        target: u32,
    },
}

#[derive(Debug)]
pub struct FetchInstruction {
    pub fetch: Fetch,
    pub results: [Register; 4],
    pub operands: [Register; FETCH_OPERANDS],
}

impl Instruction {
    /// The registers that it reads, and those that it writes.
    pub fn registers(&mut self) -> [Vec<&mut Register>; 2] {
        match self {
            Self::Apply { result, operands, .. } => [operands.iter_mut().collect(), vec![result]],
            Self::Copy { result, source } => [vec![source], vec![result]],
            Self::Fetch(fetch) => [fetch.operands.iter_mut().collect(), fetch.results.iter_mut().collect()],
            Self::Gather { result, first, index } => [vec![first, index], vec![result]],
            Self::Scatter { first, index, value, mask } => [vec![first, index, value, mask], Vec::new()],
            Self::Log { index, value, mask } => [vec![index, value, mask], Vec::new()],
            Self::Jump { mask, .. } => [vec![mask], Vec::new()],
        }
    }
}

#[derive(Debug, Default)]
pub struct Bytecode {
    /// The prologue's, and then the body's.
    pub instructions: Vec<Instruction>,
    pub body_start: usize,
    pub constants: HashMap<Word, Register>,
    pub inputs: Vec<(Input, Register)>,
    pub outputs: Vec<Register>,
    /// The arrays come first, and are never moved.
    pub array_registers: usize,
    pub register_count: usize,
}

impl Bytecode {
    pub fn flattened(code: &Code) -> Self {
        let mut variables = vec![0; code.variables.len()];
        let mut count = 0;
        let mut array_registers = 0;
        for is_array in [true, false] {
            array_registers = count;
            for (first, length) in
                variables.iter_mut().zip(&code.variables).filter(|(_, length)| (**length > 1) == is_array)
            {
                *first = count as Register;
                count += length;
            }
        }
        let bytecode = Self { array_registers, register_count: count + code.result_count, ..Self::default() };
        let mut flattener = Flattener { bytecode, variables, first_result: count, exits: Vec::new() };
        flattener.block(&code.prologue);
        flattener.bytecode.body_start = flattener.bytecode.instructions.len();
        flattener.block(&code.body);
        let outputs = code.outputs.iter().map(|&output| flattener.register(output)).collect();
        Self { outputs, ..flattener.bytecode }
    }
}

struct Flattener {
    bytecode: Bytecode,
    /// The first register of each variable.
    variables: Vec<Register>,
    first_result: usize,
    /// The jumps out of the loop that is being flattened.
    exits: Vec<usize>,
}

impl Flattener {
    fn register(&mut self, value: Value) -> Register {
        let Bytecode { constants, register_count, .. } = &mut self.bytecode;
        match value {
            Value::Computed(result) => (self.first_result + result) as Register,
            Value::Constant(word) => *constants.entry(word).or_insert_with(|| {
                *register_count += 1;
                *register_count as Register - 1
            }),
        }
    }

    fn result(&mut self, result: usize) -> Register {
        self.register(Value::Computed(result))
    }

    fn block(&mut self, statements: &[Statement]) {
        statements.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &Statement) {
        let instruction = match *statement {
            Statement::Input { result, input } => {
                let register = self.result(result);
                return self.bytecode.inputs.push((input, register));
            }
            Statement::Apply { result, operation, operands } => Instruction::Apply {
                operation,
                result: self.result(result),
                operands: operands.map(|it| self.register(it)),
            },
            Statement::Fetch { result, fetch, operands } => {
                let results = std::array::from_fn(|word| self.result(result + word));
                Instruction::Fetch(Box::new(FetchInstruction {
                    fetch,
                    results,
                    operands: operands.map(|it| self.register(it)),
                }))
            }
            Statement::Get { result, cell } => self.get(result, cell),
            Statement::Set { cell, value, mask } => self.set(cell, value, mask),
            Statement::Log { index, value, mask } => {
                let [index, value, mask] = [index, value, mask].map(|operand| self.register(operand));
                Instruction::Log { index, value, mask }
            }
            Statement::When { mask, ref body } => {
                let skip = self.jump(mask, false);
                self.block(body);
                return self.land(skip, self.bytecode.instructions.len());
            }
            Statement::Loop(ref body) => return self.repeat(body),
            Statement::BreakUnless(mask) => {
                let exit = self.jump(mask, false);
                return self.exits.push(exit);
            }
            Statement::Neighbour { .. } => unreachable!("replication leaves none"),
        };
        self.bytecode.instructions.push(instruction);
    }

    fn get(&mut self, result: usize, cell: Cell) -> Instruction {
        let result = self.result(result);
        let first = self.variables[cell.variable];
        match cell.index {
            Value::Constant(index) => Instruction::Copy { result, source: first + index as Register },
            index => Instruction::Gather { result, first, index: self.register(index) },
        }
    }

    fn set(&mut self, cell: Cell, value: Value, mask: Value) -> Instruction {
        let first = self.variables[cell.variable];
        let value = self.register(value);
        let Value::Constant(index) = cell.index else {
            return Instruction::Scatter { first, index: self.register(cell.index), value, mask: self.register(mask) };
        };
        let result = first + index as Register;
        if mask == Value::TRUE {
            return Instruction::Copy { result, source: value };
        }
        Instruction::Apply { operation: Operation::Select, result, operands: [self.register(mask), value, result] }
    }

    fn repeat(&mut self, body: &[Statement]) {
        let outer = std::mem::take(&mut self.exits);
        let start = self.bytecode.instructions.len();
        let (mask, body) = match body {
            [rest @ .., Statement::BreakUnless(mask)] => (*mask, rest),
            _ => (Value::TRUE, body),
        };
        self.block(body);
        let again = self.jump(mask, true);
        self.land(again, start);
        std::mem::replace(&mut self.exits, outer).into_iter().for_each(|exit| self.land(exit, again + 1));
    }

    /// Adds a jump whose target is not yet known.
    fn jump(&mut self, mask: Value, if_any: bool) -> usize {
        let mask = self.register(mask);
        self.bytecode.instructions.push(Instruction::Jump { mask, if_any, target: 0 });
        self.bytecode.instructions.len() - 1
    }

    fn land(&mut self, jump: usize, place: usize) {
        if let Instruction::Jump { target, .. } = &mut self.bytecode.instructions[jump] {
            *target = place as u32;
        }
    }
}
