//! The flat description of one picture that both paths draw: records, pools of shared data, and passes in order.
//!
//! `list.rs` is the place to start: one function there adds every pass.

mod builder;
mod bvh;
mod calls;
mod canvas;
mod cost;
mod filter;
mod images;
mod job;
mod list;
mod pass;
mod passes;
mod plan;
mod pool;
pub mod prefilter;
mod records;
mod samples;
pub mod tables;
mod user_code;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use assets::error::Fault;
use assets::image::{MipChain, decode_whole};
use lanes::number::{BufferHandle, Row, Value, into_rows, read};
use scene::Scene;
use shared_math::bindings::{Features, UserCode};
use shared_math::debug_view::DebugView;
use shared_math::records::{Draw, DrawFlags, Header, ID_BLOCK, Primitive};

use builder::FrameBuilder;
use list::{ListedPasses, list_passes};
use plan::Plan;
use pool::Pool;
use shared_math::shading::probe::trace_words;

pub use assets::job::{HighWater, charge, checkpoint};
pub use bvh::MeshBvh;
pub use canvas::{Aovs, Canvas, Findings, Outputs, Uploads};
pub use filter::{Filter, FilterKind};
pub use images::{ArrayKind, ImageArray, Samplers};
pub use job::{Job, JobKind};
pub use pass::{AovPass, DrawCall, Pass, PassKind, PipelinePass, Raster, RasterTarget, Region, Resource};
pub use plan::{Adjustments, AovDepth};
pub use pool::PoolEntry;
pub use records::draws::TriangleCounts;
pub use records::layers::{layer_readings, lobes_of};
pub use records::tlas::TracedDraws;
pub use samples::Sums;
pub use scene::dispatch::ItemKernel;
pub use scene::narrow::int;
pub use scene::runs::Runs;

/// One picture, ready to be drawn. The buffers are those of [`shared_math::bindings::Buffers`].
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Frame {
    /// Width and height in pixels.
    pub size: [u32; 2],
    /// The features of the whole frame. Each pass is specialised for its own subset.
    pub features: Features,
    /// Whether a GPU must round every operation as the CPU does.
    pub is_exact: bool,
    /// The header, and every record that it refers to.
    pub records: Vec<Row>,
    /// The draws, and the table from triangle ids to them.
    pub draws: Vec<Row>,
    /// How many draws there are, vacant ones too.
    pub draw_count: usize,
    /// The most triangles that a pass may draw.
    pub triangles: TriangleCounts,
    /// The handle of the draws' statuses, if there is any draw.
    pub statuses: Option<BufferHandle>,
    /// The pool of meshes and float images.
    pub rows: Vec<PoolEntry>,
    /// The pool of 8-bit images.
    pub texels: Vec<PoolEntry>,
    /// The texture arrays that hardware samplers read.
    pub images: Vec<ImageArray>,
    /// Texels along the edge of a layer of the shadow maps.
    pub shadow_map_size: u32,
    /// What rays can hit, if the scene asks for hardware ray queries.
    pub traced: Option<TracedDraws>,
    /// The users' code that it runs.
    pub code: UserCode,
    /// What to do, in order.
    pub passes: Vec<Pass>,
    /// The column and row of the probed pixel.
    pub probe: Option<[u32; 2]>,
    /// A pass for the AOVs, which can follow the others.
    pick: Option<Pass>,
    /// The images that lack levels, by handle.
    partial: HashMap<usize, Arc<MipChain>>,
}

/// A draw's triangles, object and material.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DrawInfo {
    /// Its triangles' ids.
    pub ids: Range<i32>,
    /// The slot of its object.
    pub object: usize,
    /// The slot of its material.
    pub material: usize,
}

impl Frame {
    /// Flattens a scene. Fails if there is no memory for the textures that it must decode.
    pub fn new(scene: &Scene, adjustments: Adjustments) -> Result<Self, Fault> {
        Self::default().followed_by(scene, adjustments)
    }

    /// Flattens a scene into this frame's memory. Whatever both frames have keeps its handle.
    pub fn followed_by(self, scene: &Scene, adjustments: Adjustments) -> Result<Self, Fault> {
        records::materials::decode_images(scene, adjustments.partial_textures)?;
        let plan = Plan::new(scene, adjustments);
        let Self { mut records, mut draws, rows, texels, .. } = self;
        records.clear();
        let mut builder = FrameBuilder {
            records,
            rows: Pool::after(rows),
            texels: Pool::after(texels),
            samplers: adjustments.samplers.filter(|_| scene.settings.image.hardware_sampler),
            features: plan.features(),
            ..FrameBuilder::default()
        };
        let ListedPasses { triangles, statuses, traced, pick, .. } = list_passes(plan, &mut draws, &mut builder);
        Ok(Self {
            size: plan.size,
            features: builder.features,
            is_exact: scene.settings.image.exact_arithmetic,
            records: builder.records,
            draws,
            draw_count: scene.contents.instances.all().len(),
            triangles,
            statuses,
            rows: builder.rows.entries,
            texels: builder.texels.entries,
            images: builder.images,
            shadow_map_size: plan.shadow_map_size.max(passes::spots::layer_side(plan)),
            traced,
            code: builder.code,
            passes: builder.passes,
            probe: adjustments.probe,
            pick,
            partial: builder.partial,
        })
    }

    /// Decodes the images that lacked a level while it was drawn. If there were any, its picture is wrong, and a new frame
    /// has those levels.
    pub fn decode_missed(&self, canvas: &Canvas) -> Result<bool, Fault> {
        decode_whole(canvas.misses.iter().map(|handle| &self.partial[handle]))?;
        Ok(!canvas.misses.is_empty())
    }

    /// The first of its records.
    pub fn header(&self) -> Header<f32> {
        read::<f32, _>(self.records.as_flattened(), int(0))
    }

    /// The length of the probed pixel's trace; 0 without one.
    pub fn trace_words(&self) -> usize {
        self.probe.map_or(0, |_| trace_words(self.header().light_count).get() as usize)
    }

    /// Whether it has screen-space effects, traced effects or fog, for which the CPU and GPU paths may differ by more.
    pub fn has_effects(&self) -> bool {
        self.features.lighting.indirect || self.features.lighting.fog.is_some()
    }

    /// How many layers the shadow maps have.
    pub fn shadow_layers(&self) -> usize {
        self.passes
            .iter()
            .filter(|pass| matches!(pass.kind, PassKind::Raster(Raster { target: RasterTarget::ShadowMap(_), .. })))
            .count()
    }

    /// The bytes that its passes write besides the canvas: render targets, deformed meshes and shadow maps.
    pub fn working_bytes(&self) -> u64 {
        let rows = self.rows.iter().map(|entry| if let PoolEntry::Computed(rows) = entry { *rows as u64 } else { 0 });
        // A pass of jobs holds its results twice until it ends.
        let results = self.passes.iter().map(|pass| match &pass.kind {
            PassKind::Jobs(jobs) => jobs.iter().map(|job| job.rows.len() as u64).sum(),
            _ => 0,
        });
        let depths = self.shadow_layers() as u64 * u64::from(self.shadow_map_size).pow(2);
        size_of::<Row>() as u64 * (rows.sum::<u64>() + results.max().unwrap_or(0)) + size_of::<f32>() as u64 * depths
    }

    /// The column and row that the probed pixel has in a render target of this size.
    pub fn probe_in(&self, size: [u32; 2]) -> Option<[u32; 2]> {
        self.probe.map(|pixel| [0, 1].map(|axis| pixel[axis] * size[axis] / self.size[axis]))
    }

    /// The most triangles that a pass over the draws with this flag may draw.
    pub fn most_triangles(&self, flag: DrawFlags) -> usize {
        match flag {
            AovPass::DRAWS => self.triangles.solid + self.triangles.blended,
            DrawFlags::OCCLUDER => self.triangles.occluding,
            _ if flag.contains(DrawFlags::BLENDED) => self.triangles.layered,
            _ => self.triangles.solid,
        }
    }

    /// The record of the draw with this index.
    pub fn draw(&self, index: usize) -> Draw<f32> {
        records::draws::draw_at(&self.draws, index)
    }

    /// Every draw that is not vacant.
    pub fn draw_infos(&self) -> impl Iterator<Item = DrawInfo> {
        (0..self.draw_count).map(|index| self.info(index)).filter(|info| !info.ids.is_empty())
    }

    /// The draw that a triangle id belongs to.
    pub fn draw_of(&self, id: i32) -> Option<DrawInfo> {
        let table = self.draws[self.header().id_table.get() as usize..].as_flattened();
        let index = table.get(usize::try_from(id).ok()? / ID_BLOCK as usize)?;
        Some(self.info(*index as usize)).filter(|info| info.ids.contains(&id))
    }

    fn info(&self, index: usize) -> DrawInfo {
        let draw = self.draw(index);
        let primitive: Primitive<f32> = read::<f32, _>(self.records.as_flattened(), draw.primitive);
        let [object, material] = [primitive.object, primitive.material_index].map(|slot| slot.get() as usize);
        DrawInfo { ids: draw.first_id.get()..(draw.first_id + draw.triangle_count).get(), object, material }
    }

    /// Leaves out all lighting, for a caller that wants only the triangles' ids.
    pub fn keep_only_visibility(&mut self) {
        let lights_others = |target| matches!(target, RasterTarget::ShadowMap(_) | RasterTarget::Offscreen(_));
        self.passes.retain(|pass| !matches!(&pass.kind, PassKind::Raster(raster) if lights_others(raster.target)));
        self.passes.iter_mut().for_each(|pass| pass.features.view = Some(DebugView::Depth));
    }

    /// The pass that picks a pixel, once the frame has been drawn.
    pub fn pick_pass(&self, pixel: [u32; 2]) -> Option<Pass> {
        let mut pass = self.pick.clone()?;
        if let PassKind::Aovs(own) = &mut pass.kind {
            own.pixel = Some(pixel);
        }
        Some(pass)
    }

    /// Leaves only the passes whose results [picking](Self::pick_pass) reads.
    pub fn keep_only_for_picking(&mut self) {
        let mut needed = Vec::from_iter(self.pick.iter().flat_map(|pass| pass.reads.clone()));
        self.passes.reverse();
        self.passes.retain(|pass| {
            let is_needed = pass.writes().iter().any(|written| needed.contains(written));
            needed.extend(pass.reads.iter().filter(|_| is_needed));
            is_needed
        });
        self.passes.reverse();
    }

    /// Flags blended draws as opaque too, so that their ids reach the visibility buffer.
    pub fn make_all_opaque(&mut self) {
        for index in 0..self.draw_count {
            let draw = self.draw(index);
            let flags =
                draw.flags.has(DrawFlags::BLENDED).select((draw.flags.get() | DrawFlags::OPAQUE).into(), draw.flags);
            into_rows(Draw { flags, ..draw }, &mut self.draws[index * Draw::<f32>::ROWS as usize..]);
        }
        self.triangles.solid += std::mem::take(&mut self.triangles.blended);
    }
}
