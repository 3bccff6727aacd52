//! `diptych bless`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::Exit;
use super::console::Console;
use super::flags::{DeviceFlags, SceneFlags};
use super::prune::{prune, require_folders};
use crate::paths::with_slashes;
use crate::report::text::counted;
use crate::report::{CaseResult, Report, Status};
use crate::suite::{
    Blessed, Blessing, Case, CaseFinder, CheckedGpu, Decision, Outcome, Selection, Suite, in_order, worker_count,
};
use crate::{Backend, Budget, Error, Library};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Source {
    /// The CPU path
    Cpu,
    /// An adapter that passes `info --check`; the CPU path checks a sample of each picture's tiles
    Gpu,
}

#[derive(clap::Args)]
pub struct Bless {
    #[command(flatten)]
    selection: Selection,
    /// Which path draws the goldens
    #[arg(long, default_value = "cpu", conflicts_with = "from")]
    backend: Source,
    /// Fit the camera and meter the exposure again, in place of the stored ones
    #[arg(long)]
    reframe: bool,
    /// Forget the overrides that the goldens store, and replace those that a budget or a tolerance lets pass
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
    #[serde(flatten)]
    pub outcome: Outcome,
}

impl Entry {
    fn of(case: &Case, outcome: Outcome) -> Self {
        Self { name: case.name.clone(), golden: with_slashes(&case.golden()), outcome }
    }

    /// Accepts a run's picture for whichever case of this checkout its result names.
    pub fn adopted(blessing: &mut Blessing, finder: &mut CaseFinder, folder: &Path, result: &CaseResult) -> Self {
        let decision = match (finder.case_of(result), result.proposal()) {
            (_, Err(reason)) if result.status == Status::Orphaned => Ok(Decision::Refused(reason)),
            (Ok(case), _) => return Self::of(&case, blessing.adopt(&case, folder, result)),
            (Err(error), _) => Err(error),
        };
        Self { name: result.name.clone(), golden: result.golden.clone(), outcome: Outcome::of(|_| decision) }
    }

    pub fn told(self, console: &Console) -> Self {
        let Self { golden, outcome, .. } = &self;
        let reason = outcome.error.as_deref().unwrap_or_default();
        console.warn_all(&outcome.warnings);
        console.say(match outcome.status {
            Blessed::Created => format!("created   {golden}"),
            Blessed::Updated => format!("updated   {golden}"),
            Blessed::Refreshed => format!("refreshed {golden}: the same pixels, with a record of today's inputs"),
            Blessed::Unchanged => format!("unchanged {golden}"),
            Blessed::Tolerated => format!("kept      {golden}: the picture differs, but passes; `--reset` replaces it"),
            Blessed::Moved => format!("moved     {golden}"),
            Blessed::Needless => format!("no golden {golden}: its shader has only unit tests"),
            Blessed::Skipped => format!("skipped   {golden}: more than the render revision has changed"),
            Blessed::Refused => format!("REFUSED   {golden}: {reason}"),
            Blessed::Error => format!("ERROR     {reason}"),
        });
        self
    }
}

pub fn run(command: &Bless, budget: Option<Budget>, library: &Library, console: &Console) -> Result<Exit, Error> {
    command.prune.then(|| require_folders(&command.selection.paths)).transpose()?;
    let overrides = command.scene.overrides();
    let Bless { reframe, reset, upgrade, .. } = *command;
    let mut gpu = (command.backend == Source::Gpu).then(|| command.device.renderer(Backend::Gpu)).transpose()?;
    gpu.iter_mut().for_each(|gpu| console.follow(gpu));
    gpu.iter().for_each(|gpu| console.say(format_args!("GPU: {}", gpu.device())));
    let mut gpu = gpu.map(CheckedGpu::new).transpose()?;
    let mut blessing = || {
        let mut cpu = command.device.renderer(Backend::Cpu)?;
        console.follow(&mut cpu);
        Ok(Blessing { gpu: gpu.take(), reframe, reset, upgrade, budget, ..Blessing::new(library, &overrides, cpu) })
    };
    let (entries, pruned) = match &command.from {
        Some(folder) => (adopt_all(&command.selection, folder, &mut blessing()?, console)?, Vec::new()),
        None => {
            let suite = command.selection.find(library.source())?;
            let workers = if command.backend == Source::Gpu { 1 } else { worker_count(suite.cases.len(), budget) };
            let mut workers = (0..workers).map(|_| blessing()).collect::<Result<Vec<_>, Error>>()?;
            draw_all(command, &suite, &mut workers, console)?
        }
    };
    let count = |statuses: &[Blessed]| entries.iter().filter(|entry| statuses.contains(&entry.outcome.status)).count();
    let written = count(&[Blessed::Created, Blessed::Updated]);
    let refreshed = count(&[Blessed::Refreshed]);
    let moved = count(&[Blessed::Moved]);
    let refused = count(&[Blessed::Refused]);
    let errors = count(&[Blessed::Error]);
    let left = count(&[Blessed::Unchanged, Blessed::Tolerated, Blessed::Needless, Blessed::Skipped]);
    let extras = [(refreshed, "refreshed"), (moved, "moved"), (refused, "refused"), (pruned.len(), "pruned")]
        .into_iter()
        .filter(|(count, _)| *count > 0);
    let extras = String::from_iter(extras.map(|(count, what)| format!("{count} {what}, ")));
    console.say(format_args!(
        "{} written, {left} left alone, {extras}{}",
        counted(written, "golden"),
        counted(errors, "error")
    ));
    console.result(&serde_json::json!({
        "written": written, "refreshed": refreshed, "moved": moved, "refused": refused, "errors": errors, "pruned": pruned, "cases": entries,
    }));
    Ok(if errors > 0 {
        Exit::BadInput
    } else if refused > 0 {
        Exit::Mismatch
    } else {
        Exit::Success
    })
}

/// Returns the goldens that were pruned too.
fn draw_all(
    command: &Bless,
    suite: &Suite,
    workers: &mut [Blessing],
    console: &Console,
) -> Result<(Vec<Entry>, Vec<String>), Error> {
    console.warn_all(&suite.coverage.warnings);
    let mut entries = Vec::new();
    let bless = |blessing: &mut Blessing, case: &Case| Entry::of(case, blessing.bless(case));
    in_order(
        &suite.cases,
        workers,
        |blessing| &mut blessing.cpu,
        bless,
        |blessed| {
            entries.extend(console.progress("blessing", blessed).map(|entry| entry.told(console)));
            Ok(())
        },
    )?;
    let (orphans, barred): (Vec<_>, Vec<_>) = suite.strays.iter().partition(|stray| stray.status == Status::Orphaned);
    for link in barred {
        let outcome = Outcome::of(|_| Err(Error::Usage(link.message())));
        entries.push(Entry { name: link.name.clone(), golden: with_slashes(&link.path), outcome }.told(console));
    }

    let has_errors = entries.iter().any(|entry| entry.outcome.status == Blessed::Error);
    if command.prune && has_errors {
        console.say("nothing is pruned, since a case that cannot be read may own goldens");
    }
    if command.prune && !has_errors {
        return Ok((entries, prune(&suite.strays, false, console)?));
    }
    for orphan in orphans {
        console.say(format_args!("warning: {}; `test` fails until `diptych prune` removes it", orphan.message()));
    }
    Ok((entries, Vec::new()))
}

fn adopt_all(
    selection: &Selection,
    folder: &Path,
    blessing: &mut Blessing,
    console: &Console,
) -> Result<Vec<Entry>, Error> {
    let report = Report::read(folder)?;
    let suite = (!selection.paths.is_empty()).then(|| selection.find(blessing.library.source())).transpose()?;
    let by_name: HashMap<_, _> = suite.iter().flat_map(|suite| &suite.cases).map(|case| (&case.name, case)).collect();
    let is_wanted = |result: &&CaseResult| {
        selection.accepts(&result.name) && (suite.is_none() || by_name.contains_key(&result.name))
    };
    let wanted = Vec::from_iter(report.cases.iter().filter(is_wanted));
    if wanted.is_empty() && (suite.is_some() || selection.filter.is_some()) {
        return Err(Error::Usage(format!(
            "{}: the run has no case that these paths and this filter select",
            folder.display()
        )));
    }
    let finder = &mut CaseFinder::new(blessing.library.source());
    let adopt = |result: &CaseResult| match by_name.get(&result.name) {
        Some(case) => Entry::of(case, blessing.adopt(case, folder, result)),
        None => Entry::adopted(blessing, finder, folder, result),
    };
    Ok(wanted
        .into_iter()
        .filter(|result| result.status != Status::Passed)
        .map(adopt)
        .map(|entry| entry.told(console))
        .collect())
}
