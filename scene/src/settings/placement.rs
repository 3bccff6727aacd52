//! The keys that place something: its position, rotation and scale.

use glam::{DAffine3, DQuat, DVec3};

use super::document::Problem;
use super::reader::{ANGLE, PLACE, Read, Table, list, number};

pub fn scale(table: &mut Table) -> Result<DAffine3, Problem> {
    let scale = table.custom("scale", "a number, or 3 numbers", |value| {
        number(value, &PLACE).map(|factor| [factor; 3]).or_else(|| list(value, |item| number(item, &PLACE)))
    })?;
    Ok(DAffine3::from_scale(scale.unwrap_or([1.0; 3]).into()))
}

/// Reads a transform that rotates about X, then Y, then Z, and then translates.
pub fn placement(table: &mut Table) -> Result<DAffine3, Problem> {
    let degrees: [f64; 3] = table.numbers("rotation", ANGLE)?.unwrap_or_default();
    let turn = |axis: usize| {
        let (sine, cosine) = libm::sincos(degrees[axis].to_radians() / 2.0);
        DQuat::from_vec4((DVec3::AXES[axis] * sine).extend(cosine))
    };
    let position = table.numbers("position", PLACE)?.unwrap_or_default();
    Ok(DAffine3::from_rotation_translation(turn(2) * turn(1) * turn(0), position.into()))
}

pub fn point(table: &mut Table, key: &'static str) -> Read<DVec3> {
    Ok(table.numbers(key, PLACE)?.map(DVec3::from))
}

pub fn direction(table: &mut Table, key: &'static str) -> Read<DVec3> {
    point(table, key)?
        .map(|vector| vector.try_normalize().ok_or_else(|| table.problem(key, "must not be zero")))
        .transpose()
}
