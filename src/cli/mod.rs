//! The command line.

mod arguments;
mod bench;
mod bless;
mod budget;
mod console;
mod diff;
mod flags;
mod furnace;
mod info;
mod init;
mod outline;
mod probe;
mod prune;
mod render;
mod report;
mod review;
mod sensitivity;
mod test;
mod truth;
#[cfg(feature = "viewer")]
mod view;
mod wgsl;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use renderer::threads::thread_pool;

use crate::budget::within;
use crate::{Error, Registry};
use arguments::{Arguments, Command};
use console::Console;
use outline::Outline;

/// How a command ended. The worst of several is the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Exit {
    Success = 0,
    Mismatch = 1,
    BadInput = 2,
    Unavailable = 3,
}

/// Runs the `diptych` command with this process's arguments. Scenes can use whatever is in the registry.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     diptych::cli(diptych::Registry::new())
/// }
/// ```
pub fn cli(registry: Registry) -> ExitCode {
    cli_with_arguments(registry, std::env::args_os()).into()
}

/// Like [`cli`], for a process that has other arguments, such as an interpreter. The first is the command's name. Returns the
/// exit status. End the process then: what the command has loaded is never freed.
pub fn cli_with_arguments(registry: Registry, arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let words = Vec::from_iter(arguments);
    let parsed = Arguments::try_parse_from(&words);
    let outline = Outline::of(&words);
    let mut console = Console::new(outline.json);
    let result = match parsed {
        Ok(arguments) => outline.withdraw_reports(&console).and_then(|()| run_on_pool(&arguments, registry, &console)),
        Err(refusal) => refuse(&refusal, &outline, &console),
    };
    let exit = result.unwrap_or_else(|error| {
        console.say(format_args!("error: {error}"));
        console.result(&serde_json::json!({ "pass": false, "error": error.to_string() }));
        if matches!(error, Error::Unavailable(_) | Error::DeviceLost(_)) { Exit::Unavailable } else { Exit::BadInput }
    });
    let lost = console.finish().inspect_err(|error| console.say(format_args!("error: {error}")));
    (if lost.is_err() { exit.max(Exit::BadInput) } else { exit }) as u8
}

/// Answers a command line that asks for help, or that the parser cannot read.
fn refuse(refusal: &clap::Error, outline: &Outline, console: &Console) -> Result<Exit, Error> {
    if !refusal.use_stderr() {
        console.note_write(refusal.print());
        return Ok(Exit::Success);
    }
    outline.withdraw_reports(console).unwrap_or_else(|error| console.say(format_args!("error: {error}")));
    let text = refusal.render().to_string();
    text.lines().for_each(|line| console.say(line));
    let cause = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ").trim_end();
    console.result(&serde_json::json!({ "pass": false, "error": cause }));
    Ok(Exit::BadInput)
}

fn run_on_pool(arguments: &Arguments, registry: Registry, console: &Console) -> Result<Exit, Error> {
    assets::error::hush_decoder_panics();
    // Threads that ended while the process does would race it through a driver's clean-up.
    let pool = std::mem::ManuallyDrop::new(thread_pool(arguments.threads.map_or(0, usize::from))?);
    let budget = arguments.budget.budget();
    match &arguments.command {
        Command::View(_) if budget.is_some() => Err(Error::Usage("`view` takes no --timeout or --max-memory".into())),
        // A window's events come to the main thread.
        #[cfg(feature = "viewer")]
        Command::View(command) => {
            view::run(&command.draw, &|| Ok(arguments.library()?.with_registry(registry.clone())), &pool, console)
        }
        Command::Render(_) | Command::Test(_) | Command::Bless(_) | Command::Diff(_) => {
            pool.install(|| run(arguments, registry, console))
        }
        _ => pool.install(|| within(budget, "the command", || run(arguments, registry, console))),
    }
}

fn run(arguments: &Arguments, registry: Registry, console: &Console) -> Result<Exit, Error> {
    registry.check().map_err(|refusal| Error::Usage(refusal.to_string()))?;
    // Freeing hundreds of megabytes just before the process ends would only add to its time.
    let library = std::mem::ManuallyDrop::new(arguments.library()?.with_registry(registry));
    match &arguments.command {
        Command::Render(command) => render::run(command, arguments.budget.budget(), &library, console),
        Command::Test(command) => test::run(command, arguments.budget.budget(), &library, console),
        Command::Bless(command) => bless::run(command, arguments.budget.budget(), &library, console),
        Command::Diff(command) => diff::run(command, arguments.budget.budget(), &library, console),
        Command::Prune(command) => prune::run(command, &library, console),
        Command::Bench(command) => bench::run(command, &library, console),
        Command::Info(command) => info::run(command, &library, console),
        Command::Init(command) => init::run(command, &library, console),
        Command::Probe(command) => probe::run(command, &library, console),
        Command::Report(command) => report::run(command, console),
        Command::Review(command) => review::run(command, &library, console),
        Command::Truth(command) => truth::run(command, &library, console),
        Command::Furnace(command) => furnace::run(command, &library, console),
        Command::Wgsl(command) => wgsl::run(command, library.registry(), console),
        Command::Sensitivity(command) => sensitivity::run(command, &library, console),
        Command::View(_) => Err(Error::Usage("this build has no viewer; install it with `--features viewer`".into())),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Arguments::command(), "diptych", &mut script);
            console.print(script);
            Ok(Exit::Success)
        }
    }
}
