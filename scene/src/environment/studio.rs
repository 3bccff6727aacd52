//! The built-in environment: a neutral room with three soft lamps, bright enough that white reads as white.

use lanes::elementary::smoothstep;
use lanes::number::Word;
use lanes::prelude::*;
use rayon::prelude::*;
use shared_math::ibl::prefilter::frame_around;

pub const SIZE: [u32; 2] = [512, 256];

/// A rectangular lamp with soft edges.
struct Lamp {
    toward: [f32; 3],
    /// Tangents of half its width and height.
    half_size: [f32; 2],
    radiance: [f32; 3],
}

const LAMPS: [Lamp; 3] = [
    Lamp { toward: [-0.55, 0.62, 0.56], half_size: [0.36, 0.28], radiance: [5.2, 5.05, 4.8] },
    Lamp { toward: [0.85, 0.2, 0.45], half_size: [0.22, 0.42], radiance: [1.5, 1.58, 1.7] },
    Lamp { toward: [0.25, 0.55, -0.8], half_size: [0.6, 0.12], radiance: [3.0, 3.0, 3.0] },
];

pub fn radiance() -> Vec<Word> {
    let [width, height] = SIZE.map(|side| side as usize);
    let frames = LAMPS.map(|lamp| frame_around(Vec3::<f32>::from(lamp.toward).normalized()));
    let mut words = vec![0; 4 * width * height];
    words.par_chunks_mut(4 * width).enumerate().for_each(|(row, words)| {
        for (column, texel) in bytemuck::cast_slice_mut::<Word, [f32; 4]>(words).iter_mut().enumerate() {
            let direction = super::texels::direction([width, height], column, row);
            let room =
                Vec3::all(0.1_f32.mix(0.26, smoothstep(direction.y * 2.5 + 0.5)) + 0.06 * direction.y.at_least(0.0));
            let lamps = LAMPS.iter().zip(frames).map(|(lamp, [x, y, z])| {
                let local = x * direction.x + y * direction.y + z * direction.z;
                let edge = |offset: f32, half_size: f32| {
                    smoothstep((half_size - offset.abs() / local.z.at_least(1e-3)) / 0.08 + 0.5)
                };
                Vec3::from(lamp.radiance) * (edge(local.x, lamp.half_size[0]) * edge(local.y, lamp.half_size[1]))
            });
            *texel = lamps.fold(room, |sum, lamp| sum + lamp).extend(1.0).to_array();
        }
    });
    words
}
