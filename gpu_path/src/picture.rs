//! The pass that draws the picture, in bands that keep its memory bounded.

use std::ops::Range;
use std::time::Instant;

use rayon::prelude::*;
use scene::frame::{Canvas, Region, Wanted};

use crate::GpuError;
use crate::bins::Bins;
use crate::commands::Commands;
use crate::geometry::{self, Targets};
use crate::kernels::{Kernel, status};
use crate::program::ID_FORMAT;
use crate::resources::all_layers;

/// A band's linear light must fit in one binding, and its samples take eight bytes each.
const BAND_PIXELS: usize = 6 << 20;
const BAND_SAMPLES: usize = 1 << 25;

pub fn draw(commands: &mut Commands, region: &Region, wanted: Wanted, canvas: &mut Canvas) -> Result<(), GpuError> {
    let mut start = Instant::now();
    for_bands(commands, region, wanted.linear, |commands, output, pixels| {
        canvas.record("encode", start.elapsed());
        let (frame, count, submitted) = (commands.frame, pixels[0].len() * pixels[1].len(), Instant::now());
        let (trace_bytes, linear_bytes) = (4 * frame.trace_words(), if wanted.linear { 16 * count } else { 0 });
        commands.read_back(output, trace_bytes + linear_bytes + 4 * count, |band| {
            canvas.record("execute", submitted.elapsed());
            let (received, (trace, rest)) = (Instant::now(), band.split_at(trace_bytes));
            if frame.probe.is_some_and(|[x, y]| pixels[0].contains(&x) && pixels[1].contains(&y)) {
                canvas.trace = bytemuck::pod_collect_to_vec(trace);
            }
            let (linear, bytes) = rest.split_at(linear_bytes);
            copy_band(bytes, &mut canvas.bytes, frame.size[0] as usize, pixels);
            copy_band(linear, &mut canvas.linear, frame.size[0] as usize, pixels);
            canvas.record("output", received.elapsed());
            start = Instant::now();
        })
    })
}

/// Draws linear light into an entry of the pool of rows.
pub fn backdrop(commands: &mut Commands, region: &Region, handle: usize) -> Result<(), GpuError> {
    let width = commands.frame.size[0] as usize;
    for_bands(commands, region, true, |commands, output, [columns, rows]| {
        let lines = if columns.len() == width { rows.len() } else { 1 };
        for line in (0..rows.len()).step_by(lines) {
            let first = (rows.start as usize + line) * width + columns.start as usize;
            commands.copy_into_rows((output, line * columns.len()), handle, first..first + lines * columns.len());
        }
        Ok(())
    })
}

/// Draws each band, and hands `take` what [`shade`] gives for it, with its columns and rows.
fn for_bands(
    commands: &mut Commands,
    region: &Region,
    linear: bool,
    mut take: impl FnMut(&mut Commands, &wgpu::Buffer, &[Range<u32>; 2]) -> Result<(), GpuError>,
) -> Result<(), GpuError> {
    let ([columns, rows], samples) = (&region.pixels, commands.features.samples);
    let height = (BAND_PIXELS.min(BAND_SAMPLES / samples) / columns.len()).min(rows.len()) as u32;
    let size = [columns.len() as u32, height, samples as u32];
    let (depths, ids) =
        (&commands.target("depths", size, commands.capacities.depth_format()), commands.target("ids", size, ID_FORMAT));
    for top in rows.clone().step_by(height as usize) {
        let (origin, pixels) = ([columns.start, top], [columns.clone(), top..rows.end.min(top + height)]);
        let targets = Targets { depths, ids: Some(&ids), first_layer: 0, samples, origin, pixels, clear: true };
        geometry::rasterize(commands, region, &targets);
        let output = shade(commands, region, &targets, &ids, linear);
        take(commands, &output, &targets.pixels)?;
    }
    Ok(())
}

/// Returns a buffer with any trace, the band's linear light if that is wanted, and then its bytes.
fn shade(
    commands: &mut Commands,
    region: &Region,
    targets: &Targets,
    ids: &wgpu::Texture,
    linear: bool,
) -> wgpu::Buffer {
    let [columns, rows] = &targets.pixels;
    let (bins, [_, blended]) = (Bins::over(commands, region, &targets.pixels), commands.ids.clone());
    let layers = match commands.features.blended {
        true => bins.fill(commands, region, blended, status::BLENDED_TRIANGLES),
        false => ["triangles", "counts", "list"].map(|name| commands.buffer(name, 0)),
    };

    let count = (columns.len() * rows.len()) as u64;
    let trace_bytes = if commands.features.probe { 4 * commands.frame.trace_words() as u64 } else { 0 };
    let output = commands.buffer("output", trace_bytes + count * if linear { 20 } else { 4 });
    if trace_bytes > 0 {
        commands.encoder.clear_buffer(&output, 0, Some(trace_bytes));
    }
    let views = [&commands.shadow_maps, targets.depths, ids].map(all_layers);
    let buffers = layers.iter().chain([&output]).map(wgpu::Buffer::as_entire_binding);
    let own: Vec<_> = views.iter().map(wgpu::BindingResource::TextureView).chain(buffers).collect();
    let bound = commands.bind(Kernel::Pixels { linear }, bins.band, &own);
    commands.run(&bound, bins.grid);
    output
}

fn copy_band<T: bytemuck::Pod + Send>(band: &[u8], picture: &mut [T], width: usize, [columns, rows]: &[Range<u32>; 2]) {
    let targets = picture.par_chunks_mut(width).skip(rows.start as usize);
    targets.zip(band.par_chunks(columns.len() * size_of::<T>())).with_min_len(64).for_each(|(target, source)| {
        bytemuck::cast_slice_mut(&mut target[columns.start as usize..columns.end as usize]).copy_from_slice(source);
    });
}
