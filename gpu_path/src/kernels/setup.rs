//! Setting triangles up: count each one's visible pieces, sum the counts, then write the pieces in draw order.

use shared_math::number::Backend;
use shared_math::pipeline::clip::fold_pieces;
use shared_math::pipeline::project::{place_triangle, project_triangle};
use shared_math::pipeline::raster::{Corner, Extent, Triangle, measure_triangle, set_up_triangle, snap};
use shared_math::prelude::*;
use shared_math::records::{Draw, View, draw_flags};
use shared_math::wgsl::Binding;

use super::{F, Scene, only_if, params, report_need, store};

/// A run of triangle ids. The counts have one more entry than it has ids, which the sum turns into their total.
#[derive(Clone, Copy, Value)]
pub struct Chunk<F: Real> {
    pub view: Int<F>,
    pub first_id: Int<F>,
    pub count: Int<F>,
    /// How many records there is room for.
    pub capacity: Int<F>,
    pub status_word: Int<F>,
}

/// Passes a counter through `visit` for each piece of triangle `id`.
fn fold_visible(
    scene: &Scene,
    id: Int<F>,
    start: Int<F>,
    visit: impl Fn(Int<F>, Draw<F>, [Corner<F>; 3], Extent<F>),
) -> Int<F> {
    let (view, draw): (View<F>, _) = (scene.record::<F, _>(params::<Chunk<F>>().view), scene.draw::<F>(id));
    let step = |counter: Int<F>, piece, extent: Extent<F>| {
        only_if(extent.visible, || visit(counter, draw, piece, extent));
        counter + extent.visible.then_int(1)
    };
    let is_drawn =
        (id - draw.first_id).less(draw.triangle_count) & (!view.shadow | draw.flags.has(draw_flags::CASTS_SHADOW));
    when(is_drawn, start, || {
        let corners = project_triangle(scene, view.projection, draw, id - draw.first_id);
        let placement = place_triangle(view, corners);
        let counter = when(placement.whole, start, || {
            let piece = corners.map(|corner| snap(view.centre, corner));
            step(start, piece, measure_triangle(view, draw.flags, piece))
        });
        when(placement.crossing, counter, || fold_pieces(view, draw.flags, corners, start, step))
    })
}

pub fn count(scene: &Scene, index: Int<F>) {
    let chunk: Chunk<F> = params();
    let none = Int::from(0);
    let pieces =
        when(index.less(chunk.count), none, || fold_visible(scene, chunk.first_id + index, none, |_, _, _, _| {}));
    only_if(index.less_eq(chunk.count), || store("counts", index, pieces));
}

pub fn emit(scene: &Scene, index: Int<F>) {
    let (chunk, counts): (Chunk<F>, _) = (params(), Binding::named("counts"));
    only_if(index.equals(0), || {
        let total = F::word(counts, chunk.count);
        // Vertices, instances, first vertex and first instance; then the triangles, for binning.
        let triangles = total.at_most(chunk.capacity);
        store("indirect", 0, [triangles * 3, Int::from(1), Int::from(0), Int::from(0), triangles]);
        report_need(chunk.status_word, total);
    });
    only_if(index.less(chunk.count), || {
        let (first, id) = (F::word(counts, index), chunk.first_id + index);
        only_if(F::word(counts, index + 1).greater(first), || {
            fold_visible(scene, id, first, |slot, draw, piece, extent| {
                let record = set_up_triangle(draw.flags, piece, extent.area, id);
                only_if(slot.less(chunk.capacity), || store("triangles", slot * (4 * Triangle::<F>::ROWS), record));
            });
        });
    });
}
