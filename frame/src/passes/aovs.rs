//! The pass that finds what each pixel's centre sees.

use lanes::prelude::*;
use scene::narrow::real;
use shared_math::bindings::Features;
use shared_math::material::MaterialFeatures;
use shared_math::records::DepthProjection;

use crate::builder::FrameBuilder;
use crate::pass::{AovPass, Pass, PassKind, Region, Resource};
use crate::plan::{AovDepth, Plan};

/// Returns the pass, and adds it if it is wanted. Any frame has one, for picking.
pub fn aovs(plan: Plan, regions: Vec<Region>, builder: &mut FrameBuilder) -> Pass {
    let metric = builder.push(DepthProjection { z: vec2(1.0, 0.0), w: vec2(0.0, 1.0), background: 0.0 });
    let Features { materials, user_code, .. } = builder.features;
    let materials = MaterialFeatures { masked: materials.masked || materials.blended, ..materials };
    let statuses = regions.first().and_then(|region| region.statuses).map(Resource::Buffer);
    let own = AovPass { regions, projection: metric, pixel: None };
    let pass = Pass {
        name: "aovs",
        probe_name: None,
        features: Features { samples: 1, materials, user_code, ..Features::default() },
        reads: builder.vertices.iter().copied().chain(statuses).collect(),
        kind: PassKind::Aovs(own.clone()),
    };
    if let Some(depth) = plan.adjustments.aovs {
        let projection = if depth == AovDepth::Metric { metric } else { builder.push(of_camera(plan)) };
        builder.passes.push(Pass { kind: PassKind::Aovs(AovPass { projection, ..own }), ..pass.clone() });
    }
    pass
}

fn of_camera(plan: Plan) -> DepthProjection<f32> {
    let camera = &plan.scene.camera;
    depth_projection(camera.projection(plan.size, plan.far, camera.depth_order.unwrap_or_default()), -1.0)
}

/// The depths of a projection matrix, which looks along -Z.
pub fn depth_projection(projection: glam::DMat4, background: f32) -> DepthProjection<f32> {
    let [z, w] = [2, 3].map(|index| projection.row(index)).map(|row| vec2(real(-row.z), real(row.w)));
    DepthProjection { z, w, background }
}
