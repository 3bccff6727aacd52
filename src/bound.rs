//! How far two pictures may be apart: a tolerance, or a budget.

use std::str::FromStr;

use golden::{Allowance, Incomparable, compare_within};
use serde::Deserialize;

use crate::alteration::Alteration;
use crate::{Comparison, Error, Picture, Renderer, Scene, Tolerance, compare};

/// `benches/budgets.py` sets and measures them.
const NAMED_BUDGETS: [(&str, Allowance); 3] = [
    ("draco", Allowance { mean: 0.02, patch: 0.12, outline: 0.005 }),
    ("meshopt", Allowance { mean: 0.035, patch: 0.22, outline: 0.005 }),
    ("ktx2", Allowance { mean: 0.12, patch: 0.37, outline: 0.015 }),
];

/// An [`Allowance`], as a name or a table gives it.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct ChangeBudget(Allowance);

impl TryFrom<toml::Value> for ChangeBudget {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        let named = NAMED_BUDGETS.iter().find(|(name, _)| Some(*name) == value.as_str()).map(|(_, budget)| *budget);
        let is_in_range =
            |it: &Allowance| [it.mean, it.patch, it.outline].iter().all(|part| (0.0..=1.0).contains(part));
        named.or_else(|| value.try_into().ok().filter(is_in_range)).map(Self).ok_or_else(|| {
            let names = NAMED_BUDGETS.map(|(name, _)| name).join(", ");
            format!("a budget is one of {names}, or has `mean`, `patch` and `outline`, each from 0 to 1")
        })
    }
}

/// A name, or `mean=0.02,patch=0.2,outline=0.01`.
impl FromStr for ChangeBudget {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        format!("{{{text}}}")
            .parse()
            .unwrap_or_else(|_| toml::Value::from(text))
            .try_into()
            .map_err(|error: toml::de::Error| error.message().into())
    }
}

/// How far two pictures may be apart.
#[derive(Clone, Copy, Debug)]
pub enum Bound {
    Tolerance(Tolerance),
    Allowance(ChangeBudget),
}

impl Default for Bound {
    fn default() -> Self {
        Self::Tolerance(Tolerance::Exact)
    }
}

impl Bound {
    /// `background` is the picture without its objects, if that is known.
    pub fn compare(
        self,
        [expected, actual]: [&Picture; 2],
        background: Option<&Picture>,
        left_out: &[bool],
    ) -> Result<Comparison, Incomparable> {
        match self {
            Self::Tolerance(tolerance) => compare(expected, actual, tolerance, left_out),
            Self::Allowance(ChangeBudget(allowed)) => compare_within(expected, actual, allowed, background, left_out),
        }
    }

    /// A scene's picture without its objects, if that is needed to compare these pictures of it.
    pub fn background(
        self,
        cpu: &mut Renderer,
        scene: &Scene,
        [expected, actual]: [&Picture; 2],
    ) -> Result<Option<Picture>, Error> {
        let is_needed = matches!(self, Self::Allowance(_)) && expected != actual;
        is_needed
            .then(|| Alteration::Emptied.applied_to(scene, None))
            .flatten()
            .map(|empty| cpu.render(&empty))
            .transpose()
    }
}
