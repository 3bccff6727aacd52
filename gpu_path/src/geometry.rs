//! Rasterizing triangles, a chunk at a time.

use std::ops::Range;

use frame::{Region, int};
use lanes::prelude::*;
use shared_math::geometry::raster::{SUBPIXELS, VIEWPORT, sample_offsets};
use shared_math::records::{DrawFlags, View};

use crate::bins::Bins;
use crate::commands::Commands;
use crate::kernels::bin_raster::SampleLayout;
use crate::kernels::raster::SamplePass;
use crate::kernels::{Kernel, StatusWord};
use crate::program::Pipeline;
use crate::textures::{all_layers, one_layer};
use crate::triangles::CulledDraws;

/// Where a region's triangles are rasterized to.
pub struct RasterTargets<'a> {
    /// A layer for each sample, from `first_layer`.
    pub depths: &'a wgpu::Texture,
    pub ids: Option<&'a wgpu::Texture>,
    pub first_layer: usize,
    pub samples: usize,
    /// The image coordinates of the targets' top left pixel.
    pub origin: [u32; 2],
    /// The columns and rows of the picture to draw.
    pub pixels: [Range<u32>; 2],
    pub clear: bool,
    /// Only the draws with this flag are rasterized.
    pub flag: DrawFlags,
}

/// Rasterizes a region's opaque triangles into the depth and id targets.
pub fn rasterize(commands: &mut Commands, region: &Region, targets: &RasterTargets) {
    if !commands.capacities.by_compute {
        return draw(commands, region, targets);
    }
    let bins = Bins::over(commands, region, &targets.pixels);
    let binned = bins.fill(commands, region, targets.flag, StatusWord::OpaqueTriangles);
    let views: Vec<_> = [targets.depths].into_iter().chain(targets.ids).map(all_layers).collect();
    let own = Vec::from_iter(binned.bindings().into_iter().chain(views.iter().map(wgpu::BindingResource::TextureView)));
    let placing =
        SampleLayout { origin: targets.origin.map(|at| int(at as usize)), first_layer: int(targets.first_layer) };
    let bound = commands.bind(Kernel::RasterBins { with_ids: targets.ids.is_some() }, (bins.band, placing), &own);
    commands.run(&bound, bins.grid);
}

/// Uses the hardware rasterizer, with one pass for each sample and chunk.
fn draw(commands: &mut Commands, region: &Region, targets: &RasterTargets) {
    let view: View<f32> = read::<f32, _>(commands.frame.records.as_flattened(), region.view);
    if commands.frame.most_triangles(targets.flag) == 0 {
        let clear = |sample| drop(begin_pass(&mut commands.encoder, targets, sample, Some(view.far_depth)));
        return (0..targets.samples).for_each(clear);
    }
    let centre = view.centre.to_array().map(|axis| axis as i32);
    let chunk = commands.capacities.chunk;
    let culled = CulledDraws::new(commands, region, targets.flag);
    for first in (0..culled.most).step_by(chunk) {
        let triangles = culled.set_up(commands, first..culled.most.min(first + chunk), StatusWord::OpaqueTriangles);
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
    targets: &RasterTargets,
    sample: usize,
    clear_depth: Option<f32>,
) -> wgpu::RenderPass<'a> {
    let layer = targets.first_layer + sample;
    let store = wgpu::StoreOp::Store;
    let depths = one_layer(targets.depths, layer);
    let ids = targets.ids.map(|ids| one_layer(ids, layer));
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

pub fn shadow_map(commands: &mut Commands, layer: usize, flag: DrawFlags, region: &Region) {
    let depths = &commands.shadow_maps.clone();
    let pixels = region.pixels.clone();
    let clear = pixels.iter().all(|span| span.start == 0);
    rasterize(
        commands,
        region,
        &RasterTargets { depths, ids: None, first_layer: layer, samples: 1, origin: [0; 2], pixels, clear, flag },
    );
}
