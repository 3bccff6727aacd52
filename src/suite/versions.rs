//! Comparing two versions of a model or a scene. In effect the old one is blessed, and the new one is tested against that.

use std::path::{Path, PathBuf};

use golden::Record;
use renderer::images::abridged;
use scene::settings::is_model;

use super::projects::project_in_revision;
use super::{Case, Loaded, Overrides, Projects, blank};
use crate::bound::Bound;
use crate::file_pair::FileComparison;
use crate::shots::{ShotPlan, unmatched};
use crate::{AssetId, Error, Library, Override, Picture, Renderer, Scene, manifest};

/// That of each picture of a model.
const SIZE: &str = "[512, 512]";

pub struct Versions<'a> {
    pub library: &'a Library,
    pub overrides: &'a Overrides,
    pub plan: ShotPlan,
    /// Without one, the rules of the new version's project and scene file decide.
    pub bound: Option<Bound>,
    /// The top of the checkout that the old versions lie in, if that is only in git.
    pub revision: Option<PathBuf>,
    pub projects: Projects<'a>,
    pub cpu: Renderer,
}

/// What has been found of two versions so far.
struct Findings {
    files: FileComparison,
    bound: Bound,
    shows_anything: bool,
}

impl Versions<'_> {
    pub fn compare(&mut self, old: &Path, new: &Path) -> Result<FileComparison, Error> {
        let new = self.case(new)?;
        let old = match &self.revision {
            Some(_) if is_model(&new.id()) => new.as_version(old),
            Some(top) => new.as_version(old).under(project_in_revision(self.library.source(), old, top, 0)?),
            None => self.case(old)?,
        };
        let found = self.compare_cases(&old, &new);
        // A folder's models are each needed once.
        [old, new].iter().for_each(|case| self.library.forget(&case.id()));
        found
    }

    /// The picture of a file that has no other version.
    pub fn portrait(&mut self, file: &Path) -> Result<Picture, Error> {
        let case = self.case(file)?;
        let mut loaded = self.load(&case, None)?;
        self.library.forget(&case.id());
        loaded.meter(&mut self.cpu)?;
        self.cpu.render(&loaded.scene)
    }

    fn case(&mut self, file: &Path) -> Result<Case, Error> {
        let case = Case::typed(file, &mut self.projects)?;
        Ok(case.as_version(&case.input))
    }

    fn load(&self, case: &Case, stored: Option<&Record>) -> Result<Loaded, Error> {
        let mut overrides = self.overrides.clone();
        if is_model(&case.id()) {
            overrides
                .values
                .splice(0..0, [Override::new("image.size", SIZE), Override::new("image.background", "[0, 0, 0, 0]")]);
        }
        // The old side's overrides are these same ones, with their paths spelt from its own folder.
        let mut stored = stored.cloned();
        stored.iter_mut().for_each(|stored| stored.overrides.clear());
        let mut loaded = case.load(self.library, stored.as_ref(), &overrides)?;
        if case.variant_name().is_none() {
            case.add_shots(self.library, &mut loaded, self.plan, stored.as_ref(), [&[], &[]])?;
        }
        Ok(loaded)
    }

    fn compare_cases(&mut self, old: &Case, new: &Case) -> Result<FileComparison, Error> {
        let source = self.library.source();
        let hashes = |id: AssetId| {
            let inputs = is_model(&id).then(|| assets::gltf::inputs(source, &id).ok()).flatten()?;
            Some(Vec::from_iter(inputs.into_iter().map(|(_, hash)| hash)))
        };
        if hashes(old.id()).is_some_and(|own| Some(own) == hashes(new.id())) {
            return Ok(FileComparison::default());
        }
        let bound = self.bound.map_or_else(|| new.criterion(source).map(|criterion| criterion.bound), Ok)?;
        let mut found = Findings { files: FileComparison::default(), bound, shows_anything: false };
        let variants = |case: &Case| match case.variant {
            Some(_) => vec![case.clone()],
            None => case.all_variants(source).unwrap_or_else(|| vec![case.clone()]),
        };
        let later = variants(new);
        let earlier = variants(old);
        for earlier in &earlier {
            let name = earlier.variant_name().map(|name| format!("[[variant]] `{name}`"));
            match later.iter().find(|case| new.variant.is_some() || case.variant_name() == earlier.variant_name()) {
                Some(case) => self.compare_variant(earlier, case, name.unwrap_or_default(), &mut found)?,
                None => found.files.reasons.extend(name.map(|name| format!("{name} is gone"))),
            }
        }
        let is_new =
            |case: &&Case| new.variant.is_none() && earlier.iter().all(|own| own.variant_name() != case.variant_name());
        for case in later.iter().filter(is_new).filter(|case| case.variant_name().is_some()) {
            // It has nothing to be compared with, but it must load.
            self.load(case, None)?;
            found.files.changes.extend(case.variant_name().map(|name| format!("[[variant]] `{name}` is new")));
        }
        let Findings { mut files, shows_anything, .. } = found;
        if files.planes > 0 && !shows_anything && files.reasons.is_empty() {
            files.reasons.push("no picture shows anything of them, so nothing has been checked".into());
        }
        Ok(FileComparison { reasons: abridged(files.reasons), ..files })
    }

    fn compare_variant(&mut self, old: &Case, new: &Case, name: String, found: &mut Findings) -> Result<(), Error> {
        let mut was = self.load(old, None)?;
        was.meter(&mut self.cpu)?;
        let is = self.load(new, Some(&was.record))?;
        if was.record.settings == is.record.settings
            && was.record.inputs.values().eq(is.record.inputs.values())
            && !is_model(&new.id())
        {
            return Ok(());
        }
        let files = &mut found.files;
        files.inputs.extend(was.scene.inputs.keys().chain(is.scene.inputs.keys()).map(|id| id.as_path().into()));
        files.warnings.extend(
            is.scene.warnings.iter().filter(|warning| !files.warnings.contains(warning)).cloned().collect::<Vec<_>>(),
        );
        if name.is_empty() {
            files.changes = manifest::changes(&was.record.manifest, &is.record.manifest);
            let losses = manifest::losses(&was.record.manifest, &is.record.manifest);
            let is_told =
                |reason: &String| losses.iter().any(|loss| reason.starts_with(loss.trim_end_matches(" is gone")));
            let unmatched =
                unmatched(&was.record.shots, &is.record.shots).into_iter().filter(|reason| !is_told(reason));
            files.reasons.extend(losses.iter().cloned().chain(unmatched));
            if is.is_cropped(Some(&was.record)) && !was.is_cropped(Some(&was.record)) {
                files.reasons.push("part of the new one lies outside the old one's views".into());
            }
        }
        let has_own_view = self.overrides.values.iter().any(|change| change.key.starts_with("camera"));
        if !was.scene.settings.is_of_model || has_own_view || self.plan.views == 0 || was.record.shots.is_empty() {
            self.compare_pictures(name, [&was.scene, &is.scene], found)?;
        }
        let Some((old_shots, new_shots)) = was.shots.as_ref().zip(is.shots.as_ref()) else { return Ok(()) };
        for shot in &old_shots.all {
            if let Some(same) = new_shots.all.iter().find(|other| other.record == shot.record) {
                self.compare_pictures(
                    shot.record.name.clone(),
                    [&old_shots.scene(shot)?, &new_shots.scene(same)?],
                    found,
                )?;
            }
        }
        Ok(())
    }

    fn compare_pictures(&mut self, name: String, [old, new]: [&Scene; 2], found: &mut Findings) -> Result<(), Error> {
        let expected = self.cpu.render(old)?;
        let actual = self.cpu.render(new)?;
        found.shows_anything = found.shows_anything || blank::refusal(&mut self.cpu, old, &expected)?.is_none();
        let background = found.bound.background(&mut self.cpu, old, [&expected, &actual])?;
        let comparison = found.bound.compare([&expected, &actual], background.as_ref(), &[]);
        found.files.add(name, [expected, actual], comparison);
        Ok(())
    }
}
