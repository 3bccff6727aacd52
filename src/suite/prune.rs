//! Finding the goldens whose cases are gone.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use golden::Golden;

use super::case::GOLDENS;
use super::{Case, files_below};
use crate::paths::{folder_of};
use crate::Error;

/// The goldens below some folders that belong to none of their `cases`. A picture that Diptych did not write, and a
/// golden whose scene can still be tested by name, are never among them.
pub fn orphans(folders: &[&Path], cases: &[Case]) -> Result<Vec<PathBuf>, Error> {
    let owned: HashSet<_> = cases.iter().filter_map(|case| case.golden().canonicalize().ok()).collect();
    let inputs: HashSet<_> = cases.iter().filter_map(|case| case.input.canonicalize().ok()).collect();
    let mut orphans = Vec::new();
    for folder in folders {
        // The cases of a `goldens` folder that is named by itself lie outside the search.
        let is_golden = |file: &PathBuf| folder_of(file).ends_with(GOLDENS) && folder_of(file) != *folder;
        for file in files_below(folder)?.into_iter().filter(is_golden) {
            let name = file.file_stem().unwrap_or_default().to_string_lossy();
            let stems = [&name[..], name.rsplit_once('@').map_or(&name[..], |(stem, _)| stem)];
            let mut files = stems.into_iter().flat_map(|stem| [stem.to_owned(), format!("{stem}.toml")]);
            let is_unlisted =
                |input: &Path| input.canonicalize().is_ok_and(|input| input.is_file() && !inputs.contains(&input));
            let is_kept = file.canonicalize().is_ok_and(|file| owned.contains(&file))
                || files.any(|input| is_unlisted(&folder_of(&file).with_file_name(input)));
            if !is_kept && Golden::read(&file).is_ok_and(|golden| golden.is_some_and(|golden| golden.record.is_some()))
            {
                orphans.push(file.clone());
            }
        }
    }
    orphans.sort();
    orphans.dedup();
    Ok(orphans)
}
