//! Sampling the environment's map by its brightness.

use std::f32::consts::PI;

use lanes::prelude::*;

use super::{Path, Tracer};
use crate::ibl::maps::{equirect_coordinates, equirect_direction};
use crate::ibl::{into_map, sky_radiance};
use crate::records::Environment;
use crate::sampling::Cdf;

/// A distribution over the cells of an equirectangular grid. A constant environment has none, since the BSDF samples
/// that best.
#[derive(Clone, Copy, Value)]
pub struct Sky<F: Real> {
    /// The [`Cdf`] of the rows, and then that of each row's columns.
    pub table: BufferHandle<F>,
    /// Its columns and rows.
    pub size: [Int<F>; 2],
    /// About the irradiance that it gives; 0 if it is not sampled.
    pub importance: F,
}

impl<'b, F: Real> Tracer<'_, 'b, F> {
    /// A direction with its density.
    #[kernel]
    pub(super) fn sample_sky(&self, random: Vec2<F>) -> (Vec3<F>, F) {
        let (row, of_row, down) = self.sky_rows().sample(random.x);
        let (column, of_column, across) = self.sky_columns(row).sample(random.y);
        let size = self.sky_size();
        let in_map = equirect_direction(vec2((column.to_real() + across) / size.x, (row.to_real() + down) / size.y));
        let environment = self.bindings.records.environment::<F>();
        let back = Environment { rotation: vec2(environment.rotation.x, -environment.rotation.y), ..environment };
        (into_map(back, in_map).normalized(), self.per_solid_angle(of_row * of_column, in_map))
    }

    /// The environment's radiance along a path's ray, weighted against sampling it as a light.
    #[kernel]
    pub(super) fn environment_along(&self, path: &Path<F>) -> Vec3<F> {
        let records = &self.bindings.records;
        let environment = records.environment::<F>();
        if !self.bindings.features.lighting.ibl.map {
            return Vec3::splat(environment.ambient * environment.intensity);
        }
        let in_map = into_map(environment, path.ray.direction);
        let at = equirect_coordinates(in_map) * self.sky_size();
        let [column, row] =
            each(|axis| [at.x, at.y][axis].to_int().within(0, Int::splat(self.settings().sky.size[axis] - 1)));
        let of_cell = self.sky_rows().probability(row) * self.sky_columns(row).probability(column);
        let chosen = F::splat(self.settings().sky.importance) * path.importance_scale;
        sky_radiance(records, path.ray.direction) * path.weight_against(self.per_solid_angle(of_cell, in_map) * chosen)
    }

    #[kernel]
    fn per_solid_angle(&self, of_cell: F, direction: Vec3<F>) -> F {
        let size = self.sky_size();
        let sine = (direction.x.squared() + direction.z.squared()).at_least(1e-14).sqrt();
        of_cell * size.x * size.y / (sine * (2.0 * PI * PI))
    }

    #[kernel]
    fn sky_size(&self) -> Vec2<F> {
        let [columns, rows] = self.settings().sky.size;
        Vec2::splat(vec2(columns.to_real(), rows.to_real()))
    }

    #[kernel]
    fn sky_rows(&self) -> Cdf<'b, F> {
        let Sky { table, size, .. } = self.settings().sky;
        Cdf { buffer: open::<F>(self.bindings.records.rows, table), first: 0.into(), count: Int::splat(size[1]) }
    }

    #[kernel]
    fn sky_columns(&self, row: Int<F>) -> Cdf<'b, F> {
        let rows = self.sky_rows();
        let count = Int::splat(self.settings().sky.size[0]);
        Cdf { first: rows.count + 1 + row * (count + 1), count, ..rows }
    }
}
