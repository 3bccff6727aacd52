//! Lowering one function of a shader, with all that it calls, to [scalar statements](crate::ir).

mod arithmetic;
mod builder;
mod builtins;
mod expressions;
mod flow;
mod loops;
mod packing;
mod places;
mod textures;
mod tracing;

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use naga::valid::FunctionInfo;
use naga::{Expression, Handle, SampleLevel, Span};

use crate::binding::Bound;
use crate::error::ShaderError;
use crate::interface::{Function, Stage};
use crate::ir::{Cell, Code, Slot, Value};
use crate::kernels::operation::Operation;
use crate::limits;
use crate::module::{Shader, start};
use crate::trace::Site;
use crate::types::{Scalar, Type};
use crate::walk::calls_any;
use builder::Builder;
use flow::{Scope, ScopeKind};
use loops::Fuel;
use places::Place;
use tracing::Tracer;

type Lowered<T> = Result<T, ShaderError>;

/// What a program is specialised for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Linkage {
    /// What each variable is bound to, by its [index](crate::Global::index).
    pub bound: BTreeMap<usize, Bound>,
    /// The bits of each `override` that is given, by its name.
    pub constants: BTreeMap<String, i32>,
    /// What derivatives are taken against.
    pub neighbours: Neighbours,
}

/// Which other pixels an invocation has inputs for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Neighbours {
    /// None, so every derivative is 0.
    #[default]
    None,
    /// The next one along x, and the next along y.
    Next,
    /// The others of its 2x2 quad.
    Quad,
}

/// A value, as its numbers.
#[derive(Clone)]
struct Data {
    ty: Type,
    words: Rc<[Value]>,
}

impl Data {
    fn new(ty: Type, words: impl IntoIterator<Item = Value>) -> Self {
        Self { ty, words: words.into_iter().collect() }
    }

    /// Arithmetic is only ever done on scalars, vectors and matrices.
    fn scalar(&self) -> Scalar {
        self.ty.scalar().unwrap_or(Scalar::F32)
    }

    /// A component; a scalar has the same for every index.
    fn at(&self, index: usize) -> Value {
        self.words[index % self.words.len()]
    }
}

/// What an expression stands for.
#[derive(Clone)]
enum Operand {
    Data(Data),
    Pointer(Place),
    /// A texture or a sampler.
    Resource(Bound),
}

/// One inlined call, or the module's own expressions.
struct Frame<'a> {
    /// `None` for the module.
    function: Option<(&'a naga::Function, &'a FunctionInfo)>,
    operands: HashMap<Handle<Expression>, Operand>,
    arguments: Vec<Operand>,
    /// The variable of each local.
    locals: Vec<usize>,
}

impl Frame<'_> {
    fn of_module() -> Self {
        Self { function: None, operands: HashMap::new(), arguments: Vec::new(), locals: Vec::new() }
    }
}

struct Lowering<'a> {
    shader: &'a Shader,
    linkage: &'a Linkage,
    code: Builder,
    frame: Frame<'a>,
    /// The module's own expressions that have been lowered.
    constants: HashMap<Handle<Expression>, Data>,
    /// The variable of each `var<private>`.
    privates: HashMap<Handle<naga::GlobalVariable>, usize>,
    /// The variables that hold uniform arrays, so that those can be indexed.
    tables: HashMap<Rc<[Value]>, usize>,
    /// Whether each function has a loop, itself or through a call.
    has_loops: Vec<bool>,
    /// The lanes that reach the statement being lowered.
    active: Value,
    scopes: Vec<Scope>,
    /// The outermost scope that the current one has been left for.
    outermost_exit: usize,
    /// How many branches and loops are open.
    branches: usize,
    /// How many blocks, calls and constants are being lowered.
    nesting: usize,
    /// How many of naga's expressions have been lowered.
    expressions: usize,
    is_discarded: Cell,
    /// Whether a discarded fragment goes on, for the sake of its neighbours' derivatives.
    keeps_helpers: bool,
    /// Whether it is a unit test. That has no inputs, so all its arithmetic would otherwise be done while it is lowered.
    hides_constants: bool,
    fuel: Fuel,
    tracer: Option<Tracer>,
    sites: Vec<Site>,
}

/// Lowers a function whose parameters are the program's inputs. If `is_traced`, it also logs its variables.
pub fn lower(shader: &Shader, function: &Function, linkage: &Linkage, is_traced: bool) -> Lowered<(Code, Vec<Site>)> {
    let mut code = Builder::new();
    let mut lowering = Lowering {
        shader,
        linkage,
        frame: Frame::of_module(),
        constants: HashMap::new(),
        privates: HashMap::new(),
        tables: HashMap::new(),
        has_loops: loops::functions_with_loops(&shader.module),
        active: code.input(Slot::IsActive),
        scopes: Vec::new(),
        outermost_exit: usize::MAX,
        branches: 0,
        nesting: 0,
        expressions: 0,
        is_discarded: code.cell(Value::FALSE),
        keeps_helpers: linkage.neighbours != Neighbours::None
            && has_derivatives(&shader.module, shader.body(function).0),
        hides_constants: function.stage == Stage::Plain && shader.word_counts(function)[0] == 0,
        fuel: Fuel::new(&mut code),
        tracer: is_traced.then(|| Tracer::new(&mut code)),
        sites: Vec::new(),
        code,
    };
    let outputs = lowering.entry(function)?;
    Ok((lowering.code.finish(outputs), lowering.sites))
}

/// Whether a function takes one, itself or through a call.
fn has_derivatives(module: &naga::Module, function: &naga::Function) -> bool {
    let takes_any = |function: &naga::Function, callees: &[bool]| {
        use {Expression::*, SampleLevel::*};
        let is_one =
            |(_, it): (_, &Expression)| matches!(it, Derivative { .. } | ImageSample { level: Auto | Bias(_), .. });
        function.expressions.iter().any(is_one) || calls_any(&function.body, callees)
    };
    let mut callees = Vec::new();
    module.functions.iter().for_each(|(_, callee)| callees.push(takes_any(callee, &callees)));
    takes_any(function, &callees)
}

impl<'a> Lowering<'a> {
    /// Returns the program's [outputs](Code::outputs).
    fn entry(&mut self, function: &Function) -> Lowered<Vec<Value>> {
        let (body, info) = self.shader.body(function);
        let span = body.body.span_iter().next().map_or(Span::UNDEFINED, |(_, span)| *span);
        self.declare_privates(info)?;
        let mut slots = (0..).map(Slot::Word);
        let mut arguments = Vec::new();
        for argument in &body.arguments {
            let ty = self.shader.type_of(argument.ty, span)?;
            let words = slots.by_ref().take(self.words_of(&ty, span)?).map(|slot| self.code.input(slot)).collect();
            arguments.push(Operand::Data(Data { ty, words }));
        }
        let result = self.call((body, info), arguments, span)?;
        let mut outputs = result.map(|data| data.words.to_vec()).unwrap_or_default();
        outputs.extend([self.code.get(self.is_discarded), self.fuel.endless_loop(&mut self.code)]);
        self.finish_trace();
        Ok(outputs)
    }

    fn declare_privates(&mut self, info: &FunctionInfo) -> Lowered<()> {
        let variables = &self.shader.module.global_variables;
        for (handle, variable) in variables.iter() {
            if variable.space == naga::AddressSpace::Private && !info[handle].is_empty() {
                let span = variables.get_span(handle);
                let initial = match variable.init {
                    Some(init) => self.module_constant(init)?,
                    None => self.zeros(variable.ty, span)?,
                };
                self.privates.insert(handle, self.code.declare(&initial.words));
            }
        }
        Ok(())
    }

    /// Inlines a function.
    fn call(
        &mut self,
        function: (&'a naga::Function, &'a FunctionInfo),
        arguments: Vec<Operand>,
        span: Span,
    ) -> Lowered<Option<Data>> {
        let body = function.0;
        let hide = |argument| match argument {
            Operand::Data(Data { ty, words }) => {
                Operand::Data(Data::new(ty, words.iter().map(|&word| self.hidden(word))))
            }
            other => other,
        };
        let arguments = arguments.into_iter().map(hide).collect();
        let callee = Frame { function: Some(function), arguments, ..Frame::of_module() };
        let caller = std::mem::replace(&mut self.frame, callee);
        self.note_arguments();
        for (handle, local) in body.local_variables.iter() {
            let span = body.local_variables.get_span(handle);
            let initial = match local.init {
                Some(init) => self.data(init)?,
                None => self.zeros(local.ty, span)?,
            };
            self.frame.locals.push(self.code.declare(&initial.words));
        }
        let zeros = body.result.as_ref().map(|result| self.zeros(result.ty, span)).transpose()?;
        let variable = self.code.declare(zeros.as_ref().map_or(&[], |zeros| &zeros.words));
        let scope = self.scoped(ScopeKind::Function(variable), |this| this.block(&body.body))?;
        self.frame = caller;
        Ok(scope.sole_result.or_else(|| zeros.map(|zeros| self.read_variable(variable, zeros.ty))))
    }

    /// In a unit test, a constant that only the running program knows.
    fn hidden(&mut self, value: Value) -> Value {
        if !self.hides_constants || !matches!(value, Value::Constant(_)) {
            return value;
        }
        let is_active = self.code.input(Slot::IsActive);
        self.apply(Operation::Select, [is_active, value, Value::ZERO])
    }

    fn zeros(&mut self, ty: Handle<naga::Type>, span: Span) -> Lowered<Data> {
        let ty = self.shader.type_of(ty, span)?;
        let words = self.words_of(&ty, span)?;
        Ok(Data::new(ty, std::iter::repeat_n(Value::ZERO, words)))
    }

    /// How many numbers a value has. They count as work, since even copying them takes time.
    fn words_of(&mut self, ty: &Type, span: Span) -> Lowered<usize> {
        let words = ty.words();
        self.check(words, limits::VALUE_WORDS, "numbers in one value", span)?;
        self.code.size += words / 16;
        self.check_size(span).map(|()| words)
    }

    fn check_size(&self, span: Span) -> Lowered<()> {
        // A trace takes several statements for each of the program's own.
        let limit = limits::OPERATIONS * if self.tracer.is_some() { 8 } else { 1 };
        self.check(self.code.size.max(self.expressions), limit, "operations, with every call inlined,", span)
    }

    fn check(&self, amount: usize, limit: usize, what: &str, span: Span) -> Lowered<()> {
        if amount > limit {
            return Err(self.shader.error(span, format!("{amount} {what} is past the limit of {limit}")));
        }
        Ok(())
    }

    /// Runs `body` one level deeper. The limit keeps the lowering's own stack small.
    fn nested<T>(&mut self, span: Span, body: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        self.nesting += 1;
        self.check(self.nesting, limits::NESTING, "levels of blocks, `else if`s and calls", span)?;
        let result = body(self);
        self.nesting -= 1;
        result
    }

    fn apply<const N: usize>(&mut self, operation: Operation, operands: [Value; N]) -> Value {
        self.code.apply(operation, operands)
    }

    /// A number for a place in the source, counted from 1.
    fn site(&mut self, span: Span, parts: Vec<crate::trace::SitePart>) -> Value {
        self.sites.push(Site { offset: start(span), parts, depth: self.loop_depth() });
        Value::index(self.sites.len())
    }
}
