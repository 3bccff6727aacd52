//! Prefix sums, which compact in order where an atomic counter would shuffle.
//!
//! One buffer holds the values, then the sum of each run of them, then the sum of each run of those, up to one total.

use lanes::number::Backend;
use lanes::prelude::*;
use lanes::wgsl::Binding;

use super::{F, only_if, params, store};

/// How many values one invocation sums.
pub const RUN: usize = 32;

/// One level of the buffer.
#[derive(Clone, Copy, Value)]
pub struct ScanLevel<F: Real> {
    pub first: Int<F>,
    pub length: Int<F>,
    /// Whether the level above is the total, which is kept.
    pub is_top: Mask<F>,
}

/// Calls `finish(level, parent, walk)` for run `index`, if it exists. `parent` is the run's word in the level above.
/// `walk(initial, replace)` sums the run, and with `replace` overwrites it with its exclusive prefix sum.
fn for_run(index: Int<F>, finish: impl FnOnce(ScanLevel<F>, Int<F>, &dyn Fn(Int<F>, bool) -> Int<F>)) {
    let level: ScanLevel<F> = params();
    let start = index * RUN as i32;
    let walk = |initial: Int<F>, replace: bool| {
        repeat((level.length - start).at_most(RUN as i32), initial, |step, sum| {
            let at = level.first + start + step;
            let value = F::load(Binding::named("counts"), at);
            if replace {
                store("counts", at, sum);
            }
            sum + value
        })
    };
    only_if(start.less(level.length), || finish(level, level.first + level.length + index, &walk));
}

/// Up-sweep: writes the sum of a run to the level above.
pub fn sum_run(index: Int<F>) {
    for_run(index, |_, parent, walk| store("counts", parent, walk(Int::from(0), false)));
}

/// Down-sweep: replaces a run with its exclusive prefix sum. The level above has already been done.
pub fn spread_run(index: Int<F>) {
    for_run(index, |level, parent, walk| {
        walk((!level.is_top).then_int(F::load(Binding::named("counts"), parent)), true);
    });
}
