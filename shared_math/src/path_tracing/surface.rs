//! What a ray finds on a surface.

use lanes::prelude::*;

use super::Tracer;
use super::interaction::{Boundary, BsdfQuery, Interaction, Vertex};
use crate::bsdf::metallic_roughness::SMOOTHEST;
use crate::bsdf::scattering::{BsdfValue, Incidence, MIRROR, Scattering};
use crate::bsdf::transmission::dispersed;
use crate::bsdf::{Bsdf, Layers, LobeFlags, LobeSet};
use crate::g_buffer::GBuffer;
use crate::geometry::bvh::{Ray, RayHit};
use crate::geometry::hit::hit_of_ray;
use crate::material::Surface;
use crate::material::layers::{bsdf_at, lobes_of, material_of};
use crate::material::program::Programmed;
use crate::material::surface::{is_masked_out, material_at_hit};
use crate::records::DrawFlags;
use crate::sampling::rescaled;

/// The share of a pixel that textures are filtered over. Samples do the rest; a user's derivatives need some width.
const FOOTPRINT: f32 = 1.0 / 16.0;
/// A point of a triangle, and a ray's distance to it, are off by less than this share of its greatest coordinate.
const ROUNDING: f32 = 1.0 / (1 << 20) as f32;

/// A surface that a ray has met.
#[derive(Clone, Copy, Value)]
pub struct SurfaceHit<F: Real> {
    /// Its normals are those of the side that is seen, and its alpha is its coverage in every alpha mode.
    pub surface: Surface<F>,
    /// Whether that side is the back, and whether the material has none.
    is_behind: Mask<F>,
    is_turned: Mask<F>,
    extent: F,
}

/// How a shadow ray comes to a surface.
#[derive(Clone, Copy, Value)]
pub struct Crossing<F: Real> {
    pub is_punctual: Mask<F>,
    /// See [`Incidence::random`].
    pub random: Vec2<F>,
}

/// What a shadow ray finds there.
#[derive(Clone, Copy, Value)]
pub struct Crossed<F: Real> {
    pub emitted: Vec3<F>,
    /// The share of the light from behind that comes straight through.
    pub passing: Vec3<F>,
    pub boundary: Boundary<F>,
}

impl<F: Real> SurfaceHit<F> {
    /// The triangle's normal on its front.
    #[kernel]
    pub fn front_normal(self) -> Vec3<F> {
        self.is_behind.select(-self.surface.face_normal, self.surface.face_normal)
    }

    #[kernel]
    pub fn vertex(self) -> Vertex<F> {
        let Surface { position, face_normal, normal, layered, .. } = self.surface;
        let lift = face_normal * (self.extent * ROUNDING);
        Vertex { position, lift, lit_side: layered.select(Vec3::all(0.0), normal) }
    }
}

impl<'b, F: Real> Tracer<'_, 'b, F> {
    #[kernel(stage)]
    pub(super) fn surface_at(&self, active: Mask<F>, ray: Ray<F>, found: RayHit<F>) -> SurfaceHit<F> {
        let materials = &self.bindings.materials;
        let place = ray.origin + ray.direction * found.distance;
        let width = GBuffer::<F>::new(&materials.records).pixel_at(place.dot(place).sqrt()) * FOOTPRINT;
        let (hit, extent) = hit_of_ray(&materials.geometry, active, found, ray.direction, width);
        let surface = material_at_hit(materials, active, hit);
        let flags = materials.geometry.draw(found.id).flags;
        let is_behind = flags.has(DrawFlags::MIRRORED).select(!hit.is_clockwise, hit.is_clockwise);
        let is_turned = is_behind & !flags.has(DrawFlags::DOUBLE_SIDED);
        let is_solid = if materials.features.masked { !is_masked_out(materials, surface) } else { true.into() };
        let surface = Surface {
            face_normal: is_turned.select(-surface.face_normal, surface.face_normal),
            normal: is_turned.select(-surface.normal, surface.normal),
            alpha: flags.has(DrawFlags::BLENDED).select(surface.alpha, is_solid.then_real(1.0)),
            ..surface
        };
        SurfaceHit { surface, is_behind, is_turned, extent }
    }

    /// Emits, passes and scatters.
    #[kernel]
    pub(super) fn interact(&self, active: Mask<F>, seen: SurfaceHit<F>, query: BsdfQuery<F>) -> Interaction<F> {
        let surface = seen.surface;
        let is_lit = active & !surface.unlit & surface.alpha.greater(0.0);
        let plain = when(is_lit & !surface.layered, Interaction::emitting(glow(surface)), || {
            let scattering = self.scattering(surface.plain_bsdf(), LobeSet::plain(), seen, query.for_albedo);
            Interaction { emitted: surface.emissive, ..evaluate(&scattering, query) }
        });
        let found = self.if_layered(is_lit, seen, plain, |row, lanes| self.interact_layered(lanes, row, seen, query));
        let covered = |scattered: BsdfValue<F>| BsdfValue { value: scattered.value * surface.alpha, ..scattered };
        let [emitted, passing] = with_coverage(seen, [found.emitted, found.passing]);
        let uncovered = surface.alpha.complement();
        Interaction {
            emitted,
            passing,
            uncovered,
            of_light: covered(found.of_light),
            of_ray: covered(found.of_ray),
            ..found
        }
    }

    #[kernel]
    pub(super) fn cross(&self, active: Mask<F>, seen: SurfaceHit<F>, crossing: Crossing<F>) -> Crossed<F> {
        let plain = Crossed { emitted: glow(seen.surface), ..Crossed::zeroed() };
        let found = self.if_layered(active, seen, plain, |row, _| self.cross_layered(row, seen, crossing));
        let [emitted, passing] = with_coverage(seen, [found.emitted, found.passing]);
        Crossed { emitted, passing, ..found }
    }

    #[kernel(stage)]
    fn cross_layered(&self, row: Int<Uniform<F>>, seen: SurfaceHit<F>, crossing: Crossing<F>) -> Crossed<F> {
        let (bsdf, lobes) = self.layers_at(row, seen);
        let passing = lobes.with(LobeFlags::TRANSMISSION, Vec3::all(0.0), || {
            // The ray is not bent, so it meets both faces of a lens at the angle that it has in the air.
            let scattering =
                self.scattering(bsdf, lobes, SurfaceHit { is_behind: false.into(), ..seen }, crossing.random);
            scattering.clear() + scattering.through_lens() * crossing.is_punctual.then_real(1.0)
        });
        let emitted = bsdf.emitted(lobes, seen.surface.emissive, seen.surface.hit.to_eye);
        Crossed { emitted, passing, boundary: Boundary::of(bsdf.layers, lobes, seen.is_behind) }
    }

    #[kernel(stage)]
    fn interact_layered(
        &self,
        active: Mask<F>,
        row: Int<Uniform<F>>,
        seen: SurfaceHit<F>,
        query: BsdfQuery<F>,
    ) -> Interaction<F> {
        let surface = seen.surface;
        let (bsdf, lobes) = self.layers_at(row, seen);
        let (ior, channels, coin) =
            lobes.with(LobeFlags::DISPERSION, (bsdf.layers.ior, Vec3::all(1.0), query.coin), || {
                one_channel(bsdf.layers, query)
            });
        let scattering =
            self.scattering(Bsdf { layers: Layers { ior, ..bsdf.layers }, ..bsdf }, lobes, seen, query.for_albedo);
        let found = evaluate(&scattering, BsdfQuery { coin, ..query });
        let [of_light, of_ray] = lobes.with(LobeFlags::PROGRAM, [found.of_light.value, found.of_ray.value], || {
            let materials = &self.bindings.materials;
            let material = material_of::<F>(materials, row);
            let query = [(query.to_light, found.of_light), (found.direction, found.of_ray)];
            each(|which| {
                let (direction, standard) = query[which];
                let active = active & scattering.is_lit_from(direction) & standard.density.greater(0.0);
                let programmed = Programmed { materials, material, active, surface };
                when(active, standard.value, || programmed.light(direction, standard.value, |_| surface))
            })
        });
        Interaction {
            emitted: bsdf.emitted(lobes, surface.emissive, surface.hit.to_eye),
            of_light: BsdfValue { value: of_light, ..found.of_light },
            of_ray: BsdfValue { value: of_ray, ..found.of_ray },
            channels,
            boundary: Boundary::of(bsdf.layers, lobes, seen.is_behind),
            ..found
        }
    }

    /// Calls `body(primitive, lanes)` for each primitive with layers.
    #[kernel]
    fn if_layered<V: Value<F>>(
        &self,
        active: Mask<F>,
        seen: SurfaceHit<F>,
        otherwise: V,
        body: impl FnMut(Int<Uniform<F>>, Mask<F>) -> V,
    ) -> V {
        if self.bindings.features.materials.lobes.is_empty() {
            return otherwise;
        }
        let primitive = self.bindings.geometry.draw(seen.surface.hit.triangle).primitive;
        for_each_distinct(active & seen.surface.layered, primitive, otherwise, body)
    }

    #[kernel]
    pub(super) fn layers_at(&self, row: Int<Uniform<F>>, seen: SurfaceHit<F>) -> (Bsdf<F>, LobeSet<F, true>) {
        let materials = &self.bindings.materials;
        let bsdf = bsdf_at(materials, row, seen.surface);
        let coat_normal = seen.is_turned.select(-bsdf.coat_normal, bsdf.coat_normal);
        (Bsdf { coat_normal, ..bsdf }, lobes_of(materials, material_of::<F>(materials, row)))
    }

    #[kernel]
    pub(super) fn scattering<const LAYERED: bool>(
        &self,
        bsdf: Bsdf<F>,
        lobes: LobeSet<F, LAYERED>,
        seen: SurfaceHit<F>,
        random: Vec2<F>,
    ) -> Scattering<'b, F, LAYERED> {
        let incidence = Incidence { to_eye: seen.surface.hit.to_eye, is_behind: seen.is_behind, random };
        Scattering::new(bsdf, lobes, self.bindings.records.dfg_table::<F>(), incidence)
    }
}

/// What a surface without layers emits.
#[kernel]
fn glow<F: Real>(surface: Surface<F>) -> Vec3<F> {
    surface.unlit.select(surface.reflectance.base_color + surface.emissive, surface.emissive)
}

/// Applies a surface's alpha to what it emits and what it passes. A side that its material lacks emits nothing.
#[kernel]
fn with_coverage<F: Real>(seen: SurfaceHit<F>, [emitted, clear]: [Vec3<F>; 2]) -> [Vec3<F>; 2] {
    let alpha = seen.surface.alpha;
    [emitted * (!seen.is_turned).then_real(alpha), Vec3::all(1.0).mix(clear, alpha)]
}

/// A mirror would show a punctual light in no pixel, so for those it is as rough as the rasterizer makes it.
#[kernel]
fn evaluate<F: Real, const LAYERED: bool>(
    scattering: &Scattering<'_, F, LAYERED>,
    query: BsdfQuery<F>,
) -> Interaction<F> {
    let ray = scattering.sample(query.direction, query.coin);
    Interaction {
        passing: scattering.clear(),
        is_lens: scattering.is_lens(),
        of_light: scattering.eval(query.to_light, query.is_punctual.select(F::from(SMOOTHEST), F::from(MIRROR))),
        transmits_light: scattering.transmits(query.to_light),
        direction: ray.direction,
        of_ray: ray.is_valid.select(scattering.eval(ray.direction, F::from(MIRROR)), BsdfValue::zeroed()),
        transmits_ray: scattering.transmits(ray.direction),
        is_specular: ray.is_specular,
        ..Interaction::emitting(Vec3::all(0.0))
    }
}

/// Picks red, green or blue by what the path still carries. Returns its index of refraction, the channels' weights, and
/// the coin for further use.
#[kernel]
fn one_channel<F: Real>(layers: Layers<F>, query: BsdfQuery<F>) -> (F, Vec3<F>, F) {
    let carried = query.throughput;
    let chances = carried * (carried.x + carried.y + carried.z).at_least(1e-30).inverse();
    let iors = dispersed(layers.ior, layers.dispersion);
    let is_red = query.coin.less(chances.x);
    let is_blue = query.coin.greater_eq(chances.x + chances.y) & chances.z.greater(0.0);
    let (ior, start, chance) = is_red.select(
        (iors.x, F::from(0.0), chances.x),
        is_blue.select((iors.z, chances.x + chances.y, chances.z), (iors.y, chances.x, chances.y)),
    );
    let weight = chance.at_least(1e-30).inverse();
    let channels = vec3(is_red.then_real(weight), (!is_red & !is_blue).then_real(weight), is_blue.then_real(weight));
    (ior, channels, rescaled(query.coin, start, chance))
}
