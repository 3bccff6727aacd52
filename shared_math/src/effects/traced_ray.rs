//! The light along a ray from a pixel of the G-buffer. Its hit is shaded like any surface, with IBL and the directional lights.

use std::f32::consts::PI;

use lanes::prelude::*;

use crate::g_buffer::{GBuffer, GBufferSample, fade_out};
use crate::geometry::bvh::{FAR, Ray, RayFilter, RayFlags, RayHit, Tlas, closest_hit};
use crate::geometry::hit::hit_of_ray;
use crate::lighting::surface::radiance_of;
use crate::lighting::{IndirectLight, Lighting};
use crate::lights::shadow::Shadows;
use crate::material::surface::{is_masked_out, material_at_hit};
use crate::material::{Materials, Surface};
use crate::records::{DrawFlags, NO_TRIANGLE};
use crate::render_target::bounded;

/// The most hits that a ray skips, such as the holes of a masked surface, before it counts as a miss.
const MOST_PASSED: i32 = 12;

/// A ray in view space.
#[derive(Clone, Copy)]
pub struct TracedRay<F: Real> {
    /// The point that it leaves.
    pub from: GBufferSample<F>,
    /// A unit vector.
    pub direction: Vec3<F>,
    /// Its hits fade out towards this.
    pub max_distance: F,
    /// Whether a face that is not drawn from its side is black, and not missing.
    pub is_stopped_by_backs: bool,
    /// What it hits is at least this rough. A ray that stands for a wide cone would else make a blotch of a highlight.
    pub least_roughness: F,
}

/// The state of one path: first the ray itself, then the shadow ray from its hit towards the sun.
#[derive(Clone, Copy, Value)]
struct Path<F: Real> {
    ray: Ray<F>,
    passed: Int<F>,
    is_over: Mask<F>,
    is_to_sun: Mask<F>,
    /// The radiance so far, premultiplied by the weight in w.
    color: Vec4<F>,
    /// What the sun adds if nothing is in its way.
    sunlight: Vec3<F>,
}

/// The `cast` of [`trace`] that walks our own BVH.
#[kernel]
pub fn cast_in_bvh<F: Real>(
    materials: &Materials<'_, F::Memory>,
    tlas: Tlas<Uniform<F>>,
    active: Mask<F>,
    ray: Ray<F>,
    both_sides: Mask<F>,
) -> RayHit<F> {
    closest_hit(&materials.geometry, tlas, active, ray, RayFilter::new(RayFlags::INDIRECT.into(), both_sides))
}

/// The radiance of a ray's hit, premultiplied by w: 0 for a miss. `cast(lanes, ray, both_sides)` returns the closest hit, and
/// may return back faces even without `both_sides`.
#[kernel]
pub fn trace<F: Real>(
    lighting: &Lighting<'_, F::Memory>,
    materials: &Materials<'_, F::Memory>,
    active: Mask<F>,
    TracedRay { from: own, direction, max_distance, is_stopped_by_backs, least_roughness }: TracedRay<F>,
    cast: impl Fn(Mask<F>, Ray<F>, Mask<F>) -> RayHit<F>,
) -> Vec4<F> {
    let g_buffer = GBuffer::<F>::new(&materials.records);
    let width = g_buffer.pixel_at(own.position.z);
    let origin = g_buffer.to_world(own.position + own.normal * (width * 0.25));
    let ray = Ray { origin, direction: g_buffer.to_world(direction), span: vec2(F::from(0.0), max_distance) };
    let start = Path { ray, is_over: !active, ..Path::zeroed() };
    let path = repeat_while(
        start,
        |path| !path.is_over & path.passed.less(MOST_PASSED),
        |path, active| {
            let hit = cast(active, path.ray, path.is_to_sun | Mask::from(is_stopped_by_backs));
            let missed = Path { is_over: true.into(), color: path.color + path.sunlight.extend(0.0), ..path };
            let is_met = active & !hit.id.equals(NO_TRIANGLE);
            when(is_met, missed, || {
                let width = g_buffer.pixel_at(own.position.z + hit.distance);
                let surface = material_at_hit(
                    materials,
                    is_met,
                    hit_of_ray(&materials.geometry, is_met, hit, path.ray.direction, width).0,
                );
                let is_drawn = surface.face_normal.dot(path.ray.direction).less(1e-3);
                let flags = materials.geometry.draw(hit.id).flags;
                let counts = !is_masked_out(materials, surface)
                    & path
                        .is_to_sun
                        .select(flags.has(DrawFlags::SHADOWS_SUN), is_drawn | Mask::from(is_stopped_by_backs));
                let span = vec2(hit.distance * 1.000_01 + 1e-12, path.ray.span.y);
                let beyond = Path { ray: Ray { span, ..path.ray }, passed: path.passed + 1, ..path };
                let dark = path.is_to_sun.select(path.color, Vec3::all(0.0).extend(1.0));
                let ended = counts.select(Path { is_over: true.into(), color: dark, ..path }, beyond);
                let is_seen = is_met & counts & is_drawn & !path.is_to_sun;
                when(is_seen, ended, || {
                    lit(
                        lighting,
                        materials,
                        is_seen,
                        surface,
                        least_roughness,
                        width,
                        fade_out(hit.distance, max_distance),
                    )
                })
            })
        },
    );
    bounded(path.color)
}

/// Shades a ray's hit, and returns the path with its shadow ray towards the sun.
#[kernel]
fn lit<F: Real>(
    lighting: &Lighting<'_, F::Memory>,
    materials: &Materials<'_, F::Memory>,
    active: Mask<F>,
    mut surface: Surface<F>,
    least_roughness: F,
    width: F,
    weight: F,
) -> Path<F> {
    surface.reflectance.roughness = surface.reflectance.roughness.at_least(least_roughness);
    let lights = lighting.lights.all::<F>();
    let radiance = radiance_of(lighting, materials, active, surface, lights, IndirectLight::zeroed());
    let color = radiance.total().xyz();
    // A clear coat stays smooth, so its highlight is held to that of so rough a mirror.
    let sun = lighting.lights.get::<F>(materials.records.header::<F>().sun.at_least(0));
    let peak = F::splat(sun.intensity.greatest()) / (least_roughness.squared().squared() * PI).at_least(1e-12);
    let sunlight = radiance.sunlight.map(|channel| channel.at_most(peak));
    let shadows: Shadows<Uniform<F>> = materials.records.get::<F, _>(materials.records.header::<F>().shadows);
    let to_sun = Vec3::splat(shadows.axes[2]);
    let origin = surface.position + surface.face_normal * (width * 0.5);
    Path {
        ray: Ray { origin, direction: to_sun, span: [0.0, FAR].into() },
        passed: 0.into(),
        is_over: sunlight.greatest().less_eq(0.0),
        is_to_sun: true.into(),
        color: color.extend(1.0) * weight,
        sunlight: sunlight * weight,
    }
}
