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
    /// Each bound of the tolerance that is broken.
    pub reasons: Vec<String>,
}
