//! Setting triangles up, and sorting them into tiles.
//!
//! Each batch is a run of triangle ids with bins of its own. A tile reads the batches in turn, so it sees triangles
//! in draw order however the work was split. Each triangle transforms its own three vertices: in SIMD that costs
//! little more than gathering shared results would, and needs no buffer of them.

use std::ops::Range;

use rayon::prelude::*;
use scene::frame::{DrawInfo, Region};
use shared_math::number::{Packet, Task, Word, to_columns};
use shared_math::pipeline::clip::fold_pieces;
use shared_math::pipeline::project::{outside_view, place_triangle, project, project_triangle};
use shared_math::pipeline::raster::{Triangle, measure_triangle, set_up_triangle, snap, touches_square};
use shared_math::prelude::*;
use shared_math::records::{Draw, Rect, View, draw_flags};

use crate::Context;
use crate::tile::{Place, TILE};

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
}

impl Bins {
    pub fn fill(&mut self, context: Context, region: &Region, draws: &[DrawInfo]) {
        let ids = scene::frame::ids_of(draws);
        self.in_use = ids.len().div_ceil(SMALLEST_BATCH).min(BATCHES_PER_THREAD * rayon::current_num_threads());
        self.batches.resize_with(self.batches.len().max(self.in_use), Batch::default);
        let length = ids.len().div_ceil(self.in_use.max(1)) as i32;
        let view = context.bindings.record::<f32, _>(region.view.into());
        self.batches[..self.in_use].par_iter_mut().enumerate().with_max_len(1).for_each(|(index, batch)| {
            let start = ids.start + index as i32 * length;
            let draws = &draws[draws.partition_point(|draw| draw.ids.end <= start)..];
            batch.clear(region);
            context.simd.run(SetUp { context, view, draws, ids: start..start + length, batch });
        });
    }

    /// Each batch's records, and the indices of those that may touch a tile.
    pub fn of_tile(&self, place: Place) -> impl Iterator<Item = (&[Record], &[Word])> {
        self.batches[..self.in_use].iter().map(move |batch| (&batch.triangles[..], &batch.tiles[place.index][..]))
    }

    pub fn is_empty_at(&self, place: Place) -> bool {
        self.of_tile(place).all(|(_, indices)| indices.is_empty())
    }
}

impl Batch {
    fn clear(&mut self, region: &Region) {
        let [columns, rows] = Place::grid(region);
        self.triangles.clear();
        self.tiles.resize_with(self.tiles.len().max(columns * rows), Vec::new);
        self.tiles[..columns * rows].iter_mut().for_each(Vec::clear);
        (self.origin, self.columns) = (region.pixels.each_ref().map(|span| span.start as i32), columns as i32);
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
        let is_strip = columns.len() == 1 || rows.len() == 1;
        for row in rows {
            for column in columns.clone() {
                let [x, y] = [self.origin[0] + column * TILE as i32, self.origin[1] + row * TILE as i32];
                if is_strip || touches_square(corners, x.into(), y.into(), TILE as i32).get() {
                    self.tiles[(row * self.columns + column) as usize].push(index);
                }
            }
        }
    }

    /// Few triangles need clipping, so each is done by itself.
    #[inline(never)]
    fn add_clipped(&mut self, context: Context, view: &View<f32>, draw: &Draw<f32>, id: Int<f32>) {
        let corners = project_triangle(context.bindings, view.projection, *draw, id - draw.first_id);
        fold_pieces::<f32, ()>(*view, draw.flags, corners, (), |(), piece, extent| {
            if extent.visible.get() {
                let record = to_columns::<f32, _, WORDS>(set_up_triangle(draw.flags, piece, extent.area, id));
                self.add(record.map(|column| column[0]), self.tiles_under(extent.pixels).map(Int::get));
            }
        });
    }
}

/// Fills one batch.
struct SetUp<'a, 'b> {
    context: Context<'a, 'b>,
    view: View<f32>,
    /// From the first draw that has any of `ids`.
    draws: &'a [DrawInfo],
    ids: Range<i32>,
    batch: &'a mut Batch,
}

impl Task for SetUp<'_, '_> {
    type Output = ();

    #[kernel]
    fn run<F: Packet>(mut self) {
        let end = self.ids.end;
        for info in self.draws.iter().take_while(|draw| draw.ids.start < end) {
            let draw = self.context.bindings.draw::<f32>(info.ids.start.into());
            if is_culled(&self.view, &draw, info) {
                continue;
            }
            let ids = info.ids.start.max(self.ids.start)..info.ids.end.min(end);
            for first in ids.clone().step_by(F::LANES) {
                self.packet::<F>(&draw, first, ids.end);
            }
        }
    }
}

impl SetUp<'_, '_> {
    #[kernel]
    fn packet<F: Packet>(&mut self, draw: &Draw<f32>, first: i32, end: i32) {
        let (view, ids) = (self.view, F::lane_indices() + first);
        let corners = project_triangle(self.context.bindings, view.projection, *draw, ids - draw.first_id.get());
        let placement = place_triangle(view, corners);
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

fn is_culled(view: &View<f32>, draw: &Draw<f32>, info: &DrawInfo) -> bool {
    let outside = |ends: [Vec3<f32>; 2]| {
        let corner = |index: usize| vec3(ends[index & 1].x, ends[index >> 1 & 1].y, ends[index >> 2].z);
        outside_view::<f32, 8>(*view, each(|index| project(view.projection, corner(index)))).get()
    };
    (view.shadow & !draw.flags.has(draw_flags::CASTS_SHADOW)).get() || info.bounds.is_some_and(outside)
}
