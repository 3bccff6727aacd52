//! Sampling the environment's map by its brightness: the path tracer's distribution, and the directions of its shadows.

use std::f64::consts::PI;
use std::sync::Arc;

use assets::Blob;
use glam::DVec3;
use lanes::color::luminance;
use lanes::prelude::*;
use rayon::prelude::*;
use scene::environment::EnvironmentMap;
use scene::narrow::{int, real, vector};
use shared_math::effects::sky_rays::{DIRECTIONS, SkyRays};
use shared_math::floor;
use shared_math::ibl::maps::equirect_direction;
use shared_math::noise::golden_fraction;
use shared_math::path_tracing::sky::Sky;
use shared_math::sampling::{Cdf, cosine_weighted};

use super::cdf::push_cdf;
use super::lighting::with_sky;
use crate::builder::FrameBuilder;
use crate::plan::Plan;

/// A larger map has several texels in each cell.
const MOST_CELLS: [usize; 2] = [1024, 512];
/// This share of the mean is left to the BSDF's samples, which find it anyway (Karlík et al. 2019, "MIS Compensation").
const LEFT_TO_BSDF: f64 = 0.5;

struct Distribution {
    table: Blob,
    size: [usize; 2],
    mean_luminance: f64,
}

pub fn write(plan: Plan, builder: &mut FrameBuilder) -> Sky<f32> {
    let Some(map) = &plan.scene.environment else { return Sky::zeroed() };
    let distribution = map.distribution.get_or_prepare(|| Distribution::of(map, LEFT_TO_BSDF, |_| 1.0));
    Sky {
        table: builder.rows.store(&distribution.table),
        size: distribution.size.map(int),
        importance: real(PI * distribution.mean_luminance * plan.scene.settings.environment.intensity),
    }
}

/// Appends the [`directions`](SkyRays::directions) of the environment's shadows.
pub fn rays(plan: Plan, builder: &mut FrameBuilder) -> SkyRays<f32> {
    let settings = &plan.scene.settings.environment;
    let mut record = SkyRays { directions: builder.next_row(), per_luminance: 0.0 };
    let Some(map) = &plan.scene.environment else { return record };
    let prepared = with_sky(plan, map, |sky| {
        sky.directions.get_or_prepare(|| {
            let distribution = Distribution::of(sky, 0.0, |_| 1.0);
            (
                Vec::from_iter((0..DIRECTIONS).map(|index| distribution.direction(index, DIRECTIONS))),
                distribution.mean_luminance,
            )
        })
    });
    let (directions, mean_luminance) = &*prepared;
    directions.iter().for_each(|&direction| _ = builder.push(vector(settings.to_world(direction))));
    let power = 4.0 * PI * mean_luminance * settings.intensity;
    record.per_luminance = if power > 1e-30 { real(1.0 / power) } else { 0.0 };
    record
}

/// The luminance of the environment's irradiance on a floor, and directions that each bring the same share of it.
pub fn irradiance_from_above(plan: Plan) -> (f64, Vec<DVec3>) {
    let settings = &plan.scene.settings.environment;
    let Some(map) = &plan.scene.environment else {
        let direction = |index: i32| {
            let height = (index as f32 + 0.5) / floor::DIRECTIONS as f32;
            let Vec3 { x, y, z } = cosine_weighted(vec2(height, golden_fraction(Int::from(index))));
            DVec3::new(x.into(), z.into(), y.into())
        };
        let irradiance = PI * f64::from(luminance(vector(settings.ambient))) * settings.intensity;
        return (irradiance, (0..floor::DIRECTIONS).map(direction).collect());
    };
    let prepare = |sky: &EnvironmentMap| {
        sky.from_above.get_or_prepare(|| {
            let distribution = Distribution::of(sky, 0.0, |polar_angle| libm::cos(polar_angle).max(0.0));
            let directions = (0..floor::DIRECTIONS).map(|index| distribution.direction(index, floor::DIRECTIONS));
            (4.0 * PI * distribution.mean_luminance, Vec::from_iter(directions))
        })
    };
    let (irradiance, directions) = &*if plan.is_path_traced() { prepare(map) } else { with_sky(plan, map, prepare) };
    (irradiance * settings.intensity, directions.iter().map(|&direction| settings.to_world(direction)).collect())
}

impl Distribution {
    /// One of `count` that are spread evenly over it.
    fn direction(&self, index: i32, count: i32) -> DVec3 {
        let [columns, rows] = self.size.map(int);
        let of_rows = Cdf::<f32> { buffer: &self.table[..], first: int(0), count: rows };
        let (row, _, down) = of_rows.sample((index as f32 + 0.5) / count as f32);
        let of_columns = Cdf { first: rows + 1 + row * (columns + 1), count: columns, ..of_rows };
        let (column, _, across) = of_columns.sample(golden_fraction(Int::from(index)));
        let uv = vec2((column.to_real() + across) / columns.to_real(), (row.to_real() + down) / rows.to_real());
        equirect_direction(uv).to_array().map(f64::from).into()
    }

    /// `weight` multiplies the map, by the angle from straight up.
    fn of(map: &EnvironmentMap, left_out: f64, weight: fn(f64) -> f64) -> Self {
        let size = [0, 1].map(|axis| MOST_CELLS[axis].min(map.size[axis] as usize));
        let polar_angle = |row: usize| PI * (row as f64 + 0.5) / size[1] as f64;
        let sine = |row: usize| libm::sin(polar_angle(row));
        let line = |row| Vec::from_iter((0..size[0]).map(|column| cell_luminance(map, size, [column, row])));
        let mut lines: Vec<_> = (0..size[1]).into_par_iter().map(line).collect();
        let sums = |lines: &[Vec<f64>]| {
            Vec::from_iter(
                (0..size[1]).map(|row| lines[row].iter().sum::<f64>() * sine(row) * weight(polar_angle(row))),
            )
        };
        let solid_angle = size[0] as f64 * (0..size[1]).map(sine).sum::<f64>();
        let mean_luminance = sums(&lines).iter().sum::<f64>() / solid_angle;
        lines.iter_mut().flatten().for_each(|cell| *cell = (*cell - left_out * mean_luminance).max(0.0));
        let mut table = Vec::new();
        push_cdf(&sums(&lines), &mut table);
        lines.iter().for_each(|line| push_cdf(line, &mut table));
        table.resize(table.len().next_multiple_of(4), 0);
        Self { table: Arc::new(table), size, mean_luminance }
    }
}

/// The mean over a cell. Bilinear filtering spreads an eighth of each texel into each of its neighbours.
fn cell_luminance(map: &EnvironmentMap, cells: [usize; 2], cell: [usize; 2]) -> f64 {
    let texels: &[[f32; 4]] = bytemuck::cast_slice(&map.map);
    let size = map.size.map(|side| side as usize);
    // Each is a texel's index plus one, and its weight.
    let taps = |axis: usize| {
        let [start, end] = [0, 1].map(|step| (cell[axis] + step) * size[axis] / cells[axis]);
        let weight = 1.0 / (end - start) as f64;
        (start..end).flat_map(move |at| [(at, weight / 8.0), (at + 1, weight * 0.75), (at + 2, weight / 8.0)])
    };
    let line = |(y, down): (usize, f64)| {
        let line = &texels[(y.clamp(1, size[1]) - 1) * size[0]..];
        let at = |x: usize| f64::from(luminance(Vec4::<f32>::from(line[(x + size[0] - 1) % size[0]]).xyz()));
        down * taps(0).map(|(x, across)| across * at(x)).sum::<f64>()
    };
    taps(1).map(line).sum()
}
