//! A summary that fits in a pull request's comment.

use super::printable::printable;
use super::text::counted;
use super::{Report, Status};

pub const FILE: &str = "summary.md";
const HEADING: &str = "### Diptych: ";
/// GitHub takes 65,536 characters in a comment.
const ROOM: usize = 50_000;
const ROOM_FOR_NOTES: usize = 10_000;

/// Whether a text starts as every summary does.
pub fn is_summary(text: &str) -> bool {
    let totals = text.strip_prefix(HEADING).and_then(|rest| rest.split_once(" passed, "));
    totals.is_some_and(|(count, _)| count.parse::<usize>().is_ok())
}

pub fn summary(report: &Report) -> String {
    let mut text = format!("{HEADING}{}\n", report.totals());
    let failures = Vec::from_iter(report.worst_first().into_iter().filter(|case| case.status != Status::Passed));
    for (index, case) in failures.iter().enumerate() {
        let facts = String::from_iter(
            case.facts().iter().map(|fact| format!("- {}: {}\n", escaped(&fact.label), code(&fact.text))),
        );
        let section = format!("\n**{}** {}\n\n{facts}", case.status.word(), code(&case.title()));
        if text.len() + section.len() > ROOM {
            text += &format!("\n`index.html` has {}.\n", counted(failures.len() - index, "more failure"));
            break;
        }
        text += &section;
    }
    let warnings = report.warnings();
    let notes = report.notes().into_iter().chain(warnings.iter().map(|warning| format!("warning: {warning}")));
    let lines = Vec::from_iter(notes.map(|note| format!("\n{}\n", code(&note))));
    for (index, line) in lines.iter().enumerate() {
        if text.len() + line.len() > ROOM + ROOM_FOR_NOTES {
            return text + &format!("\n`index.html` has {}.\n", counted(lines.len() - index, "more warning"));
        }
        text += line;
    }
    text
}

/// Within `code`, a name cannot mention a person or link to an issue.
fn code(text: &str) -> String {
    format!("<code>{}</code>", escaped(text))
}

/// Text that stays text, in Markdown and in HTML.
pub fn escaped(text: &str) -> String {
    let spell = |character: char| match character {
        '<' => "&lt;".into(),
        '>' => "&gt;".into(),
        '&' => "&amp;".into(),
        '"' => "&quot;".into(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '~' | '|' | '$' | '#' => format!("&#{};", u32::from(character)),
        _ => String::from(character),
    };
    printable(text).chars().map(spell).collect()
}
