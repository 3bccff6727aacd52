//! Wang et al. 2004, "Image Quality Assessment: From Error Visibility to Structural Similarity".

use lanes::color::luminance;
use lanes::number::Packet;
use lanes::prelude::*;

use super::tiles::{self, Filter, Metric, Plane, across, down, fill_across, fill_down, fill_whole, load};
use crate::picture::Pair;

/// The window is 11x11.
pub const RADIUS: usize = 5;
const MEAN_FLOOR: f32 = 0.01 * 0.01;
const VARIANCE_FLOOR: f32 = 0.03 * 0.03;

struct Ssim {
    window: Filter<{ RADIUS + 1 }>,
    bytes: [f32; 256],
}

/// Each pixel's 1 - SSIM.
pub fn dissimilarities(pair: &Pair, width: usize) -> Vec<f32> {
    tiles::run(&Ssim { window: Filter::gaussian(1.5), bytes: each(|byte| byte as f32 / 255.0) }, pair, width)
}

impl Metric for Ssim {
    const PLANES: usize = 8;

    fn bytes(&self) -> &[f32; 256] {
        &self.bytes
    }

    /// In terms of the pictures' difference, so that where they agree it is exactly 0.
    #[kernel]
    fn run<F: Packet>(&self, pictures: &[[Plane; 3]], planes: &mut [Plane], errors: &mut Plane) {
        let (moments, blurred) = planes.split_at_mut(4);
        fill_whole(moments, |at| {
            let [a, b]: [F; 2] = each(|index| {
                let [red, green, blue] = &pictures[index];
                luminance(vec3(load(red, at), load(green, at), load(blue, at)))
            });
            [a, b, a.squared() + b.squared(), (a - b).squared()]
        });
        fill_across::<F, 4>(blurred, |at| each(|index| across(&self.window, &moments[index], at)));
        fill_down(std::slice::from_mut(errors), |at| {
            let [a, b, squares, gaps]: [F; 4] = each(|index| down(&self.window, &blurred[index], at));
            let mean_squares = a.squared() + b.squared();
            let mean_gap = (a - b).squared();
            let brightness = (mean_gap / (mean_squares + MEAN_FLOOR)).complement();
            let structure =
                ((gaps - mean_gap) / ((squares - mean_squares).at_least(0.0) + VARIANCE_FLOOR)).complement();
            [(brightness * structure).within(-1.0, 1.0).complement()]
        });
    }
}
