//! `diptych diff`.

use std::path::{Path, PathBuf};

use golden::{Hints, changed_pixels, difference_picture, kinds_of_change};
use serde_json::{Value, json};

use super::Exit;
use super::console::Console;
use crate::images::{FileComparison, ImageFolder, PlaneComparison, abridged, compare_files};
use crate::paths::{is_among, real, typed, with_slashes};
use crate::report::{CaseResult, Check, Coverage, Output, PAGE, Report, Status, text};
use crate::suite::{Judge, Trial};
use crate::{AssetSource, Error, Picture, Tolerance, measure};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Strictness {
    /// Every channel of every pixel is equal
    Exact,
    /// As near as the GPU path must be to the CPU path
    Parity,
    /// The same, with marched or traced effects
    Marched,
    /// As near as another engine's pictures are from one driver to the next
    Driver,
}

#[derive(clap::Args)]
pub struct Diff {
    /// The expected image, or a folder of them
    a: PathBuf,
    /// The actual image, or a folder of them
    b: PathBuf,
    /// How far apart they may be
    #[arg(long, default_value = "exact")]
    tolerance: Strictness,
    /// Print PSNR, SSIM, FLIP and the kind of change, as --json does
    #[arg(long)]
    metrics: bool,
    /// Write a picture of the difference of two images to this .png
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Write FLIP's heat map of two images to this .png
    #[arg(long, value_name = "OUT")]
    flip_map: Option<PathBuf>,
    /// Write SSIM's heat map of two images to this .png
    #[arg(long, value_name = "OUT")]
    ssim_map: Option<PathBuf>,
    /// Write the pictures of failures and the reports to this folder, as `test` does
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn run(command: &Diff, source: &dyn AssetSource, console: &Console) -> Result<Exit, Error> {
    let tolerance = match command.tolerance {
        Strictness::Exact => Tolerance::Exact,
        Strictness::Parity => Tolerance::Parity,
        Strictness::Marched => Tolerance::Marched,
        Strictness::Driver => Tolerance::Driver,
    };
    let paths = [typed(source, &command.a)?, typed(source, &command.b)?];
    let [a, b] = &paths;
    let are_folders = a.is_dir() && b.is_dir();
    for path in [&command.output, &command.flip_map, &command.ssim_map].into_iter().flatten() {
        if are_folders {
            return Err(Error::Usage(format!(
                "{}: one picture needs two images; for two folders, use --out DIR",
                path.display()
            )));
        }
        if is_among(path, &paths) {
            return Err(Error::Usage(format!("{}: it is being compared, so it is not overwritten", path.display())));
        }
    }
    let mut output = command.out.as_deref().map(|folder| console.claim(folder)).transpose()?;
    // An earlier run's pictures may be the very ones that are compared.
    let holds_input = |output: &Output| {
        paths.iter().any(|path| real(path).is_ok_and(|path| is_among(&output.folder, path.ancestors())))
    };
    output.iter_mut().filter(|output| !holds_input(output)).try_for_each(Output::clear)?;
    let mut differ =
        Differ { command, source, tolerance, console, output, cases: Vec::new(), coverage: Coverage::default() };
    let (exit, result) = match are_folders {
        true => differ.folders(a, b)?,
        false => differ.files(b.file_name().unwrap_or_default().as_ref(), a, b)?,
    };
    if let Some(mut output) = differ.output {
        output.publish(&Report { coverage: differ.coverage, ..Report::new(differ.cases) })?;
        console.say(format_args!("see {}", output.folder.join(PAGE).display()));
    }
    console.result(&result);
    Ok(exit)
}

struct Differ<'a> {
    command: &'a Diff,
    source: &'a dyn AssetSource,
    tolerance: Tolerance,
    console: &'a Console,
    output: Option<Output>,
    /// For the reports.
    cases: Vec<CaseResult>,
    coverage: Coverage,
}

impl Differ<'_> {
    fn files(&mut self, name: &Path, a: &Path, b: &Path) -> Result<(Exit, Value), Error> {
        let found = compare_files(self.source, [a, b], self.tolerance)?;
        if let Some(output) = &mut self.output {
            let stem = &with_slashes(name);
            let trial = Trial { judge: Judge::image(self.tolerance), stem, golden: a, expected: None, objection: None };
            let mut check = hold(trial, &found)?;
            output.remove_pictures(stem, &check.path)?;
            output.save_pictures([&mut check])?;
            self.record(name, [a, b], check);
        }
        self.console.say(format_args!("{} and {} {}", a.display(), b.display(), verdict(&found)));
        let mut result = without_figures(&found.reasons);
        result["planes"] = found.planes.into();
        if let Some(PlaneComparison { name, expected, actual, comparison: Some(comparison) }) = &found.worst {
            merge(&mut result, json!(comparison));
            self.explain(expected, actual, &mut result)?;
            merge(&mut result, json!({ "plane": name, "pass": found.reasons.is_empty(), "reasons": found.reasons }));
        }
        Ok((if found.reasons.is_empty() { Exit::Success } else { Exit::Mismatch }, result))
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

    fn record(&mut self, name: &Path, [a, b]: [&Path; 2], check: Check) {
        let [name, input, golden] = [name, b, a].map(with_slashes);
        let error = check.message.clone().filter(|_| check.status == Status::Error);
        let status = check.status;
        let checks = Vec::from_iter(error.is_none().then_some(check));
        self.cases.push(CaseResult { status, error, checks, ..CaseResult::new(&name, &input, &golden) });
    }

    fn folders(&mut self, a: &Path, b: &Path) -> Result<(Exit, Value), Error> {
        let in_a = ImageFolder::of(a, self.source)?;
        let in_b = ImageFolder::of(b, self.source)?;
        let names: Vec<_> = in_a.images.union(&in_b.images).collect();
        if names.is_empty() {
            return Err(Error::Usage(format!("neither {} nor {} has any image", a.display(), b.display())));
        }
        let mut worst = Exit::Success;
        let mut files = Vec::new();
        for name in self.console.progress("comparing", names.into_iter()) {
            let outcome = match [(a, &in_a), (b, &in_b)].iter().find(|(_, listing)| !listing.images.contains(name)) {
                Some((folder, _)) => {
                    Err((format!("{} is missing", folder.join(name).display()), Status::Missing, Exit::Mismatch))
                }
                None => self
                    .files(name, &a.join(name), &b.join(name))
                    .map_err(|error| (error.to_string(), Status::Error, Exit::BadInput)),
            };
            let (exit, mut result) = outcome.unwrap_or_else(|(reason, status, exit)| {
                self.record(
                    name,
                    [&a.join(name), &b.join(name)],
                    Check::new(Judge::image(self.tolerance).path, status, Some(reason.clone())),
                );
                self.console.say(&reason);
                (exit, without_figures(&[reason]))
            });
            result["name"] = with_slashes(name).into();
            files.push(result);
            worst = worst.max(exit);
        }
        let skipped = Vec::from_iter(in_a.skipped.union(&in_b.skipped).map(|name| with_slashes(name)));
        if !skipped.is_empty() {
            let note = format!("not images, so not compared: {}", abridged(skipped.clone()).join(", "));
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

/// The verdict on two files for the reports, with the pictures of their worst plane.
fn hold(trial: Trial, found: &FileComparison) -> Result<Check, Error> {
    let mut check = match &found.worst {
        Some(worst) => Trial { expected: Some(&worst.expected), ..trial }.hold(&worst.actual, None)?,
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
            let place = if name.is_empty() { String::new() } else { format!(" in {name}") };
            let most = comparison.max as f32;
            format!("are within the tolerance: {} pixels differ{place}, by up to {most}", comparison.differing)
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
