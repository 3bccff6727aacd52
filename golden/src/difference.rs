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
