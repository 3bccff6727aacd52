//! Naming what a search came upon and does not test.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use scene::settings::is_shader;

use super::Search;
use crate::Error;
use crate::paths::{folder_of, with_slashes};
use crate::report::Coverage;
use crate::suite::Case;

impl Search<'_> {
    pub(super) fn coverage(&mut self, pictures: &[PathBuf], name: impl Fn(&Path) -> String) -> Result<Coverage, Error> {
        let untested = self.untested_models();
        let names = |is_listed, are_shaders| {
            let cases =
                untested.iter().filter(|case| case.is_listed == is_listed && is_shader(&case.id()) == are_shaders);
            Vec::from_iter(cases.map(|case| name(&case.input)))
        };
        let uncovered_models = names(None, false);
        let uncovered_shaders = names(None, true);
        let excluded_models = names(Some(false), false);
        self.warn_of_idle_patterns(!uncovered_models.is_empty())?;
        let unowned_pictures = pictures.iter().map(|path| name(path)).collect();
        Ok(Coverage {
            skipped_cases: Vec::new(),
            uncovered_models,
            uncovered_shaders,
            excluded_models,
            unowned_pictures,
            warnings: std::mem::take(&mut self.warnings),
        })
    }

    /// The models and shaders that are no case, and that no case draws.
    fn untested_models(&self) -> Vec<&Case> {
        let mut tested: HashSet<_> = self.cases.keys().map(|(place, _)| place.clone()).collect();
        for case in self.cases.values().filter(|case| !self.other_models.is_empty() && !case.is_screenshot()) {
            let Some(Ok(settings)) = case.open(self.source).ok().map(|file| file.settings(case.scene_variant(), &[]))
            else {
                continue;
            };
            tested.extend(
                settings.models_and_shaders().filter_map(|path| folder_of(&case.input).join(path).canonicalize().ok()),
            );
        }
        let is_tested =
            |place: &PathBuf| tested.contains(place) || place.canonicalize().is_ok_and(|real| tested.contains(&real));
        self.other_models.iter().filter(|(place, _)| !is_tested(place)).map(|(_, case)| case).collect()
    }

    /// A misspelt pattern would otherwise leave its models untested without a word.
    fn warn_of_idle_patterns(&mut self, has_uncovered_models: bool) -> Result<(), Error> {
        let mut seen = HashSet::new();
        for file in &self.project_files {
            let Some(found) = self.projects.above(file)?.filter(|found| seen.insert(found.file.clone())) else {
                continue;
            };
            for (index, pattern) in found.project.models.iter().enumerate() {
                // Such a pattern matches nothing only where there is nothing to match.
                let takes_all =
                    ["**/*.glb", "**/*.gltf", "**/*.vrm"].contains(&pattern.as_str()) && !has_uncovered_models;
                if !takes_all && !pattern.starts_with('!') && !self.used_patterns.contains(&(found.file.clone(), index))
                {
                    let what = if is_shader(&crate::AssetId::new(pattern)) { "shader" } else { "model" };
                    self.warnings.push(format!("{}: no {what} matches \"{pattern}\"", with_slashes(file)));
                }
            }
        }
        Ok(())
    }
}
