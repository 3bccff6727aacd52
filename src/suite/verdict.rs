//! Working out why a case failed, where, and what the change looks like.

use std::collections::HashMap;

use golden::{BACKGROUND, Change, Hints, Record, changed_pixels, kinds_of_change};
use scene::Alteration;
use scene::settings::Exposure;

use super::Judge;
use crate::probe::{FINAL, first_difference, side_by_side};
use crate::report::{Cause, Owner, Verdict};
use crate::{Error, Picture, Pixels, RENDER_REVISION, Renderer, Scene};

const OWNERS_NAMED: usize = 8;
/// How many of the worst pixels are traced. At any one of them, the paths may differ by no more than a rounding.
const PIXELS_TRACED: usize = 3;

pub fn cause(cpu_matches: bool, stored: Option<&Record>, changes: &[Change]) -> Cause {
    match stored {
        _ if cpu_matches => Cause::GpuDisagrees,
        None => Cause::Unknown,
        Some(_) if !changes.is_empty() => Cause::InputChanged,
        Some(stored) if stored.revision < RENDER_REVISION => Cause::Upgrade,
        Some(_) => Cause::RendererChanged,
    }
}

/// A failure, with each renderer and its picture.
pub struct Inquiry<'a> {
    pub scene: &'a Scene,
    pub expected: &'a Picture,
    pub cpu: (&'a mut Renderer, &'a Picture),
    /// Only if it alone disagrees.
    pub gpu: Option<(&'a mut Renderer, &'a Picture)>,
}

impl Inquiry<'_> {
    pub fn verdict(mut self, cause: Cause, stored: Option<&Record>) -> Result<Verdict, Error> {
        let (judge, actual) = self.gpu.as_ref().map_or((Judge::CPU, self.cpu.1), |gpu| (Judge::GPU, gpu.1));
        let mut changed = changed_pixels(self.expected, actual, judge.tolerance);
        if changed.is_empty() {
            changed = changed_pixels(self.expected, actual, Judge::CPU.tolerance);
        }
        let summary = self.summary(cause, stored);
        let mut verdict = Verdict { cause, summary, kinds: Vec::new(), owners: Vec::new(), stage: None, worst: None };
        if changed.is_empty() {
            return Ok(verdict);
        }
        let (surfaces, sun) = (Surfaces::seen(self.cpu.0, self.scene), self.sun_off_and_unshadowed()?);
        let hints = Hints { regions: &surfaces.nearest, sun: sun.as_ref().map(<[_; 2]>::each_ref) };
        let owners = surfaces.owners(&changed);
        verdict.kinds = kinds_of_change(self.expected, actual, &changed, hints);
        // The pixel to probe should show the surface that the verdict names first.
        changed.retain(|&index| surfaces.blamed(index).any(|surface| surface == owners[0].0));
        let worst = worst_pixels(self.expected, actual, &changed);
        (verdict.owners, verdict.worst) =
            (owners.into_iter().map(|(_, owner)| owner).collect(), worst.first().copied());
        if let Some((gpu, _)) = self.gpu {
            for pixel in worst {
                let stages = side_by_side(&self.cpu.0.probe(self.scene, pixel)?, Some(&gpu.probe(self.scene, pixel)?));
                (verdict.stage, verdict.worst) = (first_difference(&stages).map(Into::into), Some(pixel));
                if verdict.stage.as_deref() != Some(FINAL) {
                    break;
                }
            }
        }
        Ok(verdict)
    }

    fn summary(&self, cause: Cause, stored: Option<&Record>) -> String {
        let revision = stored.map_or(RENDER_REVISION, |stored| stored.revision);
        let revisions = format!("the golden has render revision {revision}, and this release {RENDER_REVISION}");
        match (cause, &self.gpu) {
            (_, Some((gpu, _))) => format!("the GPU disagrees while the CPU matches: {}", gpu.device()),
            (Cause::InputChanged, _) if revision == RENDER_REVISION => "an input changed".into(),
            (Cause::InputChanged, _) => format!("an input changed; also, {revisions}"),
            (Cause::Upgrade, _) => format!("an upgrade: {revisions}"),
            (Cause::RendererChanged, _) if revision == RENDER_REVISION => {
                "the renderer changed: every input is as it was blessed".into()
            }
            (Cause::RendererChanged, _) => format!("the renderer changed: {revisions}"),
            _ => "the cause is unknown: the golden has lost its record of the inputs".into(),
        }
    }

    /// The two ends between which a shadow can move a pixel.
    fn sun_off_and_unshadowed(&mut self) -> Result<Option<[Picture; 2]>, Error> {
        let Some(mut off) = self.scene.altered(Alteration::SunOff, None) else { return Ok(None) };
        let mut on = self.scene.altered(Alteration::ShadowsOff, None).unwrap_or_else(|| self.scene.clone());
        if self.scene.settings.image.exposure == Exposure::Auto {
            let stops = Exposure::Stops(self.cpu.0.meter(self.scene));
            (off.settings.image.exposure, on.settings.image.exposure) = (stops, stops);
        }
        Ok(Some([self.cpu.0.render(&off)?, self.cpu.0.render(&on)?]))
    }
}

/// A few of the pixels that changed most, from the middle of them outwards.
fn worst_pixels(expected: &Picture, actual: &Picture, changed: &[usize]) -> Vec<[u32; 2]> {
    let (Pixels::Bytes(old), Pixels::Bytes(new)) = (expected.pixels(), actual.pixels()) else { return Vec::new() };
    let gap = |index: usize| (0..4).map(|channel| old[index][channel].abs_diff(new[index][channel])).max();
    let greatest = changed.iter().map(|&index| gap(index)).max();
    let worst = Vec::from_iter(changed.iter().filter(|&&index| Some(gap(index)) == greatest));
    let (width, quarters): (_, [_; PIXELS_TRACED]) = (expected.size()[0] as usize, [2, 1, 3]);
    let chosen = quarters.iter().filter_map(|quarter| worst.get(worst.len() * quarter / 4));
    chosen.map(|&index| [(index % width) as u32, (index / width) as u32]).collect()
}

/// Which pair of an object and a material each pixel shows.
struct Surfaces {
    names: Vec<(String, String)>,
    opaque: Vec<u32>,
    /// A blended surface, if one lies in front of the opaque one.
    nearest: Vec<u32>,
    width: usize,
}

impl Surfaces {
    fn seen(cpu: &mut Renderer, scene: &Scene) -> Self {
        let ((frame, ids), mut names) = (cpu.triangles_seen(scene), Vec::new());
        let (mut numbers, mut by_name) = (HashMap::new(), HashMap::new());
        let mut number = |id: i32| {
            let Some(draw) = frame.draw_of(id) else { return BACKGROUND };
            *numbers.entry(draw.material).or_insert_with(|| {
                // Surfaces that a reader could not tell apart by name count as one.
                let (object, material) = scene.names_of(&draw);
                *by_name.entry((object, material.to_owned())).or_insert_with_key(|name| {
                    names.push(name.clone());
                    names.len() as u32 - 1
                })
            })
        };
        let [opaque, nearest] = ids
            .map(|ids| ids.chunk_by(i32::eq).flat_map(|run| std::iter::repeat_n(number(run[0]), run.len())).collect());
        Self { names, opaque, nearest, width: scene.settings.image.size[0] as usize }
    }

    /// A pixel shows its nearest surface, and through a blended one the opaque surface too.
    fn under(&self, index: usize) -> impl Iterator<Item = u32> {
        let (nearest, opaque) = (self.nearest[index], self.opaque[index]);
        [nearest].into_iter().chain((opaque != nearest && opaque != BACKGROUND).then_some(opaque))
    }

    /// A pixel on an outline is the object's, even if the sample that was asked sees past it.
    fn blamed(&self, index: usize) -> impl Iterator<Item = u32> {
        let around = [index, index + 1, index + self.width, index.wrapping_sub(1), index.wrapping_sub(self.width)];
        let covered = around.into_iter().find(|&at| self.nearest.get(at).is_some_and(|&surface| surface != BACKGROUND));
        self.under(covered.unwrap_or(index))
    }

    /// The surfaces under some pixels, the likeliest cause first.
    fn owners(&self, changed: &[usize]) -> Vec<(u32, Owner)> {
        let mut counts = vec![[0_usize; 2]; self.names.len() + 1];
        let slot = |surface: u32| (surface as usize).min(self.names.len());
        (0..self.nearest.len()).flat_map(|index| self.under(index)).for_each(|surface| counts[slot(surface)][1] += 1);
        changed.iter().flat_map(|&index| self.blamed(index)).for_each(|surface| counts[slot(surface)][0] += 1);
        let owner = |(surface, [hit, all]): (u32, [usize; 2])| {
            let (name, share) = (self.names.get(slot(surface)), hit as f64 / changed.len() as f64);
            let (object, material) =
                name.cloned().map_or(("background".into(), None), |(object, material)| (object, Some(material)));
            (surface, Owner { object, material, share, share_of_own: (hit as f64 / all as f64).min(1.0) })
        };
        let surfaces = (0..self.names.len() as u32).chain([BACKGROUND]);
        let mut owners = Vec::from_iter(surfaces.zip(counts).filter(|(_, [hit, _])| *hit > 0).map(owner));
        // Of a pane and what lies behind it, the one that changed all over is the likelier cause.
        let rank = |owner: &Owner| (owner.share * 20.0).round() + owner.share_of_own;
        owners.sort_by(|a, b| rank(&b.1).total_cmp(&rank(&a.1)));
        owners.truncate(OWNERS_NAMED);
        owners
    }
}
