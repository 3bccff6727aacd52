//! A frame while it is being built: its records, its pools and its passes so far.

use std::collections::HashMap;
use std::sync::Arc;

use assets::Blob;
use assets::image::MipChain;
use lanes::number::{Row, into_rows, to_rows};
use lanes::prelude::*;
use scene::narrow::int;
use scene::shaders::{Block, FrameTexture, Pools, SceneValues};
use shader::binding::Texels;
use shared_math::bindings::{Features, UserCode};
use shared_math::records::{DrawFlags, RecordRow};
use shared_math::render_target::RenderTarget;

use crate::filter::{Filter, FilterKind};
use crate::images::{ImageArray, Samplers};
use crate::job::{Job, JobKind};
use crate::pass::{Pass, PassKind, Raster, RasterTarget, Region, Resource};
use crate::pool::Pool;

#[derive(Default)]
pub struct FrameBuilder {
    pub records: Vec<Row>,
    pub rows: Pool,
    pub texels: Pool,
    /// The images among those that lack levels, by handle.
    pub partial: HashMap<usize, Arc<MipChain>>,
    pub images: Vec<ImageArray>,
    pub samplers: Option<Samplers>,
    pub code: UserCode,
    /// The textures that shaders can bind so far, each with its width, height and layers.
    pub drawn: HashMap<FrameTexture, (BufferHandle, [usize; 3])>,
    pub passes: Vec<Pass>,
    /// The features enabled so far. A new pass is specialised for these.
    pub features: Features,
    /// The vertices that have been computed so far, which every pass over triangles reads.
    pub vertices: Vec<Resource>,
    /// The shadow maps, clusters and results of effects so far, which every pass that lights anything reads.
    pub lighting: Vec<Resource>,
}

struct ShaderPools<'a> {
    rows: &'a mut Pool,
    texels: &'a mut Pool,
    drawn: &'a HashMap<FrameTexture, (BufferHandle, [usize; 3])>,
}

impl Pools for ShaderPools<'_> {
    fn store(&mut self, words: &Blob, texels: Texels) -> BufferHandle {
        if texels == Texels::Words { self.rows.store(words) } else { self.texels.store(words) }
    }

    /// A unit test's block may name what is not drawn, since the test does not read it.
    fn drawn(&mut self, texture: FrameTexture) -> (BufferHandle, [usize; 3]) {
        self.drawn.get(&texture).copied().unwrap_or((Value::zeroed(), [0; 3]))
    }
}

/// Records.
impl FrameBuilder {
    /// The row that the next record will get.
    pub fn next_row(&self) -> RecordRow {
        int(self.records.len())
    }

    /// Appends a record, and returns its row.
    pub fn push(&mut self, record: impl Value<f32>) -> RecordRow {
        let row = self.next_row();
        to_rows(record, &mut self.records);
        row
    }

    pub fn replace(&mut self, row: usize, record: impl Value<f32>) {
        into_rows(record, &mut self.records[row..]);
    }

    /// Appends room for `count` records of a type, and returns the row of the first. The room is rounded up to a power
    /// of two, so that later records seldom move between frames.
    pub fn slots<V: Value<f32>>(&mut self, count: usize) -> usize {
        let first = self.records.len();
        self.records.resize(first + count.next_power_of_two().max(8) * V::ROWS as usize, [0; 4]);
        first
    }

    /// The records, and the pools that a shader's bindings among them refer to.
    pub fn records_and_pools(&mut self) -> (&mut Vec<Row>, impl Pools) {
        (&mut self.records, ShaderPools { rows: &mut self.rows, texels: &mut self.texels, drawn: &self.drawn })
    }

    /// Appends a shader's bindings or a program's parameters, and returns their row.
    pub fn block(&mut self, block: &Block, scene_values: &SceneValues) -> RecordRow {
        let (records, mut pools) = self.records_and_pools();
        block.write(scene_values, records, &mut pools)
    }

    /// Lets shaders bind a render target.
    pub fn offer(&mut self, texture: FrameTexture, target: RenderTarget<f32>) {
        let [width, height] = size_of(target).map(|side| side as usize);
        self.drawn.insert(texture, (target.handle, [width, height, 1]));
    }

    /// A new render target.
    pub fn target(&mut self, size: [u32; 2]) -> RenderTarget<f32> {
        let size = size.map(|side| side as usize);
        RenderTarget { handle: self.rows.reserve(size[0] * size[1]), size: size.map(int) }
    }

    /// A job of `count` items that fills a new buffer of so many rows.
    pub fn job(&mut self, kind: JobKind, record: RecordRow, count: usize, rows: usize) -> Job {
        Job { kind, record, count, output: self.rows.reserve(rows), rows: 0..rows }
    }
}

/// Passes.
impl FrameBuilder {
    pub fn add_pass(&mut self, name: &'static str, reads: Vec<Resource>, kind: PassKind) -> &mut Pass {
        let index = self.passes.len();
        self.passes.push(Pass { name, probe_name: None, features: self.features, reads, kind });
        &mut self.passes[index]
    }

    pub fn add_raster(
        &mut self,
        name: &'static str,
        regions: &[Region],
        draws: DrawFlags,
        target: RasterTarget,
    ) -> &mut Pass {
        let mut reads = self.vertices.clone();
        reads.extend(regions.first().and_then(|region| region.statuses).map(Resource::Buffer));
        reads.extend(self.lighting.iter().filter(|_| target.is_shaded()));
        self.add_pass(name, reads, PassKind::Raster(Raster { regions: regions.to_vec(), draws, target, panes: 0 }))
    }

    /// Adds a pass that fills `output`, by a kernel that takes `record`.
    pub fn add_filter(
        &mut self,
        name: &'static str,
        kind: FilterKind,
        record: impl Value<f32>,
        reads: &[BufferHandle],
        output: RenderTarget<f32>,
    ) -> &mut Pass {
        let filter = Filter { kind, record: self.push(record), size: size_of(output), output: output.handle };
        self.add_pass(name, reads.iter().copied().map(Resource::Buffer).collect(), PassKind::Filter(filter))
    }

    /// Adds a pass that computes vertices, unless there is no job.
    pub fn add_vertex_jobs(&mut self, jobs: Vec<Job>) {
        if !jobs.is_empty() {
            let written = self.add_pass("deform", self.vertices.clone(), PassKind::Jobs(jobs)).writes();
            self.vertices.extend(written);
        }
    }

    /// Adds the pass that draws a layer of the shadow maps.
    pub fn add_shadow_map(&mut self, layer: usize, regions: &[Region], casters: DrawFlags) {
        self.add_raster("shadows", regions, casters, RasterTarget::ShadowMap(layer));
        self.lighting.push(Resource::ShadowMap(layer));
    }
}

/// A render target's width and height.
pub fn size_of(target: RenderTarget<f32>) -> [u32; 2] {
    target.size.map(|side| side.get() as u32)
}
