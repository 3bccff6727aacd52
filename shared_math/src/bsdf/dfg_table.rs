//! The DFG table: each lobe's directional albedo, by view angle and roughness.
//!
//! Entries lie on the corners of its cells, and each takes one four-word row. Columns are evenly spaced in √(n·v),
//! which crowds them towards the horizon, where albedos change fastest.
//!
//! Nearly every frame reads it, so it is precomputed: `examples/integrate_dfg_table.rs` writes it.

use crate::bilinear::bilinear;
use lanes::number::Word;
use lanes::prelude::*;

/// Entries along each side of the table.
pub const TABLE_SIDE: i32 = 32;
pub(super) const CELLS: f32 = (TABLE_SIDE - 1) as f32;

/// The entry of the table for a direction.
#[derive(Clone, Copy)]
pub struct Albedos<F: Real> {
    /// After one bounce, the GGX lobe has reflected `f0 * x + y`.
    pub specular: Vec2<F>,
    /// What a white sheen reflects. Near the horizon the model gives more than 1.
    pub sheen: F,
}

/// The table, one row for each entry.
pub fn words() -> Vec<Word> {
    include_bytes!("dfg_table.bin").as_chunks().0.iter().copied().map(Word::from_le_bytes).collect()
}

/// Reads the table.
#[kernel]
pub fn look_up<F: Real>(table: Buffer<'_, F>, cosine: F, roughness: F) -> Albedos<F> {
    let at = vec2(cosine.saturate().sqrt(), roughness.saturate()) * F::from(CELLS);
    let corner = at.map(|axis| axis.floor().at_most(CELLS - 1.0));
    let column = corner.x.to_int();
    let row = corner.y.to_int() * TABLE_SIDE;
    let entry = bilinear(table, [column, column + 1], [row, row + TABLE_SIDE], at - corner);
    Albedos { specular: vec2(entry.x, entry.y), sheen: entry.z }
}
