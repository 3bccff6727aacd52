//! The `[fog]` table.

use shared_math::fog::FogMethod;

use super::document::Problem;
use super::reader::{LENGTH, PLACE, STRENGTH, Table};

#[derive(Clone, Copy, Debug)]
pub struct FogSettings {
    pub density: f64,
    pub color: [f64; 3],
    pub height_falloff: f64,
    pub height: f64,
    pub phase_g: f64,
    pub ambient: f64,
    pub max_distance: f64,
    pub method: FogMethod,
}

impl FogSettings {
    pub(super) fn read(table: &mut Table) -> Result<Self, Problem> {
        Ok(Self {
            density: table.number("density", 0.0..=1e6)?.unwrap_or(0.05),
            color: table.numbers("color", STRENGTH)?.unwrap_or([0.7, 0.78, 0.85]),
            height_falloff: table.number("height_falloff", 0.0..=1e4)?.unwrap_or(0.2),
            height: table.number("height", PLACE)?.unwrap_or(0.0),
            phase_g: table.number("phase_g", -0.99..=0.99)?.unwrap_or(0.4),
            ambient: table.number("ambient", STRENGTH)?.unwrap_or(0.15),
            max_distance: table.number("max_distance", LENGTH)?.unwrap_or(200.0),
            method: table.variant("method")?.unwrap_or(FogMethod::Froxel),
        })
    }
}
