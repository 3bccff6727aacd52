//! Prefix sums, which compact in order where an atomic counter would shuffle.
//!
//! One buffer holds the values, then the sum of each run of them, then the sum of each run of those, up to one total. The sums are
//! written on the way up. On the way down, each level is replaced with its prefix sums, starting from those of the level above.

use std::ops::Range;

use frame::int;

use crate::commands::Commands;
use crate::kernels::Kernel;

/// How many values a workgroup sums, as `entries/scan.wgsl` has it.
const RUN: usize = 2048;

/// The layout of a buffer for the prefix sums of some values.
pub struct Scan {
    levels: Vec<Range<usize>>,
    /// Where the total ends up.
    pub total_word: usize,
}

impl Scan {
    pub fn of(length: usize) -> Self {
        let above =
            |level: &Range<usize>| (level.len() > RUN).then(|| level.end..level.end + level.len().div_ceil(RUN));
        let levels = Vec::from_iter(std::iter::successors(Some(0..length), above));
        Self { total_word: levels[levels.len() - 1].end, levels }
    }

    pub fn buffer(&self, commands: &mut Commands, name: &'static str) -> wgpu::Buffer {
        commands.buffer(name, 4 * (self.total_word as u64 + 1))
    }

    /// Replaces the values with their exclusive prefix sum.
    pub fn run(&self, commands: &mut Commands, counts: &wgpu::Buffer) {
        let (top, below) = self.levels.split_last().expect("there is a level of values");
        let up = below.iter().map(|level| (level, true, false));
        let down = below.iter().rev().map(|level| (level, false, true));
        commands.make_room(2 * below.len() + 1);
        let bind = |(level, gives_sum, gives_prefixes): (&Range<usize>, bool, bool)| {
            let params = [level.start, level.end, gives_sum.into(), gives_prefixes.into()].map(int);
            (commands.bind(Kernel::Scan, params, &[counts.as_entire_binding()]), [level.len().div_ceil(RUN), 1])
        };
        let dispatches = Vec::from_iter(up.chain([(top, true, true)]).chain(down).map(bind));
        commands.run_all(dispatches.iter().map(|(bound, groups)| (bound, *groups)));
    }
}
