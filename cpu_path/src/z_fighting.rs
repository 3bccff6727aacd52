//! Finding where two surfaces are so close that rounding decides which is in front.
//!
//! Intersecting surfaces are that close along a line, which is not z-fighting. So pixels are tested in 2x2 quads, by
//! their first samples, and a quad fights only if all four do.

use lanes::number::Host;
use lanes::prelude::*;
use shared_math::bindings::Bindings;
use shared_math::geometry::raster::{SUBPIXELS, Triangle, depth_at, edges_from, inside, sample_offsets};
use shared_math::records::{DrawFlags, NO_TRIANGLE};

use crate::layers::Layers;
use crate::tile::{BLOCK, BLOCKS, Block, Tile};
use crate::visibility::Visibility;

/// The relative error of a depth.
const ROUNDING: f32 = 1.0 / (1 << 20) as f32;

/// The pixels of each quad of a block, row by row.
const QUADS: [[usize; 4]; 4] = [[0, 1, 4, 5], [2, 3, 6, 7], [8, 9, 12, 13], [10, 11, 14, 15]];

/// How far apart two triangles of one plane can end up. `slope` is the depth's change per subpixel. Snapping moves the
/// corners of each by up to half a subpixel along each axis, which on a slanted plane far outweighs the rounding.
fn margin(depth: f32, slope: Vec2<f32>) -> f32 {
    depth * ROUNDING + slope.x.abs() + slope.y.abs()
}

/// A surface under one sample.
struct Surface {
    depth: f32,
    margin: f32,
}

#[derive(Default)]
pub struct ZFighting {
    /// For each block, whether each of its quads fights.
    blocks: Vec<[bool; QUADS.len()]>,
    /// Scratch space for the surfaces under one sample.
    surfaces: Vec<Surface>,
}

impl ZFighting {
    /// Finds z-fighting in a tile that was rasterized with `Attachments::IdsAndRunnersUp`.
    pub fn find(&mut self, bindings: &Bindings<Host>, visibility: &Visibility, layers: &Layers, tile: Tile) {
        let samples = bindings.features.samples;
        let may_fight =
            |layer: &Triangle<f32>| bindings.geometry.draw::<f32>(layer.id).flags.has(DrawFlags::MAY_Z_FIGHT).get();
        self.blocks.resize(BLOCKS * BLOCKS, Default::default());
        let [dx, dy] = sample_offsets(samples)[0];
        for block in tile.block_rows().flatten() {
            let first = block * samples;
            let [left, top] = tile.block_origin(block);
            self.blocks[block] = QUADS.map(|quad| {
                opaque_fight(&visibility.depths[first], &visibility.runners_up[first], quad)
                    || (!layers.is_empty()
                        && quad.into_iter().all(|pixel| {
                            let x = (left + (pixel % BLOCK) as i32) * SUBPIXELS + dx;
                            let y = (top + (pixel / BLOCK) as i32) * SUBPIXELS + dy;
                            let nearest = visibility.depths[first].reals(pixel);
                            let is_opaque = visibility.ids[first].0[pixel] != NO_TRIANGLE;
                            self.layers_fight(
                                layers.over(block).filter(may_fight),
                                [x, y],
                                is_opaque.then_some(nearest),
                            )
                        }))
            });
        }
    }

    /// Whether each pixel fights, in one row of a block.
    pub fn row(&self, block: usize, row: usize) -> [bool; BLOCK] {
        std::array::from_fn(|column| self.blocks[block][row / 2 * 2 + column / 2])
    }

    /// Whether a blended triangle fights with another at a subpixel, or with the opaque surface at this depth.
    fn layers_fight(&mut self, layers: impl Iterator<Item = Triangle<f32>>, at: [i32; 2], opaque: Option<f32>) -> bool {
        let [x, y] = at.map(Int::from);
        let covering = layers.filter(|layer| inside(edges_from(layer.corners(), x, y).map(|edge| edge.value)).get());
        let surfaces = covering.map(|layer| {
            let depth = depth_at(layer.plane, x, y);
            Surface { depth, margin: margin(depth, layer.plane.slope) }
        });
        self.surfaces.clear();
        self.surfaces.extend(surfaces.filter(|surface| surface.depth + surface.margin >= opaque.unwrap_or(0.0)));
        // The opaque surface's slope is not kept, so the blended one's decides.
        self.surfaces.extend(opaque.map(|depth| Surface { depth, margin: f32::INFINITY }));
        self.surfaces.sort_unstable_by(|a, b| a.depth.total_cmp(&b.depth));
        self.surfaces.windows(2).any(|pair| pair[1].depth - pair[0].depth <= pair[0].margin.at_most(pair[1].margin))
    }
}

/// Whether the two nearest opaque surfaces fight all over a quad.
fn opaque_fight(nearest: &Block, runners_up: &Block, quad: [usize; 4]) -> bool {
    let [a, b, c, d] = quad.map(|pixel| nearest.reals::<f32>(pixel));
    // The smaller of two differences is less likely to span a silhouette.
    let per_pixel = vec2((b - a).abs().at_most((d - c).abs()), (c - a).abs().at_most((d - b).abs()));
    let margin = margin(a, per_pixel * (1.0 / SUBPIXELS as f32));
    quad.into_iter().all(|pixel| nearest.reals::<f32>(pixel) - runners_up.reals::<f32>(pixel) <= margin)
}
