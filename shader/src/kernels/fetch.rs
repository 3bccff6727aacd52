//! The operations that read memory. Each gives four words, and clamps whatever it is asked for to the data that is there.

use lanes::prelude::*;

use super::texture::{Level, Sampling};
use crate::binding::{Resources, Texture};

/// The most operands that a fetch has.
pub const FETCH_OPERANDS: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fetch {
    /// A row of the block, which must be in range. The operands are its index, and the lanes that need it.
    Row,
    /// One texel. The operands are its level, layer, column and row.
    Texel(Texture),
    /// One level, filtered. The operands are the level, the layer, u, v and a depth to compare.
    Sample(Texture, Sampling),
}

impl Fetch {
    /// `block` is the row at which the block starts.
    #[kernel]
    pub fn run<F: Real>(
        self,
        resources: &Resources<'_, F::Memory>,
        block: Int<Uniform<F>>,
        operands: [Int<F>; FETCH_OPERANDS],
    ) -> [Int<F>; 4] {
        match self {
            Self::Row => F::row(resources.records, Int::splat(block) + operands[0]),
            Self::Texel(texture) => load_texel(resources, &texture, block, operands),
            Self::Sample(texture, sampling) => sample_texture(resources, &texture, &sampling, block, operands),
        }
    }
}

#[kernel(stage)]
fn load_texel<F: Real>(
    resources: &Resources<'_, F::Memory>,
    texture: &Texture,
    block: Int<Uniform<F>>,
    operands: [Int<F>; FETCH_OPERANDS],
) -> [Int<F>; 4] {
    let [level, layer, x, y, _] = operands;
    Level::open(resources, *texture, block, level).load(x, y, layer)
}

#[kernel(stage)]
fn sample_texture<F: Real>(
    resources: &Resources<'_, F::Memory>,
    texture: &Texture,
    sampling: &Sampling,
    block: Int<Uniform<F>>,
    operands: [Int<F>; FETCH_OPERANDS],
) -> [Int<F>; 4] {
    let [level, layer, u, v, reference] = operands;
    let uv = vec2(u.as_real_bits(), v.as_real_bits());
    Level::open(resources, *texture, block, level).sample(*sampling, uv, layer, reference.as_real_bits())
}
