//! `diptych diff`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use scene::image::{Depth, Image};
use serde_json::{Value, json};

use super::Exit;
use super::console::Console;
use crate::{AssetId, AssetSource, Error, Picture, Pixels, Tolerance, compare};

const IMAGE_EXTENSIONS: [&str; 9] = ["png", "jpg", "jpeg", "webp", "tga", "exr", "hdr", "ktx2", "dds"];

#[derive(Clone, Copy, clap::ValueEnum)]
enum Strictness {
    /// Every channel of every pixel is equal
    Exact,
    /// As near as the GPU path must be to the CPU path
    Parity,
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
    /// Write a picture of the difference of two images to this .png
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
}

pub fn run(command: &Diff, source: &dyn AssetSource, console: &Console) -> Result<Exit, Error> {
    let tolerance = match command.tolerance {
        Strictness::Exact => Tolerance::Exact,
        Strictness::Parity => Tolerance::Parity,
    };
    let differ = Differ { source, tolerance, console };
    let (exit, result) = match (command.a.is_dir(), command.b.is_dir()) {
        (true, true) if command.output.is_some() => {
            return Err(Error::Usage("--output needs two images, not two folders".into()));
        }
        (true, true) => differ.folders(&command.a, &command.b)?,
        _ => differ.files(&command.a, &command.b, command.output.as_deref())?,
    };
    console.result(&result);
    Ok(exit)
}

struct Differ<'a> {
    source: &'a dyn AssetSource,
    tolerance: Tolerance,
    console: &'a Console,
}

impl Differ<'_> {
    fn open(&self, path: &Path) -> Result<Picture, Error> {
        let mut image = Image::open(self.source, &AssetId::new(path))?;
        self.console
            .warn_all(&Vec::from_iter(image.warnings.iter().map(|warning| format!("{}: {warning}", path.display()))));
        // A cube map is compared as its six faces, one above the other.
        let (faces, [width, height]) = (if image.cube { 6 } else { 1 }, image.size);
        image.words.truncate(faces * image.first_level().len());
        let pixels = match image.depth {
            Depth::Bytes => Pixels::Bytes(image.words.into_iter().map(i32::to_le_bytes).collect()),
            Depth::Shorts | Depth::Floats => Pixels::Floats(bytemuck::cast_slice(&image.words).to_vec()),
        };
        Ok(Picture::new([width, height * faces as u32], pixels))
    }

    fn files(&self, a: &Path, b: &Path, output: Option<&Path>) -> Result<(Exit, Value), Error> {
        let (expected, actual) = rayon::join(|| self.open(a), || self.open(b));
        let (expected, actual, names) = (expected?, actual?, format!("{} and {}", a.display(), b.display()));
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
        if let Some((output, difference)) =
            output.and_then(|output| Some((output, golden::difference_picture(&expected, &actual)?)))
        {
            difference.save(output)?;
        }
        Ok((if comparison.pass { Exit::Success } else { Exit::Mismatch }, json!(comparison)))
    }

    fn unmatched(&self, reason: String, exit: Exit) -> (Exit, Value) {
        self.console.say(&reason);
        (exit, json!({ "pass": false, "differing": null, "over_one": null, "max": null, "reasons": [reason] }))
    }

    fn folders(&self, a: &Path, b: &Path) -> Result<(Exit, Value), Error> {
        let (in_a, in_b) = (images_below(a)?, images_below(b)?);
        let names: Vec<_> = in_a.union(&in_b).collect();
        if names.is_empty() {
            return Err(Error::Usage(format!("neither {} nor {} has any image", a.display(), b.display())));
        }
        let (mut worst, mut files) = (Exit::Success, Vec::new());
        for name in self.console.progress("comparing", names.into_iter()) {
            let (exit, mut result) = match [(a, &in_a), (b, &in_b)].iter().find(|(_, images)| !images.contains(name)) {
                Some((folder, _)) => {
                    self.unmatched(format!("{} is missing", folder.join(name).display()), Exit::Mismatch)
                }
                None => self
                    .files(&a.join(name), &b.join(name), None)
                    .unwrap_or_else(|error| self.unmatched(error.to_string(), Exit::BadInput)),
            };
            result["name"] = name.to_string_lossy().into();
            files.push(result);
            worst = worst.max(exit);
        }
        let sum = |key: &str| files.iter().filter_map(|file| file[key].as_u64()).sum::<u64>();
        let max = files.iter().filter_map(|file| file["max"].as_f64()).fold(0.0, f64::max);
        self.console.say(format_args!(
            "{} of {} pairs pass",
            files.iter().filter(|file| file["pass"] == true).count(),
            files.len()
        ));
        Ok((
            worst,
            json!({ "pass": worst == Exit::Success, "differing": sum("differing"), "over_one": sum("over_one"), "max": max, "files": files }),
        ))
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
