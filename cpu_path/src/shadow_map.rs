//! The pass that draws one shadow map.

use std::sync::atomic::{AtomicBool, Ordering};

use frame::{Frame, Region};
use lanes::number::{HostGrid, Word};
use rayon::prelude::*;
use shared_math::records::DrawFlags;

use crate::Context;
use crate::binning::Bins;
use crate::tile::{Bands, TILE, Tile};
use crate::visibility::Attachments;

#[derive(Default)]
pub struct ShadowMap {
    depths: Vec<Word>,
    /// Which tiles hold anything. Most of a map is usually empty, and need be neither cleared nor even paged in.
    dirty: Vec<AtomicBool>,
}

impl ShadowMap {
    /// Wraps the [depths](Self::depths) of the shadow maps as the grid that kernels read.
    pub fn grid<'a>(frame: &Frame, layers: &'a [&'a [Word]]) -> HostGrid<'a> {
        HostGrid { layers, stride: Self::stride(frame) as i32 }
    }

    /// Rows are padded, because at a power of two the rows under a filter would all compete for one cache set.
    pub fn stride(frame: &Frame) -> usize {
        frame.shadow_map_size as usize + 16
    }

    pub fn depths(&self) -> &[Word] {
        &self.depths
    }

    pub fn draw(&mut self, context: Context, bins: &mut Bins, casters: DrawFlags, regions: &[Region]) {
        let size = context.frame.shadow_map_size as usize;
        let stride = Self::stride(context.frame);
        let side = size.div_ceil(TILE);
        if self.depths.len() != size * stride {
            *self = Self::default();
            self.depths = vec![0; size * stride];
            self.dirty = std::iter::repeat_with(AtomicBool::default).take(side * side).collect();
        }
        let bands = Bands::new(&mut self.depths, stride);
        for region in regions {
            bins.fill(context, region, casters);
            let [columns, rows] = Tile::grid(&region.pixels);
            let bins = &*bins;
            (0..columns * rows).into_par_iter().with_max_len(8).map(|index| Tile::new(&region.pixels, index)).for_each(
                |tile| {
                    let has_casters = !bins.is_empty_at(tile);
                    let was_dirty = self.dirty[tile.origin[1] / TILE * side + tile.origin[0] / TILE]
                        .swap(has_casters, Ordering::Relaxed);
                    if has_casters {
                        let workspace = &mut *context.workspaces.for_this_thread();
                        workspace.rasterize(context, region, std::slice::from_ref(bins), tile, Attachments::DepthOnly);
                        bands.write(tile, |block, row| workspace.visibility.depths[block].row(row));
                    } else if was_dirty {
                        // An earlier frame's region may have covered more of the tile.
                        bands.write(Tile { size: tile.origin.map(|at| TILE.min(size - at)), ..tile }, |_, _| [0; 4]);
                    }
                },
            );
        }
    }
}
