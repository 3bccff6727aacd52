//! Height fog with single scattering.
//!
//! Both methods compute transmittance in closed form. They integrate only the mean in-scattered light along a ray,
//! weighted by how much of it reaches the eye. That mean is smooth even where the transmittance is not.

use std::f32::consts::{FRAC_1_PI, LN_2, LOG2_E};

use lanes::color::NUDGE;
use lanes::elementary::{binary_log, divide, power_of_two};
use lanes::prelude::*;
use strum::{IntoStaticStr, VariantArray};

use crate::g_buffer::GBuffer;
use crate::lights::cluster::for_each_light;
use crate::lights::punctual::incident_light;
use crate::noise::dither;
use crate::records::Records;
use crate::render_target::{Hdr, RenderTarget, pixel_centre};
use crate::shadowing::Shadowing;

/// How the scattered light is integrated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum FogMethod {
    /// Once, in a froxel grid.
    Froxel,
    /// By ray marching, for each fragment.
    March,
}

/// Froxels across, down and in depth. Their render target stacks the depth slices vertically.
pub const FROXELS: [i32; 3] = [80, 45, 64];
const LAST_SLICE: f32 = (FROXELS[2] - 1) as f32;
const SAMPLES_IN_FROXEL: i32 = 4;
const MARCH_STEPS: i32 = 48;
/// The last step is 2 to this power times as long as the first.
const GROWTH: f32 = 7.0;
const STRETCH: f32 = (1 << GROWTH as u32) as f32 - 1.0;

/// The binary logarithm of the greatest extinction per metre.
pub const DENSEST: f32 = 40.0;

/// The fog.
#[derive(Clone, Copy, Value)]
pub struct Fog<F: Real> {
    /// The scattering albedo.
    pub color: Vec3<F>,
    /// The binary logarithm of the extinction per metre, at the camera's height.
    pub log_density: F,
    /// How much `log_density` falls with each metre of height.
    pub falloff: F,
    /// The Henyey-Greenstein asymmetry: the mean cosine of the scattering angle.
    pub phase_g: F,
    /// The radiance that it is lit by from all sides.
    pub ambient: F,
    /// How far it reaches along each ray.
    pub distance: F,
    /// The handle of the froxels, after their prefix sum along depth.
    pub froxels: BufferHandle<F>,
}

/// Henyey and Greenstein 1941, "Diffuse Radiation in the Galaxy". `cosine` is that of the scattering angle.
#[kernel(named)]
pub fn phase<F: Real>(cosine: F, g: F) -> F {
    let spread = (g.squared() + 1.0 - g * cosine * 2.0).at_least(1e-6);
    g.squared().complement() * (0.25 * FRAC_1_PI) / (spread * spread.sqrt())
}

/// 1 − 2^−x, without the cancellation near 0.
#[kernel]
fn one_minus_half_power<F: Real>(x: F) -> F {
    let small = x * LN_2;
    x.less(0.1).select(
        small * (small * (small * (small * (-1.0 / 24.0) + 1.0 / 6.0) - 0.5) + 1.0),
        power_of_two(-x).complement(),
    )
}

/// The extinction summed over a distance, from a height relative to the camera, along a unit vector with this `slope` as y.
#[kernel]
pub fn optical_depth<F: Real>(fog: Fog<Uniform<F>>, height: F, slope: F, distance: F) -> F {
    let falloff = F::splat(fog.falloff);
    let start = F::splat(fog.log_density) - falloff * height;
    let rise = falloff * slope * distance;
    // Counted from the denser end, so that nothing overflows.
    let densest = (start - rise.at_most(0.0)).at_most(DENSEST);
    let drop = rise.abs().at_least(1e-9);
    power_of_two(densest) * distance * one_minus_half_power(drop) / (drop * LN_2)
}

/// A view ray, relative to the camera.
#[derive(Clone, Copy)]
struct Ray<F: Real> {
    fog: Fog<Uniform<F>>,
    origin: Vec3<F>,
    direction: Vec3<F>,
}

impl<F: Real> Ray<F> {
    #[kernel]
    fn at_pixel(records: &Records<'_, F::Memory>, place: Vec2<F>) -> Self {
        let g_buffer = GBuffer::<F>::new(records);
        let fog = records.get::<F, _>(records.header::<F>().fog);
        let [origin, direction] = g_buffer.view_ray(place);
        Self { fog, origin, direction }
    }

    /// One minus the transmittance over a distance.
    #[kernel]
    fn opacity(&self, distance: F) -> F {
        one_minus_half_power(optical_depth(self.fog, self.origin.y, self.direction.y, distance) * LOG2_E)
    }

    /// The distance at `progress` in 0..=1. Steps grow exponentially.
    #[kernel]
    fn distance_at(&self, progress: F) -> F {
        (power_of_two(progress * GROWTH) - 1.0) * F::splat(self.fog.distance * (1.0 / STRETCH))
    }

    #[kernel]
    fn progress_at(&self, distance: F) -> F {
        binary_log(distance * F::splat(self.fog.distance.inverse() * STRETCH) + 1.0) * (1.0 / GROWTH)
    }

    /// Integrates in-scattered light over a `span` of progress. Returns the weighted sum, with the total weight in w.
    /// Each step's weight is the opacity that it adds.
    #[kernel]
    fn integrate(&self, shadowing: &Shadowing<'_, '_, '_, F::Memory>, span: Vec2<F>, steps: i32, jitter: F) -> Vec4<F> {
        let start = self.distance_at(span.x);
        let (sum, ..) =
            repeat(steps.into(), (Vec4::all(0.0), start, self.opacity(start)), |step, (sum, near, before)| {
                let far = self.distance_at(span.x.mix(span.y, F::splat((step + 1).to_real() * (1.0 / steps as f32))));
                let after = self.opacity(far);
                let position = self.origin + self.direction * near.mix(far, jitter);
                (
                    sum + self.scattered(shadowing, position, far - near).extend(1.0) * (after - before).at_least(0.0),
                    far,
                    after,
                )
            });
        sum
    }

    /// The light that is scattered towards the eye at a point, which samples a step of this length.
    #[kernel]
    fn scattered(&self, shadowing: &Shadowing<'_, '_, '_, F::Memory>, position: Vec3<F>, length: F) -> Vec3<F> {
        let lights = shadowing.lights;
        for_each_light(lights, true.into(), position, lights.all::<F>(), Vec3::all(0.0), |index, active, sum| {
            let light = lights.get::<F>(index);
            when_uniform(!light.area, sum, || {
                let incident = incident_light(light, position);
                // Clamp the inverse square within 1.5 steps of a light: steps cannot resolve it, and would give noise.
                let strength = when_uniform(!light.directional, incident.falloff, || {
                    let offset = Vec3::splat(light.position) - position;
                    incident.falloff * offset.dot(offset) / offset.dot(offset).at_least(length.squared() * 2.25 + 1e-12)
                });
                let is_lit = active & strength.greater(0.0);
                when(is_lit, sum, || {
                    let seen = shadowing.in_air(is_lit, light, position, incident.to_light);
                    let turned = phase(self.direction.dot(incident.to_light), F::splat(self.fog.phase_g));
                    sum + Vec3::splat(light.intensity) * (seen * strength * turned)
                })
            })
        })
    }
}

#[kernel]
fn froxel_target<F: Real>(handle: BufferHandle<F>) -> RenderTarget<F> {
    RenderTarget { handle, size: [FROXELS[0].into(), (FROXELS[1] * FROXELS[2]).into()] }
}

/// The scale from pixels to froxel columns and rows.
#[kernel]
fn froxel_scale<F: Real>(records: &Records<'_, F::Memory>) -> Vec2<F> {
    let centre = GBuffer::<F>::new(records).screen.centre;
    Vec2::splat(vec2(centre.x.inverse() * (FROXELS[0] as f32 / 2.0), centre.y.inverse() * (FROXELS[1] as f32 / 2.0)))
}

/// The weighted in-scattered light of one froxel, with the weight in w.
#[kernel]
pub fn light_froxel<F: Real>(shadowing: &Shadowing<'_, '_, '_, F::Memory>, [x, y]: [Int<F>; 2]) -> Vec4<F> {
    let (slice, line) = divide(y, FROXELS[1].into());
    let ray = Ray::at_pixel(
        &shadowing.lights.records,
        pixel_centre(x, line) * froxel_scale::<F>(&shadowing.lights.records).map(|axis| axis.inverse()),
    );
    let span = vec2(slice.to_real(), slice.to_real() + 1.0) * F::from(1.0 / FROXELS[2] as f32);
    ray.integrate(shadowing, span, SAMPLES_IN_FROXEL, F::from(0.5))
}

/// Prefix-sums the froxels along depth. The record at `row` is the handle of [`light_froxel`]'s output.
#[kernel]
pub fn sum_froxels<F: Real>(records: &Records<'_, F::Memory>, row: Int<Uniform<F>>, [x, y]: [Int<F>; 2]) -> Vec4<F> {
    let source = Hdr::<F>::open(records, froxel_target(records.get::<F, BufferHandle<Uniform<F>>>(row)));
    let start = (y, Vec4::all(0.0));
    repeat_while(start, |(line, _)| line.greater(-1), |(line, sum), _| (line - FROXELS[1], sum + source.at(x, line))).1
}

/// The fog between the camera and a view depth, at the pixel position `place`: premultiplied light, and opacity.
#[kernel(stage)]
pub fn fog_before<F: Real>(
    shadowing: &Shadowing<'_, '_, '_, F::Memory>,
    method: &FogMethod,
    place: Vec2<F>,
    depth: F,
) -> Vec4<F> {
    let ray = Ray::at_pixel(&shadowing.lights.records, place);
    let along = ray.direction.dot(Vec3::splat(shadowing.lights.records.camera::<F>().forward));
    let distance = (depth / along).within(0.0, F::splat(ray.fog.distance));
    let progress = ray.progress_at(distance);
    let sum = if *method == FogMethod::March {
        let jitter = (dither(place.x.floor().to_int(), place.y.floor().to_int()).to_real() + 0.5) * (1.0 / 16.0);
        ray.integrate(shadowing, vec2(F::from(0.0), progress), MARCH_STEPS, jitter)
    } else {
        let froxels = Hdr::<F>::open(&shadowing.lights.records, froxel_target(ray.fog.froxels));
        let cell = place * froxel_scale(&shadowing.lights.records);
        let line = cell.y.within(0.5, FROXELS[1] as f32 - 0.5);
        let slice = (progress * FROXELS[2] as f32 - 1.0).within(0.0, LAST_SLICE);
        let nearer = slice.floor().at_most(LAST_SLICE - 1.0);
        let [near, far] = each(|step| froxels.sample(vec2(cell.x, line + (nearer + step as f32) * FROXELS[1] as f32)));
        near.mix(far, slice - nearer)
    };
    let light = sum.xyz() * sum.w.at_least(1e-30).inverse() + Vec3::all(F::splat(ray.fog.ambient));
    (light * Vec3::splat(ray.fog.color)).extend(1.0) * ray.opacity(distance)
}

/// Like [`fog_before`], for a camera-relative point.
#[kernel]
pub fn fog_at<F: Real>(shadowing: &Shadowing<'_, '_, '_, F::Memory>, method: FogMethod, position: Vec3<F>) -> Vec4<F> {
    let g_buffer = GBuffer::<F>::new(&shadowing.lights.records);
    let point = g_buffer.to_view(position);
    fog_before(shadowing, &method, g_buffer.project(point) + Vec2::all(NUDGE), point.z)
}

/// Composites fog over a premultiplied colour.
#[kernel]
pub fn fogged<F: Real>(color: Vec4<F>, fog: Vec4<F>) -> Vec4<F> {
    color * fog.w.complement() + fog
}
