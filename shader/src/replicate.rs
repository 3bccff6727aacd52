//! Derivatives, and the removal of what no output needs.
//!
//! No lane looks at another. An invocation that needs a value of a neighbouring pixel computes that value itself, from
//! the neighbour's inputs. This pass finds for which pixels of the quad each statement is needed, and writes it once for
//! each: for most that is the pixel's own alone, and for dead code none. So a derivative has one value on every machine,
//! even in a branch that the neighbour does not take, and a batch may hold any pixels.

use std::collections::HashMap;

use crate::ir::{Cell, Code, Input, Statement, Value};
use crate::kernels::fetch::Fetch;
use crate::kernels::operation::Operation;

/// A set of the quad's pixels: bit `n` is [neighbour](Input::neighbour) `n`.
type Pixels = u8;
const OWN: Pixels = 1;
/// Testing whether to skip this many cheap statements costs as much as running them.
const SHORTEST_BRANCH: usize = 6;
/// A chain of variables in a loop takes one round of the search for each. After so many, all variables count as needed.
const EXACT_ROUNDS: usize = 32;

fn members(pixels: Pixels) -> impl Iterator<Item = usize> {
    (0..4).filter(move |pixel| pixels >> pixel & 1 == 1)
}

/// Rewrites a program without [`Statement::Neighbour`]. Each variable that is never indexed becomes single words.
pub fn replicate(code: &Code) -> Code {
    let mut needs = Needs {
        results: vec![0; code.result_count],
        cells: HashMap::new(),
        is_indexed: vec![false; code.variables.len()],
        has_grown: true,
    };
    needs.find_indexed(&code.body);
    code.outputs.iter().for_each(|&output| needs.require(output, OWN));
    // A loop carries needs from its start to its end, against the direction of the search.
    for round in 0.. {
        if !std::mem::take(&mut needs.has_grown) {
            break;
        }
        if round >= EXACT_ROUNDS {
            let any = needs.cells.values().fold(0, |any, pixels| any | pixels);
            needs.cells.values_mut().for_each(|pixels| *pixels = any);
        }
        needs.search(&code.body);
    }
    needs.search(&code.prologue);
    let mut copier = Copier {
        lengths: &code.variables,
        needs: &needs,
        copies: vec![[Value::ZERO; 4]; code.result_count],
        cells: HashMap::new(),
        variables: Vec::new(),
        result_count: 0,
        is_prologue: true,
    };
    let prologue = copier.block(&code.prologue);
    copier.is_prologue = false;
    let body = copier.block(&code.body);
    let outputs = code.outputs.iter().map(|&output| copier.copy_of(output, 0)).collect();
    Code { prologue, body, outputs, variables: copier.variables, result_count: copier.result_count }
}

/// For which pixels each result and each cell is needed.
struct Needs {
    results: Vec<Pixels>,
    cells: HashMap<Cell, Pixels>,
    /// For each variable, whether any index into it is computed.
    is_indexed: Vec<bool>,
    has_grown: bool,
}

impl Needs {
    fn find_indexed(&mut self, statements: &[Statement]) {
        for statement in statements {
            match statement {
                Statement::Get { cell, .. } | Statement::Set { cell, .. } => {
                    self.is_indexed[cell.variable] |= matches!(cell.index, Value::Computed(_));
                }
                Statement::When { body, .. } | Statement::Loop(body) => self.find_indexed(body),
                _ => {}
            }
        }
    }

    /// The cell, or the first of its variable if that must be kept whole.
    fn unit(&self, cell: Cell) -> Cell {
        if self.is_indexed[cell.variable] { Cell { index: Value::ZERO, ..cell } } else { cell }
    }

    fn require(&mut self, value: Value, pixels: Pixels) {
        if let Value::Computed(result) = value {
            self.results[result] |= pixels;
        }
    }

    /// For which pixels a statement that has no body is needed.
    fn of(&self, statement: &Statement) -> Pixels {
        match *statement {
            Statement::Fetch { result, .. } => self.results[result..result + 4].iter().fold(0, |any, next| any | next),
            Statement::Input { result, .. }
            | Statement::Apply { result, .. }
            | Statement::Neighbour { result, .. }
            | Statement::Get { result, .. } => self.results[result],
            Statement::Set { cell, .. } => self.cells.get(&self.unit(cell)).copied().unwrap_or(0),
            Statement::Log { .. } => OWN,
            Statement::When { .. } | Statement::Loop(_) | Statement::BreakUnless(_) => 0,
        }
    }

    /// The pixels for which some statements store anything.
    fn stores(&self, statements: &[Statement]) -> Pixels {
        statements.iter().fold(0, |any, statement| match statement {
            Statement::When { body, .. } | Statement::Loop(body) => any | self.stores(body),
            Statement::Set { .. } | Statement::Log { .. } => any | self.of(statement),
            _ => any,
        })
    }

    fn search(&mut self, statements: &[Statement]) {
        let stored = self.stores(statements);
        for statement in statements.iter().rev() {
            let pixels = self.of(statement);
            let operands: &[Value] = match statement {
                Statement::Input { .. } => &[],
                Statement::Apply { operands, .. } => operands,
                Statement::Fetch { operands, .. } => operands,
                Statement::Set { cell, value, mask } => &[cell.index, *value, *mask],
                Statement::Log { index, value, mask } => &[*index, *value, *mask],
                Statement::Get { cell, .. } => {
                    let needed = self.cells.entry(self.unit(*cell)).or_default();
                    self.has_grown |= pixels & !*needed != 0;
                    *needed |= pixels;
                    &[cell.index]
                }
                Statement::Neighbour { of, neighbour, .. } => {
                    members(pixels).for_each(|pixel| self.require(*of, 1 << (pixel ^ neighbour)));
                    continue;
                }
                Statement::When { mask, body } => {
                    self.search(body);
                    self.require(*mask, self.stores(body));
                    continue;
                }
                Statement::Loop(body) => {
                    self.search(body);
                    continue;
                }
                Statement::BreakUnless(mask) => {
                    self.require(*mask, stored);
                    continue;
                }
            };
            operands.iter().for_each(|&operand| self.require(operand, pixels));
        }
    }
}

struct Copier<'a> {
    lengths: &'a [usize],
    needs: &'a Needs,
    /// What each old result is now, for each pixel.
    copies: Vec<[Value; 4]>,
    /// The new variable of each [unit](Needs::unit) and pixel.
    cells: HashMap<(Cell, usize), usize>,
    variables: Vec<usize>,
    result_count: usize,
    /// The prologue is the same for all pixels, so one copy of its results serves them all.
    is_prologue: bool,
}

impl Copier<'_> {
    fn block(&mut self, statements: &[Statement]) -> Vec<Statement> {
        let stored = self.needs.stores(statements);
        let mut copied = Vec::new();
        for statement in statements {
            match statement {
                Statement::When { mask, body } => {
                    let pixels = self.needs.stores(body);
                    let body = self.block(body);
                    if body.len() < SHORTEST_BRANCH && body.iter().all(is_cheap) {
                        copied.extend(body);
                    } else {
                        let mask = self.any(*mask, pixels, &mut copied);
                        copied.push(Statement::When { mask, body });
                    }
                }
                Statement::Loop(body) => {
                    copied.extend((self.needs.stores(body) != 0).then(|| Statement::Loop(self.block(body))))
                }
                Statement::BreakUnless(mask) => {
                    let mask = self.any(*mask, stored, &mut copied);
                    copied.push(Statement::BreakUnless(mask));
                }
                _ => {
                    let pixels = self.needs.of(statement);
                    let is_shared = self.is_prologue && !matches!(statement, Statement::Set { .. });
                    let pixels = if is_shared { pixels.min(OWN) } else { pixels };
                    copied.extend(members(pixels).filter_map(|pixel| self.copy(statement, pixel, pixels)));
                }
            }
        }
        copied
    }

    /// The lanes in which a mask holds for any of some pixels.
    fn any(&mut self, mask: Value, pixels: Pixels, copied: &mut Vec<Statement>) -> Value {
        let masks = Vec::from_iter(members(pixels).map(|pixel| self.copy_of(mask, pixel)));
        let either = |a, b| {
            copied.push(Statement::Apply {
                result: self.result_count,
                operation: Operation::Either,
                operands: [a, b, Value::ZERO],
            });
            self.result_count += 1;
            Value::Computed(self.result_count - 1)
        };
        masks.into_iter().reduce(either).unwrap_or(Value::FALSE)
    }

    /// A statement for one of the `pixels` that need it.
    fn copy(&mut self, statement: &Statement, pixel: usize, pixels: Pixels) -> Option<Statement> {
        Some(match *statement {
            Statement::Input { result, input } => {
                Statement::Input { result: self.define(result, 1, pixel), input: Input { neighbour: pixel, ..input } }
            }
            Statement::Apply { result, operation, operands } => {
                let operands = operands.map(|operand| self.copy_of(operand, pixel));
                Statement::Apply { result: self.define(result, 1, pixel), operation, operands }
            }
            Statement::Fetch { result, fetch, operands } => {
                let mut operands = operands.map(|operand| self.copy_of(operand, pixel));
                if fetch == Fetch::Row && pixels != OWN {
                    // A pixel that is idle may still be the neighbour of one that is not.
                    operands[1] = Value::TRUE;
                }
                Statement::Fetch { result: self.define(result, 4, pixel), fetch, operands }
            }
            Statement::Get { result, cell } => {
                Statement::Get { cell: self.cell(cell, pixel), result: self.define(result, 1, pixel) }
            }
            Statement::Set { cell, value, mask } => Statement::Set {
                cell: self.cell(cell, pixel),
                value: self.copy_of(value, pixel),
                mask: self.copy_of(mask, pixel),
            },
            Statement::Log { index, value, mask } => {
                let [index, value, mask] = [index, value, mask].map(|operand| self.copy_of(operand, pixel));
                Statement::Log { index, value, mask }
            }
            Statement::Neighbour { result, of, neighbour } => {
                self.copies[result][pixel] = self.copy_of(of, pixel ^ neighbour);
                return None;
            }
            Statement::When { .. } | Statement::Loop(_) | Statement::BreakUnless(_) => return None,
        })
    }

    /// Gives `count` old results new numbers for a pixel, and returns the first.
    fn define(&mut self, result: usize, count: usize, pixel: usize) -> usize {
        let first = self.result_count;
        let pixels = if self.is_prologue { 0..4 } else { pixel..pixel + 1 };
        for (offset, copies) in self.copies[result..result + count].iter_mut().enumerate() {
            copies[pixels.clone()].fill(Value::Computed(first + offset));
        }
        self.result_count += count;
        first
    }

    fn copy_of(&self, value: Value, pixel: usize) -> Value {
        if let Value::Computed(result) = value { self.copies[result][pixel] } else { value }
    }

    fn cell(&mut self, cell: Cell, pixel: usize) -> Cell {
        let is_indexed = self.needs.is_indexed[cell.variable];
        let variable = *self.cells.entry((self.needs.unit(cell), pixel)).or_insert_with(|| {
            self.variables.push(if is_indexed { self.lengths[cell.variable] } else { 1 });
            self.variables.len() - 1
        });
        Cell { variable, index: if is_indexed { self.copy_of(cell.index, pixel) } else { Value::ZERO } }
    }
}

fn is_cheap(statement: &Statement) -> bool {
    matches!(statement, Statement::Apply { .. } | Statement::Get { .. } | Statement::Set { .. })
}
