//! The statements with which a traced program writes its [trace](crate::trace).

use naga::{Expression, Handle, Span};

use super::builder::Builder;
use super::{Data, Lowered, Lowering, Operand};
use crate::ir::{Cell, Statement, Value};
use crate::kernels::operation::Operation::*;
use crate::limits::{TRACE_WORDS, TRACED_ROUNDS};
use crate::module::start;
use crate::trace::{HEADER_WORDS, SitePart};
use crate::types::{Scalar, Type};

/// The elements of an array that are shown.
const SHOWN_ELEMENTS: usize = 4;
/// The vectors of one value that are shown.
const SHOWN_PARTS: usize = 32;

#[derive(Clone, Copy)]
pub struct Tracer {
    /// The words so far, counting those that found no room.
    length: Cell,
    /// The sites of the first NaN and of the first infinity.
    firsts: [Cell; 2],
    /// Whether every open loop is in one of its first rounds.
    is_shown: Value,
}

impl Tracer {
    pub fn new(code: &mut Builder) -> Self {
        let firsts = [code.cell(Value::ZERO), code.cell(Value::ZERO)];
        Self { length: code.cell(Value::index(HEADER_WORDS)), firsts, is_shown: Value::TRUE }
    }
}

impl Lowering<'_> {
    /// Logs a value under a name.
    pub fn note(&mut self, name: &str, span: Span, data: &Data) {
        // naga's own variables have no name.
        let Some(tracer) = self.tracer.filter(|_| !name.is_empty()) else { return };
        let mask = self.apply(Both, [self.active, tracer.is_shown]);
        if mask == Value::FALSE {
            return;
        }
        let mut parts = Vec::new();
        let mut words = Vec::new();
        flatten(name, &data.ty, &data.words, &mut parts, &mut words);
        words.insert(0, self.site(span, parts));
        self.code.open(false);
        let length = self.code.load(tracer.length);
        let first = self.apply(SignedMin, [length, Value::index(TRACE_WORDS - words.len())]);
        for (offset, &value) in words.iter().enumerate() {
            let index = self.apply(IntAdd, [first, Value::index(offset)]);
            self.code.push(Statement::Log { index, value, mask });
        }
        let length = self.apply(IntAdd, [length, Value::index(words.len())]);
        self.code.push(Statement::Set { cell: tracer.length, value: length, mask });
        self.code.close(|body| Statement::When { mask, body });
    }

    pub fn note_arguments(&mut self) {
        let Some((function, _)) = self.frame.function.filter(|_| self.tracer.is_some()) else { return };
        for (expression, kind) in function.expressions.iter() {
            if let Expression::FunctionArgument(index) = *kind
                && let Operand::Data(data) = self.frame.arguments[index as usize].clone()
            {
                let name = function.arguments[index as usize].name.as_deref().unwrap_or_default();
                self.note(name, function.expressions.get_span(expression), &data);
            }
        }
    }

    /// Logs the counter of the `for` loop at `span`, if that starts as a constant. It can have no [marker](crate::markers).
    pub fn note_counter(&mut self, span: Span) -> Lowered<()> {
        let Some((function, _)) = self.frame.function.filter(|_| self.tracer.is_some()) else { return Ok(()) };
        for (handle, local) in function.local_variables.iter() {
            let declaration = function.local_variables.get_span(handle);
            if let Some(init) =
                local.init.filter(|_| span.to_range().is_some_and(|it| it.contains(&start(declaration))))
            {
                let data = self.data(init)?;
                self.note(local.name.as_deref().unwrap_or_default(), declaration, &data);
            }
        }
        Ok(())
    }

    /// Watches for the first number that is not finite.
    pub fn watch(&mut self, expression: Handle<Expression>, operand: &Operand) {
        let (Some(tracer), Some((function, _)), Operand::Data(data)) = (self.tracer, self.frame.function, operand)
        else {
            return;
        };
        let span = function.expressions.get_span(expression);
        use Expression::*;
        let is_new = matches!(
            function.expressions[expression],
            Binary { .. } | Math { .. } | Bitcast { .. } | Derivative { .. } | ImageSample { .. } | ImageLoad { .. }
        );
        if is_new && data.ty.scalar() == Some(Scalar::F32) {
            let site = self.site(span, Vec::new());
            for (first, test) in tracer.firsts.into_iter().zip([IsNan, IsInfinite]) {
                let is_found = self.each(test, std::slice::from_ref(data));
                self.keep_first(first, &is_found, site);
            }
        }
    }

    fn keep_first(&mut self, first: Cell, is_found: &[Value], site: Value) {
        let is_any = is_found.iter().fold(Value::FALSE, |any, &next| self.apply(Either, [any, next]));
        let earlier = self.code.load(first);
        let is_first = self.apply(IntEqual, [earlier, Value::ZERO]);
        let mask = [is_any, is_first].into_iter().fold(self.active, |all, next| self.apply(Both, [all, next]));
        self.code.push(Statement::Set { cell: first, value: site, mask });
    }

    /// Logs the start of a loop's round. Returns what [`end_round`](Self::end_round) takes.
    pub fn begin_round(&mut self, count: Value, span: Span) -> Option<Tracer> {
        let outer = self.tracer?;
        let is_early = self.apply(SignedLess, [count, Value::Constant(TRACED_ROUNDS + 1)]);
        self.tracer = Some(Tracer { is_shown: self.apply(Both, [outer.is_shown, is_early]), ..outer });
        self.note("round", span, &Data::new(Type::Vector(Scalar::I32, 1), [count]));
        Some(outer)
    }

    pub fn end_round(&mut self, outer: Option<Tracer>) {
        self.tracer = outer;
    }

    pub fn finish_trace(&mut self) {
        let Some(Tracer { length, firsts: [nan, infinity], .. }) = self.tracer else { return };
        for (index, cell) in [length, nan, infinity].into_iter().enumerate() {
            let value = self.code.load(cell);
            self.code.push(Statement::Log { index: Value::index(index), value, mask: self.active });
        }
    }
}

/// Splits a value into vectors and matrices, each with its whole name.
fn flatten(name: &str, ty: &Type, words: &[Value], parts: &mut Vec<SitePart>, shown: &mut Vec<Value>) {
    if parts.len() == SHOWN_PARTS {
        return;
    }
    if let Some(scalar) = ty.scalar() {
        parts.push(SitePart { name: name.into(), scalar, words: words.len() });
        return shown.extend(words);
    }
    let most = if matches!(ty, Type::Array(_)) { SHOWN_ELEMENTS } else { SHOWN_PARTS };
    for index in 0..ty.part_count().unwrap_or(0).min(most) {
        let part = ty.part(index);
        flatten(
            &format!("{name}{}", ty.selector(index)),
            &part.ty,
            &words[part.word..][..part.ty.words()],
            parts,
            shown,
        );
    }
}
