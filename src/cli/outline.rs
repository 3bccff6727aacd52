//! What is needed of a command line even when the parser refuses it, which it does at the first fault.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::CommandFactory;

use super::arguments::Arguments;
use super::console::Console;
use crate::Error;
use crate::paths::is_among;
use crate::report::DEFAULT_FOLDER;

#[derive(Debug, Default, PartialEq)]
pub struct Outline {
    pub json: bool,
    /// The folder that its reports would go to, unless it reads the reports there.
    output: Option<PathBuf>,
}

impl Outline {
    pub fn of(words: &[OsString]) -> Self {
        let mut words = words.iter().skip(1).map(|word| word.to_string_lossy());
        let flags = Vec::from_iter(words.by_ref().take_while(|word| word != "--"));
        let mut rest = flags.iter().map(AsRef::as_ref);
        let parser = Arguments::command();
        let mut outline = Self::default();
        let mut command = None;
        let mut operands = Vec::from_iter(words.map(|word| PathBuf::from(&*word)));
        while let Some(word) = rest.next() {
            let is_report = command == Some("report");
            match word {
                "--json" => outline.json = true,
                "--asset-root" => _ = rest.next(),
                _ if word == "--out" || word == "-o" && is_report => outline.output = rest.next().map(Into::into),
                _ if word.starts_with("--out=") => outline.output = Some(word["--out=".len()..].into()),
                _ if word.starts_with("-o") && is_report => {
                    outline.output = Some(word[2..].trim_start_matches('=').into())
                }
                _ if command.is_none() && parser.find_subcommand(word).is_some() => command = Some(word),
                _ => operands.push(word.into()),
            }
        }
        outline.output = match command {
            Some("test") if flags.iter().any(|word| word == "--list") => None,
            Some("test" | "report") => outline.output.or(Some(DEFAULT_FOLDER.into())),
            Some("diff" | "truth") => outline.output,
            _ => None,
        };
        outline.output.take_if(|output| command == Some("report") && is_among(output, &operands));
        outline
    }

    pub fn withdraw_reports(&self, console: &Console) -> Result<(), Error> {
        self.output.iter().try_for_each(|folder| console.withdraw_reports(folder))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_output_folder_is_found_past_any_fault() {
        for (line, json, output) in [
            ("test --nonsense --out x --json", true, Some("x")),
            ("--json --asset-root diff test --out=x", true, Some("x")),
            ("test -- --json", false, Some(DEFAULT_FOLDER)),
            ("test --list", false, None),
            ("report a -o x", false, Some("x")),
            ("report . -o.", false, None),
            ("diff a b -o x.png", false, None),
            ("render test --out x", false, None),
        ] {
            let words = Vec::from_iter(["diptych"].into_iter().chain(line.split(' ')).map(OsString::from));
            assert_eq!(Outline::of(&words), Outline { json, output: output.map(Into::into) }, "{line}");
        }
    }
}
