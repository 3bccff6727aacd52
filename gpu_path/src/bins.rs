//! Sorting set-up triangles into bins of a few pixels.

use std::ops::Range;

use scene::frame::Region;
use shared_math::records::Rect;

use crate::commands::Commands;
use crate::geometry::{self, Scan, int};
use crate::kernels::binning::{BIN, Band};
use crate::kernels::{Kernel, status};

/// A real GPU starts this many invocations in a fraction of the time that one takes over a huge triangle.
const HARDWARE_INVOCATIONS: usize = 1 << 24;

/// The bins over some pixels.
pub struct Bins {
    pub band: Band<f32>,
    /// Their columns and rows.
    pub grid: [usize; 2],
    scan: Scan,
}

impl Bins {
    pub fn over(commands: &Commands, region: &Region, [columns, rows]: &[Range<u32>; 2]) -> Self {
        let grid = [columns, rows].map(|span| span.len().div_ceil(BIN as usize));
        let scan = Scan::of(grid[0] * grid[1] + 1);
        let [left, top, right, bottom] =
            [columns.start, rows.start, columns.end - 1, rows.end - 1].map(|at| int(at as usize));
        let band = Band {
            pixels: Rect { left, top, right, bottom },
            view: region.view.into(),
            bin_columns: int(grid[0]),
            capacity: int(commands.capacities.of(status::BIN_ENTRIES)),
            total_word: int(scan.total_word),
        };
        Self { band, grid, scan }
    }

    /// Sets triangles up and bins them. Returns their records, where each bin ends, and the list that bins are parts of.
    pub fn fill(
        &self,
        commands: &mut Commands,
        region: &Region,
        ids: Range<i32>,
        status_word: i32,
    ) -> [wgpu::Buffer; 3] {
        let triangles = geometry::set_up(commands, region, ids, status_word);
        let (counts, list) = (self.scan.buffer(commands), commands.buffer("list", 4 * self.band.capacity.get() as u64));
        let (status, records) = (commands.status.clone(), commands.capacities.of(status_word));
        let shares = if commands.gpu.description.hardware { (HARDWARE_INVOCATIONS / records).clamp(1, 256) } else { 1 };
        let params = (self.band, int(shares));
        let own =
            [&triangles.records, &triangles.indirect, &counts, &list, &status].map(wgpu::Buffer::as_entire_binding);
        commands.encoder.clear_buffer(&counts, 0, Some(4 * self.scan.total_word as u64));
        commands.dispatch_grid(Kernel::CountBins, params, &own[..3], [records, shares]);
        self.scan.run(commands, &counts);
        commands.dispatch_grid(Kernel::FillBins, params, &own, [records, shares]);
        [triangles.records.clone(), counts.clone(), list.clone()]
    }
}
