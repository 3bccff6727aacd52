//! Running a kernel over a list of items.

use std::ops::Range;
use std::sync::atomic::AtomicI32;

use frame::Job;
use lanes::number::{Host, MAX_LANES, Packet, Task, Word};
use lanes::prelude::*;
use rayon::prelude::*;
use shared_math::bindings::Bindings;

use crate::SimdLevel;

/// The rows that a job computes.
pub fn run_job(job: &Job, simd: SimdLevel, bindings: &Bindings<Host>) -> Vec<Word> {
    const RUN: usize = 64 * MAX_LANES;
    let target: Vec<_> = std::iter::repeat_with(AtomicI32::default).take(4 * job.rows.len()).collect();
    (0..job.count.div_ceil(RUN)).into_par_iter().for_each(|run| {
        frame::checkpoint();
        simd.run(Run { bindings, job, target: &target, items: run * RUN..job.count.min((run + 1) * RUN) });
    });
    target.into_iter().map(AtomicI32::into_inner).collect()
}

struct Run<'a, 'b> {
    bindings: &'a Bindings<'b, Host>,
    job: &'a Job,
    target: &'a [AtomicI32],
    items: Range<usize>,
}

impl Task for Run<'_, '_> {
    type Output = ();

    #[kernel]
    fn run<F: Packet>(self) {
        for first in self.items.step_by(F::LANES) {
            self.job.kind.run::<F>(self.bindings, self.job.record, self.target, F::lane_indices() + first as i32);
        }
    }
}
