//! What a ray finds on a surface.

use lanes::prelude::*;

use super::Tracer;
use super::interaction::{Boundary, Interaction, Question, Vertex};
use crate::bsdf::metallic_roughness::SMOOTHEST;
use crate::bsdf::scattering::{Incidence, MIRROR, Scattered, Scattering};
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
pub struct Met<F: Real> {
    /// Its normals are those of the side that is seen, and its alpha is its coverage in every alpha mode.
    pub surface: Surface<F>,
    /// Whether that side is the back, and whether the material has none.
    is_behind: Mask<F>,
    is_turned: Mask<F>,
    extent: F,
}

impl<F: Real> Met<F> {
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
    pub(super) fn surface_at(&self, active: Mask<F>, ray: Ray<F>, found: RayHit<F>) -> Met<F> {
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
        Met { surface, is_behind, is_turned, extent }
    }

    /// Emits, passes and scatters.
    #[kernel]
    pub(super) fn interact(&self, active: Mask<F>, met: Met<F>, asked: Question<F>) -> Interaction<F> {
        let surface = met.surface;
        let is_lit = active & !surface.unlit & surface.alpha.greater(0.0);
        let plain = when(is_lit & !surface.layered, Interaction::emitting(glow(surface)), || {
            let scattering = self.scattering(surface.plain_bsdf(), LobeSet::plain(), met, asked.albedo);
            Interaction { emitted: surface.emissive, ..answer(&scattering, asked) }
        });
        let found = self.if_layered(is_lit, met, plain, |row, lanes| self.interact_layered(lanes, row, met, asked));
        let covered = |scattered: Scattered<F>| Scattered { value: scattered.value * surface.alpha, ..scattered };
        let [emitted, passing] = with_coverage(met, [found.emitted, found.passing]);
        let is_hole = surface.alpha.less_eq(0.0);
        Interaction {
            emitted,
            passing,
            is_hole,
            of_light: covered(found.of_light),
            of_ray: covered(found.of_ray),
            ..found
        }
    }

    /// What a surface emits, and the share of the light from behind that comes straight through.
    #[kernel]
    pub(super) fn cross(&self, active: Mask<F>, met: Met<F>, random: Vec2<F>) -> [Vec3<F>; 2] {
        let plain = [glow(met.surface), Vec3::all(0.0)];
        with_coverage(met, self.if_layered(active, met, plain, |row, _| self.cross_layered(row, met, random)))
    }

    #[kernel(stage)]
    fn cross_layered(&self, row: Int<Uniform<F>>, met: Met<F>, random: Vec2<F>) -> [Vec3<F>; 2] {
        let (bsdf, lobes) = self.layers_at(row, met);
        let clear = || self.scattering(bsdf, lobes, met, random).clear();
        let emitted = bsdf.emitted(lobes, met.surface.emissive, met.surface.hit.to_eye);
        [emitted, lobes.with(LobeFlags::TRANSMISSION, Vec3::all(0.0), clear)]
    }

    #[kernel(stage)]
    fn interact_layered(
        &self,
        active: Mask<F>,
        row: Int<Uniform<F>>,
        met: Met<F>,
        asked: Question<F>,
    ) -> Interaction<F> {
        let surface = met.surface;
        let (bsdf, lobes) = self.layers_at(row, met);
        let (ior, channels, coin) =
            lobes.with(LobeFlags::DISPERSION, (bsdf.layers.ior, Vec3::all(1.0), asked.coin), || {
                one_channel(bsdf.layers, asked)
            });
        let scattering =
            self.scattering(Bsdf { layers: Layers { ior, ..bsdf.layers }, ..bsdf }, lobes, met, asked.albedo);
        let found = answer(&scattering, Question { coin, ..asked });
        let [of_light, of_ray] = lobes.with(LobeFlags::PROGRAM, [found.of_light.value, found.of_ray.value], || {
            let materials = &self.bindings.materials;
            let programmed = Programmed { materials, material: material_of::<F>(materials, row), active, surface };
            let is_sampled = found.of_ray.density.greater(0.0);
            let of_ray = programmed.light(found.direction, found.of_ray.value, |_| surface);
            [programmed.light(asked.to_light, found.of_light.value, |_| surface), of_ray * is_sampled.then_real(1.0)]
        });
        let volume = lobes.with(LobeFlags::VOLUME, Boundary::zeroed(), || Boundary {
            absorption: bsdf.layers.absorption,
            is_entry: !met.is_behind,
            is_exit: met.is_behind,
        });
        Interaction {
            emitted: bsdf.emitted(lobes, surface.emissive, surface.hit.to_eye),
            of_light: Scattered { value: of_light, ..found.of_light },
            of_ray: Scattered { value: of_ray, ..found.of_ray },
            channels,
            volume,
            ..found
        }
    }

    /// Calls `body(primitive, lanes)` for each primitive with layers.
    #[kernel]
    fn if_layered<V: Value<F>>(
        &self,
        active: Mask<F>,
        met: Met<F>,
        otherwise: V,
        body: impl FnMut(Int<Uniform<F>>, Mask<F>) -> V,
    ) -> V {
        if self.bindings.features.materials.lobes.is_empty() {
            return otherwise;
        }
        let primitive = self.bindings.geometry.draw(met.surface.hit.triangle).primitive;
        for_each_distinct(active & met.surface.layered, primitive, otherwise, body)
    }

    #[kernel]
    pub(super) fn layers_at(&self, row: Int<Uniform<F>>, met: Met<F>) -> (Bsdf<F>, LobeSet<F, true>) {
        let materials = &self.bindings.materials;
        let bsdf = bsdf_at(materials, row, met.surface);
        let coat_normal = met.is_turned.select(-bsdf.coat_normal, bsdf.coat_normal);
        (Bsdf { coat_normal, ..bsdf }, lobes_of(materials, material_of::<F>(materials, row)))
    }

    #[kernel]
    pub(super) fn scattering<const LAYERED: bool>(
        &self,
        bsdf: Bsdf<F>,
        lobes: LobeSet<F, LAYERED>,
        met: Met<F>,
        random: Vec2<F>,
    ) -> Scattering<'b, F, LAYERED> {
        let incidence = Incidence { to_eye: met.surface.hit.to_eye, is_behind: met.is_behind, random };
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
fn with_coverage<F: Real>(met: Met<F>, [emitted, clear]: [Vec3<F>; 2]) -> [Vec3<F>; 2] {
    let alpha = met.surface.alpha;
    [emitted * (!met.is_turned).then_real(alpha), Vec3::all(1.0).mix(clear, alpha)]
}

/// A mirror would show a punctual light in no pixel, so for those it is as rough as the rasterizer makes it.
#[kernel]
fn answer<F: Real, const LAYERED: bool>(scattering: &Scattering<'_, F, LAYERED>, asked: Question<F>) -> Interaction<F> {
    let ray = scattering.sample(asked.direction, asked.coin);
    Interaction {
        passing: scattering.clear(),
        of_light: scattering.eval(asked.to_light, asked.is_punctual.select(F::from(SMOOTHEST), F::from(MIRROR))),
        light_passes: scattering.passes(asked.to_light),
        direction: ray.direction,
        of_ray: ray.is_valid.select(scattering.eval(ray.direction, F::from(MIRROR)), Scattered::zeroed()),
        ray_passes: scattering.passes(ray.direction),
        is_specular: ray.is_specular,
        ..Interaction::emitting(Vec3::all(0.0))
    }
}

/// Picks red, green or blue by what the path still carries. Returns its index of refraction, the channels' weights, and
/// the coin for further use.
#[kernel]
fn one_channel<F: Real>(layers: Layers<F>, asked: Question<F>) -> (F, Vec3<F>, F) {
    let carried = asked.throughput;
    let chances = carried * (carried.x + carried.y + carried.z).at_least(1e-30).inverse();
    let iors = dispersed(layers.ior, layers.dispersion);
    let is_red = asked.coin.less(chances.x);
    let is_blue = asked.coin.greater_eq(chances.x + chances.y) & chances.z.greater(0.0);
    let (ior, start, chance) = is_red.select(
        (iors.x, F::from(0.0), chances.x),
        is_blue.select((iors.z, chances.x + chances.y, chances.z), (iors.y, chances.x, chances.y)),
    );
    let weight = chance.at_least(1e-30).inverse();
    let channels = vec3(is_red.then_real(weight), (!is_red & !is_blue).then_real(weight), is_blue.then_real(weight));
    (ior, channels, rescaled(asked.coin, start, chance))
}
