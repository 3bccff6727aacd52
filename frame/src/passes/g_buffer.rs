//! The pass that draws the G-buffer.

use lanes::prelude::*;
use scene::narrow::{real, vector};
use shared_math::bindings::Features;
use shared_math::g_buffer::Screen;
use shared_math::material::MaterialFeatures;
use shared_math::records::DrawFlags;
use shared_math::render_target::RenderTarget;

use crate::builder::FrameBuilder;
use crate::pass::{RasterTarget, Resource};
use crate::plan::Plan;
use crate::records::views;

/// Draws the depth, normal and roughness of what is opaque, with one sample in each pixel.
pub fn g_buffer(plan: Plan, builder: &mut FrameBuilder) -> RenderTarget<f32> {
    // No occlusion culling: it is conservative only for the main image's own sample positions.
    let regions = views::picture_regions(Plan { samples: 1, ..plan }, None, builder);
    let target = builder.target(plan.size);
    let pass = builder.add_raster("g-buffer", &regions, DrawFlags::OPAQUE, RasterTarget::Offscreen(target.handle));
    let materials = MaterialFeatures { blended: false, ..pass.features.materials };
    pass.features =
        Features { samples: 1, g_buffer: true, materials, user_code: pass.features.user_code, ..Features::default() };
    builder.lighting.push(Resource::Buffer(target.handle));
    target
}

/// The record that converts between pixels and view space. Fog needs it even without a G-buffer.
pub fn screen(plan: Plan, g_buffer: Option<RenderTarget<f32>>) -> Screen<f32> {
    let camera = &plan.scene.camera;
    Screen {
        axes: [camera.right, -camera.up, camera.forward].map(vector),
        pixel: real(2.0 * camera.half_height(1.0) / f64::from(plan.size[1])),
        centre: plan.size.map(|side| side as f32 / 2.0).into(),
        g_buffer: g_buffer.unwrap_or(RenderTarget::zeroed()),
    }
}
