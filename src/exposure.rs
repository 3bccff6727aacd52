//! Noticing a picture that is burnt out.

use frame::{Adjustments, Canvas, Outputs};
use lanes::color::pq_decode;
use renderer::metering::suitable_stops;
use scene::settings::Exposure;
use shared_math::tonemap::Display;

use crate::alteration::Alteration;
use crate::{Error, Picture, Pixels, Renderer, Scene};

/// A sun from above reaches at least this much of what a fitted camera sees, and highlights cover far less.
const BURNT_SHARE: f64 = 0.25;

/// What to say about a picture that mostly clips.
pub fn clipping_advice(renderer: &mut Renderer, scene: &Scene, picture: &Picture) -> Option<String> {
    let image = &scene.settings.image;
    let Pixels::Bytes(pixels) = picture.pixels() else { return None };
    let stops = match image.exposure {
        Exposure::Unset => 0.0,
        Exposure::Stops(stops) => stops,
        Exposure::Auto => return None,
    };
    if image.view.is_some() || !scene.passes.is_empty() || !mostly_clips(pixels) {
        return None;
    }
    // The picture has been drawn, so advice that there is no memory for is only left out.
    let suitable = renderer.meter(scene).ok()?;
    (suitable < stops - 1.0).then(|| {
        format!("most of the picture clips; an exposure of {suitable} would suit it (`--exposure {suitable}`)")
    })
}

/// The exposure that a golden of a scene must fix: that of `"auto"`, which would hide any change of brightness, or
/// with none given, one that keeps its surfaces from burning out.
pub fn for_golden(cpu: &mut Renderer, scene: &Scene) -> Result<Option<f64>, Error> {
    let image = &scene.settings.image;
    if image.exposure == Exposure::Auto {
        return cpu.meter(scene).map(Some);
    }
    if image.exposure != Exposure::Unset || image.view.is_some() || !scene.shows_its_picture() {
        return Ok(None);
    }
    let surfaces = Alteration::SkyHidden.applied_to(scene, None);
    let draft = Adjustments { draft: true, linear: true, ..Adjustments::default() };
    cpu.draw(surfaces.as_ref().unwrap_or(scene), Outputs::default(), draft)?;
    let Canvas { bytes, linear, .. } = &cpu.canvas;
    let white = if image.display == Display::Sdr { 1.0 } else { pq_decode(1.0) };
    let is_burnt =
        |(bytes, light): &(&i32, &[f32; 4])| (0..3).any(|at| bytes.to_le_bytes()[at] == u8::MAX && light[at] > white);
    let burnt = bytes.iter().zip(linear).filter(is_burnt).count();
    let covered = linear.iter().filter(|pixel| pixel[3] > 0.0).count();
    Ok((burnt as f64 > BURNT_SHARE * covered as f64).then(|| suitable_stops(linear)).filter(|&stops| stops < 0.0))
}

/// Whether most of the pixels that show anything have a channel at its maximum.
fn mostly_clips(pixels: &[[u8; 4]]) -> bool {
    let brightest =
        pixels.iter().step_by(7).filter(|pixel| pixel[3] > 0).map(|pixel| pixel[0].max(pixel[1]).max(pixel[2]));
    let (shown, clipped) = brightest
        .fold((0, 0), |(shown, clipped), level| (shown + usize::from(level > 0), clipped + usize::from(level == 255)));
    2 * clipped > shown
}
