//! Compute kernels that run over a list of items.

use std::ops::Range;

use lanes::prelude::*;
use shared_math::bindings::Bindings;
use shared_math::geometry::cull::cull;
use shared_math::geometry::deform::{pose_vertex, widen};
use shared_math::geometry::sprites::{emit, stroke};
use shared_math::lights::cluster::bin_lights;
use shared_math::mip_pyramid::{downsample_color, downsample_depth};
use shared_math::records::RecordRow;

/// Which kernel a job runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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

/// Computes some rows of one buffer of the pool of rows.
#[derive(Clone, Debug)]
pub struct Job {
    /// Its kernel.
    pub kind: JobKind,
    /// The row of the record that the kernel takes.
    pub record: RecordRow,
    /// How many items it computes.
    pub count: usize,
    /// The buffer that it writes.
    pub output: BufferHandle,
    /// Which of that buffer's rows.
    pub rows: Range<usize>,
}
