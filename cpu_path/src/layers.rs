//! A tile's blended triangles, sorted into finer bins for the compositing kernel.

use frame::HighWater;
use lanes::number::{Packet, Word};
use lanes::prelude::*;
use shared_math::geometry::bin::Bin;
use shared_math::geometry::raster::{Triangle, pixel_bounds, touches_square};
use shared_math::records::View;

use crate::binning::{Bins, Record};
use crate::tile::{BLOCK, BLOCKS, TILE, Tile};

/// One bin for each block: every pixel goes through all of its bin, so short lists matter more than quick binning.
#[derive(Default)]
pub struct Layers {
    triangles: Vec<Record>,
    lists: Vec<Vec<Word>>,
    charged: HighWater,
}

impl Layers {
    pub fn gather(&mut self, view: View<f32>, bins: &Bins, tile: Tile) {
        if !self.triangles.is_empty() {
            self.lists.iter_mut().for_each(Vec::clear);
        }
        self.triangles.clear();
        self.lists.resize_with(BLOCKS * BLOCKS, Vec::new);
        for record in
            bins.of_tile(tile).flat_map(|(records, indices)| indices.iter().map(|&index| &records[index as usize]))
        {
            let corners = read::<f32, Triangle<f32>>(record, 0.into()).corners();
            let pixels = pixel_bounds(view, corners);
            let block_at = |pixel: Int<f32>, axis: usize| {
                (pixel - tile.origin[axis] as i32).within(0, TILE as i32 - 1).get() as usize / BLOCK
            };
            for row in block_at(pixels.top, 1)..=block_at(pixels.bottom, 1) {
                for block in (block_at(pixels.left, 0)..=block_at(pixels.right, 0)).map(|column| row * BLOCKS + column)
                {
                    let [x, y] = tile.block_origin(block);
                    if touches_square(corners, x.into(), y.into(), BLOCK as i32).get() {
                        self.lists[block].push(self.triangles.len() as Word);
                    }
                }
            }
            self.triangles.push(*record);
            if self.triangles.len().is_multiple_of(1024) {
                let listed: usize = self.lists.iter().map(|list| size_of_val(&list[..])).sum();
                self.charged.reach(size_of_val(&self.triangles[..]) + listed);
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.triangles.is_empty()
    }

    /// The triangles that may touch a block.
    pub fn over(&self, block: usize) -> impl Iterator<Item = Triangle<f32>> {
        self.lists[block].iter().map(|&index| read::<f32, _>(&self.triangles[index as usize], 0.into()))
    }

    /// A block's bin, if it has any triangle.
    #[inline(always)]
    pub fn bin<F: Packet>(&self, tile: Tile, block: usize) -> Option<Bin<'_, F>> {
        let list = &self.lists[block];
        let count = Int::from(list.len() as i32);
        let origin = tile.block_origin(block).map(Int::from);
        (!list.is_empty()).then_some(Bin {
            triangles: self.triangles.as_flattened(),
            list: &list[..],
            first: 0.into(),
            count,
            origin,
        })
    }
}
