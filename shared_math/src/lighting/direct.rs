//! The light loop: what punctual and area lights add.

use lanes::number::in_any_lane;
use lanes::prelude::*;

use super::receiver::Receiver;
use crate::bsdf::LobeFlags;
use crate::bsdf::metallic_roughness::{DIELECTRIC_F0, one_bounce_albedo};
use crate::bsdf::stack::LobeAlbedos;
use crate::lights::LightRange;
use crate::lights::cluster::for_each_light;
use crate::lights::ltc::integrate_ltc;
use crate::lights::punctual::{Light, ShadowFlags, incident_light, is_in_range};
use crate::material::Surface;
use crate::shadowing::ShadowPoint;

/// See [`Radiance`](super::Radiance).
#[derive(Clone, Copy, Value)]
pub(super) struct DirectLight<F: Real> {
    pub direct: Vec3<F>,
    pub sunlight: Vec3<F>,
}

impl<F: Real, const LAYERED: bool> Receiver<'_, '_, '_, F, LAYERED> {
    #[kernel]
    pub fn direct(&self, active: Mask<F>, albedos: LobeAlbedos<F>, range: LightRange<Uniform<F>>) -> DirectLight<F> {
        let lights = &self.lighting.lights;
        for_each_light(lights, active, self.surface.position, range, DirectLight::zeroed(), |index, active, sum| {
            let light = lights.get::<F>(index);
            let is_area = if lights.features.area_lights { light.area } else { Mask::from(false) };
            let is_punctual = if lights.features.traced { light.directional } else { !is_area };
            let sum = when_uniform(is_area, sum, || DirectLight {
                direct: sum.direct + self.area_light(active, light, albedos),
                ..sum
            });
            when_uniform(is_punctual, sum, || {
                // Most of a cluster's lights reach only a part of it.
                let is_near =
                    if lights.features.clustered { is_in_range(light, self.surface.position) } else { true.into() };
                when_uniform(in_any_lane(is_near), sum, || self.add_punctual_light(active, light, sum))
            })
        })
    }

    #[kernel]
    fn add_punctual_light(&self, active: Mask<F>, light: Light<Uniform<F>>, sum: DirectLight<F>) -> DirectLight<F> {
        let incident = incident_light(light, self.surface.position);
        let strength = incident.falloff * self.bsdf.cosine(self.lobes, incident.to_light);
        let shadowing = self.shadowing();
        let point = || self.shadow_point(self.bsdf.normal.dot(incident.to_light).less_eq(0.0));
        let strength = strength * shadowing.by_map(active & strength.greater(0.0), light, point, incident.to_light);
        let is_lit = active & strength.greater(0.0);
        when(is_lit, sum, || {
            let mut added = self.eval(is_lit, incident.to_light) * Vec3::splat(light.intensity) * strength;
            if shadowing.lights.features.rays.punctual {
                added = added * shadowing.by_rays(is_lit, light, point(), incident.to_light);
            }
            let is_traced = if self.lighting.lights.features.traced {
                light.shadows.has(ShadowFlags::MAP)
            } else {
                Mask::from(false)
            };
            either(
                is_traced,
                || DirectLight { sunlight: added, ..sum },
                || DirectLight { direct: sum.direct + added, ..sum },
            )
        })
    }

    /// Light from behind is shadowed where it enters the volume.
    #[kernel]
    fn shadow_point(&self, is_behind: Mask<F>) -> ShadowPoint<F> {
        let Surface { hit, position, face_normal, .. } = self.surface;
        let (side, depth) = self.lobes.with(LobeFlags::BACKLIT, (face_normal, F::from(0.0)), || {
            is_behind.select((-face_normal, self.bsdf.layers.thickness), (face_normal, F::from(0.0)))
        });
        ShadowPoint { hit, position, side, depth }
    }

    /// Shades an area light with LTC. As in IBL, each lobe's integral is scaled by its albedo.
    #[kernel]
    fn area_light(&self, active: Mask<F>, light: Light<Uniform<F>>, albedos: LobeAlbedos<F>) -> Vec3<F> {
        let bsdf = &self.bsdf;
        let own = self.lobes.own;
        // One iteration each for the front, the coat and the back. A loop, since drivers inline every call.
        let rounds =
            own.has(LobeFlags::DIFFUSE_TRANSMISSION).select(3.into(), own.has(LobeFlags::COAT).then_int(1) + 1);
        let black = Vec3::all(0.0);
        let sum = repeat(rounds, black, |round, sum| {
            let [is_front, is_coat]: [Mask<F>; 2] = each(|order| Int::<F>::splat(round).equals(order as i32));
            let (normal, roughness, diffuse, specular) = is_front.select(
                (bsdf.normal, bsdf.base.roughness, albedos.front + albedos.sheen, albedos.specular),
                is_coat.select(
                    (bsdf.coat_normal, bsdf.layers.coat_roughness, black, Vec3::all(albedos.coat)),
                    (-bsdf.normal, F::from(1.0), albedos.back, black),
                ),
            );
            let directions = [normal, self.surface.hit.to_eye];
            let taken = integrate_ltc(&self.lighting.records, light, self.surface.position, directions, roughness);
            let (diffuse, specular) = match self.is_plain_karis() {
                true => (
                    bsdf.base.diffuse_color() * (taken.grazing.complement() * (1.0 - DIELECTRIC_F0) * taken.diffuse),
                    bsdf.base.f0().map(|f0| one_bounce_albedo(f0, taken.albedo)),
                ),
                false => (diffuse * taken.diffuse, specular),
            };
            let specular = specular * taken.specular;
            if !self.lighting.lights.features.rays.area {
                return sum + diffuse + specular;
            }
            let is_traced = Flags::<F, _>::splat(light.shadows).has(ShadowFlags::RAYS);
            let is_traced = active & is_traced & (diffuse + specular).greatest().greater(0.0);
            let [for_diffuse, for_specular] = when(is_traced, [Vec3::all(1.0); 2], || {
                self.shadowing().of_area(is_traced, light, self.shadow_point(!is_front & !is_coat), normal, roughness)
            });
            sum + diffuse * for_diffuse + specular * for_specular
        });
        sum * Vec3::splat(light.intensity)
    }
}
