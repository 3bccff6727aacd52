//! Following a shadow ray through holes, blended surfaces and glass.

use lanes::prelude::*;

use crate::bsdf::LobeFlags;
use crate::bsdf::transmission::transmittance;
use crate::bsdf::volume::{Boundary, Volume};
use crate::geometry::bvh::{FAR, Ray, RayFilter, RayFlags, RayHit, Tlas, closest_hit};
use crate::material::Materials;
use crate::material::ray::{SurfaceHit, surface_at};
use crate::records::NO_TRIANGLE;

/// A light counts as nearer by this share, so that neither its own mesh nor a ceiling in its plane hides it.
pub const SHORT_BY: f32 = 1e-4;

/// A straight ray to a light.
#[derive(Clone, Copy, Value)]
pub struct ShadowRay<F: Real> {
    /// It reaches to [`FAR`] for a light that has no position.
    pub ray: Ray<F>,
    /// See [`RayFilter::sees`].
    pub sees: Flags<F, RayFlags>,
    /// The volume in which it starts.
    pub volume: Volume<F>,
    /// The point of an emissive mesh at which it ends, or [`NO_TRIANGLE`].
    pub target: RayHit<F>,
}

/// What a shadow ray finds on a surface, where that covers it.
#[derive(Clone, Copy, Value)]
pub struct Crossed<F: Real> {
    /// The radiance that it emits.
    pub emitted: Vec3<F>,
    /// The share of the light from behind that comes straight through.
    pub passing: Vec3<F>,
    /// See [`Boundary`].
    pub boundary: Boundary<F>,
}

#[derive(Clone, Copy, Value)]
struct Progress<F: Real> {
    /// The last hit that the ray has passed.
    start: F,
    passed: Int<F>,
    left: Vec3<F>,
    volume: Volume<F>,
    is_over: Mask<F>,
}

impl<F: Real> ShadowRay<F> {
    /// The ray through air to a light at `position`, or if it `is_distant` to one in `direction`.
    #[kernel]
    pub fn new(
        origin: Vec3<F>,
        position: Vec3<F>,
        direction: Vec3<F>,
        is_distant: Mask<F>,
        sees: Flags<F, RayFlags>,
    ) -> Self {
        let offset = position - origin;
        let (direction, length) = is_distant.select(
            (direction, F::from(FAR)),
            (offset.normalized_or(direction), offset.dot(offset).sqrt() * (1.0 - SHORT_BY)),
        );
        let target = RayHit { id: NO_TRIANGLE.into(), ..RayHit::zeroed() };
        Self {
            ray: Ray { origin, direction, span: vec2(F::from(0.0), length) },
            sees,
            volume: Volume::zeroed(),
            target,
        }
    }

    /// The share of the light that arrives, times the radiance of any target. Without `cross`, every hit blocks it.
    #[kernel]
    pub fn follow(
        self,
        materials: &Materials<'_, F::Memory>,
        tlas: Tlas<Uniform<F>>,
        active: Mask<F>,
        cross: Option<impl Fn(Mask<F>, SurfaceHit<F>) -> Crossed<F>>,
    ) -> Vec3<F> {
        let end = self.ray.span.y;
        let absorbed = |left: Vec3<F>, volume: Volume<F>, distance: F| match materials
            .features
            .lobes
            .contains(LobeFlags::VOLUME)
        {
            true => left * transmittance(volume.absorption, distance),
            false => left,
        };
        let last = repeat_while(
            Progress { left: Vec3::all(1.0), volume: self.volume, ..Progress::zeroed() },
            |state| active & !state.is_over,
            |state, active| {
                let ray = Ray { span: vec2(state.start, end), ..self.ray };
                let filter = RayFilter {
                    sees: self.sees,
                    both_sides: true.into(),
                    below_id: state.passed,
                    is_shadow: true.into(),
                };
                let hit = closest_hit(&materials.geometry, tlas, active, ray, filter);
                let has_arrived = hit.id.equals(NO_TRIANGLE);
                // A volume that a ray never leaves is not closed, and nothing says where it ends.
                let left = absorbed(state.left, state.volume, end.less(FAR).then_real(end - state.start));
                let ended = Progress { left: has_arrived.select(left, Vec3::all(0.0)), is_over: true.into(), ..state };
                let Some(cross) = &cross else { return ended };
                let hit = has_arrived.select(RayHit { distance: end, ..self.target }, hit);
                let meets = active & hit.id.greater(NO_TRIANGLE) & hit.distance.greater_eq(0.0);
                when(meets, ended, || {
                    let seen = surface_at(materials, meets, hit, ray.direction, F::from(0.0));
                    let Crossed { emitted, passing, boundary } = cross(meets, seen);
                    let [emitted, passing] = with_coverage(seen, [emitted, passing]);
                    let around = boundary.around(state.volume);
                    let left =
                        absorbed(state.left, around, hit.distance - state.start) * has_arrived.select(emitted, passing);
                    let volume = boundary.after(around, true.into());
                    let is_over = has_arrived | left.greatest().less_eq(0.0);
                    Progress { start: hit.distance, passed: hit.id, left, volume, is_over }
                })
            },
        );
        last.left
    }
}

/// Applies a surface's alpha to what it emits and what it passes. A side that its material lacks emits nothing.
#[kernel]
pub fn with_coverage<F: Real>(seen: SurfaceHit<F>, [emitted, clear]: [Vec3<F>; 2]) -> [Vec3<F>; 2] {
    let alpha = seen.surface.alpha;
    [emitted * (!seen.is_turned).then_real(alpha), Vec3::all(1.0).mix(clear, alpha)]
}
