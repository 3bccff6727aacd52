//! Variables and loops whose shape is known only when they are recorded, as those of a user's shader are.

use super::ir::{Operand, Role};
use super::recorder::with;
use super::symbol::{Sym, block};
use crate::number::{Int, Mask};

/// A `var` of one or more words, zeroed at first.
#[derive(Clone, Copy)]
pub struct Variable {
    name: Operand,
    is_array: bool,
}

impl Variable {
    /// Declares it in the block that is being recorded.
    pub fn new(words: usize) -> Self {
        let is_array = words > 1;
        let kind = if is_array { format!("array<i32, {words}>") } else { "i32".into() };
        Self { name: with(|recorder| recorder.node(Role::Variable, kind, &[])), is_array }
    }

    /// The word at an index, which must be in range.
    pub fn get(self, index: Int<Sym>) -> Int<Sym> {
        Int(with(|recorder| match self.is_array {
            true => recorder.node(Role::Snapshot, "$[$]", &[self.name, index.0]),
            false => recorder.node(Role::Snapshot, "$", &[self.name]),
        }))
    }

    /// Sets the word at an index, which must be in range.
    pub fn set(self, index: Int<Sym>, value: Int<Sym>) {
        with(|recorder| match self.is_array {
            true => recorder.assign(self.name, "$[$] = $;", &[self.name, index.0, value.0]),
            false => recorder.assign(self.name, "$ = $;", &[self.name, value.0]),
        });
    }
}

/// Records a loop that only [`break_unless`] ends.
pub fn repeat_forever(body: impl FnOnce()) {
    block("loop", &[], body);
}

/// Leaves the innermost loop where the condition does not hold.
pub fn break_unless(condition: Mask<Sym>) {
    with(|recorder| recorder.line("if !$ { break; }", &[condition.0]));
}
