//! The pass that finds which surface each pixel sees.

use lanes::prelude::*;
use scene::camera::DepthOrder;
use scene::narrow::real;
use shared_math::bindings::Features;
use shared_math::material::MaterialFeatures;
use shared_math::records::{DepthProjection, RecordRow};
use shared_math::shading::aov::AovDepths;

use crate::builder::FrameBuilder;
use crate::pass::{AovPass, Pass, PassKind, Region, Resource};
use crate::plan::{AovDepth, Plan};
use crate::records::overlay::overlay;

/// Returns the pass, and adds it if it is wanted. Any frame has one, for picking.
pub fn aovs(plan: Plan, regions: Vec<Region>, builder: &mut FrameBuilder) -> Pass {
    let from_eye = vec2(1.0, real(-plan.scene.camera.setback));
    let projection = DepthProjection { z: from_eye, w: vec2(0.0, 1.0), background: 0.0 };
    let metric = builder.push(AovDepths { projection, ..AovDepths::zeroed() });
    let Features { materials, user_code, .. } = builder.features;
    let materials = MaterialFeatures { masked: materials.masked || materials.blended, ..materials };
    let statuses = regions.first().and_then(|region| region.statuses).map(Resource::Buffer);
    let own = AovPass { regions, depths: metric, pixel: None };
    let pass = Pass {
        name: "aovs",
        probe_name: None,
        features: Features { samples: 1, materials, user_code, ..Features::default() },
        reads: builder.vertices.iter().copied().chain(statuses).collect(),
        kind: PassKind::Aovs(own.clone()),
    };
    match plan.adjustments.aovs {
        Some(AovDepth::Metric) => builder.passes.push(pass.clone()),
        // Whatever shows in a pixel needs a depth there, even if it misses the centre.
        Some(AovDepth::Projected) => {
            let kind = PassKind::Aovs(AovPass { depths: of_camera(plan, builder), ..own });
            let features = Features { samples: plan.samples, ..pass.features };
            builder.passes.push(Pass { kind, features, ..pass.clone() });
        }
        None => {}
    }
    pass
}

fn of_camera(plan: Plan, builder: &mut FrameBuilder) -> RecordRow {
    let camera = &plan.scene.camera;
    let order = camera.depth_order.unwrap_or_default();
    let projection = depth_projection(camera.projection(plan.size, plan.far, order), -1.0);
    let overlay = overlay(plan, builder);
    builder.push(AovDepths { projection, overlay, nearest: f32::from(order == DepthOrder::Reversed) })
}

/// The depths of a projection matrix, which looks along -Z.
pub fn depth_projection(projection: glam::DMat4, background: f32) -> DepthProjection<f32> {
    let [z, w] = [2, 3].map(|index| projection.row(index)).map(|row| vec2(real(-row.z), real(row.w)));
    DepthProjection { z, w, background }
}
