//! Lights that have an area: rectangles and emissive meshes. Both are sampled uniformly over it.

use lanes::color::luminance;
use lanes::prelude::*;

use super::{Path, Tracer};
use crate::bsdf::transmission::transmittance;
use crate::geometry::bvh::RayHit;
use crate::geometry::hit::position;
use crate::lights::ltc::Rectangle;
use crate::lights::punctual::Light;
use crate::material::ray::SurfaceHit;
use crate::sampling::{Cdf, in_triangle};
use crate::shadowing::ray::SHORT_BY;

/// The emissive meshes, in groups that each count as one light.
#[derive(Clone, Copy, Value)]
pub struct MeshLights<F: Real> {
    /// A [`DrawEmission`] for each draw, and then what the groups refer to.
    pub table: BufferHandle<F>,
    /// The row of the first [`MeshGroup`] among the records.
    pub groups: Int<F>,
    /// How many follow each other there.
    pub count: Int<F>,
}

/// Some emissive triangles.
#[derive(Clone, Copy, Value)]
pub struct MeshGroup<F: Real> {
    /// Of a sphere around them.
    pub centre: Vec3<F>,
    /// Likewise.
    pub radius_squared: F,
    /// The sum of their areas times their luminances.
    pub power: F,
    /// The row of the table at which their [`Cdf`] starts.
    pub cdf: Int<F>,
    /// Likewise their [`EmissiveTriangle`]s.
    pub triangles: Int<F>,
    /// How many there are.
    pub count: Int<F>,
}

/// A triangle of a [`MeshGroup`].
#[derive(Clone, Copy, Value)]
pub struct EmissiveTriangle<F: Real> {
    /// Relative to the camera.
    pub corners: [Vec3<F>; 3],
    /// Its id.
    pub id: Int<F>,
    /// See [`DrawEmission::density`].
    pub density: F,
}

/// How a draw is sampled as a light.
#[derive(Clone, Copy, Value)]
pub struct DrawEmission<F: Real> {
    /// The row of its [`MeshGroup`].
    pub group: Int<F>,
    /// Per square metre, once its group is chosen; 0 if it is no light.
    pub density: F,
}

/// A point of a light.
#[derive(Clone, Copy, Value)]
pub(super) struct LightPoint<F: Real> {
    pub position: Vec3<F>,
    pub normal: Vec3<F>,
    /// Per square metre.
    pub density: F,
}

impl<F: Real> LightPoint<F> {
    /// The density per solid angle, as seen from a point.
    #[kernel]
    pub fn density_from(self, point: Vec3<F>) -> F {
        let offset = self.position - point;
        (self.density * offset.dot(offset) / self.normal.dot(offset.normalized()).abs().at_least(1e-7)).at_most(1e30)
    }
}

impl<F: Real> MeshGroup<F> {
    /// About the irradiance that it gives.
    #[kernel]
    pub(super) fn importance(self, position: Vec3<F>) -> F {
        let offset = self.centre - position;
        self.power * 0.5 / (offset.dot(offset) + self.radius_squared).at_least(1e-20)
    }
}

/// An area light, as one point sees it.
#[derive(Clone, Copy)]
pub(super) struct AreaLight<F: Real> {
    shape: Rectangle<F>,
    centre: Vec3<F>,
    normal: Vec3<F>,
    pub radiance: Vec3<F>,
    /// About the irradiance that it gives.
    pub importance: F,
}

impl<F: Real> AreaLight<F> {
    #[kernel]
    pub fn sample(self, random: Vec2<F>) -> LightPoint<F> {
        let [across, along] = self.shape.half_sides;
        self.at(self.centre + across * (random.x * 2.0 - 1.0) + along * (random.y * 2.0 - 1.0))
    }

    #[kernel]
    fn at(self, position: Vec3<F>) -> LightPoint<F> {
        LightPoint { position, normal: self.normal, density: self.shape.area().at_least(1e-30).inverse() }
    }
}

impl<F: Real> Tracer<'_, '_, F> {
    #[kernel]
    pub(super) fn area_light(&self, light: Light<Uniform<F>>, position: Vec3<F>) -> AreaLight<F> {
        let shape: Rectangle<F> = read(self.bindings.records.buffer, Int::splat(light.details));
        let centre = Vec3::splat(light.position);
        let offset = centre - position;
        let radiance = Vec3::splat(light.intensity) * shape.window(light, offset);
        let importance = luminance(radiance) * shape.area() / (offset.dot(offset) + shape.area() * 0.3).at_least(1e-20);
        AreaLight { shape, centre, normal: Vec3::splat(light.backward), radiance, importance }
    }

    /// The radiance of the area lights that a path's ray crosses before `end`. The camera does not see them, and they
    /// stop no ray.
    #[kernel]
    pub(super) fn area_lights_along(&self, path: &Path<F>, end: F) -> Vec3<F> {
        let lights = &self.bindings.lighting.lights;
        let ray = path.ray;
        repeat(lights.all::<F>().count, Vec3::all(0.0), |index, sum| {
            let light = lights.get::<F>(index);
            when_uniform(light.area, sum, || {
                let light = self.area_light(light, ray.origin);
                let cosine = ray.direction.dot(light.normal);
                let is_crossing = cosine.abs().greater(1e-7);
                let distance = (light.centre - ray.origin).dot(light.normal) / is_crossing.select(cosine, F::from(1.0));
                let point = light.at(ray.origin + ray.direction * distance);
                let [across, along] = each(|side| {
                    let half = light.shape.half_sides[side];
                    (point.position - light.centre).dot(half).abs().less_eq(half.dot(half))
                });
                let reach = distance * (1.0 - SHORT_BY);
                let is_ahead = reach.greater(ray.span.x) & reach.less_eq(end) & path.scatterings.greater(0);
                let density = point.density_from(ray.origin) * (light.importance * path.importance_scale);
                when(is_crossing & across & along & is_ahead, sum, || {
                    let left = transmittance(path.volume.absorption, distance - ray.span.x);
                    sum + light.radiance * left * path.weight_against(density)
                })
            })
        })
    }

    /// The group with this index, in every lane.
    #[kernel]
    pub(super) fn mesh_group(&self, index: Int<Uniform<F>>) -> MeshGroup<F> {
        read(
            self.bindings.records.buffer,
            Int::splat(self.settings().mesh_lights.groups + index * MeshGroup::<F>::ROWS),
        )
    }

    /// A point of a group, and the hit of a ray that reaches it.
    #[kernel]
    pub(super) fn sample_mesh(&self, group: MeshGroup<F>, random: Vec2<F>) -> (LightPoint<F>, RayHit<F>) {
        let buffer = open::<F>(self.bindings.records.rows, self.settings().mesh_lights.table);
        let (index, _, rest) = Cdf { buffer, first: group.cdf * 4, count: group.count }.sample(random.x);
        let EmissiveTriangle { corners: [a, b, c], id, density } =
            read(buffer, group.triangles + index * EmissiveTriangle::<F>::ROWS);
        let weights = in_triangle(vec2(rest, random.y));
        let point =
            LightPoint { position: position([a, b, c], weights), normal: (b - a).cross(c - a).normalized(), density };
        (point, RayHit { id, distance: F::from(0.0), weights })
    }

    /// The density with which sampling the lights would have given a path's ray, which has met a surface.
    #[kernel]
    pub(super) fn mesh_light_density(&self, active: Mask<F>, path: &Path<F>, seen: SurfaceHit<F>) -> F {
        if !self.bindings.features.lighting.lights.mesh_lights {
            return F::from(0.0);
        }
        let surface = seen.surface;
        when(active & surface.emissive.greatest().greater(0.0), F::from(0.0), || {
            let records = &self.bindings.records;
            let draw = self.bindings.geometry.draw_index(surface.hit.triangle);
            let DrawEmission { group, density } =
                read(open::<F>(records.rows, self.settings().mesh_lights.table), draw);
            let group: MeshGroup<F> = read(records.buffer, group);
            let point = LightPoint { position: surface.position, normal: surface.face_normal, density };
            let chosen = group.importance(path.ray.origin) * path.importance_scale;
            density.greater(0.0).then_real(point.density_from(path.ray.origin) * chosen)
        })
    }
}
