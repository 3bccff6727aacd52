//! The geometry stages: deformation, culling, clipping, rasterization and ray traversal.
//!
//! Everything up to the visibility buffer, and the interpolation of texture coordinates, is `exact`. Both paths
//! therefore see the same triangle in every sample, and differ only by the rounding of their shading.

pub mod bin;
pub mod bvh;
pub mod clip;
pub mod cull;
pub mod deform;
pub mod hit;
pub mod project;
pub mod raster;
pub mod sprites;

use lanes::number::{Memory, word_in_rows};
use lanes::prelude::*;

use crate::records::{Draw, ID_BLOCK, Records};

/// A frame's draws, with the records of their meshes.
pub struct Geometry<'a, M: Memory> {
    /// See [`Records`].
    pub records: Records<'a, M>,
    /// The [`Draw`]s, then a table with the draw index of each block of [`ID_BLOCK`] triangle ids.
    pub draws: M::Buffer<'a>,
}

impl<M: Memory> Geometry<'_, M> {
    /// The index of the draw that a triangle id belongs to.
    #[kernel]
    pub fn draw_index<F: Real<Memory = M>>(&self, id: Int<F>) -> Int<F> {
        let table = Int::splat(self.records.header::<F>().id_table * 4);
        word_in_rows(self.draws, (id >> ID_BLOCK.ilog2()) + table)
    }

    /// The draw that a triangle id belongs to.
    #[kernel]
    pub fn draw<F: Real<Memory = M>>(&self, id: Int<F>) -> Draw<F> {
        read(self.draws, self.draw_index(id) * Draw::<F>::ROWS)
    }
}
