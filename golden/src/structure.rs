//! Telling whether two pictures show the same detail, which [`drift`](crate::drift) discounts.
//!
//! Drivers filter a texture differently, but filter the same one: where there is detail, their difference is small
//! beside it. Each cell scores its mean squared difference over the sum of the two variances, as the contrast and
//! structure terms of SSIM do (Wang et al. 2004). That is 0 for equal cells, and 1 for unrelated ones or for detail
//! against none.

use rayon::prelude::*;

use crate::channel::{Channel, Pairing};
use crate::window::{Window, fixed_point};

/// Pixels along the side of a cell.
const CELL: usize = 4;
/// Cells along the side of a window. A line that has moved by a pixel spoils two rows of them, and two that cross 44%.
const WINDOW: usize = 8;
/// In squared levels: each picture is taken to scatter by 4 levels more, so that dither is no detail.
const FLOOR: f32 = 2.0 * 4.0 * 4.0;
/// Halfway from equal to unrelated, and over twice the worst swap of driver that `benches/driver_pairs.cjs` has drawn.
const ALLOWED: f64 = 0.5;

/// The worst window's mean score as a multiple of what is allowed, and the middle of that window.
pub(crate) fn structure<T: Channel>(pixels: &Pairing<T>) -> (f64, [u32; 2]) {
    let cells = pixels.size.map(|side| side.div_ceil(CELL));
    let score_of = |cell: usize| fixed_point(score(pixels, [cell % cells[0] * CELL, cell / cells[0] * CELL]));
    let scores: Vec<_> = (0..cells[0] * cells[1]).into_par_iter().map(score_of).collect();
    let worst = Window::worst(cells, WINDOW, |cell| [scores[cell]]);
    (worst.mean() / ALLOWED, worst.middle.map(|cell| (cell * CELL) as u32))
}

/// That of the worst channel in the cell with this corner.
fn score<T: Channel>(pixels: &Pairing<T>, [left, top]: [usize; 2]) -> f32 {
    let [width, height] = pixels.size;
    let indices =
        (top..height.min(top + CELL)).flat_map(|y| (left..width.min(left + CELL)).map(move |x| y * width + x));
    if indices.clone().all(|index| pixels.gap(index).is_none()) {
        return 0.0;
    }
    let levels = |index: usize| [pixels.expected[index], pixels.actual[index]].map(T::levels);
    let levels = Vec::from_iter(indices.filter(|&index| pixels.counts(index)).map(levels));
    let mean = |term: &dyn Fn(&[[f32; 4]; 2]) -> f32| levels.iter().map(term).sum::<f32>() / levels.len() as f32;
    let square = |value: f32| value * value;
    let of_channel = |channel: usize| {
        let variance = |side: usize| {
            let centre = mean(&|pair| pair[side][channel]);
            mean(&|pair| square(pair[side][channel] - centre))
        };
        mean(&|[old, new]| square(new[channel] - old[channel])) / (variance(0) + variance(1) + FLOOR)
    };
    (0..4).map(of_channel).fold(0.0, f32::max)
}
