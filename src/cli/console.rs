//! Messages and progress on standard error, and results on standard output. A closed pipe is no reason to stop.

use std::fmt::Display;
use std::io::{Write, stderr, stdout};
use std::path::Path;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use serde::Serialize;

use crate::Error;
use crate::report::Output;
use crate::report::text::printable;

pub struct Console {
    json: bool,
    bar: ProgressBar,
}

impl Console {
    pub fn new(json: bool) -> Self {
        Self { json, bar: ProgressBar::hidden() }
    }

    pub fn wants_json(&self) -> bool {
        self.json
    }

    /// Prints one line.
    pub fn say(&self, message: impl Display) {
        self.bar.suspend(|| _ = writeln!(stderr(), "{}", printable(&message.to_string())));
    }

    pub fn warn_all(&self, warnings: &[String]) {
        warnings.iter().for_each(|warning| self.say(format_args!("warning: {warning}")));
    }

    /// Prints one line of what a command was asked for, unless that is wanted as JSON.
    pub fn answer(&self, line: impl Display) {
        if !self.json {
            _ = writeln!(stdout(), "{}", printable(&line.to_string()));
        }
    }

    /// Prints the result, if it is wanted as JSON.
    pub fn result(&self, result: &impl Serialize) {
        if self.json {
            _ = serde_json::to_string_pretty(result).map(|text| writeln!(stdout(), "{text}"));
        }
    }

    /// Takes an output folder, and says so if that means waiting.
    pub fn claim<'a>(&self, folder: &'a Path) -> Result<Output<'a>, Error> {
        Output::claim(folder, || self.say(format_args!("waiting for another run that writes to {}", folder.display())))
    }

    /// Shows a bar on a terminal while the items are gone through.
    pub fn progress<I: ExactSizeIterator>(
        &self,
        doing: &'static str,
        items: I,
    ) -> impl Iterator<Item = I::Item> + use<I> {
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
