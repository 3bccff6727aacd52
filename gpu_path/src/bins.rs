//! Sorting set-up triangles into bins of a few pixels.

use std::ops::Range;

use frame::{Region, int};
use shared_math::records::{DrawFlags, Rect};

use crate::commands::Commands;
use crate::kernels::binning::{BIN, Band, WorkSplit};
use crate::kernels::{Kernel, StatusWord};
use crate::scan::Scan;
use crate::triangles::CulledDraws;

/// The most large triangles that are binned in parallel.
const GROUPS: usize = 2048;

/// The bins over some pixels.
pub struct Bins {
    pub band: Band<f32>,
    /// Their columns and rows.
    pub grid: [usize; 2],
    scan: Scan,
}

/// Triangles that have been set up and binned.
pub struct BinnedTriangles {
    pub triangles: wgpu::Buffer,
    /// Where each bin starts in the list, and then where the last one ends.
    pub counts: wgpu::Buffer,
    pub list: wgpu::Buffer,
}

impl BinnedTriangles {
    /// Placeholder buffers to bind when there are no triangles.
    pub fn unused(commands: &mut Commands) -> Self {
        let [triangles, counts, list] = ["triangles", "counts", "list"].map(|name| commands.buffer(name, 0));
        Self { triangles, counts, list }
    }

    pub fn bindings(&self) -> [wgpu::BindingResource<'_>; 3] {
        [&self.triangles, &self.counts, &self.list].map(wgpu::Buffer::as_entire_binding)
    }
}

impl Bins {
    pub fn over(commands: &Commands, region: &Region, [columns, rows]: &[Range<u32>; 2]) -> Self {
        let grid = [columns, rows].map(|span| span.len().div_ceil(BIN as usize));
        let scan = Scan::of(grid[0] * grid[1] + 1);
        let [left, top, right, bottom] =
            [columns.start, rows.start, columns.end - 1, rows.end - 1].map(|at| int(at as usize));
        let band = Band {
            pixels: Rect { left, top, right, bottom },
            view: region.view,
            bin_columns: int(grid[0]),
            capacity: int(commands.capacities.of(StatusWord::BinEntries)),
            total_word: int(scan.total_word),
        };
        Self { band, grid, scan }
    }

    /// Sets triangles up and bins them.
    pub fn fill(
        &self,
        commands: &mut Commands,
        region: &Region,
        flag: DrawFlags,
        status_word: StatusWord,
    ) -> BinnedTriangles {
        let culled = CulledDraws::new(commands, region, flag);
        let triangles = culled.set_up(commands, 0..culled.most, status_word);
        let status = commands.status.clone();
        let records = commands.capacities.of(status_word);
        let counts = commands.buffer("counts", 4 * (self.scan.total_word as u64 + 2));
        let large = commands.buffer("large", 4 * records as u64);
        let list = commands.buffer("list", 4 * self.band.capacity.get() as u64);
        let own = [&triangles.records, &triangles.indirect, &counts, &large, &list, &status]
            .map(wgpu::Buffer::as_entire_binding);
        // A software driver pays for each invocation, even one that finds nothing to do.
        let [lanes, groups] = match commands.gpu.description.hardware {
            true => [256, records.min(GROUPS)],
            false => [64, records.div_ceil(64).min(GROUPS)],
        };
        let run = |commands: &mut Commands, kernel| {
            for (takes_large, grid) in [(false, [records, 1]), (true, [lanes, groups])] {
                let sharing = WorkSplit { takes_large: takes_large.into(), lanes: int(lanes), groups: int(groups) };
                commands.dispatch_grid(kernel, (self.band, sharing), &own, grid);
            }
        };
        commands.encoder.clear_buffer(&counts, 0, Some(4 * (self.scan.total_word as u64 + 2)));
        run(commands, Kernel::CountBins);
        self.scan.run(commands, &counts);
        run(commands, Kernel::FillBins);
        BinnedTriangles { triangles: triangles.records.clone(), counts: counts.clone(), list: list.clone() }
    }
}
