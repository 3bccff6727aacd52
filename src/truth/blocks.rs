//! Relative errors over blocks of pixels, in which noise and antialiasing average out.

use std::collections::BTreeMap;

const SIDE: usize = 8;
/// What is darker than this does not count in full.
const DARK: f64 = 0.02;

/// The pixels of one block that show one surface.
pub struct Cell {
    pub surface: u32,
    pub pixels: Vec<usize>,
}

/// Every block of a picture of this width, split by each pixel's surface.
pub fn cells(surfaces: &[u32], width: usize) -> Vec<Cell> {
    let mut cells = BTreeMap::<_, Vec<_>>::new();
    for (index, &surface) in surfaces.iter().enumerate() {
        cells.entry((index / width / SIDE, index % width / SIDE, surface)).or_default().push(index);
    }
    cells.into_iter().map(|((.., surface), pixels)| Cell { surface, pixels }).collect()
}

impl Cell {
    pub fn mean(&self, picture: &[[f32; 4]]) -> [f64; 4] {
        let sum = |channel: usize| self.pixels.iter().map(|&index| f64::from(picture[index][channel])).sum::<f64>();
        [0, 1, 2, 3].map(|channel| sum(channel) / self.pixels.len() as f64)
    }
}

/// A difference as a share of the truth.
pub fn relative(difference: f64, truth: f64) -> f64 {
    difference / (truth + DARK)
}

/// The mean over some cells' pixels, of what each cell gives.
pub fn mean_over(cells: &[&Cell], value: impl Fn(&Cell) -> f64) -> f64 {
    let count: usize = cells.iter().map(|cell| cell.pixels.len()).sum();
    cells.iter().map(|cell| value(cell) * cell.pixels.len() as f64).sum::<f64>() / count as f64
}

/// The mean of `shape` of each colour channel's relative error.
pub fn block_error(cells: &[&Cell], [picture, truth]: [&[[f32; 4]]; 2], shape: fn(f64) -> f64) -> f64 {
    mean_over(cells, |cell| {
        let [picture, truth] = [picture, truth].map(|pixels| cell.mean(pixels));
        (0..3).map(|channel| shape(relative(picture[channel] - truth[channel], truth[channel]))).sum::<f64>() / 3.0
    })
}
