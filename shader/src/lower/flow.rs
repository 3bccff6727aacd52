//! Statements, and the masks that stand for their control flow.

use naga::{Block, Expression, Handle, Span, Statement as Naga, SwitchCase, SwitchValue};

use super::{Data, Lowered, Lowering, Operand};
use crate::ir::{Cell, Statement, Value};
use crate::kernels::operation::Operation::{Both, Either, IntEqual, Not, Unless};

/// Deeper than this, branches run for every lane, which changes no result. WGSL allows only 127 levels of braces.
const DEEPEST_BRANCH: usize = 48;
/// The same for the statements that follow an early exit.
const DEEPEST_REMAINDER: usize = 24;

/// What a `return`, `break` or `continue` goes to the end of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ScopeKind {
    /// With the variable for its result.
    Function(usize),
    Loop,
    /// The body of a loop, without its `continuing` part.
    Round {
        is_unrolled: bool,
    },
    Switch,
}

pub struct Scope {
    pub kind: ScopeKind,
    entered: Value,
    /// How many branches were open outside it.
    branches: usize,
    /// The lanes that have jumped to its end.
    arrivals: Cell,
    has_arrivals: bool,
    /// What a function returned, if all its lanes did so at once.
    pub sole_result: Option<Data>,
}

impl Lowering<'_> {
    /// Lowers a block. Whatever follows an early exit is skipped once no lane is left.
    pub fn block(&mut self, block: &Block) -> Lowered<()> {
        self.statements(&Vec::from_iter(block.span_iter()), true)
    }

    /// Lowers a block whose values must stay in scope after it.
    pub fn open_block(&mut self, block: &Block) -> Lowered<()> {
        self.statements(&Vec::from_iter(block.span_iter()), false)
    }

    fn statements(&mut self, statements: &[(&Naga, &Span)], may_skip: bool) -> Lowered<()> {
        for (index, &(statement, &span)) in statements.iter().enumerate() {
            let before = self.active;
            if before == Value::FALSE {
                break;
            }
            self.expressions += 1;
            self.check_size(span)?;
            self.nested(span, |this| this.statement(statement, span))?;
            let rest = &statements[index + 1..];
            if self.active == before || self.active == Value::FALSE || rest.is_empty() {
                continue;
            }
            if self.are_all_lanes_of_loop_active() {
                self.code.push(Statement::BreakUnless(self.active));
            } else if may_skip && self.branches < DEEPEST_REMAINDER {
                self.active = self.guarded(self.active, |this| this.statements(rest, true))?;
                break;
            }
        }
        Ok(())
    }

    /// Whether no lane that will run another round is waiting elsewhere.
    fn are_all_lanes_of_loop_active(&self) -> bool {
        self.scopes.last().is_some_and(|scope| {
            scope.kind == ScopeKind::Round { is_unrolled: false }
                && !scope.has_arrivals
                && scope.branches == self.branches
        })
    }

    fn statement(&mut self, statement: &Naga, span: Span) -> Lowered<()> {
        match *statement {
            Naga::Emit(ref range) => return range.clone().try_for_each(|expression| self.emit(expression)),
            Naga::Block(ref block) => return self.block(block),
            Naga::If { condition, ref accept, ref reject } => return self.if_else(condition, [accept, reject]),
            Naga::Switch { selector, ref cases } => return self.switch(selector, cases),
            Naga::Loop { ref body, ref continuing, break_if } => {
                return self.repeat([body, continuing], break_if, span);
            }
            Naga::Store { pointer, value } => return self.store(pointer, value, span),
            Naga::Call { function, ref arguments, result } => {
                return self.call_statement(function, arguments, result, span);
            }
            Naga::Return { value } => return self.leave_function(value, span),
            Naga::Break => self.leave(|kind| matches!(kind, ScopeKind::Loop | ScopeKind::Switch)),
            Naga::Continue => self.leave(|kind| matches!(kind, ScopeKind::Round { .. })),
            Naga::Kill => self.discard(),
            ref other => return Err(self.shader.refusal(span, unsupported(other))),
        }
        Ok(())
    }

    fn if_else(&mut self, condition: Handle<Expression>, [accept, reject]: [&Block; 2]) -> Lowered<()> {
        let entered = self.active;
        let condition = self.data(condition)?.at(0);
        let masks = [Both, Unless].map(|operation| self.apply(operation, [entered, condition]));
        let ends = [self.branch(entered, masks[0], accept)?, self.branch(entered, masks[1], reject)?];
        self.active = if ends == masks { entered } else { self.apply(Either, ends) };
        Ok(())
    }

    fn switch(&mut self, selector: Handle<Expression>, cases: &[SwitchCase]) -> Lowered<()> {
        let entered = self.active;
        let selector = self.data(selector)?.at(0);
        let matches = Vec::from_iter(cases.iter().map(|case| match case.value {
            SwitchValue::I32(value) => Some(self.apply(IntEqual, [selector, Value::Constant(value)])),
            SwitchValue::U32(value) => Some(self.apply(IntEqual, [selector, Value::Constant(value.cast_signed())])),
            SwitchValue::Default => None,
        }));
        let is_listed = matches.iter().flatten().fold(Value::FALSE, |any, &next| self.apply(Either, [any, next]));
        let is_default = self.apply(Not, [is_listed]);
        let lower_cases = |this: &mut Self| {
            let mut is_chosen = Value::FALSE;
            let mut ended = Value::FALSE;
            for (case, is_match) in cases.iter().zip(matches) {
                is_chosen = this.apply(Either, [is_chosen, is_match.unwrap_or(is_default)]);
                // In WGSL only a case with several values falls through, and then its body is empty.
                if !case.fall_through {
                    let mask = this.apply(Both, [entered, std::mem::replace(&mut is_chosen, Value::FALSE)]);
                    let end = this.branch(entered, mask, &case.body)?;
                    ended = this.apply(Either, [ended, end]);
                }
            }
            this.active = ended;
            Ok(())
        };
        self.scoped(ScopeKind::Switch, lower_cases).map(drop)
    }

    /// Lowers a block for those of the `entered` lanes that are in `mask`. Returns the lanes that reach its end.
    fn branch(&mut self, entered: Value, mask: Value, block: &Block) -> Lowered<Value> {
        if mask == Value::FALSE || block.is_empty() {
            return Ok(mask);
        }
        if mask != entered {
            return self.guarded(mask, |this| this.block(block));
        }
        self.active = mask;
        self.block(block).map(|()| self.active)
    }

    /// Runs `body` for the lanes of `mask`, in statements that can be skipped. Returns the lanes that reach their end.
    fn guarded(&mut self, mask: Value, body: impl FnOnce(&mut Self) -> Lowered<()>) -> Lowered<Value> {
        let ended = self.code.cell(Value::FALSE);
        let mark = self.code.mark();
        let is_region = self.branches < DEEPEST_BRANCH;
        if is_region {
            self.code.open(false);
        }
        self.branches += 1;
        self.active = mask;
        body(self)?;
        self.branches -= 1;
        let is_narrowed = ![mask, Value::FALSE].contains(&self.active);
        if is_narrowed {
            self.code.set(ended, self.active, Value::TRUE);
        }
        if is_region {
            self.code.close(|body| Statement::When { mask, body });
        }
        self.code.forget_since(mark);
        Ok(if is_narrowed { self.code.load(ended) } else { self.active })
    }

    /// Runs `body`, and then takes back the lanes that jumped to its end.
    pub fn scoped(&mut self, kind: ScopeKind, body: impl FnOnce(&mut Self) -> Lowered<()>) -> Lowered<Scope> {
        let entered = self.active;
        let arrivals = self.code.cell(Value::FALSE);
        let mark = self.code.mark();
        let index = self.scopes.len();
        let earlier_exit = std::mem::replace(&mut self.outermost_exit, usize::MAX);
        self.scopes.push(Scope {
            kind,
            entered,
            branches: self.branches,
            arrivals,
            has_arrivals: false,
            sole_result: None,
        });
        body(self)?;
        let scope = self.scopes.remove(index);
        if scope.has_arrivals {
            self.code.forget_since(mark);
        }
        if self.outermost_exit >= index {
            self.active = entered;
            self.outermost_exit = usize::MAX;
        } else if scope.has_arrivals {
            let arrived = self.code.load(arrivals);
            self.active = self.apply(Either, [self.active, arrived]);
        }
        self.outermost_exit = self.outermost_exit.min(earlier_exit);
        Ok(scope)
    }

    /// Sends the active lanes to the end of the innermost scope of some kind.
    pub fn leave(&mut self, is_target: impl Fn(ScopeKind) -> bool) {
        self.leave_for(self.innermost(is_target));
    }

    fn innermost(&self, is_target: impl Fn(ScopeKind) -> bool) -> usize {
        self.scopes.iter().rposition(|scope| is_target(scope.kind)).unwrap_or(0)
    }

    /// Whether the active lanes are all that entered a scope, so that what is known of them still holds after it.
    fn are_together(&self, index: usize) -> bool {
        self.active == self.scopes[index].entered && self.branches == self.scopes[index].branches
    }

    fn leave_for(&mut self, index: usize) {
        if !self.are_together(index) {
            self.code.set(self.scopes[index].arrivals, Value::TRUE, self.active);
            self.scopes[index].has_arrivals = true;
        }
        self.outermost_exit = self.outermost_exit.min(index);
        self.active = Value::FALSE;
    }

    /// Sends those of the active lanes that are in `mask` out of the innermost loop.
    pub fn break_where(&mut self, mask: Value) {
        let staying = self.apply(Unless, [self.active, mask]);
        self.active = self.apply(Both, [self.active, mask]);
        if self.active != Value::FALSE {
            self.leave(|kind| kind == ScopeKind::Loop);
        }
        self.active = staying;
    }

    fn leave_function(&mut self, value: Option<Handle<Expression>>, span: Span) -> Lowered<()> {
        let index = self.innermost(|kind| matches!(kind, ScopeKind::Function(_)));
        if let (Some(value), ScopeKind::Function(variable)) = (value, self.scopes[index].kind) {
            let result = self.data(value)?;
            self.note("return", span, &result);
            if self.are_together(index) {
                self.scopes[index].sole_result = Some(result);
            } else {
                self.write_variable(variable, &result);
            }
        }
        self.leave_for(index);
        Ok(())
    }

    fn discard(&mut self) {
        self.code.set(self.is_discarded, Value::TRUE, self.active);
        if !self.keeps_helpers {
            self.leave_for(0);
        }
    }

    fn call_statement(
        &mut self,
        function: Handle<naga::Function>,
        arguments: &[Handle<Expression>],
        result: Option<Handle<Expression>>,
        span: Span,
    ) -> Lowered<()> {
        let arguments = arguments.iter().map(|&argument| self.operand(argument)).collect::<Lowered<_>>()?;
        let shader = self.shader;
        let returned = self.call((&shader.module.functions[function], &shader.info[function]), arguments, span)?;
        if let Some((expression, data)) = result.zip(returned) {
            self.define(expression, Operand::Data(data));
        }
        Ok(())
    }
}

fn unsupported(statement: &Naga) -> &'static str {
    match statement {
        Naga::ControlBarrier(_) | Naga::MemoryBarrier(_) | Naga::WorkGroupUniformLoad { .. } => "a barrier",
        Naga::Atomic { .. } | Naga::ImageAtomic { .. } => "an atomic",
        Naga::ImageStore { .. } => "`textureStore`",
        Naga::SubgroupBallot { .. }
        | Naga::SubgroupGather { .. }
        | Naga::SubgroupCollectiveOperation { .. }
        | Naga::SubgroupBallotFindBit { .. } => "a subgroup operation",
        Naga::CooperativeStore { .. } => "a cooperative matrix",
        Naga::DebugPrintf { .. } => "`debugPrintf`",
        _ => "ray tracing",
    }
}
