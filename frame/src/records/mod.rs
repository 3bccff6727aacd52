//! The records that describe a scene to the kernels.

pub mod casters;
mod cdf;
pub mod deformation;
pub mod draws;
pub mod layers;
pub mod lighting;
mod lod;
pub mod materials;
pub mod mesh_lights;
pub mod overlay;
pub mod shadow_rays;
pub mod sky;
pub mod sprites;
pub mod tlas;
pub mod views;
