//! Setting triangles up, and sorting them into tiles.
//!
//! Draws are culled first. Each batch is then a run of the triangles that are left, with bins of its own. A tile reads the batches in turn, so it sees triangles
//! in draw order however the work was split. Each triangle transforms its own three vertices: in SIMD that costs
//! little more than gathering shared results would, and needs no buffer of them.

use std::ops::Range;

use frame::{HighWater, Region};
use lanes::number::{MAX_LANES, Packet, Task, Word, to_columns};
use lanes::prelude::*;
use rayon::prelude::*;
use shared_math::geometry::clip::fold_pieces;
use shared_math::geometry::cull::triangles_drawn;
use shared_math::geometry::project::{clip_status, project_triangle};
use shared_math::geometry::raster::{Triangle, measure_triangle, set_up_triangle, snap, touches_square};
use shared_math::records::{Draw, DrawFlags, Rect, View};

use crate::Context;
use crate::tile::{TILE, Tile};

const WORDS: usize = 4 * Triangle::<f32>::ROWS as usize;
/// A [`Triangle`] record.
pub type Record = [Word; WORDS];

/// Fewer triangles than this are not worth a batch of their own.
const SMALLEST_BATCH: usize = 1024;
/// Culling makes batches uneven, so each thread gets several.
const BATCHES_PER_THREAD: usize = 6;

#[derive(Default)]
pub struct Bins {
    batches: Vec<Batch>,
    in_use: usize,
    /// The inclusive prefix sum of the draws' triangle counts, after culling.
    ends: Vec<Word>,
    /// The view and the flag that it was filled for in this frame.
    pub holds: Option<(Word, DrawFlags)>,
}

/// Aligned so that threads which fill neighbouring batches share no cache line.
#[derive(Default)]
#[repr(align(128))]
struct Batch {
    triangles: Vec<Record>,
    /// For each tile, indices into `triangles`.
    tiles: Vec<Vec<Word>>,
    /// The region's first pixel, and its columns of tiles.
    origin: [i32; 2],
    columns: i32,
    /// How many indices the triangles that span several tiles have there.
    spread: usize,
    charged: HighWater,
}

impl Bins {
    /// Culls, sets up and bins the triangles of the draws that have this flag.
    pub fn fill(&mut self, context: Context, region: &Region, flag: DrawFlags) {
        let view = context.bindings.records.get::<f32, _>(region.view);
        let total = self.cull(context, view, flag);
        self.holds = Some((region.view.get(), flag));
        self.in_use = total.div_ceil(SMALLEST_BATCH).min(BATCHES_PER_THREAD * rayon::current_num_threads());
        self.batches.resize_with(self.batches.len().max(self.in_use), Batch::default);
        let length = total.div_ceil(self.in_use.max(1)) as i32;
        let ends = &self.ends;
        self.batches[..self.in_use].par_iter_mut().enumerate().with_max_len(1).for_each(|(index, batch)| {
            batch.clear(region);
            let triangles = index as i32 * length..(index as i32 + 1) * length;
            context.simd.run(TriangleSetup { context, view, ends, triangles, batch });
        });
    }

    /// Like [`fill`](Self::fill), unless it has those triangles already.
    pub fn reuse_or_fill(&mut self, context: Context, region: &Region, flag: DrawFlags) {
        if self.holds != Some((region.view.get(), flag)) {
            self.fill(context, region, flag);
        }
    }

    /// Returns how many triangles are left.
    fn cull(&mut self, context: Context, view: View<f32>, flag: DrawFlags) -> usize {
        const SHARE: usize = 128 * MAX_LANES;
        self.ends.resize(
            if flag.is_empty() || context.frame.most_triangles(flag) == 0 { 0 } else { context.frame.draw_count },
            0,
        );
        let shares = self.ends.par_chunks_mut(SHARE).enumerate();
        shares.for_each(|(share, counts)| context.simd.run(Cull { context, view, flag, first: share * SHARE, counts }));
        let mut total = 0;
        for end in &mut self.ends {
            total += *end;
            *end = total;
        }
        total as usize
    }

    /// Each batch's records, and the indices of those that may touch a tile.
    pub fn of_tile(&self, tile: Tile) -> impl Iterator<Item = (&[Record], &[Word])> {
        self.batches[..self.in_use].iter().map(move |batch| (&batch.triangles[..], &batch.tiles[tile.index][..]))
    }

    pub fn is_empty_at(&self, tile: Tile) -> bool {
        self.of_tile(tile).all(|(_, indices)| indices.is_empty())
    }
}

impl Batch {
    fn clear(&mut self, region: &Region) {
        let [columns, rows] = Tile::grid(&region.pixels);
        self.triangles.clear();
        self.spread = 0;
        self.tiles.resize_with(self.tiles.len().max(columns * rows), Vec::new);
        self.tiles[..columns * rows].iter_mut().for_each(Vec::clear);
        self.origin = region.pixels.each_ref().map(|span| span.start as i32);
        self.columns = columns as i32;
    }

    /// Charges any job for what its lists can hold before they next grow.
    #[inline(never)]
    fn charge(&mut self) {
        self.charged.reach(size_of::<Word>() * ((WORDS + 1) * self.triangles.len() + self.spread));
    }

    /// The first and last column and row of tiles under some pixels.
    #[kernel]
    fn tiles_under<F: Real>(&self, pixels: Rect<F>) -> [Int<F>; 4] {
        let sides = [pixels.left, pixels.top, pixels.right, pixels.bottom];
        each(|side| (sides[side] - self.origin[side % 2]) >> TILE.ilog2())
    }

    #[inline(always)]
    fn add(&mut self, record: Record, [left, top, right, bottom]: [i32; 4]) {
        let index = self.triangles.len() as Word;
        self.triangles.push(record);
        if left == right && top == bottom {
            self.tiles[(top * self.columns + left) as usize].push(index);
        } else {
            self.add_to_several(index, left..right + 1, top..bottom + 1);
        }
    }

    #[inline(never)]
    fn add_to_several(&mut self, index: Word, columns: Range<i32>, rows: Range<i32>) {
        let corners = read::<f32, Triangle<f32>>(&self.triangles[index as usize], 0.into()).corners();
        self.spread += columns.len() * rows.len();
        if columns.len() * rows.len() > 16 {
            self.charge();
        }
        let is_strip = columns.len() == 1 || rows.len() == 1;
        for row in rows {
            for column in columns.clone() {
                let x = self.origin[0] + column * TILE as i32;
                let y = self.origin[1] + row * TILE as i32;
                if is_strip || touches_square(corners, x.into(), y.into(), TILE as i32).get() {
                    self.tiles[(row * self.columns + column) as usize].push(index);
                }
            }
        }
    }

    /// Few triangles need clipping, so each is done by itself.
    #[inline(never)]
    fn add_clipped(&mut self, context: Context, view: &View<f32>, draw: &Draw<f32>, id: Int<f32>) {
        let corners = project_triangle(&context.bindings.records, view.projection, *draw, id - draw.first_id);
        fold_pieces::<f32, ()>(*view, draw.flags, corners, (), |(), piece, extent| {
            if extent.visible.get() {
                let record = to_columns::<f32, _, WORDS>(set_up_triangle(draw.flags, piece, extent.area, id));
                self.add(record.map(|column| column[0]), self.tiles_under(extent.pixels).map(Int::get));
            }
        });
    }
}

/// Counts the triangles of some draws that are not culled.
struct Cull<'a, 'b> {
    context: Context<'a, 'b>,
    view: View<f32>,
    flag: DrawFlags,
    first: usize,
    counts: &'a mut [Word],
}

impl Task for Cull<'_, '_> {
    type Output = ();

    #[kernel]
    fn run<F: Packet>(self) {
        for (first, counts) in (self.first..).step_by(F::LANES).zip(self.counts.chunks_mut(F::LANES)) {
            let indices = F::lane_indices().at_most(counts.len() as i32 - 1) + first as i32;
            let found = triangles_drawn(&self.context.bindings.geometry, self.view, self.flag.into(), indices);
            counts.copy_from_slice(&F::to_array(found)[..counts.len()]);
        }
    }
}

/// Fills one batch.
struct TriangleSetup<'a, 'b> {
    context: Context<'a, 'b>,
    view: View<f32>,
    ends: &'a [Word],
    /// Its range among the triangles that survived culling.
    triangles: Range<i32>,
    batch: &'a mut Batch,
}

impl Task for TriangleSetup<'_, '_> {
    type Output = ();

    #[kernel]
    fn run<F: Packet>(mut self) {
        let mut next = self.triangles.start;
        let mut packets = 0_u8;
        for index in self.ends.partition_point(|&end| end <= next)..self.ends.len() {
            let end = self.ends[index].min(self.triangles.end);
            if next < end {
                let draw = self.context.frame.draw(index);
                let to_id = (draw.first_id + draw.triangle_count).get() - self.ends[index];
                for first in (next..end).step_by(F::LANES) {
                    self.packet::<F>(&draw, first + to_id, end + to_id);
                    packets = packets.wrapping_add(1);
                    if packets == 0 {
                        self.batch.charge();
                    }
                }
                next = end;
            } else if next == self.triangles.end {
                break;
            }
        }
    }
}

impl TriangleSetup<'_, '_> {
    #[kernel]
    fn packet<F: Packet>(&mut self, draw: &Draw<f32>, first: i32, end: i32) {
        let view = self.view;
        let ids = F::lane_indices() + first;
        let corners =
            project_triangle(&self.context.bindings.records, view.projection, *draw, ids - draw.first_id.get());
        let placement = clip_status(view, corners);
        let snapped = each(|corner| snap(view.centre, corners[corner]));
        let extent = measure_triangle(view, draw.flags, snapped);
        let crossing = F::lanes_of(ids.less(end) & placement.crossing);
        let mut lanes = crossing | F::lanes_of(ids.less(end) & placement.whole & extent.visible);
        if lanes == 0 {
            return;
        }
        let records = to_columns::<F, _, WORDS>(set_up_triangle(draw.flags, snapped, extent.area, ids));
        let tiles = to_columns::<F, _, 4>(self.batch.tiles_under(extent.pixels));
        while lanes != 0 {
            let lane = lanes.trailing_zeros() as usize % F::LANES;
            lanes &= lanes - 1;
            if crossing >> lane & 1 == 1 {
                self.batch.add_clipped(self.context, &self.view, draw, Int::from(first + lane as i32));
            } else {
                self.batch.add(each(|word| records[word][lane]), each(|side| tiles[side][lane]));
            }
        }
    }
}
