//! Finding the exposure that suits a picture.

use lanes::color::luminance;
use lanes::vector::vec3;

/// Target luminances for the median and the 90th percentile of the lit pixels. The lower exposure wins.
const MIDDLE: f64 = 0.25;
const HIGHLIGHT: f64 = 2.0;

/// The exposure for these premultiplied pixels, in whole quarter stops so that it is easy to copy into a scene.
pub fn suitable_stops(linear: &[[f32; 4]]) -> f64 {
    let covered = linear.iter().filter(|pixel| pixel[3] > 0.0);
    let mut lit: Vec<_> = covered
        .map(|&[r, g, b, alpha]| f64::from(luminance(vec3(r, g, b)) / alpha))
        .filter(|&value| value > 0.0)
        .collect();
    if lit.is_empty() {
        return 0.0;
    }
    lit.sort_by(f64::total_cmp);
    let factor = (MIDDLE / lit[lit.len() / 2]).min(HIGHLIGHT / lit[lit.len() * 9 / 10]);
    ((libm::log2(factor) * 4.0).round() / 4.0).clamp(-64.0, 64.0)
}
