//! Fitting shadow cascades to the view.

use lanes::elementary::{binary_log, power_of_two};
use lanes::prelude::*;

/// The most cascades that a light has.
pub const CASCADES: usize = 4;

/// The border around a cascade's sphere, in texels. It allows for the widest PCF, the normal offset and texel snapping.
pub const MARGIN: f32 = 6.0;

/// The depth padding at both ends of a cascade, in texels. The steepest receiver plane falls by less than this across
/// the widest PCF filter, so it never drops below the clear depth.
pub const DEPTH_MARGIN: f32 = 64.0;

/// Zhang et al. 2006, "Parallel-Split Shadow Maps": the depth at `fraction` of the way from `near` to `far`, with
/// `lambda` blending from even to logarithmic spacing.
#[kernel]
pub fn split_depth<F: Real>(near: F, far: F, fraction: F, lambda: F) -> F {
    near.mix(far, fraction).mix(near * power_of_two(binary_log(far / near) * fraction), lambda)
}

/// The smallest sphere around a slice of the view, as its centre's depth and its radius. Each end of the slice is
/// given as its depth and the distance from the axis to its corners. Turning the camera does not change the radius.
#[kernel]
pub fn slice_sphere<F: Real>(near: Vec2<F>, far: Vec2<F>) -> (F, F) {
    let equidistant = (far.dot(far) - near.dot(near)) / ((far.x - near.x) * 2.0).at_least(1e-30);
    let centre = equidistant.within(near.x, far.x);
    (centre, ((far.x - centre).squared() + far.y.squared()).sqrt())
}

/// The width of a texel, when a map of `map_size` holds a sphere and its margin.
#[kernel]
pub fn texel_size<F: Real>(radius: F, map_size: F) -> F {
    radius * 2.0 / (map_size - 2.0 * MARGIN)
}

/// Moves a coordinate onto the texel grid, so that shadow edges stay still while the camera moves.
#[kernel]
pub fn snap_to_texel<F: Real>(coordinate: F, texel: F) -> F {
    (coordinate / texel + 0.5).floor() * texel
}
