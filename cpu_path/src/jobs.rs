//! Running one of a frame's jobs.

use std::sync::atomic::AtomicI32;

use frame::{ItemKernel, Job};
use lanes::number::{Host, Packet, Word};
use lanes::prelude::*;
use shared_math::bindings::Bindings;

use crate::SimdLevel;

/// The rows that a job computes.
pub fn run_job(job: &Job, simd: SimdLevel, bindings: &Bindings<Host>) -> Vec<Word> {
    BoundJob { bindings, job }.dispatch(simd, job.count, 4 * job.rows.len())
}

struct BoundJob<'a, 'b> {
    bindings: &'a Bindings<'b, Host>,
    job: &'a Job,
}

impl ItemKernel for BoundJob<'_, '_> {
    #[kernel]
    fn run<F: Packet>(&self, target: &[AtomicI32], index: Int<F>) {
        frame::checkpoint();
        self.job.kind.run::<F>(self.bindings, self.job.record, target, index);
    }
}
