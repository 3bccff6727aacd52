//! Image-based lighting: what arrives from the environment.

pub mod harmonics;
pub mod maps;
pub mod prefilter;

use lanes::number::Memory;
use lanes::prelude::*;

use crate::bsdf::albedo::EnvironmentBrdf;
use crate::records::{Environment, Records};
use crate::render_target::BRIGHTEST;
use harmonics::{Harmonics, diffuse_radiance};
use maps::{ROUGHNESS_STEPS, cube_coordinates, sample_cube, sample_cube_level, sample_equirect};

/// What a frame's environment needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct IblFeatures {
    /// How surfaces reflect the environment and area lights.
    pub brdf: EnvironmentBrdf,
    /// Whether there is an environment map, and not just a constant ambient light.
    pub map: bool,
}

/// A frame's environment.
pub struct Ibl<'a, M: Memory> {
    /// The records that hold the [`Environment`].
    pub records: Records<'a, M>,
    /// See [`IblFeatures`].
    pub features: IblFeatures,
}

/// The radiance that reaches a diffuse lobe around `normal`.
#[kernel(named)]
pub fn diffuse_ibl<F: Real>(ibl: &Ibl<'_, F::Memory>, normal: Vec3<F>, occlusion: F) -> Vec3<F> {
    arriving(ibl, normal, occlusion, |cube, normal| diffuse_light(ibl, cube, normal))
}

/// The radiance that reaches a specular lobe around `axis`.
#[kernel(named)]
pub fn specular_ibl<F: Real>(ibl: &Ibl<'_, F::Memory>, axis: Vec3<F>, roughness: F, occlusion: F) -> Vec3<F> {
    arriving(ibl, axis, occlusion, |cube, axis| sample_cube(cube, axis, roughness * ROUGHNESS_STEPS as f32))
}

/// `look_up` reads the prefiltered cube, in the map's own axes. Without a map, the light is the same all around.
#[kernel]
fn arriving<'a, F: Real>(
    ibl: &Ibl<'a, F::Memory>,
    direction: Vec3<F>,
    occlusion: F,
    look_up: impl FnOnce(Buffer<'a, F>, Vec3<F>) -> Vec3<F>,
) -> Vec3<F> {
    let environment = ibl.records.environment::<F>();
    let radiance = match ibl.features.map {
        true => look_up(open::<F>(ibl.records.rows, environment.cube), into_map(environment, direction)),
        false => Vec3::splat(environment.ambient),
    };
    radiance * (occlusion * F::splat(environment.intensity))
}

/// Irradiance over π, for a normal in the map's own axes.
#[kernel]
fn diffuse_light<F: Real>(ibl: &Ibl<'_, F::Memory>, cube: Buffer<'_, F>, normal: Vec3<F>) -> Vec3<F> {
    match ibl.features.brdf {
        // At a roughness of 1 the GGX lobe is the cosine, so the last level is the diffuse light, with no truncation.
        EnvironmentBrdf::Multiscatter => {
            let (face, place) = cube_coordinates(normal);
            sample_cube_level(cube, Int::from(ROUGHNESS_STEPS as i32), face, place)
        }
        EnvironmentBrdf::Karis => {
            let harmonics: Harmonics<Uniform<F>> =
                ibl.records.get::<F, _>(ibl.records.header::<F>().environment + Environment::<F>::ROWS);
            diffuse_radiance(each(|index| Vec3::splat(harmonics[index])), normal)
        }
    }
}

/// The unfiltered radiance of the environment's map along a world direction, which need not be a unit vector.
#[kernel]
pub fn sky_radiance<F: Real>(records: &Records<'_, F::Memory>, direction: Vec3<F>) -> Vec3<F> {
    let environment = records.environment::<F>();
    let [width, height] = environment.map_size;
    let texels = open::<F>(records.rows, environment.map);
    let radiance = sample_equirect(texels, Int::splat(width), Int::splat(height), into_map(environment, direction));
    radiance.map(|channel| (channel * F::splat(environment.intensity)).within(0.0, BRIGHTEST))
}

/// Rotates a world direction into the environment map's axes.
#[kernel]
pub fn into_map<F: Real>(environment: Environment<Uniform<F>>, direction: Vec3<F>) -> Vec3<F> {
    let Vec2 { x: cosine, y: sine } = Vec2::<F>::splat(environment.rotation);
    vec3(direction.x * cosine - direction.z * sine, direction.y, direction.x * sine + direction.z * cosine)
}
