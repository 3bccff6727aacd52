//! Deciding where the sun's shadow maps go.

use assets::bounds::Bounds;
use glam::{DVec3, DVec4};
use lanes::number::Double;
use lanes::prelude::*;
use scene::narrow::{int, real, vector};
use shared_math::geometry::raster::SUBPIXELS;
use shared_math::lights::cascade::{CASCADES, DEPTH_MARGIN, slice_sphere, snap_to_texel, split_depth, texel_size};
use shared_math::lights::shadow::{Cascade, Shadows};
use shared_math::records::{DrawFlags, RecordRow};

use crate::builder::FrameBuilder;
use crate::plan::Plan;
use crate::records::casters::SunShadow;
use crate::records::views;

/// The fraction of each cascade, at its far end, over which it fades into the next.
const FADE: f64 = 0.12;

/// A cascade's range of view depths, and a bounding sphere of what is shadowed there.
struct CascadeSlice {
    fade_in: [f64; 2],
    fade_out: [f64; 2],
    centre: DVec3,
    radius: f64,
}

const BEFORE_EVERYTHING: [f64; 2] = [-1e30, -0.5e30];
const AFTER_EVERYTHING: [f64; 2] = [0.5e30, 1e30];

fn slices(plan: Plan, caster_bounds: Bounds) -> Vec<CascadeSlice> {
    let camera = &plan.scene.camera;
    let settings = &plan.scene.settings.shadows;
    let (nearest, farthest) = camera.depths(caster_bounds);
    // A given distance keeps the splits, and so the texels, the same wherever the camera goes.
    let (near, far) =
        settings.distance.map_or((nearest.max(camera.near), farthest), |distance| (camera.near, distance));
    let far = far.min(plan.far.unwrap_or(far));
    if far < near || nearest > far {
        return Vec::new();
    }
    let end_at = |depth: f64| vec2(Double(depth), Double(camera.reach(depth, plan.size)));
    let mut slices = Vec::new();
    let mut fade_in = BEFORE_EVERYTHING;
    let mut start = near;
    for index in 1..=CASCADES {
        let [log_near, far, fraction] = [near.max(far * 1e-4), far, index as f64 / CASCADES as f64].map(Double);
        let end = split_depth(log_near, far, fraction, Double(settings.split_lambda)).0;
        let (depth, radius) = slice_sphere(end_at(fade_in[0].max(near)), end_at(end));
        let last_fade = if settings.distance.is_some() {
            [far.0 - FADE * (far.0 - near) / CASCADES as f64, far.0]
        } else {
            AFTER_EVERYTHING
        };
        // Once one map can hold every shadow at least as finely, further cascades would only repeat it.
        if caster_bounds.radius() <= radius.0 {
            slices.push(CascadeSlice {
                fade_in,
                fade_out: last_fade,
                centre: caster_bounds.centre(),
                radius: caster_bounds.radius(),
            });
            break;
        }
        let fade_out = if index == CASCADES { last_fade } else { [end - FADE * (end - start), end] };
        slices.push(CascadeSlice {
            fade_in,
            fade_out,
            centre: camera.position + camera.forward * depth.0,
            radius: radius.0,
        });
        fade_in = fade_out;
        start = end;
    }
    slices
}

/// Appends the shadow records and passes, and returns the row of the first record if anything can be shadowed.
pub fn sun_cascades(plan: Plan, shadow: SunShadow, builder: &mut FrameBuilder) -> Option<RecordRow> {
    let SunShadow { to_light, bounds: caster_bounds } = shadow;
    let slices = Some(slices(plan, caster_bounds)).filter(|slices| !slices.is_empty())?;
    let across = DVec3::Y.cross(to_light).try_normalize().unwrap_or(DVec3::X);
    let axes = [across, across.cross(to_light), to_light];

    builder.features.lighting.lights.pcf = plan.scene.settings.shadows.pcf;
    builder.features.lighting.lights.cascades = true;
    let row = builder.push(Shadows {
        axes: axes.map(vector),
        count: int(slices.len()),
        map_size: plan.shadow_map_size as f32,
    });
    let mappings: Vec<_> = slices.iter().map(|slice| mapping(plan, axes, caster_bounds, slice)).collect();
    for (slice, &(scale, offset)) in slices.iter().zip(&mappings) {
        let ramp = |[start, end]: [f64; 2]| vec2(real(start), real(1.0 / (end - start).max(1e-30)));
        builder.push(Cascade {
            fade_in: ramp(slice.fade_in),
            fade_out: ramp(slice.fade_out),
            scale: vector(scale),
            offset: vector(offset),
        });
    }
    for (layer, (scale, offset)) in mappings.into_iter().enumerate() {
        let [x, y, z] = [0, 1, 2].map(|axis| (axes[axis] * scale[axis]).extend(offset[axis]));
        let projection = views::projection([x * f64::from(SUBPIXELS), y * f64::from(SUBPIXELS), z, DVec4::W]);
        let regions = views::shadow_regions(projection, [0; 2], plan.shadow_map_size, builder);
        builder.add_shadow_map(layer, &regions, DrawFlags::SHADOWS_SUN);
    }
    Some(row)
}

/// The scale and offset from camera-relative coordinates along the axes to texels and depth.
fn mapping(plan: Plan, axes: [DVec3; 3], caster_bounds: Bounds, slice: &CascadeSlice) -> (DVec3, DVec3) {
    let size = f64::from(plan.shadow_map_size);
    let texel = texel_size(Double(slice.radius), Double(size));
    let [left, top] =
        [0, 1].map(|axis| snap_to_texel(Double(slice.centre.dot(axes[axis])), texel).0 - texel.0 * size / 2.0);
    let (lowest, highest) = caster_bounds.along(axes[2]);
    let margin = f64::from(DEPTH_MARGIN) * texel.0;
    let bottom = lowest.max(slice.centre.dot(axes[2]) - slice.radius).min(highest) - margin;
    let scale = DVec3::new(texel.0, texel.0, highest + margin - bottom).recip();
    let camera = DVec3::from(axes.map(|axis| plan.scene.camera.position.dot(axis)));
    (scale, (camera - DVec3::new(left, top, bottom)) * scale)
}
