//! The parity contract: what rounding can do to a picture, and a bug cannot pass for.
//!
//! Rounding moves values by a sliver, with no steady sign, and now and then tips one pixel's decision, such as an alpha
//! test. So few pixels may be far off, those few may not gather, and no area may lean one way.

use crate::channel::{Channel, Pairing};
use crate::comparison::Comparison;
use crate::window::{Window, fixed_point};

/// Pixels that may be off by more than a step however small the picture, if it has 8 bits.
const OUTLIERS_ALWAYS_ALLOWED: u64 = 8;
/// The share of pixels that may differ: bytes at all, and floats by more than [`FLOAT_ROUNDING`].
const DIFFERING_SHARE: f64 = 0.02;
/// In steps. Floats nearly always differ in their last bits, so only what a half-float would show counts.
const FLOAT_ROUNDING: f32 = 0.1;
/// Twice as long as parity's largest cluster, so that a line one pixel thick is too much.
const CLUSTER_WINDOW: usize = 16;
const BIAS_WINDOW: usize = 32;
/// In steps. A flat area of floats that lands on the next half-float has moved by just under this.
const BIAS: f64 = 0.1;

/// How many pixels may be off by more than a step.
#[derive(Clone, Copy)]
pub(crate) struct Outliers {
    share: f64,
    /// In one window.
    cluster: u64,
}

impl Outliers {
    /// Each pixel decides alone, so no spot has more than the smallest picture may have in all.
    pub const PARITY: Self = Self { share: 0.0001, cluster: OUTLIERS_ALWAYS_ALLOWED };
    /// A march decides at every tap, and the blur spreads one tipped tap over 5x5 pixels. Two may meet.
    pub const MARCHED: Self = Self { share: 0.001, cluster: 2 * 5 * 5 };
}

/// Measures what parity bounds, and gives a reason for each bound that is broken.
pub(crate) fn judge<T: Channel>(pixels: &Pairing<T>, outliers: Outliers, found: &mut Comparison) {
    let step = T::STEP;
    let always = if T::IS_FLOAT { 0 } else { OUTLIERS_ALWAYS_ALLOWED };
    let allowed = ((found.pixels as f64 * outliers.share) as u64).max(always);
    if found.over_one > allowed {
        let most = T::amount(found.max);
        let subject = if found.over_one == 1 { "1 pixel is".into() } else { format!("{} pixels are", found.over_one) };
        found.reasons.push(format!("{subject} off by more than {step}, by up to {most}; {allowed} may be"));
    }

    if found.over_one > 0 {
        let is_outlier = |index| [i32::from(pixels.gap(index).is_some_and(|gap| gap.over_one))];
        let Window { sum, middle: [x, y], .. } = Window::worst(pixels.size, CLUSTER_WINDOW, is_outlier);
        found.cluster = sum.into();
        if found.cluster > outliers.cluster && found.over_one <= allowed {
            let limit = outliers.cluster;
            found
                .reasons
                .push(format!("a cluster of {sum} pixels around {x},{y} is off by more than {step}; {limit} may be"));
        }
    }

    let share = differing_beyond_rounding(pixels, found) as f64 / found.pixels as f64;
    if share > DIFFERING_SHARE {
        let beyond = if T::IS_FLOAT { format!(" by more than {FLOAT_ROUNDING}%") } else { String::new() };
        found.reasons.push(format!("{:.2}% of pixels differ{beyond}; {}% may", 100.0 * share, 100.0 * DIFFERING_SHARE));
    }

    found.bias = Window::worst(pixels.size, BIAS_WINDOW, |index| pixels.steps(index).map(fixed_point)).mean();
    if found.bias > BIAS {
        let unit = if T::IS_FLOAT { "%" } else { " of a level" };
        found.reasons.push(format!(
            "a {BIAS_WINDOW}x{BIAS_WINDOW} window is biased by {:.2}{unit}; {BIAS} is allowed",
            found.bias
        ));
    }
}

fn differing_beyond_rounding<T: Channel>(pixels: &Pairing<T>, found: &Comparison) -> u64 {
    if !T::IS_FLOAT {
        return found.differing;
    }
    let differs = |&index: &usize| pixels.steps(index).iter().any(|steps| steps.abs() > FLOAT_ROUNDING);
    (0..pixels.expected.len()).filter(differs).count() as u64
}
