//! A point that is being lit.

use lanes::prelude::*;

use super::Lighting;
use crate::bsdf::albedo::EnvironmentBrdf;
use crate::bsdf::metallic_roughness::Lobes;
use crate::bsdf::stack::LobeAlbedos;
use crate::bsdf::{Bsdf, LobeFlags, LobeSet};
use crate::material::program::Programmed;
use crate::material::record::Material;
use crate::material::surface::{material_at_hit, next_hit};
use crate::material::{Materials, Surface};
use crate::shadowing::Shadowing;

/// A surface with its BSDF, in a frame's light.
pub(super) struct Receiver<'a, 'b, 'c, F: Real, const LAYERED: bool> {
    pub lighting: &'a Lighting<'b, F::Memory>,
    pub materials: &'a Materials<'c, F::Memory>,
    /// These are read only for a layered material, to run its own code.
    pub material: Material<Uniform<F>>,
    pub primitive: Int<Uniform<F>>,
    pub surface: Surface<F>,
    pub bsdf: Bsdf<F>,
    pub lobes: LobeSet<F, LAYERED>,
}

impl<'a, 'b, 'c, F: Real, const LAYERED: bool> Receiver<'a, 'b, 'c, F, LAYERED> {
    #[kernel]
    pub fn shadowing(&self) -> Shadowing<'a, 'b, 'c, F::Memory> {
        Shadowing { lights: &self.lighting.lights, materials: self.materials }
    }

    #[kernel]
    pub fn albedos(&self) -> LobeAlbedos<F> {
        let dfg_table = self.lighting.records.dfg_table::<F>();
        self.bsdf.albedos(self.lobes, self.lighting.features.ibl.brdf, dfg_table, self.surface.hit.to_eye)
    }

    /// [`Bsdf::eval`], passed through the material's program if it has one.
    #[kernel]
    pub fn eval(&self, active: Mask<F>, to_light: Vec3<F>) -> Vec3<F> {
        let standard =
            self.bsdf.eval(self.lobes, self.lighting.records.dfg_table::<F>(), self.surface.hit.to_eye, to_light);
        self.lobes.with(LobeFlags::PROGRAM, standard, || {
            self.programmed(active).light(to_light, standard, |axis| self.next_surface(active, axis))
        })
    }

    /// Passes what it reflects of the environment through the material's program, if it has one.
    #[kernel]
    pub fn programmed_environment(&self, active: Mask<F>, arriving: Lobes<F>, standard: Lobes<F>) -> Lobes<F> {
        self.lobes.with(LobeFlags::PROGRAM, standard, || {
            self.programmed(active).environment(arriving, standard, |axis| self.next_surface(active, axis))
        })
    }

    #[kernel]
    fn programmed(&self, active: Mask<F>) -> Programmed<'a, 'c, F> {
        Programmed { materials: self.materials, material: self.material, active, surface: self.surface }
    }

    #[kernel]
    fn next_surface(&self, active: Mask<F>, axis: usize) -> Surface<F> {
        material_at_hit(self.materials, active, next_hit(self.materials, self.primitive, self.surface.hit, &axis))
    }

    /// Whether it is a plain material under Karis' fit. That case follows game engines' formulas exactly, and bypasses
    /// [`LobeAlbedos`].
    #[kernel]
    pub fn is_plain_karis(&self) -> bool {
        !LAYERED && self.lighting.features.ibl.brdf == EnvironmentBrdf::Karis
    }
}
