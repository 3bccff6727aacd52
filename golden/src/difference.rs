//! A picture of where two pictures differ.

use crate::channel::{Channel, Gap};
use crate::picture::{Pair, Picture, Pixels};

/// Shows equal pixels as dim grey, those one level off as blue, and the rest from red to yellow as they get worse.
/// `None` if the pictures cannot be compared.
pub fn difference_picture(expected: &Picture, actual: &Picture) -> Option<Picture> {
    let pixels = match Pair::of(expected, actual).ok()? {
        Pair::Bytes([expected, actual]) => paint(expected, actual, 1.0 / 255.0),
        Pair::Linear([expected, actual]) => paint(&expected, &actual, 1.0),
    };
    Some(Picture::new(expected.size(), Pixels::Bytes(pixels)))
}

/// What the colours of a difference picture of bytes mean.
pub fn difference_legend() -> Vec<(&'static str, [u8; 4])> {
    let gaps = [("equal", 0), ("off by 1", 1), ("2", 2), ("16", 16), ("64 or more of 255", 64)];
    let colors = paint(&gaps.map(|_| [160; 4]), &gaps.map(|(_, gap)| [160 + gap; 4]), 1.0 / 255.0);
    gaps.iter().map(|(label, _)| *label).zip(colors).collect()
}

fn paint<T: Channel + Into<f32>>(expected: &[[T; 4]], actual: &[[T; 4]], scale: f32) -> Vec<[u8; 4]> {
    let color = |(&expected, &actual): (&[T; 4], &[T; 4])| match T::gap(expected, actual) {
        None => {
            let grey = ((expected[1].into() * scale).min(1.0) * 64.0) as u8;
            [grey, grey, grey, 255]
        }
        Some(Gap { over_one: false, .. }) => [40, 130, 255, 255],
        Some(Gap { most, .. }) => [255, ((most * scale * 4.0).sqrt() * 255.0) as u8, 0, 255],
    };
    expected.iter().zip(actual).map(color).collect()
}
