//! One step of drawing a frame.

use std::ops::Range;

use lanes::prelude::*;
use shared_math::bindings::Features;
use shared_math::records::{DrawFlags, RecordRow};

use crate::filter::Filter;
use crate::job::Job;

/// One step of drawing a frame.
#[derive(Clone, Debug)]
pub struct Pass {
    /// The stage of `bench` that its time counts towards.
    pub name: &'static str,
    /// The name under which a probe reports this pass's output, if it does.
    pub probe_name: Option<String>,
    /// What its kernels are specialised for.
    pub features: Features,
    /// The results of earlier passes that it reads. The CPU path binds only these, so an omission gets noticed.
    pub reads: Vec<Resource>,
    /// What it does.
    pub kind: PassKind,
}

/// Something that a pass writes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Resource {
    /// A buffer of the pool of rows: a render target, computed vertices, or a table.
    Buffer(BufferHandle),
    /// A layer of the shadow maps.
    ShadowMap(usize),
    /// The picture.
    Canvas,
}

/// What a pass does. On the GPU, all but the first and the last are compute passes.
#[derive(Clone, Debug)]
pub enum PassKind {
    /// Draws triangles.
    Raster(Raster),
    /// Runs one kernel over lists of items. No job reads the result of another in the same pass.
    Jobs(Vec<Job>),
    /// Runs a kernel over each pixel of a render target.
    Filter(Filter),
    /// Fills the canvas by [`present`](shared_math::post::present::present), which takes this record.
    Present(RecordRow),
    /// Shades and blends the triangles of a user's pipeline.
    Pipeline(PipelinePass),
    /// Runs the frame's call with this index.
    Call(usize),
    /// Traces paths through each pixel of the picture, and writes the sums to this render target.
    Trace(BufferHandle),
    /// Rasterizes each pixel's centre, and gives the canvas its [AOVs](shared_math::shading::aov).
    Aovs(AovPass),
}

/// A pass that takes blended surfaces for opaque ones, wherever they show.
#[derive(Clone, Debug)]
pub struct AovPass {
    /// They are the picture's if they can be, so that the CPU path need not set the triangles up again.
    pub regions: Vec<Region>,
    /// Its [`AovDepths`](shared_math::shading::aov::AovDepths).
    pub depths: RecordRow,
    /// If given, only this pixel is drawn, into [`Canvas::picked`](crate::Canvas::picked).
    pub pixel: Option<[u32; 2]>,
}

impl AovPass {
    /// It takes the draws that have either of these flags.
    pub const DRAWS: DrawFlags = DrawFlags::OPAQUE.union(DrawFlags::BLENDED);

    /// Its regions, or the one that has its pixel.
    pub fn due_regions(&self) -> impl Iterator<Item = &Region> {
        let has =
            |region: &Region, pixel: [u32; 2]| region.pixels.iter().zip(pixel).all(|(span, at)| span.contains(&at));
        self.regions.iter().filter(move |region| self.pixel.is_none_or(|pixel| has(region, pixel)))
    }
}

/// The fragment stage of a user's pipeline. Earlier passes have shaded its vertices and set its triangles up.
#[derive(Clone, Debug)]
pub struct PipelinePass {
    /// The index of the pipeline among the frame's.
    pub pipeline: usize,
    /// Its [`RenderPass`](shared_math::render_pass::RenderPass).
    pub record: RecordRow,
    /// The width and height of its targets.
    pub size: [u32; 2],
    /// Those targets.
    pub outputs: Vec<BufferHandle>,
    /// Where its triangles come from, in order.
    pub draws: Vec<DrawCall>,
}

/// Some instances of one mesh, with one block of bindings.
#[derive(Clone, Copy, Debug)]
pub struct DrawCall {
    /// The [`VertexRun`](shared_math::render_pass::vertex::VertexRun) of them all.
    pub vertices: RecordRow,
    /// Likewise the [`TriangleRun`](shared_math::render_pass::setup::TriangleRun).
    pub triangles: RecordRow,
}

/// A pass that draws triangles.
#[derive(Clone, Debug)]
pub struct Raster {
    /// The rectangles that it covers.
    pub regions: Vec<Region>,
    /// It takes the draws that have this flag.
    pub draws: DrawFlags,
    /// What it writes.
    pub target: RasterTarget,
    /// If it [peels](Features::peels), the panes of glass behind which it starts.
    pub panes: usize,
}

/// What a raster pass writes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RasterTarget {
    /// Depth, into this layer of the shadow maps.
    ShadowMap(usize),
    /// The farthest depth in each cell, into the first level of a Hi-Z pyramid.
    HiZ(BufferHandle),
    /// Shaded and resolved pixels, which later passes read.
    Offscreen(BufferHandle),
    /// The main image, with its blended draws. It goes to this HDR buffer, or without one is tone-mapped to the canvas.
    Picture(Option<BufferHandle>),
}

/// A part of a picture or shadow map that one guard band covers.
#[derive(Clone, Debug)]
pub struct Region {
    /// Its [`View`](shared_math::records::View).
    pub view: RecordRow,
    /// Its columns and rows of pixels.
    pub pixels: [Range<u32>; 2],
    /// The draws' statuses, if its view is culled by them.
    pub statuses: Option<BufferHandle>,
}

impl RasterTarget {
    /// The resource by which later passes read it.
    pub fn resource(self) -> Resource {
        match self {
            Self::ShadowMap(layer) => Resource::ShadowMap(layer),
            Self::HiZ(buffer) | Self::Offscreen(buffer) | Self::Picture(Some(buffer)) => Resource::Buffer(buffer),
            Self::Picture(None) => Resource::Canvas,
        }
    }

    /// Whether its pass shades what it draws.
    pub fn is_shaded(self) -> bool {
        matches!(self, Self::Offscreen(_) | Self::Picture(_))
    }
}

impl Pass {
    /// What it writes.
    pub fn writes(&self) -> Vec<Resource> {
        match &self.kind {
            PassKind::Raster(raster) => vec![raster.target.resource()],
            PassKind::Jobs(jobs) => jobs.iter().map(|job| Resource::Buffer(job.output)).collect(),
            PassKind::Filter(filter) => vec![Resource::Buffer(filter.output)],
            PassKind::Present(_) | PassKind::Aovs(_) => vec![Resource::Canvas],
            PassKind::Pipeline(pass) => pass.outputs.iter().copied().map(Resource::Buffer).collect(),
            PassKind::Trace(sums) => vec![Resource::Buffer(*sums)],
            PassKind::Call(_) => Vec::new(),
        }
    }
}
