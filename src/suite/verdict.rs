//! Working out why a case failed, where, and what the change looks like.

use golden::{Change, Hints, Record, changed_pixels, kinds_of_change};
use scene::settings::Exposure;

use super::Judge;
use crate::alteration::Alteration;
use crate::probe::{FINAL, Trace, first_difference, side_by_side};
use crate::report::{Cause, Verdict};
use crate::shader_trace::values_at;
use crate::surfaces::Surfaces;
use crate::{Error, Picture, Pixels, RENDER_REVISION, Renderer, Scene};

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
        let mut verdict = Verdict {
            cause,
            summary,
            kinds: Vec::new(),
            owners: Vec::new(),
            stage: None,
            worst: None,
            values: Vec::new(),
        };
        if changed.is_empty() {
            return Ok(verdict);
        }
        if !self.scene.passes.is_empty() {
            // A pass may put anything anywhere, so no surface is to blame.
            verdict.kinds = kinds_of_change(self.expected, actual, &changed, Hints { regions: &[], sun: None });
            return self.with_worst_pixel(verdict, actual, &changed);
        }
        let surfaces = Surfaces::seen(self.cpu.renderer, self.scene)?;
        let sun = self.sun_off_and_unshadowed()?;
        let hints = Hints { regions: &surfaces.nearest, sun: sun.as_ref().map(<[_; 2]>::each_ref) };
        let owners = surfaces.owners(&changed);
        verdict.kinds = kinds_of_change(self.expected, actual, &changed, hints);
        // The pixel to probe should show the surface that the verdict names first.
        changed.retain(|&index| surfaces.blamed(index).any(|surface| surface == owners[0].0));
        verdict.owners = owners.into_iter().map(|(_, owner)| owner).collect();
        self.with_worst_pixel(verdict, actual, &changed)
    }

    /// Names one of the pixels that changed most, its shaders' values, and for a GPU the first stage that differs there.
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
        if let Some(pixel) = verdict.worst.filter(|_| self.scene.shaders().next().is_some()) {
            let values = values_at(self.cpu.renderer, self.scene, pixel);
            verdict.values = values.unwrap_or_else(|error| vec![format!("there are none, because {error}")]);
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
        let is_traced = self.scene.settings.image.is_path_traced;
        let Some(mut off) = Alteration::SunOff.applied_to(self.scene, None).filter(|_| !is_traced) else {
            return Ok(None);
        };
        let mut on = Alteration::ShadowsOff.applied_to(self.scene, None).unwrap_or_else(|| self.scene.clone());
        if self.scene.settings.image.exposure == Exposure::Auto {
            let stops = Exposure::Stops(self.cpu.renderer.meter(self.scene)?);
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
