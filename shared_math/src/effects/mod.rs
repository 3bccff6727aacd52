//! Screen-space and traced effects: passes that work from the [G-buffer](crate::g_buffer) before the picture is shaded.
//!
//! Each writes a render target, from which shading [gathers](gather) a pixel on the fragment's own surface. Their noise
//! repeats every eight pixels, so a [blur] of that width removes it.

pub mod blur;
pub mod environment_shadows;
pub mod gather;
pub mod march;
pub mod ray_reflections;
pub mod reflection;
pub mod sky_rays;
pub mod ssao;
pub mod ssgi;
pub mod ssr;
mod traced_ray;

use lanes::prelude::*;
use strum::{EnumCount, IntoStaticStr, VariantArray};

use crate::g_buffer::Finish;
use crate::lighting::Lighting;
use crate::material::Materials;
use crate::records::Records;

/// A screen-space or traced effect. They run in this order, and a later reflection is composited over an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumCount, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum ScreenEffect {
    /// See [`environment_shadows`]. It has no table: `environment.shadows` turns it on.
    EnvironmentShadows,
    /// See [`ssao`].
    Ssao,
    /// See [`ssgi`].
    Ssgi,
    /// See [`ray_reflections`].
    RayReflections,
    /// See [`ssr`].
    Ssr,
}

/// Which term of [`IndirectLight`](crate::lighting::IndirectLight) an effect computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EffectTerm {
    /// Ambient occlusion: x is the unoccluded fraction of the environment.
    Occlusion,
    /// Diffuse light, and in w the occluded fraction of the environment.
    Shadows,
    /// Diffuse light.
    Bounce,
    /// Reflected light, premultiplied by w: the weight with which it replaces the specular IBL.
    Reflection,
}

impl EffectTerm {
    /// Whether it darkens the environment's light. Its debug view shows what is left of that.
    pub fn occludes(self) -> bool {
        matches!(self, Self::Occlusion | Self::Shadows)
    }
}

impl ScreenEffect {
    /// Its table in a scene file. Its debug view and its stages of `bench` and `probe` are named after that.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// What its result is.
    pub fn term(self) -> EffectTerm {
        match self {
            Self::EnvironmentShadows => EffectTerm::Shadows,
            Self::Ssao => EffectTerm::Occlusion,
            Self::Ssgi => EffectTerm::Bounce,
            Self::RayReflections | Self::Ssr => EffectTerm::Reflection,
        }
    }

    /// Whether it reads a lit picture of the opaque surfaces.
    pub fn reads_lit_picture(self) -> bool {
        matches!(self, Self::Ssgi | Self::Ssr)
    }

    /// Whether it casts rays into the scene. The others read render targets alone.
    #[inline(always)]
    pub fn is_traced(self) -> bool {
        matches!(self, Self::EnvironmentShadows | Self::RayReflections)
    }

    /// One pixel of its result. Its settings are the record at `row`.
    #[kernel]
    pub fn run<F: Real>(
        self,
        lighting: &Lighting<'_, F::Memory>,
        materials: &Materials<'_, F::Memory>,
        row: Int<Uniform<F>>,
        pixel: [Int<F>; 2],
    ) -> Vec4<F> {
        match self {
            Self::EnvironmentShadows => {
                out_of_line(|| environment_shadows::environment_shadows(lighting, materials, row, pixel))
            }
            Self::RayReflections => out_of_line(|| ray_reflections::through_bvh(lighting, materials, row, pixel)),
            Self::Ssao | Self::Ssgi | Self::Ssr => self.run_on_screen(&materials.records, row, pixel),
        }
    }

    /// Likewise, for one that is not [traced](Self::is_traced).
    #[kernel]
    pub fn run_on_screen<F: Real>(
        self,
        records: &Records<'_, F::Memory>,
        row: Int<Uniform<F>>,
        pixel: [Int<F>; 2],
    ) -> Vec4<F> {
        match self {
            Self::Ssao => out_of_line(|| ssao::ssao(records, row, pixel)),
            Self::Ssgi => out_of_line(|| ssgi::ssgi(records, row, pixel)),
            Self::Ssr => out_of_line(|| ssr::ssr(records, row, pixel)),
            Self::EnvironmentShadows | Self::RayReflections => unreachable!("it needs the scene"),
        }
    }
}

/// What shading can gather: each effect's result for the base, in their order, and the reflections of a clear coat.
pub const RESULTS: [(ScreenEffect, Finish); ScreenEffect::COUNT + 2] = [
    (ScreenEffect::EnvironmentShadows, Finish::Base),
    (ScreenEffect::Ssao, Finish::Base),
    (ScreenEffect::Ssgi, Finish::Base),
    (ScreenEffect::RayReflections, Finish::Base),
    (ScreenEffect::Ssr, Finish::Base),
    (ScreenEffect::RayReflections, Finish::Coat),
    (ScreenEffect::Ssr, Finish::Coat),
];

/// For each of the [`RESULTS`], whether it has been drawn.
pub type EffectSet = [bool; RESULTS.len()];
