//! Working out why a case failed, where, and what the change looks like.

use std::collections::HashMap;

use golden::{BACKGROUND, Change, Hints, Record, changed_pixels, kinds_of_change};
use scene::settings::Exposure;

use super::Judge;
use crate::alteration::Alteration;
use crate::probe::{FINAL, Trace, first_difference, side_by_side};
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

/// A renderer, and the picture that it drew.
pub struct Rendering<'a> {
    pub renderer: &'a mut Renderer,
    pub picture: &'a Picture,
}

/// A failure, with what each path drew.
pub struct Inquiry<'a> {
    pub scene: &'a Scene,
    pub expected: &'a Picture,
    pub cpu: Rendering<'a>,
    /// Only if it alone disagrees.
    pub gpu: Option<Rendering<'a>>,
}

impl Inquiry<'_> {
    pub fn verdict(mut self, cause: Cause, stored: Option<&Record>) -> Result<Verdict, Error> {
        let (judge, actual) = self.gpu.as_ref().map_or((Judge::CPU, self.cpu.picture), |gpu| (Judge::GPU, gpu.picture));
        let mut changed = changed_pixels(self.expected, actual, judge.tolerance);
        if changed.is_empty() {
            changed = changed_pixels(self.expected, actual, Judge::CPU.tolerance);
        }
        let summary = self.summary(cause, stored);
        let mut verdict = Verdict { cause, summary, kinds: Vec::new(), owners: Vec::new(), stage: None, worst: None };
        if changed.is_empty() {
            return Ok(verdict);
        }
        if !self.scene.passes.is_empty() {
            // A pass may put anything anywhere, so no surface is to blame.
            verdict.kinds = kinds_of_change(self.expected, actual, &changed, Hints { regions: &[], sun: None });
            return self.with_worst_pixel(verdict, actual, &changed);
        }
        let surfaces = Surfaces::seen(self.cpu.renderer, self.scene);
        let sun = self.sun_off_and_unshadowed()?;
        let hints = Hints { regions: &surfaces.nearest, sun: sun.as_ref().map(<[_; 2]>::each_ref) };
        let owners = surfaces.owners(&changed);
        verdict.kinds = kinds_of_change(self.expected, actual, &changed, hints);
        // The pixel to probe should show the surface that the verdict names first.
        changed.retain(|&index| surfaces.blamed(index).any(|surface| surface == owners[0].0));
        verdict.owners = owners.into_iter().map(|(_, owner)| owner).collect();
        self.with_worst_pixel(verdict, actual, &changed)
    }

    /// Names one of the pixels that changed most, and for a GPU the first stage that differs there.
    fn with_worst_pixel(self, mut verdict: Verdict, actual: &Picture, changed: &[usize]) -> Result<Verdict, Error> {
        let worst = worst_pixels(self.expected, actual, changed);
        verdict.worst = worst.first().copied();
        if let Some(Rendering { renderer: gpu, .. }) = self.gpu.filter(|gpu| !gpu.renderer.canvas.is_native) {
            for pixel in worst {
                let stages = side_by_side(
                    &Trace::of(self.cpu.renderer, self.scene, pixel)?,
                    Some(&Trace::of(gpu, self.scene, pixel)?),
                );
                verdict.stage = first_difference(&stages).map(Into::into);
                verdict.worst = Some(pixel);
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
            (_, Some(Rendering { renderer: gpu, .. })) => {
                format!("the GPU disagrees while the CPU matches: {}", gpu.device())
            }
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
        let Some(mut off) = Alteration::SunOff.applied_to(self.scene, None) else { return Ok(None) };
        let mut on = Alteration::ShadowsOff.applied_to(self.scene, None).unwrap_or_else(|| self.scene.clone());
        if self.scene.settings.image.exposure == Exposure::Auto {
            let stops = Exposure::Stops(self.cpu.renderer.meter(self.scene));
            off.settings.image.exposure = stops;
            on.settings.image.exposure = stops;
        }
        Ok(Some([self.cpu.renderer.render(&off)?, self.cpu.renderer.render(&on)?]))
    }
}

/// A few of the pixels that changed most, from the middle of them outwards.
fn worst_pixels(expected: &Picture, actual: &Picture, changed: &[usize]) -> Vec<[u32; 2]> {
    let (Pixels::Bytes(old), Pixels::Bytes(new)) = (expected.pixels(), actual.pixels()) else { return Vec::new() };
    let gap = |index: usize| (0..4).map(|channel| old[index][channel].abs_diff(new[index][channel])).max();
    let greatest = changed.iter().map(|&index| gap(index)).max();
    let worst = Vec::from_iter(changed.iter().filter(|&&index| Some(gap(index)) == greatest));
    let width = expected.size()[0] as usize;
    let quarters: [_; PIXELS_TRACED] = [2, 1, 3];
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
        let (frame, ids) = cpu.triangles_seen(scene);
        let mut names = Vec::new();
        let mut numbers = HashMap::new();
        let mut by_name = HashMap::new();
        let mut number = |id: i32| {
            let Some(draw) = frame.draw_of(id) else { return BACKGROUND };
            *numbers.entry(draw.material).or_insert_with(|| {
                // Surfaces that a reader could not tell apart by name count as one.
                let (object, material) = scene.names_of(draw.object, draw.material);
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
        let nearest = self.nearest[index];
        let opaque = self.opaque[index];
        [nearest].into_iter().chain((opaque != nearest && opaque != BACKGROUND).then_some(opaque))
    }

    /// A pixel on an outline is the object's, even if the sample that was asked sees past it.
    fn blamed(&self, index: usize) -> impl Iterator<Item = u32> {
        let around = [index, index + 1, index + self.width, index.wrapping_sub(1), index.wrapping_sub(self.width)];
        let covered = around.into_iter().find(|&at| self.nearest.get(at).is_some_and(|&surface| surface != BACKGROUND));
        self.under(covered.unwrap_or(index))
    }

    /// The surfaces under some pixels, the likeliest cause first. Each pixel counts for one of them.
    fn owners(&self, changed: &[usize]) -> Vec<(u32, Owner)> {
        let slot = |surface: u32| (surface as usize).min(self.names.len());
        let count = |surfaces: &mut dyn Iterator<Item = u32>| {
            let mut counts = vec![0.0; self.names.len() + 1];
            surfaces.for_each(|surface| counts[slot(surface)] += 1.0);
            move |surface: u32| counts[slot(surface)]
        };
        let seen = count(&mut (0..self.nearest.len()).flat_map(|index| self.under(index)));
        let suspected = count(&mut changed.iter().flat_map(|&index| self.blamed(index)));
        let total = changed.len() as f64;
        let share_of_own = |surface| f64::min(suspected(surface) / seen(surface), 1.0);
        // Of a pane and what lies behind it, the one that changed all over is the likelier cause.
        let rank = |surface: u32| (20.0 * suspected(surface) / total).round() + share_of_own(surface);
        let likelier = |a: &u32, b: &u32| rank(*b).total_cmp(&rank(*a)).then(a.cmp(b));
        let owned = count(&mut changed.iter().filter_map(|&index| self.blamed(index).min_by(likelier)));

        let surfaces = (0..self.names.len() as u32).chain([BACKGROUND]);
        let mut surfaces = Vec::from_iter(surfaces.filter(|&surface| owned(surface) > 0.0));
        surfaces.sort_by(likelier);
        surfaces[1..].sort_by(|&a, &b| owned(b).total_cmp(&owned(a)));
        let owner = |surface: u32| {
            let (object, material) = self.names.get(slot(surface)).cloned().unzip();
            let object = object.unwrap_or("background".into());
            (surface, Owner { object, material, share: owned(surface) / total, share_of_own: share_of_own(surface) })
        };
        surfaces.into_iter().take(OWNERS_NAMED).map(owner).collect()
    }
}
