//! Lighting a surface, and the background behind all surfaces.

use super::raster::SUBPIXELS;
use super::surface::{Surface, surface_at};
use super::views::show_channel;
use crate::brdf::{Lobes, brdf, reflect_surroundings};
use crate::environment::{ROUGHNESS_STEPS, sample_cube, sample_equirect};
use crate::harmonics::{Harmonics, diffuse_radiance};
use crate::light::{Light, arrival};
use crate::prelude::*;
use crate::records::{Bindings, Channel, Environment};
use crate::shadow::sun_visibility;

/// Keeps sums and products of radiance finite.
pub const BRIGHTEST: f32 = 1e30;

/// The radiance and alpha of triangle `id` under the subpixel `at`.
#[kernel(stage)]
pub fn shade<F: Real>(bindings: &Bindings<'_, F::Memory>, active: Mask<F>, id: Int<F>, at: Vec2<F>) -> Vec4<F> {
    let surface = surface_at(bindings, active, id, at);
    let color = match bindings.features.channel {
        None | Some(Channel::Hdr) => when(active & !surface.unlit, surface.reflectance.base_color, || {
            let to_eye = to_eye(bindings, surface.position);
            let ambient = ambient_light(bindings, surface, to_eye);
            punctual_light(bindings, active, surface, to_eye) + (ambient.diffuse + ambient.specular) + surface.emissive
        }),
        Some(channel) => show_channel(bindings, &channel, active, id, at, surface),
    };
    color.map(|channel| channel.within(0.0, BRIGHTEST)).extend(surface.alpha)
}

/// The unit vector from a point to the eye.
#[kernel]
pub fn to_eye<F: Real>(bindings: &Bindings<'_, F::Memory>, position: Vec3<F>) -> Vec3<F> {
    let camera = bindings.camera::<F>();
    -when_uniform(camera.perspective, Vec3::splat(camera.forward), || position.normalized())
}

/// The light that a surface reflects from all punctual lights.
#[kernel(named)]
pub fn punctual_light<F: Real>(
    bindings: &Bindings<'_, F::Memory>,
    active: Mask<F>,
    surface: Surface<F>,
    to_eye: Vec3<F>,
) -> Vec3<F> {
    repeat(bindings.header::<F>().light_count, Vec3::all(0.0), |index, sum| {
        add_light(bindings, active, surface, to_eye, index, sum)
    })
}

/// Adds to `sum` what a surface reflects from one punctual light.
#[kernel]
pub fn add_light<F: Real>(
    bindings: &Bindings<'_, F::Memory>,
    active: Mask<F>,
    surface: Surface<F>,
    to_eye: Vec3<F>,
    index: Int<Uniform<F>>,
    sum: Vec3<F>,
) -> Vec3<F> {
    let light: Light<Uniform<F>> = bindings.record::<F, _>(bindings.header::<F>().lights + index * Light::<F>::ROWS);
    let arrival = arrival(light, surface.position);
    let mut strength = arrival.falloff * surface.normal.dot(arrival.to_light);
    if bindings.features.pcf > 0 {
        let lit = active & strength.greater(0.0);
        strength = when_uniform(light.shadowed, strength, || {
            when(lit, strength, || strength * sun_visibility(bindings, surface.position, surface.face_normal))
        });
    }
    when(active & strength.greater(0.0), sum, || {
        sum + brdf(surface.reflectance, surface.normal, to_eye, arrival.to_light)
            * Vec3::splat(light.intensity)
            * strength
    })
}

/// The light that a surface reflects from the environment.
#[kernel(named)]
pub fn ambient_light<F: Real>(bindings: &Bindings<'_, F::Memory>, surface: Surface<F>, to_eye: Vec3<F>) -> Lobes<F> {
    let environment = bindings.environment::<F>();
    let n_dot_v = surface.normal.dot(to_eye);
    let (diffuse, specular) = if bindings.features.environment_map {
        let harmonics: Harmonics<Uniform<F>> =
            bindings.record::<F, _>(bindings.header::<F>().environment + Environment::<F>::ROWS);
        let mirrored = into_map(environment, surface.normal * (n_dot_v * 2.0) - to_eye);
        let level = surface.reflectance.roughness * ROUGHNESS_STEPS as f32;
        (
            diffuse_radiance(each(|index| Vec3::splat(harmonics[index])), into_map(environment, surface.normal)),
            sample_cube(F::entry(bindings.rows, environment.cube), mirrored, level),
        )
    } else {
        (Vec3::splat(environment.ambient), Vec3::splat(environment.ambient))
    };
    let strength = surface.occlusion * F::splat(environment.intensity);
    let arriving = Lobes { diffuse: diffuse * strength, specular: specular * strength };
    reflect_surroundings(surface.reflectance, n_dot_v.abs().at_most(1.0), arriving)
}

/// Undoes the environment's rotation.
#[kernel]
fn into_map<F: Real>(environment: Environment<Uniform<F>>, direction: Vec3<F>) -> Vec3<F> {
    let Vec2 { x: cosine, y: sine } = Vec2::<F>::splat(environment.rotation);
    vec3(direction.x * cosine - direction.z * sine, direction.y, direction.x * sine + direction.z * cosine)
}

/// The premultiplied colour behind everything, in the pixel (`x`, `y`).
#[kernel(stage)]
pub fn background<F: Real>(bindings: &Bindings<'_, F::Memory>, x: Int<F>, y: Int<F>) -> Vec4<F> {
    let environment = bindings.environment::<F>();
    if !bindings.features.skybox {
        return Vec4::splat(environment.background);
    }
    let rays = bindings.camera::<F>().rays;
    let centre = vec2(x.to_real(), y.to_real()).map(|axis| (axis + 0.5) * SUBPIXELS as f32);
    let ray = vec3(centre.x, centre.y, F::from(1.0)).through(each(|row| Vec3::splat(rays[row])));
    let [width, height] = environment.map_size;
    let texels = F::entry(bindings.rows, environment.map);
    let radiance = sample_equirect(texels, Int::splat(width), Int::splat(height), into_map(environment, ray));
    radiance.map(|channel| (channel * F::splat(environment.intensity)).within(0.0, BRIGHTEST)).extend(1.0)
}
