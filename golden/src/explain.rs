//! Telling what kind of change lies between two 8-bit pictures.
//!
//! Each changed pixel is put down to a moved outline or to a shadow if it looks like one. What remains is judged
//! region by region, from the mean of its signed changes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::comparison::Tolerance;
use crate::picture::{Pair, Picture, Pixels};

/// The region of pixels that show no geometry.
pub const BACKGROUND: u32 = u32::MAX;

/// A kind is named if it has this share of the change.
const NOTABLE: f32 = 0.2;
/// How far an outline is looked for, in pixels.
const REACH: isize = 24;
/// Only so many of the changed pixels are examined, evenly spread.
const EXAMINED: usize = 50_000;

/// What a change looks like.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ChangeKind {
    /// A region is lighter or darker.
    Brightness,
    /// A region has another hue or saturation.
    Colour,
    /// An outline has moved, appeared or gone.
    Silhouette,
    /// A shadow has moved, appeared or gone.
    Shadow,
    /// Highlights or texture differ within a region.
    LocalDetail,
}

impl std::fmt::Display for ChangeKind {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::Brightness => "brightness",
            Self::Colour => "colour",
            Self::Silhouette => "silhouette",
            Self::Shadow => "shadow",
            Self::LocalDetail => "local detail",
        })
    }
}

/// What is known of the scene behind the actual picture.
#[derive(Clone, Copy, Default)]
pub struct Hints<'a> {
    /// For each pixel, a number for the surface that it shows, or [`BACKGROUND`]. Empty if unknown.
    pub regions: &'a [u32],
    /// The picture with the sun off, and with the sun casting no shadows.
    pub sun: Option<[&'a Picture; 2]>,
}

/// The indices of the pixels that differ, without the stray single levels that `tolerance` puts down to rounding.
pub fn changed_pixels(expected: &Picture, actual: &Picture, tolerance: Tolerance) -> Vec<usize> {
    let Ok(Pair::Bytes([old, new])) = Pair::of(expected, actual) else { return Vec::new() };
    let width = expected.size()[0] as usize;
    let differs = |index: usize| old.get(index) != new.get(index);
    let stands_out = |index: usize| {
        let neighbours = [index + 1, index + width, index.wrapping_sub(1), index.wrapping_sub(width)];
        gap(old[index], new[index]) > 1 || neighbours.into_iter().any(differs)
    };
    (0..old.len()).filter(|&index| differs(index) && (tolerance == Tolerance::Exact || stands_out(index))).collect()
}

/// The notable kinds of change among some pixels, the greatest first.
pub fn kinds_of_change(expected: &Picture, actual: &Picture, changed: &[usize], hints: Hints) -> Vec<ChangeKind> {
    let Ok(Pair::Bytes([old, new])) = Pair::of(expected, actual) else { return Vec::new() };
    let sun = hints.sun.and_then(|pictures| match pictures.map(Picture::pixels) {
        [Pixels::Bytes(off), Pixels::Bytes(on)] if off.len() == old.len() && on.len() == old.len() => {
            Some([&off[..], &on[..]])
        }
        _ => None,
    });
    let examiner = Examiner { old, new, width: expected.size()[0] as usize, regions: hints.regions, sun };
    let regions = examiner.census();
    let mut tones = BTreeMap::<_, Tone>::new();
    let mut weights = BTreeMap::<_, f32>::new();
    for &index in changed.iter().step_by(changed.len().div_ceil(EXAMINED).max(1)) {
        // A square root keeps a few large changes from drowning many small ones, and the reverse.
        let region = examiner.region(index);
        let weight = f32::from(gap(old[index], new[index])).sqrt();
        if examiner.is_silhouette(index, &regions[&region]) {
            *weights.entry(ChangeKind::Silhouette).or_default() += weight;
        } else if examiner.is_shadow(index, &regions[&region]) {
            *weights.entry(ChangeKind::Shadow).or_default() += weight;
        } else {
            tones.entry(region).or_default().add(old[index], new[index], weight);
        }
    }
    tones.iter().for_each(|(region, tone)| *weights.entry(tone.kind(&regions[region])).or_default() += tone.weight);
    let total: f32 = weights.values().sum();
    let mut notable: Vec<_> = weights.into_iter().filter(|(_, weight)| *weight >= NOTABLE * total).collect();
    notable.sort_by(|a, b| b.1.total_cmp(&a.1));
    notable.into_iter().map(|(kind, _)| kind).collect()
}

fn gap(a: [u8; 4], b: [u8; 4]) -> u8 {
    (0..4).map(|channel| a[channel].abs_diff(b[channel])).fold(0, u8::max)
}

/// Counts of a region's pixels.
#[derive(Default)]
struct Region {
    pixels: usize,
    changed: usize,
    sunlit: usize,
    sunlit_changed: usize,
}

struct Examiner<'a> {
    old: &'a [[u8; 4]],
    new: &'a [[u8; 4]],
    width: usize,
    regions: &'a [u32],
    sun: Option<[&'a [[u8; 4]]; 2]>,
}

impl Examiner<'_> {
    fn region(&self, index: usize) -> u32 {
        self.regions.get(index).copied().unwrap_or(0)
    }

    fn change(&self, index: usize) -> u8 {
        gap(self.old[index], self.new[index])
    }

    fn census(&self) -> BTreeMap<u32, Region> {
        let mut regions = BTreeMap::<_, Region>::new();
        for index in 0..self.old.len() {
            let region = regions.entry(self.region(index)).or_default();
            let changed = self.change(index) > 0;
            let sunlit = self.sun.is_some_and(|[off, on]| off[index] != on[index] && self.new[index] == on[index]);
            region.pixels += 1;
            region.changed += usize::from(changed);
            region.sunlit += usize::from(sunlit);
            region.sunlit_changed += usize::from(sunlit && changed);
        }
        regions
    }

    /// The pixels in a straight line from one, up to the picture's edge.
    fn ray(&self, index: usize, [across, down]: [isize; 2]) -> impl Iterator<Item = usize> {
        let x = index % self.width;
        let y = index / self.width;
        (1..=REACH).map_while(move |step| {
            let x = x.checked_add_signed(across * step)?;
            let y = y.checked_add_signed(down * step)?;
            (x < self.width && y * self.width < self.old.len()).then(|| y * self.width + x)
        })
    }

    fn is_silhouette(&self, index: usize, counts: &Region) -> bool {
        let own = self.region(index);
        let change = self.change(index);
        let is_in_quiet_background = own == BACKGROUND && 2 * counts.changed < counts.pixels && change > 3;
        let crosses_outline = |direction: [isize; 2]| {
            let mut beyond = self.ray(index, direction).enumerate().skip_while(|&(_, other)| self.region(other) == own);
            let (Some((distance, _)), Some((_, outside))) = (beyond.next(), beyond.next()) else { return false };
            let inside = self.ray(index, direction.map(|step| -step)).nth(1).unwrap_or(index);
            let only_the_edge_changed = distance == 0 && change / 3 > self.change(inside).max(self.change(outside));
            only_the_edge_changed || gap(self.old[index], self.new[outside]) < change / 4
        };
        is_in_quiet_background || [[1, 0], [-1, 0], [0, 1], [0, -1]].into_iter().any(crosses_outline)
    }

    /// Whether the old colour is the new one with another share of the sun, while full sunlight is mostly as it was.
    fn is_shadow(&self, index: usize, counts: &Region) -> bool {
        let Some([off, on]) = self.sun else { return false };
        let dark = off[index];
        let light = on[index];
        let old = self.old[index];
        let new = self.new[index];
        let contrast = gap(dark, light);
        let is_between = (0..3).all(|at| (dark[at].saturating_sub(1)..=light[at].saturating_add(1)).contains(&old[at]));
        let reaches_an_end = gap(old, dark).min(gap(old, light)) <= contrast / 16 && self.change(index) > contrast / 4;
        let is_penumbra =
            gap(new, dark).min(gap(new, light)) > contrast / 16 && 4 * counts.sunlit_changed < counts.sunlit;
        contrast > 3 && is_between && (reaches_an_end || is_penumbra)
    }
}

/// Sums over the changed pixels of a region.
#[derive(Default)]
struct Tone {
    weight: f32,
    pixels: f32,
    signed: [f32; 3],
    unsigned: f32,
    /// How far each channel would move with the exposure: tone curves are roughly logistic in stops.
    response: [f32; 3],
}

impl Tone {
    fn add(&mut self, old: [u8; 4], new: [u8; 4], weight: f32) {
        self.weight += weight;
        self.pixels += 1.0;
        for channel in 0..3 {
            let change = f32::from(new[channel]) - f32::from(old[channel]);
            let level = f32::from(old[channel].midpoint(new[channel]));
            self.signed[channel] += change;
            self.unsigned += change.abs();
            self.response[channel] += level * (1.0 - level / 255.0);
        }
    }

    fn kind(&self, counts: &Region) -> ChangeKind {
        let is_coherent = self.signed.iter().map(|sum| sum.abs()).sum::<f32>() > 0.95 * self.unsigned;
        let is_a_spot = 4 * counts.changed < counts.pixels && self.unsigned > 6.0 * self.pixels;
        // A channel that is black or clipped says nothing about the hue.
        let telling = (0..3).filter(|&at| self.response[at] > 8.0 * self.pixels || self.signed[at].abs() > self.pixels);
        let stops = telling.map(|at| self.signed[at] / (self.response[at] + self.pixels));
        let (least, most) =
            stops.fold((f32::MAX, f32::MIN), |(least, most), shift| (least.min(shift), most.max(shift)));
        if !is_coherent || is_a_spot {
            ChangeKind::LocalDetail
        } else if most - least > 0.6 * most.abs().max(least.abs()) {
            ChangeKind::Colour
        } else {
            ChangeKind::Brightness
        }
    }
}
