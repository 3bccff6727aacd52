//! The records that describe a scene to the kernels.

pub mod casters;
pub mod deformation;
pub mod draws;
pub mod layers;
pub mod lighting;
pub mod materials;
pub mod sprites;
pub mod views;
