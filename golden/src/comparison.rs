//! What a comparison is asked, and what it answers.

use serde::{Deserialize, Serialize};

/// How far apart two pictures may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Tolerance {
    /// Not at all.
    Exact,
    /// By no more than the GPU path may differ from the CPU path.
    Parity,
    /// Like that, with marched or traced effects: more pixels may be off by more than one level.
    Marched,
    /// By no more than a change of driver moves another engine's pictures.
    Driver,
}

/// An amount of change: the most that is allowed, or what has been measured. Each part is in 0..=1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Allowance {
    /// The mean FLIP error of the covered pixels.
    pub mean: f64,
    /// The same in the worst 16x16 patch.
    pub patch: f64,
    /// The share of the outline that has moved by more than a pixel.
    pub outline: f64,
}

/// How much of an [`Allowance`] a change has taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Spending {
    /// What was allowed.
    pub allowed: Allowance,
    /// What was measured.
    pub measured: Allowance,
}

impl Spending {
    /// The name of each part, its measure and its limit.
    pub fn parts(&self) -> [(&'static str, f64, f64); 3] {
        let Self { allowed, measured } = self;
        [
            ("mean FLIP", measured.mean, allowed.mean),
            ("worst-patch FLIP", measured.patch, allowed.patch),
            ("moved outline", measured.outline, allowed.outline),
        ]
    }

    /// The greatest share of its limit that any part has taken.
    pub fn share(&self) -> f64 {
        self.parts()
            .iter()
            .filter(|(_, measure, _)| *measure > 0.0)
            .map(|(_, measure, limit)| measure / limit)
            .fold(0.0, f64::max)
    }

    /// The worse of two, part by part.
    #[must_use]
    pub fn or_worse(self, other: Self) -> Self {
        let [a, b] = [self.measured, other.measured];
        Self {
            measured: Allowance {
                mean: a.mean.max(b.mean),
                patch: a.patch.max(b.patch),
                outline: a.outline.max(b.outline),
            },
            ..self
        }
    }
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
    /// One is in BT.2020 and the other in BT.709, so equal numbers are different colours.
    #[error("one is a PQ picture and the other is not")]
    Primaries,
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
    /// The column and row of the first pixel with that difference; with a `drift`, the middle of the worst area.
    pub worst: Option<[u32; 2]>,
    /// Under [`Tolerance::Parity`], the greatest mean signed difference, clipped to ±1 level, of any channel in any
    /// 32x32 window. For floats, 1% of (value + 0.01) is a level.
    pub bias: f64,
    /// Under [`Tolerance::Parity`], the most pixels of `over_one` in any 16x16 window.
    #[serde(default)]
    pub cluster: u64,
    /// Under [`Tolerance::Driver`], the worst patch's shift as a multiple of what is allowed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub drift: Option<f64>,
    /// Under [`Tolerance::Driver`], how unlike the detail in the worst window is, as a multiple of what is allowed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub structure: Option<f64>,
    /// Under a budget, how much of it has been taken.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub budget: Option<Spending>,
    /// Each bound of the tolerance that is broken.
    pub reasons: Vec<String>,
}

impl Comparison {
    /// As in "2 pixels differ".
    pub fn differing_in_words(&self) -> String {
        format!("{} {}", self.differing, self.noun_and_verb().join(" "))
    }

    pub(crate) fn noun_and_verb(&self) -> [&'static str; 2] {
        if self.differing == 1 { ["pixel", "differs"] } else { ["pixels", "differ"] }
    }

    /// Adds the figures and the reasons of another part of the same pictures.
    #[doc(hidden)]
    pub fn include(&mut self, part: Self) {
        let greater = |own: Option<f64>, other: Option<f64>| own.into_iter().chain(other).reduce(f64::max);
        self.pass &= part.pass;
        self.pixels += part.pixels;
        self.differing += part.differing;
        self.over_one += part.over_one;
        if part.max > self.max {
            (self.max, self.worst) = (part.max, part.worst);
        }
        self.bias = self.bias.max(part.bias);
        self.cluster = self.cluster.max(part.cluster);
        self.drift = greater(self.drift, part.drift);
        self.structure = greater(self.structure, part.structure);
        self.budget = self.budget.into_iter().chain(part.budget).reduce(Spending::or_worse);
        self.reasons.extend(part.reasons);
    }
}
