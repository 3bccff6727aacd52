//! Fragments that wait until there are enough to fill a packet.

use lanes::number::{Packet, Word};
use lanes::prelude::*;

/// Opaque fragments that are waiting to be shaded.
#[derive(Default)]
pub struct FragmentQueue {
    pub ids: Vec<Word>,
    /// The pixel's block-major index in the tile in the high 16 bits, and its sample mask in the low 16.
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
