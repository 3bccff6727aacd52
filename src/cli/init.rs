//! `diptych init`.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use golden::{FileError, write_atomically};

use super::Exit;
use super::console::Console;
use crate::Error;
use crate::paths::with_slashes;
use crate::report::DEFAULT_FOLDER;
use crate::suite::{PROJECT_FILE, project_file_in};

const FILES: [(&str, &str); 2] = [
    (PROJECT_FILE, include_str!("templates/project.toml")),
    ("scenes/first.scene.toml", include_str!("templates/scene.toml")),
];

#[derive(clap::Args)]
pub struct Init {
    /// The repository's folder
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
}

pub fn run(command: &Init, console: &Console) -> Result<Exit, Error> {
    let mut written = Vec::new();
    let mut kept = Vec::new();
    let mut tell = |path: &Path, is_written: bool| {
        let name = with_slashes(path.strip_prefix(".").unwrap_or(path));
        console.say(format_args!("{} {name}", if is_written { "wrote" } else { "kept " }));
        if is_written { &mut written } else { &mut kept }.push(name);
    };
    for (name, content) in FILES {
        let path = command.folder.join(name);
        let path = if name == PROJECT_FILE { project_file_in(&command.folder)?.unwrap_or(path) } else { path };
        let is_new = path.symlink_metadata().is_err();
        is_new.then(|| write_atomically(&path, content.as_bytes())).transpose()?;
        tell(&path, is_new);
    }
    let rules = command.folder.join(".gitignore");
    tell(&rules, ignore_output(&rules).map_err(|error| FileError::Write(rules.clone(), error))?);
    console.say("next: diptych bless, then look at the goldens and commit them; in CI, run diptych test");
    console.result(&serde_json::json!({ "written": written, "kept": kept }));
    Ok(Exit::Success)
}

/// Returns whether the rule had to be added.
fn ignore_output(path: &Path) -> std::io::Result<bool> {
    if path.is_symlink() {
        return Err(std::io::Error::other("it is a link, which git ignores and Diptych does not write through"));
    }
    let rules = match std::fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        bytes => String::from_utf8_lossy(&bytes?).into_owned(),
    };
    if rules.lines().any(|line| line.trim().trim_matches('/') == DEFAULT_FOLDER) {
        return Ok(false);
    }
    let newline = if rules.contains("\r\n") { "\r\n" } else { "\n" };
    let rule =
        format!("{}{DEFAULT_FOLDER}/{newline}", if rules.is_empty() || rules.ends_with('\n') { "" } else { newline });
    std::fs::File::options().create(true).append(true).open(path)?.write_all(rule.as_bytes()).map(|()| true)
}
