//! Users' own effects and material programs.

mod program;
mod registry;

pub use program::{Program, ProgramKind};
pub use registry::{MOST_MATERIAL_PROGRAMS, Registry, RegistryError};

use crate::render_target::Hdr;
use lanes::prelude::*;

/// A kernel that reads the HDR picture and gives each pixel a new value. Mark `run` with `#[kernel]`.
pub trait Effect: 'static {
    /// A struct that derives [`Value`], whose fields are the effect's keys in a scene file; or `()`. A field is an `F`,
    /// an [`Int`], a [`Mask`] or a vector.
    type Parameters<F: Real>: Value<F>;

    /// The values of the parameters that a scene leaves out.
    fn defaults() -> Self::Parameters<f32>;

    /// The premultiplied linear colour of the pixel (`x`, `y`), before exposure.
    fn run<F: Real>(parameters: Self::Parameters<F>, picture: &Hdr<'_, F>, x: Int<F>, y: Int<F>) -> Vec4<F>;
}

/// A change to how a material is shaded. Write either method or both, and mark them with `#[kernel]`.
pub trait MaterialProgram: 'static {
    /// Like [`Effect::Parameters`]. A scene gives them in `material.parameters`.
    type Parameters<F: Real>: Value<F>;

    /// The values of the parameters that a scene leaves out.
    fn defaults() -> Self::Parameters<f32>;

    /// Alters what the material's factors and textures give. Changes to `position`, `to_eye` and `uv` are ignored.
    #[kernel]
    fn surface<F: Real>(_parameters: Self::Parameters<F>, point: SurfacePoint<F>) -> SurfacePoint<F> {
        point
    }

    /// The BRDF times the cosine, for one punctual light. `standard` is Diptych's own answer.
    #[kernel]
    fn reflect<F: Real>(
        _parameters: Self::Parameters<F>,
        _point: SurfacePoint<F>,
        _to_light: Vec3<F>,
        standard: Vec3<F>,
    ) -> Vec3<F> {
        standard
    }
}

/// A point of a surface, as a [`MaterialProgram`] sees it.
#[derive(Clone, Copy, Value)]
#[non_exhaustive]
pub struct SurfacePoint<F: Real> {
    /// In the world.
    pub position: Vec3<F>,
    /// The unit vector to the camera, or in a traced reflection to the mirror.
    pub to_eye: Vec3<F>,
    /// The first texture coordinates.
    pub uv: Vec2<F>,
    /// The unit normal for shading.
    pub normal: Vec3<F>,
    /// Linear.
    pub base_color: Vec3<F>,
    /// Coverage, if the material is blended or masked.
    pub alpha: F,
    /// 0 for a dielectric, 1 for a metal.
    pub metallic: F,
    /// Perceptual roughness.
    pub roughness: F,
    /// Ambient occlusion: the fraction of the environment's light that reaches it.
    pub occlusion: F,
    /// Emitted radiance.
    pub emissive: Vec3<F>,
}
