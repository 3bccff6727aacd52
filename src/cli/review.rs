//! `diptych review`.

use std::io::{IsTerminal, Write, stderr, stdin};
use std::path::{Path, PathBuf};

use golden::{FileError, Golden};

use super::Exit;
use super::bless::Entry;
use super::console::Console;
use super::report::describe;
use crate::report::{CaseResult, DEFAULT_FOLDER, PAGE, Report, Status, inside};
use crate::suite::{Blessed, Judge, Overrides};
use crate::{Error, Library, Picture, Pixels};

/// Columns of the terminal for each picture of a preview, and the most pixels down.
const PREVIEW: [u32; 2] = [26, 32];

#[derive(clap::Args)]
pub struct Review {
    /// An output folder of `test`
    #[arg(value_name = "DIR", default_value = DEFAULT_FOLDER)]
    folder: PathBuf,
}

enum Answer {
    Accept,
    Reject,
    Skip,
    Quit,
}

pub fn run(command: &Review, library: &Library, console: &Console) -> Result<Exit, Error> {
    let (folder, report) = (command.folder.as_path(), Report::read(&command.folder)?);
    let failures = Vec::from_iter(report.cases.iter().filter(|case| case.status != Status::Passed));
    let (mut accepted, mut rejected) = (Vec::new(), Vec::new());
    for (index, &case) in failures.iter().enumerate() {
        console.say(format_args!("[{} of {}]", index + 1, failures.len()));
        describe(case, folder, console);
        let Some(picture) = candidate(folder, case)? else {
            console.say("  there is no CPU picture to accept");
            continue;
        };
        preview(folder, case)?;
        console.say(format_args!("  in full: {}", folder.join(PAGE).display()));
        match ask()? {
            Answer::Accept => {
                let entry = Entry::adopted(library, &Overrides::default(), (folder, case), console)?;
                accepted.extend((![Blessed::Refused, Blessed::Error].contains(&entry.status)).then_some(&case.name));
            }
            // Under another name it can still be looked at, but `bless --from` no longer takes it.
            Answer::Reject => {
                let renamed = picture.with_extension("").with_extension("rejected.png");
                std::fs::rename(&picture, &renamed).map_err(|error| FileError::Write(renamed, error))?;
                rejected.push(&case.name);
            }
            Answer::Skip => {}
            Answer::Quit => break,
        }
    }
    let left = failures.len() - accepted.len() - rejected.len();
    console.say(format_args!("{} accepted, {} rejected, {left} left", accepted.len(), rejected.len()));
    console.result(&serde_json::json!({ "accepted": accepted, "rejected": rejected, "left": left }));
    Ok(if accepted.len() == failures.len() { Exit::Success } else { Exit::Mismatch })
}

fn candidate(folder: &Path, case: &CaseResult) -> Result<Option<PathBuf>, Error> {
    let file = case.checks.iter().find(|check| check.path == Judge::CPU.path).and_then(|check| check.actual.as_deref());
    Ok(file.map(|file| inside(folder, file)).transpose()?.filter(|path| path.exists()))
}

/// The end of the input is never taken for consent.
fn ask() -> Result<Answer, Error> {
    loop {
        _ = write!(stderr(), "[a]ccept, [r]eject, [s]kip or [q]uit? ");
        let mut line = String::new();
        let length = stdin().read_line(&mut line).map_err(|error| FileError::Read("standard input".into(), error))?;
        if length == 0 || !stdin().is_terminal() {
            _ = writeln!(stderr());
        }
        match line.trim().to_lowercase().as_str() {
            "a" | "accept" | "y" | "yes" => return Ok(Answer::Accept),
            "r" | "reject" | "n" | "no" => return Ok(Answer::Reject),
            "s" | "skip" => return Ok(Answer::Skip),
            "q" | "quit" => return Ok(Answer::Quit),
            _ if length == 0 => return Ok(Answer::Quit),
            _ => {}
        }
    }
}

/// Shows the golden, the new picture and their difference on a terminal, two pixels to a character.
fn preview(folder: &Path, case: &CaseResult) -> Result<(), Error> {
    let wants_color = stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let Some(check) = case.checks.first().filter(|_| wants_color) else { return Ok(()) };
    let mut pictures = Vec::new();
    for file in [&check.expected, &check.actual, &check.difference].into_iter().flatten() {
        pictures.extend(Golden::read(&inside(folder, file)?)?.map(|golden| golden.picture));
    }
    let Some([width, height]) = pictures.first().map(Picture::size) else { return Ok(()) };
    let step = width.div_ceil(PREVIEW[0]).max(height.div_ceil(PREVIEW[1])) as usize;
    for top in (0..height as usize).step_by(2 * step) {
        let cells = pictures.iter().map(|picture| {
            let cell = |x| {
                format!(
                    "\x1b[38;2;{}m\x1b[48;2;{}m▀",
                    color(picture, x, top, step),
                    color(picture, x, top + step, step)
                )
            };
            String::from_iter((0..width as usize).step_by(step).map(cell)) + "\x1b[0m "
        });
        _ = writeln!(stderr(), "{}", String::from_iter(cells));
    }
    Ok(())
}

/// The mean of a square, as a terminal takes it.
fn color(picture: &Picture, left: usize, top: usize, side: usize) -> String {
    let [width, height] = picture.size().map(|side| side as usize);
    let indices =
        (top..height.min(top + side)).flat_map(|y| (left..width.min(left + side)).map(move |x| y * width + x));
    let square = Vec::from_iter(indices.map(|index| match picture.pixels() {
        Pixels::Bytes(bytes) => bytes[index],
        Pixels::Shorts(shorts) | Pixels::Pq(shorts) => shorts[index].map(|value| (value >> 8) as u8),
        _ => [0; 4],
    }));
    let mean =
        |channel: usize| square.iter().map(|pixel| usize::from(pixel[channel])).sum::<usize>() / square.len().max(1);
    format!("{};{};{}", mean(0), mean(1), mean(2))
}
