//! Evaluating a material at a point of a triangle, for the camera, an alpha test or a ray alike.
//!
//! [`material_at`](surface::material_at) gives the [`Surface`] at a hit, with its user's program applied. A packet's
//! lanes may lie on different materials, and each runs only its own lobes, so the layers are a second step:
//! [`bsdf_at`](layers::bsdf_at).

pub mod displace;
pub mod layers;
mod point;
pub mod program;
pub mod ray;
pub mod record;
pub mod surface;

use lanes::number::Memory;
use lanes::prelude::*;
use shader::Driver;

use crate::bsdf::metallic_roughness::Reflectance;
use crate::bsdf::{Bsdf, LobeFlags};
use crate::custom::MaterialCode;
use crate::geometry::Geometry;
use crate::geometry::hit::Hit;
use crate::records::Records;
use crate::texture::{TextureFeatures, Textures};

/// What a frame's materials have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct MaterialFeatures {
    /// See [`TextureFeatures`].
    pub textures: TextureFeatures,
    /// Whether any is masked.
    pub masked: bool,
    /// Whether any is blended.
    pub blended: bool,
    /// The union of their lobes.
    pub lobes: LobeFlags,
    /// Whether any has a [`LayerMap`](layers::LayerMap).
    pub layer_maps: bool,
    /// Whether any has a glossiness map.
    pub glossiness_maps: bool,
}

/// A frame's materials, with the meshes and the textures that they are evaluated on.
pub struct Materials<'a, M: Memory> {
    /// The records that hold each [`Material`](record::Material).
    pub records: Records<'a, M>,
    /// See [`Geometry`].
    pub geometry: Geometry<'a, M>,
    /// See [`Textures`].
    pub textures: Textures<'a, M>,
    /// The code of those that have their own.
    pub code: &'a [MaterialCode],
    /// What runs WGSL.
    pub driver: &'a dyn Driver,
    /// See [`MaterialFeatures`].
    pub features: MaterialFeatures,
}

/// All that lighting needs to know about a point.
#[derive(Clone, Copy, Value)]
pub struct Surface<F: Real> {
    /// Where it is on its triangle.
    pub hit: Hit<F>,
    /// Relative to the camera.
    pub position: Vec3<F>,
    /// The triangle's unit normal, on the side that is seen.
    pub face_normal: Vec3<F>,
    /// The unit normal for shading.
    pub normal: Vec3<F>,
    /// See [`Reflectance`].
    pub reflectance: Reflectance<F>,
    /// Coverage; only blended surfaces use it.
    pub alpha: F,
    /// Ambient occlusion: the fraction of the environment's light that reaches it.
    pub occlusion: F,
    /// Emitted radiance.
    pub emissive: Vec3<F>,
    /// Whether it shows its base colour and its emission, whatever the light.
    pub unlit: Mask<F>,
    /// Whether its material has [layers](crate::bsdf).
    pub layered: Mask<F>,
    /// The first texture coordinates.
    pub uv: Vec2<F>,
}

impl<F: Real> Surface<F> {
    /// Its BSDF without any layers.
    #[kernel]
    pub fn plain_bsdf(self) -> Bsdf<F> {
        Bsdf { base: self.reflectance, normal: self.normal, ..Bsdf::zeroed() }
    }

    /// Calls `body(primitive, lanes)` for each primitive with layers.
    #[kernel]
    pub fn if_layered<V: Value<F>>(
        self,
        materials: &Materials<'_, F::Memory>,
        active: Mask<F>,
        otherwise: V,
        body: impl FnMut(Int<Uniform<F>>, Mask<F>) -> V,
    ) -> V {
        if materials.features.lobes.is_empty() {
            return otherwise;
        }
        let primitive = materials.geometry.draw(self.hit.triangle).primitive;
        for_each_distinct(active & self.layered, primitive, otherwise, body)
    }
}
