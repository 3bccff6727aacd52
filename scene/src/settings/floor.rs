//! The `[floor]` table.

use super::document::Problem;
use super::reader::{PLACE, Table, UNIT};

/// A shadow catcher: a level plane that shows nothing but the shadows on it.
#[derive(Clone, Copy, Debug)]
pub struct FloorSettings {
    pub(crate) height: Option<f64>,
    /// That of a full shadow.
    pub opacity: f64,
}

impl FloorSettings {
    pub(super) fn read(table: &mut Table) -> Result<Self, Problem> {
        Ok(Self { height: table.number("height", PLACE)?, opacity: table.number("opacity", UNIT)?.unwrap_or(1.0) })
    }
}
