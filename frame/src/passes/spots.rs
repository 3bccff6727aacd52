//! The spot lights' shadow atlas: one layer of square maps, four to a row.

use glam::{DVec3, DVec4};
use scene::narrow::{int, real, vector};
use scene::settings::LightSettings;
use shared_math::geometry::raster::SUBPIXELS;
use shared_math::lights::cascade::MARGIN;
use shared_math::lights::shadow::SpotShadow;
use shared_math::records::{DrawFlags, RecordRow};

use crate::builder::FrameBuilder;
use crate::pass::Resource;
use crate::plan::Plan;
use crate::records::views;

const PER_LINE: u32 = 4;
/// Squares start at multiples of this, so that no tile of the CPU path straddles two.
const ALIGNMENT: u32 = 64;

fn square_side(plan: Plan) -> u32 {
    (plan.shadow_map_size / 4).clamp(256, 1024)
}

/// The edge that a layer needs to hold every square.
pub fn layer_side(plan: Plan) -> u32 {
    if plan.scene.lights.spots.is_empty() { 0 } else { PER_LINE * square_side(plan).next_multiple_of(ALIGNMENT) }
}

/// Appends the records and the pass, and returns the row of each shadowing spot's record.
pub fn spot_shadows(plan: Plan, builder: &mut FrameBuilder) -> Vec<RecordRow> {
    let lights = &plan.scene.lights;
    let side = square_side(plan);
    if lights.spots.is_empty() || plan.bounds.is_empty() {
        return Vec::new();
    }
    builder.features.lighting.lights.pcf = plan.scene.settings.shadows.pcf;
    builder.features.lighting.lights.spot_shadows = true;
    let layer = builder.lighting.iter().filter(|resource| matches!(resource, Resource::ShadowMap(_))).count();
    let mut rows = Vec::new();
    let mut regions = Vec::new();
    for (square, &index) in (0..).zip(&lights.spots) {
        let origin = [square % PER_LINE, square / PER_LINE].map(|step| step * side.next_multiple_of(ALIGNMENT));
        let (record, projection) = aim(plan, &lights.all[index], origin, side);
        rows.push(builder.push(SpotShadow { layer: int(layer), ..record }));
        regions.extend(views::shadow_regions(views::projection(projection), origin, side, builder));
    }
    builder.add_shadow_map(layer, &regions, DrawFlags::SHADOWS_SPOTS);
    rows
}

fn aim(plan: Plan, spot: &LightSettings, origin: [u32; 2], side: u32) -> (SpotShadow<f32>, [DVec4; 4]) {
    let across = spot.direction.cross(DVec3::Y).try_normalize().unwrap_or(DVec3::X);
    let axes = [across, spot.direction.cross(across), spot.direction];
    let half = f64::from(side) / 2.0;
    let scale = (half - f64::from(MARGIN)) / libm::tan(spot.light.cone[1]);
    let farthest = spot.position.distance(plan.bounds.centre()) + plan.bounds.radius();
    let near = (1e-4 * farthest).clamp(1e-9, 0.01);
    let centre = origin.map(|at| f64::from(at) + half);
    let position = spot.position - plan.scene.camera.position;
    let [x, y, w] = axes.map(|axis| axis.extend(-axis.dot(position)));
    let record = SpotShadow {
        axes: axes.map(vector),
        centre: centre.map(real).into(),
        scale: real(scale),
        half_width: real(half - 3.5),
        near: real(near),
        layer: int(0),
    };
    let subpixels = f64::from(SUBPIXELS);
    (record, [(x * scale + w * centre[0]) * subpixels, (y * scale + w * centre[1]) * subpixels, DVec4::W * near, w])
}
