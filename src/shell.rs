//! Spelling commands so that they can be pasted into this system's shell.

/// Text as one word of a command line.
pub fn shell_word(text: &str) -> String {
    if cfg!(windows) { windows_word(text) } else { shlex::try_quote(text).unwrap_or_default().into() }
}

/// For PowerShell, and wherever the text allows also for cmd and Git's bash.
fn windows_word(text: &str) -> String {
    const SINGLE_QUOTES: [char; 5] = ['\'', '‘', '’', '‚', '‛'];
    let is_bare = |letter: char| letter.is_ascii_alphanumeric() || "-_./:@+".contains(letter);
    if !text.is_empty() && !text.starts_with(['@', '-']) && text.chars().all(is_bare) {
        text.into()
    } else if !text.contains(['"', '“', '”', '„', '$', '`', '%', '!']) && !text.ends_with('\\') {
        format!("\"{text}\"")
    } else {
        let doubled = text
            .chars()
            .flat_map(|letter| std::iter::repeat_n(letter, 1 + usize::from(SINGLE_QUOTES.contains(&letter))));
        format!("'{}'", String::from_iter(doubled))
    }
}

#[test]
fn windows_gets_the_quotes_that_most_of_its_shells_take() {
    let words = ["C:/a@b.glb", "@a", "a & b", "it's", "it's $(a)", "%a%’"].map(windows_word);
    assert_eq!(words, ["C:/a@b.glb", r#""@a""#, r#""a & b""#, r#""it's""#, "'it''s $(a)'", "'%a%’’'"]);
}
