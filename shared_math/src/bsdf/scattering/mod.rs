//! The BSDF as the path tracer needs it: with all bounces between microfacets, real refraction, and sampling.
//!
//! The single-scattering lobes are glTF's. Each layer gets exactly the light that those above it do not reflect, and what
//! the microfacets shadow comes back in a broad lobe (Kulla and Conty 2017, "Revisiting Physically Based Shading at
//! Imageworks"). So a white material of any kind loses nothing.

mod energy;
mod eval;
mod sample;

use lanes::prelude::*;

use super::anisotropy::anisotropic_alphas;
use super::metallic_roughness::DIELECTRIC_F0;
use super::microfacet::Ggx;
use super::transmission::refraction_roughness;
use super::{Bsdf, Layers, LobeFlags, LobeSet};
use crate::sampling::axes_about;
use energy::Energy;

pub use eval::BsdfValue;
pub use sample::BsdfSample;

/// The least roughness for light that has a size. Its lobe is under a pixel wide, and `f32` still resolves it.
pub const MIRROR: f32 = 0.02;
/// A thin wall up to this roughness lets light straight through, so that a shadow ray can pass a window.
const CLEAREST: f32 = 0.06;
/// A shading normal is bent until the eye is this far above its horizon.
const FLATTEST_VIEW: f32 = 0.01;
/// The half vector of a refraction is ill-conditioned where the index is nearer to 1.
const LEAST_BEND: f32 = 0.005;

/// A point of a surface, as seen from one direction.
pub struct Scattering<'a, F: Real, const LAYERED: bool> {
    local: LocalBsdf<'a, F, LAYERED>,
    energy: Energy<F>,
}

/// A BSDF in the tangent space of the side that is seen.
struct LocalBsdf<'a, F: Real, const LAYERED: bool> {
    bsdf: Bsdf<F>,
    lobes: LobeSet<F, LAYERED>,
    dfg_table: Buffer<'a, F>,
    axes: [Vec3<F>; 3],
    coat_axes: [Vec3<F>; 3],
    /// In the world, and in tangent space.
    to_eye: Vec3<F>,
    eye: Vec3<F>,
    /// Whether it bounds a volume, and so bends what passes.
    is_solid: Mask<F>,
    /// Whether what passes goes straight on.
    is_clear: Mask<F>,
    /// The index of refraction of the far side, over that of the eye's.
    ior: F,
}

/// How a ray meets a surface.
#[derive(Clone, Copy, Value)]
pub struct Incidence<F: Real> {
    /// The unit vector back along the ray.
    pub to_eye: Vec3<F>,
    /// Whether it comes from behind, which for a volume is from within.
    pub is_behind: Mask<F>,
    /// Two random numbers, with which an albedo that no table has is estimated.
    pub random: Vec2<F>,
}

impl<'a, F: Real, const LAYERED: bool> Scattering<'a, F, LAYERED> {
    /// The normals of `bsdf` are those of the side that is seen.
    #[kernel]
    pub fn new(bsdf: Bsdf<F>, lobes: LobeSet<F, LAYERED>, dfg_table: Buffer<'a, F>, incidence: Incidence<F>) -> Self {
        let local = LocalBsdf::new(bsdf, lobes, dfg_table, incidence);
        Self { energy: local.energy(incidence.random), local }
    }

    /// The share of the light that passes straight through. It is no part of [`eval`](Self::eval).
    #[kernel]
    pub fn clear(&self) -> Vec3<F> {
        self.energy.clear
    }

    /// Whether a direction leaves on the far side.
    #[kernel]
    pub fn transmits(&self, to_light: Vec3<F>) -> Mask<F> {
        self.local.lobes.with(LobeFlags::BACKLIT, false.into(), || self.local.bsdf.normal.dot(to_light).less(0.0))
    }

    /// Whether light from a direction gets to the base at all.
    #[kernel]
    pub fn is_lit_from(&self, to_light: Vec3<F>) -> Mask<F> {
        self.local.bsdf.normal.dot(to_light).greater(0.0) | self.transmits(to_light)
    }

    /// Whether it bounds a volume, and refracts too sharply for a path to find a punctual light through it.
    #[kernel]
    pub fn is_lens(&self) -> Mask<F> {
        self.local.is_solid & self.local.bsdf.base.roughness.less_eq(CLEAREST)
    }

    /// The share of the light that it refracts, if it is such a lens.
    #[kernel]
    pub fn through_lens(&self) -> Vec3<F> {
        self.facet_tints(self.local.eye.z).0[1] * self.is_lens().then_real(self.energy.under_sheen)
    }
}

impl<'a, F: Real, const LAYERED: bool> LocalBsdf<'a, F, LAYERED> {
    #[kernel]
    fn new(bsdf: Bsdf<F>, lobes: LobeSet<F, LAYERED>, dfg_table: Buffer<'a, F>, incidence: Incidence<F>) -> Self {
        let to_eye = incidence.to_eye;
        let plain = Layers { f0: Vec3::all(DIELECTRIC_F0), specular: F::from(1.0), ..Layers::zeroed() };
        // The path measures its own way through a volume.
        let layers = if LAYERED { Layers { thickness: F::from(0.0), ..bsdf.layers } } else { plain };
        let normal = facing(bsdf.normal, to_eye);
        let axes = lobes.with(LobeFlags::ANISOTROPY, axes_about(normal), || {
            let across = normal.cross(bsdf.anisotropy_direction).normalized_or(normal.any_tangent());
            [across.cross(normal), across, normal]
        });
        let coat_axes = lobes.with(LobeFlags::COAT, axes, || axes_about(facing(bsdf.coat_normal, to_eye)));
        let no = Mask::from(false);
        let (is_solid, is_clear) = lobes.with(LobeFlags::TRANSMISSION, (no, no), || {
            let is_smooth = refraction_roughness(bsdf.base.roughness, layers.ior).less_eq(CLEAREST);
            lobes.with(LobeFlags::VOLUME, (no, is_smooth), || (!no, no))
        });
        let ior = lobes.with(LobeFlags::VOLUME, F::from(1.0), || {
            let ior = (layers.ior - 1.0).abs().less(LEAST_BEND).select(F::from(1.0 + LEAST_BEND), layers.ior);
            is_solid.select(incidence.is_behind.select(ior.inverse(), ior), F::from(1.0))
        });
        let bsdf = Bsdf { normal, layers, ..bsdf };
        Self { bsdf, lobes, dfg_table, axes, coat_axes, to_eye, eye: to_eye.transformed(axes), is_solid, is_clear, ior }
    }

    #[kernel]
    fn ggx(&self, smoothest: F) -> Ggx<F> {
        let roughness = self.bsdf.base.roughness.at_least(smoothest);
        let isotropic = Vec2::all(roughness.squared());
        let stretched = || anisotropic_alphas(roughness, self.bsdf.layers.anisotropy);
        Ggx { alphas: self.lobes.with(LobeFlags::ANISOTROPY, isotropic, stretched) }
    }

    #[kernel]
    fn coat_ggx(&self, smoothest: F) -> Ggx<F> {
        Ggx { alphas: Vec2::all(self.bsdf.layers.coat_roughness.at_least(smoothest).squared()) }
    }
}

/// Bends a shading normal towards the eye, if that lies under its horizon.
#[kernel]
fn facing<F: Real>(normal: Vec3<F>, to_eye: Vec3<F>) -> Vec3<F> {
    (normal + to_eye * (F::from(FLATTEST_VIEW) - normal.dot(to_eye)).at_least(0.0)).normalized_or(to_eye)
}
