//! Fragments that wait until there are enough to fill a packet.

use lanes::number::{Packet, Word};
use lanes::prelude::*;

/// Opaque fragments that are waiting to be shaded.
#[derive(Default)]
pub struct FragmentQueue {
    pub ids: Vec<Word>,
    /// The pixel's index in the tile, block by block, above sixteen bits of samples.
    pub places: Vec<Word>,
    pub length: usize,
}

impl FragmentQueue {
    #[kernel]
    pub fn push<F: Packet>(&mut self, mask: Mask<F>, ids: Int<F>, places: Int<F>) {
        F::store_ints(F::compress(mask, ids), &mut self.ids[self.length..]);
        F::store_ints(F::compress(mask, places), &mut self.places[self.length..]);
        self.length += F::lanes_of(mask).count_ones() as usize;
    }
}
