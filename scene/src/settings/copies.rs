//! The keys of an object for instancing and LOD: `instances`, `grid` and `lod`.

use assets::limits;
use assets::model::MOST_LEVELS;
use glam::{DAffine3, DVec3};

use super::document::{Problem, Value};
use super::placement::{placement, scale};
use super::reader::{PLACE, Table, list, number, whole};

/// The transforms of an object's instances, relative to the object.
#[derive(Clone, Debug)]
pub enum Copies {
    Listed(Vec<DAffine3>),
    /// Centred, and filled along x, then z, then y.
    Grid {
        shape: [u32; 3],
        count: usize,
        spacing: DVec3,
    },
}

impl Copies {
    pub(super) fn read(table: &mut Table) -> Result<Self, Problem> {
        let listed = table.tables("instances", |table| Ok(placement(table)? * scale(table)?))?;
        match (table.optional("grid", grid)?, table.has("instances")) {
            (Some(_), true) => Err(table.problem("grid", "cannot go with `instances`")),
            (Some(grid), false) => Ok(grid),
            (None, true) => Ok(Self::Listed(listed)),
            (None, false) => Ok(Self::Listed(vec![DAffine3::IDENTITY])),
        }
    }

    pub fn count(&self) -> usize {
        match self {
            Self::Listed(listed) => listed.len(),
            Self::Grid { count, .. } => *count,
        }
    }

    pub fn get(&self, index: usize) -> DAffine3 {
        match self {
            Self::Listed(listed) => listed[index],
            Self::Grid { shape, spacing, .. } => {
                let [across, _, deep] = shape.map(|side| side as usize);
                let cell =
                    DVec3::from([index % across, index / (across * deep), index / across % deep].map(|at| at as f64));
                DAffine3::from_translation((cell - (DVec3::from(shape.map(f64::from)) - 1.0) / 2.0) * *spacing)
            }
        }
    }
}

fn grid(table: &mut Table) -> Result<Copies, Problem> {
    let expected = format!("copies along x, y and z, or along x and z, or in all; from 1 to {} in all", limits::DRAWS);
    let count = table.custom("count", &expected, |value| {
        let side = |item: &Value| whole(item, &(1.0..=limits::DRAWS as f64));
        if let Some(count) = side(value) {
            let across = (count - 1).isqrt() + 1;
            return Some(([across, 1, count.div_ceil(across)], count as usize));
        }
        let shape = list(value, side).or_else(|| list(value, side).map(|[x, z]| [x, 1, z]))?;
        let count = shape.iter().map(|&side| u128::from(side)).product::<u128>();
        (count <= limits::DRAWS.into()).then_some((shape, count as usize))
    })?;
    let spacing = table.custom("spacing", "1, 2 or 3 numbers", |value| {
        let step = |item: &Value| number(item, &PLACE);
        step(value)
            .map(|all| [all; 3])
            .or_else(|| list(value, step))
            .or_else(|| list(value, step).map(|[x, z]| [x, 0.0, z]))
    })?;
    let (shape, count) = table.required("count", count)?;
    Ok(Copies::Grid { shape, count, spacing: table.required("spacing", spacing)?.into() })
}

#[derive(Clone, Debug)]
pub struct Lod {
    pub levels: usize,
    /// Where each level but the first begins. Without them, `error` decides.
    pub distances: Option<Vec<f64>>,
    /// The most pixels by which a level may be off.
    pub error: f64,
}

impl Lod {
    pub const NONE: Self = Self { levels: 1, distances: None, error: 0.0 };

    pub(super) fn read(table: &mut Table) -> Result<Self, Problem> {
        let expected = format!("up to {} rising distances", MOST_LEVELS - 1);
        let distances = table.custom("distances", &expected, |value| {
            let Value::List(items) = value else { return None };
            let distances: Vec<_> =
                items.iter().map(|item| number(&item.value, &(0.0..=1e12))).collect::<Option<_>>()?;
            (distances.is_sorted() && distances.len() < MOST_LEVELS).then_some(distances)
        })?;
        let implied = distances.as_ref().map(|distances| distances.len() + 1);
        let levels = table.whole("levels", 1.0..=MOST_LEVELS as f64)?.map(|levels| levels as usize).or(implied);
        if implied.is_some() && implied != levels {
            return Err(table.problem("distances", "must have one for each level but the first"));
        }
        let error = table.number("error", 0.0..=1e4)?;
        if error.is_some() && distances.is_some() {
            return Err(table.problem("error", "means nothing beside `distances`"));
        }
        Ok(Self { levels: levels.unwrap_or(4), distances, error: error.unwrap_or(1.0) })
    }
}
