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

/// The table, one row for each entry, and then one for the [mean](mean_specular) of each roughness.
pub fn words() -> Vec<Word> {
    let mut words =
        Vec::from_iter(include_bytes!("dfg_table.bin").as_chunks().0.iter().copied().map(Word::from_le_bytes));
    let means =
        Vec::from_iter(words.chunks(4 * TABLE_SIDE as usize).map(|line| [mean(line, 0), mean(line, 1), 0.0, 0.0]));
    words.extend(means.as_flattened().iter().map(|mean| mean.to_bits().cast_signed()));
    words
}

/// The cosine is the square of a column's place, so its weight is 4 place³. Simpson's rule is all but exact for that.
fn mean(line: &[Word], channel: usize) -> f32 {
    let entry = |column: usize| f64::from(f32::from_bits(line[4 * column + channel].cast_unsigned()));
    let cell = |column: usize| {
        let at = |step: f64| {
            let place = (column as f64 + step) / f64::from(CELLS);
            (entry(column) * (1.0 - step) + entry(column + 1) * step) * 4.0 * place * place * place
        };
        (at(0.0) + 4.0 * at(0.5) + at(1.0)) / (6.0 * f64::from(CELLS))
    };
    (0..CELLS as usize).map(cell).sum::<f64>() as f32
}

/// The cosine-weighted mean of [`Albedos::specular`] over all directions.
#[kernel]
pub fn mean_specular<F: Real>(table: Buffer<'_, F>, roughness: F) -> Vec2<F> {
    let at = roughness.saturate() * CELLS;
    let below = at.floor().at_most(CELLS - 1.0);
    let [low, high]: [Vec2<F>; 2] =
        each(|step| read(table, below.to_int_unclamped() + (TABLE_SIDE * TABLE_SIDE + step as i32)));
    low.mix(high, at - below)
}

/// Reads the table.
#[kernel]
pub fn look_up<F: Real>(table: Buffer<'_, F>, cosine: F, roughness: F) -> Albedos<F> {
    let at = vec2(cosine.saturate().sqrt(), roughness.saturate()) * F::from(CELLS);
    let [column, line]: [Int<F>; 2] = each(|axis| at.to_array()[axis].to_index(F::from(CELLS - 1.0)));
    let corner = vec2(column.to_real(), line.to_real());
    let row = line * TABLE_SIDE;
    let entry = bilinear(table, [column, column + 1], [row, row + TABLE_SIDE], at - corner);
    Albedos { specular: vec2(entry.x, entry.y), sheen: entry.z }
}
