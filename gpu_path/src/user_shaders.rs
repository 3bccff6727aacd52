//! The passes that run users' WGSL: pipelines, and single traced calls.

use frame::{Canvas, PipelinePass, int};
use lanes::number::{Value, Word, read};
use shader::Outcome;
use shader::limits::TRACE_WORDS;
use shared_math::render_pass::RenderPass;

use crate::GpuError;
use crate::buffer_rows::BufferRows;
use crate::commands::Commands;
use crate::kernels::Kernel;
use crate::kernels::binning::BIN;
use crate::kernels::driver::CallResult;
use crate::kernels::pipeline::PipelineChunk;
use crate::picture::{BAND_PIXELS, into_target, tap};

/// The groups of the top level that one dispatch draws. That bounds a pixel's steps, which some drivers limit.
const CHUNK_GROUPS: usize = 16;

pub fn pipeline(commands: &mut Commands, pass: &PipelinePass, canvas: &mut Canvas) -> Result<(), GpuError> {
    let [width, height] = pass.size.map(|side| side as usize);
    let groups =
        read::<f32, RenderPass<f32>>(commands.frame.records.as_flattened(), pass.record).top_groups().get() as usize;
    let most_lines = BAND_PIXELS / pass.outputs.len().max(1) / width;
    for top in (0..height).step_by(most_lines) {
        let lines = most_lines.min(height - top);
        let output = commands.buffer("output", (16 * width * lines * pass.outputs.len()) as u64);
        for first in (0..groups.max(1)).step_by(CHUNK_GROUPS) {
            let groups = [first, CHUNK_GROUPS.min(groups - first)].map(int);
            let chunk = PipelineChunk { record: pass.record, top: int(top), lines: int(lines), groups };
            let bound = commands.bind(Kernel::Pipeline(pass.pipeline), chunk, &[output.as_entire_binding()]);
            commands.run(&bound, [width, lines].map(|side| side.div_ceil(BIN as usize)));
        }
        let pixels = [0..pass.size[0], top as u32..(top + lines) as u32];
        for (index, &handle) in pass.outputs.iter().enumerate() {
            into_target(commands, BufferRows::of(&output).skip(index * width * lines), &pixels, handle, pass.size[0]);
        }
        tap(commands, BufferRows::of(&output), &pixels, pass.size, canvas)?;
    }
    Ok(())
}

/// Runs the frame's call with this index.
pub fn call(commands: &mut Commands, index: usize, canvas: &mut Canvas) -> Result<(), GpuError> {
    let bytes = size_of::<Word>() * (TRACE_WORDS + 4 * CallResult::<f32>::ROWS as usize);
    let output = commands.buffer("output", bytes as u64);
    commands.dispatch(Kernel::Call(index), (), &[output.as_entire_binding()], 1);
    let mut log = Vec::new();
    commands.read_back(&output, 0..bytes, |words| log = bytemuck::pod_collect_to_vec(words))?;
    let CallResult { result, endless_loop, is_cut_short } = read::<f32, _>(&log.split_off(TRACE_WORDS)[..], int(0));
    let outcome =
        Outcome { result: result.get(), endless_loop: endless_loop.get(), is_cut_short: is_cut_short.get(), log };
    canvas.findings.outcomes.push(outcome);
    Ok(())
}
