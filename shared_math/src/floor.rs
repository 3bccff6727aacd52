//! A shadow catcher: a level floor that is not drawn, but darkens the background by the share of its irradiance that is blocked.
//!
//! Each pixel traces a few of the environment's directions and of an area light's points, and an 8x8 block has them all. The
//! floor has no edges, so a plain box filter joins them. Punctual lights stay sharp.

use lanes::color::luminance;
use lanes::prelude::*;

use crate::g_buffer::GBuffer;
use crate::geometry::bvh::{RayFlags, Tlas};
use crate::lights::ltc::Rectangle;
use crate::lights::punctual::{Light, incident_light};
use crate::noise::{DITHER_LEVELS, dither, golden_fraction, index_in_block, rotated_grid};
use crate::records::Records;
use crate::render_target::{Hdr, RenderTarget, pixel_centre};
use crate::shadowing::Shadowing;
use crate::shadowing::ray::ShadowRay;

/// A pixel's rays to each soft light.
const RAYS: i32 = 16;
/// Those of an 8x8 block.
pub const DIRECTIONS: i32 = DITHER_LEVELS * RAYS;

/// The floor, and what lights it.
#[derive(Clone, Copy, Value)]
pub struct Floor<F: Real> {
    /// The casters.
    pub tlas: Tlas<F>,
    /// Relative to the camera.
    pub height: F,
    /// The row of [`DIRECTIONS`] directions, each of which brings the same share of the environment's irradiance.
    pub directions: Int<F>,
    /// The luminance of that irradiance.
    pub from_environment: F,
    /// The row of a mask for each light, of whether it casts shadows.
    pub casting: Int<F>,
    /// The alpha of a full shadow.
    pub opacity: F,
}

/// One axis of the filter over the soft lights' sums.
#[derive(Clone, Copy, Value)]
pub struct FloorBlur<F: Real> {
    /// The sums of [`trace_floor`].
    pub sums: RenderTarget<F>,
    /// The offset between taps.
    pub step: [Int<F>; 2],
}

/// One sample of a light.
#[derive(Clone, Copy, Value)]
struct LightSample<F: Real> {
    position: Vec3<F>,
    /// Where it is, if it has no position.
    direction: Vec3<F>,
    is_distant: Mask<F>,
    irradiance: F,
}

/// A pixel's blocked and whole irradiance from soft lights, and then those from punctual ones.
#[kernel]
pub fn trace_floor<F: Real>(
    shadowing: &Shadowing<'_, '_, '_, F::Memory>,
    row: Int<Uniform<F>>,
    [x, y]: [Int<F>; 2],
) -> Vec4<F> {
    let lights = shadowing.lights;
    let records = &lights.records;
    let floor: Floor<Uniform<F>> = records.get::<F, _>(row);
    let count = lights.all::<F>().count;
    // The environment comes after the lights. One loop, since drivers inline every call.
    repeat(count + 1, Vec4::all(0.0), |index, sums| {
        let is_environment = index.equals(count);
        let light = when_uniform(!is_environment, Light::zeroed(), || lights.get::<F>(index));
        let casts =
            when_uniform(!is_environment, true.into(), || records.get::<F, Mask<Uniform<F>>>(floor.casting + index));
        let is_soft = is_environment | light.area;
        let rays = is_soft.select(RAYS.into(), 4.into());
        let sum = repeat(rays, Vec2::all(0.0), |ray, sum| {
            let place = pixel_centre(x, y) + Vec2::splat(rotated_grid(ray));
            let [eye, view] = GBuffer::<F>::new(records).view_ray(place);
            let distance = (F::splat(floor.height) - eye.y) / view.y.at_most(-1e-6);
            let is_on_floor = view.y.less(-1e-6) & distance.greater(0.0);
            let point = eye + view * distance;
            let order = index_in_block(ray, dither(x, y));
            let sample = either(
                is_environment,
                || LightSample {
                    direction: read(records.buffer, Int::splat(floor.directions) + order),
                    is_distant: true.into(),
                    irradiance: F::splat(floor.from_environment),
                    ..LightSample::zeroed()
                },
                || sample_light(records, light, point, order),
            );
            let active = is_on_floor & sample.irradiance.greater(0.0);
            let blocked = when_uniform(casts, F::from(0.0), || {
                let sees = Flags::from(RayFlags::SHADOW);
                let ray = ShadowRay::new(point, sample.position, sample.direction, sample.is_distant, sees);
                let arriving = when(active, Vec3::all(1.0), || shadowing.along(active, floor.tlas, ray));
                luminance(Vec3::all(1.0) - arriving)
            });
            sum + vec2(blocked * F::splat(floor.opacity), F::from(1.0)) * active.then_real(sample.irradiance)
        }) * F::splat(rays.to_real().inverse());
        let none = F::from(0.0);
        sums + either(is_soft, || vec4(sum.x, sum.y, none, none), || vec4(none, none, sum.x, sum.y))
    })
}

/// `order` picks the point of an area light.
#[kernel]
fn sample_light<F: Real>(
    records: &Records<'_, F::Memory>,
    light: Light<Uniform<F>>,
    point: Vec3<F>,
    order: Int<F>,
) -> LightSample<F> {
    let centre = Vec3::splat(light.position);
    let (position, incident) = either(
        light.area,
        || {
            let shape: Rectangle<F> = read(records.buffer, Int::splat(light.details));
            let place = vec2((order.to_real() + 0.5) * (1.0 / DIRECTIONS as f32), golden_fraction(order));
            let [across, along] = shape.half_sides;
            let position = centre + across * (place.x * 2.0 - 1.0) + along * (place.y * 2.0 - 1.0);
            let offset = position - point;
            let to_light = offset.normalized_or(Vec3::all(0.0));
            let solid_angle =
                shape.area() * to_light.dot(Vec3::splat(light.backward)).abs() / offset.dot(offset).at_least(1e-12);
            (position, to_light.y * solid_angle * shape.window(light, centre - point))
        },
        || {
            let incident = incident_light(light, point);
            (centre, incident.to_light.y * incident.falloff)
        },
    );
    LightSample {
        position,
        direction: Vec3::splat(light.backward),
        is_distant: Int::<F>::splat(light.directional.then_int(1)).equals(1),
        irradiance: incident * F::splat(luminance(light.intensity)),
    }
}

/// A pixel of the [`FloorBlur`] at `row`. Of its nine taps the outer two have half weight, which makes a centred box of eight.
#[kernel]
pub fn blur_floor<F: Real>(records: &Records<'_, F::Memory>, row: Int<Uniform<F>>, [x, y]: [Int<F>; 2]) -> Vec4<F> {
    let FloorBlur { sums, step } = records.get::<F, _>(row);
    let sums = Hdr::<F>::open(records, sums);
    let mut soft = Vec4::all(0.0);
    for tap in -4..5_i32 {
        let weight = if tap.abs() == 4 { 1.0 / 16.0 } else { 1.0 / 8.0 };
        soft = soft + sums.at(x + Int::splat(step[0] * tap), y + Int::splat(step[1] * tap)) * F::from(weight);
    }
    Vec4 { x: soft.x, y: soft.y, ..sums.at(x, y) }
}

/// Lays the floor's shadow over a pixel's premultiplied background.
#[kernel]
pub fn under_floor<F: Real>(records: &Records<'_, F::Memory>, background: Vec4<F>, [x, y]: [Int<F>; 2]) -> Vec4<F> {
    let header = records.header::<F>();
    let sums = Hdr::<F>::open(records, RenderTarget { handle: header.floor, size: header.size }).at(x, y);
    let alpha = ((sums.x + sums.z) / (sums.y + sums.w).at_least(1e-30)).saturate();
    Vec3::all(0.0).extend(alpha) + background * alpha.complement()
}
