//! `diptych wgsl`.

use std::path::PathBuf;

use super::Exit;
use super::console::Console;
use crate::{Error, Registry};

#[derive(clap::Args)]
pub struct Export {
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
}

pub fn run(command: &Export, registry: &Registry, console: &Console) -> Result<Exit, Error> {
    let text = shared_math::library::wgsl(registry);
    match &command.output {
        Some(path) => golden::write_unless_golden(path, text.as_bytes())?,
        None => text.lines().for_each(|line| console.answer(line)),
    }
    let functions = Vec::from_iter(text.lines().filter_map(|line| Some(line.strip_prefix("fn ")?.split_once('(')?.0)));
    let output = command.output.as_ref().map(|path| path.to_string_lossy());
    console.result(&serde_json::json!({ "output": output, "functions": functions, "wgsl": text }));
    Ok(Exit::Success)
}
