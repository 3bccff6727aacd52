//! Sorting triangles into bins. Each pixel sorts its own layers, so the order within a bin does not matter.
//!
//! Bin `b` is counted in word `b + 1`. After the prefix sum that word is the bin's start, and after filling it is the
//! bin's end. The bin then spans the list from word `b` to word `b + 1`.

use lanes::elementary::divide;
use lanes::number::Backend;
use lanes::prelude::*;
use lanes::wgsl::Binding;
use shared_math::geometry::bin::{Bin, Pixel};
use shared_math::geometry::raster::{Triangle, pixel_bounds, touches_square};
use shared_math::records::{Rect, View};

use super::{Bindings, F, StatusWord, only_if, params, report_need, store};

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

/// How a binning dispatch divides its work. The first bins each small triangle in one invocation, and lists the large
/// ones. The second spreads each large one over many invocations, since it may cover the whole image.
#[derive(Clone, Copy, Value)]
pub struct WorkSplit<F: Real> {
    pub takes_large: Mask<F>,
    /// The invocations that share a large triangle, and how many such groups there are.
    pub lanes: Int<F>,
    pub groups: Int<F>,
}

/// The most bins under a small triangle.
const SMALL: i32 = 16;

fn add_to_count(word: Int<F>, amount: i32) -> Int<F> {
    F::fetch_add(Binding::named("counts"), Mask::from(true), word, Int::from(amount))
}

/// Counts the entries of each bin, or fills them in. The word after the counts' total counts the large triangles.
#[kernel(named)]
pub fn run_share(bindings: &Bindings, fills: &bool, across: Int<F>, group: Int<F>) {
    let (band, WorkSplit { takes_large, lanes, groups }): (Band<F>, WorkSplit<F>) = params();
    if *fills {
        only_if((across | group).equals(0), || report_need(StatusWord::BinEntries, add_to_count(band.total_word, 0)));
    }
    // Word 4, after the arguments of the indirect draw, is the number of triangles.
    let own = (across, F::word(Binding::named("indirect"), Int::from(4)).at_most(across + 1));
    let (first, end) = when(takes_large, own, || (group, add_to_count(band.total_word + 1, 0)));
    let step = |index: Int<F>, _| {
        let order = when(takes_large, index, || F::load(Binding::named("large"), index));
        bin_triangle(
            bindings,
            *fills,
            order,
            takes_large.select(across, 0.into()),
            takes_large.select(lanes, 1.into()),
        );
        index + groups
    };
    repeat_while(first, |index| index.less(end), step);
}

/// Takes every `lanes`th bin under a triangle, starting with bin `lane`.
fn bin_triangle(bindings: &Bindings, fills: bool, order: Int<F>, lane: Int<F>, lanes: Int<F>) {
    let (band, sharing): (Band<F>, WorkSplit<F>) = params();
    let shift = BIN.ilog2();
    let corners = read::<F, Triangle<F>>(Binding::named("triangles"), order * Triangle::<F>::ROWS).corners();
    let pixels = pixel_bounds(View { pixels: band.pixels, ..bindings.records.get::<F, _>(band.view) }, corners);
    let [left, right] = [pixels.left, pixels.right].map(|x| (x - band.pixels.left) >> shift);
    let [top, bottom] = [pixels.top, pixels.bottom].map(|y| (y - band.pixels.top) >> shift);
    let columns = (right - left + 1).at_least(0);
    let bins = columns * (bottom - top + 1).at_least(0);
    let is_deferred = bins.greater(SMALL) & !sharing.takes_large;
    if !fills {
        only_if(is_deferred, || store("large", add_to_count(band.total_word + 1, 1), order));
    }
    let visit = |bin: Int<F>, _| {
        let (down, across) = divide(bin, columns);
        let x = band.pixels.left + (left + across) * BIN;
        let y = band.pixels.top + (top + down) * BIN;
        only_if(touches_square(corners, x, y, BIN), || {
            let slot = add_to_count((top + down) * band.bin_columns + left + across + 1, 1);
            if fills {
                only_if(slot.less(band.capacity), || store("list", slot, order));
            }
        });
        bin + lanes
    };
    repeat_while(lane, |bin| bin.less(bins) & !is_deferred, visit);
}

/// A pixel of the band, with its opaque depths.
pub fn pixel_at<const N: usize>(band: Band<F>, column: Int<F>, row: Int<F>) -> Pixel<F, N> {
    let depths = each(|sample| F::span(Binding::named("depths"), column, row, Int::from(sample as i32))[0]);
    Pixel { x: band.pixels.left + column, y: band.pixels.top + row, depths }
}
