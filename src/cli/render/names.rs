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
    pub output: Destination,
}

/// An output as it was typed, and the name of its input. A `#` in that name numbers no frame.
pub struct Destination {
    pub pattern: PathBuf,
    pub name: Option<String>,
}

impl Destination {
    pub fn path(&self) -> PathBuf {
        self.named(&self.pattern)
    }

    /// That of one frame; `None` if frames are not numbered.
    pub fn frame(&self, frame: u32) -> Option<PathBuf> {
        numbered(&self.pattern, frame).map(|pattern| self.named(&pattern))
    }

    fn named(&self, pattern: &Path) -> PathBuf {
        self.name.as_ref().map_or(pattern.into(), |name| with_slashes(pattern).replace(NAME, name).into())
    }
}

/// Whether an output stands for the pictures of any number of inputs.
pub fn takes_many(output: &Path) -> bool {
    let text = with_slashes(output);
    text.contains(NAME) || text.ends_with('/') || output.is_dir()
}

/// A task for each input, and for each model and scene file in those that are folders.
pub fn tasks(source: &dyn AssetSource, inputs: &[&PathBuf], output: &Path) -> Result<Vec<Task>, Error> {
    let pattern = if with_slashes(output).contains(NAME) { output.into() } else { output.join(format!("{NAME}.png")) };
    let task = |input: &Path, name: &Path| Task {
        input: input.into(),
        output: Destination { pattern: pattern.clone(), name: Some(stem(name)) },
    };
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
fn numbered(output: &Path, frame: u32) -> Option<PathBuf> {
    let name = name_of(output);
    let (before, after) = name.rsplit_once('#')?;
    let start = before.trim_end_matches('#');
    let digits = before.len() - start.len() + 1;
    Some(output.with_file_name(format!("{start}{frame:0digits$}{after}")))
}
