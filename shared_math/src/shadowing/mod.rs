//! How much of a light reaches a point.
//!
//! The sun and the spots have [shadow maps](crate::lights::shadow) of what is opaque. Rays find everything else: all the
//! casters of other lights, and for every light the surfaces that it can pass through.

mod area;
pub mod origin;
pub mod ray;

use lanes::number::Memory;
use lanes::prelude::*;

use crate::bsdf::volume::Boundary;
use crate::geometry::bvh::{RayFlags, Tlas};
use crate::geometry::hit::Hit;
use crate::lights::Lights;
use crate::lights::punctual::{Light, ShadowFlags};
use crate::lights::shadow::map_visibility;
use crate::material::Materials;
use crate::material::ray::SurfaceHit;
use crate::noise::rotated_grid;
use origin::{patch_at, terminator_lift};
use ray::{Crossed, ShadowRay};

/// The settings of a frame's shadow rays.
#[derive(Clone, Copy, Value)]
pub struct ShadowRays<F: Real> {
    /// Their casters.
    pub tlas: Tlas<F>,
    /// How many points of an area light a fragment aims at.
    pub area_rays: Int<F>,
    /// Whether the picture has several samples in a pixel.
    pub is_antialiased: Mask<F>,
}

/// A point of a surface, as one side of it takes light.
#[derive(Clone, Copy, Value)]
pub struct ShadowPoint<F: Real> {
    /// Where it is on its triangle.
    pub hit: Hit<F>,
    /// Relative to the camera.
    pub position: Vec3<F>,
    /// The triangle's normal on that side.
    pub side: Vec3<F>,
    /// How far towards the light it leaves its own volume.
    pub depth: F,
}

/// A frame's lights, with what can stand in their way.
pub struct Shadowing<'a, 'b, 'c, M: Memory> {
    /// See [`Lights`].
    pub lights: &'a Lights<'b, M>,
    /// See [`Materials`].
    pub materials: &'a Materials<'c, M>,
}

impl<M: Memory> Shadowing<'_, '_, '_, M> {
    /// The share of a punctual light that its map lets reach a surface.
    #[kernel]
    pub fn by_map<F: Real<Memory = M>>(
        &self,
        active: Mask<F>,
        light: Light<Uniform<F>>,
        point: impl FnOnce() -> ShadowPoint<F>,
        to_light: Vec3<F>,
    ) -> F {
        self.if_mapped(light, || {
            when(active, F::from(1.0), || {
                let ShadowPoint { hit, position, side, depth } = point();
                let lift = terminator_lift(&self.materials.geometry, active, hit, side, to_light);
                map_visibility(self.lights, light, position + to_light * depth + lift, side)
            })
        })
    }

    /// The share of that which its rays let through.
    #[kernel(stage)]
    pub fn by_rays<F: Real<Memory = M>>(
        &self,
        active: Mask<F>,
        light: Light<Uniform<F>>,
        point: ShadowPoint<F>,
        to_light: Vec3<F>,
    ) -> Vec3<F> {
        self.if_traced(active, light, |active| {
            let patch = patch_at(&self.materials.geometry, active, point.hit, point.side);
            let is_spread = self.fills_pixel(point.hit);
            let sum = repeat(4.into(), Vec3::all(0.0), |index, sum| {
                let active = active & (is_spread | Int::<F>::splat(index).equals(0));
                when(active, sum, || {
                    let offset = Vec2::splat(rotated_grid(index)) * is_spread.then_real(1.0);
                    let origin = patch.origin(offset, point.side, to_light) + to_light * point.depth;
                    sum + self.cast(active, light, origin, Vec3::splat(light.position))
                })
            });
            sum * is_spread.select(F::from(0.25), F::from(1.0))
        })
    }

    /// The share of a punctual light that reaches a point in the air.
    #[kernel]
    pub fn in_air<F: Real<Memory = M>>(
        &self,
        active: Mask<F>,
        light: Light<Uniform<F>>,
        position: Vec3<F>,
        to_light: Vec3<F>,
    ) -> Vec3<F> {
        let mapped = self.if_mapped(light, || map_visibility(self.lights, light, position, to_light));
        let active = active & mapped.greater(0.0);
        self.if_traced(active, light, |active| self.cast(active, light, position, Vec3::splat(light.position))) * mapped
    }

    /// Whether a fragment has all of several samples. Its rays then start at those, which antialiases its shadows. From any
    /// other fragment they could start beyond a wall.
    #[kernel]
    fn fills_pixel<F: Real<Memory = M>>(&self, hit: Hit<F>) -> Mask<F> {
        when_uniform(self.settings::<F>().is_antialiased, false.into(), || hit.is_centred)
    }

    #[kernel]
    fn settings<F: Real<Memory = M>>(&self) -> ShadowRays<Uniform<F>> {
        self.lights.records.get::<F, _>(self.lights.records.header::<F>().shadow_rays)
    }

    #[kernel]
    fn if_mapped<F: Real<Memory = M>>(&self, light: Light<Uniform<F>>, look_up: impl FnOnce() -> F) -> F {
        if self.lights.features.pcf == 0 {
            return F::from(1.0);
        }
        when_uniform(light.shadows.has(ShadowFlags::MAP), F::from(1.0), look_up)
    }

    #[kernel]
    fn if_traced<F: Real<Memory = M>>(
        &self,
        active: Mask<F>,
        light: Light<Uniform<F>>,
        trace: impl FnOnce(Mask<F>) -> Vec3<F>,
    ) -> Vec3<F> {
        if !self.lights.features.rays.punctual {
            return Vec3::all(1.0);
        }
        let is_traced = active & Flags::<F, _>::splat(light.shadows).has(ShadowFlags::RAYS);
        when(is_traced, Vec3::all(1.0), || trace(is_traced))
    }

    /// The share of a light that one ray brings from `target`, or from the direction of a directional light.
    #[kernel(stage)]
    fn cast<F: Real<Memory = M>>(
        &self,
        active: Mask<F>,
        light: Light<Uniform<F>>,
        origin: Vec3<F>,
        target: Vec3<F>,
    ) -> Vec3<F> {
        let has_map = Flags::<F, _>::splat(light.shadows).has(ShadowFlags::MAP);
        let sees = has_map.select(Flags::from(RayFlags::UNMAPPED), RayFlags::SHADOW.into());
        let is_distant = Int::<F>::splat(light.directional.then_int(1)).equals(1);
        let ray = ShadowRay::new(origin, target, Vec3::splat(light.backward), is_distant, sees);
        self.along(active, self.settings::<F>().tlas, ray)
    }

    /// The share of the light that comes along a ray, through these casters.
    #[kernel]
    pub fn along<F: Real<Memory = M>>(&self, active: Mask<F>, tlas: Tlas<Uniform<F>>, ray: ShadowRay<F>) -> Vec3<F> {
        let materials = self.materials;
        let cross = |meets, seen: SurfaceHit<F>| {
            seen.surface.if_layered(materials, meets, Crossed::zeroed(), |row, _| {
                let (bsdf, lobes) = seen.layers(materials, row);
                let boundary = Boundary::of(bsdf.layers, lobes, seen.is_behind);
                Crossed { passing: bsdf.passing(lobes, seen.surface.hit.to_eye), boundary, ..Crossed::zeroed() }
            })
        };
        ray.follow(materials, tlas, active, self.lights.features.rays.translucent.then_some(cross))
    }
}
