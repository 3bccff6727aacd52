//! Loops: unrolling the short ones, and holding the others to a budget.

use naga::{Block, Expression, Handle, Span, Statement as Naga};

use super::builder::Builder;
use super::flow::ScopeKind;
use super::{Lowered, Lowering};
use crate::ir::{Cell, Statement, Value};
use crate::kernels::operation::Operation::{Both, IntSubtract, Select, SignedLess, SignedMax};
use crate::limits;
use crate::walk::{calls_any, walk};

/// A loop is unrolled if it ends within so many rounds and so many of naga's expressions. Its counter is then a
/// constant, and so often is much that depends on it.
const UNROLLED_ROUNDS: usize = 16;
const UNROLLED_EXPRESSIONS: usize = 400;

/// What is left of an invocation's budget, and which loop has taken most of it.
pub struct Fuel {
    left: Cell,
    most_rounds: Cell,
    longest_site: Cell,
    is_used: bool,
}

impl Fuel {
    pub fn new(code: &mut Builder) -> Self {
        let [left, most_rounds, longest_site] =
            [limits::LOOP_ROUNDS, 0, 0].map(|word| code.cell(Value::Constant(word)));
        Self { left, most_rounds, longest_site, is_used: false }
    }

    /// Takes a finished loop's rounds out of the budget. An idle lane has none, so no mask is needed.
    fn spend(&mut self, code: &mut Builder, rounds: Value, site: Value) {
        let [left, most, longest] = [self.left, self.most_rounds, self.longest_site].map(|cell| code.load(cell));
        let is_longest = code.apply(SignedLess, [most, rounds]);
        let changes = [
            (self.left, code.apply(IntSubtract, [left, rounds])),
            (self.most_rounds, code.apply(SignedMax, [most, rounds])),
            (self.longest_site, code.apply(Select, [is_longest, site, longest])),
        ];
        changes.into_iter().for_each(|(cell, value)| code.set(cell, value, Value::TRUE));
        self.is_used = true;
    }

    /// The site of the loop that used the budget up, or 0.
    pub fn endless_loop(&self, code: &mut Builder) -> Value {
        if !self.is_used {
            return Value::ZERO;
        }
        let [left, longest] = [self.left, self.longest_site].map(|cell| code.load(cell));
        let has_lasted = code.apply(SignedLess, [Value::ZERO, left]);
        code.apply(Select, [has_lasted, Value::ZERO, longest])
    }
}

/// A loop's body, its `continuing` block, and the condition of its `break if`.
type Parts<'a> = ([&'a Block; 2], Option<Handle<Expression>>);

impl Lowering<'_> {
    pub fn repeat(&mut self, blocks: [&Block; 2], break_if: Option<Handle<Expression>>, span: Span) -> Lowered<()> {
        self.check(self.loop_depth() + 1, limits::LOOP_NESTING, "loops inside each other", span)?;
        self.note_counter(span)?;
        let is_innermost = !blocks.iter().any(|block| has_loop(block, &self.has_loops));
        let lower = |this: &mut Self| match is_innermost && this.unroll((blocks, break_if), span)? {
            true => Ok(()),
            false => this.iterate((blocks, break_if), span),
        };
        self.scoped(ScopeKind::Loop, lower).map(drop)
    }

    pub fn loop_depth(&self) -> usize {
        self.scopes.iter().filter(|scope| scope.kind == ScopeKind::Loop).count()
    }

    /// Lowers one round after another for as long as all lanes stay. Unless that soon ends the loop, it is taken back.
    fn unroll(&mut self, parts: Parts, span: Span) -> Lowered<bool> {
        let entered = self.active;
        let mark = self.code.mark();
        let first = self.expressions;
        for count in 1..=UNROLLED_ROUNDS + 1 {
            self.round(parts, true, Value::index(count), span)?;
            if self.active == Value::FALSE {
                return Ok(true);
            }
            if self.active != entered || self.expressions - first > UNROLLED_EXPRESSIONS {
                break;
            }
        }
        self.code.rewind(mark);
        self.active = entered;
        Ok(false)
    }

    fn iterate(&mut self, parts: Parts, span: Span) -> Lowered<()> {
        self.forget_what_changes(parts.0);
        let running = self.code.cell(self.active);
        let rounds = self.code.cell(Value::ZERO);
        let mark = self.code.mark();
        self.code.open(true);
        self.branches += 1;

        let [is_running, before, fuel] = [running, rounds, self.fuel.left].map(|cell| self.code.load(cell));
        // True is -1.
        let count = self.apply(IntSubtract, [before, is_running]);
        self.code.set(rounds, count, Value::TRUE);
        let has_fuel = self.apply(SignedLess, [count, fuel]);
        self.active = self.apply(Both, [is_running, has_fuel]);
        self.round(parts, false, count, span)?;
        self.code.set(running, self.active, Value::TRUE);
        self.code.push(Statement::BreakUnless(self.active));

        self.branches -= 1;
        self.code.close(Statement::Loop);
        self.code.forget_since(mark);
        self.active = Value::FALSE;
        let rounds = self.code.load(rounds);
        let site = self.site(span, Vec::new());
        self.fuel.spend(&mut self.code, rounds, site);
        Ok(())
    }

    /// `count` is 1 in the first round.
    fn round(
        &mut self,
        ([body, continuing], break_if): Parts,
        is_unrolled: bool,
        count: Value,
        span: Span,
    ) -> Lowered<()> {
        let is_shown = self.begin_round(count, span);
        self.scoped(ScopeKind::Round { is_unrolled }, |this| this.open_block(body))?;
        self.open_block(continuing)?;
        if let Some(condition) = break_if.filter(|_| self.active != Value::FALSE) {
            let is_done = self.data(condition)?.at(0);
            self.break_where(is_done);
        }
        self.end_round(is_shown);
        Ok(())
    }

    /// What a later round finds in a variable that the loop sets is not what the first one does.
    fn forget_what_changes(&mut self, blocks: [&Block; 2]) {
        let mut pointers = Vec::<Handle<Expression>>::new();
        let mut variables = Vec::new();
        let mut visit = |statement: &Naga, _| match statement {
            Naga::Store { pointer, .. } => pointers.push(*pointer),
            Naga::Call { function, arguments, .. } => {
                pointers.extend(arguments);
                // naga counts a variable whose pointer is passed on as only read, so any use may be a write.
                let uses = &self.shader.info[*function];
                variables
                    .extend(self.privates.iter().filter(|(global, _)| !uses[**global].is_empty()).map(|(_, it)| *it));
            }
            _ => {}
        };
        blocks.iter().for_each(|block| walk(block, &mut visit));
        variables.extend(pointers.into_iter().filter_map(|pointer| self.variable_under(pointer)));
        variables.sort_unstable();
        variables.dedup();
        variables.into_iter().for_each(|variable| self.code.forget(variable));
    }
}

/// For each function, whether it has a loop. naga lists a function after those that it calls.
pub fn functions_with_loops(module: &naga::Module) -> Vec<bool> {
    module.functions.iter().fold(Vec::new(), |mut known, (_, function)| {
        known.push(has_loop(&function.body, &known));
        known
    })
}

fn has_loop(block: &Block, functions: &[bool]) -> bool {
    let mut is_found = calls_any(block, functions);
    walk(block, &mut |statement, _| is_found |= matches!(statement, Naga::Loop { .. }));
    is_found
}
