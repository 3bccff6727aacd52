//! `diptych review`.

use std::io::{IsTerminal, Write, stderr, stdin};
use std::path::{Path, PathBuf};

use golden::{FileError, Golden};

use super::Exit;
use super::bless::Entry;
use super::console::Console;
use super::report::describe;
use crate::report::{CaseResult, DEFAULT_FOLDER, PAGE, Report, Status, inside, rejected_name};
use crate::suite::{Blessed, Blessing, Overrides};
use crate::{Backend, Error, Library, Picture, Pixels, Renderer};

/// Columns of the terminal for each picture of a preview, and the most pixels down.
const PREVIEW: [u32; 2] = [26, 32];

#[derive(clap::Args)]
pub struct Review {
    /// An output folder of `test`
    #[arg(value_name = "DIR", default_value = DEFAULT_FOLDER)]
    folder: PathBuf,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Answer {
    Accept,
    Reject,
    Skip,
    Quit,
}

pub fn run(command: &Review, library: &Library, console: &Console) -> Result<Exit, Error> {
    let folder = command.folder.as_path();
    let report = Report::read(folder)?;
    let overrides = Overrides::default();
    let mut blessing = Blessing::new(library, &overrides, Renderer::new(&Backend::Cpu.into())?);
    let failures = Vec::from_iter(report.cases.iter().filter(|case| case.status != Status::Passed));
    let earlier = failures.iter().map(|case| earlier_answer(&mut blessing, folder, case));
    let mut answers = earlier.collect::<Result<Vec<_>, _>>()?;

    for (index, (case, answer)) in
        failures.iter().zip(&mut answers).enumerate().filter(|(_, (_, answer))| **answer == Answer::Skip)
    {
        console.say(format_args!("[{} of {}]", index + 1, failures.len()));
        match review(case, folder, &mut blessing, console)? {
            Answer::Quit => break,
            given => *answer = given,
        }
    }
    let names = |wanted| {
        Vec::from_iter(
            failures.iter().zip(&answers).filter(|(_, answer)| **answer == wanted).map(|(case, _)| &case.name),
        )
    };
    let accepted = names(Answer::Accept);
    let rejected = names(Answer::Reject);
    let left = names(Answer::Skip).len();
    console.say(format_args!("{} accepted, {} rejected, {left} left", accepted.len(), rejected.len()));
    console.result(&serde_json::json!({ "accepted": accepted, "rejected": rejected, "left": left }));
    Ok(if accepted.len() == failures.len() { Exit::Success } else { Exit::Mismatch })
}

/// What an earlier review decided, as the files show it.
fn earlier_answer(blessing: &mut Blessing, folder: &Path, case: &CaseResult) -> Result<Answer, Error> {
    let Some(file) = case.candidate() else { return Ok(Answer::Skip) };
    let picture = inside(folder, file)?;
    if !picture.exists() && inside(folder, &rejected_name(file))?.exists() {
        return Ok(Answer::Reject);
    }
    let is_accepted =
        blessing.finder.case_of(case).is_ok_and(|here| here.has_adopted(blessing.library.source(), &picture));
    Ok(if is_accepted { Answer::Accept } else { Answer::Skip })
}

/// Asks about one failure, and carries the answer out. One that cannot be is a skip.
fn review(case: &CaseResult, folder: &Path, blessing: &mut Blessing, console: &Console) -> Result<Answer, Error> {
    describe(case, folder, console);
    let Some(file) = case.candidate().filter(|file| folder.join(file).exists()) else {
        console.say("  there is no CPU picture to accept");
        return Ok(Answer::Skip);
    };
    preview(folder, case)?;
    console.say(format_args!("  in full: {}", folder.join(PAGE).display()));
    let answer = ask()?;
    if answer == Answer::Reject {
        console.claim(folder)?.reject(file)?;
    }
    let has_failed = answer == Answer::Accept
        && [Blessed::Refused, Blessed::Error]
            .contains(&Entry::adopted(blessing, folder, case).told(console).outcome.status);
    Ok(if has_failed { Answer::Skip } else { answer })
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
    let wants_color = anstream::AutoStream::choice(&stderr()) != anstream::ColorChoice::Never;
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
        _ = writeln!(anstream::stderr(), "{}", String::from_iter(cells));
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
