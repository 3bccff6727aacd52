//! Accounting for the pictures in `goldens` folders that no case has claimed.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use golden::Golden;

use super::Search;
use crate::paths::{GOLDENS, folder_of, name_of, with_slashes};
use crate::report::{Status, is_evidence};
use crate::suite::case::stem_of;
use crate::suite::strays::Origin;
use crate::suite::{Case, PROJECT_FILE};
use crate::{AssetId, Error};

/// The cases of one file, by the name of their variant.
type Variants = HashMap<Option<String>, Case>;

impl Search<'_> {
    /// A file stands for all its variants, and so for the goldens of those that it has lost.
    pub(super) fn add_variants_goldens(&mut self, case: &Case) {
        let folder = case.input.with_file_name(GOLDENS);
        let list =
            || std::fs::read_dir(&folder).into_iter().flatten().flatten().map(|entry| name_of(&entry.path())).collect();
        let start = format!("{}@", stem_of(&name_of(&case.input)));
        let names = self.goldens.entry(folder.clone()).or_insert_with(list).range(start.clone()..);
        for name in names.take_while(|name| name.starts_with(&start)) {
            self.pictures.entry(folder.join(name)).or_insert(Some(case.input.clone()));
        }
    }

    pub(super) fn origin_of(&self, picture: &Path) -> Option<Origin> {
        let id = AssetId::new(picture).named_in(&AssetId::new(folder_of(folder_of(picture))));
        // A `goldens` folder that is a link may hold those of other folders too.
        self.source.admit(&id).ok().filter(|()| !folder_of(picture).is_symlink())?;
        let recorded = || Origin::of(picture, &Golden::read(picture).ok()??.record?);
        Origin::marked(picture).or_else(recorded)
    }

    /// Makes a case or a stray of each golden that no case owns yet, and returns the pictures that are neither.
    pub(super) fn account_for_pictures(&mut self) -> Result<Vec<PathBuf>, Error> {
        let mut seen: HashSet<_> = self.cases.values().filter_map(|case| case.golden().canonicalize().ok()).collect();
        let mut others = Vec::new();
        let mut variants = HashMap::new();
        for (picture, only_of) in std::mem::take(&mut self.pictures) {
            if picture.canonicalize().is_ok_and(|real| !seen.insert(real)) {
                continue;
            }
            let is_wanted = |origin: &Origin| only_of.as_ref().is_none_or(|input| *input == origin.input);
            match self.origin_of(&picture).filter(is_wanted) {
                Some(origin) => self.account_for_golden(&picture, &origin, &mut variants)?,
                None if only_of.is_some() || !picture.exists() || is_evidence(&name_of(&picture)) => {}
                None => others.push(picture),
            }
        }
        Ok(others)
    }

    /// `known` has the variants of the inputs that have been read.
    fn account_for_golden(
        &mut self,
        golden: &Path,
        origin: &Origin,
        known: &mut HashMap<PathBuf, Option<Variants>>,
    ) -> Result<(), Error> {
        let input = with_slashes(&origin.input);
        let case = Case::typed(&origin.input, &mut self.projects)?;
        let by_name =
            |all: Vec<Case>| all.into_iter().map(|case| (case.variant_name().map(Into::into), case)).collect();
        let is_gone = origin.input.symlink_metadata().is_err();
        let reason = if is_gone {
            format!("{input} is gone")
        } else if case.is_listed == Some(false) {
            format!("{PROJECT_FILE} excludes {input}")
        } else {
            let variants =
                known.entry(origin.input.clone()).or_insert_with(|| case.all_variants(self.source).map(by_name));
            match variants.as_ref().map_or(Some(&case), |variants| variants.get(&origin.variant)) {
                Some(owner) => return self.insert(owner.clone()),
                None => format!("{input} has no variant \"{}\"", origin.variant.as_deref().unwrap_or_default()),
            }
        };
        // A marker that outlives both its case and its golden hides nothing.
        if golden.symlink_metadata().is_ok() {
            self.add_stray(golden, Status::Orphaned, format!("no case owns this golden: {reason}")).gone =
                is_gone.then(|| origin.clone());
        }
        Ok(())
    }
}
