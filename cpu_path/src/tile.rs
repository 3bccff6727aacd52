//! A tile's memory.
//!
//! Pixels lie in 4x4 blocks, so that a packet covers a compact patch: it then meets fewer triangles, and reads fewer
//! cache lines of texture, than a strip would. A packet is a run of a block's sixteen pixels.

use std::ops::Range;

use lanes::number::{Packet, Word};
use lanes::prelude::*;
use parking_lot::Mutex;

/// Pixels along a tile's edge. The edge functions' bit budget allows no more.
pub const TILE: usize = 64;
pub const BLOCK: usize = 4;
pub const BLOCKS: usize = TILE / BLOCK;
pub const BLOCK_PIXELS: usize = BLOCK * BLOCK;

/// One value for each pixel of a block, on a cache line of its own.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Block(pub [Word; BLOCK_PIXELS]);

impl Block {
    #[kernel]
    pub fn ints<F: Packet>(&self, first: usize) -> Int<F> {
        F::load_ints(&self.0[first..])
    }

    #[kernel]
    pub fn reals<F: Packet>(&self, first: usize) -> F {
        self.ints::<F>(first).as_real_bits()
    }

    #[kernel]
    pub fn set<F: Packet>(&mut self, first: usize, value: Int<F>) {
        F::store_ints(value, &mut self.0[first..]);
    }
}

/// The columns and rows within a block of the packet that starts at its pixel `first`.
#[kernel]
pub fn packet_offsets<F: Packet>(first: usize) -> [Int<F>; 2] {
    let pixels = F::lane_indices() + first as i32;
    [pixels & (BLOCK as i32 - 1), pixels >> BLOCK.ilog2()]
}

/// The column and row of a tile's pixel, from its index in the order of blocks.
#[kernel]
pub fn place_in_tile<F: Real>(index: Int<F>) -> [Int<F>; 2] {
    const SHIFT: u32 = BLOCK.ilog2();
    let block = index >> BLOCK_PIXELS.ilog2();
    let column = (block & (BLOCKS as i32 - 1)) << SHIFT | index & (BLOCK as i32 - 1);
    [column, (block >> BLOCKS.ilog2()) << SHIFT | index >> SHIFT & (BLOCK as i32 - 1)]
}

/// The inverse of [`place_in_tile`].
#[kernel]
pub fn index_in_tile<F: Real>([x, y]: [Int<F>; 2]) -> Int<F> {
    const SHIFT: u32 = BLOCK.ilog2();
    let block = (y >> SHIFT) << BLOCKS.ilog2() | x >> SHIFT;
    (block << SHIFT | y & (BLOCK as i32 - 1)) << SHIFT | x & (BLOCK as i32 - 1)
}

/// Where a tile is.
#[derive(Clone, Copy)]
pub struct Tile {
    /// Its index in its region.
    pub index: usize,
    /// Its first pixel.
    pub origin: [usize; 2],
    /// How many of its columns and rows lie in the region.
    pub size: [usize; 2],
}

impl Tile {
    /// The columns and rows of tiles over a region's columns and rows of pixels.
    pub fn grid(pixels: &[Range<u32>; 2]) -> [usize; 2] {
        pixels.each_ref().map(|span| span.len().div_ceil(TILE))
    }

    pub fn new(pixels: &[Range<u32>; 2], index: usize) -> Self {
        let [columns, _] = Self::grid(pixels);
        let origin = [0, 1].map(|axis| pixels[axis].start as usize + [index % columns, index / columns][axis] * TILE);
        Self { index, origin, size: [0, 1].map(|axis| TILE.min(pixels[axis].end as usize - origin[axis])) }
    }

    /// Its columns and rows of pixels.
    pub fn pixels(self) -> [Range<usize>; 2] {
        [0, 1].map(|axis| self.origin[axis]..self.origin[axis] + self.size[axis])
    }

    /// The indices of each row of blocks that lies in the region.
    pub fn block_rows(self) -> impl Iterator<Item = Range<usize>> {
        (0..self.size[1].div_ceil(BLOCK)).map(move |row| row * BLOCKS..row * BLOCKS + self.size[0].div_ceil(BLOCK))
    }

    /// The first pixel of a block.
    pub fn block_origin(self, block: usize) -> [i32; 2] {
        [(self.origin[0] + block % BLOCKS * BLOCK) as i32, (self.origin[1] + block / BLOCKS * BLOCK) as i32]
    }
}

/// A row-major image, in bands one tile high that threads lock only to copy a finished tile in.
pub struct Bands<'a, T> {
    bands: Vec<Mutex<&'a mut [T]>>,
    stride: usize,
}

impl<'a, T: Copy> Bands<'a, T> {
    pub fn new(pixels: &'a mut [T], stride: usize) -> Self {
        Self { bands: pixels.chunks_mut(stride * TILE).map(Mutex::new).collect(), stride }
    }

    pub fn is_empty(&self) -> bool {
        self.bands.is_empty()
    }

    /// Whether each of a tile's rows passes a test.
    pub fn all_rows(&self, tile: Tile, test: impl Fn(&[T]) -> bool) -> bool {
        let band = self.bands[tile.origin[1] / TILE].lock();
        band.chunks(self.stride).take(tile.size[1]).all(|row| test(&row[tile.origin[0]..][..tile.size[0]]))
    }

    /// Copies a tile in, unless the image is empty. `quad(block, row)` gives one row of a block.
    #[inline(always)]
    pub fn write(&self, tile: Tile, quad: impl Fn(usize, usize) -> [T; BLOCK]) {
        let Some(band) = self.bands.get(tile.origin[1] / TILE) else { return };
        for (y, row) in band.lock().chunks_mut(self.stride).take(tile.size[1]).enumerate() {
            let (quads, rest) = row[tile.origin[0]..][..tile.size[0]].as_chunks_mut();
            let first = y / BLOCK * BLOCKS;
            quads.iter_mut().enumerate().for_each(|(column, pixels)| *pixels = quad(first + column, y % BLOCK));
            if !rest.is_empty() {
                rest.copy_from_slice(&quad(first + quads.len(), y % BLOCK)[..rest.len()]);
            }
        }
    }
}

impl Block {
    #[inline(always)]
    pub fn row(&self, row: usize) -> [Word; BLOCK] {
        self.0.as_chunks().0[row % BLOCK]
    }
}
