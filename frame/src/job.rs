//! Computing rows of the pool, and doing so on the CPU.

use std::ops::Range;
use std::sync::atomic::AtomicI32;

use lanes::number::{Host, MAX_LANES, Packet, SimdLevel, Task, Word};
use lanes::prelude::*;
use rayon::prelude::*;
use shared_math::bindings::Bindings;
use shared_math::geometry::cull::cull;
use shared_math::geometry::deform::{pose_vertex, widen};
use shared_math::geometry::sprites::{emit, stroke};
use shared_math::lights::cluster::bin_lights;
use shared_math::mip_pyramid::{downsample_color, downsample_depth};

/// Which kernel a job runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum JobKind {
    /// [`pose_vertex`], for a mesh that is morphed or skinned.
    Pose,
    /// [`widen`], for points and lines, which may have been posed first.
    Widen,
    /// [`emit`].
    Emit,
    /// [`stroke`].
    Stroke,
    /// [`downsample_color`].
    DownsampleColor,
    /// [`downsample_depth`].
    DownsampleDepth,
    /// [`cull`].
    Cull,
    /// [`bin_lights`].
    BinLights,
}

impl JobKind {
    /// The stage that its time counts towards.
    pub fn stage(self) -> &'static str {
        match self {
            Self::Pose | Self::Widen | Self::Emit | Self::Stroke => "deform",
            Self::DownsampleColor => "backdrop",
            Self::DownsampleDepth | Self::Cull => "culling",
            Self::BinLights => "clusters",
        }
    }

    /// Computes item `index` of the job whose record is at `row`.
    #[kernel]
    pub fn run<F: Real>(
        self,
        bindings: &Bindings<'_, F::Memory>,
        row: Int<Uniform<F>>,
        target: Target<'_, F>,
        index: Int<F>,
    ) {
        match self {
            Self::Pose => pose_vertex(&bindings.records, row, target, index),
            Self::Widen => widen(&bindings.records, row, target, index),
            Self::Emit => emit(&bindings.records, row, target, index),
            Self::Stroke => stroke(&bindings.records, row, target, index),
            Self::DownsampleColor => downsample_color(&bindings.records, row, target, index),
            Self::DownsampleDepth => downsample_depth(&bindings.records, row, target, index),
            Self::Cull => out_of_line(|| cull(&bindings.geometry, row, target, index)),
            Self::BinLights => out_of_line(|| bin_lights(&bindings.records, row, target, index)),
        }
    }
}

/// Computes some rows of one entry of the pool of rows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Job {
    /// Its kernel.
    pub kind: JobKind,
    /// The row of the record that the kernel takes.
    pub record: i32,
    /// How many items it computes.
    pub count: usize,
    /// The entry's handle.
    pub output: usize,
    /// Which of the entry's rows.
    pub rows: Range<usize>,
}

impl Job {
    /// Carries the job out on the CPU.
    pub fn run(&self, simd: SimdLevel, bindings: &Bindings<Host>) -> Vec<Word> {
        const RUN: usize = 64 * MAX_LANES;
        let target: Vec<_> = std::iter::repeat_with(AtomicI32::default).take(4 * self.rows.len()).collect();
        (0..self.count.div_ceil(RUN)).into_par_iter().for_each(|run| {
            simd.run(Run { bindings, job: self, target: &target, items: run * RUN..self.count.min((run + 1) * RUN) });
        });
        target.into_iter().map(AtomicI32::into_inner).collect()
    }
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
            self.job.kind.run::<F>(
                self.bindings,
                Int::from(self.job.record),
                self.target,
                F::lane_indices() + first as i32,
            );
        }
    }
}
