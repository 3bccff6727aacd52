//! `diptych prune`.

use std::path::PathBuf;

use super::Exit;
use super::console::Console;
use crate::paths::with_slashes;
use crate::report::Status;
use crate::report::text::counted;
use crate::suite::{Selection, Stray, remove_golden};
use crate::{Error, Library};

#[derive(clap::Args)]
pub struct Prune {
    /// Folders to search [default: .]
    #[arg(value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// Only say which would be removed
    #[arg(long)]
    dry_run: bool,
}

pub fn run(command: &Prune, library: &Library, console: &Console) -> Result<Exit, Error> {
    require_folders(&command.folders)?;
    let suite = Selection { paths: command.folders.clone(), ..Selection::default() }.find(library.source())?;
    if let Some(link) = suite.strays.iter().find(|stray| stray.status != Status::Orphaned) {
        return Err(Error::Usage(format!("{}; nothing is pruned", link.message())));
    }
    let pruned = prune(&suite.strays, command.dry_run, console)?;
    console.say(format_args!(
        "{} {}",
        counted(pruned.len(), "golden"),
        if command.dry_run { "would be pruned" } else { "pruned" }
    ));
    console.result(&serde_json::json!({ "pruned": pruned }));
    Ok(Exit::Success)
}

pub fn require_folders(paths: &[PathBuf]) -> Result<(), Error> {
    paths.iter().find(|path| !path.is_dir()).map_or(Ok(()), |file| {
        Err(Error::Usage(format!(
            "{}: pruning needs whole folders, to know which goldens no case owns",
            file.display()
        )))
    })
}

/// Removes the orphans among some strays, and returns their paths.
pub fn prune(strays: &[Stray], is_dry_run: bool, console: &Console) -> Result<Vec<String>, Error> {
    let mut pruned = Vec::new();
    for orphan in strays.iter().filter(|stray| stray.status == Status::Orphaned) {
        (!is_dry_run).then(|| remove_golden(&orphan.path)).transpose()?;
        console.say(format_args!("{:9} {}", if is_dry_run { "orphaned" } else { "pruned" }, orphan.path.display()));
        pruned.push(with_slashes(&orphan.path));
    }
    Ok(pruned)
}
