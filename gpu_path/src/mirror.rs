//! A buffer that is sent only the rows that differ from what it has.

use std::ops::Range;

use lanes::number::Row;
use rayon::prelude::*;

use crate::device::Gpu;

/// Rows that one thread compares. If they have more than `MOST_RUNS` changed ranges, those are uploaded as one.
const SHARE: usize = 1 << 14;
const MOST_RUNS: usize = 32;

#[derive(Default)]
pub struct MirroredBuffer {
    buffer: Option<wgpu::Buffer>,
    /// A host copy of what has been uploaded.
    sent: Vec<Row>,
}

impl MirroredBuffer {
    /// Returns the buffer, and how many bytes were sent.
    pub fn update(&mut self, gpu: &Gpu, rows: &[Row], least: u64, usage: wgpu::BufferUsages) -> (wgpu::Buffer, usize) {
        let bytes = size_of_val(rows) as u64;
        let usage = usage | wgpu::BufferUsages::COPY_DST;
        if self.buffer.take_if(|buffer| buffer.size() < bytes || buffer.usage() != usage).is_some() {
            self.sent.clear();
        }
        let buffer = self.buffer.get_or_insert_with(|| {
            let size =
                least.max(if least == 0 { (bytes + bytes / 4).min(gpu.largest_binding()).max(256) & !15 } else { 0 });
            gpu.buffer(None, size, usage)
        });
        // A new buffer is zeroed, and so is whatever of this one has not been written.
        self.sent.resize(self.sent.len().max(rows.len()), [0; 4]);
        let shares = self.sent.par_chunks_mut(SHARE).zip(rows.par_chunks(SHARE));
        let runs: Vec<_> = shares.map(|(sent, rows)| take_changes(sent, rows)).collect();
        let mut total = 0;
        for (first, runs) in (0..).step_by(SHARE).zip(runs) {
            for run in runs {
                let bytes: &[u8] = bytemuck::cast_slice(&rows[first..][run.clone()]);
                gpu.queue.write_buffer(buffer, (size_of::<Row>() * (first + run.start)) as u64, bytes);
                total += bytes.len();
            }
        }
        (buffer.clone(), total)
    }
}

fn take_changes(sent: &mut [Row], rows: &[Row]) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    if sent[..rows.len()] == *rows {
        return runs;
    }
    for index in (0..rows.len()).filter(|&index| sent[index] != rows[index]) {
        match runs.last_mut() {
            // Merge ranges that are fewer than four rows apart.
            Some(run) if index < run.end + 4 => run.end = index + 1,
            _ => runs.push(index..index + 1),
        }
    }
    sent[..rows.len()].copy_from_slice(rows);
    if runs.len() > MOST_RUNS {
        runs[0].end = runs[runs.len() - 1].end;
        runs.truncate(1);
    }
    runs
}
