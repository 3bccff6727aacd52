//! Choosing one light for a vertex, by about how much each gives it, and a direction towards that light.
//!
//! The candidates are the scene's lights, then the groups of emissive meshes, and last the environment.

use lanes::color::luminance;
use lanes::prelude::*;

use super::emitters::LightPoint;
use super::interaction::Vertex;
use super::{FAR, Term, Tracer};
use crate::geometry::bvh::RayHit;
use crate::ibl::sky_radiance;
use crate::lights::punctual::{Light, incident_light};
use crate::records::NO_TRIANGLE;
use crate::sampling::rescaled;

/// A direction towards a light.
#[derive(Clone, Copy, Value)]
pub struct LightSample<F: Real> {
    pub direction: Vec3<F>,
    /// [`FAR`] for the sun and the environment, which have no position.
    pub distance: F,
    pub position: Vec3<F>,
    /// Irradiance for a punctual light. It is 1 for a mesh, whose material the shadow ray evaluates at `target`.
    pub radiance: Vec3<F>,
    pub target: RayHit<F>,
    /// Per solid angle, or for a punctual light its probability. It is 0 if there is no light.
    pub density: F,
    pub is_punctual: Mask<F>,
    /// Its [`Term`].
    pub term: Int<F>,
    /// One over the sum of all importances.
    pub importance_scale: F,
}

impl<F: Real> LightSample<F> {
    #[kernel]
    fn distant(direction: Vec3<F>, radiance: Vec3<F>, density: F, term: Term) -> Self {
        let target = RayHit { id: NO_TRIANGLE.into(), ..RayHit::zeroed() };
        Self {
            direction,
            distance: F::from(FAR),
            radiance,
            target,
            density,
            term: Int::from(term as i32),
            ..Self::zeroed()
        }
    }

    #[kernel]
    fn at(point: LightPoint<F>, from: Vec3<F>, radiance: Vec3<F>, term: Term) -> Self {
        let offset = point.position - from;
        let direction = offset.normalized_or(point.normal);
        let distant = Self::distant(direction, radiance, point.density_from(from), term);
        Self { position: point.position, distance: offset.dot(offset).sqrt(), ..distant }
    }
}

/// The candidate in whose share of the importance a random number falls.
#[derive(Clone, Copy, Value)]
struct Choice<F: Real> {
    index: Int<F>,
    start: F,
    importance: F,
}

impl<F: Real> Tracer<'_, '_, F> {
    #[kernel(stage)]
    pub(super) fn sample_light(&self, active: Mask<F>, vertex: Vertex<F>, random: Vec2<F>) -> LightSample<F> {
        let count = self.bindings.lighting.lights.all::<F>().count + self.settings().mesh_lights.count + 1;
        let total = repeat(count, F::from(0.0), |index, sum| sum + self.importance(index, vertex));
        let wanted = random.x * total;
        let (_, choice) = repeat(count, (F::from(0.0), Choice::zeroed()), |index, (start, choice)| {
            let importance = self.importance(index, vertex);
            let is_reached = importance.greater(0.0) & start.less_eq(wanted);
            (start + importance, is_reached.select(Choice { index: Int::splat(index), start, importance }, choice))
        });
        let random = vec2(rescaled(wanted, choice.start, choice.importance), random.y);
        let none = LightSample::distant([0.0, 1.0, 0.0].into(), Vec3::all(0.0), F::from(0.0), Term::Lights);
        let sample = for_each_distinct(active & total.greater(0.0), choice.index, none, |index, _| {
            self.sample_candidate(index, vertex.position, random)
        });
        let importance_scale = total.at_least(1e-30).inverse();
        LightSample { density: sample.density * (choice.importance * importance_scale), importance_scale, ..sample }
    }

    /// Only a punctual light's depends on more than the position, since a ray that hits any other must find it again.
    #[kernel]
    fn importance(&self, index: Int<Uniform<F>>, vertex: Vertex<F>) -> F {
        let Vertex { position, lit_side, .. } = vertex;
        let of_punctual = |light: Light<Uniform<F>>| {
            let incident = incident_light(light, position);
            // A shading normal may yet be bent towards the eye.
            let facing = (lit_side.dot(incident.to_light) + 0.25 + lit_side.dot(lit_side).complement()).saturate();
            F::splat(luminance(light.intensity)) * incident.falloff * facing
        };
        let importance = self.by_kind(
            index,
            of_punctual,
            |light| self.area_light(light, position).importance,
            |group| self.mesh_group(group).importance(position),
            || F::splat(self.settings().sky.importance),
        );
        importance.within(0.0, 1e30)
    }

    #[kernel]
    fn sample_candidate(&self, index: Int<Uniform<F>>, position: Vec3<F>, random: Vec2<F>) -> LightSample<F> {
        let of_punctual = |light: Light<Uniform<F>>| {
            let incident = incident_light(light, position);
            let irradiance = Vec3::splat(light.intensity) * incident.falloff;
            let distant = LightSample::distant(incident.to_light, irradiance, F::from(1.0), Term::Lights);
            let offset = Vec3::splat(light.position) - position;
            let distance = when_uniform(!light.directional, F::from(FAR), || offset.dot(offset).sqrt());
            LightSample { is_punctual: true.into(), position: Vec3::splat(light.position), distance, ..distant }
        };
        let of_area = |light| {
            let light = self.area_light(light, position);
            LightSample::at(light.sample(random), position, light.radiance, Term::Lights)
        };
        let of_mesh = |group| {
            let (point, target) = self.sample_mesh(self.mesh_group(group), random);
            LightSample { target, ..LightSample::at(point, position, Vec3::all(1.0), Term::Bounce) }
        };
        self.by_kind(index, of_punctual, of_area, of_mesh, || {
            if !self.bindings.features.lighting.ibl.map {
                return LightSample::zeroed();
            }
            let (direction, density) = self.sample_sky(random);
            LightSample::distant(direction, sky_radiance(&self.bindings.records, direction), density, Term::Environment)
        })
    }

    /// Calls the one function that suits a candidate. Those for kinds that the frame lacks are left out of a GPU shader.
    #[kernel]
    fn by_kind<V: Value<F>>(
        &self,
        index: Int<Uniform<F>>,
        punctual: impl FnOnce(Light<Uniform<F>>) -> V,
        area: impl FnOnce(Light<Uniform<F>>) -> V,
        mesh: impl FnOnce(Int<Uniform<F>>) -> V,
        sky: impl FnOnce() -> V,
    ) -> V {
        let lights = &self.bindings.lighting.lights;
        let group = index - lights.all::<F>().count;
        either(
            group.less(0),
            || {
                let light = lights.get::<F>(index);
                if lights.features.area_lights {
                    either(light.area, || area(light), || punctual(light))
                } else {
                    punctual(light)
                }
            },
            || match lights.features.mesh_lights {
                true => either(group.less(self.settings().mesh_lights.count), || mesh(group), sky),
                false => sky(),
            },
        )
    }
}
