//! How much a post-processing volume counts where the camera is.

use lanes::prelude::*;

/// The distance from a point to a rounded box at the origin; 0 inside. A sphere has zero `half_extents`.
#[kernel]
pub fn distance_outside<F: Real>(point: Vec3<F>, half_extents: Vec3<F>, radius: F) -> F {
    let beyond = (point.map(|axis| axis.abs()) - half_extents).map(|axis| axis.at_least(0.0));
    (beyond.dot(beyond).sqrt() - radius).at_least(0.0)
}

/// 1 inside, falling linearly to 0 over `blend_distance`.
#[kernel]
pub fn volume_weight<F: Real>(distance: F, blend_distance: F) -> F {
    (distance / blend_distance.at_least(1e-30)).complement().saturate()
}
