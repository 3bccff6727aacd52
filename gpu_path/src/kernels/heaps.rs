//! A binary heap of layers for each pixel of a deep bin, which is one that is too long to search.
//!
//! A heap has a slot for each triangle of its bin. Unseen and popped layers are [`Layer::end`], which sinks to the
//! bottom, so no length is stored. The partly composited pixel follows the slots. The heaps of a bin's pixels are
//! interleaved word by word, since neighbours mostly take the same path through them.

use lanes::number::Backend;
use lanes::prelude::*;
use lanes::wgsl::Binding;
use shared_math::geometry::bin::{Bin, Layer};
use shared_math::shading::resolve::PartialPixel;

use super::binning::{BIN, Band, pixel_at};
use super::{Bindings, F, params};

const BIN_PIXELS: i32 = BIN * BIN;
const LAYER_WORDS: i32 = Layer::<f32>::WORDS as i32;
const PARTIAL_WORDS: i32 = PartialPixel::<f32, 16>::WORDS as i32;

/// Slots that one dispatch fills. Each may sink 18 levels, and Mesa 22 allows a shader 65,535 steps.
pub const SLOTS_AT_A_TIME: usize = 2048;

/// The words of the heaps of a bin with so many triangles.
pub const fn heap_words(triangles: usize) -> usize {
    (triangles * LAYER_WORDS as usize + PARTIAL_WORDS as usize) * BIN_PIXELS as usize
}

/// The most triangles of a bin whose heaps fit in so many words.
pub const fn most_triangles(words: usize) -> usize {
    (words - heap_words(0)) / (heap_words(1) - heap_words(0))
}

/// An entry of the table of deep bins. One workgroup takes each.
#[derive(Clone, Copy, Value)]
pub struct DeepBin<F: Real> {
    /// The column and row of its first pixel in the band.
    pub corner: [Int<F>; 2],
    /// Where its part of the list starts, and how long that is.
    pub first: Int<F>,
    pub count: Int<F>,
    /// The first word of its heaps.
    pub heaps: Int<F>,
}

/// One pixel of a deep bin.
#[derive(Clone, Copy, Value)]
pub struct DeepPixel<F: Real> {
    pub bin: DeepBin<F>,
    /// Its column and row in that bin.
    offset: [Int<F>; 2],
}

impl DeepPixel<F> {
    /// The pixel of an invocation, in a dispatch over the entries of `table` from `first_bin`.
    pub fn of(table: Binding, first_bin: Int<F>, across: Int<F>, down: Int<F>) -> Self {
        let index = first_bin + (across >> BIN.ilog2());
        Self { bin: read::<F, _>(table, index * DeepBin::<F>::ROWS), offset: [across & (BIN - 1), down] }
    }

    /// Its column and row in the band.
    pub fn place(self) -> [Int<F>; 2] {
        [0, 1].map(|axis| self.bin.corner[axis] + self.offset[axis])
    }

    pub fn heap(self, words: Binding) -> Heap {
        Heap { words, start: self.bin.heaps + self.offset[1] * BIN + self.offset[0], slots: self.bin.count }
    }
}

#[derive(Clone, Copy)]
pub struct Heap {
    words: Binding,
    start: Int<F>,
    slots: Int<F>,
}

impl Heap {
    /// Takes the nearest layer; [`Layer::end`] once there is none.
    pub fn pop(self) -> Layer<F> {
        let nearest = self.layer(0.into());
        self.sift_down(0.into(), Layer::end());
        nearest
    }

    pub fn saved<const N: usize>(self) -> PartialPixel<F, N> {
        let value = |index: usize| self.load(self.slots * LAYER_WORDS + index as i32).as_real_bits();
        PartialPixel {
            color: vec4(value(0), value(1), value(2), value(3)),
            transmittance: each(|sample| value(4 + sample)),
        }
    }

    pub fn save<const N: usize>(self, pixel: PartialPixel<F, N>) {
        let values = pixel.color.to_array().into_iter().chain(pixel.transmittance);
        self.store(self.slots * LAYER_WORDS, values.map(F::bits));
    }

    /// Puts a layer into a slot whose subtrees are heaps, and sifts it down to restore the heap property.
    fn sift_down(self, slot: Int<F>, layer: Layer<F>) {
        let sink = |slot: Int<F>, _| {
            let left = slot * 2 + 1;
            let children =
                [left, left + 1].map(|child| when(child.less(self.slots), Layer::end(), || self.layer(child)));
            let is_right = children[1].in_front_of(children[0]);
            let nearer = is_right.select(children[1], children[0]);
            let rises = nearer.in_front_of(layer);
            let Layer { depth, order, samples } = rises.select(nearer, layer);
            self.store(slot * LAYER_WORDS, [depth.bits(), order, samples]);
            rises.select(left + is_right.then_int(1), self.slots)
        };
        repeat_while(slot, |slot| slot.less(self.slots), sink);
    }

    pub fn layer(self, slot: Int<F>) -> Layer<F> {
        let [depth, order, samples] = each(|word| self.load(slot * LAYER_WORDS + word as i32));
        Layer { depth: depth.as_real_bits(), order, samples }
    }

    fn load(self, index: Int<F>) -> Int<F> {
        F::load(self.words, self.start + index * BIN_PIXELS)
    }

    fn store(self, first: Int<F>, words: impl IntoIterator<Item = Int<F>>) {
        for (offset, word) in (0..).zip(words) {
            F::store(self.words, true.into(), self.start + (first + offset) * BIN_PIXELS, word);
        }
    }
}

/// The parameters of one heap-building dispatch. Heaps are built bottom-up (Floyd 1964, "Treesort 3").
#[derive(Clone, Copy, Value)]
pub struct HeapPass<F: Real> {
    pub band: Band<F>,
    pub first_bin: Int<F>,
    pub first_slot: Int<F>,
}

#[kernel(named)]
pub fn run_pixel(bindings: &Bindings, across: Int<F>, down: Int<F>) {
    match bindings.features.samples {
        1 => build::<1>(across, down),
        4 => build::<4>(across, down),
        _ => build::<16>(across, down),
    }
}

fn build<const N: usize>(across: Int<F>, down: Int<F>) {
    let pass: HeapPass<F> = params();
    let deep = DeepPixel::of(Binding::named("deep_bins"), pass.first_bin, across, down);
    let [column, row] = deep.place();
    let pixel = pixel_at::<N>(pass.band, column, row);
    let DeepBin { first, count, .. } = deep.bin;
    let origin = [pixel.x, pixel.y];
    let bin = Bin::<F> { triangles: Binding::named("triangles"), list: Binding::named("list"), first, count, origin };
    let end = count.at_most(pass.first_slot + SLOTS_AT_A_TIME as i32);
    repeat::<F, ()>((end - pass.first_slot).at_least(0), (), |step, ()| {
        let slot = end - step - 1;
        deep.heap(Binding::named("heaps")).sift_down(slot, bin.layer(slot, &pixel));
    });
}
