//! The pass that rasterizes the occluders into the first level of the Hi-Z pyramid.

use frame::Region;
use lanes::number::Word;
use parking_lot::Mutex;
use rayon::prelude::*;
use shared_math::geometry::cull::HI_Z_CELL;
use shared_math::records::DrawFlags;

use crate::Context;
use crate::binning::Bins;
use crate::tile::{BLOCK, BLOCKS, Block, TILE, Tile};
use crate::visibility::Attachments;

const CELLS: usize = TILE / HI_Z_CELL;

pub fn draw(context: Context, bins: &mut Bins, occluders: DrawFlags, region: &Region, output: &mut [[f32; 4]]) {
    bins.fill(context, region, occluders);
    let [columns, rows] = Tile::grid(&region.pixels);
    let output = Mutex::new(output);
    let samples = context.bindings.features.samples;
    let stride = (context.frame.size[0] as usize).div_ceil(HI_Z_CELL);
    (0..columns * rows).into_par_iter().map(|index| Tile::new(&region.pixels, index)).for_each(|tile| {
        let workspace = &mut *context.workspaces.for_this_thread();
        // Ids are not needed, but only the loops that write them are specialised for MSAA.
        workspace.rasterize(context, region, std::slice::from_ref(bins), tile, Attachments::Ids);
        let farthest = farthest(&workspace.visibility.depths, samples, tile);
        let [left, top] = tile.origin.map(|at| at / HI_Z_CELL);
        let [across, down] = tile.size.map(|side| side.div_ceil(HI_Z_CELL));
        let mut output = output.lock();
        for (row, cells) in farthest.iter().enumerate().take(down) {
            for (texel, bits) in output[(top + row) * stride + left..][..across].iter_mut().zip(cells) {
                texel[0] = f32::from_bits(bits.cast_unsigned());
            }
        }
    });
}

/// The farthest depth in each Hi-Z cell of a tile. Depths are not negative, so their bits compare as integers.
fn farthest(depths: &[Block], samples: usize, tile: Tile) -> [[Word; CELLS]; CELLS] {
    let mut cells = [[Word::MAX; CELLS]; CELLS];
    for block in tile.block_rows().flatten() {
        let x = block % BLOCKS * BLOCK;
        let y = block / BLOCKS * BLOCK;
        let of_block = &depths[block * samples..][..samples];
        let least = if x + BLOCK <= tile.size[0] && y + BLOCK <= tile.size[1] {
            of_block.iter().flat_map(|sample| sample.0).min()
        } else {
            let rows = of_block.iter().flat_map(|sample| sample.0.chunks(BLOCK).take(tile.size[1] - y));
            rows.flat_map(|row| row.iter().copied().take(tile.size[0] - x)).min()
        };
        let cell = &mut cells[y / HI_Z_CELL][x / HI_Z_CELL];
        *cell = least.map_or(*cell, |least| least.min(*cell));
    }
    cells
}
