//! Lights. Directional, point and spot ones have the units of KHR_lights_punctual.

use lanes::prelude::*;

/// A light of any kind.
#[derive(Clone, Copy, Value)]
pub struct Light<F: Real> {
    /// Colour times intensity.
    pub intensity: Vec3<F>,
    /// Whether it is infinitely far away.
    pub directional: Mask<F>,
    /// The unit vector opposite to the direction in which it shines.
    pub backward: Vec3<F>,
    /// See [`ShadowFlags`].
    pub shadows: Flags<F, ShadowFlags>,
    /// Relative to the camera.
    pub position: Vec3<F>,
    /// 1 / range², or 0 for no limit.
    pub inverse_range_squared: F,
    /// The cone's falloff is `(cosine * x + y)²`, clamped. A point light has (0, 1).
    pub cone: Vec2<F>,
    /// Whether it is a [rectangle](crate::lights::ltc).
    pub area: Mask<F>,
    /// The row of its [`Rectangle`](crate::lights::ltc::Rectangle), or of its [`SpotShadow`](crate::lights::shadow::SpotShadow).
    pub details: Int<F>,
}

bitflags::bitflags! {
    /// How a light's shadows are found.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct ShadowFlags: i32 {
        /// It has a shadow map: the cascades if it is directional.
        const MAP = 1;
        /// Rays find the casters that no map of its own holds.
        const RAYS = 1 << 1;
    }
}

/// A light as one point sees it.
#[derive(Clone, Copy, Value)]
pub struct IncidentLight<F: Real> {
    /// The unit vector to the light.
    pub to_light: Vec3<F>,
    /// The share of its intensity that arrives.
    pub falloff: F,
}

/// Fades the inverse square out towards the range.
#[kernel(named)]
pub fn range_window<F: Real>(distance_squared: F, inverse_range_squared: F) -> F {
    (distance_squared * inverse_range_squared).squared().complement().saturate()
}

/// Whether a light's range reaches a point. That takes no square root, unlike its [`incident_light`].
#[kernel]
pub fn is_in_range<F: Real>(light: Light<Uniform<F>>, position: Vec3<F>) -> Mask<F> {
    when_uniform(!light.directional, true.into(), || {
        range_window(distance_squared(Vec3::splat(light.position) - position), F::splat(light.inverse_range_squared))
            .greater(0.0)
    })
}

/// It is clamped to a micrometre, so that a surface through the light stays finite.
#[kernel]
fn distance_squared<F: Real>(offset: Vec3<F>) -> F {
    offset.dot(offset).at_least(1e-12)
}

/// Where the light comes from, and how much of it.
#[kernel]
pub fn incident_light<F: Real>(light: Light<Uniform<F>>, position: Vec3<F>) -> IncidentLight<F> {
    let backward = Vec3::splat(light.backward);
    when_uniform(!light.directional, IncidentLight { to_light: backward, falloff: F::from(1.0) }, || {
        let offset = Vec3::splat(light.position) - position;
        let distance_squared = distance_squared(offset);
        let nearness = distance_squared.sqrt().inverse();
        let to_light = offset * nearness;
        let cone = (to_light.dot(backward) * F::splat(light.cone.x) + F::splat(light.cone.y)).saturate();
        let falloff =
            range_window(distance_squared, F::splat(light.inverse_range_squared)) * (nearness * cone).squared();
        IncidentLight { to_light, falloff }
    })
}
