//! Running the [conformance test](lanes::conformance) of exact arithmetic on a device.

use lanes::conformance::{Operands, Operation, Tally};
use lanes::number::Word;
use lanes::prelude::*;
use lanes::wgsl::{self, Binding, Sym};
use rayon::prelude::*;
use wgpu::BufferUsages as Usage;

use crate::GpuError;
use crate::binding::{BindingKind, BindingSlot, PARAMS_BYTES, bind_group};
use crate::commands::ITEMS_PER_GROUP;
use crate::device::Gpu;
use crate::program::{Pipeline, Program, compile, declarations};

type F = Sym;

const SLOTS: [BindingSlot; 3] =
    [("params", BindingKind::Params), ("operands", BindingKind::Words), ("results", BindingKind::Target)];
/// The results of one dispatch. They fit in one row of workgroups.
const BATCH_WORDS: usize = 1 << 21;
/// The pairs that a thread makes or judges at a time.
const SHARE: usize = 1 << 14;

/// Writes each operation's results in turn, `batch` of them.
#[kernel(named)]
fn run_item(operations: &[Operation], batch: &usize, index: Int<F>) {
    let operands =
        [0, 1].map(|which| <F as lanes::number::Backend>::word(Binding::named("operands"), index * 2 + which));
    for (place, operation) in operations.iter().enumerate() {
        write(
            Binding::named("results"),
            Mask::from(true),
            index + (place * batch) as i32,
            operation.apply::<F>(operands),
        );
    }
}

/// Tries each operation on all the operands, and holds the results against the CPU's.
pub fn check(gpu: &Gpu, operations: &[Operation], operands: Operands) -> Result<Vec<Tally>, GpuError> {
    let batch = (BATCH_WORDS / operations.len()).next_multiple_of(SHARE);
    let evaluator = Evaluator::new(gpu, operations, batch);
    let mut tallies = Vec::from_iter(operations.iter().map(|&operation| Tally::of(operation, &[], &[])));
    let mut pairs = vec![[0; 2]; batch];
    for first in (0..operands.count()).step_by(batch) {
        pairs.truncate((operands.count() - first).min(batch as u64) as usize);
        pairs
            .par_chunks_mut(SHARE)
            .enumerate()
            .for_each(|(share, pairs)| operands.fill(first + (share * SHARE) as u64, pairs));
        let results = evaluator.run(&pairs)?;
        tallies.par_iter_mut().zip(results.par_chunks(batch)).for_each(|(tally, results)| {
            let shares = pairs.par_chunks(SHARE).zip(results.par_chunks(SHARE));
            let judged: Vec<_> = shares.map(|(pairs, results)| Tally::of(tally.operation, pairs, results)).collect();
            *tally = judged.into_iter().fold(*tally, Tally::and);
        });
    }
    Ok(tallies)
}

struct Evaluator<'a> {
    gpu: &'a Gpu,
    program: Program,
    group: wgpu::BindGroup,
    operands: wgpu::Buffer,
    results: wgpu::Buffer,
    staging: wgpu::Buffer,
}

impl<'a> Evaluator<'a> {
    fn new(gpu: &'a Gpu, operations: &[Operation], batch: usize) -> Self {
        let kernels = wgsl::record(gpu.exact_arithmetic(), || run_item(operations, &batch, Int::from(0)));
        let source = [&declarations(&SLOTS), &kernels, include_str!("entries/items.wgsl")].concat();
        let program = compile(gpu, None, &SLOTS, &source);
        let buffer = |size: usize, usage| gpu.buffer(None, size as u64, usage);
        let result_bytes = size_of::<Word>() * batch * operations.len();
        let params = buffer(PARAMS_BYTES as usize, Usage::UNIFORM);
        let operands = buffer(size_of::<[Word; 2]>() * batch, Usage::STORAGE | Usage::COPY_DST);
        let results = buffer(result_bytes, Usage::STORAGE | Usage::COPY_SRC);
        let staging = buffer(result_bytes, Usage::MAP_READ | Usage::COPY_DST);
        let resources = [&params, &operands, &results].map(wgpu::Buffer::as_entire_binding);
        let group = bind_group(&gpu.device, &program.layout, resources);
        Self { gpu, program, group, operands, results, staging }
    }

    fn run(&self, pairs: &[[Word; 2]]) -> Result<Vec<Word>, GpuError> {
        let Pipeline::Compute(pipeline) = &self.program.pipeline else { unreachable!("it has no raster kernel") };
        self.gpu.queue.write_buffer(&self.operands, 0, bytemuck::cast_slice(pairs));
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &self.group, &[0]);
        pass.dispatch_workgroups(pairs.len().div_ceil(ITEMS_PER_GROUP) as u32, 1, 1);
        drop(pass);
        encoder.copy_buffer_to_buffer(&self.results, 0, &self.staging, 0, None);
        self.gpu.queue.submit([encoder.finish()]);
        self.gpu.read(&self.staging, bytemuck::pod_collect_to_vec)
    }
}
