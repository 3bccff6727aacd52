//! Compute kernels that run over a list of items.

use std::ops::Range;

use lanes::prelude::*;
use shared_math::bindings::Bindings;
use shared_math::geometry::cull::cull;
use shared_math::geometry::deform::{pose_vertex, widen};
use shared_math::geometry::sprites::{emit, stroke};
use shared_math::lights::cluster::bin_lights;
use shared_math::material::displace::displace_vertex;
use shared_math::mip_pyramid::{downsample_color, downsample_depth};
use shared_math::records::RecordRow;
use shared_math::render_pass::groups::bound_group;
use shared_math::render_pass::setup::set_up;
use shared_math::render_pass::vertex::shade_vertex;

/// Which kernel a job runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum JobKind {
    /// [`pose_vertex`], for a mesh that is morphed or skinned.
    Pose,
    /// [`displace_vertex`], by the frame's material code with this index.
    Displace(usize),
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
    /// [`shade_vertex`], by the frame's pipeline with this index.
    ShadeVertex(usize),
    /// [`set_up`].
    SetUp,
    /// [`bound_group`].
    BoundGroup,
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
        let Bindings { records, code, materials, .. } = bindings;
        match self {
            Self::Pose => pose_vertex(records, row, target, index),
            Self::Displace(material) => {
                displace_vertex(records, materials.driver, &code.materials[material], row, &target, index)
            }
            Self::Widen => widen(records, row, target, index),
            Self::Emit => emit(records, row, target, index),
            Self::Stroke => stroke(records, row, target, index),
            Self::DownsampleColor => downsample_color(records, row, target, index),
            Self::DownsampleDepth => downsample_depth(records, row, target, index),
            Self::Cull => out_of_line(|| cull(&bindings.geometry, row, target, index)),
            Self::BinLights => out_of_line(|| bin_lights(records, row, target, index)),
            Self::ShadeVertex(pipeline) => {
                shade_vertex(records, materials.driver, &code.pipelines[pipeline], row, &target, index)
            }
            Self::SetUp => out_of_line(|| set_up(records, row, target, index)),
            Self::BoundGroup => bound_group(records, row, target, index),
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
