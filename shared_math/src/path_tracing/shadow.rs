//! The path tracer's shadow rays, which pass holes, blended surfaces, clear glass and fog.
//!
//! No path can find a punctual light through smooth solid glass, so their rays go straight through that too. For a pane in
//! the sun that is exact; a lens passes the right amount of light, but does not focus it.

use lanes::prelude::*;

use super::light_choice::LightSample;
use super::surface::glow;
use super::{FAR, Tracer};
use crate::bsdf::LobeFlags;
use crate::bsdf::volume::{Boundary, Volume};
use crate::geometry::bvh::RayFlags;
use crate::material::ray::SurfaceHit;
use crate::shadowing::ray::{Crossed, ShadowRay};

impl<F: Real> Tracer<'_, '_, F> {
    /// The share of a light sample that arrives at a point in `volume`. For an emissive mesh it is times that mesh's
    /// radiance. `random` is for [`Incidence`](crate::bsdf::scattering::Incidence).
    #[kernel(stage)]
    pub(super) fn shadow(
        &self,
        active: Mask<F>,
        origin: Vec3<F>,
        volume: Volume<F>,
        light: LightSample<F>,
        random: Vec2<F>,
    ) -> Vec3<F> {
        let materials = &self.bindings.materials;
        let features = self.bindings.features;
        let needs_materials = materials.features.masked
            || materials.features.blended
            || materials.features.lobes.contains(LobeFlags::TRANSMISSION)
            || features.lighting.lights.mesh_lights;
        let sees = light.is_punctual.select(Flags::from(RayFlags::SHADOW), RayFlags::INDIRECT.into());
        let aimed = ShadowRay::new(origin, light.position, light.direction, light.distance.greater_eq(FAR), sees);
        let cross = |meets, seen: SurfaceHit<F>| {
            let plain = Crossed { emitted: glow(seen.surface), ..Crossed::zeroed() };
            seen.surface
                .if_layered(materials, meets, plain, |row, _| self.cross_layered(row, seen, light.is_punctual, random))
        };
        let ray = ShadowRay { volume, target: light.target, ..aimed };
        let left = ray.follow(materials, self.settings().tlas, active, needs_materials.then_some(cross));
        if features.lighting.fog.is_some() { left * self.fog_transmittance(aimed.ray) } else { left }
    }

    #[kernel(stage)]
    fn cross_layered(
        &self,
        row: Int<Uniform<F>>,
        seen: SurfaceHit<F>,
        is_punctual: Mask<F>,
        random: Vec2<F>,
    ) -> Crossed<F> {
        let (bsdf, lobes) = seen.layers(&self.bindings.materials, row);
        let passing = lobes.with(LobeFlags::TRANSMISSION, Vec3::all(0.0), || {
            // The ray is not bent, so it meets both faces of a lens at the angle that it has in the air.
            let scattering = self.scattering(bsdf, lobes, SurfaceHit { is_behind: false.into(), ..seen }, random);
            scattering.clear() + scattering.through_lens() * is_punctual.then_real(1.0)
        });
        let emitted = bsdf.emitted(lobes, seen.surface.emissive, seen.surface.hit.to_eye);
        Crossed { emitted, passing, boundary: Boundary::of(bsdf.layers, lobes, seen.is_behind) }
    }
}
