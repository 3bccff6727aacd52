//! Finding the bins of blended triangles that are too long to search, and building their pixels' heaps.

use frame::int;
use lanes::number::{Row, Word, to_rows};

use crate::bins::{BinnedTriangles, Bins};
use crate::capacities::{BINDING_BYTES, LONGEST_SEARCH};
use crate::commands::Commands;
use crate::kernels::Kernel;
use crate::kernels::binning::BIN;
use crate::kernels::heaps::{DeepBin, HeapPass, SLOTS_AT_A_TIME, heap_words, most_triangles};
use crate::{GpuError, check_limit};

const HEAP_WORDS: usize = BINDING_BYTES / 4;

/// A run of the deep bins whose heaps fit in one buffer together.
#[derive(Clone, Copy, Default)]
pub struct Batch {
    pub first_bin: usize,
    pub bins: usize,
    /// The triangles of its longest bin.
    pub longest: usize,
    words: usize,
}

/// A band's deep bins.
pub struct DeepBins {
    pub batches: Vec<Batch>,
    /// The bins' triangles, with the table of deep bins in place of the counts, and the heaps in place of the list.
    pub buffers: BinnedTriangles,
}

impl DeepBins {
    /// Finds the deep bins, if any. It submits and waits for all work so far, to read back the bins' lengths.
    pub fn find(commands: &mut Commands, bins: &Bins, binned: &BinnedTriangles) -> Result<Option<Self>, GpuError> {
        let mut starts: Vec<Word> = Vec::new();
        let bytes = 4 * (bins.grid[0] * bins.grid[1] + 1);
        commands.read_back(&binned.counts, 0..bytes, |counts| starts = bytemuck::pod_collect_to_vec(counts))?;
        // A frame whose list has overflowed is about to be drawn again.
        if starts.iter().any(|start| !(0..=bins.band.capacity.get()).contains(start)) {
            return Ok(None);
        }
        let plan = Plan::of(&starts, bins.grid[0])?;
        let Some(words) = plan.batches.iter().map(|batch| batch.words).max() else { return Ok(None) };
        let table = commands.buffer("deep bins", size_of_val(&plan.table[..]) as u64);
        commands.gpu.queue.write_buffer(&table, 0, bytemuck::cast_slice(&plan.table));
        let heaps = commands.buffer("heaps", 4 * words as u64);
        let buffers = BinnedTriangles { triangles: binned.triangles.clone(), counts: table, list: heaps };
        Ok(Some(Self { batches: plan.batches, buffers }))
    }

    /// Fills the heaps with the layers of one batch. `depths` are the opaque ones.
    pub fn build_heaps(
        &self,
        commands: &mut Commands,
        batch: Batch,
        bins: &Bins,
        list: &wgpu::Buffer,
        depths: &wgpu::TextureView,
    ) {
        let [triangles, table, heaps] = self.buffers.bindings();
        let own = [wgpu::BindingResource::TextureView(depths), triangles, list.as_entire_binding(), table, heaps];
        for first_slot in (0..batch.longest).step_by(SLOTS_AT_A_TIME).rev() {
            let pass = HeapPass { band: bins.band, first_bin: int(batch.first_bin), first_slot: int(first_slot) };
            let bound = commands.bind(Kernel::BuildHeaps, pass, &own);
            commands.run(&bound, [batch.bins, 1]);
        }
    }
}

#[derive(Default)]
struct Plan {
    /// [`DeepBin`] records.
    table: Vec<Row>,
    batches: Vec<Batch>,
}

impl Plan {
    /// Batches the deep bins. `starts` has each bin's offset in the list, and then the end of the last.
    fn of(starts: &[Word], columns: usize) -> Result<Self, GpuError> {
        let mut plan = Self::default();
        let mut batch = Batch::default();
        for (index, span) in starts.windows(2).enumerate() {
            let count = usize::try_from(span[1] - span[0]).unwrap_or_default();
            if count <= LONGEST_SEARCH {
                continue;
            }
            check_limit(count as u64, most_triangles(HEAP_WORDS) as u64, "blended triangles over 8x8 pixels")?;
            if batch.words + heap_words(count) > HEAP_WORDS {
                plan.batches.push(batch);
                batch = Batch { first_bin: batch.first_bin + batch.bins, ..Batch::default() };
            }
            let corner = [index % columns, index / columns].map(|at| int(at) * BIN);
            to_rows(
                DeepBin { corner, first: span[0].into(), count: int(count), heaps: int(batch.words) },
                &mut plan.table,
            );
            batch.bins += 1;
            batch.longest = batch.longest.max(count);
            batch.words += heap_words(count);
        }
        plan.batches.extend((batch.bins > 0).then_some(batch));
        Ok(plan)
    }
}
