//! Finding the cases that are as they were in a commit, without loading their assets.
//!
//! A golden's record lists the files that its case reads. That list is today's only if those files and the case's settings are
//! still what the record says. Whatever is in doubt counts as changed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use assets::source;
use rayon::prelude::*;
use scene::settings::{is_bare, is_model};

use super::Case;
use super::load::spell_hash;
use super::projects::is_project_file;
use crate::git::Revision;
use crate::paths::{folder_of, place_of, real};
use crate::{AssetId, AssetSource, Error, RENDER_REVISION};

/// How the checkout differs from a commit. All paths are absolute.
pub struct Changes {
    revision: Revision,
    /// What the commit has.
    tracked: BTreeSet<PathBuf>,
    /// The files and submodules that have been added, changed or removed since.
    changed: BTreeSet<PathBuf>,
    /// The folders of the project files among those.
    projects: Vec<PathBuf>,
    /// A record does not say through which links its inputs were reached.
    has_changed_link: bool,
}

impl Changes {
    pub fn since(name: &str) -> Result<Self, Error> {
        let revision = Revision::named(name, "--changed-since")?;
        let [tracked, changed] = revision.tracked_and_changed()?;
        let projects = changed.iter().filter(|file| is_project_file(file)).map(|file| folder_of(file).into()).collect();
        let has_changed_link = revision.has_changed_link()? || changed.iter().any(|file| file.is_symlink());
        Ok(Self { revision, tracked, changed, projects, has_changed_link })
    }

    pub fn commit(&self) -> &str {
        self.revision.commit()
    }

    /// The names of the cases that have not changed, and the other cases.
    pub fn sort_out(&self, cases: Vec<Case>, source: &dyn AssetSource) -> (Vec<String>, Vec<Case>) {
        let is_unchanged = |case: &Case| self.is_unchanged(case, source).unwrap_or(false);
        let (unchanged, others): (Vec<_>, _) = cases.into_par_iter().partition(is_unchanged);
        (unchanged.into_iter().map(|case| case.name).collect(), others)
    }

    fn is_unchanged(&self, case: &Case, source: &dyn AssetSource) -> Result<bool, Error> {
        if self.has_changed_link || case.is_screenshot() || case.former.is_some() {
            return Ok(false);
        }
        let is_under_changed_project = |place: &PathBuf| self.projects.iter().any(|folder| place.starts_with(folder));
        // No hash stands for these two, so Git must vouch for them.
        for file in [Some(case.golden()), case.criterion(source)?.mask].iter().flatten() {
            if !self.tracked.contains(&real(file)?) || self.has_changed(file)? {
                return Ok(false);
            }
        }
        let Some(record) = case.read_golden(source)?.and_then(|golden| golden.record) else { return Ok(false) };
        if places(&case.input)?.iter().any(is_under_changed_project) || self.has_changed(&case.input)? {
            return Ok(false);
        }
        for (path, hash) in &record.inputs {
            let file = case.input.with_file_name(path);
            // An import takes this one in its place.
            let is_hidden = file.extension().is_some_and(|own| own == "wgsl") && file.with_extension("wesl").exists();
            if is_hidden || self.has_changed(&file)? || spell_hash(hash_of(case, &file, source)?) != *hash {
                return Ok(false);
            }
        }
        Ok(record.revision == RENDER_REVISION && case.has_settings_of(&record, source)?)
    }

    fn has_changed(&self, file: &Path) -> Result<bool, Error> {
        Ok(places(file)?.iter().flat_map(|place| place.ancestors()).any(|place| self.changed.contains(place)))
    }
}

/// Where a file is, and what it leads to if it is a link.
fn places(file: &Path) -> Result<[PathBuf; 2], Error> {
    Ok([place_of(file)?, real(file)?])
}

/// What a record would say of one of a case's inputs.
fn hash_of(case: &Case, file: &Path, source: &dyn AssetSource) -> Result<u128, Error> {
    let id = &AssetId::new(file);
    Ok(match id {
        _ if file == case.input && !is_bare(id) => case.open(source)?.hash(),
        _ if is_model(id) => assets::gltf::outline(source, id)?.0,
        _ => source::hash(&source::read(source, id)?),
    })
}
