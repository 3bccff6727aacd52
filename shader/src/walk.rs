//! Searching naga's statements.

use naga::{Block, Span, Statement};

/// Visits every statement in a block, however deep.
pub fn walk(block: &Block, visit: &mut impl FnMut(&Statement, Span)) {
    let mut pending = vec![block];
    while let Some(block) = pending.pop() {
        for (statement, &span) in block.span_iter() {
            visit(statement, span);
            match statement {
                Statement::Block(inner) => pending.push(inner),
                Statement::If { accept, reject, .. } => pending.extend([accept, reject]),
                Statement::Loop { body, continuing, .. } => pending.extend([body, continuing]),
                Statement::Switch { cases, .. } => pending.extend(cases.iter().map(|case| &case.body)),
                _ => {}
            }
        }
    }
}

/// Whether a block calls any of the functions that are marked, by their index.
pub fn calls_any(block: &Block, functions: &[bool]) -> bool {
    let mut is_found = false;
    walk(block, &mut |statement, _| {
        is_found |= matches!(statement, Statement::Call { function, .. } if functions[function.index()]);
    });
    is_found
}
