//! Shading a tile.
//!
//! At edges a pixel has several triangles, and only a few lanes of a packet have more than one. Those
//! fragments wait in a queue and are shaded in full packets. Each pixel still adds its fragments in the order of
//! [`resolve`], so the bits are the same.

use lanes::number::{Host, MAX_LANES, Packet, Task, to_columns};
use lanes::prelude::*;
use shared_math::bindings::Bindings;
use shared_math::debug_view::DebugView;
use shared_math::geometry::bin::{Bin, Pixel};
use shared_math::shading::blend::{behind_panes, composite, overdraw};
use shared_math::shading::display::{display, to_hdr_format};
use shared_math::shading::fragment::Fragment;
use shared_math::shading::resolve::{PartialPixel, add_background, first_id, opaque_share, resolve, samples_with};

use crate::Context;
use crate::heaps::{Heaps, LONGEST_SEARCH};
use crate::tile::{BLOCK, BLOCK_PIXELS, BLOCKS, Block, Tile, packet_offsets};
use crate::workspace::Workspace;

/// Shades a tile's visibility buffer into the workspace's `color` and `bytes`.
pub struct Shade<'a, 'b> {
    pub context: Context<'a, 'b>,
    pub tile: Tile,
    /// See [`Raster::panes`](frame::Raster::panes).
    pub panes: usize,
    /// Shades only the first block, for a tile that is the same all over.
    pub uniform: bool,
    pub wants_bytes: bool,
    pub workspace: &'a mut Workspace,
}

impl Task for Shade<'_, '_> {
    type Output = ();

    #[kernel]
    fn run<F: Packet>(mut self) {
        let samples = self.context.bindings.features.samples;
        let Workspace { color, bytes, queue, .. } = self.workspace;
        color.resize(BLOCKS * BLOCKS, Default::default());
        bytes.resize(BLOCKS * BLOCKS, Block::default());
        for list in [&mut queue.ids, &mut queue.places] {
            list.resize(BLOCKS * BLOCKS * BLOCK_PIXELS * samples + MAX_LANES, 0);
        }
        if self.uniform {
            self.tile.size = [1; 2];
        }
        match samples {
            1 => out_of_line(|| self.resolve_all::<F, 1>()),
            4 => out_of_line(|| self.resolve_all::<F, 4>()),
            _ => out_of_line(|| self.resolve_all::<F, 16>()),
        }
        self.display::<F>();
    }
}

impl Shade<'_, '_> {
    #[kernel]
    fn resolve_all<F: Packet, const N: usize>(&mut self) {
        self.workspace.queue.length = 0;
        for block in self.tile.block_rows().flatten() {
            frame::checkpoint();
            for first in (0..BLOCK_PIXELS).step_by(F::LANES) {
                let color = self.packet::<F, N>(block, first);
                store(&mut self.workspace.color[block], first, color);
            }
        }
        for start in (0..self.workspace.queue.length).step_by(F::LANES) {
            frame::checkpoint();
            self.shade_queued::<F, N>(start);
        }
    }

    /// A packet's colour, apart from the fragments that it puts in the queue.
    #[kernel]
    fn packet<F: Packet, const N: usize>(&mut self, block: usize, first: usize) -> Vec4<F> {
        let bindings = self.context.bindings;
        let Workspace { visibility, layers, heaps, queue, .. } = &mut *self.workspace;
        let [left, top] = self.tile.block_origin(block);
        let [across, down] = packet_offsets::<F>(first);
        let x = across + left;
        let y = down + top;
        let ids: [Int<F>; N] = each(|sample| visibility.ids[block * N + sample].ints(first));
        let bin = layers.bin::<F>(self.tile, block);
        if bin.is_some() || bindings.features.peels {
            return out_of_line(|| {
                let pixel = Pixel { x, y, depths: each(|sample| visibility.depths[block * N + sample].reals(first)) };
                let mut front = PartialPixel::clear();
                if let Some(bin) = &bin {
                    front = blend(bindings, bin, &pixel, self.panes, heaps);
                }
                resolve(bindings, &front, &ids, x, y)
            });
        }

        let front = PartialPixel::<F, N>::clear();
        let (mut color, mut pending) = add_background(bindings, &front, &ids, x, y);
        let mut in_place = !F::any(pending.equals(0));
        while F::any(!pending.equals(0)) {
            let id = first_id(&ids, pending);
            let samples = samples_with(&ids, id) & pending;
            if in_place {
                color = color + opaque_share(bindings, &front, Mask::from(true), Fragment { id, samples, x, y });
            } else {
                let pixels = F::lane_indices() + (block * BLOCK_PIXELS + first) as i32;
                queue.push::<F>(!pending.equals(0), id, pixels << 16 | samples);
            }
            pending = pending ^ samples;
            in_place = false;
        }
        color
    }

    #[kernel]
    fn shade_queued<F: Packet, const N: usize>(&mut self, start: usize) {
        let Workspace { queue, color, .. } = &mut *self.workspace;
        let count = F::LANES.min(queue.length - start);
        let places = F::load_ints(&queue.places[start..]);
        let pixels = places >> 16;
        let blocks = places >> (16 + BLOCK_PIXELS.ilog2());
        let columns = (blocks & (BLOCKS as i32 - 1)) << BLOCK.ilog2() | pixels & (BLOCK as i32 - 1);
        let rows = (blocks >> BLOCKS.ilog2()) << BLOCK.ilog2() | pixels >> BLOCK.ilog2() & (BLOCK as i32 - 1);
        let x = columns + self.tile.origin[0] as i32;
        let y = rows + self.tile.origin[1] as i32;
        let fragment = Fragment { id: F::load_ints(&queue.ids[start..]), samples: places & 0xFFFF, x, y };
        let active = F::lane_indices().less(count as i32);
        let shares = to_columns::<F, _, 4>(opaque_share(
            self.context.bindings,
            &PartialPixel::<F, N>::clear(),
            active,
            fragment,
        ));
        for (lane, tile) in queue.places[start..][..count].iter().enumerate() {
            let pixel = (tile >> 16) as usize;
            for (channel, shares) in color[pixel / BLOCK_PIXELS].iter_mut().zip(&shares) {
                let sum = channel.reals::<f32>(pixel % BLOCK_PIXELS) + f32::from_bits(shares[lane].cast_unsigned());
                channel.set(pixel % BLOCK_PIXELS, sum.bits());
            }
        }
    }

    #[kernel]
    fn display<F: Packet>(&mut self) {
        let bindings = self.context.bindings;
        let Workspace { color, bytes, .. } = &mut *self.workspace;
        for block in self.tile.block_rows().flatten() {
            for first in (0..BLOCK_PIXELS).step_by(F::LANES) {
                let [red, green, blue, alpha]: [F; 4] = each(|channel| color[block][channel].reals(first));
                let stored = to_hdr_format(bindings, vec4(red, green, blue, alpha));
                store(&mut color[block], first, stored);
                if self.wants_bytes {
                    bytes[block].set(first, display(bindings, stored));
                }
            }
        }
    }
}

/// Composites all of a packet's blended layers.
#[kernel]
fn blend<F: Packet, const N: usize>(
    bindings: &Bindings<'_, Host>,
    bin: &Bin<'_, F>,
    pixel: &Pixel<F, N>,
    panes: usize,
    heaps: &mut Heaps,
) -> PartialPixel<F, N> {
    if bindings.features.view == Some(DebugView::Overdraw) {
        return out_of_line(|| overdraw(bin, pixel));
    }
    let is_searched = bin.count.get() <= LONGEST_SEARCH;
    if !is_searched {
        out_of_line(|| heaps.fill(bin, pixel));
    }
    let front = behind_panes(bindings, bin, Int::from(panes as i32), bin.count, |index| bin.layer(index, pixel));
    composite(bindings, bin, pixel, front, 0.into()..Int::splat(bin.count), |last| {
        if is_searched { bin.nearest_behind(last, pixel) } else { heaps.pop() }
    })
}

#[kernel]
fn store<F: Packet>(channels: &mut [Block; 4], first: usize, color: Vec4<F>) {
    for (channel, value) in channels.iter_mut().zip(&color.to_array()) {
        channel.set(first, value.bits());
    }
}
