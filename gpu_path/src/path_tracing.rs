//! The path tracer's pass: a band of the picture at a time, in dispatches that are short enough for any watchdog.

use std::ops::Range;
use std::time::{Duration, Instant};

use frame::{Canvas, Outputs, int};
use lanes::prelude::*;
use shared_math::path_tracing::Path;

use crate::GpuError;
use crate::buffer_rows::BufferRows;
use crate::commands::Commands;
use crate::kernels::binning::BIN;
use crate::kernels::path_tracing::{IS_BUSY, IS_CUT_SHORT, TraceRound};
use crate::kernels::{Kernel, StatusWord};
use crate::picture::into_target;

/// A band's paths take about 100 MB, which WebGPU's default limit for a binding has room for.
const BAND_PIXELS: usize = 1 << 20;
/// The steps of a dispatch are doubled while it takes less than this, and halved once it takes twice as long.
const BRIEF: Duration = Duration::from_millis(25);
/// Mesa 22 ends a shader's loops after 65,535 rounds, and a step may take some thousands.
const MOST_SOFTWARE_STEPS: usize = 4;
const MOST_STEPS: usize = 256;

pub fn trace(
    commands: &mut Commands,
    sums: BufferHandle,
    wanted: Outputs,
    canvas: &mut Canvas,
) -> Result<(), GpuError> {
    let [width, height] = commands.frame.size;
    let lines = (BAND_PIXELS / width as usize).max(1);
    canvas.record("encode", commands.resumed.elapsed());
    let start = Instant::now();
    for top in (0..height).step_by(lines) {
        let pixels = [0..width, top..height.min(top + lines as u32)];
        let output = trace_band(commands, &pixels)?;
        into_target(commands, BufferRows::of(&output).skip(1), &pixels, sums, width);
        if wanted.sums {
            let bytes = 16..16 * (1 + pixels[0].len() * pixels[1].len());
            commands
                .read_back(&output, bytes, |sums| canvas.sums.extend(bytemuck::pod_collect_to_vec::<_, i32>(sums)))?;
        }
    }
    canvas.record("execute", start.elapsed());
    Ok(())
}

/// Returns a buffer with a row of flags, and then the sums.
fn trace_band(commands: &mut Commands, [columns, rows]: &[Range<u32>; 2]) -> Result<wgpu::Buffer, GpuError> {
    let count = columns.len() * rows.len();
    let paths = commands.buffer("paths", (4 * Path::<f32>::WORDS * count) as u64);
    let output = commands.buffer("output", 16 * (1 + count) as u64);
    let most_steps = if commands.gpu.description.hardware { MOST_STEPS } else { MOST_SOFTWARE_STEPS };
    let [width, top, lines] = [columns.len(), rows.start as usize, rows.len()].map(int);
    let mut round = TraceRound { width, top, lines, steps: int(1), is_first: true.into() };
    loop {
        commands.encoder.clear_buffer(&output, 0, Some(16));
        let bound = commands.bind(Kernel::Trace, round, &[paths.as_entire_binding(), output.as_entire_binding()]);
        commands.run(&bound, [columns.len(), rows.len()].map(|side| side.div_ceil(BIN as usize)));
        let start = Instant::now();
        let mut flags = [0; 4];
        commands.read_back(&output, 0..16, |row| flags = bytemuck::pod_read_unaligned::<[i32; 4]>(row))?;
        commands.needed[StatusWord::CutShort as usize] |= flags[IS_CUT_SHORT as usize];
        let has_failed =
            [StatusWord::CutShort, StatusWord::ShaderStopped].map(|word| commands.needed[word as usize]) != [0; 2];
        if flags[IS_BUSY as usize] == 0 || has_failed {
            return Ok(output);
        }
        let steps = round.steps.get() as usize;
        let steps = match start.elapsed() {
            time if time < BRIEF => 2 * steps,
            time if time > 2 * BRIEF => steps / 2,
            _ => steps,
        };
        round = TraceRound { steps: int(steps.clamp(1, most_steps)), is_first: false.into(), ..round };
    }
}
