//! A point that is being lit.

use lanes::prelude::*;

use super::Lighting;
use crate::bsdf::albedo::EnvironmentBrdf;
use crate::bsdf::stack::LobeAlbedos;
use crate::bsdf::{Bsdf, LobeFlags, LobeSet};
use crate::material::program::programmed_reflection;
use crate::material::record::Material;
use crate::material::{Materials, Surface};

/// A surface with its BSDF, in a frame's light.
pub(super) struct Receiver<'a, 'b, 'c, F: Real, const LAYERED: bool> {
    pub lighting: &'a Lighting<'b, F::Memory>,
    pub materials: &'a Materials<'c, F::Memory>,
    /// Read only for a layered material, to run its program.
    pub material: Material<Uniform<F>>,
    pub surface: Surface<F>,
    pub bsdf: Bsdf<F>,
    pub lobes: LobeSet<F, LAYERED>,
}

impl<F: Real, const LAYERED: bool> Receiver<'_, '_, '_, F, LAYERED> {
    #[kernel]
    pub fn albedos(&self) -> LobeAlbedos<F> {
        let dfg_table = self.lighting.records.dfg_table::<F>();
        self.bsdf.albedos(self.lobes, self.lighting.features.ibl.brdf, dfg_table, self.surface.hit.to_eye)
    }

    /// [`Bsdf::eval`], passed through the material's program if it has one.
    #[kernel]
    pub fn eval(&self, to_light: Vec3<F>) -> Vec3<F> {
        let standard =
            self.bsdf.eval(self.lobes, self.lighting.records.dfg_table::<F>(), self.surface.hit.to_eye, to_light);
        self.lobes.with(LobeFlags::PROGRAM, standard, || {
            programmed_reflection(self.materials, self.material, self.surface, to_light, standard)
        })
    }

    /// Whether it is a plain material under Karis' fit. That case follows game engines' formulas exactly, and bypasses
    /// [`LobeAlbedos`].
    #[kernel]
    pub fn is_plain_karis(&self) -> bool {
        !LAYERED && self.lighting.features.ibl.brdf == EnvironmentBrdf::Karis
    }
}
