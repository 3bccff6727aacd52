//! Measuring a material at one point, over roughness and the angle of view.
//!
//! The results are a render target. Each angle has [`PARTS`] columns, which are independent estimates, and each roughness
//! has two lines: its [`Albedos`], and then its [`Faults`].

use lanes::color::luminance;
use lanes::elementary::divide;
use lanes::prelude::*;

use super::Tracer;
use crate::bindings::Bindings;
use crate::bsdf::metallic_roughness::{Lobes, Reflectance};
use crate::bsdf::scattering::MIRROR;
use crate::geometry::bvh::{Ray, RayHit};
use crate::material::Surface;
use crate::material::layers::material_of;
use crate::material::program::Programmed;
use crate::material::ray::SurfaceHit;
use crate::noise::hash;
use crate::sampling::{axes_about, cosine_weighted, from_axes, on_circle};
use crate::sobol::scrambled_sobol;

/// The angles from the normal: 0 and then every ten degrees.
pub const ANGLES: usize = 9;
/// See [`ANGLES`].
pub const ANGLE_STEP: f32 = 10.0;
/// The roughnesses, evenly from 0 to 1.
pub const ROUGHNESSES: usize = 11;
/// The columns of one angle.
pub const PARTS: usize = 16;
const SAMPLES: i32 = 1024;

/// What a point gives back of a white surrounding.
#[derive(Clone, Copy, Value)]
pub struct Albedos<F: Real> {
    /// By its BSDF, as paths and punctual lights see it.
    pub of_bsdf: Vec3<F>,
    /// By its response to the environment in the rasterizer, in the brightest channel.
    pub of_environment: F,
}

/// What may be wrong with a BSDF besides its albedo.
#[derive(Clone, Copy, Value)]
pub struct Faults<F: Real> {
    /// Its luminance for one direction to the light, and with eye and light swapped.
    pub swapped: Vec2<F>,
    /// The share of directions that give a negative value.
    pub negative: F,
    /// The share that give a NaN or an infinity.
    pub not_finite: F,
}

/// A pixel of the results, at the middle of the triangle whose id is at `row`.
#[kernel]
pub fn furnace_pixel<F: Real>(
    bindings: &Bindings<'_, F::Memory>,
    row: Int<Uniform<F>>,
    [x, y]: [Int<F>; 2],
) -> Vec4<F> {
    let triangle = bindings.records.get::<F, _>(row);
    let (angle, part) = divide(x, (PARTS as i32).into());
    let tilt = on_circle(angle.to_real() * (ANGLE_STEP / 360.0));
    let probe = Probe {
        tracer: Tracer::new(bindings),
        triangle,
        roughness: (y >> 1).to_real() * (1.0 / (ROUGHNESSES - 1) as f32),
        seed: hash(x),
    };
    let eye = vec3(tilt.y, F::from(0.0), tilt.x);
    let light = cosine_weighted(scrambled_sobol(Int::from(0), part));
    y.has(1).select(
        when(y.has(1), Vec4::all(0.0), || probe.faults(eye, light)),
        when(!y.has(1), Vec4::all(0.0), || probe.albedos(eye)),
    )
}

/// A point of a material, with its roughness replaced. Directions are about the triangle's normal.
struct Probe<'a, 'b, F: Real> {
    tracer: Tracer<'a, 'b, F>,
    triangle: Int<Uniform<F>>,
    roughness: F,
    seed: Int<F>,
}

/// What one sample of the BSDF has given.
#[derive(Clone, Copy, Value)]
struct Response<F: Real> {
    /// The BSDF times the cosine, as the user's code returns it, and the density of its direction.
    value: Vec3<F>,
    density: F,
    clear: Vec3<F>,
}

impl<'a, 'b, F: Real> Probe<'a, 'b, F> {
    #[kernel]
    fn albedos(&self, eye: Vec3<F>) -> Vec4<F> {
        let seen = self.seen_from(eye);
        let sum = repeat(SAMPLES.into(), Vec3::all(0.0), |sample, sum| {
            let Response { value, density, clear } = self.respond(seen, Int::splat(sample), true.into(), eye);
            let weight = density.greater(0.0).then_real(density.at_least(1e-30).inverse());
            sum + value.map(|channel| (channel * weight).within(0.0, 1e30)) + clear
        });
        (sum * F::from(1.0 / SAMPLES as f32)).extend(self.of_environment(seen))
    }

    #[kernel]
    fn faults(&self, eye: Vec3<F>, light: Vec3<F>) -> Vec4<F> {
        let views = [self.seen_from(eye), self.seen_from(light)];
        // Three responses for each sample: one way, the other way, and to a direction of the BSDF's own choice.
        let sum = repeat((3 * SAMPLES).into(), Vec4::all(0.0), |step, sum| {
            let (sample, kind) = divide(Int::<F>::splat(step), 3.into());
            let (seen, other) = kind.equals(1).select((views[1], views[0]), (views[0], views[1]));
            let to_light = other.surface.hit.to_eye;
            let value = self.respond(seen, sample, kind.equals(2), to_light).value;
            let bsdf = luminance(value).within(0.0, 1e30) / to_light.dot(seen.surface.normal).at_least(1e-3);
            let is_finite = value.x.abs().less(1e30) & value.y.abs().less(1e30) & value.z.abs().less(1e30);
            let is_negative = is_finite & (-value).greatest().greater(0.0);
            let [forth, back] = each(|way| kind.equals(way as i32).then_real(bsdf));
            sum + vec4(forth, back, is_negative.then_real(1.0 / 3.0), (!is_finite).then_real(1.0 / 3.0))
        });
        sum * F::from(1.0 / SAMPLES as f32)
    }

    /// The response to `to_light`, or where `is_sampled` to a direction that the BSDF samples.
    #[kernel]
    fn respond(&self, seen: SurfaceHit<F>, sample: Int<F>, is_sampled: Mask<F>, to_light: Vec3<F>) -> Response<F> {
        out_of_line(|| {
            let [direction, albedo, coin] = each(|purpose| scrambled_sobol(hash(self.seed + purpose as i32), sample));
            let (bsdf, lobes) = seen.layers(&self.tracer.bindings.materials, self.primitive());
            let scattering = self.tracer.scattering(bsdf, lobes, seen, albedo);
            let ray = scattering.sample(direction, coin.x);
            let to_light = is_sampled.select(ray.direction, to_light);
            let standard = scattering.eval(to_light, F::from(MIRROR));
            let programmed = Programmed { active: scattering.is_lit_from(to_light), ..self.programmed(seen) };
            let value = programmed.active.select(programmed.unclamped_light(to_light, standard.value), standard.value);
            Response { value, density: ray.is_valid.then_real(standard.density), clear: scattering.clear() }
        })
    }

    #[kernel]
    fn of_environment(&self, seen: SurfaceHit<F>) -> F {
        let bindings = self.tracer.bindings;
        let (bsdf, lobes) = seen.layers(&self.tracer.bindings.materials, self.primitive());
        let table = bindings.records.dfg_table::<F>();
        let albedos = bsdf.albedos(lobes, bindings.features.lighting.ibl.brdf, table, seen.surface.hit.to_eye);
        let white = Lobes { diffuse: Vec3::all(1.0), specular: Vec3::all(1.0) };
        let standard = Lobes {
            diffuse: albedos.front + albedos.back,
            specular: albedos.specular + albedos.sheen + Vec3::all(albedos.coat),
        };
        let Lobes { diffuse, specular } = self.programmed(seen).environment(white, standard, |_| seen.surface);
        (diffuse + specular + albedos.refracted).greatest().at_most(1e30)
    }

    #[kernel]
    fn seen_from(&self, eye: Vec3<F>) -> SurfaceHit<F> {
        out_of_line(|| {
            let hit = RayHit { id: Int::splat(self.triangle), distance: F::from(1.0), weights: Vec2::all(1.0 / 3.0) };
            let along = |direction| self.tracer.surface_at(true.into(), Ray { direction, ..Ray::zeroed() }, hit);
            // The first round only finds the triangle's front.
            let mut seen = repeat(2.into(), SurfaceHit::zeroed(), |_, known: SurfaceHit<F>| {
                let normal = known.front_normal().normalized_or([0.0, 0.0, 1.0].into());
                along(-from_axes(axes_about(normal), eye))
            });
            let surface = seen.surface;
            let reflectance = Reflectance { roughness: self.roughness, ..surface.reflectance };
            seen.surface = Surface { normal: surface.face_normal, reflectance, ..surface };
            seen
        })
    }

    #[kernel]
    fn primitive(&self) -> Int<Uniform<F>> {
        self.tracer.bindings.geometry.draw::<Uniform<F>>(self.triangle).primitive
    }

    #[kernel]
    fn programmed(&self, seen: SurfaceHit<F>) -> Programmed<'a, 'b, F> {
        let materials = &self.tracer.bindings.materials;
        Programmed {
            materials,
            material: material_of::<F>(materials, self.primitive()),
            active: true.into(),
            surface: seen.surface,
        }
    }
}
