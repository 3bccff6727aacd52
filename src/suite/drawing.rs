//! Drawing a loaded case and holding it to its golden, whether it is one picture or a contact sheet.

use golden::Golden;

use super::criterion::Criterion;
use super::sheet::{self, Sheet};
use super::{Loaded, blank};
use crate::{AssetSource, Comparison, Error, Incomparable, Picture, Renderer, Scene};

impl Loaded {
    /// Its picture, from those that `draw` gives of its scenes.
    pub(super) fn picture(&self, mut draw: impl FnMut(&Scene) -> Result<Picture, Error>) -> Result<Picture, Error> {
        match &self.shots {
            Some(shots) => sheet::assemble(shots, draw),
            None => draw(&self.scene),
        }
    }

    /// Its own picture as a sheet.
    pub(super) fn sheet<'a>(&'a self, picture: &'a Picture) -> Sheet<'a> {
        Sheet { picture, shots: &self.record.shots }
    }

    /// A sheet that has lost its record is taken to have the same shots.
    pub(super) fn golden_sheet<'a>(&'a self, golden: &'a Golden) -> Sheet<'a> {
        Sheet { picture: &golden.picture, shots: &golden.record.as_ref().unwrap_or(&self.record).shots }
    }

    /// Masks are for single pictures, so a sheet is compared whole.
    pub(super) fn compare(
        &self,
        golden: &Golden,
        actual: &Picture,
        criterion: &Criterion,
        source: &dyn AssetSource,
        cpu: &mut Renderer,
    ) -> Result<Result<Comparison, Incomparable>, Error> {
        if let Some(shots) = &self.shots {
            return self.golden_sheet(golden).compare(self.sheet(actual), shots, criterion.bound, cpu).map(Ok);
        }
        let pictures = [&golden.picture, actual];
        let background = criterion.bound.background(cpu, &self.scene, pictures)?;
        Ok(criterion.bound.compare(pictures, background.as_ref(), &criterion.left_out(source, actual.size())?))
    }

    /// Why its picture may not be a golden. A sheet is blank only if all its tiles are.
    pub(super) fn refusal(&self, cpu: &mut Renderer, picture: &Picture) -> Result<Option<String>, Error> {
        let Some(shots) = &self.shots else { return blank::refusal(cpu, &self.scene, picture) };
        let mut refusal = None;
        for shot in &shots.all {
            let Some(tile) = self.sheet(picture).tile(&shot.record) else { continue };
            refusal = blank::refusal(cpu, &shots.scene(shot)?, &tile)?;
            if refusal.is_none() {
                break;
            }
        }
        Ok(refusal)
    }
}
