//! Telling a change of driver from a change of picture.
//!
//! Drivers disagree along edges and in fine texture, by many levels but with no steady sign, and in smooth areas by
//! about a level in one channel. A regression shifts smooth areas one way. So each pixel counts by how flat its
//! surroundings are, and a patch's mean shift counts for less the more its pixels scatter about that mean.

use rayon::prelude::*;
use shared_math::color::srgb_encode;

use crate::picture::Pair;

/// Pixels along the side of a cell. Patches are squares of cells.
const CELL: usize = 8;
/// A pixel counts half if the 3x3 around it spans this many levels in the flatter picture.
const FLAT_SPAN: f32 = 1.5;
/// This share of a patch's area is added to its weight, so that a few flat pixels cannot speak for all of it.
const DOUBT: f32 = 0.12;

/// A kind of shift to look for.
struct Detector {
    /// Cells along the side of a patch.
    cells: usize,
    /// The most levels that one pixel's change counts for.
    clip: f32,
    /// What is watched, from the clipped change of each channel.
    signals: fn([f32; 4]) -> [f32; 4],
    /// How far each level of scatter discounts a shift.
    scatter: f32,
    /// A third more than the worst swap of driver that `benches/driver_pairs.cjs` was fitted on.
    allowed: f32,
}

const DETECTORS: [Detector; 2] = [
    // A small spot that has moved far in any channel, such as a highlight.
    Detector { cells: 1, clip: 10.0, signals: |change| change, scatter: 0.4, allowed: 1.3 },
    // A wide area that has become faintly lighter or darker.
    Detector { cells: 4, clip: 3.0, signals: |[r, g, b, _]| [(r + g + b) / 3.0; 4], scatter: 1.0, allowed: 0.45 },
];

/// The worst patch's shift as a multiple of what is allowed, and the middle of that patch.
pub(crate) fn drift(pair: &Pair, width: usize, counts: impl Fn(usize) -> bool + Sync) -> (f64, [u32; 2]) {
    let (cells, size) = match pair {
        Pair::Bytes(both) => sum_cells(*both, width, counts, |pixel| pixel.map(f32::from)),
        Pair::Linear([expected, actual]) => sum_cells([expected, actual], width, counts, |[r, g, b, alpha]| {
            let [r, g, b] = [r, g, b].map(|light| srgb_encode(light.clamp(0.0, 1e6)));
            [r, g, b, alpha].map(|value| value * 255.0)
        }),
    };
    let found = DETECTORS.iter().enumerate().flat_map(|(index, detector)| {
        let (cells, [across, down]) = (&cells, size.map(|side| side.div_ceil(CELL)));
        let [wide, high] = [across, down].map(|count| count.min(detector.cells));
        (0..=down - high).flat_map(move |top| (0..=across - wide).map(move |left| (left, top))).map(
            move |(left, top)| {
                let inside = (top..top + high).flat_map(|row| &cells[row * across + left..][..wide]);
                let patch = inside.fold(Sums::default(), |patch, cell| patch.plus(cell[index]));
                let middle = [(2 * left + wide, size[0]), (2 * top + high, size[1])];
                (patch.shift(detector), middle.map(|(halves, side)| (halves * CELL / 2).min(side - 1) as u32))
            },
        )
    });
    let (shift, middle) = found.fold((0.0, [0; 2]), |worst, next| if next.0 > worst.0 { next } else { worst });
    (shift.into(), middle)
}

/// Weighted sums of a detector's signals.
#[derive(Clone, Copy, Default)]
struct Sums {
    weight: f32,
    first: [f32; 4],
    second: [f32; 4],
}

impl Sums {
    fn of(signals: [f32; 4], weight: f32) -> Self {
        Self { weight, first: signals.map(|value| weight * value), second: signals.map(|value| weight * value * value) }
    }

    fn plus(self, other: Self) -> Self {
        let add = |a: [f32; 4], b: [f32; 4]| std::array::from_fn(|at| a[at] + b[at]);
        let (first, second) = (add(self.first, other.first), add(self.second, other.second));
        Self { weight: self.weight + other.weight, first, second }
    }

    fn shift(self, detector: &Detector) -> f32 {
        let doubted = self.weight + DOUBT * (detector.cells * CELL).pow(2) as f32;
        let shift = |(sum, squares): (f32, f32)| {
            let mean = sum / self.weight;
            let scatter = (squares / self.weight - mean * mean).max(0.0).sqrt();
            sum.abs() / doubted / (1.0 + detector.scatter * scatter)
        };
        self.first.into_iter().zip(self.second).map(shift).fold(0.0, f32::max) / detector.allowed
    }
}

/// Each cell's sums for each detector, and the size of the pictures.
fn sum_cells<T: Copy + Sync>(
    both: [&[T]; 2],
    width: usize,
    counts: impl Fn(usize) -> bool + Sync,
    levels: impl Fn(T) -> [f32; 4] + Sync,
) -> (Vec<[Sums; 2]>, [usize; 2]) {
    let height = both[0].len() / width;
    let row_of_cells = |band: usize| {
        let (top, bottom) = (band * CELL, height.min((band + 1) * CELL));
        let (first, end) = (top.saturating_sub(1), height.min(bottom + 1));
        let [old, new] = both.map(|all| Vec::from_iter(all[first * width..end * width].iter().map(|&p| levels(p))));
        let mut cells = vec![[Sums::default(); 2]; width.div_ceil(CELL)];
        for index in (top * width..bottom * width).filter(|&index| counts(index)) {
            let (x, y, at) = (index % width, index / width - first, index - first * width);
            let span = span(&old, width, x, y).min(span(&new, width, x, y)) / FLAT_SPAN;
            for (sums, detector) in cells[x / CELL].iter_mut().zip(&DETECTORS) {
                // `min` and `max` turn a NaN into a number.
                let change = std::array::from_fn(|c| (new[at][c] - old[at][c]).min(detector.clip).max(-detector.clip));
                let change = if old[at].map(f32::to_bits) == new[at].map(f32::to_bits) { [0.0; 4] } else { change };
                *sums = sums.plus(Sums::of((detector.signals)(change), 1.0 / (1.0 + span * span)));
            }
        }
        cells
    };
    ((0..height.div_ceil(CELL)).into_par_iter().flat_map_iter(row_of_cells).collect(), [width, height])
}

/// The widest range of any channel in the 3x3 pixels around one.
fn span(pixels: &[[f32; 4]], width: usize, x: usize, y: usize) -> f32 {
    let rows = pixels.chunks(width).take(y + 2).skip(y.saturating_sub(1));
    let (mut least, mut most) = ([f32::MAX; 4], [f32::MIN; 4]);
    for pixel in rows.flat_map(|row| &row[x.saturating_sub(1)..width.min(x + 2)]) {
        least = std::array::from_fn(|at| least[at].min(pixel[at]));
        most = std::array::from_fn(|at| most[at].max(pixel[at]));
    }
    (0..4).map(|at| most[at] - least[at]).fold(0.0, f32::max)
}
