//! Prefix sums.

use frame::int;

use crate::commands::{Commands, groups_for};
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
        commands.make_room(2 * self.levels.len());
        let bind = |(kernel, level): (_, &ScanLevel<f32>)| {
            let runs = (level.length.get() as usize).div_ceil(RUN);
            (commands.bind(kernel, *level, &[counts.as_entire_binding()]), groups_for(runs))
        };
        let dispatches = Vec::from_iter(up.chain(down).map(bind));
        commands.run_all(dispatches.iter().map(|(bound, groups)| (bound, *groups)));
    }
}
