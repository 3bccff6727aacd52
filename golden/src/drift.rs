//! Telling a change of driver from a change of picture.
//!
//! Drivers disagree along edges and in fine texture, by many levels but with no steady sign, and in smooth areas by up
//! to a level. A regression shifts smooth areas further, and one way. So each pixel counts by how flat its surroundings
//! are, and a patch's mean shift counts for less the more its pixels scatter about that mean.

use rayon::prelude::*;

use crate::channel::{Channel, Pairing};

/// Pixels along the side of a patch.
const PATCH: usize = 8;
/// A pixel counts half if the 3x3 around it spans this many levels in the flatter picture.
const FLAT_SPAN: f32 = 1.5;
/// The most levels that one pixel's change counts for.
const CLIP: f32 = 10.0;
/// This is added to a patch's weight, so that a few flat pixels cannot speak for all of it.
const DOUBT: f32 = 0.12 * (PATCH * PATCH) as f32;
/// How far each level of scatter discounts a shift.
const SCATTER: f32 = 0.4;
/// A fifth more than the worst swap of driver among those of `benches/driver_pairs.cjs` that it was fitted on.
const ALLOWED: f32 = 1.15;

/// The worst patch's shift as a multiple of what is allowed, and the middle of that patch.
pub(crate) fn drift<T: Channel>(pixels: &Pairing<T>) -> (f64, [u32; 2]) {
    let [width, height] = pixels.size;
    let patches = sum_patches(pixels);
    let shifts = patches.iter().map(Patch::shift).enumerate();
    let (index, shift) = shifts.fold((0, 0.0), |worst, next| if next.1 > worst.1 { next } else { worst });
    let across = width.div_ceil(PATCH);
    let middle = [(index % across, width), (index / across, height)];
    ((shift / ALLOWED).into(), middle.map(|(place, side)| (place * PATCH + PATCH / 2).min(side - 1) as u32))
}

/// Weighted sums of each channel's change, and of its square.
#[derive(Clone, Copy, Default)]
struct Patch {
    weight: f32,
    sums: [[f32; 2]; 4],
}

impl Patch {
    fn add(&mut self, old: [f32; 4], new: [f32; 4], weight: f32) {
        self.weight += weight;
        for (channel, sums) in self.sums.iter_mut().enumerate() {
            let change = (new[channel] - old[channel]).clamp(-CLIP, CLIP);
            *sums = [sums[0] + weight * change, sums[1] + weight * change * change];
        }
    }

    fn shift(&self) -> f32 {
        let shift = |[sum, squares]: [f32; 2]| {
            let mean = sum / self.weight;
            let scatter = (squares / self.weight - mean * mean).max(0.0).sqrt();
            sum.abs() / (self.weight + DOUBT) / (1.0 + SCATTER * scatter)
        };
        self.sums.map(shift).into_iter().fold(0.0, f32::max)
    }
}

/// Every patch, row by row.
fn sum_patches<T: Channel>(pixels: &Pairing<T>) -> Vec<Patch> {
    let [width, height] = pixels.size;
    let row_of_patches = |band: usize| {
        let top = band * PATCH;
        let bottom = height.min(top + PATCH);
        let first = top.saturating_sub(1);
        let with_neighbours = first * width..height.min(bottom + 1) * width;
        let [old, new] = [pixels.expected, pixels.actual]
            .map(|all| Vec::from_iter(all[with_neighbours.clone()].iter().copied().map(T::levels)));
        let mut patches = vec![Patch::default(); width.div_ceil(PATCH)];
        for index in (top * width..bottom * width).filter(|&index| pixels.counts(index)) {
            let x = index % width;
            let y = index / width - first;
            let at = index - first * width;
            let span = span(&old, width, x, y).min(span(&new, width, x, y)) / FLAT_SPAN;
            patches[x / PATCH].add(old[at], new[at], 1.0 / (1.0 + span * span));
        }
        patches
    };
    (0..height.div_ceil(PATCH)).into_par_iter().flat_map_iter(row_of_patches).collect()
}

/// The widest range of any channel in the 3x3 pixels around one.
fn span(pixels: &[[f32; 4]], width: usize, x: usize, y: usize) -> f32 {
    let rows = pixels.chunks(width).take(y + 2).skip(y.saturating_sub(1));
    let mut least = [f32::MAX; 4];
    let mut most = [f32::MIN; 4];
    for pixel in rows.flat_map(|row| &row[x.saturating_sub(1)..width.min(x + 2)]) {
        least = std::array::from_fn(|at| least[at].min(pixel[at]));
        most = std::array::from_fn(|at| most[at].max(pixel[at]));
    }
    (0..4).map(|at| most[at] - least[at]).fold(0.0, f32::max)
}
