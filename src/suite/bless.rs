//! Writing one case's golden from the CPU path.

use golden::{FileError, Golden};
use serde::Serialize;

use super::{Case, Overrides};
use crate::{Error, Library, RENDER_REVISION, Renderer};

pub struct Blessing<'a> {
    pub library: &'a Library,
    pub overrides: &'a Overrides,
    pub cpu: Renderer,
    /// Fit the camera again.
    pub reframe: bool,
    /// Forget the stored overrides.
    pub reset: bool,
    /// Touch only goldens of an older revision whose inputs are unchanged.
    pub upgrade: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Blessed {
    Created,
    Updated,
    Unchanged,
    /// It needs more than an upgrade.
    Skipped,
    /// Another run's picture is not of this checkout.
    Refused,
    /// The case is bad input.
    Error,
}

impl Blessing<'_> {
    pub fn bless(&mut self, case: &Case, warnings: &mut Vec<String>) -> Result<Blessed, Error> {
        let golden = match Golden::read(&case.golden()) {
            Err(error @ FileError::Corrupt(..)) if !self.upgrade => {
                warnings.push(format!("{error}; it is replaced, without any overrides or camera that it stored"));
                None
            }
            result => result?,
        };
        let stored = golden.as_ref().and_then(|golden| golden.record.as_ref());
        let mut kept = stored.cloned().unwrap_or_default();
        kept.camera.take_if(|_| self.reframe);
        kept.overrides.retain(|_| !self.reset);
        let (scene, record) = case.load(self.library, Some(&kept), self.overrides)?;
        warnings.extend(scene.warnings.iter().cloned());
        let picture = self.cpu.render(&scene)?;

        let recalls_the_same = stored.map_or(record.overrides.is_empty() && record.camera.is_none(), |stored| {
            stored.camera == record.camera && sorted(&stored.overrides) == sorted(&record.overrides)
        });
        if recalls_the_same && golden.as_ref().is_some_and(|golden| golden.picture == picture) {
            return Ok(Blessed::Unchanged);
        }
        if self.upgrade
            && !stored.is_some_and(|stored| stored.revision < RENDER_REVISION && stored.changes(&record).is_empty())
        {
            return Ok(Blessed::Skipped);
        }
        warnings.extend(
            crate::exposure::clipping_advice(&mut self.cpu, &scene, &picture)
                .map(|advice| format!("{}: {advice}", case.name)),
        );
        Golden::write(&case.golden(), &picture, &record)?;
        Ok(if golden.is_some() { Blessed::Updated } else { Blessed::Created })
    }
}

fn sorted(overrides: &[[String; 2]]) -> std::collections::BTreeSet<&[String; 2]> {
    overrides.iter().collect()
}
