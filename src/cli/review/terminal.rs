//! Asking about each failure, and about each group of them, on standard input.

use std::io::{IsTerminal, Write, stderr, stdin};
use std::ops::ControlFlow::{self, Break, Continue};

use golden::FileError;

use super::docket::{Docket, Ruling};
use super::preview;
use crate::Error;
use crate::cli::report::describe;
use crate::report::{Group, PAGE, Status};

/// Of a group's cases, so many are named and pictured.
const SHOWN: usize = 2 * preview::IN_A_ROW;

#[derive(Clone, Copy)]
enum Answer {
    Rule(Ruling),
    OneByOne,
    Skip,
    Quit,
}

pub fn review(docket: &mut Docket) -> Result<(), Error> {
    let mut number = 1;
    for group in docket.report.groups() {
        if docket.report.cases[group.cases[0]].status != Status::Passed {
            if review_group(docket, &group, number)?.is_break() {
                break;
            }
            number += group.cases.len();
        }
    }
    Ok(())
}

/// `first` is the number of its first case among the failures.
fn review_group(docket: &mut Docket, Group { cause, cases }: &Group, first: usize) -> Result<ControlFlow<()>, Error> {
    let is_open = |index: &usize| !docket.rulings.contains_key(index);
    let numbered = Vec::from_iter(cases.iter().copied().zip(first..).filter(|(index, _)| is_open(index)));
    let open = Vec::from_iter(numbered.iter().map(|&(index, _)| index));
    let total = docket.failure_count();
    if !open.is_empty() {
        docket.check_run()?;
    }
    if let Some(cause) = cause.as_ref().filter(|_| open.len() > 1) {
        let last = first + cases.len() - 1;
        docket.console.say(format_args!("[{first} to {last} of {total}] {} cases: {cause}", open.len()));
        match ask_about_group(docket, &open)? {
            Answer::OneByOne => {}
            answer => return carry_out(docket, &open, answer),
        }
    }
    for (index, number) in numbered {
        docket.console.say(format_args!("[{number} of {total}]"));
        let answer = ask_about_case(docket, index)?;
        if carry_out(docket, &[index], answer)?.is_break() {
            return Ok(Break(()));
        }
    }
    Ok(Continue(()))
}

fn carry_out(docket: &mut Docket, cases: &[usize], answer: Answer) -> Result<ControlFlow<()>, Error> {
    if let Answer::Rule(ruling) = answer {
        docket.decide(cases, ruling)?;
    }
    Ok(if matches!(answer, Answer::Quit) { Break(()) } else { Continue(()) })
}

fn ask_about_group(Docket { folder, report, console, .. }: &Docket, cases: &[usize]) -> Result<Answer, Error> {
    let cases = Vec::from_iter(cases.iter().map(|&index| &report.cases[index]));
    for row in cases[..cases.len().min(SHOWN)].chunks(preview::IN_A_ROW) {
        row.iter().for_each(|case| console.say(format!("  {}  {}", case.title(), case.amount()).trim_end()));
        preview::show(folder, row.iter().filter_map(|case| case.for_review().ok()))?;
    }
    if cases.len() > SHOWN {
        console.say(format_args!("  and {} more", cases.len() - SHOWN));
    }
    if let Err(reason) = cases[0].for_review()
        && cases.iter().all(|case| case.for_review().is_err())
    {
        console.say(format_args!("  they cannot be accepted: {reason}"));
        return Ok(Answer::Skip);
    }
    console.say(format_args!("  in full: {}", folder.join(PAGE).display()));
    ask("[a]ccept all, [r]eject all, [o]ne by one, [s]kip or [q]uit? ")
}

fn ask_about_case(Docket { folder, report, console, .. }: &Docket, index: usize) -> Result<Answer, Error> {
    let case = &report.cases[index];
    describe(case, folder, console);
    if let Err(reason) = case.for_review() {
        console.say(format_args!("  it cannot be accepted: {reason}"));
        return Ok(Answer::Skip);
    }
    let files = case.checks.iter().take(1).flat_map(|check| [&check.expected, &check.actual, &check.difference]);
    preview::show(folder, files.flatten().map(String::as_str))?;
    console.say(format_args!("  in full: {}", folder.join(PAGE).display()));
    loop {
        match ask("[a]ccept, [r]eject, [s]kip or [q]uit? ")? {
            Answer::OneByOne => {}
            answer => return Ok(answer),
        }
    }
}

/// The end of the input is never taken for consent.
fn ask(question: &str) -> Result<Answer, Error> {
    loop {
        _ = write!(stderr(), "{question}");
        let mut line = String::new();
        let length = stdin().read_line(&mut line).map_err(|error| FileError::Read("standard input".into(), error))?;
        if length == 0 || !stdin().is_terminal() {
            _ = writeln!(stderr());
        }
        match line.trim().to_lowercase().as_str() {
            "a" | "accept" | "y" | "yes" => return Ok(Answer::Rule(Ruling::Accepted)),
            "r" | "reject" | "n" | "no" => return Ok(Answer::Rule(Ruling::Rejected)),
            "o" | "one" => return Ok(Answer::OneByOne),
            "s" | "skip" => return Ok(Answer::Skip),
            "q" | "quit" => return Ok(Answer::Quit),
            _ if length == 0 => return Ok(Answer::Quit),
            _ => {}
        }
    }
}
