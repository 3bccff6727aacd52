//! Writing one case's golden.

use std::collections::BTreeSet;

use golden::{FileError, Golden, Record};
use serde::Serialize;

use super::load::CROPPED;
use super::{Case, CheckedGpu, Loaded, Overrides};
use crate::budget::within;
use crate::paths::folder_of;
use crate::{Budget, Error, Library, Picture, RENDER_REVISION, Renderer, Scene, exposure, manifest};

pub struct Blessing<'a> {
    pub library: &'a Library,
    pub overrides: &'a Overrides,
    pub cpu: Renderer,
    /// If given, it draws in place of the CPU.
    pub gpu: Option<CheckedGpu>,
    /// Fit the camera and meter the exposure again.
    pub reframe: bool,
    /// Forget the stored overrides.
    pub reset: bool,
    /// Change the pixels only of goldens of an older revision whose inputs are unchanged.
    pub upgrade: bool,
    /// That of each case.
    pub budget: Option<Budget>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Blessed {
    Created,
    Updated,
    /// Its pixels still match, and its record now has today's inputs.
    Refreshed,
    Unchanged,
    /// The picture differs, but would pass.
    Tolerated,
    /// It was that of a file which has been moved or renamed, and has the same pixels.
    Moved,
    /// It is a shader with only unit tests.
    Needless,
    /// It needs more than an upgrade.
    Skipped,
    /// The picture is blank, is a GPU's and not the CPU's, or is another run's and not of this checkout.
    Refused,
    /// The case is bad input.
    Error,
}

/// What became of one case.
#[derive(Serialize)]
pub struct Outcome {
    pub status: Blessed,
    /// Why it is an error, or was refused.
    pub error: Option<String>,
    pub warnings: Vec<String>,
}

impl Outcome {
    pub fn of(work: impl FnOnce(&mut Vec<String>) -> Result<Decision, Error>) -> Self {
        let mut warnings = Vec::new();
        let (status, error) = match work(&mut warnings) {
            Ok(Decision::Done(status)) => (status, None),
            Ok(Decision::Refused(reason)) => (Blessed::Refused, Some(reason)),
            Err(error) => (Blessed::Error, Some(error.to_string())),
        };
        Self { status, error, warnings }
    }
}

pub enum Decision {
    Done(Blessed),
    Refused(String),
}

impl<'a> Blessing<'a> {
    /// One that keeps all that the goldens store.
    pub fn new(library: &'a Library, overrides: &'a Overrides, cpu: Renderer) -> Self {
        Self { library, overrides, cpu, gpu: None, reframe: false, reset: false, upgrade: false, budget: None }
    }

    pub fn bless(&mut self, case: &Case) -> Outcome {
        Outcome::of(|warnings| within(self.budget, &case.name, || self.decide(case, warnings)))
    }

    fn decide(&mut self, case: &Case, warnings: &mut Vec<String>) -> Result<Decision, Error> {
        let is_forced = self.reframe || self.reset || self.upgrade || !self.overrides.is_empty();
        if case.is_screenshot() {
            let skipped = Ok(Decision::Done(Blessed::Unchanged));
            return if self.upgrade {
                skipped
            } else {
                case.bless_screenshot(self.library.source(), &case.input, self.reset)
            };
        }
        let old = self.replaceable_golden(case, warnings)?;
        let loaded = self.load(case, old.as_ref(), warnings)?;
        if loaded.scene.only_tests.is_some() {
            return old.map_or(Ok(Decision::Done(Blessed::Needless)), |_| Err(case.idle_golden()));
        }
        let expected = old.as_ref().filter(|old| loaded.is_as_blessed(old.record.as_ref())).map(|old| &old.picture);
        let mut doubt = None;
        let picture = loaded.picture(|scene| {
            let (picture, objection) = self.draw(case, scene, expected.filter(|_| !case.is_sheet()), warnings)?;
            doubt = doubt.take().or(objection);
            Ok(picture)
        })?;
        warnings.dedup();
        match (doubt, &old) {
            (Some(objection), _) => Ok(Decision::Refused(objection)),
            (None, Some(old)) if !is_forced && self.tolerates(case, old, &loaded, &picture)? => case
                .move_golden(old, &loaded.record)
                .map(|is_moved| Decision::Done(if is_moved { Blessed::Moved } else { Blessed::Tolerated })),
            (None, _) => self.store(case, old.as_ref(), &loaded, &picture, warnings),
        }
    }

    /// Whether a picture that is not the golden would pass. To bless each such one would let small changes add up unseen.
    fn tolerates(&mut self, case: &Case, old: &Golden, loaded: &Loaded, picture: &Picture) -> Result<bool, Error> {
        let source = self.library.source();
        let criterion = &case.criterion(source)?;
        if old.picture == *picture || loaded.fitted_anew(old.record.as_ref()).is_some() {
            return Ok(false);
        }
        Ok(loaded.compare(old, picture, criterion, source, &mut self.cpu)?.is_ok_and(|found| found.pass))
    }

    /// The picture, and any reason to doubt that it is the CPU's. `expected` is a golden of this very scene.
    fn draw(
        &mut self,
        case: &Case,
        scene: &Scene,
        expected: Option<&Picture>,
        warnings: &mut Vec<String>,
    ) -> Result<(Picture, Option<String>), Error> {
        match (&mut self.gpu, scene.settings.inexact_key()) {
            (Some(gpu), None) => return gpu.draw(scene, &mut self.cpu, expected),
            (Some(_), Some(key)) => {
                warnings.push(format!("{}: its `{key}` is not exact, so the CPU draws it", case.name))
            }
            (None, _) => {}
        }
        let picture = self.cpu.render(scene)?;
        warnings.extend(self.cpu.canvas.findings.nan.iter().map(|nan| format!("{}: {nan}", case.name)));
        Ok((picture, None))
    }

    pub(super) fn replaceable_golden(&self, case: &Case, warnings: &mut Vec<String>) -> Result<Option<Golden>, Error> {
        match case.read_golden(self.library.source()) {
            Err(Error::File(error @ FileError::Corrupt(..))) if !self.upgrade => {
                warnings.push(format!("{error}; it is replaced, without any overrides or camera that it stored"));
                Ok(None)
            }
            result => result,
        }
    }

    pub(super) fn load(
        &mut self,
        case: &Case,
        old: Option<&Golden>,
        warnings: &mut Vec<String>,
    ) -> Result<Loaded, Error> {
        let mut kept = old.and_then(|old| old.record.clone()).unwrap_or_default();
        kept.camera.take_if(|_| self.reframe);
        kept.shots.retain(|_| !self.reframe);
        kept.exposure.take_if(|_| self.reframe);
        kept.overrides.retain(|_| !self.reset);
        let mut loaded = case.load(self.library, Some(&kept), self.overrides)?;
        // Another model may only have the name of one that is gone.
        if case.former.is_some() && manifest::have_other_bounds(&kept.manifest, &loaded.record.manifest) {
            (kept.camera, kept.exposure, kept.shots) = Default::default();
            loaded = case.load(self.library, Some(&kept), self.overrides)?;
        }
        if self.reframe || !loaded.is_as_blessed(Some(&kept)) {
            loaded.meter(&mut self.cpu)?;
        }
        warnings.extend(loaded.scene.warnings.iter().cloned());
        let dropped = kept.overrides.iter().filter(|[key, _]| !loaded.record.overridden.contains_key(key));
        warnings.extend(
            dropped
                .map(|[key, _]| format!("{}: `{key}` has been edited, so its stored override is dropped", case.name)),
        );
        Ok(loaded)
    }

    /// Makes a picture of a case its golden, unless it is that already or is not fit to be.
    pub(super) fn store(
        &mut self,
        case: &Case,
        old: Option<&Golden>,
        loaded: &Loaded,
        picture: &Picture,
        warnings: &mut Vec<String>,
    ) -> Result<Decision, Error> {
        let stored = old.and_then(|old| old.record.as_ref());
        let status = change(old, picture, &loaded.record);
        let is_new = matches!(status, Blessed::Created | Blessed::Updated);
        let is_upgrade =
            |stored: &Record| stored.revision < RENDER_REVISION && stored.changes(&loaded.record).is_empty();
        if self.upgrade && is_new && !stored.is_some_and(is_upgrade) {
            return Ok(Decision::Done(Blessed::Skipped));
        }
        if (is_new || !loaded.is_as_blessed(stored))
            && let Some(reason) = loaded.refusal(&mut self.cpu, picture)?
        {
            return Ok(Decision::Refused(reason));
        }
        if is_new || loaded.has_outgrown(stored) {
            let advice = exposure::clipping_advice(&mut self.cpu, &loaded.scene, picture);
            let cropped = loaded.is_cropped(stored).then(|| CROPPED.into());
            let metered = loaded
                .record
                .exposure
                .map(|stops| format!("its golden fixes a metered exposure of {stops}; `--reframe` meters it again"));
            warnings.extend(
                advice.into_iter().chain(cropped).chain(metered).map(|advice| format!("{}: {advice}", case.name)),
            );
        }
        golden::sweep(folder_of(&case.golden()));
        if status != Blessed::Unchanged || case.former.is_some() {
            Golden::write(&case.golden(), picture, &loaded.record)?;
        }
        case.mark_as_blessed()?;
        let is_moved = case.remove_former_golden()?;
        Ok(Decision::Done(if is_moved && !is_new { Blessed::Moved } else { status }))
    }
}

/// What writing a picture and its record would do to a golden.
fn change(old: Option<&Golden>, picture: &Picture, record: &Record) -> Blessed {
    let Some(old) = old else { return Blessed::Created };
    let recalled = |record: &Record| {
        (record.camera, record.exposure, BTreeSet::from_iter(record.overrides.clone()), record.shots.clone())
    };
    match &old.record {
        _ if old.picture != *picture => Blessed::Updated,
        Some(stored) if stored == record => Blessed::Unchanged,
        Some(stored) if recalled(stored) == recalled(record) => Blessed::Refreshed,
        // An optimiser has stripped it, and it needs no record to be checked.
        None if recalled(record) == Default::default() => Blessed::Unchanged,
        _ => Blessed::Updated,
    }
}
