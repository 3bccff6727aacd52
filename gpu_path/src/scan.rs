//! Prefix sums.

use frame::int;

use crate::commands::Commands;
use crate::kernels::Kernel;
use crate::kernels::scan::{RUN, ScanLevel};

/// The layout of a buffer for the prefix sums of some values.
pub struct Scan {
    levels: Vec<ScanLevel<f32>>,
    /// Where the total ends up.
    pub total_word: usize,
}

impl Scan {
    pub fn of(mut length: usize) -> Self {
        let mut levels = Vec::new();
        let mut first = 0;
        loop {
            levels.push(ScanLevel { first: int(first), length: int(length), is_top: (length <= RUN).into() });
            first += length;
            length = length.div_ceil(RUN);
            if length == 1 {
                return Self { levels, total_word: first };
            }
        }
    }

    pub fn buffer(&self, commands: &mut Commands, name: &'static str) -> wgpu::Buffer {
        commands.buffer(name, 4 * (self.total_word as u64 + 1))
    }

    /// Replaces the values with their exclusive prefix sum.
    pub fn run(&self, commands: &mut Commands, counts: &wgpu::Buffer) {
        let up = self.levels.iter().map(|level| (Kernel::UpSweep, level));
        let down = self.levels.iter().rev().map(|level| (Kernel::DownSweep, level));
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
