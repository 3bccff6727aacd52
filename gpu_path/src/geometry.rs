//! Culling draws, and setting triangles up and rasterizing them, a chunk at a time.

use std::ops::Range;

use frame::Region;
use lanes::prelude::*;
use shared_math::geometry::raster::{SUBPIXELS, VIEWPORT, sample_offsets};
use shared_math::records::{DrawFlags, View};

use crate::bins::Bins;
use crate::commands::Commands;
use crate::kernels::bin_raster::Placing;
use crate::kernels::raster::SamplePass;
use crate::kernels::scan::{RUN, ScanLevel};
use crate::kernels::setup::{Chunk, Selection};
use crate::kernels::{Kernel, status};
use crate::program::Pipeline;
use crate::resources::{TRIANGLE_BYTES, all_layers, one_layer};

pub fn int(value: usize) -> Int<f32> {
    Int::from(value as i32)
}

/// The layout of a buffer for the prefix sums of some values.
pub struct Scan {
    levels: Vec<ScanLevel<f32>>,
    /// Where the total ends up.
    pub total_word: usize,
}

impl Scan {
    pub fn of(mut length: usize) -> Self {
        let (mut levels, mut first) = (Vec::new(), 0);
        loop {
            levels.push(ScanLevel { first: int(first), length: int(length), is_top: (length <= RUN).into() });
            (first, length) = (first + length, length.div_ceil(RUN));
            if length == 1 {
                return Self { levels, total_word: first };
            }
        }
    }

    pub fn buffer(&self, commands: &mut Commands, name: &'static str) -> wgpu::Buffer {
        commands.buffer(name, 4 * (self.total_word as u64 + 1))
    }

    /// Replaces each value with the sum of those before it.
    pub fn run(&self, commands: &mut Commands, counts: &wgpu::Buffer) {
        let (up, down) = (
            self.levels.iter().map(|level| (Kernel::SumRuns, level)),
            self.levels.iter().rev().map(|level| (Kernel::SpreadRuns, level)),
        );
        for (kernel, level) in up.chain(down) {
            commands.dispatch(
                kernel,
                *level,
                &[counts.as_entire_binding()],
                (level.length.get() as usize).div_ceil(RUN),
            );
        }
    }
}

/// Triangle records in draw order, and the arguments of the draw that covers them.
pub struct Triangles {
    pub records: wgpu::Buffer,
    pub indirect: wgpu::Buffer,
}

/// The draws of one pass, once they have been culled.
pub struct Culled {
    selection: Selection<f32>,
    /// For each draw, how many triangles those before it have left.
    offsets: wgpu::Buffer,
    /// How many triangles there is room for. The host never learns the true number before the frame ends.
    pub most: usize,
}

impl Culled {
    /// Takes the draws that have the flag `needs`.
    pub fn new(commands: &mut Commands, region: &Region, needs: DrawFlags) -> Self {
        let (draws, most) = (commands.frame.draw_count, commands.capacities.unculled(commands.frame, needs));
        let (selection, scan) =
            (Selection { view: region.view, needs: needs.into(), draws: int(draws) }, Scan::of(draws + 1));
        let offsets = scan.buffer(commands, "offsets");
        commands.dispatch(Kernel::CullDraws, selection, &[offsets.as_entire_binding()], draws + 1);
        scan.run(commands, &offsets);
        Self { selection, offsets, most }
    }

    /// Sets some of the triangles up. `status_word` says which capacity the records count against.
    pub fn set_up(&self, commands: &mut Commands, triangles: Range<usize>, status_word: i32) -> Triangles {
        let (capacity, count) = (commands.capacities.of(status_word), triangles.len());
        let (selection, first, scan) = (self.selection, int(triangles.start), Scan::of(count + 1));
        let chunk =
            Chunk { selection, first, count: int(count), capacity: int(capacity), status_word: status_word.into() };
        let (counts, status) = (scan.buffer(commands, "counts"), commands.status.clone());
        let (records, indirect) =
            (commands.buffer("triangles", (capacity * TRIANGLE_BYTES) as u64), commands.buffer("indirect", 32));
        let own = [&self.offsets, &counts, &records, &indirect, &status].map(wgpu::Buffer::as_entire_binding);
        commands.dispatch(Kernel::CountTriangles, chunk, &own[..2], count + 1);
        scan.run(commands, &counts);
        commands.dispatch(Kernel::EmitTriangles, chunk, &own, count.max(1));
        Triangles { records, indirect }
    }
}

/// Where a region's triangles are rasterized to.
pub struct Targets<'a> {
    /// A layer for each sample, from `first_layer`.
    pub depths: &'a wgpu::Texture,
    pub ids: Option<&'a wgpu::Texture>,
    pub first_layer: usize,
    pub samples: usize,
    /// The pixel of the picture that is the targets' first.
    pub origin: [u32; 2],
    /// The columns and rows of the picture to draw.
    pub pixels: [Range<u32>; 2],
    pub clear: bool,
    /// The flag of the draws that they take.
    pub needs: DrawFlags,
}

/// Finds the opaque triangle that each sample sees.
pub fn rasterize(commands: &mut Commands, region: &Region, targets: &Targets) {
    if !commands.capacities.by_compute {
        return draw(commands, region, targets);
    }
    let bins = Bins::over(commands, region, &targets.pixels);
    let binned = bins.fill(commands, region, targets.needs, status::OPAQUE_TRIANGLES);
    let views: Vec<_> = [targets.depths].into_iter().chain(targets.ids).map(all_layers).collect();
    let own = Vec::from_iter(binned.bindings().into_iter().chain(views.iter().map(wgpu::BindingResource::TextureView)));
    let placing = Placing { origin: targets.origin.map(|at| int(at as usize)), first_layer: int(targets.first_layer) };
    let bound = commands.bind(Kernel::RasterBins { with_ids: targets.ids.is_some() }, (bins.band, placing), &own);
    commands.run(&bound, bins.grid);
}

/// Uses the hardware rasterizer, with one pass for each sample and chunk.
fn draw(commands: &mut Commands, region: &Region, targets: &Targets) {
    let view: View<f32> = read::<f32, _>(commands.frame.records.as_flattened(), region.view);
    if commands.frame.most_triangles(targets.needs) == 0 {
        let clear = |sample| drop(begin_pass(&mut commands.encoder, targets, sample, Some(view.far_depth)));
        return (0..targets.samples).for_each(clear);
    }
    let (centre, chunk) = (view.centre.to_array().map(|axis| axis as i32), commands.capacities.chunk);
    let culled = Culled::new(commands, region, targets.needs);
    for first in (0..culled.most).step_by(chunk) {
        let triangles = culled.set_up(commands, first..culled.most.min(first + chunk), status::OPAQUE_TRIANGLES);
        for (sample, offset) in sample_offsets(targets.samples).iter().enumerate() {
            let params = SamplePass {
                view: region.view,
                centre: each(|axis| Int::from(centre[axis] + offset[axis] - SUBPIXELS / 2)),
                first_sample: each(|axis| Int::from(targets.origin[axis] as i32 * SUBPIXELS + offset[axis])),
            };
            let kernel = if targets.ids.is_some() { Kernel::RasterIds } else { Kernel::RasterDepth };
            let bound = commands.bind(kernel, params, &[triangles.records.as_entire_binding()]);
            let Pipeline::Render(pipeline) = &bound.program.pipeline else {
                unreachable!("raster kernels have render pipelines")
            };
            let mut pass = begin_pass(
                &mut commands.encoder,
                targets,
                sample,
                (targets.clear && first == 0).then_some(view.far_depth),
            );
            let [x, y] =
                [0, 1].map(|axis| (centre[axis] / SUBPIXELS - VIEWPORT / 2 - targets.origin[axis] as i32) as f32);
            pass.set_viewport(x, y, VIEWPORT as f32, VIEWPORT as f32, 0.0, 1.0);
            let [columns, rows] = &targets.pixels;
            pass.set_scissor_rect(
                columns.start - targets.origin[0],
                rows.start - targets.origin[1],
                columns.len() as u32,
                rows.len() as u32,
            );
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, &bound.group, &[bound.offset]);
            pass.draw_indirect(&triangles.indirect, 0);
        }
    }
}

fn begin_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    targets: &Targets,
    sample: usize,
    clear_depth: Option<f32>,
) -> wgpu::RenderPass<'a> {
    let (layer, store) = (targets.first_layer + sample, wgpu::StoreOp::Store);
    let (depths, ids) = (one_layer(targets.depths, layer), targets.ids.map(|ids| one_layer(ids, layer)));
    let ops = wgpu::Operations {
        load: clear_depth.map_or(wgpu::LoadOp::Load, |_| wgpu::LoadOp::Clear(wgpu::Color::TRANSPARENT)),
        store,
    };
    let colors: Vec<_> = ids
        .iter()
        .map(|view| Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops }))
        .collect();
    let depth_ops = Some(wgpu::Operations { load: clear_depth.map_or(wgpu::LoadOp::Load, wgpu::LoadOp::Clear), store });
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &colors,
        depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
            view: &depths,
            depth_ops,
            stencil_ops: None,
        }),
        ..Default::default()
    })
}

pub fn shadow_map(commands: &mut Commands, layer: usize, needs: DrawFlags, region: &Region) {
    let (depths, pixels) = (&commands.shadow_maps.clone(), region.pixels.clone());
    let clear = pixels.iter().all(|span| span.start == 0);
    rasterize(
        commands,
        region,
        &Targets { depths, ids: None, first_layer: layer, samples: 1, origin: [0; 2], pixels, clear, needs },
    );
}
