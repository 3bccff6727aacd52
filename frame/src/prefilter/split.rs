//! Splitting a map into smooth light, which can be sampled, and bright spots, which must be summed.
//!
//! Sums run in parallel by row, and rows are added in order, so the thread count changes no bit.

use std::collections::BTreeMap;
use std::f64::consts::PI;

use lanes::color::luminance;
use lanes::number::Double;
use lanes::prelude::*;
use rayon::prelude::*;
use scene::environment::texels::{self, direction};
use shared_math::ibl::harmonics::{Harmonics, project};
use shared_math::ibl::maps::cube_coordinates;
use shared_math::ibl::prefilter::BrightSpot;

use super::EquirectMap;

/// Light above this many times the mean is a bright spot. Spots can then cover only about 1/32 of the sphere.
const SPOT_CONTRAST: f32 = 32.0;
/// The smooth part needs no more detail than the sharpest lobe that samples it.
const SMOOTH_SIZE: [usize; 2] = [512, 256];

pub struct Split {
    smooth: Vec<[f32; 4]>,
    size: [usize; 2],
    spots: Vec<BrightSpot<f32>>,
}

/// Accumulates spots into one, at their luminance-weighted mean direction.
#[derive(Clone, Copy)]
struct Cluster {
    pull: Vec3<f32>,
    power: Vec3<f32>,
}

impl Cluster {
    const EMPTY: Self = Self { pull: vec3(0.0, 0.0, 0.0), power: vec3(0.0, 0.0, 0.0) };

    fn add(&mut self, direction: Vec3<f32>, power: Vec3<f32>) {
        *self = Self { pull: self.pull + direction * luminance(power), power: self.power + power };
    }

    fn spot(&self) -> Option<BrightSpot<f32>> {
        let weight = luminance(self.power);
        (weight > 1e-30)
            .then(|| BrightSpot { direction: (self.pull * weight.inverse()).normalized(), power: self.power })
    }
}

fn color([red, green, blue, _]: [f32; 4]) -> Vec3<f32> {
    vec3(red, green, blue)
}

fn solid_angle(size: [usize; 2], row: usize) -> f32 {
    texels::solid_angle(size, row) as f32
}

/// The mean luminance over the sphere, with each texel limited to `ceiling`.
fn mean_luminance(map: EquirectMap, ceiling: f32) -> f32 {
    let row_sum = |(row, texels): (usize, &[[f32; 4]])| {
        texels.iter().map(|&texel| f64::from(luminance(color(texel)).at_most(ceiling))).sum::<f64>()
            * f64::from(solid_angle(map.size, row))
    };
    let rows: Vec<f64> = map.texels.par_chunks(map.size[0]).enumerate().map(row_sum).collect();
    (rows.iter().sum::<f64>() / (4.0 * PI)) as f32
}

impl Split {
    pub fn new(map: EquirectMap) -> Self {
        // A sun dominates the plain mean, so the mean is taken again without it.
        let ceiling = SPOT_CONTRAST * mean_luminance(map, SPOT_CONTRAST * mean_luminance(map, f32::MAX));
        let size = [0, 1].map(|axis| map.size[axis].min(SMOOTH_SIZE[axis]));
        let mut smooth = vec![[0.0; 4]; size[0] * size[1]];
        let rows = smooth.par_chunks_mut(size[0]).enumerate();
        let spots = rows.flat_map_iter(|(row, cells)| split_row(map, ceiling, row, size[1], cells)).collect();
        Self { smooth, size, spots }
    }

    pub fn smooth(&self) -> EquirectMap<'_> {
        EquirectMap { texels: &self.smooth, size: self.size }
    }

    /// The spots, merged within the cells of a cube.
    pub fn spots(&self, cells: usize) -> Vec<BrightSpot<f32>> {
        let mut clusters = BTreeMap::new();
        for spot in &self.spots {
            let (face, place) = cube_coordinates(spot.direction);
            let cell = (face.get(), place.to_array().map(|axis| (axis * cells as f32) as usize));
            clusters.entry(cell).or_insert(Cluster::EMPTY).add(spot.direction, spot.power);
        }
        clusters.values().filter_map(Cluster::spot).collect()
    }

    pub fn harmonics(&self) -> Harmonics<f32> {
        let row_sum = |(row, texels): (usize, &[[f32; 4]])| {
            let area = solid_angle(self.size, row);
            let add = |sum, (column, &texel)| project(sum, direction(self.size, column, row), color(texel) * area);
            texels.iter().enumerate().fold(Harmonics::<f32>::zeroed(), add)
        };
        let rows: Vec<_> = self.smooth.par_chunks(self.size[0]).enumerate().map(row_sum).collect();
        let spots = self.spots.iter().map(|spot| project(Harmonics::<f32>::zeroed(), spot.direction, spot.power));
        let add =
            |sum: Harmonics<Double>, part: Harmonics<f32>| each(|index| sum[index] + part[index].to_array().into());
        let total = rows.into_iter().chain(spots).fold(Harmonics::<Double>::zeroed(), add);
        total.map(|sum| sum.to_array().map(|channel| channel.0 as f32).into())
    }
}

/// Averages the light under `ceiling` into one row of `cells`, and returns the rest as a spot for each cell.
fn split_row(map: EquirectMap, ceiling: f32, row: usize, rows: usize, cells: &mut [[f32; 4]]) -> Vec<BrightSpot<f32>> {
    let [width, height] = map.size;
    let count = cells.len();
    let mut clusters = vec![Cluster::EMPTY; count];
    for source_row in row * height / rows..(row + 1) * height / rows {
        let area = solid_angle(map.size, source_row);
        for (cell, (sum, cluster)) in cells.iter_mut().zip(&mut clusters).enumerate() {
            for column in cell * width / count..(cell + 1) * width / count {
                let mut radiance = color(map.texels[source_row * width + column]);
                if luminance(radiance) > ceiling {
                    let kept = radiance * (ceiling / luminance(radiance));
                    cluster.add(direction(map.size, column, source_row), (radiance - kept) * area);
                    radiance = kept;
                }
                *sum = (Vec4::from(*sum) + radiance.extend(1.0) * area).to_array();
            }
        }
    }
    cells.iter_mut().for_each(|sum| *sum = sum.map(|channel| channel / sum[3]));
    clusters.iter().filter_map(Cluster::spot).collect()
}
