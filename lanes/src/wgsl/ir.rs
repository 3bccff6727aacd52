//! The program that symbols build as a kernel runs on them.

/// A constant, or the index of a [`Node`].
#[derive(Clone, Copy, Debug)]
pub enum Operand {
    Real(f32),
    Int(i32),
    Mask(bool),
    Node(usize),
}

/// Text with a `$` for each operand.
pub struct Template {
    pub text: String,
    pub operands: Vec<Operand>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Depends on its operands alone, so it may be inlined.
    Pure,
    /// Only names part of another value, so it is always inlined.
    Alias,
    /// Reads what may change, so it stays in place.
    Snapshot,
    /// Changes memory, so it stays even if nothing uses it.
    Effect,
    /// A `var`; the template is its type.
    Variable,
    /// The template is its name.
    Parameter,
}

pub struct Node {
    pub template: Template,
    pub role: Role,
    pub block: usize,
    /// The index of the `let` that made it, among its function's labels.
    pub label: usize,
}

pub enum Statement {
    Define(usize),
    /// An assignment to a variable, which is dropped if that variable is never read.
    Assign(usize, Template),
    Line(Template),
    Open(Template),
    Close,
}

#[derive(Default)]
pub struct Function {
    pub name: String,
    pub summary: String,
    /// The node and the type of each.
    pub parameters: Vec<(usize, String)>,
    /// The name of each `let` that has run; empty where it has none.
    pub labels: Vec<&'static str>,
    /// The index of the `let` that is running.
    pub label: usize,
    pub statements: Vec<Statement>,
    /// The blocks that are open, outermost first.
    pub blocks: Vec<usize>,
    pub has_effects: bool,
    /// The caller's arguments.
    pub arguments: Vec<Template>,
}
