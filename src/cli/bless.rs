//! `diptych bless`.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::Exit;
use super::arguments::{DeviceFlags, SceneFlags};
use super::console::Console;
use crate::report::text::counted;
use crate::report::{CaseResult, Report, Status};
use crate::suite::{Blessed, Blessing, Case, Overrides, Projects, Selection, adopt, orphans, with_slashes};
use crate::{Backend, Error, Library};

#[derive(clap::Args)]
pub struct Bless {
    #[command(flatten)]
    selection: Selection,
    /// Fit the camera to the scene again, in place of the stored one
    #[arg(long)]
    reframe: bool,
    /// Forget the overrides that the goldens store
    #[arg(long)]
    reset: bool,
    /// Rewrite only the goldens of an older render revision whose inputs are unchanged
    #[arg(long, conflicts_with_all = ["reframe", "reset"])]
    upgrade: bool,
    /// Accept the CPU pictures in this output folder of `test`, if they are of this checkout
    #[arg(long, value_name = "DIR", conflicts_with_all = ["reframe", "reset", "upgrade", "prune", "shard"])]
    from: Option<PathBuf>,
    /// Also remove the goldens that no case owns; it must see whole folders
    #[arg(long, conflicts_with_all = ["filter", "shard"])]
    prune: bool,
    #[command(flatten)]
    device: DeviceFlags,
    #[command(flatten)]
    scene: SceneFlags,
}

/// What became of one case.
#[derive(Serialize)]
pub struct Entry {
    name: String,
    golden: String,
    pub status: Blessed,
    /// Why it is an error, or was refused.
    error: Option<String>,
    warnings: Vec<String>,
}

impl Entry {
    /// Tells of it as it is made.
    fn new(
        case: &Case,
        outcome: Result<(Blessed, Option<String>), Error>,
        warnings: Vec<String>,
        console: &Console,
    ) -> Self {
        let (status, error) = outcome.unwrap_or_else(|error| (Blessed::Error, Some(error.to_string())));
        let (golden, reason) = (with_slashes(&case.golden()), error.as_deref().unwrap_or_default());
        console.warn_all(&warnings);
        console.say(match status {
            Blessed::Created => format!("created   {golden}"),
            Blessed::Updated => format!("updated   {golden}"),
            Blessed::Unchanged => format!("unchanged {golden}"),
            Blessed::Skipped => format!("skipped   {golden}: more than the render revision has changed"),
            Blessed::Refused => format!("REFUSED   {golden}: {reason}"),
            Blessed::Error => format!("ERROR     {reason}"),
        });
        Self { name: case.name.clone(), golden, status, error, warnings }
    }

    /// Accepts a run's picture for the case of its name here, or else for the one that the run was given.
    pub fn adopted(
        library: &Library,
        overrides: &Overrides,
        run: (&Path, &CaseResult),
        console: &Console,
    ) -> Result<Self, Error> {
        let mut projects = Projects::new(library.source());
        let named = Case::typed(run.1.name.as_ref(), &mut projects)?;
        let case = if named.input.is_file() { named } else { Case::typed(run.1.input.as_ref(), &mut projects)? };
        Ok(Self::new(&case, adopt(library, overrides, &case, run), Vec::new(), console))
    }
}

pub fn run(command: &Bless, library: &Library, console: &Console) -> Result<Exit, Error> {
    if let Some(file) = command.selection.paths.iter().find(|path| command.prune && !path.is_dir()) {
        return Err(Error::Usage(format!(
            "{}: --prune needs whole folders, to know which goldens no case owns",
            file.display()
        )));
    }
    let (entries, pruned) = match &command.from {
        Some(folder) => (adopt_all(command, folder, library, console)?, Vec::new()),
        None => draw_all(command, library, console)?,
    };
    let count = |statuses: &[Blessed]| entries.iter().filter(|entry| statuses.contains(&entry.status)).count();
    let (written, refused, errors) =
        (count(&[Blessed::Created, Blessed::Updated]), count(&[Blessed::Refused]), count(&[Blessed::Error]));
    let extras = [(refused, "refused"), (pruned.len(), "pruned")].into_iter().filter(|(count, _)| *count > 0);
    let extras = String::from_iter(extras.map(|(count, what)| format!("{count} {what}, ")));
    let left = count(&[Blessed::Unchanged, Blessed::Skipped]);
    console.say(format_args!(
        "{} written, {left} left alone, {extras}{}",
        counted(written, "golden"),
        counted(errors, "error")
    ));
    console.result(&serde_json::json!({ "written": written, "refused": refused, "errors": errors, "pruned": pruned, "cases": entries }));
    Ok(if errors > 0 {
        Exit::BadInput
    } else if refused > 0 {
        Exit::Mismatch
    } else {
        Exit::Success
    })
}

/// Returns the goldens that were pruned too.
fn draw_all(command: &Bless, library: &Library, console: &Console) -> Result<(Vec<Entry>, Vec<String>), Error> {
    let (suite, cpu) = (command.selection.find(library.source())?, command.device.renderer(Backend::Cpu)?);
    console.warn_all(&suite.warnings);
    let Bless { reframe, reset, upgrade, .. } = *command;
    let mut blessing = Blessing { library, overrides: &command.scene.overrides(), cpu, reframe, reset, upgrade };
    let entries = Vec::from_iter(console.progress("blessing", suite.cases.iter()).map(|case| {
        let mut warnings = Vec::new();
        Entry::new(case, blessing.bless(case, &mut warnings).map(|status| (status, None)), warnings, console)
    }));
    let mut pruned = Vec::new();
    if command.prune && entries.iter().any(|entry| entry.status == Blessed::Error) {
        console.say("nothing is pruned, since a case that cannot be read may own goldens");
    } else if command.prune {
        for orphan in orphans(&command.selection.paths(), &suite.cases)? {
            std::fs::remove_file(&orphan).map_err(|error| golden::FileError::Write(orphan.clone(), error))?;
            console.say(format_args!("pruned    {}", orphan.display()));
            pruned.push(with_slashes(&orphan));
        }
    }
    Ok((entries, pruned))
}

fn adopt_all(command: &Bless, folder: &Path, library: &Library, console: &Console) -> Result<Vec<Entry>, Error> {
    let (report, selection, overrides) = (Report::read(folder)?, &command.selection, command.scene.overrides());
    let is_wanted = |result: &&CaseResult| selection.filter.as_ref().is_none_or(|filter| result.name.contains(filter));
    let failures = report.cases.iter().filter(is_wanted).filter(|result| result.status != Status::Passed);
    if selection.paths.is_empty() {
        return failures.map(|result| Entry::adopted(library, &overrides, (folder, result), console)).collect();
    }
    let cases = selection.find(library.source())?.cases;
    let case_of = |result: &CaseResult| {
        cases.binary_search_by(|case| case.name.cmp(&result.name)).ok().map(|index| &cases[index])
    };
    if !report.cases.iter().any(|result| case_of(result).is_some()) {
        return Err(Error::Usage(format!(
            "{}: the run has no case of the same name as one of these",
            folder.display()
        )));
    }
    let entry =
        |(case, result)| Entry::new(case, adopt(library, &overrides, case, (folder, result)), Vec::new(), console);
    Ok(failures.filter_map(|result| Some((case_of(result)?, result))).map(entry).collect())
}
