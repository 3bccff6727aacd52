//! Making users' text safe to print.

/// Names come from files, and must not be able to steer a terminal, forge a line of a log or command a CI runner.
pub fn printable(text: &str) -> String {
    escaped(text, |character| {
        character.escape_default().collect::<String>().replace('#', "\\u{23}").replace(':', "\\u{3a}")
    })
}

/// Likewise for a line of JSON, which keeps its value.
pub fn printable_json(line: &str) -> String {
    escaped(line, |character| format!("\\u{:04x}", u32::from(character)))
}

fn escaped(text: &str, escape: impl Fn(char) -> String) -> String {
    let first = text.len() - text.trim_start().len();
    let is_unsafe = |at: usize, character: char| match character {
        // GitHub's runner takes `##[error]` anywhere in a line for a command, as others do `##vso[` and `##teamcity[`.
        '#' => text[at..]
            .strip_prefix("##")
            .is_some_and(|rest| rest.trim_start_matches(char::is_alphabetic).starts_with('[')),
        ':' => at == first && text[at..].starts_with("::"),
        // These break a line, or turn the direction of writing.
        '\u{61C}' | '\u{200E}' | '\u{200F}' | '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}' => true,
        _ => character.is_control(),
    };
    text.char_indices()
        .map(|(at, character)| if is_unsafe(at, character) { escape(character) } else { character.into() })
        .collect()
}

/// The name of the Rust test of a case on one path.
pub fn test_name(path: &str, case: &str) -> String {
    printable(&format!("{path}::{case}"))
}
#[cfg(test)]
mod tests {
    use super::printable;

    #[test]
    fn only_what_a_runner_would_obey_is_escaped() {
        assert_eq!(printable("  ::error::a ###[b] ##vso[c]"), r"  \u{3a}:error::a #\u{23}#[b] \u{23}#vso[c]");
        assert_eq!(printable("cpu::a ## [b] C# क्\u{200D}ष"), "cpu::a ## [b] C# क्\u{200D}ष");
    }
}
