//! Making every declaration show in a trace.
//!
//! naga leaves no statement for a `let`, or for a `var` that starts as a constant. So a trace is compiled from a text in
//! which a marker, `{var x=x;}`, follows each of those. That is a store, at the right place and under the right name.

use std::collections::HashSet;

use naga::Statement;

use crate::error::ShaderError;
use crate::module::{Shader, start};
use crate::scan::without_comments;
use crate::source::Source;
use crate::stack::on_large_stack;
use crate::walk::walk;

/// A pointer or a texture cannot be stored, which only naga can tell. Each one that it finds costs a parse.
const MOST_PARSES: usize = 256;

/// A `let` or a `var` that is a statement of a function.
struct Declaration<'a> {
    name: &'a str,
    start: usize,
    /// After its semicolon.
    end: usize,
}

impl Shader {
    /// The same shader, with markers.
    pub(crate) fn with_markers(&self) -> Result<Self, ShaderError> {
        on_large_stack(|| self.parse_with_markers()).map_err(|error| self.source.error(0, error.to_string()))?
    }

    fn parse_with_markers(&self) -> Result<Self, ShaderError> {
        let mut stores = HashSet::new();
        let entries = self.module.entry_points.iter().map(|entry| &entry.function);
        for function in self.module.functions.iter().map(|(_, function)| function).chain(entries) {
            walk(&function.body, &mut |statement, span| {
                stores.extend(matches!(statement, Statement::Store { .. }).then(|| start(span)));
            });
        }
        let mut unseen = declarations(&self.source.text);
        unseen.retain(|declaration| !stores.contains(&declaration.start));
        let mut parses = 0;
        loop {
            parses += 1;
            let (source, ends) = marked(&self.source, &unseen);
            match Self::parse(&source.text) {
                Ok(parsed) => return Ok(Self::of(source, parsed)),
                Err((offset, message)) => match ends.iter().position(|&end| offset < end) {
                    Some(index) if parses < MOST_PARSES => _ = unseen.remove(index),
                    _ => return Err(source.error(offset, format!("it cannot be traced: {message}"))),
                },
            }
        }
    }
}

/// Leaves out those in the header of a `for`, and those that plainly name a pointer.
fn declarations(text: &str) -> Vec<Declaration<'_>> {
    let code = without_comments(text);
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
    let mut found = Vec::new();
    let mut open = Vec::new();
    for start in 0..code.len() {
        match &code[start..] {
            [bracket @ (b'(' | b'{'), ..] => open.push(*bracket),
            [b')' | b'}', ..] => _ = open.pop(),
            [b'l', b'e', b't', next, ..] | [b'v', b'a', b'r', next, ..]
                if open.last() == Some(&b'{') && !is_in_name(next) && !is_in_name(&code[start - 1]) =>
            {
                let statement = code[start..].split(|&byte| byte == b';').next().unwrap_or_default();
                let mut sides = statement.splitn(2, |&byte| byte == b'=');
                let before_type = sides.next().unwrap_or_default().split(|&byte| byte == b':').next();
                let head = before_type.unwrap_or_default().trim_ascii_end();
                let length = head.iter().rev().take_while(|byte| is_in_name(byte)).count();
                if !sides.next().unwrap_or_default().trim_ascii_start().starts_with(b"&") {
                    let name = &text[start + head.len() - length..][..length];
                    found.push(Declaration { name, start, end: start + statement.len() + 1 });
                }
            }
            _ => {}
        }
    }
    found
}

/// Also returns where each marker ends. A marker counts as written where its declaration is.
fn marked(source: &Source, declarations: &[Declaration]) -> (Source, Vec<usize>) {
    let mut marked = Source { text: String::new(), anchors: Vec::new(), ..source.clone() };
    let mut ends = Vec::new();
    let mut copied = 0;
    for &Declaration { name, start, end } in declarations {
        marked.copy_from(source, copied..end);
        marked.text.push('{');
        marked.anchors.push((marked.text.len(), source.origin(start)));
        marked.text.push_str(&format!("var {name}={name};}}"));
        ends.push(marked.text.len());
        copied = end;
    }
    marked.copy_from(source, copied..source.text.len());
    (marked, ends)
}
