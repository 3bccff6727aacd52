//! Comparing pairs of files, and telling what was found.

use std::path::Path;

use golden::{Hints, changed_pixels, difference_picture, kinds_of_change};
use renderer::images::abridged;
use scene::settings::is_case_file;
use serde_json::{Value, json};

use super::Diff;
use super::pairs::{Pair, Pairing};
use crate::budget::within;
use crate::cli::Exit;
use crate::cli::console::Console;
use crate::file_pair::{FileComparison, PlaneComparison, compare_files};
use crate::paths::with_slashes;
use crate::report::{CaseResult, Check, Coverage, Output, Status, text};
use crate::suite::{Judge, Trial, Versions};
use crate::{AssetId, Budget, Error, Picture, Tolerance, measure};

pub struct Differ<'a> {
    pub command: &'a Diff,
    pub versions: Versions<'a>,
    /// That of each pair.
    pub budget: Option<Budget>,
    pub console: &'a Console,
    pub output: Option<Output>,
    /// For the reports.
    pub cases: Vec<CaseResult>,
    pub coverage: Coverage,
}

/// Whether a file is compared by drawing it. It may be typed as `FILE@VARIANT`.
pub fn is_drawn(path: &Path) -> bool {
    let is_case = |file: &str| is_case_file(&AssetId::new(file));
    let path = path.to_string_lossy();
    is_case(&path) || path.rsplit_once('@').is_some_and(|(file, _)| is_case(file) && !Path::new(&*path).exists())
}

impl Differ<'_> {
    pub fn files(&mut self, name: &Path, [a, b]: [&Path; 2]) -> Result<(Exit, Value), Error> {
        let versions = &mut self.versions;
        let is_of_scenes = is_drawn(a) && is_drawn(b);
        let found = within(self.budget, b.display(), || match is_of_scenes {
            true => versions.compare(a, b),
            false => compare_files(versions.library.source(), [a, b], versions.bound.unwrap_or_default()),
        })?;
        self.command.check_pictures(true, &found.inputs, &mut versions.projects)?;
        if self.output.is_some() {
            let stem = &with_slashes(name);
            let check = hold(trial(stem, a), &found)?;
            self.record(name, [a, b], check, &found)?;
        }
        self.console.warn_all(&found.warnings);
        let mut result = without_figures(&found.reasons);
        result["planes"] = found.planes.into();
        if is_of_scenes {
            merge(&mut result, json!({ "file_changes": found.changes, "warnings": found.warnings }));
            self.tell_of_scenes([a, b], &found);
        } else {
            self.console.say(format_args!("{} and {} {}", a.display(), b.display(), verdict(&found)));
        }
        if let Some(PlaneComparison { name, expected, actual, comparison: Some(comparison) }) = &found.worst {
            merge(&mut result, json!(comparison));
            self.explain(expected, actual, &mut result)?;
            merge(&mut result, json!({ "plane": name, "pass": found.reasons.is_empty(), "reasons": found.reasons }));
            found.budget.iter().for_each(|budget| result["budget"] = json!(budget));
        }
        Ok((if found.reasons.is_empty() { Exit::Success } else { Exit::Mismatch }, result))
    }

    /// What has changed in the files comes before the pictures' figures.
    fn tell_of_scenes(&self, [a, b]: [&Path; 2], found: &FileComparison) {
        let verdict = match found.planes {
            _ if !found.reasons.is_empty() => "differ".into(),
            0 if !found.changes.is_empty() => "agree in what both have".into(),
            0 => "have the same content, and are not drawn".into(),
            count => format!("{}, in {}", verdict(found), text::counted(count, "picture")),
        };
        self.console.say(format_args!("{} and {} {verdict}", a.display(), b.display()));
        let reasons = found.reasons.iter().filter(|reason| !found.changes.contains(reason));
        let changes = abridged(found.changes.clone());
        changes.iter().chain(reasons).for_each(|line| self.console.say(format_args!("  {line}")));
    }

    /// Does what was asked for beyond the verdict, all of which takes longer than it.
    fn explain(&self, expected: &Picture, actual: &Picture, result: &mut Value) -> Result<(), Error> {
        let Diff { metrics, output, flip_map, ssim_map, .. } = self.command;
        if let Some(path) = output {
            difference_picture(expected, actual).map(|picture| picture.save(path)).transpose()?;
        }
        let is_wanted = *metrics || self.console.wants_json() || flip_map.is_some() || ssim_map.is_some();
        let Some(Ok(measurement)) = is_wanted.then(|| measure(expected, actual)) else { return Ok(()) };
        flip_map.iter().try_for_each(|path| measurement.flip_heat_map().save(path))?;
        ssim_map.iter().try_for_each(|path| measurement.ssim_heat_map().save(path))?;
        self.console.answer(text::metrics(&measurement.metrics));
        merge(result, json!(measurement.metrics));
        if result["pass"] == false {
            let kinds = kinds_of_change(
                expected,
                actual,
                &changed_pixels(expected, actual, Tolerance::Exact),
                Hints::default(),
            );
            kinds.iter().for_each(|kind| self.console.answer(format_args!("kind: {kind}")));
            result["kinds"] = json!(kinds);
        }
        Ok(())
    }

    fn record(
        &mut self,
        name: &Path,
        [a, b]: [&Path; 2],
        mut check: Check,
        found: &FileComparison,
    ) -> Result<(), Error> {
        let [name, input, golden] = [name, b, a].map(with_slashes);
        if let Some(output) = &mut self.output {
            output.remove_pictures(&name, &check.path)?;
            output.save_pictures([&mut check])?;
        }
        let error = check.message.clone().filter(|_| check.status == Status::Error);
        self.cases.push(CaseResult {
            status: check.status,
            checks: Vec::from_iter(error.is_none().then_some(check)),
            error,
            file_changes: found.changes.clone(),
            warnings: found.warnings.clone(),
            ..CaseResult::new(&name, &input, &golden)
        });
        Ok(())
    }

    /// A file that only one side has fails. The reports show a new model or scene.
    fn lone(&mut self, Pair { name, paths, .. }: &Pair, absent: usize) -> Result<Check, Error> {
        let stem = &with_slashes(name);
        let trial = trial(stem, &paths[0]);
        let message = match absent {
            0 if is_drawn(name) => format!("{} is new, and has nothing to be compared with", paths[1].display()),
            _ => format!("{} is missing", paths[absent].display()),
        };
        let check = Check::new(trial.judge.path, Status::Missing, Some(message));
        if absent == 1 || self.output.is_none() || !is_drawn(name) {
            return Ok(check);
        }
        trial.gather(check, &within(self.budget, stem, || self.versions.portrait(&paths[1]))?, None)
    }

    /// One that cannot be compared does not stop the others.
    fn one_of_many(&mut self, pair: &Pair) -> Result<(Exit, Value), Error> {
        let paths = [&*pair.paths[0], &*pair.paths[1]];
        let unmatched = match pair.absent {
            Some(absent) => self.lone(pair, absent),
            None => match self.files(&pair.name, paths) {
                Ok(outcome) => return Ok(outcome),
                Err(error) => Err(error),
            },
        };
        let check =
            unmatched.unwrap_or_else(|error| Check::new(Judge::IMAGE.path, Status::Error, Some(error.to_string())));
        let exit = if check.status == Status::Error { Exit::BadInput } else { Exit::Mismatch };
        let reasons = Vec::from_iter(check.message.clone());
        reasons.iter().for_each(|reason| self.console.say(reason));
        self.record(&pair.name, paths, check, &FileComparison::default())?;
        Ok((exit, without_figures(&reasons)))
    }

    pub fn many(&mut self, Pairing { pairs, skipped }: &Pairing) -> Result<(Exit, Value), Error> {
        let mut worst = Exit::Success;
        let mut files = Vec::new();
        for pair in self.console.progress("comparing", pairs.iter()) {
            let (exit, mut result) = self.one_of_many(pair)?;
            result["name"] = with_slashes(&pair.name).into();
            files.push(result);
            worst = worst.max(exit);
        }
        let skipped = Vec::from_iter(skipped.iter().map(|name| with_slashes(name)));
        if !skipped.is_empty() {
            let note =
                format!("not images, models or scenes, so not compared: {}", abridged(skipped.clone()).join(", "));
            self.console.say(&note);
            self.coverage.warnings.push(note);
        }
        let sum = |key: &str| files.iter().filter_map(|file| file[key].as_u64()).sum::<u64>();
        let greatest = |key: &str| files.iter().filter_map(|file| file[key].as_f64()).fold(0.0, f64::max);
        self.console.say(format_args!(
            "{} of {} pairs pass",
            files.iter().filter(|file| file["pass"] == true).count(),
            files.len()
        ));
        let totals = json!({
            "pass": worst == Exit::Success, "differing": sum("differing"), "over_one": sum("over_one"),
            "max": greatest("max"), "flip_mean": greatest("flip_mean"), "files": files, "skipped": skipped,
        });
        Ok((worst, totals))
    }
}

fn trial<'a>(stem: &'a str, old: &'a Path) -> Trial<'a> {
    Trial { judge: Judge::IMAGE, stem, golden: old, expected: None, objection: None }
}

/// The verdict on two files for the reports, with the pictures of their worst plane.
fn hold(trial: Trial, found: &FileComparison) -> Result<Check, Error> {
    let mut check = match &found.worst {
        Some(PlaneComparison { expected, actual, comparison, .. }) => {
            let trial = Trial { expected: Some(expected), ..trial };
            match comparison.clone() {
                Some(mut own) => {
                    own.budget = found.budget;
                    trial.hold_found(Some(Ok(own)), actual, None)?
                }
                None => trial.hold(actual, None)?,
            }
        }
        None => Check::new(trial.judge.path, Status::Passed, None),
    };
    if !found.reasons.is_empty() {
        check.status = Status::Failed;
        check.message = Some(format!("against {}, {}", trial.golden.display(), found.reasons.join("; ")));
        check.comparison.take_if(|comparison| comparison.pass);
    }
    Ok(check)
}

/// What follows the files' names.
fn verdict(found: &FileComparison) -> String {
    match &found.worst {
        _ if !found.reasons.is_empty() => format!("differ: {}", found.reasons.join("; ")),
        Some(PlaneComparison { name, comparison: Some(comparison), .. }) if comparison.differing > 0 => {
            if let Some(budget) = found.budget {
                return format!("are {}", text::spending(budget));
            }
            let place = if name.is_empty() { String::new() } else { format!(" in {name}") };
            let most = comparison.max as f32;
            format!("are within the tolerance: {}{place}, by up to {most}", comparison.differing_in_words())
        }
        _ => "are identical".into(),
    }
}

/// The result for files that have no pixels to compare.
fn without_figures(reasons: &[String]) -> Value {
    let pass = reasons.is_empty();
    json!({ "pass": pass, "differing": null, "over_one": null, "max": null, "flip_mean": null, "reasons": reasons })
}

/// Sets the fields of one JSON object in another.
fn merge(result: &mut Value, fields: Value) {
    if let (Value::Object(result), Value::Object(fields)) = (result, fields) {
        result.extend(fields);
    }
}
