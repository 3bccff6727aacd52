//! The light that a surface sends to the eye, term by term.

pub mod backdrop;

use lanes::number::Memory;
use lanes::prelude::*;

use crate::bindings::Bindings;
use crate::bsdf::albedo::EnvironmentBrdf;
use crate::bsdf::ambient::LobeAlbedos;
use crate::bsdf::anisotropy::bent_normal;
use crate::bsdf::metallic_roughness::{DIELECTRIC_F0, Lobes, brdf, lobe_axis, one_bounce_albedo};
use crate::bsdf::{Bsdf, LobeFlags, LobeSet};
use crate::effects::gather::gather;
use crate::fog::{FogMethod, fog_at};
use crate::geometry::project::to_eye;
use crate::ibl::{Ibl, IblFeatures, ibl_radiance, reflect_plain};
use crate::lights::cluster::for_each_light;
use crate::lights::ltc::integrate_ltc;
use crate::lights::punctual::{Light, incident_light};
use crate::lights::shadow::light_visibility;
use crate::lights::{LightFeatures, LightRange, Lights};
use crate::material::Surface;
use crate::material::layers::{layers_at, material_of};
use crate::material::program::programmed_reflection;
use crate::material::record::LayeredMaterial;
use crate::records::Records;
use backdrop::seen_through;

/// What lights a frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct LightingFeatures {
    /// See [`LightFeatures`].
    pub lights: LightFeatures,
    /// See [`IblFeatures`].
    pub ibl: IblFeatures,
    /// How fog is computed, if there is any.
    pub fog: Option<FogMethod>,
    /// Whether there is a [backdrop] for refraction to read.
    pub backdrop: bool,
}

/// All the light of a frame.
pub struct Lighting<'a, M: Memory> {
    /// See [`Records`].
    pub records: Records<'a, M>,
    /// See [`Lights`].
    pub lights: Lights<'a, M>,
    /// See [`Ibl`].
    pub ibl: Ibl<'a, M>,
    /// See [`LightingFeatures`].
    pub features: LightingFeatures,
}

/// The parts of a surface's radiance.
#[derive(Clone, Copy, Value)]
pub struct Radiance<F: Real> {
    /// From punctual and area lights.
    pub direct: Vec3<F>,
    /// From the environment.
    pub ambient: Lobes<F>,
    /// Its own; for an unlit surface, its base colour.
    pub emitted: Vec3<F>,
    /// From what lies behind it.
    pub refracted: Vec3<F>,
    /// The share of a transparent background that shows through it.
    pub clearness: F,
}

impl<F: Real> Radiance<F> {
    /// The radiance, and the opacity that it is premultiplied by.
    #[kernel]
    pub fn total(self) -> Vec4<F> {
        let reflected = self.direct + (self.ambient.diffuse + self.ambient.specular);
        (reflected + self.emitted + self.refracted).extend(self.clearness.complement())
    }
}

/// What `keep` makes of the terms of `surface`, which is that of triangle `id` under the subpixel `at`.
#[kernel]
pub fn light_surface<F: Real, V: Value<F>>(
    bindings: &Bindings<'_, F::Memory>,
    active: Mask<F>,
    (id, at): (Int<F>, Vec2<F>),
    surface: Surface<F>,
    lights: LightRange<Uniform<F>>,
    keep: impl Fn(Radiance<F>) -> V,
) -> V {
    let lit = active & !surface.unlit;
    let unlit = Radiance { emitted: surface.reflectance.base_color, ..Radiance::zeroed() };
    let is_plain = lit & !surface.layered;
    let plain = when(is_plain, keep(unlit), || keep(plain_terms(bindings, is_plain, surface, lights)));
    if bindings.features.materials.lobes.is_empty() {
        return plain;
    }
    for_each_distinct(lit & surface.layered, bindings.geometry.draw(id).primitive, plain, |row, lanes| {
        keep(layered_terms(bindings, lanes, row, layers_at(&bindings.materials, row, id, at, surface), surface, lights))
    })
}

/// Every term of [`light_surface`], for views and traces.
#[kernel(stage)]
pub fn terms_at<F: Real>(
    bindings: &Bindings<'_, F::Memory>,
    active: Mask<F>,
    fragment: (Int<F>, Vec2<F>),
    surface: Surface<F>,
    lights: LightRange<Uniform<F>>,
) -> Radiance<F> {
    light_surface(bindings, active, fragment, surface, lights, |terms| terms)
}

#[kernel(named)]
fn plain_terms<F: Real>(
    bindings: &Bindings<'_, F::Memory>,
    active: Mask<F>,
    surface: Surface<F>,
    lights: LightRange<Uniform<F>>,
) -> Radiance<F> {
    let Surface { reflectance, normal, .. } = surface;
    let to_eye = to_eye(&bindings.records, surface.position);
    let axis = lobe_axis(normal, to_eye, reflectance.roughness);
    let arriving = ibl_radiance(&bindings.lighting.ibl, normal, axis, reflectance.roughness, surface.occlusion);
    let ambient = reflect_plain(&bindings.lighting.ibl, surface, to_eye, with_effects(bindings, surface, arriving));
    let direct = for_each_light(
        &bindings.lighting.lights,
        active,
        surface.position,
        lights,
        Vec3::all(0.0),
        |index, active, sum| {
            let light = bindings.lighting.lights.get::<F>(index);
            let is_area = is_area::<F>(bindings, light);
            let sum = when_uniform(is_area, sum, || sum + plain_from_area(bindings, light, surface, to_eye));
            when_uniform(!is_area, sum, || {
                let incident = incident_light(light, surface.position);
                let strength = incident.falloff * normal.dot(incident.to_light);
                let strength = shadowed(bindings, active, light, strength, [surface.position, surface.face_normal]);
                when(active & strength.greater(0.0), sum, || {
                    sum + brdf(reflectance, normal, to_eye, incident.to_light) * Vec3::splat(light.intensity) * strength
                })
            })
        },
    );
    Radiance { direct, ambient, emitted: surface.emissive, ..Radiance::zeroed() }
}

/// The light from a surface's surroundings, once the screen's effects have had their say.
#[kernel]
fn with_effects<F: Real>(bindings: &Bindings<'_, F::Memory>, surface: Surface<F>, arriving: Lobes<F>) -> Lobes<F> {
    if bindings.features.gathers == 0 {
        return arriving;
    }
    gather(bindings, surface.position, surface.normal).applied(
        arriving,
        surface.reflectance.roughness,
        surface.occlusion,
    )
}

#[kernel]
fn is_area<F: Real>(bindings: &Bindings<'_, F::Memory>, light: Light<Uniform<F>>) -> Mask<Uniform<F>> {
    if bindings.features.lighting.lights.area_lights { light.area } else { Mask::from(false) }
}

#[kernel]
fn plain_from_area<F: Real>(
    bindings: &Bindings<'_, F::Memory>,
    light: Light<Uniform<F>>,
    surface: Surface<F>,
    to_eye: Vec3<F>,
) -> Vec3<F> {
    let Surface { position, normal, reflectance, .. } = surface;
    let shares = integrate_ltc(&bindings.records, light, position, [normal, to_eye], reflectance.roughness);
    let reflected = match bindings.features.lighting.ibl.brdf {
        EnvironmentBrdf::Multiscatter => {
            let arriving = Lobes { diffuse: Vec3::all(shares.diffuse), specular: Vec3::all(shares.specular) };
            reflect_plain(&bindings.lighting.ibl, surface, to_eye, arriving)
        }
        EnvironmentBrdf::Karis => Lobes {
            diffuse: reflectance.diffuse_color()
                * (shares.grazing.complement() * (1.0 - DIELECTRIC_F0) * shares.diffuse),
            specular: reflectance.f0().map(|f0| one_bounce_albedo(f0, shares.albedo)) * shares.specular,
        },
    };
    (reflected.diffuse + reflected.specular) * Vec3::splat(light.intensity)
}

/// Layers take an area light as they take the environment: once for the front, and for the coat and the back.
#[kernel]
fn layered_from_area<F: Real>(
    bindings: &Bindings<'_, F::Memory>,
    (has, point, shares): (LobeSet<F>, &Bsdf<F>, LobeAlbedos<F>),
    light: Light<Uniform<F>>,
    [position, to_eye]: [Vec3<F>; 2],
) -> Vec3<F> {
    let rounds =
        has.own.has(LobeFlags::DIFFUSE_TRANSMISSION).select(3.into(), has.own.has(LobeFlags::COAT).then_int(1) + 1);
    let sum = repeat(rounds, Vec3::all(0.0), |round, sum| {
        let [is_front, is_coat]: [Mask<F>; 2] = each(|order| Int::<F>::splat(round).equals(order as i32));
        let (normal, roughness, diffuse, specular) = is_front.select(
            (point.normal, point.base.roughness, shares.front + shares.sheen, shares.specular),
            is_coat.select(
                (point.coat_normal, point.layers.coat_roughness, Vec3::all(0.0), Vec3::all(shares.coat)),
                (-point.normal, F::from(1.0), shares.back, Vec3::all(0.0)),
            ),
        );
        let taken = integrate_ltc(&bindings.records, light, position, [normal, to_eye], roughness);
        sum + diffuse * taken.diffuse + specular * taken.specular
    });
    sum * Vec3::splat(light.intensity)
}

/// The terms of a point on the primitive at `row`.
#[kernel(stage)]
fn layered_terms<F: Real>(
    bindings: &Bindings<'_, F::Memory>,
    active: Mask<F>,
    row: Int<Uniform<F>>,
    point: Bsdf<F>,
    surface: Surface<F>,
    lights: LightRange<Uniform<F>>,
) -> Radiance<F> {
    let base = material_of::<F>(&bindings.materials, row);
    let material: LayeredMaterial<Uniform<F>> = bindings.records.get::<F, _>(base.layered);
    let has = LobeSet::<F> { own: material.lobes, possible: bindings.features.materials.lobes };
    let table = bindings.records.dfg_table::<F>();
    let to_eye = to_eye(&bindings.records, surface.position);
    let is_backlit = Flags::<F, _>::splat(has.own).has(LobeFlags::BACKLIT);
    let shares = point.shares(has, bindings.features.lighting.ibl.brdf, table, to_eye);
    let direct = for_each_light(
        &bindings.lighting.lights,
        active,
        surface.position,
        lights,
        Vec3::all(0.0),
        |index, active, sum| {
            let light = bindings.lighting.lights.get::<F>(index);
            let is_area = is_area::<F>(bindings, light);
            let sum = when_uniform(is_area, sum, || {
                sum + layered_from_area(bindings, (has, &point, shares), light, [surface.position, to_eye])
            });
            let incident = incident_light(light, surface.position);
            let (to_light, is_behind) = (incident.to_light, point.normal.dot(incident.to_light).less_eq(0.0));
            let reaches = Flags::<F, _>::splat(has.own).has(LobeFlags::BACKLIT | LobeFlags::PROGRAM)
                | !is_behind
                | point.coat_normal.dot(to_light).greater(0.0);
            // Light from behind is shadowed where it enters the body, and on the side that faces it.
            let entry = surface.position + to_light * is_behind.then_real(point.layers.thickness);
            let facing = (is_backlit & surface.face_normal.dot(to_light).less(0.0))
                .select(-surface.face_normal, surface.face_normal);
            let strength = shadowed(
                bindings,
                active,
                light,
                when_uniform(!is_area, F::from(0.0), || reaches.then_real(incident.falloff)),
                [entry, facing],
            );
            when(active & strength.greater(0.0), sum, || {
                let standard = point.scatter(has, table, to_eye, to_light);
                let scattered = has.with(LobeFlags::PROGRAM, standard, || {
                    programmed_reflection(&bindings.materials, base, surface, to_light, standard)
                });
                sum + scattered * Vec3::splat(light.intensity) * strength
            })
        },
    );
    let mut behind = Vec4::from([0.0, 0.0, 0.0, 1.0]);
    if bindings.features.lighting.backdrop {
        behind = has.with(LobeFlags::TRANSMISSION, behind, || {
            let seen = seen_through(&bindings.records, has, &point, surface.position, to_eye);
            let Some(method) = bindings.features.lighting.fog else { return seen };
            // The backdrop already has the fog in front of this point, which is about to be added again.
            let fog = fog_at(&bindings.lighting.lights, method, surface.position);
            (seen - fog).map(|channel| channel.at_least(0.0)) * fog.w.complement().at_least(1e-3).inverse()
        });
    }
    Radiance {
        direct,
        ambient: layered_ambient(bindings, has, &point, shares, to_eye, surface),
        emitted: surface.emissive * point.coat_share(to_eye).complement(),
        refracted: shares.refracted * behind.xyz(),
        clearness: shares.refracted.dot(Vec3::all(1.0 / 3.0)) * behind.w.complement(),
    }
}

#[kernel]
fn layered_ambient<F: Real>(
    bindings: &Bindings<'_, F::Memory>,
    has: LobeSet<F>,
    point: &Bsdf<F>,
    shares: LobeAlbedos<F>,
    to_eye: Vec3<F>,
    surface: Surface<F>,
) -> Lobes<F> {
    let (Bsdf { normal, layers, .. }, roughness, occlusion) = (*point, point.base.roughness, surface.occlusion);
    let bent = has
        .with(LobeFlags::ANISOTROPY, normal, || bent_normal(normal, point.grain, to_eye, roughness, layers.anisotropy));
    let front = ibl_radiance(&bindings.lighting.ibl, normal, lobe_axis(bent, to_eye, roughness), roughness, occlusion);
    let front = with_effects(bindings, surface, front);
    let others = has.with(LobeFlags::COAT | LobeFlags::DIFFUSE_TRANSMISSION, Lobes::zeroed(), || {
        ibl_radiance(
            &bindings.lighting.ibl,
            -normal,
            lobe_axis(point.coat_normal, to_eye, layers.coat_roughness),
            layers.coat_roughness,
            occlusion,
        )
    });
    // The sheen's lobe is nearly as wide as the diffuse one.
    Lobes {
        diffuse: shares.front * front.diffuse + shares.back * others.diffuse,
        specular: shares.specular * front.specular + shares.sheen * front.diffuse + others.specular * shares.coat,
    }
}

/// What is left of a light's `strength` at a point.
#[kernel]
fn shadowed<F: Real>(
    bindings: &Bindings<'_, F::Memory>,
    active: Mask<F>,
    light: Light<Uniform<F>>,
    strength: F,
    [position, face_normal]: [Vec3<F>; 2],
) -> F {
    if bindings.features.lighting.lights.pcf == 0 {
        return strength;
    }
    when_uniform(light.shadowed, strength, || {
        when(active & strength.greater(0.0), strength, || {
            strength * light_visibility(&bindings.lighting.lights, light, position, face_normal)
        })
    })
}
