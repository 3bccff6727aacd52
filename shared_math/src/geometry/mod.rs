//! From meshes to what a sample or a ray sees.
//!
//! Everything up to the visibility buffer, and the interpolation of texture coordinates, is `exact`. Both paths therefore
//! see the same triangle in every sample, and differ only by the rounding of their shading.

pub mod bin;
pub mod bvh;
pub mod clip;
pub mod cull;
pub mod deform;
pub mod hit;
pub mod project;
pub mod raster;
pub mod sprites;
