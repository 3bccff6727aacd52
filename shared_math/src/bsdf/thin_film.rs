//! Thin-film interference: Belcour and Barla 2017, "A Practical Extension to Microfacet Theory for the Modeling of
//! Varying Iridescence", with Schlick's reflectance at both faces of the film, as KHR_materials_iridescence has it.

use std::f32::consts::{LOG2_E, TAU};

use lanes::color::NUDGE;
use lanes::elementary::{power_of_two, sine_of_turns};
use lanes::prelude::*;

use super::metallic_roughness::{amplitude, fresnel_schlick};

/// The paper's Gaussian fit of the XYZ sensitivity curves over wavenumber, with two lobes for X and one each for Y and
/// Z. Each is (amplitude, mean in cycles per nanometre, spread).
const SENSITIVITY: [[f32; 3]; 4] = [
    [5.4856, 1.681e-3, 4.3278e-9],
    [0.9747, 2.2399e-3, 4.5282e-9],
    [4.4201, 1.7953e-3, 9.3046e-9],
    [5.2481, 2.2084e-3, 6.6121e-9],
];

/// IEC 61966-2-1.
const XYZ_TO_RGB: [[f32; 3]; 3] = [[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.204, 1.057]];

/// The RGB colour of the interference term for an optical path difference in nanometres.
#[kernel(named)]
fn fringe_color<F: Real>(path: F) -> Vec3<F> {
    let areas: [f32; 4] = each(|lobe| SENSITIVITY[lobe][0] * SENSITIVITY[lobe][2].sqrt());
    let [x, more_x, y, z]: [F; 4] = each(|lobe| {
        let [_, middle, spread] = SENSITIVITY[lobe];
        sine_of_turns(path * middle + 0.25)
            * power_of_two(path.squared() * (-spread * TAU * TAU * LOG2_E))
            * areas[lobe]
    });
    // Dividing by the colour of a flat spectrum keeps white white.
    let flat = vec3(areas[0] + areas[1], areas[2], areas[3]);
    let rows: [Vec3<F>; 3] = each(|row| {
        let row = Vec3::<f32>::from(XYZ_TO_RGB[row]);
        (row * row.dot(flat).inverse()).to_array().into()
    });
    vec3(x + more_x, y, z).transformed(rows)
}

/// The reflectance of a film in air, over a base that would reflect `f0` without it. `thickness` is in nanometres.
#[kernel(stage)]
pub fn thin_film<F: Real>(f0: Vec3<F>, ior: F, thickness: F, cosine: F) -> Vec3<F> {
    let inner_cosine = (cosine.squared().complement() / ior.squared()).complement().at_least(0.0).sqrt();
    let top = amplitude(F::from(1.0), ior).squared().mix(F::from(1.0), fresnel_schlick(cosine));
    let amplitudes = f0.map(|f0| {
        let root = f0.within(0.0, 0.9999).sqrt();
        amplitude(ior, (root + 1.0) / root.complement())
    });
    let bottom = (amplitudes * amplitudes).mix(Vec3::all(1.0), fresnel_schlick(inner_cosine));
    let round_trip = (bottom * top).map(|share| share.at_most(0.9999));
    let emerging = bottom * round_trip.map(|share| share.complement().inverse()) * top.complement().squared();
    // Reflection off a denser base shifts the phase by half a turn, which turns each odd order's sign.
    let signs = amplitudes.map(|amplitude| amplitude.greater(NUDGE).select(F::from(-1.0), F::from(1.0)));
    let decay = round_trip.map(|share| share.sqrt()) * signs;
    let path = ior * thickness * inner_cosine * 2.0;
    let ripple = (fringe_color(path) + fringe_color(path * 2.0) * decay) * decay * F::from(2.0);
    (Vec3::all(top) + emerging + (emerging - Vec3::all(top.complement())) * ripple).map(|share| share.saturate())
}
