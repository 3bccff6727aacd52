//! Height fog with single scattering.
//!
//! Both methods compute transmittance in closed form. They integrate only the mean in-scattered light along a ray,
//! weighted by how much of it reaches the eye. That mean is smooth even where the transmittance is not.

pub mod froxel;
mod march;

use std::f32::consts::{FRAC_1_PI, LN_2, LOG2_E};

use lanes::color::NUDGE;
use lanes::elementary::{arctangent, binary_log, power_of_two};
use lanes::prelude::*;
use strum::{IntoStaticStr, VariantArray};

use crate::g_buffer::GBuffer;
use crate::lights::punctual::{Light, incident_light};
use crate::records::Records;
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

    #[kernel]
    fn at(&self, distance: F) -> Vec3<F> {
        self.origin + self.direction * distance
    }

    /// The distance at which it passes a light, and the square of the gap there.
    #[kernel]
    fn closest_to(&self, light: Light<Uniform<F>>) -> (F, F) {
        let offset = Vec3::splat(light.position) - self.origin;
        let across = offset.cross(self.direction);
        (offset.dot(self.direction), across.dot(across))
    }

    /// The mean, over a step, of the phase function times the inverse square of the distance to a light. The second has a
    /// closed form. The light counts as `least_gap` from the ray, or more.
    #[kernel]
    fn spread(&self, light: Light<Uniform<F>>, step: Vec2<F>, least_gap: F) -> F {
        let parallel = (self.direction.dot(Vec3::splat(light.backward)), F::from(1.0));
        let (cosine, falloff) = when_uniform(!light.directional, parallel, || {
            let (closest, gap_squared) = self.closest_to(light);
            let gap_squared = gap_squared.at_least(least_gap.squared()).at_least(1e-12);
            let ends = Vec2::all(closest) - step;
            let length = (step.y - step.x).at_least(1e-12) * gap_squared.sqrt();
            let [near, far]: [F; 2] = each(|end| (ends.to_array()[end].squared() + gap_squared).sqrt());
            // The direction that halves the angle which the step takes up.
            let middle = vec2(ends.x * far + ends.y * near, gap_squared.sqrt() * (near + far));
            (middle.x / middle.dot(middle).sqrt(), arctangent(length, ends.x * ends.y + gap_squared) / length)
        });
        phase(cosine, F::splat(self.fog.phase_g)) * falloff
    }
}

/// The share of the light with this index that its cone, its range and its shadows leave at a point.
#[kernel(stage)]
fn arriving<F: Real>(
    shadowing: &Shadowing<'_, '_, '_, F::Memory>,
    active: Mask<F>,
    index: Int<Uniform<F>>,
    position: Vec3<F>,
) -> Vec3<F> {
    let light = shadowing.lights.get::<F>(index);
    let incident = incident_light(light, position);
    let share = when_uniform(!light.directional, incident.falloff, || {
        let offset = Vec3::splat(light.position) - position;
        incident.falloff * offset.dot(offset).at_least(1e-12)
    });
    let is_lit = active & share.greater(0.0);
    when(is_lit, Vec3::all(0.0), || shadowing.in_air(is_lit, light, position, incident.to_light) * share)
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
    let sum = match method {
        FogMethod::March => march::march(shadowing, &ray, distance),
        FogMethod::Froxel => froxel::look_up(&shadowing.lights.records, &ray, place, distance),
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
