//! Messages and progress on standard error, and results on standard output.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write, stderr, stdout};
use std::path::Path;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use golden::FileError;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use parking_lot::Mutex;
use serde::Serialize;

use crate::report::{Output, printable, printable_json};
use crate::{Error, Renderer};

pub struct Console {
    json: bool,
    bar: ProgressBar,
    /// The first write to standard output that failed.
    failure: OnceLock<io::Error>,
}

impl Console {
    pub fn new(json: bool) -> Self {
        Self { json, bar: ProgressBar::hidden(), failure: OnceLock::new() }
    }

    /// Fails if any output was lost. A reader that has closed its pipe did not want the rest.
    pub fn finish(&mut self) -> Result<(), Error> {
        let failure = self.failure.take().or_else(|| stdout().flush().err());
        let failure = failure.filter(|error| error.kind() != io::ErrorKind::BrokenPipe);
        failure.map_or(Ok(()), |error| Err(FileError::Write("standard output".into(), error).into()))
    }

    /// Prints text of our own to standard output, as it is.
    pub fn print(&self, text: impl AsRef<[u8]>) {
        self.note_write(stdout().write_all(text.as_ref()));
    }

    /// Takes note of how a write to standard output went.
    pub fn note_write(&self, result: io::Result<()>) {
        if let Err(error) = result {
            _ = self.failure.set(error);
        }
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
            self.print(printable(&line.to_string()) + "\n");
        }
    }

    /// Prints the result, if it is wanted as JSON.
    pub fn result(&self, result: &impl Serialize) {
        match self.json.then(|| serde_json::to_string_pretty(result)) {
            Some(Ok(text)) => self.print(String::from_iter(text.split('\n').map(|line| printable_json(line) + "\n"))),
            Some(Err(error)) => self.note_write(Err(error.into())),
            None => {}
        }
    }

    /// Takes an output folder, and says so if that means waiting.
    pub fn claim(&self, folder: &Path) -> Result<Output, Error> {
        Output::claim(folder, || self.say_waiting(folder))
    }

    /// Call it before anything can fail, or the last run's reports would stand for this one's.
    pub fn withdraw_reports(&self, folder: &Path) -> Result<(), Error> {
        Output::claim_if_used(folder, || self.say_waiting(folder))?
            .map_or(Ok(()), |mut output| output.withdraw_reports())
    }

    fn say_waiting(&self, folder: &Path) {
        self.say(format_args!("waiting for another run that writes to {}", folder.display()));
    }

    /// Says now and then how far a renderer's path tracer is, in a log too.
    pub fn follow(&self, renderer: &mut Renderer) {
        let bar = self.bar.clone();
        let pause = Duration::from_secs(if stderr().is_terminal() { 2 } else { 10 });
        let last_said = Mutex::new(Instant::now());
        renderer.on_progress(move |done, total| {
            let mut last_said = last_said.lock();
            if last_said.elapsed() >= pause {
                *last_said = Instant::now();
                bar.suspend(|| _ = writeln!(stderr(), "traced {done} of {total} samples"));
            }
        });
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
