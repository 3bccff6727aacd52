//! Reflections by rays through the world. What they meet is textured, and lit by the environment and the directional
//! lights as a plain material is.

use lanes::prelude::*;

use super::ssr::reflected;
use crate::bindings::Bindings;
use crate::bsdf::metallic_roughness::{brdf, lobe_axis};
use crate::g_buffer::{GBuffer, Reach, fade_out};
use crate::geometry::bvh::{Ray, RayHit};
use crate::ibl::{ibl_radiance, reflect_plain};
use crate::material::{Surface, surface_of};
use crate::records::{DrawFlags, NO_TRIANGLE};
use crate::shading::shade::bounded;

/// The most surfaces that a ray passes, such as the holes of a masked one, before it counts as a miss.
const MOST_PASSED: i32 = 12;

/// A ray on its way: first from the mirror, and then from what it met towards the sun.
#[derive(Clone, Copy, Value)]
struct Path<F: Real> {
    ray: Ray<F>,
    passed: Int<F>,
    is_over: Mask<F>,
    is_to_sun: Mask<F>,
    /// What has been found, with its weight.
    color: Vec4<F>,
    /// What the sun adds if nothing is in its way.
    sunlight: Vec3<F>,
}

/// What a pixel reflects, for the [`Reach`] at `row`. `cast(lanes, ray, both_sides)` finds the first triangle along a ray;
/// it may give back faces in any case.
#[kernel]
pub fn ray_reflections<F: Real>(
    bindings: &Bindings<'_, F::Memory>,
    row: Int<Uniform<F>>,
    pixel: [Int<F>; 2],
    cast: impl Fn(Mask<F>, Ray<F>, Mask<F>) -> RayHit<F>,
) -> Vec4<F> {
    let (settings, g_buffer): (Reach<Uniform<F>>, _) =
        (bindings.records.get::<F, _>(row), GBuffer::<F>::new(&bindings.records));
    let (own, reach) = (g_buffer.at(pixel[0], pixel[1]), F::splat(settings.distance));
    let ((direction, weight), width) = (reflected(&g_buffer, settings, own, pixel), g_buffer.pixel_at(own.position.z));
    let (origin, direction) =
        (g_buffer.to_world(own.position + own.normal * (width * 0.25)), g_buffer.to_world(direction));
    let ray = Ray { origin, direction, span: vec2(F::from(0.0), reach) };
    let start = Path { ray, is_over: weight.less_eq(0.0), ..Path::zeroed() };
    let path = repeat_while(
        start,
        |path| !path.is_over & path.passed.less(MOST_PASSED),
        |path, active| {
            let hit = cast(active, path.ray, path.is_to_sun);
            let missed = Path { is_over: true.into(), color: path.color + path.sunlight.extend(0.0), ..path };
            let is_met = active & !hit.id.equals(NO_TRIANGLE);
            when(is_met, missed, || {
                let width = g_buffer.pixel_at(own.position.z + hit.distance);
                let (surface, is_solid, is_drawn) =
                    surface_of(&bindings.materials, is_met, hit, path.ray.direction, width);
                let flags = bindings.geometry.draw(hit.id).flags;
                let counts = is_solid & path.is_to_sun.select(flags.has(DrawFlags::SHADOWS_SUN), is_drawn);
                let span = vec2(hit.distance * 1.000_01 + 1e-12, path.ray.span.y);
                let beyond = Path { ray: Ray { span, ..path.ray }, passed: path.passed + 1, ..path };
                let ended = counts.select(Path { is_over: true.into(), ..path }, beyond);
                when(counts & !path.is_to_sun, ended, || {
                    lit(bindings, surface, -path.ray.direction, width, weight * fade_out(hit.distance, reach))
                })
            })
        },
    );
    bounded(path.color)
}

/// The path once it has met a surface.
#[kernel]
fn lit<F: Real>(
    bindings: &Bindings<'_, F::Memory>,
    surface: Surface<F>,
    to_eye: Vec3<F>,
    width: F,
    weight: F,
) -> Path<F> {
    let Surface { reflectance, normal, .. } = surface;
    let axis = lobe_axis(normal, to_eye, reflectance.roughness);
    let arriving = ibl_radiance(&bindings.lighting.ibl, normal, axis, reflectance.roughness, surface.occlusion);
    let ambient = reflect_plain(&bindings.lighting.ibl, surface, to_eye, arriving);
    let start = [ambient.diffuse + ambient.specular + surface.emissive, Vec3::all(0.0), Vec3::all(0.0)];
    let [color, sunlight, to_sun] =
        repeat(bindings.lighting.lights.all::<F>().count, start, |index, [color, sunlight, to_sun]| {
            let light = bindings.lighting.lights.get::<F>(index);
            when_uniform(light.directional, [color, sunlight, to_sun], || {
                let to_light = Vec3::splat(light.backward);
                let added = brdf(reflectance, normal, to_eye, to_light)
                    * Vec3::splat(light.intensity)
                    * normal.dot(to_light).at_least(0.0);
                when_uniform(light.shadowed, [color + added, sunlight, to_sun], || [color, added, to_light])
            })
        });
    let (color, sunlight) = surface.unlit.select((reflectance.base_color, Vec3::all(0.0)), (color, sunlight));
    let origin = surface.position + surface.face_normal * (width * 0.5);
    Path {
        ray: Ray { origin, direction: to_sun, span: [0.0, 1e30].into() },
        passed: 0.into(),
        is_over: sunlight.greatest().less_eq(0.0),
        is_to_sun: true.into(),
        color: color.extend(1.0) * weight,
        sunlight: sunlight * weight,
    }
}
