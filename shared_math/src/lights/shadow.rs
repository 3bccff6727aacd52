//! Sampling the sun's cascaded shadow maps, and the spot lights' maps.

use lanes::number::Grid;
use lanes::prelude::*;

use super::Lights;
use super::cascade::DEPTH_MARGIN;
use super::contact::is_behind_wall;
use super::punctual::Light;
use crate::records::Records;

/// What the cascades share. Their [`Cascade`] records follow it.
#[derive(Clone, Copy, Value)]
pub struct Shadows<F: Real> {
    /// The maps' x and y directions, and the direction to the light.
    pub axes: [Vec3<F>; 3],
    /// How many cascades there are.
    pub count: Int<F>,
    /// Texels along a map's edge.
    pub map_size: F,
}

/// One shadow map.
#[derive(Clone, Copy, Value)]
pub struct Cascade<F: Real> {
    /// The view depth at which it begins to fade in, and the inverse length of the fade.
    pub fade_in: Vec2<F>,
    /// The same for fading out.
    pub fade_out: Vec2<F>,
    /// Takes coordinates along the axes to texels and depth.
    pub scale: Vec3<F>,
    /// Added after `scale`.
    pub offset: Vec3<F>,
}

/// The normal offset bias, in texels. It keeps concave surfaces from shadowing themselves within the PCF footprint.
const NORMAL_OFFSET: f32 = 0.7;
/// The slope-scaled depth bias, in texels. It exceeds the 1/32 texel by which snapping moves a caster along each axis.
const SNAP_ALLOWANCE: f32 = 0.1;
/// The least n·l for the receiver's slope. Towards the terminator the slope grows without bound, while the light that
/// could be wrongly shadowed fades out.
const STEEPEST_COSINE: f32 = 0.08;

/// The sun's visibility at a point, from the cascades. `face_normal` is that of the triangle, on the side that is seen.
#[kernel(stage)]
fn sun_visibility<F: Real>(lights: &Lights<'_, F::Memory>, position: Vec3<F>, face_normal: Vec3<F>) -> F {
    let first_row = lights.records.header::<F>().shadows;
    let shadows: Shadows<Uniform<F>> = lights.records.get::<F, _>(first_row);
    let axes = each(|axis| Vec3::splat(shadows.axes[axis]));
    let depth = position.dot(Vec3::splat(lights.records.camera::<F>().forward));
    let point = position.transformed(axes);
    let normal = face_normal.transformed(axes);
    let slope = vec2(normal.x, normal.y) * -normal.z.at_least(STEEPEST_COSINE).inverse();
    let blocked = repeat(shadows.count, F::from(0.0), |index, blocked| {
        let cascade: Cascade<Uniform<F>> =
            lights.records.get::<F, _>(first_row + Shadows::<F>::ROWS + index * Cascade::<F>::ROWS);
        let weight = cascade.weight(depth);
        when(weight.greater(0.0), blocked, || {
            let scale = Vec3::<F>::splat(cascade.scale);
            let depth_per_texel = F::splat(cascade.scale.z / cascade.scale.x);
            let lift = vec3(normal.x, normal.y, normal.z * depth_per_texel) * F::from(NORMAL_OFFSET);
            let at = point * scale + Vec3::splat(cascade.offset) + lift;
            let half_width = lights.features.pcf as f32 * 0.5 + 0.5;
            let inside = at.x.at_most(at.y).greater(half_width)
                & at.x.at_least(at.y).less(F::splat(shadows.map_size) - half_width);
            let inside = inside & at.z.greater(depth_per_texel * (DEPTH_MARGIN - 8.0));
            when(weight.greater(0.0) & inside, blocked, || {
                let bias = (slope.x.abs() + slope.y.abs() + 1.0) * depth_per_texel * SNAP_ALLOWANCE;
                let slope = slope * depth_per_texel;
                let share = filtered(lights, index, at, slope, bias);
                blocked + weight * share
            })
        })
    });
    blocked.complement().saturate()
}

/// One more than the index of the cascade at a view depth, blended where they fade; 0 beyond them all.
#[kernel]
pub fn cascade_number<F: Real>(records: &Records<'_, F::Memory>, depth: F) -> F {
    let first_row = records.header::<F>().shadows;
    let shadows: Shadows<Uniform<F>> = records.get::<F, _>(first_row);
    repeat(shadows.count, F::from(0.0), |index, sum| {
        let cascade: Cascade<Uniform<F>> =
            records.get::<F, _>(first_row + Shadows::<F>::ROWS + index * Cascade::<F>::ROWS);
        sum + cascade.weight(depth) * F::splat((index + 1).to_real())
    })
}

impl<U: Real> Cascade<U> {
    #[kernel]
    fn weight<F: Real<Uniform = U>>(&self, depth: F) -> F {
        fade(depth, self.fade_in) - fade(depth, self.fade_out)
    }
}

/// A spot light's perspective shadow map, a square in an atlas. Its depth is `near` over the distance along its axis.
#[derive(Clone, Copy, Value)]
pub struct SpotShadow<F: Real> {
    /// The map's x and y directions, and the spot's axis.
    pub axes: [Vec3<F>; 3],
    /// The texel that the axis passes through.
    pub centre: Vec2<F>,
    /// The focal length, in texels.
    pub scale: F,
    /// How many texels from the centre a filter still lies within the square.
    pub half_width: F,
    /// The distance of the near plane.
    pub near: F,
    /// The layer.
    pub layer: Int<F>,
}

/// A spot light's visibility at `offset` from it, from the [`SpotShadow`] at `row`.
#[kernel(stage)]
fn spot_visibility<F: Real>(
    lights: &Lights<'_, F::Memory>,
    row: Int<Uniform<F>>,
    offset: Vec3<F>,
    face_normal: Vec3<F>,
) -> F {
    let map: SpotShadow<Uniform<F>> = lights.records.get::<F, _>(row);
    let axes = each(|axis| Vec3::splat(map.axes[axis]));
    let near = F::splat(map.near);
    let scale = F::splat(map.scale);
    let point = offset.transformed(axes);
    let normal = face_normal.transformed(axes);
    let texel = point.z * F::splat(map.scale.inverse());
    let point = point + normal * (texel * NORMAL_OFFSET);
    let nearness = point.z.at_least(near).inverse();
    let across = vec2(point.x, point.y) * (nearness * scale);
    when(
        point.z.greater(near) & across.x.abs().at_least(across.y.abs()).less(F::splat(map.half_width)),
        F::from(1.0),
        || {
            // The second bound keeps the receiver plane above the clear depth across the whole PCF footprint.
            let height = (-normal.dot(point)).at_least(point.dot(point).sqrt() * STEEPEST_COSINE).at_least(texel * 8.0);
            let slope = vec2(normal.x, normal.y) * -(near / (height * scale));
            let depth = near * nearness;
            let bias = (slope.x.abs() + slope.y.abs() + depth * F::splat(map.scale.inverse())) * SNAP_ALLOWANCE;
            let at = across + Vec2::splat(map.centre);
            filtered(lights, map.layer, vec3(at.x, at.y, depth), slope, bias).complement().saturate()
        },
    )
}

#[kernel]
fn filtered<F: Real>(
    lights: &Lights<'_, F::Memory>,
    layer: Int<Uniform<F>>,
    at: Vec3<F>,
    slope: Vec2<F>,
    bias: F,
) -> F {
    let nearer = Vec3 { z: at.z + bias, ..at };
    let blocked = match lights.features.pcf {
        5 => blocked_share::<F, 6>(lights.shadow_maps, layer, nearer, slope),
        _ => blocked_share::<F, 4>(lights.shadow_maps, layer, nearer, slope),
    };
    // Less than this is not blocked at a wall's foot. There a doubt counts for the shadow.
    when(blocked.greater(0.2) & blocked.less(0.9999), blocked, || {
        is_behind_wall(lights, layer, Vec3 { z: at.z - bias * 3.0, ..at }, slope).select(F::from(1.0), blocked)
    })
}

#[kernel]
fn fade<F: Real>(depth: F, ramp: Vec2<Uniform<F>>) -> F {
    ((depth - F::splat(ramp.x)) * F::splat(ramp.y)).saturate()
}

/// Reeves et al. 1987, percentage-closer filtering: the shadowed fraction of a box `TEXELS - 1` texels wide. Each texel
/// is compared with the receiver plane's depth there (Isidoro 2006), so flat surfaces need almost no bias.
#[kernel]
pub(crate) fn blocked_share<F: Real, const TEXELS: usize>(
    maps: Grid<'_, F>,
    layer: Int<Uniform<F>>,
    at: Vec3<F>,
    slope: Vec2<F>,
) -> F {
    let width = (TEXELS - 1) as f32;
    let start = vec2(at.x, at.y) - Vec2::all(width * 0.5);
    let corner = start.map(|axis| axis.floor());
    let fraction = start - corner;
    let x = corner.x.to_int();
    let y = corner.y.to_int();
    let corner_depth = at.z + slope.dot(corner + Vec2::all(0.5) - vec2(at.x, at.y));
    let weights: [F; TEXELS] = box_weights(fraction.x);
    let rows: [F; TEXELS] = box_weights(fraction.y);
    let left = F::spans::<TEXELS>(maps, x, y, layer);
    let right = if TEXELS > 4 { F::spans::<TEXELS>(maps, x + (TEXELS - 4) as i32, y, layer) } else { left };
    let mut sum = F::from(0.0);
    for (row, &row_weight) in rows.iter().enumerate() {
        let row_depth = corner_depth + slope.y * row as f32;
        let mut row_sum = F::from(0.0);
        for (column, &weight) in weights.iter().enumerate() {
            let caster = if column < 4 { left[row][column] } else { right[row][column + 4 - TEXELS] };
            row_sum = row_sum + caster.greater(row_depth + slope.x * column as f32).then_real(weight);
        }
        sum = sum + row_sum * row_weight;
    }
    sum * (1.0 / (width * width))
}

#[kernel]
fn box_weights<F: Real, const TEXELS: usize>(fraction: F) -> [F; TEXELS] {
    let mut weights = [F::from(1.0); TEXELS];
    weights[0] = fraction.complement();
    weights[TEXELS - 1] = fraction;
    weights
}

/// The visibility at a point of a light that has a shadow map.
#[kernel]
pub fn map_visibility<F: Real>(
    lights: &Lights<'_, F::Memory>,
    light: Light<Uniform<F>>,
    position: Vec3<F>,
    face_normal: Vec3<F>,
) -> F {
    let is_sun = match (lights.features.cascades, lights.features.spot_shadows) {
        (true, true) => light.directional,
        (has_cascades, _) => has_cascades.into(),
    };
    either(
        is_sun,
        || sun_visibility(lights, position, face_normal),
        || spot_visibility(lights, light.details, position - Vec3::splat(light.position), face_normal),
    )
}
