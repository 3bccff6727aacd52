//! A look at the text before any parser sees it. Both parsers recurse, and neither bounds every kind of nesting.

use crate::limits;

/// The text with a space for each byte of a comment.
pub fn without_comments(text: &str) -> Vec<u8> {
    let mut code = text.as_bytes().to_vec();
    let mut depth = 0;
    let mut at = 0;
    while at < code.len() {
        let rest = &code[at..];
        let blanked = match rest {
            [b'/', b'/', ..] if depth == 0 => text[at..].find(ends_line).unwrap_or(rest.len()),
            [b'/', b'*', ..] | [b'*', b'/', ..] if depth > 0 || rest[0] == b'/' => {
                depth += if rest[0] == b'/' { 1 } else { -1 };
                2
            }
            _ => usize::from(depth > 0),
        };
        code[at..at + blanked].fill(b' ');
        at += blanked.max(1);
    }
    code
}

fn ends_line(letter: char) -> bool {
    matches!(letter, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// What is open inside one pair of brackets.
#[derive(Clone, Copy, Default)]
struct Level {
    /// The operators, accesses and `else`s so far. Each may make the syntax tree one deeper.
    chain: usize,
    /// Each `<` that no `>` has closed. A comma does not end a template.
    templates: usize,
}

/// The offset at which a text first nests too deeply, and why. It adds its own to the `declarations`, since those that
/// use each other are a chain too.
pub fn too_deep(text: &str, declarations: &mut usize) -> Option<(usize, String)> {
    let code = without_comments(text);
    let mut outer = Vec::<Level>::new();
    let mut level = Level::default();
    let mut outer_depth = 0;
    for at in 0..code.len() {
        let is_else = |rest: &[u8]| rest.trim_ascii_start().starts_with(b"else");
        match &code[at..] {
            [b'(' | b'[' | b'{', ..] => {
                level.chain += usize::from(code[at] == b'[');
                outer_depth += level.chain + level.templates;
                outer.push(std::mem::take(&mut level));
            }
            [close @ (b')' | b']' | b'}'), rest @ ..] => {
                level = outer.pop().unwrap_or_default();
                outer_depth -= level.chain + level.templates;
                if *close == b'}' {
                    level = Level { chain: if is_else(rest) { level.chain + 1 } else { 0 }, templates: 0 };
                }
            }
            [b';', ..] => level = Level::default(),
            [b',', ..] => level.chain = 0,
            [b'<', b'<' | b'=', ..] => level.chain += 1,
            [b'<', ..] if at == 0 || code[at - 1] != b'<' => level.templates += 1,
            [b'>', ..] if level.templates > 0 => level.templates -= 1,
            [b'.', next, ..] if !next.is_ascii_digit() => level.chain += 1,
            [b'+' | b'-' | b'*' | b'/' | b'%' | b'&' | b'|' | b'^' | b'!' | b'~' | b'>' | b'@', ..] => level.chain += 1,
            _ => {}
        }
        *declarations += usize::from(outer.is_empty() && b";}".contains(&code[at]));
        if *declarations > limits::DECLARATIONS {
            return Some((at, format!("the declarations are past the limit of {}", limits::DECLARATIONS)));
        }
        if outer.len() > limits::BRACKETS {
            return Some((at, format!("brackets inside each other are past the limit of {}", limits::BRACKETS)));
        }
        if outer_depth + level.chain + level.templates > limits::CHAIN {
            return Some((at, format!("operators and `else`s in one chain are past the limit of {}", limits::CHAIN)));
        }
    }
    None
}
