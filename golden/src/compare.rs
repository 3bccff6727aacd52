//! Judging two pictures by a tolerance. Alpha counts like a colour channel.

use rayon::prelude::*;

use crate::channel::{Channel, Pairing};
use crate::comparison::{Comparison, Incomparable, Tolerance};
use crate::drift::drift;
use crate::parity::{self, Outliers};
use crate::picture::{Pair, Picture};
use crate::structure::structure;

/// Compares two pictures. `left_out` is empty, or says for each pixel whether to ignore it.
pub fn compare(
    expected: &Picture,
    actual: &Picture,
    tolerance: Tolerance,
    left_out: &[bool],
) -> Result<Comparison, Incomparable> {
    let size = expected.size().map(|side| side as usize);
    Ok(match &Pair::of(expected, actual)? {
        Pair::Bytes([expected, actual]) => judge(&Pairing { expected, actual, size, left_out }, tolerance),
        Pair::Linear([expected, actual]) => judge(&Pairing { expected, actual, size, left_out }, tolerance),
    })
}

fn judge<T: Channel>(pixels: &Pairing<T>, tolerance: Tolerance) -> Comparison {
    let mut found = tally(pixels);
    if tolerance == Tolerance::Driver {
        found.drift = Some(0.0);
        found.structure = Some(0.0);
    }
    match tolerance {
        _ if found.differing == 0 => {}
        Tolerance::Exact => {
            let percent = 100.0 * found.differing as f64 / found.pixels as f64;
            let most = T::amount(found.max);
            let [noun, verb] = found.noun_and_verb();
            found.reasons.push(format!("{} {noun} ({percent:.2}%) {verb}, by up to {most}", found.differing));
        }
        Tolerance::Parity => parity::judge(pixels, Outliers::PARITY, &mut found),
        Tolerance::Marched => parity::judge(pixels, Outliers::MARCHED, &mut found),
        Tolerance::Driver => judge_driver(pixels, &mut found),
    }
    if found.max >= f32::MAX.into() {
        found.reasons.push("only one of them has a NaN or an infinity in some pixel".into());
    }
    Comparison { pass: found.reasons.is_empty(), ..found }
}

fn judge_driver<T: Channel>(pixels: &Pairing<T>, found: &mut Comparison) {
    let (drift, shifted @ [x, y]) = drift(pixels);
    if drift > 1.0 {
        found
            .reasons
            .push(format!("the patch around {x},{y} has shifted {drift:.1} times as far as a driver may move it"));
    }
    let (structure, unlike @ [x, y]) = structure(pixels);
    if structure > 1.0 {
        found.reasons.push(format!("the detail around {x},{y} differs {structure:.1} times as much as a driver's may"));
    }
    found.drift = Some(drift);
    found.structure = Some(structure);
    found.worst = Some(if drift >= structure { shifted } else { unlike });
}

fn tally<T: Channel>(pixels: &Pairing<T>) -> Comparison {
    let [width, height] = pixels.size;
    let merge = |first: Comparison, second: Comparison| {
        let differing = first.differing + second.differing;
        let over_one = first.over_one + second.over_one;
        Comparison { differing, over_one, ..if second.max > first.max { second } else { first } }
    };
    let of_row = |y: usize| {
        let row = y * width..(y + 1) * width;
        let mut sum = Comparison::default();
        if pixels.expected[row.clone()] == pixels.actual[row.clone()] {
            return sum;
        }
        for (x, gap) in row.enumerate().filter_map(|(x, index)| Some((x, pixels.gap(index)?))) {
            sum.differing += 1;
            sum.over_one += u64::from(gap.over_one);
            if f64::from(gap.most) > sum.max {
                sum.max = gap.most.into();
                sum.worst = Some([x as u32, y as u32]);
            }
        }
        sum
    };
    let left_out = pixels.left_out.iter().take(width * height).filter(|&&out| out).count();
    let sum = (0..height).into_par_iter().map(of_row).reduce(Comparison::default, merge);
    Comparison { pixels: (width * height - left_out) as u64, ..sum }
}
