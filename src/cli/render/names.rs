//! What `render` draws, and the names of the files that it writes.

use std::path::{Path, PathBuf};

use scene::settings::{is_bare, is_model};

use crate::paths::{name_of, with_slashes};
use crate::suite::{is_scene, stem_of};
use crate::walk::{Hidden, Listing};
use crate::{AssetId, AssetSource, Error};

const NAME: &str = "{name}";

/// One input, and where its picture goes.
pub struct Task {
    pub input: PathBuf,
    pub output: PathBuf,
}

/// Whether an output stands for the pictures of any number of inputs.
pub fn takes_many(output: &Path) -> bool {
    let text = with_slashes(output);
    text.contains(NAME) || text.ends_with('/') || output.is_dir()
}

/// A task for each input, and for each model and scene file in those that are folders.
pub fn tasks(source: &dyn AssetSource, inputs: &[&PathBuf], output: &Path) -> Result<Vec<Task>, Error> {
    let pattern = with_slashes(&if with_slashes(output).contains(NAME) {
        output.into()
    } else {
        output.join(format!("{NAME}.png"))
    });
    let task =
        |input: &Path, name: &Path| Task { input: input.into(), output: pattern.replace(NAME, &stem(name)).into() };
    let mut tasks = Vec::new();
    for input in inputs {
        if !input.is_dir() {
            tasks.push(task(input, name_of(input).as_ref()));
            continue;
        }
        let mut listing = Listing::of(source, input, Hidden::Skipped)?;
        listing.files.retain(|file| is_scene(file) || is_model(&AssetId::new(file)));
        if listing.files.is_empty() {
            return Err(Error::Usage(format!("{}: it has no model and no scene file", input.display())));
        }
        let top = input.strip_prefix(".").unwrap_or(input);
        tasks.extend(listing.files.iter().map(|file| task(file, file.strip_prefix(top).unwrap_or(file))));
    }
    Ok(tasks)
}

/// Without its extension, but with any variant.
fn stem(name: &Path) -> String {
    let name = with_slashes(name);
    let bare = |file: &str| match is_bare(&AssetId::new(file)) {
        true => with_slashes(&Path::new(file).with_extension("")),
        false => stem_of(file).into(),
    };
    match name.rsplit_once('@') {
        Some((file, variant)) if bare(&name) == name && !variant.is_empty() => format!("{}@{variant}", bare(file)),
        _ => bare(name.trim_end_matches('@')),
    }
}

/// With a frame's number in place of the last run of `#` in its file's name; `None` if it has none.
pub fn numbered(output: &Path, frame: u32) -> Option<PathBuf> {
    let name = name_of(output);
    let (before, after) = name.rsplit_once('#')?;
    let start = before.trim_end_matches('#');
    let digits = before.len() - start.len() + 1;
    Some(output.with_file_name(format!("{start}{frame:0digits$}{after}")))
}
