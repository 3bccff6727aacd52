//! How far apart two pixels are, in bytes and in floats.
//!
//! Differences are counted in steps. A step is one level of 255, or for floats 1% of (value + 0.01), which is about
//! what a level is to a mid-tone.

use lanes::color::srgb_encode;

const FLOAT_SHARE_OF_VALUE: f32 = 0.01;
const FLOAT_FLOOR: f32 = 0.01;

/// The pixels of two pictures of one size. They are indexed row by row, and one that is left out counts as equal.
pub(crate) struct Pairing<'a, T> {
    pub expected: &'a [[T; 4]],
    pub actual: &'a [[T; 4]],
    pub size: [usize; 2],
    pub left_out: &'a [bool],
}

impl<T: Channel> Pairing<'_, T> {
    pub fn counts(&self, index: usize) -> bool {
        self.left_out.get(index) != Some(&true)
    }

    pub fn gap(&self, index: usize) -> Option<Gap> {
        T::gap(self.expected[index], self.actual[index]).filter(|_| self.counts(index))
    }

    pub fn steps(&self, index: usize) -> [f32; 4] {
        if self.expected[index] == self.actual[index] || !self.counts(index) {
            return [0.0; 4];
        }
        std::array::from_fn(|channel| T::steps(self.expected[index][channel], self.actual[index][channel]))
    }
}

/// How far one pixel is off.
#[derive(Clone, Copy)]
pub(crate) struct Gap {
    /// In the channel's own unit; `f32::MAX` if only one side is a finite number.
    pub most: f32,
    /// Whether that is more than a step.
    pub over_one: bool,
}

pub(crate) trait Channel: Copy + PartialEq + Sync {
    const IS_FLOAT: bool;
    /// A step, in words.
    const STEP: &str;

    /// `None` for equal pixels.
    fn gap(expected: [Self; 4], actual: [Self; 4]) -> Option<Gap>;
    /// The signed difference in steps; NaN if it has none.
    fn steps(expected: Self, actual: Self) -> f32;
    /// As a display shows it, with 255 for white. Always finite.
    fn levels(pixel: [Self; 4]) -> [f32; 4];

    /// A [`Gap::most`], in words.
    fn amount(most: f64) -> String {
        format!("{}{}", most as f32, if Self::IS_FLOAT { "" } else { " of 255" })
    }
}

impl Channel for u8 {
    const IS_FLOAT: bool = false;
    const STEP: &str = "one level";

    fn gap(expected: [u8; 4], actual: [u8; 4]) -> Option<Gap> {
        let most =
            (expected != actual).then(|| (0..4).map(|channel| expected[channel].abs_diff(actual[channel])).max())??;
        Some(Gap { most: most.into(), over_one: most > 1 })
    }

    fn steps(expected: u8, actual: u8) -> f32 {
        f32::from(actual) - f32::from(expected)
    }

    fn levels(pixel: [u8; 4]) -> [f32; 4] {
        pixel.map(f32::from)
    }
}

impl Channel for f32 {
    const IS_FLOAT: bool = true;
    const STEP: &str = "1%";

    fn gap(expected: [f32; 4], actual: [f32; 4]) -> Option<Gap> {
        let unequal = expected.into_iter().zip(actual).filter(|(a, b)| a != b && !(a.is_nan() && b.is_nan()));
        let gap = |(a, b): (f32, f32)| {
            // `min` turns a NaN into the greatest difference.
            let most = (a - b).abs().min(f32::MAX);
            Gap { most, over_one: most == f32::MAX || most > step_at(a) }
        };
        unequal.map(gap).reduce(|a, b| Gap { most: a.most.max(b.most), over_one: a.over_one || b.over_one })
    }

    fn steps(expected: f32, actual: f32) -> f32 {
        (actual - expected) / step_at(expected)
    }

    fn levels(pixel: [f32; 4]) -> [f32; 4] {
        // Sums of the squares of these stay finite. A NaN on one side alone fails by a rule of its own.
        let [red, green, blue, alpha] = pixel.map(|value| if value.is_nan() { 0.0 } else { value.clamp(-1e15, 1e15) });
        // Normals, motion vectors and wide colours are signed.
        let [red, green, blue] = [red, green, blue].map(|light| srgb_encode(light.abs()).copysign(light));
        [red, green, blue, alpha].map(|value| value * 255.0)
    }
}

fn step_at(value: f32) -> f32 {
    FLOAT_SHARE_OF_VALUE * (value.abs() + FLOAT_FLOOR)
}
