//! Sorting blended triangles into bins. Pixels order their layers themselves, so a bin's own order is free.
//!
//! Bin `b` counts in word `b + 1`. After the sum that word is where the bin starts, and after filling it is where the
//! bin ends, so the bin is then the list from word `b` to word `b + 1`.

use shared_math::number::Backend;
use shared_math::pipeline::raster::{Triangle, pixel_bounds, touches_square};
use shared_math::prelude::*;
use shared_math::records::{Rect, View};
use shared_math::wgsl::Binding;

use super::{F, Scene, only_if, params, report_need, status, store};

/// Pixels along a bin's edge: one workgroup.
pub const BIN: i32 = 8;
/// Invocations that share a triangle's rows of bins, since one triangle may fill the picture.
pub const SHARES: i32 = 8;

/// The part of the picture that is being drawn.
#[derive(Clone, Copy, Value)]
pub struct Band<F: Real> {
    pub pixels: Rect<F>,
    pub view: Int<F>,
    pub bin_columns: Int<F>,
    /// How many entries the list has room for.
    pub capacity: Int<F>,
    /// The word of the counts that holds their total.
    pub total_word: Int<F>,
}

/// Calls `visit(counter word, triangle)` for this invocation's share of the bins that a triangle touches.
fn for_bins(scene: &Scene, index: Int<F>, visit: impl Fn(Int<F>, Int<F>)) {
    let (band, order, shift): (Band<F>, _, _) = (params(), index >> SHARES.ilog2(), BIN.ilog2());
    only_if(order.less(F::word(Binding::named("indirect"), Int::from(4))), || {
        let corners = read::<F, Triangle<F>>(Binding::named("triangles"), order * Triangle::<F>::ROWS).corners();
        let pixels = pixel_bounds(View { pixels: band.pixels, ..scene.record::<F, _>(band.view) }, corners);
        let [left, right] = [pixels.left, pixels.right].map(|x| (x - band.pixels.left) >> shift);
        let [top, bottom] = [pixels.top, pixels.bottom].map(|y| (y - band.pixels.top) >> shift);
        let visit_row = |row: Int<F>, _| {
            repeat::<F, ()>(right - left + 1, (), |step, ()| {
                let (x, y) = (band.pixels.left + (left + step) * BIN, band.pixels.top + row * BIN);
                only_if(touches_square(corners, x, y, BIN), || visit(row * band.bin_columns + left + step + 1, order));
            });
            row + SHARES
        };
        repeat_while(top + (index & (SHARES - 1)), |row| row.less_eq(bottom), visit_row);
    });
}

fn add_to_count(word: Int<F>, amount: i32) -> Int<F> {
    F::fetch_add(Binding::named("counts"), Mask::from(true), word, Int::from(amount))
}

pub fn count(scene: &Scene, index: Int<F>) {
    for_bins(scene, index, |word, _| _ = add_to_count(word, 1));
}

pub fn fill(scene: &Scene, index: Int<F>) {
    let band: Band<F> = params();
    only_if(index.equals(0), || report_need(status::BIN_ENTRIES, add_to_count(band.total_word, 0)));
    for_bins(scene, index, |word, order| {
        let slot = add_to_count(word, 1);
        only_if(slot.less(band.capacity), || store("list", slot, order));
    });
}
