//! `diptych init`.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use golden::{FileError, write_atomically};
use scene::settings::is_shader;

use super::Exit;
use super::console::Console;
use crate::paths::with_slashes;
use crate::report::DEFAULT_FOLDER;
use crate::suite::{PROJECT_FILE, project_file_in};
use crate::walk::{Hidden, Listing};
use crate::{AssetId, Error, Library, LoadOptions, Scene};

#[derive(clap::Args)]
pub struct Init {
    /// The repository's folder
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
}

pub fn run(command: &Init, library: &Library, console: &Console) -> Result<Exit, Error> {
    let mut written = Vec::new();
    let mut kept = Vec::new();
    let mut tell = |path: &Path, is_written: bool| {
        let name = with_slashes(path.strip_prefix(".").unwrap_or(path));
        console.say(format_args!("{} {name}", if is_written { "wrote" } else { "kept " }));
        if is_written { &mut written } else { &mut kept }.push(name);
    };
    let (cases, others) = shaders(library, &command.folder)?;
    let project = project_file(&cases);
    for (name, content) in
        [(PROJECT_FILE, project.as_str()), ("scenes/first.scene.toml", include_str!("templates/scene.toml"))]
    {
        let path = command.folder.join(name);
        let path = if name == PROJECT_FILE { project_file_in(&command.folder)?.unwrap_or(path) } else { path };
        let is_new = path.symlink_metadata().is_err();
        is_new.then(|| write_atomically(&path, content.as_bytes())).transpose()?;
        tell(&path, is_new);
    }
    let rules = command.folder.join(".gitignore");
    tell(&rules, ignore_output(&rules).map_err(|error| FileError::Write(rules.clone(), error))?);
    cases.iter().for_each(|name| console.say(format_args!("found {name}, which runs by itself")));
    others.iter().for_each(|name| {
        console.say(format_args!("found {name}, which does not run by itself: see `diptych info` on it"))
    });
    console.say("next: diptych bless, then look at the goldens and commit them; in CI, run diptych test");
    console.result(&serde_json::json!({ "written": written, "kept": kept, "shaders": cases, "other_shaders": others }));
    Ok(Exit::Success)
}

/// The shaders in a folder that are cases by themselves, and the others, by their paths from there.
fn shaders(library: &Library, folder: &Path) -> Result<(Vec<String>, Vec<String>), Error> {
    let files =
        if folder.is_dir() { Listing::of(library.source(), folder, Hidden::Skipped)?.files } else { Vec::new() };
    let name = |file: &PathBuf| with_slashes(file.strip_prefix(folder).unwrap_or(file));
    let is_own = |file: &&PathBuf| !name(file).starts_with("target/") && !name(file).contains("node_modules/");
    let found = files.iter().filter(|file| is_shader(&AssetId::new(file))).filter(is_own);
    let (cases, others): (Vec<_>, Vec<_>) =
        found.partition(|file| Scene::load(library, &AssetId::new(file), &LoadOptions::default()).is_ok());
    Ok((cases.into_iter().map(name).collect(), others.into_iter().map(name).collect()))
}

fn project_file(shaders: &[String]) -> String {
    // A JSON string is a TOML string too.
    let patterns = Vec::from_iter(shaders.iter().map(|name| serde_json::json!(globset::escape(name)).to_string()));
    include_str!("templates/project.toml").replace("shaders = []", &format!("shaders = [{}]", patterns.join(", ")))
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
