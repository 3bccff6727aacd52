//! Rasterizing a tile's triangles into the visibility buffer.

use lanes::number::{MAX_LANES, Packet, Task, Word};
use lanes::prelude::*;
use shared_math::geometry::raster::{
    DepthPlane, Edge, SUBPIXELS, Sample, Triangle, depth_at, edges_from, inside, pixel_bounds, sample_offsets,
};
use shared_math::material::surface::passes_alpha_test;
use shared_math::records::{RecordRow, Rect, View};

use crate::Context;
use crate::binning::{Bins, Record};
use crate::small_triangles::SmallTriangles;
use crate::tile::{BLOCK, BLOCK_PIXELS, BLOCKS, Tile, packet_offsets};
use crate::visibility::{Attachments, SampleAddress, Visibility};

pub struct Rasterize<'a, 'b> {
    pub context: Context<'a, 'b>,
    pub view_row: RecordRow,
    pub tile: Tile,
    pub bins: &'a [Bins],
    pub samples: usize,
    pub attachments: Attachments,
    pub small_triangles: &'a mut SmallTriangles,
    pub visibility: &'a mut Visibility,
}

impl Task for Rasterize<'_, '_> {
    type Output = ();

    #[kernel]
    fn run<F: Packet>(mut self) {
        let view = self.clear();
        // The usual cases get loops of their own, with the rest compiled out.
        match (self.attachments, self.samples) {
            (Attachments::DepthOnly, 1) => self.draw_all::<F>(view, Attachments::DepthOnly, 1),
            (Attachments::Ids, 1) => self.draw_all::<F>(view, Attachments::Ids, 1),
            (Attachments::Ids, 4) => self.draw_all::<F>(view, Attachments::Ids, 4),
            (attachments, samples) => self.draw_all::<F>(view, attachments, samples),
        }
    }
}

/// A triangle set up for one packet position within a block.
struct PacketTriangle<F: Packet> {
    triangle: Triangle<f32>,
    plane: DepthPlane<F>,
    edges: [Edge<f32>; 3],
    /// The packet's first pixel in a block.
    first: usize,
    /// Each lane's offset from the block's corner in subpixels, and what that adds to each edge function.
    offsets: [Int<F>; 2],
    steps: [Int<F>; 3],
    attachments: Attachments,
    /// Whether it takes the alpha test.
    is_masked: bool,
}

impl Rasterize<'_, '_> {
    /// Clears the buffers, and returns the view narrowed to the tile.
    #[inline(always)]
    fn clear(&mut self) -> View<f32> {
        let view: View<f32> = self.context.bindings.records.get::<f32, _>(self.view_row);
        self.visibility.clear(self.attachments, self.samples, view.far_depth);
        let Tile { origin: [x, y], size: [width, height], .. } = self.tile;
        let [left, top, right, bottom] = [x, y, x + width - 1, y + height - 1].map(|at| Int::from(at as i32));
        View { pixels: Rect { left, top, right, bottom }, ..view }
    }

    #[kernel]
    fn draw_all<F: Packet>(&mut self, view: View<f32>, attachments: Attachments, samples: usize) {
        let tile = self.tile;
        for (records, indices) in self.bins.iter().flat_map(|bins| bins.of_tile(tile)) {
            for indices in indices.chunks(F::LANES) {
                frame::checkpoint();
                let small_triangles = if indices.len() > F::LANES / 4 {
                    self.draw_small_triangles::<F>(&view, records, indices)
                } else {
                    0
                };
                let mut others = !small_triangles & ((1 << indices.len()) - 1);
                while others != 0 {
                    let index = indices[others.trailing_zeros() as usize];
                    others &= others - 1;
                    let triangle: Triangle<f32> = read::<f32, _>(&records[index as usize], 0.into());
                    if triangle.masked.get() {
                        self.draw_masked::<F>(&view, &triangle);
                    } else {
                        self.draw::<F>(view, triangle, attachments, samples, false);
                    }
                }
            }
        }
    }

    /// Draws the small triangles among a packet's worth, and returns a bit for each of those.
    #[kernel]
    fn draw_small_triangles<F: Packet>(&mut self, view: &View<f32>, records: &[Record], indices: &[Word]) -> u32 {
        out_of_line(|| {
            let padded: [Word; MAX_LANES] = each(|lane| indices.get(lane).copied().unwrap_or_default());
            let triangles = read::<F, _>(records.as_flattened(), F::load_ints(&padded) * Triangle::<F>::ROWS);
            let active = F::lane_indices().less(indices.len() as i32);
            F::lanes_of(self.small_triangles.draw(
                self.context.bindings,
                view,
                self.samples,
                triangles,
                active,
                self.visibility,
            ))
        })
    }

    #[kernel]
    fn draw_masked<F: Packet>(&mut self, view: &View<f32>, triangle: &Triangle<f32>) {
        out_of_line(|| self.draw::<F>(*view, *triangle, self.attachments, self.samples, true));
    }

    #[kernel]
    fn draw<F: Packet>(
        &mut self,
        view: View<f32>,
        triangle: Triangle<f32>,
        attachments: Attachments,
        samples: usize,
        is_masked: bool,
    ) {
        const STEP: i32 = BLOCK as i32 * SUBPIXELS;
        let origin = view.pixels;
        let pixels = pixel_bounds::<f32>(view, triangle.corners());
        let sides = [
            pixels.left - origin.left,
            pixels.top - origin.top,
            pixels.right - origin.left,
            pixels.bottom - origin.top,
        ];
        let [left, top, right, bottom]: [i32; 4] = each(|side| (sides[side] >> BLOCK.ilog2()).get());
        let corner = [(origin.left * SUBPIXELS).get(), (origin.top * SUBPIXELS).get()];
        let edges = edges_from(triangle.corners(), corner[0].into(), corner[1].into());
        let rises: [Int<f32>; 3] = each(|edge| edges[edge].rise(BLOCK as i32));
        for first in (0..BLOCK_PIXELS).step_by(F::LANES) {
            let [x, y] = packet_offsets::<F>(first);
            let offsets = [x << SUBPIXELS.ilog2(), y << SUBPIXELS.ilog2()];
            let steps = each(|edge| offsets[0] * edges[edge].per_x.get() + offsets[1] * edges[edge].per_y.get());
            let stamp = PacketTriangle {
                triangle,
                plane: DepthPlane::splat(triangle.plane),
                edges,
                first,
                offsets,
                steps,
                attachments,
                is_masked,
            };
            for row in top..bottom + 1 {
                for column in left..right + 1 {
                    let values: [Int<f32>; 3] = each(|edge| edges[edge].at(column * STEP, row * STEP));
                    if inside(each(|edge| values[edge] + rises[edge])).get() {
                        let block = (row as usize * BLOCKS + column as usize) * samples;
                        let at = [corner[0] + column * STEP, corner[1] + row * STEP];
                        for (sample, &offset) in sample_offsets(samples).iter().enumerate() {
                            self.sample(&stamp, block + sample, values, at, offset);
                        }
                    }
                }
            }
        }
    }

    /// Draws one sample of one packet. `values` are the edge functions at the block's corner, the subpixel `at`.
    #[kernel]
    fn sample<F: Packet>(
        &mut self,
        stamp: &PacketTriangle<F>,
        block: usize,
        values: [Int<f32>; 3],
        at: [i32; 2],
        [dx, dy]: [i32; 2],
    ) {
        let mut covered =
            inside(each(|edge| stamp.steps[edge] + Edge { value: values[edge], ..stamp.edges[edge] }.at(dx, dy).get()));
        let x = stamp.offsets[0] + (at[0] + dx);
        let y = stamp.offsets[1] + (at[1] + dy);
        let depth = depth_at(stamp.plane, x, y);
        let address = SampleAddress { block, first: stamp.first };
        if stamp.is_masked {
            covered = covered & depth.greater_eq(self.visibility.depth_to_beat::<F>(address));
            covered = when(covered, covered, || {
                passes_alpha_test(
                    &self.context.bindings.materials,
                    self.view_row,
                    stamp.triangle.id,
                    vec2(x.to_real(), y.to_real()),
                )
            });
        }
        let candidate = Sample { depth, id: Int::splat(stamp.triangle.id) };
        self.visibility.test(self.context.bindings, stamp.attachments, address, covered, candidate);
    }
}
