//! Allowing a stated amount of visible change, over the pixels that a model covers.

use crate::compare::compare;
use crate::comparison::{Allowance, Comparison, Incomparable, Spending, Tolerance};
use crate::metrics::flip_errors;
use crate::picture::{Picture, Pixels};

/// A patch is 2x2 cells of so many pixels on a side.
const CELL: usize = 8;
/// A patch counts as having at least so many covered pixels, so that a few at an edge do not decide.
const SMALLEST_PATCH: f64 = 64.0;

/// Like [`compare`], for an allowance. A pixel is covered where either picture differs from `background`. Without that,
/// the background is what is transparent, or else the colour that all four corners have.
pub fn compare_within(
    expected: &Picture,
    actual: &Picture,
    allowed: Allowance,
    background: Option<&Picture>,
    left_out: &[bool],
) -> Result<Comparison, Incomparable> {
    let mut found = compare(expected, actual, Tolerance::Exact, left_out)?;
    let mut spending = Spending { allowed, ..Spending::default() };
    if found.differing > 0 {
        let Some((old, new)) = expected.rgba8().zip(actual.rgba8()) else {
            found.reasons.push("a budget holds only for 8-bit pictures".into());
            return Ok(found);
        };
        let is_left_out = |index: usize| left_out.get(index) == Some(&true);
        let new = Vec::from_iter((0..old.len()).map(|index| if is_left_out(index) { old[index] } else { new[index] }));
        let width = expected.size()[0] as usize;
        let plain = plain_background(old, width);
        let behind = |index: usize| background.and_then(Picture::rgba8).map(|pixels| pixels[index]).or(plain);
        let covers =
            |(index, pixel): (usize, &[u8; 4])| !is_left_out(index) && pixel[3] > 0 && Some(*pixel) != behind(index);
        let masks = [old, &new].map(|pixels| Vec::from_iter(pixels.iter().enumerate().map(covers)));
        let [old, new] = [old, &new]
            .map(|pixels| Picture::new(expected.size(), Pixels::Bytes(pixels.iter().map(over_grey).collect())));
        spending.measured = measure(&flip_errors(&old, &new)?, &masks, width);
    }
    let exceeded = spending.parts().into_iter().filter(|(_, measure, limit)| measure > limit);
    found.reasons = exceeded
        .map(|(name, measure, limit)| format!("the {name} is {measure:.4}, past its budget of {limit}"))
        .collect();
    Ok(Comparison { pass: found.reasons.is_empty(), budget: Some(spending), ..found })
}

fn plain_background(pixels: &[[u8; 4]], width: usize) -> Option<[u8; 4]> {
    let corners = [width - 1, pixels.len() - width, pixels.len() - 1];
    Some(pixels[0]).filter(|first| corners.iter().all(|&corner| pixels[corner] == *first))
}

/// FLIP does not see alpha.
fn over_grey(&[red, green, blue, alpha]: &[u8; 4]) -> [u8; 4] {
    let alpha = u32::from(alpha);
    let [red, green, blue] =
        [red, green, blue].map(|level| ((u32::from(level) * alpha + 128 * (255 - alpha) + 127) / 255) as u8);
    [red, green, blue, u8::MAX]
}

fn measure(errors: &[f32], masks: &[Vec<bool>; 2], width: usize) -> Allowance {
    // Each cell's sum of errors and its covered pixels. A spare row and column end the last patches.
    let columns = width.div_ceil(CELL) + 1;
    let mut cells = vec![[0.0; 2]; columns * ((errors.len() / width).div_ceil(CELL) + 1)];
    for index in (0..errors.len()).filter(|&index| masks[0][index] || masks[1][index]) {
        let [sum, count] = &mut cells[index / width / CELL * columns + index % width / CELL];
        *sum += f64::from(errors[index]);
        *count += 1.0;
    }
    let add = |total: [f64; 2], cell: &[f64; 2]| [total[0] + cell[0], total[1] + cell[1]];
    let [sum, count] = cells.iter().fold([0.0; 2], add);
    let patches = (0..cells.len() - columns - 1).map(|first| {
        let [sum, count] = [0, 1, columns, columns + 1].iter().map(|step| &cells[first + step]).fold([0.0; 2], add);
        sum / count.max(SMALLEST_PATCH)
    });
    Allowance { mean: sum / count.max(1.0), patch: patches.fold(0.0, f64::max), outline: moved_outline(masks, width) }
}

/// The share of both outlines' pixels that have none of the other outline's beside them.
fn moved_outline(masks: &[Vec<bool>; 2], width: usize) -> f64 {
    let height = masks[0].len() / width;
    let around = |index: usize| {
        let [columns, rows] =
            [(index % width, width), (index / width, height)].map(|(at, side)| at.saturating_sub(1)..side.min(at + 2));
        rows.flat_map(move |row| columns.clone().map(move |column| row * width + column))
    };
    let outlines = masks.each_ref().map(|mask| {
        Vec::from_iter((0..mask.len()).map(|index| mask[index] && around(index).any(|beside| !mask[beside])))
    });
    let pixels = || {
        (0..2)
            .flat_map(|own| (0..width * height).map(move |index| (own, index)))
            .filter(|&(own, index)| outlines[own][index])
    };
    let moved = pixels().filter(|&(own, index)| !around(index).any(|beside| outlines[1 - own][beside])).count();
    moved as f64 / pixels().count().max(1) as f64
}
