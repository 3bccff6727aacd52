//! Making OpenEXR's DWA compression decode to the same bits everywhere.
//!
//! The `exr` crate tabulates DWA's transfer curve with the platform's `powf`, and rounds each entry to a half float.
//! That rounding hides an error of one unit in the last place for all entries but two. Neither wrong result is the
//! value of any other entry, so each can be put right afterwards.

use exr::compression::Compression;
use exr::prelude::{FlatSamples, Text, f16};

/// The bits of each half float that a platform may give, and of the one that is right.
const CORRECTIONS: [[u16; 2]; 2] = [[0x099D, 0x099C], [0x2E4A, 0x2E4B]];
const SIGN: u16 = 0x8000;

/// Corrects a channel's samples, if they went through the curve.
pub fn correct(compression: Compression, channel: &Text, samples: &mut FlatSamples) {
    const LOSSY: [&str; 11] = ["r", "g", "b", "y", "ry", "by", "red", "grn", "green", "blu", "blue"];
    let name = channel.to_string().to_lowercase();
    let is_dwa = matches!(compression, Compression::DWAA(_) | Compression::DWAB(_));
    if !is_dwa || !name.rsplit('.').next().is_some_and(|suffix| LOSSY.contains(&suffix)) {
        return;
    }
    for [wrong, right] in CORRECTIONS.into_iter().flat_map(|pair| [pair, pair.map(|bits| bits | SIGN)]) {
        let [wrong, right] = [wrong, right].map(f16::from_bits);
        match samples {
            FlatSamples::F16(values) => replace(values, wrong, right),
            FlatSamples::F32(values) => replace(values, wrong.into(), right.into()),
            FlatSamples::U32(_) => {}
        }
    }
}

fn replace<T: Copy + PartialEq>(values: &mut [T], wrong: T, right: T) {
    values.iter_mut().filter(|value| **value == wrong).for_each(|value| *value = right);
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    /// An entry of the table, from a `powf` that is off by so many units in the last place.
    fn entry(stored: u16, error: i32) -> u16 {
        let value = f16::from_bits(stored).to_f32();
        let [base, exponent] = if value <= 1.0 { [value, 2.2] } else { [9.025_013, value - 1.0] };
        let linear = (libm::pow(base.into(), exponent.into()) as f32).clamp(1e-30, 1e30);
        f16::from_f32(f32::from_bits(linear.to_bits().wrapping_add_signed(error))).to_bits()
    }

    #[test]
    fn the_corrections_are_all_that_a_platform_can_get_wrong() {
        let finite = 0..f16::INFINITY.to_bits();
        let results = finite.clone().flat_map(|stored| [-1, 1].map(|error| [entry(stored, error), entry(stored, 0)]));
        assert_eq!(Vec::from_iter(results.filter(|[found, right]| found != right)), CORRECTIONS);
        let table = BTreeSet::from_iter(finite.map(|stored| entry(stored, 0)));
        assert!(CORRECTIONS.iter().all(|[wrong, _]| !table.contains(wrong)));
    }
}
