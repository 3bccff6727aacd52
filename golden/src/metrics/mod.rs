//! How large a difference is: PSNR, SSIM and FLIP. Only PSNR sees alpha.

mod flip;
mod ssim;
mod tiles;

use lanes::color::{heat, pack_bytes};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::comparison::Incomparable;
use crate::picture::{Pair, Picture, Pixels};

/// The usual measures of two pictures' difference.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Metrics {
    /// In decibels, with white or 1.0 as the peak; `None` for equal pictures.
    pub psnr: Option<f64>,
    /// The mean structural similarity of the luma; 1 for equal pictures.
    pub ssim: f64,
    /// The mean FLIP error, from 0 to 1: HDR-FLIP for floats, and LDR-FLIP otherwise.
    pub flip_mean: f64,
    /// The greatest FLIP error.
    pub flip_max: f64,
}

/// [`Metrics`], with the errors that they are the means of.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Measurement {
    /// The numbers.
    pub metrics: Metrics,
    size: [u32; 2],
    flip: Vec<f32>,
    dissimilarity: Vec<f32>,
}

impl Measurement {
    /// Each pixel's FLIP error, top row first.
    pub fn flip_errors(&self) -> &[f32] {
        &self.flip
    }

    /// Each pixel's FLIP error, from black through violet, red and yellow to white.
    pub fn flip_heat_map(&self) -> Picture {
        heat_map(self.size, &self.flip)
    }

    /// Each pixel's 1 - SSIM, in the same colours.
    pub fn ssim_heat_map(&self) -> Picture {
        heat_map(self.size, &self.dissimilarity)
    }
}

fn heat_map(size: [u32; 2], errors: &[f32]) -> Picture {
    Picture::new(size, Pixels::Bytes(errors.par_iter().copied().map(heat_color).collect()))
}

fn heat_color(error: f32) -> [u8; 4] {
    pack_bytes(heat(error).extend(1.0)).get().to_le_bytes()
}

/// What the colours of a FLIP heat map mean.
pub fn heat_legend() -> Vec<(&'static str, [u8; 4])> {
    let errors = [("FLIP 0", 0.0), ("0.1", 0.1), ("0.25", 0.25), ("0.5", 0.5), ("0.75", 0.75), ("1", 1.0)];
    errors.map(|(label, error)| (label, heat_color(error))).into()
}

/// Measures how far a picture is from the expected one.
pub fn measure(expected: &Picture, actual: &Picture) -> Result<Measurement, Incomparable> {
    let pair = Pair::of(expected, actual)?;
    let size = expected.size();
    let width = size[0] as usize;
    let is_hdr = matches!(expected.pixels(), Pixels::Floats(_));
    let flip = flip::errors(&pair, width, is_hdr);
    let dissimilarity = ssim::dissimilarities(&pair, width);
    let metrics = Metrics {
        psnr: match &pair {
            Pair::Bytes([expected, actual]) => psnr(expected, actual, 255),
            Pair::Linear([expected, actual]) => psnr(expected, actual, 1.0),
        },
        ssim: 1.0 - mean(&dissimilarity, width, ssim::RADIUS),
        flip_mean: mean(&flip, width, 0),
        flip_max: flip.iter().copied().fold(0.0, f32::max).into(),
    };
    Ok(Measurement { metrics, size, flip, dissimilarity })
}

/// Each pixel's LDR-FLIP error, without the other metrics.
pub(crate) fn flip_errors(expected: &Picture, actual: &Picture) -> Result<Vec<f32>, Incomparable> {
    Ok(flip::errors(&Pair::of(expected, actual)?, expected.size()[0] as usize, false))
}

/// Leaves out a border where the picture has room for one.
fn mean(values: &[f32], width: usize, border: usize) -> f64 {
    let height = values.len() / width;
    let [columns, rows] = [width, height].map(|side| if side > 2 * border { border..side - border } else { 0..side });
    let row_sum = |y: usize| values[y * width..][columns.clone()].iter().map(|&value| f64::from(value)).sum::<f64>();
    ordered_sum(rows.clone().into_par_iter().map(row_sum)) / (columns.len() * rows.len()) as f64
}

/// A parallel sum would depend on the threads.
fn ordered_sum(parts: impl IndexedParallelIterator<Item = f64>) -> f64 {
    parts.collect::<Vec<_>>().iter().sum()
}

/// Alpha is a fourth channel unless both pictures are opaque.
fn psnr<T: Copy + PartialEq + Into<f64> + Sync>(expected: &[[T; 4]], actual: &[[T; 4]], peak: T) -> Option<f64> {
    const RUN: usize = 1 << 14;
    // A NaN counts as the greatest difference.
    let squared = |a: T, b: T| if a == b { 0.0 } else { ((a.into() - b.into()) * (a.into() - b.into())).min(1e76) };
    let of_run = |run: usize| {
        let unequal = expected[run * RUN..].iter().zip(&actual[run * RUN..]).take(RUN).filter(|(a, b)| a != b);
        unequal.map(|(a, b)| (0..4).map(|channel| squared(a[channel], b[channel])).sum::<f64>()).sum()
    };
    let total = ordered_sum((0..expected.len().div_ceil(RUN)).into_par_iter().map(of_run));
    let channels = if expected.iter().chain(actual).all(|pixel| pixel[3] == peak) { 3 } else { 4 };
    (total > 0.0).then(|| 10.0 * libm::log10(peak.into() * peak.into() * (channels * expected.len()) as f64 / total))
}
