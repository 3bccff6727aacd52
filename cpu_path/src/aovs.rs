//! The pass that gives each pixel its AOVs.

use frame::{AovPass, Aovs, Canvas, Region};
use lanes::number::{Packet, Task, Word};
use lanes::prelude::*;
use rayon::prelude::*;
use shared_math::records::DrawFlags;
use shared_math::shading::aov::{Aov, AovDepths, aov_at};

use crate::Context;
use crate::binning::Bins;
use crate::tile::{BLOCK, BLOCK_PIXELS, BLOCKS, Bands, Block, TILE, Tile, packet_offsets};
use crate::visibility::Attachments;
use crate::workspace::Workspace;

pub fn draw(context: Context, pass: &AovPass, bins: &mut [Bins; 2], canvas: &mut Canvas) {
    for region in pass.due_regions() {
        bins[0].reuse_or_fill(context, region, DrawFlags::OPAQUE);
        bins[1].reuse_or_fill(context, region, DrawFlags::BLENDED);
        let depths = context.bindings.records.get::<f32, _>(pass.depths);
        let tiles = Tiles { context, region, bins, depths };
        match pass.pixel {
            Some(pixel) => canvas.picked = tiles.pick(pixel.map(|at| at as usize)),
            None => tiles.fill(&mut canvas.aovs),
        }
    }
}

struct Tiles<'a, 'b> {
    context: Context<'a, 'b>,
    region: &'a Region,
    bins: &'a [Bins; 2],
    depths: AovDepths<f32>,
}

impl Tiles<'_, '_> {
    fn fill(&self, Aovs { depths, normals, ids, .. }: &mut Aovs) {
        let width = self.context.frame.size[0] as usize;
        let depths = Bands::new(depths, width);
        let normals = Bands::new(normals, width);
        let ids = Bands::new(ids, width);
        (0..Tile::grid(&self.region.pixels).iter().product()).into_par_iter().with_max_len(4).for_each(|index| {
            frame::checkpoint();
            let tile = Tile::new(&self.region.pixels, index);
            if self.depths.overlay.columns.get() == 0 && self.bins.iter().all(|bins| bins.is_empty_at(tile)) {
                // Reading the ids takes a fraction of the time that writing all three would.
                let background = self.depths.projection.background;
                if background == 0.0 && ids.all_rows(tile, |row| row.iter().fold(0, |any, id| any | id) == 0) {
                    return;
                }
                depths.write(tile, |_, _| [background; BLOCK]);
                normals.write(tile, |_, _| [[0.0; 3]; BLOCK]);
                return ids.write(tile, |_, _| [0; BLOCK]);
            }
            let workspace = &mut *self.context.workspaces.for_this_thread();
            let blocks = self.draw(tile, workspace);
            depths.write(tile, |block, row| blocks[block][0].row(row).map(to_real));
            ids.write(tile, |block, row| blocks[block][1].row(row).map(Word::cast_unsigned));
            normals.write(tile, |block, row| {
                let axes: [[Word; BLOCK]; 3] = each(|axis| blocks[block][2 + axis].row(row));
                each(|column| each(|axis| to_real(axes[axis][column])))
            });
        });
    }

    fn pick(&self, pixel: [usize; 2]) -> (f32, u32, [f32; 3]) {
        let [column, row] = [0, 1].map(|axis| (pixel[axis] - self.region.pixels[axis].start as usize) / TILE);
        let tile = Tile { index: row * Tile::grid(&self.region.pixels)[0] + column, origin: pixel, size: [1; 2] };
        let workspace = &mut *self.context.workspaces.for_this_thread();
        let [depth, id, normal @ ..] = self.draw(tile, workspace)[0].map(|block| block.0[0]);
        (to_real(depth), id.cast_unsigned(), normal.map(to_real))
    }

    fn draw<'w>(&self, tile: Tile, workspace: &'w mut Workspace) -> &'w [[Block; 5]] {
        workspace.rasterize(self.context, self.region, self.bins, tile, Attachments::Ids);
        workspace.aovs.resize(BLOCKS * BLOCKS, Default::default());
        self.context.simd.run(Resolve { context: self.context, depths: self.depths, tile, workspace });
        &workspace.aovs
    }
}

#[inline(always)]
fn to_real(word: Word) -> f32 {
    f32::from_bits(word.cast_unsigned())
}

/// Turns a tile's visibility buffer into the workspace's `aovs`.
struct Resolve<'a, 'b> {
    context: Context<'a, 'b>,
    depths: AovDepths<f32>,
    tile: Tile,
    workspace: &'a mut Workspace,
}

impl Task for Resolve<'_, '_> {
    type Output = ();

    #[kernel]
    fn run<F: Packet>(self) {
        let Workspace { visibility, aovs, .. } = self.workspace;
        let samples = self.context.bindings.features.samples;
        for block in self.tile.block_rows().flatten() {
            let [left, top] = self.tile.block_origin(block);
            for first in (0..BLOCK_PIXELS).step_by(F::LANES) {
                let [across, down] = packet_offsets::<F>(first);
                let triangle_of = |sample: usize| visibility.ids[block * samples + sample].ints::<F>(first);
                let Aov { depth, id, normal } = aov_at(
                    &self.context.bindings.materials,
                    self.depths,
                    samples,
                    triangle_of,
                    [across + left, down + top],
                );
                let words = [depth.bits(), id, normal.x.bits(), normal.y.bits(), normal.z.bits()];
                for (target, &word) in aovs[block].iter_mut().zip(&words) {
                    target.set(first, word);
                }
            }
        }
    }
}
