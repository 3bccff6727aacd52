//! What a ray finds on a surface.

use lanes::prelude::*;

use super::Tracer;
use super::interaction::{BsdfQuery, Interaction, Vertex};
use crate::bsdf::metallic_roughness::SMOOTHEST;
use crate::bsdf::scattering::{BsdfValue, Incidence, MIRROR, Scattering};
use crate::bsdf::transmission::dispersed;
use crate::bsdf::volume::Boundary;
use crate::bsdf::{Bsdf, Layers, LobeFlags, LobeSet};
use crate::g_buffer::GBuffer;
use crate::geometry::bvh::{Ray, RayHit};
use crate::material::Surface;
use crate::material::layers::material_of;
use crate::material::program::Programmed;
use crate::material::ray::{SurfaceHit, surface_at};
use crate::sampling::rescaled;
use crate::shadowing::ray::with_coverage;

/// The share of a pixel that textures are filtered over. Samples do the rest; a user's derivatives need some width.
const FOOTPRINT: f32 = 1.0 / 16.0;

impl<F: Real> Vertex<F> {
    #[kernel]
    pub fn on(seen: SurfaceHit<F>) -> Self {
        let Surface { position, face_normal, normal, layered, .. } = seen.surface;
        Self { position, lift: face_normal * seen.clearance, lit_side: layered.select(Vec3::all(0.0), normal) }
    }
}

impl<'b, F: Real> Tracer<'_, 'b, F> {
    #[kernel]
    pub(super) fn surface_at(&self, active: Mask<F>, ray: Ray<F>, found: RayHit<F>) -> SurfaceHit<F> {
        let place = ray.origin + ray.direction * found.distance;
        let width = GBuffer::<F>::new(&self.bindings.records).pixel_at(place.dot(place).sqrt()) * FOOTPRINT;
        surface_at(&self.bindings.materials, active, found, ray.direction, width)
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
        let found = seen.surface.if_layered(&self.bindings.materials, is_lit, plain, |row, lanes| {
            self.interact_layered(lanes, row, seen, query)
        });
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

    #[kernel(stage)]
    fn interact_layered(
        &self,
        active: Mask<F>,
        row: Int<Uniform<F>>,
        seen: SurfaceHit<F>,
        query: BsdfQuery<F>,
    ) -> Interaction<F> {
        let surface = seen.surface;
        let (bsdf, lobes) = seen.layers(&self.bindings.materials, row);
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
pub(super) fn glow<F: Real>(surface: Surface<F>) -> Vec3<F> {
    surface.unlit.select(surface.reflectance.base_color + surface.emissive, surface.emissive)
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
