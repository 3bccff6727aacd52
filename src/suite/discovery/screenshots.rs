//! Finding the screenshots of a folder's projects, and those that were not produced.

use std::collections::BTreeMap;
use std::path::Path;

use super::Search;
use crate::Error;
use crate::paths::{place_of, real_so_far, with_slashes};
use crate::report::Status;
use crate::suite::{Case, PROJECT_FILE};

impl Search<'_> {
    /// Adds each screenshot that lies in a folder, or whose golden does. Returns whether there was any.
    pub(super) fn add_screenshots(&mut self, folder: &Path) -> Result<bool, Error> {
        let top = real_so_far(folder)?;
        let is_inside =
            |path: &Path| path.starts_with(folder) || place_of(path).is_ok_and(|place| place.starts_with(&top));
        let mut sets = BTreeMap::new();
        for file in self.project_files.iter().chain([&folder.join(PROJECT_FILE)]) {
            let own = self.projects.above(file)?.into_iter().flat_map(|found| &found.screenshots);
            sets.extend(own.map(|set| (set.folder.clone(), set.clone())));
        }
        let mut has_any = false;
        for set in sets.values() {
            let files = set.list(self.source)?;
            if files.is_empty() && is_inside(&set.folder) {
                let reason = format!("no screenshot was produced, and {} has no golden", with_slashes(&set.goldens));
                self.add_stray(&set.folder, Status::Error, reason);
                has_any = true;
            }
            for file in files {
                let case = Case::typed(&file, &mut self.projects)?;
                if !is_inside(&file) && !is_inside(&case.golden()) {
                    continue;
                }
                has_any = true;
                if case.is_screenshot() {
                    self.insert(case)?;
                } else {
                    self.add_stray(
                        &file,
                        Status::Error,
                        format!("a nearer {PROJECT_FILE} does not list this screenshot"),
                    );
                }
            }
        }
        Ok(has_any)
    }
}
