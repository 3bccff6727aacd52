//! The pass that gives each pixel its AOVs.

use std::time::Instant;

use frame::{AovPass, Aovs, Canvas, Region, int};

use crate::GpuError;
use crate::buffer_rows::BufferRows;
use crate::commands::Commands;
use crate::kernels::Kernel;
use crate::kernels::aovs::AovBand;
use crate::kernels::binning::BIN;
use crate::picture::{copy_band_to_host, for_bands};
use crate::textures::all_layers;

/// Those of a depth, an id and a normal.
const PIXEL_BYTES: usize = 20;

pub fn draw(commands: &mut Commands, pass: &AovPass, canvas: &mut Canvas) -> Result<(), GpuError> {
    pass.due_regions().try_for_each(|region| match pass.pixel {
        Some(pixel) => {
            let region = Region { pixels: pixel.map(|at| at..at + 1), ..region.clone() };
            draw_region(commands, pass, &region, ["picked depths", "picked ids"], canvas)
        }
        None => draw_region(commands, pass, region, ["aov depths", "aov ids"], canvas),
    })
}

fn draw_region(
    commands: &mut Commands,
    pass: &AovPass,
    region: &Region,
    target_names: [&'static str; 2],
    canvas: &mut Canvas,
) -> Result<(), GpuError> {
    for_bands(commands, region, AovPass::DRAWS, target_names, |commands, targets, ids| {
        let pixels = &targets.pixels;
        let size = pixels.each_ref().map(|span| span.len());
        let count = size[0] * size[1];
        let output = commands.buffer("output", (PIXEL_BYTES * count) as u64);
        let band =
            AovBand { origin: targets.origin.map(|at| int(at as usize)), size: size.map(int), depths: pass.depths };
        let ids = all_layers(ids);
        let bound =
            commands.bind(Kernel::Aovs, band, &[wgpu::BindingResource::TextureView(&ids), output.as_entire_binding()]);
        commands.run(&bound, size.map(|side| side.div_ceil(BIN as usize)));

        if let Some(depths) = commands.destination.as_ref().and_then(|staging| staging.depth.as_ref()) {
            crate::target::copy_band_to_texture(&mut commands.encoder, BufferRows::of(&output), pixels, depths);
            return Ok(());
        }
        let start = Instant::now();
        let width = commands.frame.size[0] as usize;
        commands.read_back(&output, 0..PIXEL_BYTES * count, |band| {
            let (depths, rest) = band.split_at(4 * count);
            let (ids, normals) = rest.split_at(4 * count);
            if pass.pixel.is_some() {
                use bytemuck::pod_read_unaligned as read;
                canvas.picked = (read(depths), read(ids), read(normals));
                return;
            }
            let Aovs { depths: all_depths, normals: all_normals, ids: all_ids, .. } = &mut canvas.aovs;
            copy_band_to_host(depths, all_depths, width, pixels);
            copy_band_to_host(ids, all_ids, width, pixels);
            copy_band_to_host(normals, all_normals, width, pixels);
            canvas.record("aovs", start.elapsed());
        })
    })
}
