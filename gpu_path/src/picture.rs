//! The pass that draws the picture, in bands that keep its memory bounded.

use std::ops::Range;
use std::time::Instant;

use frame::{Canvas, Outputs, Region, int};
use lanes::number::BufferHandle;
use rayon::prelude::*;
use shared_math::geometry::cull::HI_Z_CELL;
use shared_math::records::DrawFlags;

use crate::GpuError;
use crate::buffer_rows::BufferRows;
use crate::commands::Commands;
use crate::geometry::{self, RasterTargets};
use crate::kernels::Kernel;
use crate::kernels::binning::BIN;
use crate::shading::Shading;
use crate::textures::{ID_FORMAT, all_layers};

/// A band's linear light must fit in one binding, and its samples take eight bytes each.
pub const BAND_PIXELS: usize = 6 << 20;
const BAND_SAMPLES: usize = 1 << 25;
const TARGET_NAMES: [&str; 2] = ["depths", "ids"];

/// Draws and shades the draws with this flag, into the render target `target` or else into the canvas.
pub fn draw(
    commands: &mut Commands,
    region: &Region,
    flag: DrawFlags,
    target: Option<BufferHandle>,
    wanted: Outputs,
    canvas: &mut Canvas,
) -> Result<(), GpuError> {
    let frame = commands.frame;
    let is_traced = commands.features.probe;
    let trace_rows = if is_traced { frame.trace_words() / 4 } else { 0 };
    for_bands(commands, region, flag, TARGET_NAMES, |commands, targets, ids| {
        let shading = Shading::new(commands, region, targets, ids);
        let output = &shading.run(commands, wanted.linear || target.is_some(), canvas)?;
        let band = BufferRows::of(output).skip(trace_rows + 1);
        let pixels = &targets.pixels;
        if is_traced && frame.probe.is_some_and(|[x, y]| pixels[0].contains(&x) && pixels[1].contains(&y)) {
            commands
                .read_back(output, 0..16 * trace_rows, |trace| canvas.trace = bytemuck::pod_collect_to_vec(trace))?;
            tap(commands, band, pixels, frame.size, canvas)?;
        }
        let Some(handle) = target else { return read_band(commands, band, pixels, wanted, canvas) };
        into_target(commands, band, pixels, handle, frame.size[0]);
        Ok(())
    })
}

/// Runs everything so far, and copies a band into the canvas or the destination.
pub fn read_band(
    commands: &mut Commands,
    output: BufferRows,
    pixels: &[Range<u32>; 2],
    wanted: Outputs,
    canvas: &mut Canvas,
) -> Result<(), GpuError> {
    canvas.record("encode", commands.resumed.elapsed());
    let width = commands.frame.size[0] as usize;
    let count = pixels[0].len() * pixels[1].len();
    let submitted = Instant::now();
    let start = output.first_byte();
    let linear_bytes = if wanted.linear { 16 * count } else { 0 };
    if let Some(staging) = &commands.destination {
        crate::target::copy_band_to_texture(&mut commands.encoder, output, pixels, &staging.color);
        commands.resumed = submitted;
        return Ok(());
    }
    commands.read_back(output.buffer, start..start + linear_bytes + 4 * count, |band| {
        canvas.record("execute", submitted.elapsed());
        let received = Instant::now();
        let (linear, bytes) = band.split_at(linear_bytes);
        copy_band_to_host(bytes, &mut canvas.bytes, width, pixels);
        copy_band_to_host(linear, &mut canvas.linear, width, pixels);
        canvas.record("output", received.elapsed());
    })
}

/// Copies a band's floats into a render target of this width.
pub fn into_target(
    commands: &mut Commands,
    output: BufferRows,
    [columns, rows]: &[Range<u32>; 2],
    handle: BufferHandle,
    width: u32,
) {
    let lines = if columns.len() == width as usize { rows.len() } else { 1 };
    for line in (0..rows.len()).step_by(lines) {
        let first = (rows.start as usize + line) * width as usize + columns.start as usize;
        commands.copy_into_rows(output.skip(line * columns.len()), handle, first..first + lines * columns.len());
    }
}

/// Keeps the floats of the probed pixel, if it is in this band of a render target of this size.
pub fn tap(
    commands: &mut Commands,
    output: BufferRows,
    [columns, rows]: &[Range<u32>; 2],
    size: [u32; 2],
    canvas: &mut Canvas,
) -> Result<(), GpuError> {
    let pixel = commands.frame.probe_in(size).filter(|[x, y]| columns.contains(x) && rows.contains(y));
    let Some((name, [x, y])) = commands.probe_name().zip(pixel) else { return Ok(()) };
    let start = output.skip((y - rows.start) as usize * columns.len() + (x - columns.start) as usize).first_byte();
    commands.read_back(output.buffer, start..start + 16, |bytes| {
        canvas.taps.push((name, bytemuck::pod_read_unaligned(bytes)))
    })
}

/// Rasterizes the occluders, and writes the first level of the Hi-Z pyramid at `handle`.
pub fn hi_z(commands: &mut Commands, region: &Region, flag: DrawFlags, handle: BufferHandle) -> Result<(), GpuError> {
    const CELL: u32 = HI_Z_CELL as u32;
    for_bands(commands, region, flag, TARGET_NAMES, |commands, targets, _| {
        let cells = targets.pixels.each_ref().map(|span| span.start / CELL..span.end.div_ceil(CELL));
        let output = commands.buffer("output", 16 * (cells[0].len() * cells[1].len()) as u64);
        let depths = all_layers(targets.depths);
        let own = [wgpu::BindingResource::TextureView(&depths), output.as_entire_binding()];
        let bound = commands.bind(Kernel::HiZ, targets.pixels.each_ref().map(|span| int(span.len())), &own);
        commands.run(&bound, cells.each_ref().map(|span| span.len().div_ceil(BIN as usize)));
        into_target(commands, BufferRows::of(&output), &cells, handle, commands.frame.size[0].div_ceil(CELL));
        Ok(())
    })
}

/// Rasterizes each band's draws that have this flag, and hands `take` the targets and their ids. Targets are kept
/// by their names.
pub fn for_bands(
    commands: &mut Commands,
    region: &Region,
    flag: DrawFlags,
    [depths, ids]: [&'static str; 2],
    mut take: impl FnMut(&mut Commands, &RasterTargets, &wgpu::Texture) -> Result<(), GpuError>,
) -> Result<(), GpuError> {
    let [columns, rows] = &region.pixels;
    let samples = commands.features.samples;
    let height =
        (BAND_PIXELS.min(BAND_SAMPLES / samples) / columns.len() / HI_Z_CELL * HI_Z_CELL).min(rows.len()) as u32;
    let size = [columns.len() as u32, height, samples as u32];
    let depths = &commands.target(depths, size, commands.capacities.depth_format());
    let ids = &commands.target(ids, size, ID_FORMAT);
    for top in rows.clone().step_by(height as usize) {
        let origin = [columns.start, top];
        let pixels = [columns.clone(), top..rows.end.min(top + height)];
        let targets =
            RasterTargets { depths, ids: Some(ids), first_layer: 0, samples, origin, pixels, clear: true, flag };
        geometry::rasterize(commands, region, &targets);
        take(commands, &targets, ids)?;
    }
    Ok(())
}

pub fn copy_band_to_host<T: bytemuck::Pod + Send>(
    band: &[u8],
    picture: &mut [T],
    width: usize,
    [columns, rows]: &[Range<u32>; 2],
) {
    let targets = picture.par_chunks_mut(width).skip(rows.start as usize);
    targets.zip(band.par_chunks(columns.len() * size_of::<T>())).with_min_len(64).for_each(|(target, source)| {
        bytemuck::cast_slice_mut(&mut target[columns.start as usize..columns.end as usize]).copy_from_slice(source);
    });
}
