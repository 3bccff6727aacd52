//! Culling draws, and setting up the triangles that are left.

use std::ops::Range;

use frame::{Region, int};
use shared_math::records::DrawFlags;

use crate::capacities::TRIANGLE_BYTES;
use crate::commands::Commands;
use crate::kernels::setup::{Chunk, DrawSelection};
use crate::kernels::{Kernel, StatusWord};
use crate::scan::Scan;

/// Triangle records in draw order, and the arguments of the draw that covers them.
pub struct Triangles {
    pub records: wgpu::Buffer,
    pub indirect: wgpu::Buffer,
}

/// The draws of one pass, once they have been culled.
pub struct CulledDraws {
    selection: DrawSelection<f32>,
    /// The exclusive prefix sum of the draws' triangle counts, after culling.
    offsets: wgpu::Buffer,
    /// How many triangles there is room for. The host never learns the true number before the frame ends.
    pub most: usize,
}

impl CulledDraws {
    /// Takes the draws that have this flag.
    pub fn new(commands: &mut Commands, region: &Region, flag: DrawFlags) -> Self {
        let draws = commands.frame.draw_count;
        let most = commands.capacities.unculled(commands.frame, flag);
        let selection = DrawSelection { view: region.view, flag: flag.into(), draws: int(draws) };
        let scan = Scan::of(draws + 1);
        let offsets = scan.buffer(commands, "offsets");
        commands.dispatch(Kernel::CullDraws, selection, &[offsets.as_entire_binding()], draws + 1);
        scan.run(commands, &offsets);
        Self { selection, offsets, most }
    }

    /// Sets some of the triangles up. `status_word` says which capacity the records count against.
    pub fn set_up(&self, commands: &mut Commands, triangles: Range<usize>, status_word: StatusWord) -> Triangles {
        let capacity = commands.capacities.of(status_word);
        let count = triangles.len();
        let selection = self.selection;
        let first = int(triangles.start);
        let scan = Scan::of(count + 1);
        let chunk =
            Chunk { selection, first, count: int(count), capacity: int(capacity), status_word: status_word.into() };
        let counts = scan.buffer(commands, "counts");
        let status = commands.status.clone();
        let records = commands.buffer("triangles", (capacity * TRIANGLE_BYTES) as u64);
        let indirect = commands.buffer("indirect", 32);
        let own = [&self.offsets, &counts, &records, &indirect, &status].map(wgpu::Buffer::as_entire_binding);
        commands.dispatch(Kernel::CountTriangles, chunk, &own[..2], count + 1);
        scan.run(commands, &counts);
        commands.dispatch(Kernel::EmitTriangles, chunk, &own, count.max(1));
        Triangles { records, indirect }
    }
}
