//! Rectangular lights: Heitz et al. 2016, "Real-Time Polygonal-Light Shading with Linearly Transformed Cosines".
//!
//! The LTC table has roughness along y and the view angle along x. Its left square holds the inverse matrices and its
//! right square the albedos. `examples/fit_ltc_table.rs` fits it to [`specular_ggx`](crate::bsdf::metallic_roughness).

use std::f32::consts::FRAC_1_PI;

use lanes::elementary::arctangent;
use lanes::number::Word;
use lanes::prelude::*;

use super::punctual::{Light, range_window};
use crate::bsdf::metallic_roughness::{SMOOTHEST, fresnel_schlick};
use crate::records::Records;
use crate::render_target::Hdr;

/// Entries along each edge of the table's squares.
pub const TABLE_SIDE: i32 = 32;

/// The shape of an area light.
#[derive(Clone, Copy, Value)]
pub struct Rectangle<F: Real> {
    /// From its middle to the middles of two neighbouring edges.
    pub half_sides: [Vec3<F>; 2],
    /// Whether it emits from both sides.
    pub two_sided: Mask<F>,
}

impl<F: Real> Rectangle<F> {
    /// The share of its radiance that a point gets, from which its middle is `offset` away: none behind it or out of range.
    #[kernel]
    pub fn window(self, light: Light<Uniform<F>>, offset: Vec3<F>) -> F {
        let [across, along] = self.half_sides;
        let is_facing = self.two_sided | offset.dot(Vec3::splat(light.backward)).greater(0.0);
        let to_nearest = offset - nearest_on(across, offset) - nearest_on(along, offset);
        is_facing.then_real(range_window(to_nearest.dot(to_nearest), F::splat(light.inverse_range_squared)))
    }

    /// In square metres.
    #[kernel]
    pub fn area(self) -> F {
        let [across, along] = self.half_sides;
        across.dot(across).sqrt() * along.dot(along).sqrt() * 4.0
    }
}

/// The integrals of an area light over each lobe.
#[derive(Clone, Copy, Value)]
pub struct LtcIntegrals<F: Real> {
    /// Over the cosine lobe.
    pub diffuse: F,
    /// The mean of Schlick's term over the light, which attenuates the diffuse lobe.
    pub grazing: F,
    /// Over the GGX lobe.
    pub specular: F,
    /// That lobe's albedo is `f0 * x + y`.
    pub albedo: Vec2<F>,
}

/// The roughness and n·v of an entry of the table, from its coordinates in 0..=1.
#[kernel]
pub fn table_entry<F: Real>(place: Vec2<F>) -> (F, F) {
    (F::from(SMOOTHEST).mix(F::from(1.0), place.y), place.x.squared().complement().at_least(0.01))
}

/// Applies an inverse LTC matrix. `inverse` holds its four corner entries; the rest are those of the identity.
#[kernel]
pub fn to_cosine_lobe<F: Real>(inverse: Vec4<F>, point: Vec3<F>) -> Vec3<F> {
    vec3(inverse.x * point.x + inverse.y * point.z, point.y, inverse.z * point.x + inverse.w * point.z)
}

/// Lambert 1760: what one edge adds to a polygon's integral of the cosine about +Z, times 2. Its ends have any length.
#[kernel(named)]
fn edge_integral<F: Real>(from: Vec3<F>, to: Vec3<F>) -> F {
    let normal = from.cross(to - from);
    let length = normal.dot(normal).at_least(1e-36).sqrt();
    arctangent(length, from.dot(to)) * (normal.z / length)
}

/// The form factor of a convex quad, seen from the origin with the normal along +Z, and clipped to the horizon.
#[kernel(stage)]
pub fn cosine_share<F: Real>(corners: [Vec3<F>; 4]) -> F {
    let start = (corners, F::from(0.0), [Vec3::<F>::all(0.0); 2]);
    let (_, sum, [setting, rising]) = repeat(4.into(), start, |_, ([from, to, third, last], sum, horizon)| {
        let from_above = from.z.greater(0.0);
        let to_above = to.z.greater(0.0);
        let crossing = from.mix(to, from.z.abs() / (from.z - to.z).abs().at_least(1e-30));
        let edge = edge_integral(from_above.select(from, crossing), to_above.select(to, crossing));
        let horizon = [
            (from_above & !to_above).select(crossing, horizon[0]),
            (to_above & !from_above).select(crossing, horizon[1]),
        ];
        ([to, third, last, from], sum + (from_above | to_above).then_real(edge), horizon)
    });
    (sum + edge_integral(setting, rising)).abs() * (0.5 * FRAC_1_PI)
}

/// Integrates an area light at a point. `directions` are the unit normal and the unit vector to the eye.
#[kernel(stage)]
pub fn integrate_ltc<F: Real>(
    records: &Records<'_, F::Memory>,
    light: Light<Uniform<F>>,
    position: Vec3<F>,
    directions: [Vec3<F>; 2],
    roughness: F,
) -> LtcIntegrals<F> {
    let [normal, to_eye] = directions;
    let shape: Rectangle<F> = read(records.buffer, Int::splat(light.details));
    let offset = Vec3::splat(light.position) - position;
    let [across, along] = shape.half_sides;
    let window = shape.window(light, offset);
    when(window.greater(0.0), LtcIntegrals::zeroed(), || {
        let cosine = normal.dot(to_eye);
        let tangent = (to_eye - normal * cosine).normalized_or(normal.any_tangent());
        let axes = [tangent, normal.cross(tangent), normal];
        let centre = offset.transformed(axes);
        let across = across.transformed(axes);
        let along = along.transformed(axes);
        let corners =
            [centre - across - along, centre + across - along, centre + across + along, centre - across + along];

        let table = Hdr::<F>::over(
            open::<F>(records.rows, records.header::<F>().ltc_table),
            [(2 * TABLE_SIDE).into(), TABLE_SIDE.into()],
        );
        let place =
            vec2(cosine.abs().complement().saturate().sqrt(), (roughness - SMOOTHEST) * (1.0 / (1.0 - SMOOTHEST)));
        let place = place.map(|axis| axis.saturate() * (TABLE_SIDE - 1) as f32 + 0.5);
        let inverse = table.sample(place);
        let albedo = table.sample(place + [TABLE_SIDE as f32, 0.0].into());
        LtcIntegrals {
            diffuse: cosine_share(corners) * window,
            grazing: mean_fresnel([centre, across, along], to_eye.transformed(axes)),
            specular: cosine_share(each(|corner| to_cosine_lobe(inverse, corners[corner]))) * window,
            albedo: vec2(albedo.x, albedo.y),
        }
    })
}

/// The mean of Schlick's term over the light, by 2x2 Gauss quadrature weighted by each point's irradiance about +Z.
#[kernel]
fn mean_fresnel<F: Real>([centre, across, along]: [Vec3<F>; 3], to_eye: Vec3<F>) -> F {
    const NODE: f32 = 0.577_350_3;
    let sums = repeat(4.into(), Vec2::all(0.0), |point, sums| {
        let [u, v] = each(|axis| F::splat(point.has(1 << axis).select(NODE.into(), (-NODE).into())));
        let offset = centre + across * u + along * v;
        let to_light = offset.normalized();
        let nearness = centre.dot(centre) / offset.dot(offset).at_least(1e-12);
        let weight = to_light.z.at_least(1e-3) * nearness * nearness.sqrt();
        sums + vec2(fresnel_schlick(to_eye.dot((to_eye + to_light).normalized())), F::from(1.0)) * weight
    });
    sums.x / sums.y.at_least(1e-30)
}

/// The point between minus and plus `half_side` that is nearest to `offset`.
#[kernel]
fn nearest_on<F: Real>(half_side: Vec3<F>, offset: Vec3<F>) -> Vec3<F> {
    half_side * (offset.dot(half_side) / half_side.dot(half_side).at_least(1e-30)).within(-1.0, 1.0)
}

/// The table, one row for each entry.
pub fn table_words() -> Vec<Word> {
    include_bytes!("ltc_table.bin").as_chunks().0.iter().copied().map(Word::from_le_bytes).collect()
}
