//! The command line.

mod arguments;
mod bench;
mod bless;
mod console;
mod diff;
mod info;
mod init;
mod probe;
mod render;
mod report;
mod review;
mod sensitivity;
mod test;
#[cfg(feature = "viewer")]
mod view;
mod wgsl;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::renderer::thread_pool;
use crate::{Error, Registry};
use arguments::{Arguments, Command};
use console::Console;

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
    let arguments = Arguments::parse();
    scene::hush_decoder_panics();
    let console = Console::new(arguments.json);
    let threads = arguments.threads.map_or(0, usize::from);
    // Threads that ended while the process does would race it through a driver's clean-up.
    let result = thread_pool(threads).map(std::mem::ManuallyDrop::new).and_then(|pool| match &arguments.command {
        // A window's events come to the main thread.
        #[cfg(feature = "viewer")]
        Command::View(command) => {
            view::run(&command.draw, &|| Ok(arguments.library()?.with_registry(registry.clone())), &pool, &console)
        }
        _ => pool.install(|| run(&arguments, registry, &console)),
    });
    let exit = result.unwrap_or_else(|error| {
        console.say(format_args!("error: {error}"));
        console.result(&serde_json::json!({ "pass": false, "error": error.to_string() }));
        if matches!(error, Error::Unavailable(_)) { Exit::Unavailable } else { Exit::BadInput }
    });
    ExitCode::from(exit as u8)
}

fn run(arguments: &Arguments, registry: Registry, console: &Console) -> Result<Exit, Error> {
    // Freeing hundreds of megabytes just before the process ends would only add to its time.
    let library = std::mem::ManuallyDrop::new(arguments.library()?.with_registry(registry));
    match &arguments.command {
        Command::Render(command) => render::run(command, &library, console),
        Command::Test(command) => test::run(command, &library, console),
        Command::Bless(command) => bless::run(command, &library, console),
        Command::Diff(command) => diff::run(command, library.source(), console),
        Command::Bench(command) => bench::run(command, &library, console),
        Command::Info(command) => info::run(command, &library, console),
        Command::Init(command) => init::run(command, console),
        Command::Probe(command) => probe::run(command, &library, console),
        Command::Report(command) => report::run(command, console),
        Command::Review(command) => review::run(command, &library, console),
        Command::Wgsl(command) => wgsl::run(command, library.registry(), console),
        Command::Sensitivity(command) => sensitivity::run(command, &library, console),
        Command::View(_) => Err(Error::Usage("this build has no viewer; install it with `--features viewer`".into())),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Arguments::command(), "diptych", &mut script);
            _ = std::io::Write::write_all(&mut std::io::stdout(), &script);
            Ok(Exit::Success)
        }
    }
}
