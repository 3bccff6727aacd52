//! Emitting statements. On the way, constants are folded, equal operations shared, what does not change in a loop is
//! moved out of it, and a variable's value is reused where it is known.

use std::collections::HashMap;

use crate::ir::{Cell, Code, Input, Slot, Statement, Value};
use crate::kernels::fetch::{FETCH_OPERANDS, Fetch};
use crate::kernels::operation::{MOST_OPERANDS, Operation};

const PROLOGUE: usize = 0;

/// A statement without effects, less its result.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Pure {
    Input(Slot),
    Apply(Operation, [Value; MOST_OPERANDS]),
    Fetch(Fetch, [Value; FETCH_OPERANDS]),
    Neighbour(Value, usize),
}

/// A list of statements that is still open.
#[derive(Default)]
struct Region {
    statements: Vec<Statement>,
    is_loop: bool,
    /// Its entries in [`Builder::shared`].
    shared: Vec<Pure>,
}

/// A point to which the builder can go back.
#[derive(Clone, Copy)]
pub struct Mark {
    statements: usize,
    shared: usize,
    changes: usize,
}

pub struct Builder {
    /// The prologue, the body, and the regions inside that.
    regions: Vec<Region>,
    /// The region of each result.
    depths: Vec<usize>,
    shared: HashMap<Pure, usize>,
    variables: Vec<usize>,
    /// What cells hold in the active lanes.
    known: HashMap<Cell, Value>,
    /// Each change of `known`, with what was there before.
    changes: Vec<(Cell, Option<Value>)>,
    /// How many statements have been asked for.
    pub size: usize,
}

impl Builder {
    pub fn new() -> Self {
        Self {
            regions: vec![Region::default(), Region::default()],
            depths: Vec::new(),
            shared: HashMap::new(),
            variables: Vec::new(),
            known: HashMap::new(),
            changes: Vec::new(),
            size: 0,
        }
    }

    pub fn finish(mut self, outputs: Vec<Value>) -> Code {
        let [prologue, body] = [0, 1].map(|depth| std::mem::take(&mut self.regions[depth].statements));
        Code { prologue, body, outputs, variables: self.variables, result_count: self.depths.len() }
    }

    pub fn depth(&self) -> usize {
        self.regions.len() - 1
    }

    pub fn push(&mut self, statement: Statement) {
        self.size += 1;
        let depth = self.depth();
        self.regions[depth].statements.push(statement);
    }

    pub fn open(&mut self, is_loop: bool) {
        self.regions.push(Region { is_loop, ..Region::default() });
    }

    /// Ends the innermost region, whose results are then out of scope.
    pub fn close(&mut self, wrap: impl FnOnce(Vec<Statement>) -> Statement) {
        let Region { statements, shared, .. } = self.regions.pop().unwrap_or_default();
        shared.iter().for_each(|pure| _ = self.shared.remove(pure));
        self.push(wrap(statements));
    }

    pub fn mark(&self) -> Mark {
        let Region { statements, shared, .. } = &self.regions[self.depth()];
        Mark { statements: statements.len(), shared: shared.len(), changes: self.changes.len() }
    }

    /// Takes back what the current region has gained. What was hoisted out of it stays, unused.
    pub fn rewind(&mut self, mark: Mark) {
        let depth = self.depth();
        let region = &mut self.regions[depth];
        region.statements.truncate(mark.statements);
        region.shared.drain(mark.shared..).for_each(|pure| _ = self.shared.remove(&pure));
        for (cell, before) in self.changes.drain(mark.changes..).rev() {
            self.known.remove(&cell);
            self.known.extend(before.map(|value| (cell, value)));
        }
    }
}

/// Values.
impl Builder {
    pub fn input(&mut self, slot: Slot) -> Value {
        Value::Computed(self.define(Pure::Input(slot), PROLOGUE + 1))
    }

    pub fn apply<const N: usize>(&mut self, operation: Operation, given: [Value; N]) -> Value {
        self.apply_to(operation, &given)
    }

    pub fn apply_to(&mut self, operation: Operation, given: &[Value]) -> Value {
        let operands = std::array::from_fn(|index| given.get(index).copied().unwrap_or(Value::ZERO));
        simplified(operation, operands)
            .unwrap_or_else(|| Value::Computed(self.define(Pure::Apply(operation, operands), self.home(&operands))))
    }

    pub fn fetch(&mut self, fetch: Fetch, given: &[Value]) -> [Value; 4] {
        let operands = std::array::from_fn(|index| given.get(index).copied().unwrap_or(Value::ZERO));
        // Sampling costs too much to do it on the chance that it is needed.
        let depth = if fetch == Fetch::Row { self.home(&operands) } else { self.depth() };
        let first = self.define(Pure::Fetch(fetch, operands), depth);
        std::array::from_fn(|word| Value::Computed(first + word))
    }

    pub fn neighbour(&mut self, of: Value, neighbour: usize) -> Value {
        if self.is_uniform(of) {
            of
        } else {
            Value::Computed(self.define(Pure::Neighbour(of, neighbour), self.depth()))
        }
    }

    /// Whether it is the same for a whole draw.
    pub fn is_uniform(&self, value: Value) -> bool {
        self.depth_of(value) == PROLOGUE
    }

    fn depth_of(&self, value: Value) -> usize {
        if let Value::Computed(result) = value { self.depths[result] } else { PROLOGUE }
    }

    /// The region for an operation: the prologue if it can, or else outside every loop that its operands are outside of.
    fn home(&self, operands: &[Value]) -> usize {
        match operands.iter().map(|&operand| self.depth_of(operand)).max().unwrap_or(PROLOGUE) {
            PROLOGUE => PROLOGUE,
            least => (least..self.depth()).find(|depth| self.regions[depth + 1].is_loop).unwrap_or(self.depth()),
        }
    }

    fn define(&mut self, pure: Pure, depth: usize) -> usize {
        self.size += 1;
        if let Some(&result) = self.shared.get(&pure) {
            return result;
        }
        let result = self.depths.len();
        self.depths.resize(result + if matches!(pure, Pure::Fetch(..)) { 4 } else { 1 }, depth);
        self.shared.insert(pure, result);
        self.regions[depth].shared.push(pure);
        self.regions[depth].statements.push(match pure {
            Pure::Input(slot) => Statement::Input { result, input: Input { slot, neighbour: 0 } },
            Pure::Apply(operation, operands) => Statement::Apply { result, operation, operands },
            Pure::Fetch(fetch, operands) => Statement::Fetch { result, fetch, operands },
            Pure::Neighbour(of, neighbour) => Statement::Neighbour { result, of, neighbour },
        });
        result
    }
}

/// Variables.
impl Builder {
    /// A new variable, with these words in every lane.
    pub fn declare(&mut self, words: &[Value]) -> usize {
        let variable = self.variables.len();
        self.variables.push(words.len());
        for (index, &word) in words.iter().enumerate() {
            self.set(Cell { variable, index: Value::index(index) }, word, Value::TRUE);
        }
        variable
    }

    /// A variable that is never set again, and whose words are all uniform.
    pub fn declare_table(&mut self, words: &[Value]) -> usize {
        let variable = self.variables.len();
        self.variables.push(words.len());
        self.size += words.len();
        self.regions[PROLOGUE].statements.extend(words.iter().enumerate().map(|(index, &value)| Statement::Set {
            cell: Cell { variable, index: Value::index(index) },
            value,
            mask: Value::TRUE,
        }));
        variable
    }

    /// A new variable of one word.
    pub fn cell(&mut self, initial: Value) -> Cell {
        Cell { variable: self.declare(&[initial]), index: Value::ZERO }
    }

    /// What a cell holds in the active lanes.
    pub fn get(&mut self, cell: Cell) -> Value {
        self.known.get(&cell).copied().unwrap_or_else(|| {
            let value = self.load(cell);
            self.learn(cell, value);
            value
        })
    }

    /// What a cell holds in every lane.
    pub fn load(&mut self, cell: Cell) -> Value {
        let result = self.depths.len();
        self.depths.push(self.depth());
        self.push(Statement::Get { result, cell });
        Value::Computed(result)
    }

    /// Sets a cell in the lanes of `mask`, which must have all the active ones.
    pub fn set(&mut self, cell: Cell, value: Value, mask: Value) {
        self.push(Statement::Set { cell, value, mask });
        self.learn(cell, value);
    }

    fn learn(&mut self, cell: Cell, value: Value) {
        if matches!(cell.index, Value::Constant(_)) {
            self.changes.push((cell, self.known.insert(cell, value)));
        }
    }

    /// Forgets what a variable holds.
    pub fn forget(&mut self, variable: usize) {
        self.size += self.variables[variable] / 16;
        for cell in (0..self.variables[variable]).map(|index| Cell { variable, index: Value::index(index) }) {
            if let Some(before) = self.known.remove(&cell) {
                self.changes.push((cell, Some(before)));
            }
        }
    }

    /// Forgets what has been learnt since a mark, because other lanes now join the active ones.
    pub fn forget_since(&mut self, mark: Mark) {
        for (cell, _) in &self.changes[mark.changes..] {
            self.known.remove(cell);
        }
    }
}

/// The result of an operation, if that takes no statement.
fn simplified(operation: Operation, operands: [Value; MOST_OPERANDS]) -> Option<Value> {
    use Operation::*;
    use Value::Constant;
    Some(match (operation, operands) {
        (_, [Constant(a), Constant(b), Constant(c)]) => Constant(operation.evaluate([a, b, c])),
        (Select, [Value::TRUE, chosen, _] | [Value::FALSE, _, chosen]) => chosen,
        (Select, [_, yes, no]) if yes == no => yes,
        (Both, [Value::FALSE, ..] | [_, Value::FALSE, _]) | (Unless, [Value::FALSE, ..] | [_, Value::TRUE, _]) => {
            Value::FALSE
        }
        (Either, [Value::TRUE, ..] | [_, Value::TRUE, _]) => Value::TRUE,
        (Both, [Value::TRUE, other, _] | [other, Value::TRUE, _]) | (Unless, [other, Value::FALSE, _]) => other,
        (Either | IntAdd, [Value::ZERO, other, _] | [other, Value::ZERO, _]) => other,
        (IntMultiply, [other, Constant(1), _]) => other,
        _ => return None,
    })
}
