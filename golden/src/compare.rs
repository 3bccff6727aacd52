//! Judging two pictures by a tolerance. Alpha counts like a colour channel.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::drift::drift;
use crate::picture::{Pair, Picture};

/// The parity contract.
const OVER_ONE_SHARE: f64 = 0.0001;
const MARCHED_OVER_ONE_SHARE: f64 = 0.001;
const OVER_ONE_ALWAYS_ALLOWED: u64 = 8;
const DIFFERING_SHARE: f64 = 0.02;
const WINDOW: usize = 32;
const WINDOW_BIAS: f64 = 0.1;
const FLOAT_SHARE_OF_VALUE: f32 = 0.01;
const FLOAT_FLOOR: f32 = 0.01;

/// How far apart two pictures may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Tolerance {
    /// Not at all.
    Exact,
    /// By no more than the GPU path may differ from the CPU path.
    Parity,
    /// Like that, with marched or traced effects: ten times as many pixels may be off by more than one level.
    Marched,
    /// By no more than a change of driver moves another engine's pictures.
    Driver,
}

/// Why two pictures cannot be compared pixel by pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Incomparable {
    /// Their sizes differ.
    #[error("their sizes differ: {}x{} against {}x{}", .0[0], .0[1], .1[0], .1[1])]
    Size([u32; 2], [u32; 2]),
    /// One has bytes and the other floats.
    #[error("one is an 8-bit picture and the other is not")]
    Depth,
}

/// How two pictures differ.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Comparison {
    /// Whether they are within the tolerance.
    pub pass: bool,
    /// Pixels that were compared.
    pub pixels: u64,
    /// Pixels that differ at all.
    pub differing: u64,
    /// Pixels that differ by more than one level; for floats, by more than 1% of (value + 0.01).
    pub over_one: u64,
    /// The greatest difference in any channel: in levels, or for floats in their own unit.
    pub max: f64,
    /// The column and row of the first pixel with that difference; with a `drift`, of the worst patch.
    pub worst: Option<[u32; 2]>,
    /// Under [`Tolerance::Parity`], the greatest mean signed difference, clipped to ±1 level, of any channel in any 32x32 window.
    pub bias: f64,
    /// Under [`Tolerance::Driver`], the worst patch's shift as a multiple of what is allowed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub drift: Option<f64>,
    /// Each bound of the tolerance that is broken.
    pub reasons: Vec<String>,
}

/// How far one pixel is off.
#[derive(Clone, Copy)]
pub(crate) struct Gap {
    pub most: f32,
    pub over_one: bool,
}

pub(crate) trait Channel: Copy + PartialEq + Sync {
    fn gap(expected: [Self; 4], actual: [Self; 4]) -> Option<Gap>;
}

impl Channel for u8 {
    fn gap(expected: [u8; 4], actual: [u8; 4]) -> Option<Gap> {
        let most =
            (expected != actual).then(|| (0..4).map(|channel| expected[channel].abs_diff(actual[channel])).max())??;
        Some(Gap { most: most.into(), over_one: most > 1 })
    }
}

impl Channel for f32 {
    fn gap(expected: [f32; 4], actual: [f32; 4]) -> Option<Gap> {
        let unequal = expected.into_iter().zip(actual).filter(|(a, b)| a != b && !(a.is_nan() && b.is_nan()));
        let gap = |(a, b): (f32, f32)| {
            // `min` turns a NaN into the greatest difference.
            let most = (a - b).abs().min(f32::MAX);
            Gap { most, over_one: most == f32::MAX || most > FLOAT_SHARE_OF_VALUE * (a.abs() + FLOAT_FLOOR) }
        };
        unequal.map(gap).reduce(|a, b| Gap { most: a.most.max(b.most), over_one: a.over_one || b.over_one })
    }
}

/// Compares two pictures. `left_out` is empty, or says for each pixel whether to ignore it.
pub fn compare(
    expected: &Picture,
    actual: &Picture,
    tolerance: Tolerance,
    left_out: &[bool],
) -> Result<Comparison, Incomparable> {
    let pair = Pair::of(expected, actual)?;
    let (width, counts) = (expected.size()[0] as usize, |index: usize| left_out.get(index) != Some(&true));
    let mut comparison = match &pair {
        Pair::Bytes([expected, actual]) => tally(expected, actual, width, counts),
        Pair::Linear([expected, actual]) => tally(expected, actual, width, counts),
    };
    let is_bytes = matches!(pair, Pair::Bytes(_));
    match (tolerance, &pair) {
        (Tolerance::Parity | Tolerance::Marched, Pair::Bytes([expected, actual])) if comparison.differing > 0 => {
            comparison.bias = worst_bias(expected, actual, width, counts);
        }
        (Tolerance::Driver, _) => {
            let found = (comparison.differing > 0).then(|| drift(&pair, width, counts));
            comparison.drift = Some(found.map_or(0.0, |(drift, _)| drift));
            comparison.worst = found.map(|(_, centre)| centre);
        }
        _ => {}
    }
    comparison.pixels =
        u64::from(expected.size()[1]) * width as u64 - left_out.iter().filter(|&&out| out).count() as u64;
    comparison.reasons = comparison.broken_bounds(tolerance, is_bytes);
    comparison.pass = comparison.reasons.is_empty();
    Ok(comparison)
}

fn tally<T: Channel>(
    expected: &[[T; 4]],
    actual: &[[T; 4]],
    width: usize,
    counts: impl Fn(usize) -> bool + Sync,
) -> Comparison {
    let merge = |first: Comparison, second: Comparison| {
        let (differing, over_one) = (first.differing + second.differing, first.over_one + second.over_one);
        Comparison { differing, over_one, ..if second.max > first.max { second } else { first } }
    };
    let row = |y: usize| {
        let (expected, actual) = (&expected[y * width..][..width], &actual[y * width..][..width]);
        let mut sum = Comparison::default();
        let columns = if expected == actual { 0 } else { width };
        for x in (0..columns).filter(|&x| expected[x] != actual[x] && counts(y * width + x)) {
            let Some(gap) = T::gap(expected[x], actual[x]) else { continue };
            (sum.differing, sum.over_one) = (sum.differing + 1, sum.over_one + u64::from(gap.over_one));
            if f64::from(gap.most) > sum.max {
                (sum.max, sum.worst) = (gap.most.into(), Some([x as u32, y as u32]));
            }
        }
        sum
    };
    (0..expected.len() / width).into_par_iter().map(row).reduce(Comparison::default, merge)
}

/// Slides the window a pixel at a time, so that a faint patch cannot hide by straddling two.
fn worst_bias(expected: &[[u8; 4]], actual: &[[u8; 4]], width: usize, counts: impl Fn(usize) -> bool) -> f64 {
    let height = expected.len() / width;
    let (across, down) = (WINDOW.min(width), WINDOW.min(height));
    let step = |sums: &mut [i16; 4], added: [i16; 4], removed: [i16; 4]| {
        *sums = std::array::from_fn(|at| sums[at] + added[at] - removed[at])
    };
    let signs = |index: usize| {
        std::array::from_fn(|at| {
            i16::from(counts(index)) * (i16::from(actual[index][at]) - i16::from(expected[index][at])).signum()
        })
    };
    let (mut columns, mut worst) = (vec![[0; 4]; width], 0);
    for y in 0..height {
        for (x, column) in columns.iter_mut().enumerate() {
            step(column, signs(y * width + x), y.checked_sub(down).map_or([0; 4], |y| signs(y * width + x)));
        }
        let mut window = [0; 4];
        for x in (0..width).filter(|_| y + 1 >= down) {
            step(&mut window, columns[x], x.checked_sub(across).map_or([0; 4], |x| columns[x]));
            if x + 1 >= across {
                worst = window.iter().fold(worst, |worst, sum| sum.abs().max(worst));
            }
        }
    }
    f64::from(worst) / (across * down) as f64
}

impl Comparison {
    fn broken_bounds(&self, tolerance: Tolerance, is_bytes: bool) -> Vec<String> {
        let Self { pixels, differing, over_one, max, bias, .. } = *self;
        let percent = 100.0 * differing as f64 / pixels.max(1) as f64;
        let share = if tolerance == Tolerance::Marched { MARCHED_OVER_ONE_SHARE } else { OVER_ONE_SHARE };
        let allowed = ((pixels as f64 * share) as u64).max(if is_bytes { OVER_ONE_ALWAYS_ALLOWED } else { 0 });
        let (unit, step) = if is_bytes { (" of 255", "one level") } else { ("", "1%") };
        let bounds = match tolerance {
            Tolerance::Exact => vec![(
                differing > 0,
                format!("{differing} pixels ({percent:.2}%) differ, by up to {}{unit}", max as f32),
            )],
            Tolerance::Driver => {
                let (drift, [x, y]) = (self.drift.unwrap_or(0.0), self.worst.unwrap_or_default());
                let shifted =
                    format!("the patch around {x},{y} has shifted {drift:.1} times as far as a driver may move it");
                vec![
                    (drift > 1.0, shifted),
                    (max >= f32::MAX.into(), "only one of them has a NaN or an infinity in some pixel".into()),
                ]
            }
            Tolerance::Parity | Tolerance::Marched => vec![
                (
                    over_one > allowed,
                    format!(
                        "{over_one} pixels are off by more than {step}, by up to {}{unit}; {allowed} may be",
                        max as f32
                    ),
                ),
                (
                    is_bytes && differing as f64 > pixels as f64 * DIFFERING_SHARE,
                    format!("{percent:.2}% of pixels differ; {}% may", 100.0 * DIFFERING_SHARE),
                ),
                (
                    bias > WINDOW_BIAS,
                    format!("a {WINDOW}x{WINDOW} window is biased by {bias:.2} of a level; {WINDOW_BIAS} is allowed"),
                ),
            ],
        };
        bounds.into_iter().filter(|(broken, _)| *broken).map(|(_, reason)| reason).collect()
    }
}
