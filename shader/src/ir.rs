//! The form in which both paths get a shader: scalar operations on lanes, with every call inlined.
//!
//! There are no jumps. Each branch, `break` and `return` has become a mask of the lanes that take it. Operations run in
//! all lanes and are harmless in any, and only a store heeds a mask. So a driver needs to know no rule of WGSL's.

use lanes::number::Word;

use crate::kernels::fetch::{FETCH_OPERANDS, Fetch};
use crate::kernels::operation::{MOST_OPERANDS, Operation};

/// One word in each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Constant(Word),
    /// The result with this number. It is seen to the end of the statements that hold its definition.
    Computed(usize),
}

impl Value {
    pub const ZERO: Self = Self::Constant(0);
    pub const FALSE: Self = Self::Constant(0);
    pub const TRUE: Self = Self::Constant(-1);

    pub fn real(value: f32) -> Self {
        Self::Constant(value.to_bits().cast_signed())
    }

    pub fn index(value: usize) -> Self {
        Self::Constant(value as Word)
    }
}

/// A word of a variable. The index is always in range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cell {
    pub variable: usize,
    pub index: Value,
}

/// What a program is told about an invocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    /// All ones in the lanes that run.
    IsActive,
    /// All ones if the pixel is the second of its quad, along x or along y.
    IsOdd(usize),
    /// The word of the function's parameters with this index.
    Word(usize),
}

/// One input of a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Input {
    /// Which value.
    pub slot: Slot,
    /// Of which pixel of the quad: 0 is the invocation's own, 1 the one beside it, 2 the one above or below it, and 3 the
    /// one across.
    pub neighbour: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Statement {
    Input {
        result: usize,
        input: Input,
    },
    Apply {
        result: usize,
        operation: Operation,
        operands: [Value; MOST_OPERANDS],
    },
    /// Defines `result` and the next three.
    Fetch {
        result: usize,
        fetch: Fetch,
        operands: [Value; FETCH_OPERANDS],
    },
    /// A value as another pixel of the quad has it. [`replicate`](crate::replicate) leaves none of these.
    Neighbour {
        result: usize,
        of: Value,
        neighbour: usize,
    },
    Get {
        result: usize,
        cell: Cell,
    },
    Set {
        cell: Cell,
        value: Value,
        mask: Value,
    },
    /// Writes a word of the trace.
    Log {
        index: Value,
        value: Value,
        mask: Value,
    },
    /// Statements that change nothing outside the mask, and so may be skipped.
    When {
        mask: Value,
        body: Vec<Statement>,
    },
    Loop(Vec<Statement>),
    /// The loop that directly holds it has nothing more to do outside the mask, and must end once that is empty.
    BreakUnless(Value),
}

/// A whole program.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Code {
    /// What depends on the bindings alone, and so is the same for a whole draw.
    pub prologue: Vec<Statement>,
    pub body: Vec<Statement>,
    /// The words of the result, then whether the fragment is discarded, and then which loop never ended.
    pub outputs: Vec<Value>,
    /// How many words each variable has. Each is set in all lanes before it is read.
    pub variables: Vec<usize>,
    pub result_count: usize,
}
