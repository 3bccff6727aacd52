//! Running a screen-space or traced effect, a tile at a time.
//!
//! Effects read all around their pixel, so those of a tile share far more of the cache than those of a line do.

use frame::Filter;
use lanes::number::{Bundle, MAX_LANES, Packet, Task, Word};
use lanes::prelude::*;
use rayon::prelude::*;
use shared_math::effects::ScreenEffect;
use shared_math::noise::DITHER_LEVELS;

use crate::Context;
use crate::tile::{BLOCK_PIXELS, BLOCKS, Bands, TILE, Tile, index_in_tile, place_in_tile};

/// How many packets an effect works on at once. That changes no bit, but four take minutes longer to compile, and enlarge the
/// `.wasm`.
const PACKETS: usize = if cfg!(any(debug_assertions, target_family = "wasm")) { 2 } else { 4 };

pub fn draw(context: Context, effect: ScreenEffect, filter: &Filter, output: &mut [[f32; 4]]) {
    let pixels = &filter.size.map(|side| 0..side);
    let bands = Bands::new(output, filter.size[0] as usize);
    (0..Tile::grid(pixels).iter().product()).into_par_iter().with_max_len(1).for_each(|index| {
        let tile = Tile::new(pixels, index);
        let floats = &mut context.workspaces.for_this_thread().floats;
        floats.resize(BLOCKS * BLOCKS, Default::default());
        context.simd.run(EffectTile { context, effect, filter, tile, floats });
        bands.write(tile, |block, row| floats[block].as_chunks().0[row]);
    });
}

struct EffectTile<'a, 'b> {
    context: Context<'a, 'b>,
    effect: ScreenEffect,
    filter: &'a Filter,
    tile: Tile,
    floats: &'a mut [[[f32; 4]; BLOCK_PIXELS]],
}

impl Task for EffectTile<'_, '_> {
    type Output = ();

    #[kernel]
    fn run<F: Packet>(self) {
        let [right, bottom] = self.tile.size.map(|side| side as Word - 1);
        let [left, top] = self.tile.origin.map(|start| start as Word);
        // The rays of neighbouring pixels go all over the hemisphere.
        let is_scattered = matches!(self.effect, ScreenEffect::Ssgi | ScreenEffect::EnvironmentShadows);
        for first in (0..TILE * TILE).step_by(PACKETS * F::LANES) {
            let turns = Bundle::<F, PACKETS>::lane_indices() + first as Word;
            let [x, y] = if is_scattered { by_noise(turns) } else { place_in_tile(turns) };
            if !Bundle::any(x.less_eq(right) & y.less_eq(bottom)) {
                continue;
            }
            frame::checkpoint();
            let results = self.results([x.at_most(right) + left, y.at_most(bottom) + top]);
            for (result, indices) in results.into_iter().zip(Bundle::split(index_in_tile([x, y]))) {
                let mut rows = [[0.0; 4]; MAX_LANES];
                F::store_rows(result.to_array(), &mut rows);
                for (&index, row) in F::to_array(indices)[..F::LANES].iter().zip(rows) {
                    self.floats.as_flattened_mut()[index as usize] = row;
                }
            }
        }
    }
}

impl EffectTile<'_, '_> {
    #[kernel]
    fn results<F: Packet>(&self, [x, y]: [Int<Bundle<F, PACKETS>>; 2]) -> [Vec4<F>; PACKETS] {
        let bindings = self.context.bindings;
        if !self.effect.is_traced() {
            let all = self.effect.run_on_screen(&bindings.records, self.filter.record, [x, y]);
            return each(|packet| all.packet(packet));
        }
        each(|packet| {
            let pixel = [Bundle::split(x)[packet], Bundle::split(y)[packet]];
            self.effect.run::<F>(&bindings.lighting, &bindings.materials, self.filter.record, pixel)
        })
    }
}

/// The column and row of a tile's pixels, in an order that keeps together those with the same noise. Their rays are all but
/// parallel, so they take the same branches.
#[kernel]
fn by_noise<F: Real>(turn: Int<F>) -> [Int<F>; 2] {
    const { assert!(DITHER_LEVELS == 8 * 8 && TILE == 8 * 8) };
    [(turn & 7) << 3 | turn >> 6 & 7, (turn >> 3 & 7) << 3 | turn >> 9]
}
