//! Users' own effects and material programs.

mod material_code;
mod method;
mod program;
mod registry;

pub use material_code::{Caller, MaterialCode, MaterialShader};
pub use method::{Hook, Method};
pub use program::{EFFECT_TEXTURES, Program, ProgramKind};
pub use registry::{MOST_MATERIAL_PROGRAMS, Registry, RegistryError};

use lanes::prelude::*;

use crate::bsdf::metallic_roughness::Lobes;
use crate::render_target::Hdr;

/// A kernel that reads the HDR picture and gives each pixel a new value. Write `run` or `run_pass`, and mark it with
/// `#[kernel]`.
pub trait Effect: 'static {
    /// A struct that derives [`Value`], whose fields are the effect's keys in a scene file; or `()`. A field is an `F`,
    /// an [`Int`], a [`Mask`] or a vector.
    type Parameters<F: Real>: Value<F>;

    /// The values of the parameters that a scene leaves out.
    fn defaults() -> Self::Parameters<f32>;

    /// The premultiplied linear colour of the pixel (`x`, `y`), before exposure.
    #[kernel]
    fn run<F: Real>(_parameters: Self::Parameters<F>, picture: &Hdr<'_, F>, x: Int<F>, y: Int<F>) -> Vec4<F> {
        picture.at(x, y)
    }

    /// How many passes it has.
    const PASSES: usize = 1;

    /// Like [`run`](Self::run), for an effect that has several passes or reads more than colour. `pass` counts from 0.
    #[kernel]
    fn run_pass<F: Real>(
        parameters: Self::Parameters<F>,
        _pass: usize,
        inputs: &EffectInputs<'_, F>,
        x: Int<F>,
        y: Int<F>,
    ) -> Vec4<F> {
        Self::run(parameters, &inputs.picture, x, y)
    }
}

/// What a pass of an [`Effect`] can read.
#[non_exhaustive]
pub struct EffectInputs<'a, F: Real> {
    /// What the last pass gave.
    pub picture: Hdr<'a, F>,
    /// The picture as it was before the effect's first pass.
    pub original: Hdr<'a, F>,
    /// The opaque surface's normal in the world, and in `w` its depth along the view axis. All are 0 for the background.
    pub geometry: Hdr<'a, F>,
}

/// A change to how a material is shaded. Write any of its methods, and mark them with `#[kernel]`.
pub trait MaterialProgram: 'static {
    /// Like [`Effect::Parameters`]. A scene gives them in `material.parameters`.
    type Parameters<F: Real>: Value<F>;

    /// The values of the parameters that a scene leaves out.
    fn defaults() -> Self::Parameters<f32>;

    /// Moves a vertex, once it has been morphed and skinned.
    #[kernel]
    fn displace<F: Real>(_parameters: Self::Parameters<F>, vertex: MeshVertex<F>) -> MeshVertex<F> {
        vertex
    }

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

    /// The environment's light that is reflected to the eye. `arriving` is what reaches each lobe, and `standard` is
    /// Diptych's own answer.
    #[kernel]
    fn environment<F: Real>(
        _parameters: Self::Parameters<F>,
        _point: SurfacePoint<F>,
        _arriving: Lobes<F>,
        standard: Lobes<F>,
    ) -> Lobes<F> {
        standard
    }
}

/// A vertex, in its mesh's space.
#[derive(Clone, Copy, Value)]
#[non_exhaustive]
pub struct MeshVertex<F: Real> {
    /// Where it is.
    pub position: Vec3<F>,
    /// Its normal, which is not recomputed when it moves.
    pub normal: Vec3<F>,
    /// The first texture coordinates.
    pub uv: Vec2<F>,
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
