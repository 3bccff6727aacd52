//! Shadow rays, which pass holes, blended surfaces, clear glass and fog.
//!
//! No path can find a punctual light through smooth solid glass, so their rays go straight through that too. For a pane in
//! the sun that is exact; a lens passes the right amount of light, but does not focus it.

use lanes::prelude::*;

use super::interaction::Volume;
use super::light_choice::LightSample;
use super::surface::{Crossed, Crossing};
use super::{FAR, SHORT_BY, Tracer};
use crate::bsdf::LobeFlags;
use crate::bsdf::transmission::transmittance;
use crate::geometry::bvh::{Ray, RayFilter, RayFlags, RayHit, closest_hit};
use crate::records::NO_TRIANGLE;

#[derive(Clone, Copy, Value)]
struct ShadowRay<F: Real> {
    /// The last hit that it has passed.
    start: F,
    passed: Int<F>,
    transmittance: Vec3<F>,
    volume: Volume<F>,
    is_over: Mask<F>,
}

impl<F: Real> Tracer<'_, '_, F> {
    /// The share of a light sample that arrives at a point in `volume`. For an emissive mesh it is times that mesh's
    /// radiance.
    #[kernel(stage)]
    pub(super) fn shadow(
        &self,
        active: Mask<F>,
        origin: Vec3<F>,
        volume: Volume<F>,
        light: LightSample<F>,
        random: Vec2<F>,
    ) -> Vec3<F> {
        let features = self.bindings.features;
        let materials = features.materials;
        let needs_materials = materials.masked
            || materials.blended
            || materials.lobes.contains(LobeFlags::TRANSMISSION)
            || features.lighting.lights.mesh_lights;
        let whole = ray_to(origin, light);
        let sees = light.is_punctual.select(Flags::from(RayFlags::SHADOW), RayFlags::INDIRECT.into());
        let through_fog = if features.lighting.fog.is_some() { self.fog_transmittance(whole) } else { F::from(1.0) };
        let first = ShadowRay { transmittance: Vec3::all(through_fog), volume, ..ShadowRay::zeroed() };
        let last = repeat_while(
            first,
            |state| active & !state.is_over,
            |state, active| {
                let ray = Ray { span: vec2(state.start, whole.span.y), ..whole };
                let filter =
                    RayFilter { sees, both_sides: true.into(), below_id: state.passed, is_shadow: true.into() };
                let hit = closest_hit(&self.bindings.geometry, self.settings().tlas, active, ray, filter);
                let has_arrived = hit.id.equals(NO_TRIANGLE);
                // A volume that a ray leaves without crossing a face is not closed, and nothing says where it ends.
                let rest = light.distance.less(FAR).then_real(light.distance - state.start);
                let left = match materials.lobes.contains(LobeFlags::VOLUME) {
                    true => state.transmittance * transmittance(state.volume.absorption, rest),
                    false => state.transmittance,
                };
                let ended = ShadowRay {
                    transmittance: has_arrived.select(left, Vec3::all(0.0)),
                    is_over: true.into(),
                    ..state
                };
                if !needs_materials {
                    return ended;
                }
                let hit = has_arrived.select(RayHit { distance: light.distance, ..light.target }, hit);
                let meets = active & hit.id.greater(NO_TRIANGLE) & hit.distance.greater_eq(0.0);
                when(meets, ended, || {
                    let crossing = Crossing { is_punctual: light.is_punctual, random };
                    let Crossed { emitted, passing, boundary } =
                        self.cross(meets, self.surface_at(meets, ray, hit), crossing);
                    let around = boundary.around(state.volume);
                    let left = state.transmittance
                        * transmittance(around.absorption, hit.distance - state.start)
                        * has_arrived.select(emitted, passing);
                    ShadowRay {
                        start: hit.distance,
                        passed: hit.id,
                        transmittance: left,
                        volume: boundary.after(around, true.into()),
                        is_over: has_arrived | left.greatest().less_eq(0.0),
                    }
                })
            },
        );
        last.transmittance
    }
}

/// It aims at the light's own point, since its origin is lifted off the surface.
#[kernel]
fn ray_to<F: Real>(origin: Vec3<F>, light: LightSample<F>) -> Ray<F> {
    let offset = light.position - origin;
    let (direction, length) = light.distance.less(FAR).select(
        (offset.normalized_or(light.direction), offset.dot(offset).sqrt() * (1.0 - SHORT_BY)),
        (light.direction, F::from(FAR)),
    );
    Ray { origin, direction, span: vec2(F::from(0.0), length) }
}
