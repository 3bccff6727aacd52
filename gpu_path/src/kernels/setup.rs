//! Culling draws, and setting up the surviving triangles: count each one's visible clipped pieces, prefix-sum the
//! counts, then write the pieces in draw order, with the arguments of their indirect draw.

use lanes::number::Backend;
use lanes::prelude::*;
use lanes::wgsl::Binding;
use shared_math::geometry::clip::fold_pieces;
use shared_math::geometry::cull::triangles_drawn;
use shared_math::geometry::project::{clip_status, project_triangle};
use shared_math::geometry::raster::{Corner, Triangle, TriangleExtent, measure_triangle, set_up_triangle, snap};
use shared_math::records::{Draw, DrawFlags, View};

use super::{Bindings, F, StatusWord, only_if, params, report_need, store};

/// The draws that a pass takes. Their counts have one extra entry, which the prefix sum turns into the total.
#[derive(Clone, Copy, Value)]
pub struct DrawSelection<F: Real> {
    pub view: Int<F>,
    pub flag: Flags<F, DrawFlags>,
    pub draws: Int<F>,
}

/// A range of the triangles that survived culling. Their counts also have an extra entry for the total.
#[derive(Clone, Copy, Value)]
pub struct Chunk<F: Real> {
    pub selection: DrawSelection<F>,
    pub first: Int<F>,
    pub count: Int<F>,
    /// How many records there is room for.
    pub capacity: Int<F>,
    pub status_word: Int<F>,
}

pub fn cull(bindings: &Bindings, index: Int<F>) {
    let DrawSelection { view, flag, draws } = params();
    let count = when(index.less(draws), 0.into(), || {
        triangles_drawn(&bindings.geometry, bindings.records.get::<F, _>(view), flag, index)
    });
    only_if(index.less_eq(draws), || store("counts", index, count));
}

/// How many triangles survived culling in the draws before this one.
fn offset(draw: Int<F>) -> Int<F> {
    F::word(Binding::named("offsets"), draw)
}

/// Binary-searches for the draw and the id of a triangle, from its index among those that survived culling.
fn find(bindings: &Bindings, draws: Int<F>, triangle: Int<F>) -> (Draw<F>, Int<F>) {
    let halve = |(low, high): (Int<F>, Int<F>), _| {
        let middle = (low + high) >> 1;
        offset(middle).less_eq(triangle).select((middle, high), (low, middle))
    };
    let (index, _) = repeat_while((Int::from(0), draws), |(low, high)| (high - low).greater(1), halve);
    let draw: Draw<F> = read(bindings.geometry.draws, index * Draw::<F>::ROWS);
    (draw, draw.first_id + triangle - offset(index))
}

/// Calls `visit(slot, record)` for each visible piece of the chunk's triangle `index`, with slots from `start`. Returns
/// the next free slot.
fn fold_visible(bindings: &Bindings, index: Int<F>, start: Int<F>, visit: impl Fn(Int<F>, Triangle<F>)) -> Int<F> {
    let Chunk { selection, first, .. } = params();
    let view: View<F> = bindings.records.get::<F, _>(selection.view);
    when((first + index).less(offset(selection.draws)), start, || {
        let (draw, id) = find(bindings, selection.draws, first + index);
        let step = |counter: Int<F>, piece: [Corner<F>; 3], extent: TriangleExtent<F>| {
            only_if(extent.visible, || visit(counter, set_up_triangle(draw.flags, piece, extent.area, id)));
            counter + extent.visible.then_int(1)
        };
        let corners = project_triangle(&bindings.records, view.projection, draw, id - draw.first_id);
        let placement = clip_status(view, corners);
        let counter = when(placement.whole, start, || {
            let piece = corners.map(|corner| snap(view.centre, corner));
            step(start, piece, measure_triangle(view, draw.flags, piece))
        });
        when(placement.crossing, counter, || fold_pieces(view, draw.flags, corners, start, step))
    })
}

pub fn count(bindings: &Bindings, index: Int<F>) {
    let chunk: Chunk<F> = params();
    let none = Int::from(0);
    let pieces = when(index.less(chunk.count), none, || fold_visible(bindings, index, none, |_, _| {}));
    only_if(index.less_eq(chunk.count), || store("counts", index, pieces));
}

pub fn emit(bindings: &Bindings, index: Int<F>) {
    let chunk: Chunk<F> = params();
    let counts = Binding::named("counts");
    only_if(index.equals(0), || {
        let total = F::word(counts, chunk.count);
        // Vertices, instances, first vertex and first instance; then the triangles, for binning.
        let triangles = total.at_most(chunk.capacity);
        store("indirect", 0, [triangles * 3, Int::from(1), Int::from(0), Int::from(0), triangles]);
        report_need(chunk.status_word, total);
        report_need(StatusWord::Unculled, offset(chunk.selection.draws));
    });
    only_if(index.less(chunk.count), || {
        let first = F::word(counts, index);
        only_if(F::word(counts, index + 1).greater(first), || {
            fold_visible(bindings, index, first, |slot, record| {
                only_if(slot.less(chunk.capacity), || store("triangles", slot * (4 * Triangle::<F>::ROWS), record));
            });
        });
    });
}
