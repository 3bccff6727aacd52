//! Converting a cube map from a file to an equirectangular map.

use lanes::number::Word;
use lanes::prelude::*;
use rayon::prelude::*;
use shared_math::ibl::maps::{cube_coordinates, equirect_direction};

/// Beyond this a map would take gigabytes, and only the skybox could show the difference.
const WIDEST: usize = 8192;

/// `faces` are +X, -X, +Y, -Y, +Z and -Z, laid out as in Vulkan and Direct3D. Returns the map and its size.
pub fn unfold(faces: &[[f32; 4]], side: usize) -> (Vec<Word>, [u32; 2]) {
    let width = (4 * side).clamp(64, WIDEST);
    let mut words = vec![0; 4 * width * width / 2];
    words.par_chunks_mut(4 * width).enumerate().for_each(|(row, words)| {
        for (column, texel) in bytemuck::cast_slice_mut::<Word, [f32; 4]>(words).iter_mut().enumerate() {
            // A cube's corner texels are smaller than the map's, so one tap could miss a sun.
            let taps = [[0.25, 0.25], [0.75, 0.25], [0.25, 0.75], [0.75, 0.75]].map(|[x, y]| {
                sample(
                    faces,
                    side,
                    equirect_direction(vec2(column as f32 + x, 2.0 * (row as f32 + y)) * (1.0 / width as f32)),
                )
            });
            *texel = ((taps[0] + taps[1] + taps[2] + taps[3]) * 0.25).to_array();
        }
    });
    (words, [width as u32, width as u32 / 2])
}

fn sample(faces: &[[f32; 4]], side: usize, direction: Vec3<f32>) -> Vec4<f32> {
    // A cube map's axes are left-handed, so without this its faces would be seen mirrored.
    let (face, Vec2 { x: u, y: v }) = cube_coordinates(vec3(direction.x, direction.y, -direction.z));
    let face = face.get() as usize;
    let [across, down] =
        [[1.0 - v, 1.0 - u], [v, 1.0 - u], [v, u], [v, 1.0 - u], [u, 1.0 - v], [1.0 - u, 1.0 - v]][face];
    let [x, y] = [across, down].map(|share| (share * side as f32 - 0.5).within(0.0, side as f32 - 1.0));
    let texel = |right: usize, below: usize| {
        Vec4::from(
            faces[(face * side + (y as usize + below).min(side - 1)) * side + (x as usize + right).min(side - 1)],
        )
    };
    texel(0, 0).mix(texel(1, 0), x.fract()).mix(texel(0, 1).mix(texel(1, 1), x.fract()), y.fract())
}
