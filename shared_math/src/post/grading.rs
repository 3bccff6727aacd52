//! The vignette and the colour grade.

use lanes::elementary::{power, smoothstep};
use lanes::prelude::*;

/// A darkening towards the corners. Lengths are in picture heights.
#[derive(Clone, Copy, Value)]
pub struct Vignette<F: Real> {
    /// The fraction of light that it removes at full strength.
    pub intensity: F,
    /// The distance from the centre at which it reaches full strength.
    pub radius: F,
    /// The width of the ramp inside that radius.
    pub smoothness: F,
}

/// The share of light that is left at a distance from the picture's centre.
#[kernel(named)]
pub fn vignette<F: Real>(settings: Vignette<F>, distance: F) -> F {
    let progress = (distance - settings.radius) / settings.smoothness.at_least(1e-6) + 1.0;
    (settings.intensity * smoothstep(progress)).complement()
}

/// Lift, gamma and gain, for each channel.
#[derive(Clone, Copy, Value)]
pub struct Grade<F: Real> {
    /// Raises the shadows.
    pub lift: Vec3<F>,
    /// Adjusts the midtones.
    pub gamma: Vec3<F>,
    /// Scales the highlights.
    pub gain: Vec3<F>,
}

/// Grades exposed linear light.
#[kernel(named)]
pub fn grade<F: Real>(settings: Grade<F>, color: Vec3<F>) -> Vec3<F> {
    let lifted = color * settings.gain + settings.lift * color.map(|channel| channel.complement().at_least(0.0));
    let [red, green, blue] =
        each(|channel| power(lifted.to_array()[channel], settings.gamma.to_array()[channel].inverse()));
    vec3(red, green, blue)
}
