//! Building the [program](super::ir) of each named kernel that is called.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use super::emit;
use super::ir::{Function, Node, Operand, Role, Statement, Template};
use super::names::free_name;
use crate::number::Shape;

/// How floating-point operations are recorded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Arithmetic {
    /// As plain WGSL, which a driver may round in its own way. Only a `#[kernel(exact)]` is pinned.
    #[default]
    Fast,
    /// Each result goes through `pin`, and each quotient and root is mended in integers. That is exact if the driver
    /// rounds sums and products to nearest, and its quotient and root are within 3 units in the last place.
    Mended,
    /// Like `Mended`, for a driver whose own quotient and root are correctly rounded, as they are on a CPU.
    Pinned,
    /// Exact on a driver that neither splits nor regroups an `fma`. A sum is `fma(a, 1, b)` and a product
    /// `fma(a, b, -0)`, with a 1 and a -0 that it cannot see, so hiding them costs no instruction.
    Fused,
}

/// A function that has been written.
#[derive(Clone)]
pub struct Callee {
    name: String,
    has_effects: bool,
}

/// One instance of a generic kernel.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Instance {
    /// Its module and line.
    pub place: &'static str,
    /// The type name of its body's closure, which includes all its generic arguments.
    pub type_name: &'static str,
    pub exact: bool,
}

#[derive(Default)]
pub struct Recorder {
    pub module: String,
    pub nodes: Vec<Node>,
    /// The function being recorded, after the ones that it was called from.
    callers: Vec<Function>,
    current: Function,
    /// The functions emitted so far, keyed by their requested name and their text, so that duplicates are shared.
    written: HashMap<String, Callee>,
    /// The kernels whose bodies depend on their types alone, and so need not run again.
    known: HashMap<Instance, Callee>,
    declared: HashSet<String>,
    blocks: usize,
    pub arithmetic: Arithmetic,
    /// Whether a `#[kernel(exact)]` is running.
    pub exact: bool,
}

thread_local! {
    static RECORDER: RefCell<Recorder> = RefCell::default();
}

pub fn with<R>(action: impl FnOnce(&mut Recorder) -> R) -> R {
    RECORDER.with_borrow_mut(action)
}

pub fn reset(arithmetic: Arithmetic) {
    RECORDER.set(Recorder { arithmetic, ..Recorder::default() });
    with(Recorder::enter_block);
}

impl Recorder {
    pub fn template(&self, text: impl Into<String>, operands: &[Operand]) -> Template {
        for operand in operands {
            if let Operand::Node(node) = operand {
                let visible = self.current.blocks.contains(&self.nodes[*node].block);
                assert!(visible, "`{}` uses a value from outside its scope; pass it as a value", self.current.name);
            }
        }
        Template { text: text.into(), operands: operands.to_vec() }
    }

    pub fn node(&mut self, role: Role, text: impl Into<String>, operands: &[Operand]) -> Operand {
        let template = self.template(text, operands);
        let block = *self.current.blocks.last().expect("symbols are only used inside `wgsl::record`");
        self.current.has_effects |= role == Role::Effect;
        self.current.statements.push(Statement::Define(self.nodes.len()));
        self.nodes.push(Node { template, role, block, label: self.current.label });
        Operand::Node(self.nodes.len() - 1)
    }

    /// Adds a statement that writes to `variable`, which is also its first operand.
    pub fn assign(&mut self, variable: Operand, text: &str, operands: &[Operand]) {
        let Operand::Node(index) = variable else { unreachable!("a variable is a node") };
        let template = self.template(text, operands);
        self.current.statements.push(Statement::Assign(index, template));
    }

    pub fn line(&mut self, text: impl Into<String>, operands: &[Operand]) {
        let template = self.template(text, operands);
        self.current.statements.push(Statement::Line(template));
    }

    pub fn effect(&mut self, text: impl Into<String>, operands: &[Operand]) {
        self.current.has_effects = true;
        self.line(text, operands);
    }

    fn enter_block(&mut self) {
        self.blocks += 1;
        self.current.blocks.push(self.blocks);
    }

    pub fn open(&mut self, header: &str, operands: &[Operand]) {
        let template = self.template(header, operands);
        self.current.statements.push(Statement::Open(template));
        self.enter_block();
    }

    pub fn close(&mut self) {
        self.current.statements.push(Statement::Close);
        self.current.blocks.pop();
    }

    fn declare(&mut self, shape: &Shape) {
        for declaration in shape.declarations() {
            if self.declared.insert(declaration.clone()) {
                self.module += &declaration;
            }
        }
    }

    /// One alias for each number of the value that `whole` names.
    fn numbers(&mut self, whole: Operand, shape: &Shape) -> Vec<Operand> {
        shape.numbers().iter().map(|(suffix, _)| self.node(Role::Alias, format!("${suffix}"), &[whole])).collect()
    }

    pub fn open_function(&mut self, name: &str, summary: &str) {
        let function = Function {
            name: if self.exact && self.arithmetic == Arithmetic::Fast { format!("{name}_exact") } else { name.into() },
            summary: summary.into(),
            labels: vec![""],
            ..Function::default()
        };
        self.callers.push(std::mem::replace(&mut self.current, function));
        self.enter_block();
    }

    pub fn open_label(&mut self, name: &'static str) -> usize {
        self.current.labels.push(name);
        std::mem::replace(&mut self.current.label, self.current.labels.len() - 1)
    }

    pub fn close_label(&mut self, outer: usize) {
        self.current.label = outer;
    }

    pub fn parameter(&mut self, name: &str, shape: &Shape, argument: Vec<Operand>) -> Vec<Operand> {
        // WGSL has no empty struct.
        if argument.is_empty() {
            return argument;
        }
        self.declare(shape);
        self.current.parameters.push((self.nodes.len(), shape.name()));
        self.current.arguments.push(Template { text: shape.constructor(), operands: argument });
        let whole = self.node(Role::Parameter, name, &[]);
        self.numbers(whole, shape)
    }

    pub fn known(&self, instance: Instance) -> Option<Callee> {
        self.known.get(&instance).cloned()
    }

    /// Emits the function, unless an identical one exists. A different one of the same name is renamed: it may have
    /// other generic or `&` arguments, or be a user's kernel that is named like one of ours.
    pub fn finish_body(&mut self, instance: Option<Instance>, shape: &Shape, result: &[Operand]) -> Callee {
        self.declare(shape);
        if !result.is_empty() {
            self.line(format!("return {};", shape.constructor()), result);
        }
        let returns = (!result.is_empty()).then(|| shape.name());
        let body = emit::signature_and_body(&self.current, returns.as_deref(), &self.nodes);
        let key = self.current.name.clone() + &body;
        if !self.written.contains_key(&key) {
            let name = free_name(&self.current.name, |name| self.written.values().any(|other| other.name == name));
            self.module.extend(self.current.summary.lines().map(|line| format!("//{line}\n")));
            self.module += &format!("fn {name}{body}");
            self.written.insert(key.clone(), Callee { name, has_effects: self.current.has_effects });
        }
        self.known.extend(instance.map(|instance| (instance, self.written[&key].clone())));
        self.written[&key].clone()
    }

    /// Returns to the caller, and records its call.
    pub fn call(&mut self, callee: &Callee, shape: &Shape) -> Vec<Operand> {
        let caller = self.callers.pop().expect("a function was opened");
        let arguments = std::mem::replace(&mut self.current, caller).arguments;
        let texts: Vec<_> = arguments.iter().map(|argument| argument.text.as_str()).collect();
        let operands: Vec<_> = arguments.iter().flat_map(|argument| argument.operands.clone()).collect();
        let call = format!("{}({})", callee.name, texts.join(", "));
        if shape.numbers().is_empty() {
            self.effect(call + ";", &operands);
            return Vec::new();
        }
        let role = if callee.has_effects { Role::Effect } else { Role::Snapshot };
        let whole = self.node(role, call, &operands);
        self.numbers(whole, shape)
    }
}
