//! Handing a surface to its material's own program.

use lanes::number::Memory;
use lanes::prelude::*;

use super::record::Material;
use super::{Materials, Surface};
use crate::bsdf::metallic_roughness::Reflectance;
use crate::custom::{Program, ProgramKind, SurfacePoint};
use crate::records::Records;

impl<M: Memory> Materials<'_, M> {
    /// Whether any material has a program.
    pub(super) fn has_programs(&self) -> bool {
        self.programs.iter().any(|program| program.kind == ProgramKind::Material)
    }
}

/// Returns `call(program)` if the material has a program, and `standard` otherwise.
#[kernel]
fn with_program<F: Real, V: Value<F>>(
    materials: &Materials<'_, F::Memory>,
    material: Material<Uniform<F>>,
    standard: V,
    call: impl Fn(&Program) -> V,
) -> V {
    let mut result = standard;
    for (index, program) in materials.programs.iter().enumerate() {
        if program.kind == ProgramKind::Material {
            result = when_uniform(material.program.equals(index as i32 + 1), result, || call(program));
        }
    }
    result
}

#[kernel]
fn point_of<F: Real>(records: &Records<'_, F::Memory>, surface: Surface<F>) -> SurfacePoint<F> {
    let Surface { position, uv, normal, alpha, occlusion, emissive, .. } = surface;
    let Reflectance { base_color, metallic, roughness } = surface.reflectance;
    let position = position + Vec3::splat(records.camera::<F>().position);
    let to_eye = surface.hit.to_eye;
    SurfacePoint { position, to_eye, uv, normal, base_color, alpha, metallic, roughness, occlusion, emissive }
}

/// Runs the material's program on a surface, and clamps the result to valid ranges.
#[kernel]
pub fn programmed_surface<F: Real>(
    materials: &Materials<'_, F::Memory>,
    material: Material<Uniform<F>>,
    surface: Surface<F>,
) -> Surface<F> {
    with_program(materials, material, surface, |program| {
        let point =
            program.surface(materials.records.buffer, material.parameters, point_of(&materials.records, surface));
        Surface {
            normal: point.normal.normalized_or(surface.normal),
            reflectance: Reflectance {
                base_color: point.base_color.map(|channel| channel.at_least(0.0)),
                metallic: point.metallic.saturate(),
                roughness: point.roughness.saturate(),
            },
            alpha: point.alpha.saturate(),
            occlusion: point.occlusion.saturate(),
            emissive: point.emissive.map(|channel| channel.at_least(0.0)),
            ..surface
        }
    })
}

/// Passes `standard`, the BRDF times the cosine, through the material's program.
#[kernel]
pub fn programmed_reflection<F: Real>(
    materials: &Materials<'_, F::Memory>,
    material: Material<Uniform<F>>,
    surface: Surface<F>,
    to_light: Vec3<F>,
    standard: Vec3<F>,
) -> Vec3<F> {
    with_program(materials, material, standard, |program| {
        let reflected = program.reflect(
            materials.records.buffer,
            material.parameters,
            point_of(&materials.records, surface),
            [to_light, standard],
        );
        reflected.map(|channel| channel.at_least(0.0))
    })
}
