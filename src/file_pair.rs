//! Comparing two image files: each plane with its namesake, and their tags.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use assets::image::Contents;
use renderer::images::{abridged, to_picture};

use crate::bound::Bound;
use crate::{AssetId, AssetSource, Comparison, Error, Fault, Incomparable, Picture, SceneError, Spending};

/// How two files differ. For models and scenes, each shot is a plane.
#[derive(Default)]
pub struct FileComparison {
    /// Why they do not match; empty if they do.
    pub reasons: Vec<String>,
    /// How many pairs of planes were compared.
    pub planes: usize,
    /// The first plane that fails, or else the first that differs, or else the first.
    pub worst: Option<PlaneComparison>,
    /// The most that any plane has taken of each part of a budget.
    pub budget: Option<Spending>,
    /// For models and scenes, what has changed in them.
    pub changes: Vec<String>,
    pub warnings: Vec<String>,
    /// The files that they were drawn from.
    pub inputs: Vec<PathBuf>,
}

/// A plane that both files have.
pub struct PlaneComparison {
    /// Empty for the main picture.
    pub name: String,
    pub expected: Picture,
    pub actual: Picture,
    /// `None` if their sizes or depths differ.
    pub comparison: Option<Comparison>,
}

impl PlaneComparison {
    fn severity(&self) -> u8 {
        self.comparison.as_ref().map_or(2, |found| u8::from(!found.pass) + u8::from(found.differing > 0))
    }
}

/// Compares the expected file with the actual one. What cannot be decoded matches only if the files' bytes are equal.
pub fn compare_files(source: &dyn AssetSource, paths: [&Path; 2], bound: Bound) -> Result<FileComparison, Error> {
    let [a, b] = paths.map(AssetId::new);
    let have_equal_bytes = || matches!((source.read(&a), source.read(&b)), (Ok(a), Ok(b)) if a == b);
    let (expected, actual) = match rayon::join(|| Contents::open(source, &a), || Contents::open(source, &b)) {
        (Err(SceneError { fault: Fault::Unsupported(_), .. }), _) if have_equal_bytes() => {
            return Ok(FileComparison::default());
        }
        (expected, actual) => (expected?, actual?),
    };
    let mut found = FileComparison { reasons: expected.tags.differences(&actual.tags), ..FileComparison::default() };
    let unread = [unread(&expected, &a), unread(&actual, &b)].concat();
    if !unread.is_empty() && !have_equal_bytes() {
        found.reasons.extend(unread);
    }
    found.reasons.extend(unpaired(&expected, &actual).map(|planes| format!("only {a} has {planes}")));
    found.reasons.extend(unpaired(&actual, &expected).map(|planes| format!("only {b} has {planes}")));

    let mut namesakes = HashMap::<_, _>::from_iter(actual.planes.into_iter().map(|plane| (plane.name.clone(), plane)));
    for plane in expected.planes {
        if let Some(namesake) = namesakes.remove(&plane.name) {
            let name = plane.name.clone();
            let pictures = [plane, namesake].map(to_picture);
            let comparison = bound.compare(pictures.each_ref(), None, &[]);
            found.add(name, pictures, comparison);
        }
    }
    Ok(FileComparison { reasons: abridged(found.reasons), ..found })
}

fn unread(contents: &Contents, file: &AssetId) -> Vec<String> {
    contents.unread.iter().map(|what| format!("{what} in {file} cannot be compared")).collect()
}

/// The planes that only the first has, in words.
fn unpaired(first: &Contents, second: &Contents) -> Option<String> {
    let present = HashSet::<_>::from_iter(second.planes.iter().map(|plane| &plane.name));
    let mut names = first.planes.iter().map(|plane| &plane.name).filter(|name| !present.contains(name));
    let name = names.next().map(|name| if name.is_empty() { "colour" } else { name })?;
    Some(match names.count() {
        0 => name.into(),
        more => format!("{name} (and {more} more)"),
    })
}

impl FileComparison {
    pub fn add(
        &mut self,
        name: String,
        [expected, actual]: [Picture; 2],
        comparison: Result<Comparison, Incomparable>,
    ) {
        self.budget = comparison.iter().flat_map(|found| found.budget).chain(self.budget).reduce(Spending::or_worse);
        let reasons = comparison.as_ref().map_or_else(|cause| vec![cause.to_string()], |found| found.reasons.clone());
        let place = if name.is_empty() { String::new() } else { format!("{name}: ") };
        self.reasons.extend(reasons.iter().map(|reason| format!("{place}{reason}")));
        self.planes += 1;
        let plane = PlaneComparison { name, expected, actual, comparison: comparison.ok() };
        if self.worst.as_ref().is_none_or(|worst| plane.severity() > worst.severity()) {
            self.worst = Some(plane);
        }
    }
}
