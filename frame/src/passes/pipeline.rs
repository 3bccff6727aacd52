//! The passes of one user's pipeline: its vertices, its triangles, their bounds, and its fragments.

use std::sync::Arc;

use lanes::prelude::*;
use scene::narrow::int;
use scene::shaders::{Block, Start, VertexLists};
use shared_math::records::RecordRow;
use shared_math::render_pass::groups::{GROUP, Members};
use shared_math::render_pass::pipeline::Pipeline;
use shared_math::render_pass::setup::{TRIANGLE_ROWS, TriangleRun};
use shared_math::render_pass::vertex::VertexRun;
use shared_math::render_pass::{Attachment, RenderPass};

use crate::builder::FrameBuilder;
use crate::job::{Job, JobKind};
use crate::pass::{DrawCall, Pass, PassKind, PipelinePass, Resource};

/// The most items of one job, whose results must fit in one binding of a GPU.
const LONGEST_RUN: usize = 1 << 18;

/// Some instances of a mesh. [`add`] fills in where their results go.
#[derive(Clone, Copy)]
pub struct Batch {
    pub vertices: VertexRun<f32>,
    pub triangles: TriangleRun<f32>,
}

impl Batch {
    /// `block` is the row of its bindings.
    pub fn of_listed(listed: &VertexLists, block: RecordRow, builder: &mut FrameBuilder) -> Self {
        let sources = listed.sources.each_ref().map(|source| builder.rows.store(source));
        let vertices = VertexRun { sources, strides: listed.strides.map(int), block, ..Value::zeroed() };
        let triangles =
            TriangleRun { indices: builder.rows.store(&listed.triangles), index_scale: int(1), ..Value::zeroed() };
        Self { vertices, triangles }.counted([listed.vertices, listed.triangles.len() / 4, listed.instances])
    }

    /// With so many vertices and triangles in each of so many instances.
    pub fn counted(mut self, [vertices, triangles, instances]: [usize; 3]) -> Self {
        self.vertices = VertexRun { per_instance: int(vertices), count: int(vertices * instances), ..self.vertices };
        self.triangles.per_instance = [triangles, vertices].map(int);
        self.triangles.count = int(triangles * instances);
        self
    }
}

/// What a pipeline draws, and into what.
pub struct Drawing<'a> {
    /// Its stage of `bench`.
    pub name: &'static str,
    pub pipeline: &'a Arc<Pipeline>,
    /// Which of the frame's textures it reads.
    pub block: &'a Block,
    pub batches: Vec<Batch>,
    pub size: [u32; 2],
    /// Each target, with what it starts as.
    pub targets: Vec<(BufferHandle, Start)>,
}

/// Returns the last of the passes that it adds.
pub fn add<'a>(drawing: &Drawing, builder: &'a mut FrameBuilder) -> &'a mut Pass {
    let Drawing { name, size, .. } = *drawing;
    let pipeline = builder.pipeline_index(drawing.pipeline);
    let textures = Vec::from_iter(drawing.block.drawn().map(|texture| builder.drawn[&texture].0));
    let total =
        |count: fn(&Batch) -> Int<f32>| drawing.batches.iter().map(|batch| count(batch).get() as usize).sum::<usize>();
    let count = total(|batch| batch.triangles.count);
    let vertex_rows = drawing.pipeline.vertex_rows();
    let vertices = match drawing.pipeline.vertex {
        Some(_) => builder.rows.reserve((total(|batch| batch.vertices.count) * vertex_rows).max(1)),
        None => drawing.batches[0].vertices.sources[0],
    };
    let triangles = builder.rows.reserve(count.max(1) * TRIANGLE_ROWS as usize);
    let mut shading =
        Runs { kind: JobKind::ShadeVertex(pipeline), output: vertices, rows: vertex_rows, jobs: Vec::new(), items: 0 };
    let mut setup =
        Runs { kind: JobKind::SetUp, output: triangles, rows: TRIANGLE_ROWS as usize, jobs: Vec::new(), items: 0 };
    let mut draws = Vec::new();
    for &Batch { vertices: run, triangles: own } in
        drawing.batches.iter().filter(|batch| batch.triangles.count.get() > 0)
    {
        let size = size.map(|side| side as f32).into();
        let own = TriangleRun {
            vertices,
            first_vertex: int(shading.items),
            vertex_rows: int(vertex_rows),
            block: run.block,
            size,
            ..own
        };
        draws.push(DrawCall { vertices: builder.push(run), triangles: builder.push(own) });
        if drawing.pipeline.vertex.is_some() {
            shading.add(run.count, |first, count| builder.push(VertexRun { first, count, ..run }));
        }
        setup.add(own.count, |first, count| builder.push(TriangleRun { first, count, ..own }));
    }
    let computed = Vec::from_iter(drawing.pipeline.vertex.iter().map(|_| vertices));
    shading.finish(name, [builder.vertices.clone(), buffers(&textures)].concat(), builder);
    setup.finish(name, buffers(&computed), builder);
    let (groups, group_count) =
        bound(name, Members { source: triangles, stride: TRIANGLE_ROWS.into(), count: int(count) }, builder);
    let (top, _) = bound(name, Members { source: groups, stride: int(1), count: int(group_count) }, builder);

    let size_in_record = size.map(|side| int(side as usize));
    let record = builder.push(RenderPass {
        size: size_in_record,
        vertices,
        triangles,
        count: int(count),
        groups: [groups, top],
    });
    let mut reads = [textures, computed, vec![triangles, groups, top]].concat();
    for (_, start) in &drawing.targets {
        let attachment = match *start {
            Start::Clear(words) => Attachment { clear: words.map(Int::from), ..Value::zeroed() },
            Start::Over(texture) => {
                let earlier = builder.drawn[&texture].0;
                reads.push(earlier);
                Attachment { is_loaded: true.into(), earlier, ..Value::zeroed() }
            }
        };
        builder.push(attachment);
    }
    let outputs = drawing.targets.iter().map(|(handle, _)| *handle).collect();
    let reads = [builder.vertices.clone(), buffers(&reads)].concat();
    builder.add_pass(name, reads, PassKind::Pipeline(PipelinePass { pipeline, record, size, outputs, draws }))
}

fn buffers(handles: &[BufferHandle]) -> Vec<Resource> {
    handles.iter().copied().map(Resource::Buffer).collect()
}

/// The jobs that fill one buffer, in which each item takes so many rows.
struct Runs {
    kind: JobKind,
    output: BufferHandle,
    rows: usize,
    jobs: Vec<Job>,
    items: usize,
}

impl Runs {
    /// `record` takes the first item of a run, and how many it has.
    fn add(&mut self, count: Int<f32>, mut record: impl FnMut(Int<f32>, Int<f32>) -> RecordRow) {
        let total = count.get() as usize;
        for first in (0..total).step_by(LONGEST_RUN) {
            let count = (total - first).min(LONGEST_RUN);
            let rows = self.items * self.rows..(self.items + count) * self.rows;
            self.jobs.push(Job {
                kind: self.kind,
                record: record(int(first), int(count)),
                count,
                output: self.output,
                rows,
            });
            self.items += count;
        }
    }

    fn finish(self, name: &'static str, reads: Vec<Resource>, builder: &mut FrameBuilder) {
        if !self.jobs.is_empty() {
            builder.add_pass(name, reads, PassKind::Jobs(self.jobs));
        }
    }
}

/// Bounds each group of some members. Returns those bounds, and how many they are.
fn bound(name: &'static str, members: Members<f32>, builder: &mut FrameBuilder) -> (BufferHandle, usize) {
    let count = (members.count.get() as usize).div_ceil(GROUP as usize);
    let record = builder.push(members);
    let job = builder.job(JobKind::BoundGroup, record, count, count.max(1));
    let output = job.output;
    if count > 0 {
        builder.add_pass(name, buffers(&[members.source]), PassKind::Jobs(vec![job]));
    }
    (output, count)
}
