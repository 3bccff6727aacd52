//! The GPU path's driver. It runs a program on symbols, which writes it as WGSL again: with its loops and branches, but
//! with the arithmetic, the functions and the sampler that the interpreter has.

use lanes::number::{Backend, Word};
use lanes::prelude::*;
use lanes::wgsl::statements::{Variable, break_unless, repeat_forever};
use lanes::wgsl::{Binding, Device, Sym};

use crate::binding::Resources;
use crate::invocation::Invocation;
use crate::ir::{Code, Statement, Value};
use crate::kernels::operation::{Once, Operation, Untyped};

/// A value in the type that it was computed in, so that the WGSL converts only where the shader does.
#[derive(Clone, Copy)]
enum Symbol {
    Constant(Word),
    Real(Sym),
    Int(Int<Sym>),
    Mask(Mask<Sym>),
}

impl Untyped<Sym> for Symbol {
    fn real(self) -> Sym {
        match self {
            Self::Constant(word) => f32::from_bits(word.cast_unsigned()).into(),
            Self::Real(real) => real,
            other => other.int().as_real_bits(),
        }
    }
    fn int(self) -> Int<Sym> {
        match self {
            Self::Constant(word) => word.into(),
            Self::Real(real) => real.bits(),
            Self::Int(int) => int,
            Self::Mask(mask) => mask.then_int(-1),
        }
    }
    fn mask(self) -> Mask<Sym> {
        match self {
            Self::Constant(word) => (word != 0).into(),
            Self::Mask(mask) => mask,
            other => other.int().less(0),
        }
    }
    fn of_real(value: Sym) -> Self {
        Self::Real(value)
    }
    fn of_int(value: Int<Sym>) -> Self {
        Self::Int(value)
    }
    fn of_mask(value: Mask<Sym>) -> Self {
        Self::Mask(value)
    }
}

struct Writer<'a, 'b> {
    resources: &'a Resources<'b, Device>,
    log: Binding,
    invocation: &'a Invocation<Sym>,
    results: Vec<Symbol>,
    variables: Vec<Variable>,
    /// The masks that hold wherever the statement being written is reached.
    holding: Vec<Value>,
}

/// Records a program, and returns its outputs.
pub fn write(
    code: &Code,
    resources: &Resources<'_, Device>,
    log: Binding,
    invocation: &Invocation<Sym>,
) -> Vec<Int<Sym>> {
    let mut writer = Writer {
        resources,
        log,
        invocation,
        results: vec![Symbol::Constant(0); code.result_count],
        variables: code.variables.iter().map(|&words| Variable::new(words)).collect(),
        holding: Vec::new(),
    };
    writer.block(&code.prologue);
    writer.block(&code.body);
    code.outputs.iter().map(|&output| writer.symbol(output).int()).collect()
}

impl Writer<'_, '_> {
    fn symbol(&self, value: Value) -> Symbol {
        match value {
            Value::Constant(word) => Symbol::Constant(word),
            Value::Computed(result) => self.results[result],
        }
    }

    fn mask(&self, value: Value) -> Mask<Sym> {
        if self.holding.contains(&value) { Mask::from(true) } else { self.symbol(value).mask() }
    }

    fn block(&mut self, statements: &[Statement]) {
        let held = self.holding.len();
        statements.iter().for_each(|statement| self.statement(statement));
        self.holding.truncate(held);
    }

    fn statement(&mut self, statement: &Statement) {
        match *statement {
            Statement::Input { result, input } => self.results[result] = Symbol::Int(self.invocation.input(input)),
            Statement::Apply { result, operation: Operation::Both, operands: [a, b, _] } => {
                self.results[result] = Symbol::Mask(self.mask(a) & self.mask(b));
            }
            Statement::Apply { result, operation, operands } => {
                self.results[result] = operation.run::<Sym, _>(Once(operands.map(|operand| self.symbol(operand))));
            }
            Statement::Fetch { result, fetch, operands } => {
                let words = fetch.run::<Sym>(
                    self.resources,
                    self.invocation.block,
                    operands.map(|operand| self.symbol(operand).int()),
                );
                self.results[result..result + 4].copy_from_slice(&words.map(Symbol::Int));
            }
            Statement::Get { result, cell } => {
                self.results[result] = Symbol::Int(self.variables[cell.variable].get(self.symbol(cell.index).int()));
            }
            Statement::Set { cell, value, mask } => {
                let variable = self.variables[cell.variable];
                let [index, value] = [cell.index, value].map(|operand| self.symbol(operand).int());
                variable.set(index, self.mask(mask).select(value, variable.get(index)));
            }
            Statement::Log { index, value, mask } => {
                Sym::store(self.log, self.mask(mask), self.symbol(index).int(), self.symbol(value).int());
            }
            Statement::When { mask, ref body } => when(self.mask(mask), (), || {
                self.holding.push(mask);
                self.block(body);
                self.holding.pop();
            }),
            Statement::Loop(ref body) => repeat_forever(|| self.block(body)),
            Statement::BreakUnless(mask) => {
                break_unless(self.mask(mask));
                self.holding.push(mask);
            }
            Statement::Neighbour { .. } => unreachable!("replication leaves none"),
        }
    }
}
