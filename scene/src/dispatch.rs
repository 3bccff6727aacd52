//! Running a kernel over a list of items on the CPU, as a GPU's dispatch does.

use std::ops::Range;
use std::sync::atomic::AtomicI32;

use lanes::number::{MAX_LANES, Packet, SimdLevel, Task, Word};
use lanes::prelude::*;
use rayon::prelude::*;

/// The items that one task computes.
const RUN: usize = 64 * MAX_LANES;

/// A kernel that writes the results of some items. Lanes past the last item must write nothing.
pub trait ItemKernel: Sync {
    /// Mark it with `#[kernel]`.
    fn run<F: Packet>(&self, target: &[AtomicI32], index: Int<F>);

    /// Runs it for so many items, and returns the words of their target.
    fn dispatch(&self, simd: SimdLevel, items: usize, words: usize) -> Vec<Word> {
        let target = Vec::from_iter(std::iter::repeat_with(AtomicI32::default).take(words));
        (0..items).into_par_iter().step_by(RUN).for_each(|first| {
            simd.run(Run { kernel: self, target: &target, items: first..items.min(first + RUN) });
        });
        target.into_iter().map(AtomicI32::into_inner).collect()
    }
}

struct Run<'a, K: ?Sized> {
    kernel: &'a K,
    target: &'a [AtomicI32],
    items: Range<usize>,
}

impl<K: ItemKernel + ?Sized> Task for Run<'_, K> {
    type Output = ();

    #[kernel]
    fn run<F: Packet>(self) {
        for first in self.items.step_by(F::LANES) {
            self.kernel.run::<F>(self.target, F::lane_indices() + first as i32);
        }
    }
}
