//! Building the [program](super::ir) of each named kernel that is called.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use super::emit;
use super::ir::{Function, Node, Operand, Role, Statement, Template};
use super::names::free_name;
use crate::number::Shape;

#[derive(Default)]
pub struct Recorder {
    pub module: String,
    pub nodes: Vec<Node>,
    /// The function being recorded, after the ones that it was called from.
    callers: Vec<Function>,
    current: Function,
    /// Whether each finished function has effects.
    finished: HashMap<String, bool>,
    /// The WGSL name of each kernel, by its own name and its place. A user's kernel may be named like one of ours.
    names: HashMap<(String, String), String>,
    declared: HashSet<String>,
    blocks: usize,
    pub exact: bool,
}

thread_local! {
    static RECORDER: RefCell<Recorder> = RefCell::default();
}

pub fn with<R>(action: impl FnOnce(&mut Recorder) -> R) -> R {
    RECORDER.with_borrow_mut(action)
}

pub fn reset() {
    RECORDER.set(Recorder::default());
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

    pub fn open_function(&mut self, name: &str, place: &str, summary: &str) {
        let key = (if self.exact { format!("{name}_exact") } else { name.into() }, place.to_owned());
        if !self.names.contains_key(&key) {
            let free = free_name(&key.0, |name| self.names.values().any(|other| other == name));
            self.names.insert(key.clone(), free);
        }
        let function = Function {
            name: self.names[&key].clone(),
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

    pub fn needs_body(&self) -> bool {
        !self.finished.contains_key(&self.current.name)
    }

    pub fn finish_body(&mut self, shape: &Shape, result: &[Operand]) {
        self.declare(shape);
        if !result.is_empty() {
            self.line(format!("return {};", shape.constructor()), result);
        }
        let returns = (!result.is_empty()).then(|| shape.name());
        self.module += &emit::function(&self.current, returns.as_deref(), &self.nodes);
        self.finished.insert(self.current.name.clone(), self.current.has_effects);
    }

    /// Returns to the caller, and records its call.
    pub fn call(&mut self, shape: &Shape) -> Vec<Operand> {
        let caller = self.callers.pop().expect("a function was opened");
        let callee = std::mem::replace(&mut self.current, caller);
        let texts: Vec<_> = callee.arguments.iter().map(|argument| argument.text.as_str()).collect();
        let operands: Vec<_> = callee.arguments.iter().flat_map(|argument| argument.operands.clone()).collect();
        let call = format!("{}({})", callee.name, texts.join(", "));
        if shape.numbers().is_empty() {
            self.effect(call + ";", &operands);
            return Vec::new();
        }
        let role = if self.finished[&callee.name] { Role::Effect } else { Role::Snapshot };
        let whole = self.node(role, call, &operands);
        self.numbers(whole, shape)
    }
}
