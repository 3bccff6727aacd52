//! Building prefiltered cube maps. Every sample is a function of its direction alone, so faces agree along their edges.

use std::f32::consts::PI;

use lanes::elementary::divide;
use lanes::number::{Packet, Row, SimdLevel, Task, Word, to_rows};
use lanes::prelude::*;
use rayon::prelude::*;
use shared_math::ibl::maps::{CubeLevel, ROUGHNESS_STEPS, cube_direction};
use shared_math::ibl::prefilter::{BrightSpot, LobeSample, gather_lobe, gather_spots, gather_square, lobe_sample};
use shared_math::noise::hammersley;

use super::EquirectMap;
use super::split::Split;

/// Cells along an edge, and lobe samples, for each roughness above 0. Each lobe spans at least two cells.
const ROUGH_LEVELS: [(usize, u32); ROUGHNESS_STEPS] =
    [(128, 16), (64, 64), (32, 128), (32, 128), (16, 256), (16, 512), (16, 512), (16, 1024)];
/// Cells along an edge, for each level of the source mip chain that importance sampling reads.
const SOURCE_LEVELS: [usize; 6] = [128, 64, 32, 16, 8, 4];

/// The filter that computes a level's samples.
enum Filter<'a> {
    Square { map: EquirectMap<'a>, taps: usize, width: f32 },
    Lobe { source: &'a [Word], samples: Vec<Row>, spots: Vec<Row>, alpha: f32, spot_scale: f32 },
}

pub fn prefiltered(map: EquirectMap, split: &Split) -> Vec<Word> {
    let mirror_cells = (map.size[0] / 4).next_power_of_two().clamp(64, 512);
    let cells: Vec<_> = std::iter::once(mirror_cells).chain(ROUGH_LEVELS.map(|(cells, _)| cells)).collect();
    let source = blurred_levels(split.smooth());
    build(&cells, |level, _, samples| match level {
        0 => fill(samples, mirror_cells, &square(EquirectMap { texels: &widened(map), ..map }, mirror_cells)),
        _ => fill(samples, cells[level], &lobe(&source, split, level)),
    })
}

/// Converts the map to a cube with a mip chain, each level twice as blurred as the last.
fn blurred_levels(map: EquirectMap) -> Vec<Word> {
    build(&SOURCE_LEVELS, |level, finished, samples| {
        let cells = SOURCE_LEVELS[level];
        if level == 0 {
            return fill(samples, cells, &square(EquirectMap { texels: &widened(map), ..map }, cells));
        }
        let mut taps = Vec::new();
        let radius = 0.5 / cells as f32;
        for [x, y] in [[-radius, -radius], [radius, -radius], [-radius, radius], [radius, radius]] {
            to_rows(LobeSample { direction: vec3(x, y, 1.0), level: (level - 1) as f32 }, &mut taps);
        }
        fill(
            samples,
            cells,
            &Filter::Lobe { source: finished, samples: taps, spots: Vec::new(), alpha: 1.0, spot_scale: 0.0 },
        );
    })
}

/// Lays a cube out, and calls `fill_level(level, everything before it, its samples)` for each level.
fn build(cells: &[usize], fill_level: impl Fn(usize, &[Word], &mut [[f32; 4]])) -> Vec<Word> {
    let mut table = Vec::new();
    let mut starts = vec![cells.len()];
    for (level, &cells) in cells.iter().enumerate() {
        to_rows(
            CubeLevel::<f32> { first: Int::from(starts[level] as i32), cells: Int::from(cells as i32) },
            &mut table,
        );
        starts.push(starts[level] + 6 * (cells + 1) * (cells + 1));
    }
    let mut words = vec![0; 4 * starts[cells.len()]];
    words[..4 * cells.len()].copy_from_slice(table.as_flattened());
    for level in 0..cells.len() {
        let (finished, samples) = words[..4 * starts[level + 1]].split_at_mut(4 * starts[level]);
        fill_level(level, finished, bytemuck::cast_slice_mut(samples));
    }
    words
}

/// Box-blurs each texel along its row until it is about as wide as it is high. Texels get narrower towards the poles,
/// where taps could otherwise step over a sun.
fn widened(map: EquirectMap) -> Vec<[f32; 4]> {
    let [width, height] = map.size;
    let mut texels = vec![[0.0; 4]; width * height];
    texels.par_chunks_mut(width).zip(map.texels.par_chunks(width)).enumerate().for_each(|(row, (target, source))| {
        let narrowness = 1.0 / libm::sin(std::f64::consts::PI * (row as f64 + 0.5) / height as f64);
        let radius = ((narrowness / 2.0) as usize).min((width - 1) / 2);
        target.copy_from_slice(source);
        if radius == 0 {
            return;
        }
        // Summed afresh for each texel, since a running sum would carry a sun's rounding error along the row.
        let wrapped = [&source[width - radius..], source, &source[..radius]].concat();
        for (texel, window) in target.iter_mut().zip(wrapped.windows(2 * radius + 1)) {
            let sum = window.iter().fold(Vec4::<f32>::all(0.0), |sum, &texel| sum + texel.into());
            *texel = (sum * (window.len() as f32).inverse()).to_array();
        }
    });
    texels
}

/// A box filter one cell wide, with a tap for each texel under it.
fn square(map: EquirectMap, cells: usize) -> Filter {
    let width = 1.0 / cells as f32;
    let texels_per_radian = (map.size[0] as f32 / (2.0 * PI)).max(map.size[1] as f32 / PI);
    Filter::Square { map, taps: ((2.0 * width * texels_per_radian).ceil() as usize).clamp(1, 16), width }
}

fn lobe<'a>(source: &'a [Word], split: &Split, level: usize) -> Filter<'a> {
    let (cells, count) = ROUGH_LEVELS[level - 1];
    let alpha = (level as f32 / ROUGHNESS_STEPS as f32).squared();
    let mut samples = Vec::new();
    let mut spots = Vec::new();
    for sample in hammersley_lobe(alpha, count) {
        to_rows(LobeSample { level: sample.level.at_most((SOURCE_LEVELS.len() - 1) as f32), ..sample }, &mut samples);
    }
    split.spots(cells).into_iter().for_each(|spot| to_rows(spot, &mut spots));
    const FINE: u32 = 4096;
    let lobe_integral = hammersley_lobe(alpha, FINE).map(|sample| sample.direction.z).sum::<f32>() / FINE as f32;
    Filter::Lobe { source, samples, spots, alpha, spot_scale: lobe_integral.inverse() }
}

/// Those of `count` evenly spread samples of the lobe that lie above the horizon.
fn hammersley_lobe(alpha: f32, count: u32) -> impl Iterator<Item = LobeSample<f32>> {
    let texels_per_sample = (6 * SOURCE_LEVELS[0] * SOURCE_LEVELS[0]) as f32 / count as f32;
    (0..count)
        .map(move |index| lobe_sample(hammersley(index, count).into(), alpha, texels_per_sample))
        .filter(|sample| sample.direction.z > 0.0)
}

fn fill(samples: &mut [[f32; 4]], cells: usize, filter: &Filter) {
    let simd = SimdLevel::best();
    const RUN: usize = 256;
    samples.par_chunks_mut(RUN).enumerate().for_each(|(run, samples)| {
        assets::job::checkpoint();
        simd.run(Fill { filter, cells, first: run * RUN, samples });
    });
}

/// A run of a level's samples.
struct Fill<'a> {
    filter: &'a Filter<'a>,
    cells: usize,
    first: usize,
    samples: &'a mut [[f32; 4]],
}

impl Task for Fill<'_> {
    type Output = ();

    #[kernel]
    fn run<F: Packet>(self) {
        let side = Int::from((self.cells + 1) as i32);
        for (packet, samples) in self.samples.chunks_mut(F::LANES).enumerate() {
            let (line, x) = divide(F::lane_indices() + (self.first + packet * F::LANES) as i32, side);
            let (face, y) = divide(line, side);
            let direction = cube_direction(face, vec2(x.to_real(), y.to_real()) * F::from(1.0 / self.cells as f32));
            let radiance = match self.filter {
                Filter::Square { map, taps, width } => {
                    let size = each(|axis| Int::from(map.size[axis] as i32));
                    gather_square(bytemuck::cast_slice(map.texels), size, *taps, *width, direction)
                }
                Filter::Lobe { source, samples, spots, alpha, spot_scale } => {
                    let spot_count = spots.len() as i32 / BrightSpot::<f32>::ROWS;
                    gather_lobe(*source, samples.as_flattened(), Int::from(samples.len() as i32), direction)
                        + gather_spots(spots.as_flattened(), Int::from(spot_count), direction, F::from(*alpha))
                            * F::from(*spot_scale)
                }
            };
            F::store_rows(radiance.extend(0.0).to_array(), samples);
        }
    }
}
