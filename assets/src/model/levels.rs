//! Levels of detail, each with half the triangles of the last, over the same vertices.

use glam::DVec3;
use meshoptimizer_rs::{Limits, Positions, SimplifyOptions, SimplifySettings, Workspace, simplify};

use super::mesh::{Mesh, corner_rows};
use crate::Blob;
use crate::error::{Fault, guarded};

impl Mesh {
    fn positions(&self) -> impl Iterator<Item = [f32; 3]> {
        bytemuck::cast_slice::<_, [f32; 4]>(&self.vertices)
            .iter()
            .step_by(self.layout.stride)
            .map(|&[x, y, z, _]| [x, y, z])
    }

    /// The distance from the middle of its bounds to its farthest vertex.
    pub fn radius(&self) -> f64 {
        let distance = |position: [f32; 3]| DVec3::from(position.map(f64::from)).distance(self.bounds.centre());
        *self.levels.radius.get_or_init(|| self.positions().map(distance).fold(0.0, f64::max))
    }

    /// The rows of a level's triangles.
    pub fn corners_at(&self, level: usize) -> Result<Blob, Fault> {
        let Some(finer) = level.checked_sub(1) else { return Ok(self.corners.clone()) };
        if let Some(known) = self.levels.corners[finer].get() {
            return Ok(known.clone());
        }
        let halved = self.halved(self.corners_at(finer)?)?;
        Ok(self.levels.corners[finer].get_or_init(|| halved).clone())
    }

    fn halved(&self, corners: Blob) -> Result<Blob, Fault> {
        let stride = self.layout.stride;
        let positions = Vec::from_iter(self.positions());
        let indices =
            corners.as_chunks().0.iter().flat_map(|&[a, b, c, _]| [a, b, c].map(|row| row as u32 / stride as u32));
        let indices = Vec::from_iter(indices);
        let workspace = &mut Workspace::new(Limits { max_bytes: usize::MAX, ..Limits::default() });
        let target_index_count = (indices.len() / 6).max(1) * 3;
        let mut fewest = indices.clone();
        // Seams are kept if they can be. In a flat-shaded mesh every edge is one, and nothing could collapse.
        for options in [SimplifyOptions::EMPTY, SimplifyOptions::PERMISSIVE] {
            if fewest.len() > target_index_count + target_index_count / 10 {
                let settings = SimplifySettings { target_index_count, target_error: 1.0, options };
                let simplified = guarded("a mesh to simplify", || {
                    simplify(&indices, Positions::from_packed(&positions), settings, workspace)
                        .map_err(|error| Fault::damaged("a mesh to simplify", error))
                })?;
                fewest = Some(simplified.indices).filter(|left| !left.is_empty()).unwrap_or(fewest);
            }
        }
        Ok(corner_rows(fewest.as_chunks().0.iter().copied(), stride))
    }
}
