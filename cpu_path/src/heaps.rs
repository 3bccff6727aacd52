//! A heap of layers for each pixel of a packet, for bins that are too long to search.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use frame::HighWater;
use lanes::number::{MAX_LANES, Packet, Word, to_columns};
use lanes::prelude::*;
use shared_math::geometry::bin::{Bin, Layer, Pixel};

/// The longest bin that is searched linearly. A search runs in SIMD and a heap does not, so it is quicker up to here.
pub const LONGEST_SEARCH: i32 = 48;

/// Orders layers so that the nearest is the greatest.
struct HeapEntry(Layer<f32>);

impl Ord for HeapEntry {
    #[inline(always)]
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.in_front_of(other.0).get().cmp(&other.0.in_front_of(self.0).get())
    }
}

impl PartialOrd for HeapEntry {
    #[inline(always)]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for HeapEntry {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for HeapEntry {}

/// One for each lane. They keep their memory from packet to packet.
#[derive(Default)]
pub struct Heaps {
    heaps: [BinaryHeap<HeapEntry>; MAX_LANES],
    charged: HighWater,
}

impl Heaps {
    /// Gives each lane the layers that its pixel sees.
    #[kernel]
    pub fn fill<F: Packet, const N: usize>(&mut self, bin: &Bin<'_, F>, pixel: &Pixel<F, N>) {
        self.charged.reach(F::LANES * size_of::<HeapEntry>() * bin.count.get() as usize);
        let mut lists = self.heaps.each_mut().map(|heap| std::mem::take(heap).into_vec());
        lists.iter_mut().for_each(Vec::clear);
        for index in 0..bin.count.get() {
            let layer = bin.layer(index.into(), pixel);
            let [depths, orders, samples] = to_columns::<F, _, 3>(layer);
            let mut lanes = F::lanes_of(layer.shows());
            while lanes != 0 {
                let lane = lanes.trailing_zeros() as usize % MAX_LANES;
                lanes &= lanes - 1;
                let depth = Int::<f32>::from(depths[lane]).as_real_bits();
                lists[lane].push(HeapEntry(Layer { depth, order: orders[lane].into(), samples: samples[lane].into() }));
            }
        }
        self.heaps = lists.map(BinaryHeap::from);
    }

    /// Takes each lane's nearest layer; [`Layer::end`] once it has none.
    #[kernel]
    pub fn pop<F: Packet>(&mut self) -> Layer<F> {
        let [depths, orders, samples] = self.pop_columns(F::LANES);
        Layer {
            depth: F::load_ints(&depths).as_real_bits(),
            order: F::load_ints(&orders),
            samples: F::load_ints(&samples),
        }
    }

    #[inline(never)]
    fn pop_columns(&mut self, lanes: usize) -> [[Word; MAX_LANES]; 3] {
        frame::checkpoint();
        let mut columns = [[0; MAX_LANES]; 3];
        for (lane, heap) in self.heaps[..lanes].iter_mut().enumerate() {
            let layer = heap.pop().map_or(Layer::end(), |queued| queued.0);
            for (column, word) in columns.iter_mut().zip([layer.depth.bits(), layer.order, layer.samples]) {
                column[lane] = word.get();
            }
        }
        columns
    }
}
