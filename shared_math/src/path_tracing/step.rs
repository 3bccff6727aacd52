//! One step of a path: a ray, and what becomes of it where it ends.

use lanes::color::luminance;
use lanes::prelude::*;

use super::interaction::{BsdfQuery, Interaction, Vertex};
use super::light_choice::LightSample;
use super::{FAR, Path, Term, Tracer};
use crate::bsdf::transmission::{over_nothing, transmittance};
use crate::floor::under_floor;
use crate::g_buffer::GBuffer;
use crate::geometry::bvh::{Ray, RayFilter, RayFlags, RayHit, closest_hit};
use crate::material::Surface;
use crate::material::ray::SurfaceHit;
use crate::noise::hash;
use crate::records::NO_TRIANGLE;
use crate::render_target::BRIGHTEST;
use crate::sampling::{mis_weight, rescaled};
use crate::shadowing::origin::terminator_lift;
use crate::sobol::scrambled_sobol;

/// Russian roulette begins once a path has scattered so often.
const SURE_SCATTERINGS: i32 = 3;

/// What a step draws random numbers for, two for each.
#[derive(Clone, Copy)]
enum Use {
    Camera,
    Light,
    Direction,
    /// Passing, reflecting and ending.
    Choices,
    Albedo,
    Fog,
}

/// The random numbers of one step.
#[derive(Clone, Copy)]
struct Sampler<F: Real> {
    seed: Int<F>,
    sample: Int<F>,
}

impl<F: Real> Sampler<F> {
    #[kernel]
    fn pair(self, purpose: Use) -> Vec2<F> {
        scrambled_sobol(hash(self.seed + purpose as i32), self.sample)
    }
}

impl<F: Real> Tracer<'_, '_, F> {
    /// Takes a pixel's path to its next vertex. Where it ends, the next step starts the next sample.
    #[kernel]
    pub fn step(&self, active: Mask<F>, pixel: [Int<F>; 2], path: Path<F>) -> Path<F> {
        let (path, hit) = self.extend(active, pixel, path);
        self.shade(active, pixel, path, hit)
    }

    #[kernel]
    fn sampler(&self, [x, y]: [Int<F>; 2], path: &Path<F>) -> Sampler<F> {
        let of_pixel = hash(hash(Int::splat(hash(self.settings().seed)) + x) + y);
        Sampler { seed: hash(of_pixel + path.steps), sample: path.sample }
    }

    /// The first half of a [step](Self::step): finds where the ray ends, on a surface or in fog.
    #[kernel]
    pub fn extend(&self, active: Mask<F>, [x, y]: [Int<F>; 2], path: Path<F>) -> (Path<F>, RayHit<F>) {
        let sampler = self.sampler([x, y], &path);
        let path = when(active & path.steps.equals(0), path, || {
            self.leave_camera(path, vec2(x.to_real(), y.to_real()) + sampler.pair(Use::Camera))
        });

        let is_primary = path.scatterings.equals(0);
        let sees = is_primary.select(Flags::from(RayFlags::CAMERA), RayFlags::INDIRECT.into());
        let filter = RayFilter { below_id: path.passed, ..RayFilter::<F>::new(sees, !is_primary) };
        let hit = closest_hit(&self.bindings.geometry, self.settings().tlas, active, path.ray, filter);
        let distance = match self.bindings.features.lighting.fog {
            Some(_) => self.collision(path.ray, hit.distance, sampler.pair(Use::Fog).x),
            None => hit.distance,
        };
        (path, distance.less(hit.distance).select(RayHit { id: NO_TRIANGLE.into(), distance, ..hit }, hit))
    }

    /// The second half: adds the light that the ray finds, and chooses the next one.
    #[kernel]
    pub fn shade(&self, active: Mask<F>, pixel: [Int<F>; 2], path: Path<F>, hit: RayHit<F>) -> Path<F> {
        let sampler = self.sampler(pixel, &path);
        let escapes = hit.id.equals(NO_TRIANGLE) & hit.distance.greater_eq(path.ray.span.y);
        let path = match self.bindings.features.lighting.lights.area_lights {
            true => self.add(
                path,
                self.area_lights_along(&path, hit.distance) * path.volume.spread.complement(),
                Term::Lights,
                path.scatterings,
            ),
            false => path,
        };
        let path = when(active & escapes, path, || self.escape(pixel, path).ended());
        when(active & !escapes, path, || self.visit(active & !escapes, path, hit, sampler))
    }

    /// A new path, through a position in pixels.
    #[kernel]
    fn leave_camera(&self, path: Path<F>, place: Vec2<F>) -> Path<F> {
        let records = &self.bindings.records;
        let [origin, direction] = GBuffer::<F>::new(records).view_ray(place);
        let per_depth = direction.dot(Vec3::splat(records.camera::<F>().forward)).inverse();
        let span = Vec2::<F>::splat(self.settings().depths).map(|depth| (depth * per_depth).at_most(FAR));
        // A sample is opaque, unless it comes to see the background.
        let sum = when_uniform(!self.settings().splits_terms, path.sum, || Vec4 { w: path.sum.w + 1.0, ..path.sum });
        Path { ray: Ray { origin, direction, span }, throughput: Vec3::all(1.0), ..Path::before(path.sample, sum) }
    }

    /// Adds what a ray sees that hits nothing.
    #[kernel]
    fn escape(&self, pixel: [Int<F>; 2], path: Path<F>) -> Path<F> {
        let is_primary = path.scatterings.equals(0);
        let lit = self.environment_along(&path).extend(1.0);
        let seen = match self.bindings.features.skybox {
            true => lit,
            false => is_primary.select(Vec4::splat(self.bindings.records.environment::<F>().background), lit),
        };
        let seen = if self.bindings.features.floor {
            is_primary.select(under_floor(&self.bindings.records, seen, pixel), seen)
        } else {
            seen
        };
        let path = self.add(path, seen.xyz(), Term::Environment, path.scatterings);
        let white = F::splat(self.bindings.records.header::<F>().exposure.inverse());
        let clear = over_nothing(path.throughput * seen.w.complement(), white);
        Path {
            sum: when_uniform(!self.settings().splits_terms, path.sum, || path.sum + clear.xyz().extend(-clear.w)),
            ..path
        }
    }

    /// Adds the light that leaves the end of a ray, on a surface or in fog, and sends the path on.
    #[kernel]
    fn visit(&self, active: Mask<F>, path: Path<F>, hit: RayHit<F>, sampler: Sampler<F>) -> Path<F> {
        let is_surface = active & !hit.id.equals(NO_TRIANGLE);
        let seen: SurfaceHit<F> = when(is_surface, Value::zeroed(), || self.surface_at(is_surface, path.ray, hit));
        let in_fog = Vertex { position: path.ray.origin + path.ray.direction * hit.distance, ..Vertex::zeroed() };
        let vertex = is_surface.select(Vertex::on(seen), in_fog);
        let may_scatter = path.scatterings.less_eq(Int::splat(self.settings().bounces));
        let light = self.sample_light(active & may_scatter, vertex, sampler.pair(Use::Light));

        let choices = sampler.pair(Use::Choices);
        let is_layered = is_surface & seen.surface.layered;
        let for_albedo = when(is_layered, Vec2::all(0.0), || sampler.pair(Use::Albedo));
        let query = BsdfQuery {
            to_light: light.direction,
            is_punctual: light.is_punctual,
            throughput: path.throughput,
            direction: sampler.pair(Use::Direction),
            coin: choices.y,
            for_albedo,
        };
        let found = self.interact(is_surface, seen, query);
        let found = match self.bindings.features.lighting.fog {
            Some(_) => when(active & !is_surface, found, || self.interact_with_fog(&path, query)),
            None => found,
        };

        let volume = found.boundary.around(path.volume);
        let left = transmittance(volume.absorption, hit.distance - path.ray.span.x);
        let path = Path { throughput: path.throughput * left * found.channels, volume, ..path };
        let weight = path.weight_against(self.mesh_light_density(is_surface, &path, seen));
        let emitted = found.emitted * (weight * volume.spread.complement());
        let source = if_primary(path, Term::Environment, Term::Bounce);
        let path = self.add_as(path, emitted, source, path.scatterings);
        // A ray can find any other light by chance, so both ways to it must start at one point.
        let is_smoothed =
            is_surface & light.is_punctual & !found.transmits_light & found.of_light.value.greatest().greater(0.0);
        let Surface { hit: on_triangle, face_normal, .. } = seen.surface;
        let lift = terminator_lift(&self.bindings.geometry, is_smoothed, on_triangle, face_normal, light.direction);
        let smoothed = Vertex { position: vertex.position + lift, ..vertex };
        let path = self.add_light(active & may_scatter, path, smoothed, light, &found, for_albedo);

        let scattered = scattered(path, vertex, light.importance_scale, &found);
        let passed =
            Path { ray: Ray { span: vec2(hit.distance, path.ray.span.y), ..path.ray }, passed: hit.id, ..path };
        continue_path(passed, scattered, &found, may_scatter, choices.x)
    }

    /// Next-event estimation: adds a light sample, as far as nothing is in its way.
    #[kernel]
    fn add_light(
        &self,
        active: Mask<F>,
        path: Path<F>,
        vertex: Vertex<F>,
        light: LightSample<F>,
        found: &Interaction<F>,
        for_albedo: Vec2<F>,
    ) -> Path<F> {
        let weight = light.is_punctual.select(F::from(1.0), mis_weight(light.density, found.of_light.density));
        let unshadowed = found.of_light.value * light.radiance * (weight / light.density.at_least(1e-30));
        // The vertex before the lens has had this light, by a shadow ray that went straight through. The camera sees it
        // where the path leaves the lens.
        let is_counted =
            light.is_punctual & found.is_lens & found.transmits_light & (path.is_diffused | found.boundary.is_entry);
        let is_lit =
            active & !is_counted & light.density.greater(0.0) & (unshadowed * path.throughput).greatest().greater(0.0);
        when(is_lit, path, || {
            let volume = found.boundary.after(path.volume, found.transmits_light);
            let left = (light.is_punctual | light.distance.less(FAR)).then_real(volume.spread).complement();
            let arriving = self.shadow(is_lit, vertex.origin(found.transmits_light), volume, light, for_albedo);
            self.add_as(path, unshadowed * arriving * left, light.term, path.scatterings + 1)
        })
    }

    #[kernel]
    fn add(&self, path: Path<F>, radiance: Vec3<F>, source: Term, scatterings: Int<F>) -> Path<F> {
        self.add_as(path, radiance, Int::from(source as i32), scatterings)
    }

    /// Adds light that has scattered so often on its way to the camera. `source` is its [`Term`], unless it is indirect.
    #[kernel]
    fn add_as(&self, path: Path<F>, radiance: Vec3<F>, source: Int<F>, scatterings: Int<F>) -> Path<F> {
        let is_indirect = scatterings.greater(1);
        let light = (radiance * path.throughput).map(|channel| channel.within(0.0, BRIGHTEST));
        let clamp = F::splat(self.settings().clamp);
        let is_clamped = is_indirect & light.greatest().greater(clamp);
        let light = when(is_clamped, light, || light * (clamp / light.greatest().at_least(clamp)));
        let added = when_uniform(self.settings().splits_terms, light.extend(0.0), || {
            let is_elsewhere = source.equals(Term::Bounce as i32) & path.scatterings.greater(0);
            let term = (is_indirect | is_elsewhere).select(path.term, source);
            let [x, y, z, w]: [F; 4] = each(|channel| term.equals(channel as i32).then_real(luminance(light)));
            vec4(x, y, z, w)
        });
        Path { sum: path.sum + added, ..path }
    }
}

#[kernel]
fn if_primary<F: Real>(path: Path<F>, yes: Term, no: Term) -> Int<F> {
    path.scatterings.equals(0).select(Int::from(yes as i32), Int::from(no as i32))
}

/// The path along the sampled direction.
#[kernel]
fn scattered<F: Real>(path: Path<F>, vertex: Vertex<F>, importance_scale: F, found: &Interaction<F>) -> Path<F> {
    let own_term = found.is_specular.select(Int::from(Term::Specular as i32), Int::from(Term::Bounce as i32));
    Path {
        scatterings: path.scatterings + 1,
        ray: Ray { origin: vertex.origin(found.transmits_ray), direction: found.direction, span: [0.0, FAR].into() },
        passed: 0.into(),
        throughput: path.throughput * found.of_ray.value * found.of_ray.density.at_least(1e-30).inverse(),
        volume: found.boundary.after(path.volume, found.transmits_ray),
        is_diffused: path.is_diffused | !(found.is_lens & found.transmits_ray),
        density: found.of_ray.density,
        importance_scale,
        term: path.scatterings.equals(0).select(own_term, path.term),
        ..path
    }
}

/// Chooses among passing straight on, scattering and ending.
#[kernel]
fn continue_path<F: Real>(
    passed: Path<F>,
    scattered: Path<F>,
    found: &Interaction<F>,
    may_scatter: Mask<F>,
    random: F,
) -> Path<F> {
    let passing = found.passing.greatest();
    // Clear glass reflects little, but that is often what shows it.
    let chance = passing.at_most(0.9).at_least(found.uncovered);
    let passes = random.less(chance);
    let (path, chance, start) = passes.select(
        (Path { throughput: passed.throughput * found.passing, ..passed }, chance, F::from(0.0)),
        (scattered, chance.complement(), chance),
    );
    let throughput = path.throughput * chance.at_least(1e-30).inverse();
    let is_sure = passes | path.scatterings.less(SURE_SCATTERINGS);
    let survival =
        is_sure.select(throughput.greatest().greater(0.0).then_real(1.0), throughput.greatest().saturate().sqrt());
    let survives = (passes | may_scatter) & rescaled(random, start, chance).less(survival);
    let throughput = throughput * survival.at_least(1e-30).inverse();
    survives.select(Path { steps: path.steps + 1, throughput, ..path }, passed.ended())
}
