//! Whether a change has brought a picture nearer to the truth.
//!
//! The measure is the fall of the squared error of the shown values. In (old − truth)² − (new − truth)² the truth's square
//! cancels, so its noise does not lean either way. Independent sets of samples give that noise.

use std::collections::BTreeMap;

use frame::{Adjustments, Sums};
use golden::BACKGROUND;

use super::drawn_by;
use crate::report::truth::{Direction, MaterialDirection, TruthVerdict};
use crate::surfaces::Surfaces;
use crate::{Error, Picture, Pixels, Renderer, Scene};

const SETS: u32 = 8;
/// It gives up at so many times `path.samples`.
const PATIENCE: u32 = 4;
/// Student's t for 7 degrees of freedom, at about one wrong answer in a thousand.
const SURE: f64 = 5.0;
/// A gain under this share of the change's own square is no gain.
const LEVEL: f64 = 0.02;
/// A surface with less of the change is not worth more samples.
const MINOR: f64 = 0.02;

/// The pixels that have changed, all of them or those of one surface.
#[derive(Default)]
struct Change {
    pixels: Vec<usize>,
}

/// The golden and the new picture.
struct Pair([Vec<[f64; 3]>; 2]);

/// Returns the truth too. The pictures have one size.
pub fn judge(
    renderer: &mut Renderer,
    scene: &Scene,
    golden: &Picture,
    actual: &Picture,
) -> Result<(TruthVerdict, Picture), Error> {
    let pair = Pair([golden, actual].map(shown));
    let whole = Change { pixels: (0..pair.0[0].len()).filter(|&index| pair.0[0][index] != pair.0[1][index]).collect() };
    let surfaces = Surfaces::seen(renderer, scene)?;
    let mut by_surface = BTreeMap::<_, Change>::new();
    for &index in whole.pixels.iter().filter(|_| scene.passes.is_empty()) {
        by_surface.entry(surfaces.blamed(index).next().unwrap_or(BACKGROUND)).or_default().pixels.push(index);
    }
    let mut parts = Vec::from_iter(by_surface);
    parts.sort_by(|a, b| pair.size(&b.1).total_cmp(&pair.size(&a.1)));
    let changes = Vec::from_iter([&whole].into_iter().chain(parts.iter().map(|(_, change)| change)));

    let mut sets = Sets::of(scene);
    let mut samples = 1;
    loop {
        let (truth, gains) =
            sets.trace(renderer, samples, |truth| changes.iter().map(|change| pair.gain(change, truth)).collect())?;
        let values = shown(&truth);
        let found = Vec::from_iter(changes.iter().enumerate().map(|(index, change)| {
            decide(
                pair.gain(change, &values),
                &Vec::from_iter(gains.iter().map(|gains| gains[index])),
                pair.size(change),
            )
        }));
        let is_open =
            |(change, found): (&&Change, &Option<_>)| found.is_none() && pair.size(change) >= MINOR * pair.size(&whole);
        if SETS * samples >= PATIENCE * scene.settings.path.samples || !changes.iter().zip(&found).any(is_open) {
            let of_part = |((surface, _), found): (&(u32, Change), &Option<Direction>)| {
                let (object, material) = surfaces.name(*surface);
                MaterialDirection { object, material, verdict: found.unwrap_or(Direction::Neither) }
            };
            let count = (3 * whole.pixels.len().max(1)) as f64;
            let [golden_error, actual_error] =
                pair.0.each_ref().map(|own| (distance(&whole, own, &values) / count).sqrt());
            let verdict = found[0].unwrap_or(Direction::Neither);
            let materials = parts.iter().zip(&found[1..]).map(of_part).collect();
            return Ok((
                TruthVerdict { verdict, golden_error, actual_error, samples: SETS * samples, materials },
                truth,
            ));
        }
        samples *= 2;
    }
}

/// `None` if the noise leaves it open. Tone mapping makes a noisy picture darker than its mean; how far the gain of all
/// samples is from those of the sets bounds that.
fn decide(gain: f64, of_sets: &[f64], size: f64) -> Option<Direction> {
    let count = of_sets.len() as f64;
    let mean = of_sets.iter().sum::<f64>() / count;
    let variance = of_sets.iter().map(|own| (own - mean) * (own - mean)).sum::<f64>() / (count - 1.0);
    let doubt = SURE * (variance / count).sqrt() + (gain - mean).abs() / 2.0;
    match () {
        () if gain.abs() + doubt <= LEVEL * size => Some(Direction::Neither),
        () if gain.abs() <= doubt.max(LEVEL * size) => None,
        () => Some(if gain > 0.0 { Direction::Nearer } else { Direction::Further }),
    }
}

/// Independent sets of samples of one scene.
struct Sets {
    scene: Scene,
    seed: u32,
    sums: Vec<Sums>,
}

impl Sets {
    fn of(scene: &Scene) -> Self {
        let mut traced = drawn_by(scene, true);
        if scene.settings.image.is_path_traced {
            // Its own short cuts may be what has changed.
            traced.settings.path = scene.settings.path.unbiased();
        }
        Self { seed: traced.settings.path.seed, scene: traced, sums: vec![Sums::default(); SETS as usize] }
    }

    /// Brings each set up to so many samples. Returns the picture of them all, and what `measure` makes of each one's.
    fn trace(
        &mut self,
        renderer: &mut Renderer,
        samples: u32,
        measure: impl Fn(&[[f64; 3]]) -> Vec<f64>,
    ) -> Result<(Picture, Vec<Vec<f64>>), Error> {
        let mut measures = Vec::new();
        for (sums, number) in self.sums.iter_mut().zip(1..) {
            self.scene.settings.path.seed = self.seed.wrapping_add(number);
            renderer.refine(&self.scene, Adjustments::default(), sums, samples)?;
            measures.push(measure(&shown(&renderer.take_picture())));
        }
        renderer.refine(&self.scene, Adjustments::default(), &mut Sums::pooled(&self.sums), SETS * samples)?;
        Ok((renderer.take_picture(), measures))
    }
}

impl Pair {
    /// How much nearer to a truth the new picture is.
    fn gain(&self, change: &Change, truth: &[[f64; 3]]) -> f64 {
        distance(change, &self.0[0], truth) - distance(change, &self.0[1], truth)
    }

    fn size(&self, change: &Change) -> f64 {
        distance(change, &self.0[0], &self.0[1])
    }
}

/// The sum of the squared differences.
fn distance(change: &Change, a: &[[f64; 3]], b: &[[f64; 3]]) -> f64 {
    let gaps = change.pixels.iter().flat_map(|&index| [0, 1, 2].map(|channel| a[index][channel] - b[index][channel]));
    gaps.map(|gap| gap * gap).sum()
}

/// A picture's values over black.
fn shown(picture: &Picture) -> Vec<[f64; 3]> {
    fn over_black<T: Copy + Into<f64>>(pixels: &[[T; 4]], white: f64) -> Vec<[f64; 3]> {
        pixels
            .iter()
            .map(|&[r, g, b, alpha]| [r, g, b].map(|value| value.into() * alpha.into() / (white * white)))
            .collect()
    }
    match picture.pixels() {
        Pixels::Bytes(bytes) => over_black(bytes, u8::MAX.into()),
        Pixels::Shorts(shorts) | Pixels::Pq(shorts) => over_black(shorts, u16::MAX.into()),
        _ => unreachable!("a golden is in bytes or in PQ"),
    }
}
