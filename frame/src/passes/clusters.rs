//! The grid of clusters, and the job that bins the lights into it.

use assets::model::LightKind;
use glam::DVec3;
use lanes::prelude::*;
use scene::narrow::{int, real, vector};
use scene::settings::LightSettings;
use shared_math::debug_view::DebugView;
use shared_math::lights::cluster::{CLUSTERS, Clusters, GRID};
use shared_math::records::RecordRow;

use crate::builder::FrameBuilder;
use crate::pass::{PassKind, Resource};
use crate::plan::Plan;
use crate::{Job, JobKind};

/// With no more lights of limited range than this, trying each is quicker than binning.
const FEW: usize = 12;
/// The greatest ratio of far to near depth that the slices span. Anything nearer falls in the first slice.
const DEPTH_RATIO: f64 = 256.0;

/// A light's bounding sphere; `None` if its range is unlimited.
fn bounding_sphere(settings: &LightSettings) -> Option<(DVec3, f64)> {
    let light = &settings.light;
    let cosine = libm::cos(settings.light.cone[1]);
    match light.kind {
        LightKind::Directional => None,
        _ if light.range <= 0.0 => None,
        LightKind::Spot if cosine > 0.6 => {
            // Widen the cone by 0.001 in cosine, the precision to which the kernel finds its edge.
            let radius = light.range / (2.0 * (cosine - 1e-3));
            Some((settings.position + settings.direction * radius, radius))
        }
        LightKind::Area => Some((settings.position, light.range + libm::hypot(light.size[0], light.size[1]) / 2.0)),
        _ => Some((settings.position, light.range)),
    }
}

/// Appends the records and the pass if lights are binned, and returns the grid's row.
pub fn light_clusters(plan: Plan, builder: &mut FrameBuilder) -> Option<RecordRow> {
    let scene = plan.scene;
    let camera = &plan.scene.camera;
    let axes = [camera.right, -camera.up, camera.forward];
    let in_view =
        |(centre, radius): (DVec3, f64)| (DVec3::from(axes.map(|axis| axis.dot(centre - camera.position))), radius);
    let spheres = Vec::from_iter(scene.lights.all.iter().map(|settings| bounding_sphere(settings).map(in_view)));
    let pays = spheres.iter().flatten().count() > FEW || scene.settings.image.view == Some(DebugView::Clusters);
    if spheres.is_empty() || !scene.settings.culling.lights.unwrap_or(pays) {
        return None;
    }
    let depths = spheres.iter().flatten().map(|(centre, radius)| (centre.z - radius, centre.z + radius));
    let (nearest, farthest) = depths.fold((f64::MAX, 1e-6_f64), |all, own| (all.0.min(own.0), all.1.max(own.1)));
    let start = libm::log2(nearest.clamp(farthest / DEPTH_RATIO, farthest / 2.0));
    let [width, height] = (2.0 * camera.half_size(1.0, plan.size)).to_array();
    let words = spheres.len().div_ceil(32);
    let count = words * CLUSTERS as usize;
    let output = builder.rows.reserve(count / 4);
    let row = builder.push(Clusters {
        axes: axes.map(vector),
        tile: vec2(real(width / f64::from(GRID[0])), real(height / f64::from(GRID[1]))),
        principal_point: camera.principal_point([GRID[0] as u32, GRID[1] as u32]).to_array().map(real).into(),
        masks: output,
        slices: vec2(real(start), real((libm::log2(farthest) - start) / f64::from(GRID[2]))),
        words: int(words),
    });
    for sphere in spheres {
        // Pad by more than any rounding error in a position or a cluster's plane.
        let padded =
            sphere.map(|(centre, radius)| vector(centre).extend(real(radius * 1.001 + centre.length() * 1e-4)));
        builder.push(padded.unwrap_or(vec4(0.0, 0.0, 0.0, 1e30)));
    }
    builder.features.lighting.lights.clustered = true;
    let job = Job { kind: JobKind::BinLights, record: row, count, output, rows: 0..count / 4 };
    builder.add_pass("clusters", Vec::new(), PassKind::Jobs(vec![job]));
    builder.lighting.push(Resource::Buffer(output));
    Some(row)
}
