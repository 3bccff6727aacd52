//! `diptych diff`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use golden::{Hints, changed_pixels, difference_picture, kinds_of_change};
use serde_json::{Value, json};

use super::Exit;
use super::console::Console;
use crate::report::{CaseResult, Check, Output, PAGE, Report, Status, text};
use crate::suite::{Judge, Trial, with_slashes};
use crate::{AssetSource, Error, Picture, Tolerance, compare, images, measure};

const IMAGE_EXTENSIONS: [&str; 9] = ["png", "jpg", "jpeg", "webp", "tga", "exr", "hdr", "ktx2", "dds"];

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
    let (a, b, are_folders) = (&command.a, &command.b, command.a.is_dir() && command.b.is_dir());
    for path in [&command.output, &command.flip_map, &command.ssim_map].into_iter().flatten() {
        if are_folders {
            return Err(Error::Usage(format!(
                "{}: one picture needs two images; for two folders, use --out DIR",
                path.display()
            )));
        }
        if path
            .canonicalize()
            .is_ok_and(|path| [a, b].iter().any(|input| input.canonicalize().is_ok_and(|input| input == path)))
        {
            return Err(Error::Usage(format!("{}: it is being compared, so it is not overwritten", path.display())));
        }
    }
    let output = command.out.as_deref().map(|folder| console.claim(folder)).transpose()?;
    let mut differ = Differ { command, source, tolerance, console, output, cases: Vec::new() };
    let (exit, result) = match are_folders {
        true => differ.folders(a, b)?,
        false => differ.files(b.file_name().unwrap_or_default().as_ref(), a, b)?,
    };
    if let Some(mut output) = differ.output {
        output.publish(&Report::new(differ.cases))?;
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
}

impl Differ<'_> {
    fn files(&mut self, name: &Path, a: &Path, b: &Path) -> Result<(Exit, Value), Error> {
        let (expected, actual) = rayon::join(|| images::open(self.source, a), || images::open(self.source, b));
        let ((expected, a_warnings), (actual, b_warnings)) = (expected?, actual?);
        self.console.warn_all(&[a_warnings, b_warnings].concat());
        if let Some(output) = &mut self.output {
            let trial = Trial {
                judge: Judge::image(self.tolerance),
                stem: &with_slashes(name),
                golden: a,
                expected: Some(&expected),
                objection: None,
            };
            output.remove_pictures(trial.stem, trial.judge.path)?;
            let mut check = trial.hold(&actual, None)?;
            output.save_pictures([&mut check])?;
            self.record(name, check);
        }
        let names = format!("{} and {}", a.display(), b.display());
        let comparison = match compare(&expected, &actual, self.tolerance, &[]) {
            Ok(comparison) => comparison,
            Err(cause) => return Ok(self.unmatched(format!("{names} cannot be compared: {cause}"), Exit::Mismatch)),
        };
        self.console.say(match comparison.differing {
            0 => format!("{names} are identical"),
            differing if comparison.pass => format!(
                "{names} are within the tolerance: {differing} pixels differ, by up to {}",
                comparison.max as f32
            ),
            _ => format!("{names} differ: {}", comparison.reasons.join("; ")),
        });
        let mut result = json!(comparison);
        self.explain(&expected, &actual, &mut result)?;
        Ok((if comparison.pass { Exit::Success } else { Exit::Mismatch }, result))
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
        json!(measurement.metrics)
            .as_object()
            .into_iter()
            .flatten()
            .for_each(|(key, value)| result[key] = value.clone());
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

    fn record(&mut self, name: &Path, check: Check) {
        let [name, input, golden] = [name, &self.command.b.join(name), &self.command.a.join(name)].map(with_slashes);
        let error = check.message.clone().filter(|_| check.status == Status::Error);
        let (status, checks) = (check.status, Vec::from_iter(error.is_none().then_some(check)));
        self.cases.push(CaseResult { status, error, checks, ..CaseResult::new(&name, &input, &golden) });
    }

    fn unmatched(&self, reason: String, exit: Exit) -> (Exit, Value) {
        self.console.say(&reason);
        (
            exit,
            json!({ "pass": false, "differing": null, "over_one": null, "max": null, "flip_mean": null, "reasons": [reason] }),
        )
    }

    fn folders(&mut self, a: &Path, b: &Path) -> Result<(Exit, Value), Error> {
        let (in_a, in_b) = (images_below(a)?, images_below(b)?);
        let names: Vec<_> = in_a.union(&in_b).collect();
        if names.is_empty() {
            return Err(Error::Usage(format!("neither {} nor {} has any image", a.display(), b.display())));
        }
        let (mut worst, mut files) = (Exit::Success, Vec::new());
        for name in self.console.progress("comparing", names.into_iter()) {
            let outcome = match [(a, &in_a), (b, &in_b)].iter().find(|(_, images)| !images.contains(name)) {
                Some((folder, _)) => {
                    Err((format!("{} is missing", folder.join(name).display()), Status::Missing, Exit::Mismatch))
                }
                None => self
                    .files(name, &a.join(name), &b.join(name))
                    .map_err(|error| (error.to_string(), Status::Error, Exit::BadInput)),
            };
            let (exit, mut result) = outcome.unwrap_or_else(|(reason, status, exit)| {
                self.record(name, Check::new(Judge::image(self.tolerance).path, status, Some(reason.clone())));
                self.unmatched(reason, exit)
            });
            result["name"] = with_slashes(name).into();
            files.push(result);
            worst = worst.max(exit);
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
            "max": greatest("max"), "flip_mean": greatest("flip_mean"), "files": files,
        });
        Ok((worst, totals))
    }
}

fn images_below(folder: &Path) -> Result<BTreeSet<PathBuf>, Error> {
    let mut images = BTreeSet::new();
    for entry in walkdir::WalkDir::new(folder) {
        let entry = entry.map_err(|error| Error::Usage(error.to_string()))?;
        let is_image = entry
            .path()
            .extension()
            .is_some_and(|extension| IMAGE_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)));
        images.extend(
            entry
                .path()
                .strip_prefix(folder)
                .ok()
                .filter(|_| is_image && !entry.file_type().is_dir())
                .map(Path::to_owned),
        );
    }
    Ok(images)
}
