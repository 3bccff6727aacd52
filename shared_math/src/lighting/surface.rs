//! Lighting a surface.
//!
//! Plain and layered materials run the same code. It is compiled once for each, and the layered one is out of line.

use lanes::prelude::*;

use super::backdrop::seen_through;
use super::direct::DirectLight;
use super::receiver::Receiver;
use super::{IndirectLight, Lighting, Radiance};
use crate::bsdf::transmission::over_nothing;
use crate::bsdf::{LobeFlags, LobeSet};
use crate::fog::fog_at;
use crate::lights::LightRange;
use crate::material::layers::{bsdf_at, lobes_of, material_of};
use crate::material::record::Material;
use crate::material::{Materials, Surface};

/// Lights a surface. `indirect` is called only if the frame has effects, and as late as possible.
/// `keep` picks the terms that the caller needs, so that no time goes to the others.
#[kernel]
pub fn light_surface<F: Real, V: Value<F>>(
    lighting: &Lighting<'_, F::Memory>,
    materials: &Materials<'_, F::Memory>,
    active: Mask<F>,
    surface: Surface<F>,
    lights: LightRange<Uniform<F>>,
    indirect: impl Fn() -> IndirectLight<F> + Copy,
    keep: impl Fn(Radiance<F>) -> V,
) -> V {
    let is_lit = active & !surface.unlit;
    let is_plain = is_lit & !surface.layered;
    let unlit = Radiance { emitted: surface.reflectance.base_color + surface.emissive, ..Radiance::zeroed() };
    let plain = when(is_plain, keep(unlit), || {
        let bsdf = surface.plain_bsdf();
        let (material, primitive) = (Material::zeroed(), Int::from(0));
        let receiver = Receiver { lighting, materials, material, primitive, surface, bsdf, lobes: LobeSet::plain() };
        keep(receiver.radiance(is_plain, lights, indirect))
    });
    surface.if_layered(materials, is_lit, plain, |row, lanes| {
        keep(light_layered(lighting, materials, lanes, row, surface, lights, indirect()))
    })
}

/// [`light_surface`] out of line and with every term, for rays, debug views and probes to share.
#[kernel(stage)]
pub fn radiance_of<F: Real>(
    lighting: &Lighting<'_, F::Memory>,
    materials: &Materials<'_, F::Memory>,
    active: Mask<F>,
    surface: Surface<F>,
    lights: LightRange<Uniform<F>>,
    indirect: IndirectLight<F>,
) -> Radiance<F> {
    light_surface(lighting, materials, active, surface, lights, || indirect, |radiance| radiance)
}

/// Lights a surface that lies on the primitive at `row`.
#[kernel(stage)]
fn light_layered<F: Real>(
    lighting: &Lighting<'_, F::Memory>,
    materials: &Materials<'_, F::Memory>,
    active: Mask<F>,
    row: Int<Uniform<F>>,
    surface: Surface<F>,
    lights: LightRange<Uniform<F>>,
    indirect: IndirectLight<F>,
) -> Radiance<F> {
    let material = material_of::<F>(materials, row);
    let bsdf = bsdf_at(materials, row, surface);
    let lobes = lobes_of(materials, material);
    Receiver { lighting, materials, material, primitive: row, surface, bsdf, lobes }
        .radiance(active, lights, || indirect)
}

impl<F: Real, const LAYERED: bool> Receiver<'_, '_, '_, F, LAYERED> {
    #[kernel]
    fn radiance(
        &self,
        active: Mask<F>,
        lights: LightRange<Uniform<F>>,
        indirect: impl Fn() -> IndirectLight<F>,
    ) -> Radiance<F> {
        let albedos = self.albedos();
        let ambient = self.ambient(active, albedos, indirect);
        let DirectLight { direct, sunlight } = self.direct(active, albedos, lights);
        let emitted = self.bsdf.emitted(self.lobes, self.surface.emissive, self.surface.hit.to_eye);
        let opaque = Radiance { direct, sunlight, ambient, emitted, ..Radiance::zeroed() };
        if !self.lighting.features.backdrop {
            return opaque;
        }
        self.lobes.with(LobeFlags::TRANSMISSION, opaque, || {
            let behind = self.behind();
            let white = F::splat(self.lighting.records.header::<F>().exposure.inverse());
            let clear = over_nothing(albedos.refracted * behind.w.complement(), white);
            Radiance { refracted: albedos.refracted * behind.xyz() + clear.xyz(), clearness: clear.w, ..opaque }
        })
    }

    /// The premultiplied colour that is seen through the surface.
    #[kernel]
    fn behind(&self) -> Vec4<F> {
        let position = self.surface.position;
        let seen = seen_through(self.lighting, self.lobes, &self.bsdf, position, self.surface.hit.to_eye);
        let Some(method) = self.lighting.features.fog else { return seen };
        // The backdrop already has the fog in front of this point, which is about to be added again.
        let fog = fog_at(&self.shadowing(), method, position);
        (seen - fog).map(|channel| channel.at_least(0.0)) * fog.w.complement().at_least(1e-3).inverse()
    }
}
