//! Sorting triangles into bins. Pixels order what they see themselves, so a bin's own order is free.
//!
//! Bin `b` counts in word `b + 1`. After the sum that word is where the bin starts, and after filling it is where the
//! bin ends, so the bin is then the list from word `b` to word `b + 1`.

use shared_math::number::Backend;
use shared_math::pipeline::blend::Bin;
use shared_math::pipeline::raster::{Triangle, pixel_bounds, touches_square};
use shared_math::prelude::*;
use shared_math::records::{Rect, View};
use shared_math::wgsl::Binding;

use super::{F, Scene, only_if, params, report_need, status, store};

/// Pixels along a bin's edge: one workgroup.
pub const BIN: i32 = 8;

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

impl Band<F> {
    /// The bin of a pixel of the band, with that pixel as its origin.
    pub fn bin(self, column: Int<F>, row: Int<F>) -> Bin<'static, F> {
        let word = (row >> BIN.ilog2()) * self.bin_columns + (column >> BIN.ilog2());
        let [first, end] = [word, word + 1].map(|word| F::word(Binding::named("counts"), word).at_most(self.capacity));
        let origin = [self.pixels.left + column, self.pixels.top + row];
        Bin { triangles: Binding::named("triangles"), list: Binding::named("list"), first, count: end - first, origin }
    }
}

/// Calls `visit(counter word)` for one share of the rows of bins that a triangle touches. Several invocations share
/// each triangle, since one may fill the picture.
fn for_bins(scene: &Scene, order: Int<F>, share: Int<F>, visit: impl Fn(Int<F>)) {
    let ((band, shares), shift): ((Band<F>, Int<F>), _) = (params(), BIN.ilog2());
    only_if(order.less(F::word(Binding::named("indirect"), Int::from(4))), || {
        let corners = read::<F, Triangle<F>>(Binding::named("triangles"), order * Triangle::<F>::ROWS).corners();
        let pixels = pixel_bounds(View { pixels: band.pixels, ..scene.record::<F, _>(band.view) }, corners);
        let [left, right] = [pixels.left, pixels.right].map(|x| (x - band.pixels.left) >> shift);
        let [top, bottom] = [pixels.top, pixels.bottom].map(|y| (y - band.pixels.top) >> shift);
        let visit_row = |row: Int<F>, _| {
            repeat::<F, ()>(right - left + 1, (), |step, ()| {
                let (x, y) = (band.pixels.left + (left + step) * BIN, band.pixels.top + row * BIN);
                only_if(touches_square(corners, x, y, BIN), || visit(row * band.bin_columns + left + step + 1));
            });
            row + shares
        };
        repeat_while(top + share, |row| row.less_eq(bottom), visit_row);
    });
}

fn add_to_count(word: Int<F>, amount: i32) -> Int<F> {
    F::fetch_add(Binding::named("counts"), Mask::from(true), word, Int::from(amount))
}

/// Counts the entries of each bin, or fills them in.
#[kernel(named)]
pub fn run_share(scene: &Scene, fills: &bool, order: Int<F>, share: Int<F>) {
    let band: Band<F> = params();
    if *fills {
        only_if((order | share).equals(0), || report_need(status::BIN_ENTRIES, add_to_count(band.total_word, 0)));
    }
    for_bins(scene, order, share, |word| {
        let slot = add_to_count(word, 1);
        if *fills {
            only_if(slot.less(band.capacity), || store("list", slot, order));
        }
    });
}
