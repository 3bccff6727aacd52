//! The `[path]` table.

use super::document::Problem;
use super::reader::{STRENGTH, Table};

/// A pixel's sum is an `f32`, whose rounding passes 0.1% with more samples.
const MOST_SAMPLES: u32 = 1 << 16;

/// The most, and the default. Russian roulette ends all but a few paths in white glass long before.
const BOUNCES: u32 = 1024;

/// The path tracer's settings.
#[derive(Clone, Copy, Debug)]
pub struct PathSettings {
    pub samples: u32,
    /// Of indirect light: 0 gives direct light alone.
    pub bounces: u32,
    pub seed: u32,
    /// The most radiance that indirect light adds to a sample at once.
    pub clamp: Option<f64>,
}

impl PathSettings {
    /// The same without a clamp, and with all bounces.
    #[must_use]
    pub fn unbiased(self) -> Self {
        Self { bounces: BOUNCES, clamp: None, ..self }
    }

    pub(super) fn read(table: &mut Table) -> Result<Self, Problem> {
        Ok(Self {
            samples: table.whole("samples", 1.0..=MOST_SAMPLES.into())?.unwrap_or(64),
            bounces: table.whole("bounces", 0.0..=BOUNCES.into())?.unwrap_or(BOUNCES),
            seed: table.whole("seed", 0.0..=u32::MAX.into())?.unwrap_or(0),
            clamp: table.number("clamp", STRENGTH)?.filter(|&clamp| clamp > 0.0),
        })
    }
}
