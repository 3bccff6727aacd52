//! The stages of a frame, in order.
//!
//! Everything up to the visibility buffer, and the interpolation of texture coordinates, is `exact`. Both paths
//! therefore see the same triangle in every sample, and differ only by the rounding of their shading.

pub mod backdrop;
pub mod bin;
pub mod blend;
pub mod clip;
pub mod cull;
pub mod deform;
pub mod display;
pub mod ibl;
pub mod interpolate;
pub mod layers;
pub mod lighting;
pub mod programs;
pub mod project;
pub mod raster;
pub mod resolve;
pub mod shade;
pub mod sprites;
pub mod surface;
pub mod trace;
pub mod views;
