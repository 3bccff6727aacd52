//! Messages and progress on standard error, and results on standard output. A closed pipe is no reason to stop.

use std::fmt::Display;
use std::io::{Write, stderr, stdout};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use serde::Serialize;

pub struct Console {
    json: bool,
    bar: ProgressBar,
}

/// Names come from files, and must not be able to steer a terminal or forge a line of a log.
fn printable(message: impl Display) -> String {
    message
        .to_string()
        .chars()
        .map(|character| if character.is_control() { character.escape_default().to_string() } else { character.into() })
        .collect()
}

impl Console {
    pub fn new(json: bool) -> Self {
        Self { json, bar: ProgressBar::hidden() }
    }

    /// Prints one line.
    pub fn say(&self, message: impl Display) {
        self.bar.suspend(|| _ = writeln!(stderr(), "{}", printable(message)));
    }

    pub fn warn_all(&self, warnings: &[String]) {
        warnings.iter().for_each(|warning| self.say(format_args!("warning: {warning}")));
    }

    /// Prints one line of what a command was asked for, unless that is wanted as JSON.
    pub fn answer(&self, line: impl Display) {
        if !self.json {
            _ = writeln!(stdout(), "{}", printable(line));
        }
    }

    /// Prints the result, if it is wanted as JSON.
    pub fn result(&self, result: &impl Serialize) {
        if self.json {
            _ = serde_json::to_string_pretty(result).map(|text| writeln!(stdout(), "{text}"));
        }
    }

    /// Shows a bar on a terminal while the items are gone through.
    pub fn progress<I: ExactSizeIterator>(&self, doing: &'static str, items: I) -> impl Iterator<Item = I::Item> {
        self.bar.set_style(
            ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}, {eta} left")
                .unwrap_or_else(|_| ProgressStyle::default_bar()),
        );
        self.bar.set_length(items.len() as u64);
        self.bar.set_message(doing);
        self.bar.set_draw_target(ProgressDrawTarget::stderr());
        self.bar.clone().with_finish(indicatif::ProgressFinish::AndClear).wrap_iter(items)
    }
}

/// A count with its noun, which is given in the singular.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
