//! The passes that run a kernel over every pixel of a render target, in bands that fit in a binding.

use std::ops::Range;

use frame::{Canvas, Filter, Outputs, int};
use shared_math::records::RecordRow;

use crate::GpuError;
use crate::buffer_rows::BufferRows;
use crate::commands::Commands;
use crate::kernels::binning::BIN;
use crate::kernels::filters::RowRange;
use crate::kernels::{Kernel, TRACED};
use crate::picture::{BAND_PIXELS, into_target, read_band, tap};
use crate::textures::all_layers;

pub fn filter(commands: &mut Commands, filter: &Filter, canvas: &mut Canvas) -> Result<(), GpuError> {
    let world = (filter.kind == TRACED).then(|| commands.tlas()).flatten();
    let shadow_maps = all_layers(&commands.shadow_maps);
    let kernel = if world.is_some() { Kernel::RayQueries } else { Kernel::Filter(filter.kind) };
    let input = world.as_ref().map_or(wgpu::BindingResource::TextureView(&shadow_maps), wgpu::Tlas::as_binding);
    canvas.hardware_rays |= world.is_some();
    for pixels in bands(filter.size) {
        let output = run(commands, kernel, Some(&input), filter.record, &pixels, true);
        into_target(commands, BufferRows::of(&output), &pixels, filter.output, filter.size[0]);
        tap(commands, BufferRows::of(&output), &pixels, filter.size, canvas)?;
    }
    Ok(())
}

pub fn present(
    commands: &mut Commands,
    record: RecordRow,
    wanted: Outputs,
    canvas: &mut Canvas,
) -> Result<(), GpuError> {
    bands(commands.frame.size).try_for_each(|pixels| {
        let output = run(commands, Kernel::Present, None, record, &pixels, wanted.linear);
        read_band(commands, BufferRows::of(&output), &pixels, wanted, canvas)
    })
}

fn bands([width, height]: [u32; 2]) -> impl Iterator<Item = [Range<u32>; 2]> {
    let lines = BAND_PIXELS / width as usize;
    (0..height).step_by(lines).map(move |top| [0..width, top..height.min(top + lines as u32)])
}

fn run(
    commands: &mut Commands,
    kernel: Kernel,
    input: Option<&wgpu::BindingResource>,
    record: RecordRow,
    pixels: &[Range<u32>; 2],
    floats: bool,
) -> wgpu::Buffer {
    let [width, count] = pixels.each_ref().map(Range::len);
    // A pixel takes 4 bytes, and 16 more for its floats.
    let output = commands.buffer("output", (width * count * if floats { 20 } else { 4 }) as u64);
    let top = int(pixels[1].start as usize);
    let lines = RowRange { record, width: int(width), top, count: int(count), wants_floats: floats.into() };
    let own = Vec::from_iter(input.cloned().into_iter().chain([output.as_entire_binding()]));
    let bound = commands.bind(kernel, lines, &own);
    commands.run(&bound, [width, count].map(|side| side.div_ceil(BIN as usize)));
    output
}
