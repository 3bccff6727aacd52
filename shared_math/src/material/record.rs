//! The records of materials.

use lanes::prelude::*;

/// Stands for a texture that is white everywhere.
pub const WHITE: i32 = -1;
/// Stands for a normal map that leaves the normal alone.
pub const FLAT_NORMAL: i32 = -2;
/// Those for the normal, the base colour, and metal and roughness.
pub const MAIN_MAPS: usize = 3;

/// A glTF material. Each map is the row of a [`Texture`](crate::texture::Texture), [`WHITE`] or [`FLAT_NORMAL`].
#[derive(Clone, Copy, Value)]
#[allow(missing_docs, reason = "these are glTF's properties, by glTF's names")]
pub struct Material<F: Real> {
    pub base_color: Vec4<F>,
    pub emissive: Vec3<F>,
    pub alpha_cutoff: F,
    pub metallic: F,
    pub roughness: F,
    pub normal_scale: F,
    pub occlusion_strength: F,
    pub base_color_map: Int<F>,
    pub metallic_roughness_map: Int<F>,
    pub normal_map: Int<F>,
    pub occlusion_map: Int<F>,
    pub emissive_map: Int<F>,
    pub unlit: Mask<F>,
    /// Its alpha scales one minus the roughness.
    pub glossiness_map: Int<F>,
    /// The row of its [`LayeredMaterial`](super::layers::LayeredMaterial); 0 if it is plain.
    pub layered: Int<F>,
    /// One more than the index of its [`Program`](crate::custom::Program) among the frame's; 0 for the standard one.
    pub program: Int<F>,
    /// The row of that program's parameters.
    pub parameters: Int<F>,
    /// Whether it draws a line with [antialiased](crate::geometry::sprites::stroke_coverage) edges.
    pub stroke: Mask<F>,
    /// Whether it has all the [`MAIN_MAPS`], and they can be [sampled](crate::texture::sample) together.
    pub are_main_maps_alike: Mask<F>,
}
