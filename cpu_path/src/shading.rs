//! Shading a tile.
//!
//! At edges a pixel has several triangles, and only a few lanes of a packet have more than one. Those
//! fragments wait in a queue and are shaded in full packets. Each pixel still adds its fragments in the order of
//! [`resolve`], so the bits are the same.

use lanes::number::{Bundle, Host, MAX_LANES, Packet, Task, to_columns};
use lanes::prelude::*;
use shared_math::bindings::Bindings;
use shared_math::debug_view::DebugView;
use shared_math::geometry::bin::{Bin, Pixel};
use shared_math::records::NO_TRIANGLE;
use shared_math::shading::blend::{behind_panes, composite, overdraw};
use shared_math::shading::display::{display, to_hdr_format};
use shared_math::shading::fragment::Fragment;
use shared_math::shading::resolve::{PartialPixel, add_background, first_id, opaque_share, resolve, samples_with};
use shared_math::shading::shade::skybox;

use crate::Context;
use crate::heaps::{Heaps, LONGEST_SEARCH};
use crate::tile::{BLOCK_PIXELS, BLOCKS, Block, Tile, packet_offsets, place_in_tile};
use crate::workspace::Workspace;

/// How many packets go through the sky and the tone map at once.
const PACKETS: usize = 4;

/// What a tile shows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    /// The same all over, so only its first block is shaded.
    Flat,
    /// Nothing but the sky.
    Sky,
    Anything,
}

/// Shades a tile's visibility buffer into the workspace's `bytes` and `floats`.
pub struct Shade<'a, 'b> {
    pub context: Context<'a, 'b>,
    pub tile: Tile,
    /// See [`Raster::panes`](frame::Raster::panes).
    pub panes: usize,
    pub content: Content,
    pub wants_bytes: bool,
    pub wants_floats: bool,
    pub workspace: &'a mut Workspace,
}

impl Task for Shade<'_, '_> {
    type Output = ();

    #[kernel]
    fn run<F: Packet>(mut self) {
        let samples = self.context.bindings.features.samples;
        let Workspace { color, bytes, floats, queue, .. } = self.workspace;
        color.resize(BLOCKS * BLOCKS, Default::default());
        bytes.resize(BLOCKS * BLOCKS, Block::default());
        floats.resize(BLOCKS * BLOCKS, Default::default());
        for list in [&mut queue.ids, &mut queue.places] {
            list.resize(BLOCKS * BLOCKS * BLOCK_PIXELS * samples + MAX_LANES, 0);
        }
        if self.content == Content::Flat {
            self.tile.size = [1; 2];
        }
        if self.content == Content::Sky {
            return out_of_line(|| self.store::<F>(|shade, first| shade.sky(first)));
        }
        match samples {
            1 => out_of_line(|| self.resolve_all::<F, 1>()),
            4 => out_of_line(|| self.resolve_all::<F, 4>()),
            _ => out_of_line(|| self.resolve_all::<F, 16>()),
        }
        self.store::<F>(|shade, first| shade.resolved(first));
    }
}

impl Shade<'_, '_> {
    /// Stores what `color` gives for the pixels from each index in the order of blocks.
    #[kernel]
    fn store<F: Packet>(&mut self, color: impl Fn(&Self, usize) -> Vec4<Bundle<F, PACKETS>>) {
        let bindings = self.context.bindings;
        for blocks in self.tile.block_rows() {
            for first in (blocks.start * BLOCK_PIXELS..blocks.end * BLOCK_PIXELS).step_by(PACKETS * F::LANES) {
                let stored = to_hdr_format(bindings, color(self, first));
                let places: [usize; PACKETS] = each(|packet| first + packet * F::LANES);
                if self.wants_floats {
                    for (packet, place) in places.into_iter().enumerate() {
                        let floats = &mut self.workspace.floats.as_flattened_mut()[place..];
                        F::store_rows(stored.packet(packet).to_array(), floats);
                    }
                }
                if self.wants_bytes {
                    for (place, bytes) in places.into_iter().zip(Bundle::split(display(bindings, stored))) {
                        self.workspace.bytes[place / BLOCK_PIXELS].set(place % BLOCK_PIXELS, bytes);
                    }
                }
            }
        }
    }

    #[kernel]
    fn sky<F: Packet>(&self, first: usize) -> Vec4<Bundle<F, PACKETS>> {
        let [x, y] = place_in_tile(Bundle::lane_indices() + first as i32);
        skybox(self.context.bindings, x + self.tile.origin[0] as i32, y + self.tile.origin[1] as i32)
    }

    #[kernel]
    fn resolved<F: Packet>(&self, first: usize) -> Vec4<Bundle<F, PACKETS>> {
        let [red, green, blue, alpha] = each(|channel| {
            Bundle(each(|packet| {
                let place = first + packet * F::LANES;
                self.workspace.color[place / BLOCK_PIXELS][channel].reals(place % BLOCK_PIXELS)
            }))
        });
        vec4(red, green, blue, alpha)
    }

    #[kernel]
    fn resolve_all<F: Packet, const N: usize>(&mut self) {
        self.workspace.queue.length = 0;
        for block in self.tile.block_rows().flatten() {
            frame::checkpoint();
            for first in (0..BLOCK_PIXELS).step_by(F::LANES) {
                let color = self.packet::<F, N>(block, first);
                for (channel, value) in self.workspace.color[block].iter_mut().zip(&color.to_array()) {
                    channel.set(first, value.bits());
                }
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
        let [left, top] = self.tile.block_origin(block);
        let [across, down] = packet_offsets::<F>(first);
        let x = across + left;
        let y = down + top;
        let Workspace { visibility, layers, heaps, queue, .. } = &mut *self.workspace;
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
        let is_whole = samples_with(&ids, ids[0]).equals((1 << N) - 1) & !ids[0].equals(NO_TRIANGLE);
        if !F::any(!is_whole) {
            // As a constant, the samples cost nothing to average.
            let fragment = Fragment { id: ids[0], samples: Int::from((1 << N) - 1), x, y };
            return front.color + opaque_share(bindings, &front, Mask::from(true), fragment);
        }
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
        let [columns, rows] = place_in_tile(places >> 16);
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
