//! The one BSDF: glTF's metallic-roughness surface, with the layers that its extensions put over, under and within it.
//!
//! Each lobe has a file with its formulas, and [`stack`] puts them on top of each other. A material runs only the
//! lobes that it has.

pub mod albedo;
pub mod anisotropy;
pub mod clearcoat;
pub mod dfg_integration;
pub mod dfg_table;
pub mod metallic_roughness;
pub mod microfacet;
pub mod scattering;
pub mod sheen;
pub mod stack;
pub mod thin_film;
pub mod transmission;
pub mod volume;

use lanes::prelude::*;

use metallic_roughness::Reflectance;

bitflags::bitflags! {
    /// The lobes that a material has besides the metallic-roughness ones. With none it is plain.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct LobeFlags: i32 {
        /// A non-default dielectric reflectance, from KHR_materials_ior or KHR_materials_specular.
        const SPECULAR = 1;
        /// KHR_materials_clearcoat.
        const COAT = 1 << 1;
        /// KHR_materials_sheen.
        const SHEEN = 1 << 2;
        /// KHR_materials_transmission.
        const TRANSMISSION = 1 << 3;
        /// KHR_materials_volume.
        const VOLUME = 1 << 4;
        /// KHR_materials_dispersion.
        const DISPERSION = 1 << 5;
        /// KHR_materials_diffuse_transmission.
        const DIFFUSE_TRANSMISSION = 1 << 6;
        /// KHR_materials_iridescence.
        const FILM = 1 << 7;
        /// KHR_materials_anisotropy.
        const ANISOTROPY = 1 << 8;
        /// A user's material program may override the BRDF for each light.
        const PROGRAM = 1 << 9;
        /// The lobes that respond to light from behind the surface.
        const BACKLIT = Self::TRANSMISSION.bits() | Self::DIFFUSE_TRANSMISSION.bits();
    }
}

/// The lobes of one material, and those used anywhere in the frame. Without `LAYERED`, no layer's code is compiled.
#[derive(Clone, Copy)]
pub struct LobeSet<F: Real, const LAYERED: bool> {
    /// The material's lobes.
    pub own: Flags<Uniform<F>, LobeFlags>,
    /// The lobes of all the frame's materials. Any other is left out of a GPU shader.
    pub possible: LobeFlags,
}

impl<F: Real> LobeSet<F, false> {
    /// The empty set, for a plain material.
    #[kernel]
    pub fn plain() -> Self {
        Self { own: LobeFlags::empty().into(), possible: LobeFlags::empty() }
    }
}

impl<F: Real, const LAYERED: bool> LobeSet<F, LAYERED> {
    /// `body()` if the material has any of these lobes.
    #[kernel]
    pub fn with<V: Value<F>>(self, any: LobeFlags, otherwise: V, body: impl FnOnce() -> V) -> V {
        if !LAYERED {
            return otherwise;
        }
        if self.possible.intersects(any) { when_uniform(self.own.has(any), otherwise, body) } else { otherwise }
    }
}

/// The values of the extensions, as factors in a material or at a point of a surface.
#[derive(Clone, Copy, Value)]
pub struct Layers<F: Real> {
    /// The dielectric's reflectance at normal incidence, before `specular` scales it.
    pub f0: Vec3<F>,
    /// The strength of the dielectric's specular reflection.
    pub specular: F,
    /// The strength of the clear coat.
    pub coat: F,
    /// Its perceptual roughness.
    pub coat_roughness: F,
    /// The colour of the sheen.
    pub sheen: Vec3<F>,
    /// Its perceptual roughness.
    pub sheen_roughness: F,
    /// The fraction of the light entering the surface that is refracted.
    pub transmission: F,
    /// The index of refraction.
    pub ior: F,
    /// 20 over the Abbe number.
    pub dispersion: F,
    /// How far light travels inside: in the mesh's units in a material, and in metres at a point.
    pub thickness: F,
    /// The absorption coefficient, in stops per metre.
    pub absorption: Vec3<F>,
    /// The share of the diffuse light that leaves on the other side.
    pub diffuse_transmission: F,
    /// The tint of that transmitted light.
    pub diffuse_transmission_color: Vec3<F>,
    /// The strength of the thin film.
    pub film: F,
    /// Its index of refraction.
    pub film_ior: F,
    /// Its thickness in nanometres.
    pub film_thickness: F,
    /// The anisotropy strength: how much rougher the surface is along the anisotropy direction.
    pub anisotropy: F,
}

/// How a point of a surface scatters light.
#[derive(Clone, Copy, Value)]
pub struct Bsdf<F: Real> {
    /// The metallic-roughness surface.
    pub base: Reflectance<F>,
    /// Its unit normal.
    pub normal: Vec3<F>,
    /// See [`Layers`].
    pub layers: Layers<F>,
    /// The unit normal of the clear coat.
    pub coat_normal: Vec3<F>,
    /// The anisotropy direction: the unit tangent along which highlights stretch.
    pub anisotropy_direction: Vec3<F>,
}
