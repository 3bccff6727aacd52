//! Light that passes through a surface: KHR_materials_transmission, _volume and _dispersion.

use lanes::elementary::{binary_log, power_of_two};
use lanes::prelude::*;

/// Snell's law: the refracted view direction. Past the critical angle it runs along the surface.
#[kernel(named)]
pub fn refracted<F: Real>(normal: Vec3<F>, to_eye: Vec3<F>, ior: F) -> Vec3<F> {
    let along = (normal * normal.dot(to_eye) - to_eye) * ior.inverse();
    along - normal * along.dot(along).complement().at_least(0.0).sqrt()
}

/// Beer's law: the transmittance over a distance.
#[kernel(named)]
pub fn transmittance<F: Real>(absorption: Vec3<F>, distance: F) -> Vec3<F> {
    absorption.map(|stops| power_of_two(-stops * distance))
}

/// The indices of refraction for red, green and blue: red and blue lie (ior - 1) / Abbe number apart.
#[kernel]
pub fn dispersed<F: Real>(ior: F, dispersion: F) -> Vec3<F> {
    let half_spread = (ior - 1.0) * dispersion * (0.5 / 20.0);
    vec3((ior - half_spread).at_least(ior.at_most(1.0)), ior, ior + half_spread)
}

/// The roughness that blurs refraction. It falls to 0 at an IOR of 1, where microfacets bend no light.
#[kernel]
pub fn refraction_roughness<F: Real>(roughness: F, ior: F) -> F {
    roughness * (ior * 2.0 - 2.0).saturate()
}

/// The backdrop's mip level for this roughness. The blur doubles with each tenth of roughness, and is the same fraction
/// of the image at every resolution.
#[kernel]
pub fn blur_level<F: Real>(roughness: F, longer_side: F) -> F {
    binary_log((power_of_two(roughness * 10.0) - 1.0) * longer_side * (1.0 / 1024.0) + 1.0)
}

/// What glass adds to a pixel where it passes this much of a transparent background: light, and transparency in w. One
/// alpha cannot filter, so it passes what all channels do, and the rest is drawn as if the background were `white`.
#[kernel]
pub fn over_nothing<F: Real>(passed: Vec3<F>, white: F) -> Vec4<F> {
    let least = -(-passed).greatest();
    ((passed - Vec3::all(least)) * white).extend(least)
}
