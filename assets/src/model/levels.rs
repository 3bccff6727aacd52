//! Levels of detail, each with half the triangles of the last if its shape allows, over the same vertices.

use meshoptimizer_rs::{Limits, Positions, SimplifyOptions, SimplifySettings, Workspace, simplify};

use super::mesh::{Level, Mesh, corner_rows};
use crate::error::{Fault, guarded};

/// No step moves a surface by more than this share of its mesh's size, so that a level keeps its limbs.
const MOST_ERROR: f32 = 0.02;
/// The simplifier's error is a mean over the faces around a vertex. The worst point is off by up to this many times more.
const WORST_OVER_MEAN: f64 = 2.0;

impl Mesh {
    /// Level 0 is the mesh itself.
    pub fn level(&self, level: usize) -> Result<Level, Fault> {
        let Some(finer) = level.checked_sub(1) else { return Ok(Level { corners: self.corners.clone(), error: 0.0 }) };
        if let Some(known) = self.levels.coarser[finer].get() {
            return Ok(known.clone());
        }
        let halved = self.halved(&self.level(finer)?)?;
        Ok(self.levels.coarser[finer].get_or_init(|| halved).clone())
    }

    fn halved(&self, finer: &Level) -> Result<Level, Fault> {
        let stride = self.layout.stride;
        let rows = bytemuck::cast_slice::<_, [f32; 4]>(&self.vertices).iter().step_by(stride);
        let positions = Vec::from_iter(rows.map(|&[x, y, z, _]| [x, y, z]));
        let triangles = finer.corners.as_chunks().0.iter();
        let indices =
            Vec::from_iter(triangles.flat_map(|&[a, b, c, _]| [a, b, c].map(|row| row as u32 / stride as u32)));
        let workspace = &mut Workspace::new(Limits { max_bytes: usize::MAX, ..Limits::default() });
        let target_index_count = (indices.len() / 6).max(1) * 3;
        let mut simplified = |options| {
            let settings = SimplifySettings { target_index_count, target_error: MOST_ERROR, options };
            guarded("a mesh to simplify", || {
                simplify(&indices, Positions::from_packed(&positions), settings, workspace)
                    .map_err(|error| Fault::damaged("a mesh to simplify", error))
            })
        };
        // Seams are kept unless that costs too much of the shape. In a flat-shaded mesh every edge is one.
        let seamed = simplified(SimplifyOptions::EMPTY)?;
        let free = simplified(SimplifyOptions::PERMISSIVE)?;
        let keeps_seams = 10 * seamed.indices.len() <= 11 * free.indices.len() && seamed.error <= 2.0 * free.error;
        let chosen = if keeps_seams { seamed } else { free };
        if chosen.indices.is_empty() {
            return Ok(finer.clone());
        }
        let size = (self.bounds.max - self.bounds.min).max_element();
        Ok(Level {
            corners: corner_rows(chosen.indices.as_chunks().0.iter().copied(), stride),
            error: finer.error + WORST_OVER_MEAN * f64::from(chosen.error) * size,
        })
    }
}
