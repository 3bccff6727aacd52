//! Metering, and noticing a picture that is burnt out.

use scene::settings::Exposure;
use shared_math::color::luminance;
use shared_math::vector::vec3;

use crate::{Picture, Pixels, Renderer, Scene};

/// Where the median and the highlights of the lit pixels are brought to, whichever is darker.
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

/// What to say about a picture that mostly clips.
pub fn clipping_advice(renderer: &mut Renderer, scene: &Scene, picture: &Picture) -> Option<String> {
    let (image, Pixels::Bytes(pixels)) = (&scene.settings.image, picture.pixels()) else { return None };
    let Exposure::Stops(stops) = image.exposure else { return None };
    let suitable = (image.view.is_none() && mostly_clips(pixels)).then(|| renderer.meter(scene))?;
    (suitable < stops - 1.0).then(|| {
        format!("most of the picture clips; an exposure of {suitable} would suit it (`--exposure {suitable}`)")
    })
}

/// Whether most of the pixels that show anything have a channel at its maximum.
fn mostly_clips(pixels: &[[u8; 4]]) -> bool {
    let brightest =
        pixels.iter().step_by(7).filter(|pixel| pixel[3] > 0).map(|pixel| pixel[0].max(pixel[1]).max(pixel[2]));
    let (shown, clipped) = brightest
        .fold((0, 0), |(shown, clipped), level| (shown + usize::from(level > 0), clipped + usize::from(level == 255)));
    2 * clipped > shown
}
