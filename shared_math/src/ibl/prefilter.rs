//! Convolving an environment with the GGX lobe, taking the view along the normal.
//!
//! Karis 2013, "Real Shading in Unreal Engine 4". Smooth light is importance-sampled from a blurred source (Křivánek
//! and Colbert 2008). A sun would leave speckle that way, so bright spots are summed exactly, as points.

use crate::bsdf::metallic_roughness::distribution_ggx;
use crate::ibl::maps::{cube_coordinates, cube_direction, sample_cube, sample_equirect};
use lanes::elementary::{binary_log, cosine_of_turns, sine_of_turns};
use lanes::prelude::*;

/// One direction of the lobe around +Z.
#[derive(Clone, Copy, Value)]
pub struct LobeSample<F: Real> {
    /// A unit vector; its `z` is also its weight.
    pub direction: Vec3<F>,
    /// The level of the source to read it from.
    pub level: F,
}

/// Light that is treated as coming from one direction.
#[derive(Clone, Copy, Value)]
pub struct BrightSpot<F: Real> {
    /// A unit vector.
    pub direction: Vec3<F>,
    /// Radiance times solid angle.
    pub power: Vec3<F>,
}

/// Importance-samples the GGX lobe from a point of the unit square. `texels_per_sample` is the sphere's solid angle in
/// texels of the source's first level, over the number of samples.
#[kernel]
pub fn lobe_sample<F: Real>(point: Vec2<F>, alpha: F, texels_per_sample: F) -> LobeSample<F> {
    let spread = alpha.squared() * point.x;
    let half_sine_squared = spread / (spread + point.x.complement());
    let across = (half_sine_squared * half_sine_squared.complement()).sqrt() * 2.0;
    let direction = vec3(
        across * cosine_of_turns(point.y),
        across * sine_of_turns(point.y),
        (half_sine_squared * 2.0).complement(),
    );
    // The PDF is D / 4 per steradian, which is πD times that of a uniform sphere.
    let texels = texels_per_sample / (distribution_ggx(half_sine_squared, alpha) * std::f32::consts::PI);
    // Downsampling and bilinear filtering already blur by about half a level, so subtract that.
    LobeSample { direction, level: (binary_log(texels) * 0.5 - 0.5).at_least(0.0) }
}

/// Rows of the matrix that takes +Z to `normal`. It turns smoothly everywhere but at the poles.
#[kernel]
pub fn frame_around<F: Real>(normal: Vec3<F>) -> [Vec3<F>; 3] {
    let east = normal.any_tangent();
    let north = normal.cross(east);
    [vec3(east.x, north.x, normal.x), vec3(east.y, north.y, normal.y), vec3(east.z, north.z, normal.z)]
}

/// The weighted mean of a cube over `count` [`LobeSample`] records around `normal`.
#[kernel]
pub fn gather_lobe<F: Real>(
    cube: Buffer<'_, F>,
    samples: Buffer<'_, F>,
    count: Int<Uniform<F>>,
    normal: Vec3<F>,
) -> Vec3<F> {
    let frame = frame_around(normal);
    let sum = repeat(count, Vec4::<F>::all(0.0), |index, sum| {
        let sample: LobeSample<Uniform<F>> = read_uniform::<F, _>(samples, index);
        let direction = Vec3::<F>::splat(sample.direction);
        sum + sample_cube(cube, direction.transformed(frame), F::splat(sample.level)).extend(1.0) * direction.z
    });
    sum.xyz() * sum.w.inverse()
}

/// Box-filters an equirectangular map over a square on a cube face, with `taps` by `taps` samples. `width` is a
/// fraction of the face's. The squares tile the face, so no light is lost or counted twice.
#[kernel]
pub fn gather_square<F: Real>(
    texels: Buffer<'_, F>,
    size: [Int<F>; 2],
    taps: usize,
    width: f32,
    centre: Vec3<F>,
) -> Vec3<F> {
    let (face, place) = cube_coordinates(centre);
    let mut sum = Vec3::all(0.0);
    for tap in 0..taps * taps {
        let offset = [tap % taps, tap / taps].map(|step| ((step as f32 + 0.5) / taps as f32 - 0.5) * width);
        sum = sum + sample_equirect(texels, size[0], size[1], cube_direction(face, place + offset.into()));
    }
    sum * F::from(1.0 / (taps * taps) as f32)
}

/// The sum over `count` [`BrightSpot`] records of their power times the lobe, D (n·l) / 4.
#[kernel]
pub fn gather_spots<F: Real>(spots: Buffer<'_, F>, count: Int<Uniform<F>>, normal: Vec3<F>, alpha: F) -> Vec3<F> {
    repeat(count, Vec3::<F>::all(0.0), |index, sum| {
        let spot: BrightSpot<Uniform<F>> = read_uniform::<F, _>(spots, index * BrightSpot::<F>::ROWS);
        let chord = Vec3::splat(spot.direction) - normal;
        let half_sine_squared = chord.dot(chord) * 0.25;
        let cosine = (half_sine_squared * 2.0).complement().at_least(0.0);
        sum + Vec3::splat(spot.power) * (distribution_ggx(half_sine_squared, alpha) * cosine * 0.25)
    })
}
