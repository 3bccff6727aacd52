//! Projections, and the regions that pictures and shadow maps are drawn in.

use std::ops::Range;

use assets::model::FieldOfView;
use glam::{DVec2, DVec3, DVec4};
use lanes::prelude::*;
use scene::narrow::{int, real, vector};
use shared_math::geometry::raster::{SUBPIXELS, VIEWPORT, sample_offsets};
use shared_math::records::{Camera, Projection, Rect, View};

use crate::Region;
use crate::builder::FrameBuilder;
use crate::plan::Plan;

/// The largest region leaves a guard band of half its own width on each side.
const REGION_SIDE: u32 = VIEWPORT as u32 / 2;

pub fn projection(rows: [DVec4; 4]) -> Projection<f32> {
    let [x, y, z, w] = rows.map(|row| row.to_array().map(real).into());
    Projection { x, y, z, w }
}

/// The principal point in subpixels, and the subpixels per metre across and down at a clip w of 1.
fn centre_and_scale(plan: Plan) -> [DVec2; 2] {
    let camera = &plan.scene.camera;
    [camera.principal_point(plan.size), camera.pixel_size(plan.size).recip()]
        .map(|pixels| pixels * f64::from(SUBPIXELS))
}

fn camera_projection(plan: Plan) -> Projection<f32> {
    let camera = &plan.scene.camera;
    let [centre, scale] = centre_and_scale(plan);
    let (z, w) = match (camera.field_of_view, plan.far) {
        (FieldOfView::Height(_), Some(far)) => ((-camera.forward).extend(far) / (far - camera.near), DVec4::W),
        _ => (DVec4::W * camera.near, camera.forward.extend(0.0)),
    };
    projection([
        (camera.right * scale.x).extend(0.0) + w * centre[0],
        (camera.up * -scale.y).extend(0.0) + w * centre[1],
        z,
        w,
    ])
}

pub fn camera_record(plan: Plan) -> Camera<f32> {
    let camera = &plan.scene.camera;
    let [centre, scale] = centre_and_scale(plan);
    let perspective = camera.is_perspective();
    let [per_x, per_y] = if perspective { [camera.right / scale.x, -camera.up / scale.y] } else { [DVec3::ZERO; 2] };
    let corner = camera.forward - per_x * centre[0] - per_y * centre[1];
    let bounds = plan.bounds;
    let farthest = if bounds.is_empty() { 1.0 } else { camera.depths(bounds).1.min(plan.far.unwrap_or(f64::MAX)) };
    Camera {
        projection: camera_projection(plan),
        forward: vector(camera.forward),
        perspective: perspective.into(),
        rays: [0, 1, 2].map(|axis| vector([per_x[axis], per_y[axis], corner[axis]])),
        position: vector(camera.position),
        farthest: real(farthest.max(1e-9)),
    }
}

fn rect([columns, rows]: &[Range<u32>; 2]) -> Rect<f32> {
    let [left, top, right, bottom] =
        [columns.start, rows.start, columns.end - 1, rows.end - 1].map(|at| int(at as usize));
    Rect { left, top, right, bottom }
}

/// The camera's view, which may be too large to rasterize at once.
pub fn whole_picture(plan: Plan) -> View<f32> {
    let camera = &plan.scene.camera;
    let far_depth = match (camera.field_of_view, plan.far) {
        (FieldOfView::Angle(_), Some(far)) => real(camera.near / far),
        _ => 0.0,
    };
    View {
        projection: camera_projection(plan),
        far_depth,
        pixels: rect(&plan.size.map(|side| 0..side)),
        ..View::zeroed()
    }
}

/// The regions of the main image. With `statuses`, they draw only the draws that culling marked visible.
pub fn picture_regions(plan: Plan, statuses: Option<BufferHandle>, builder: &mut FrameBuilder) -> Vec<Region> {
    let view = View {
        is_culled: statuses.is_some().into(),
        statuses: statuses.unwrap_or(BufferHandle::zeroed()),
        ..whole_picture(plan)
    };
    regions(view, plan.size.map(|side| 0..side), plan.samples, builder)
}

/// The regions of a G-buffer, of the faces that are seen or of those that face away.
pub fn g_buffer_regions(plan: Plan, is_inverted: bool, builder: &mut FrameBuilder) -> Vec<Region> {
    // No occlusion culling: it is conservative only for the main image's own sample positions.
    let view = View { is_inverted: is_inverted.into(), ..whole_picture(plan) };
    regions(view, plan.size.map(|side| 0..side), 1, builder)
}

/// The regions of a square of a shadow map, whose first texel is `origin`.
pub fn shadow_regions(
    projection: Projection<f32>,
    origin: [u32; 2],
    side: u32,
    builder: &mut FrameBuilder,
) -> Vec<Region> {
    regions(View { projection, shadow: true.into(), ..View::zeroed() }, origin.map(|at| at..at + side), 1, builder)
}

fn regions(
    view: View<f32>,
    [columns, rows]: [Range<u32>; 2],
    samples: usize,
    builder: &mut FrameBuilder,
) -> Vec<Region> {
    let offsets = sample_offsets(samples).as_flattened().iter().copied();
    let sample_range = [offsets.clone().min(), offsets.max()].map(|offset| Int::from(offset.unwrap_or_default()));
    let spans = |&Range { start, end }: &Range<u32>| {
        (start..end).step_by(REGION_SIDE as usize).map(move |start| start..end.min(start + REGION_SIDE))
    };
    let region = |pixels: [Range<u32>; 2]| {
        let centre = pixels.each_ref().map(|span| (span.start.midpoint(span.end) * SUBPIXELS as u32) as f32).into();
        Region {
            view: builder.push(View { pixels: rect(&pixels), centre, sample_range, ..view }),
            pixels,
            statuses: view.is_culled.get().then_some(view.statuses),
        }
    };
    spans(&rows).flat_map(|rows| spans(&columns).map(move |columns| [columns, rows.clone()])).map(region).collect()
}
