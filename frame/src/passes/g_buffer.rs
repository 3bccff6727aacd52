//! The passes that draw G-buffers.

use lanes::prelude::*;
use scene::narrow::{real, vector};
use shared_math::bindings::Features;
use shared_math::g_buffer::{Finish, Screen};
use shared_math::material::MaterialFeatures;
use shared_math::records::DrawFlags;
use shared_math::render_target::RenderTarget;

use crate::builder::FrameBuilder;
use crate::pass::{RasterTarget, Resource};
use crate::plan::Plan;
use crate::records::views;

/// Draws the depth, normal and roughness of the draws with this flag, with one sample in each pixel.
pub fn g_buffer(plan: Plan, draws: DrawFlags, target: RenderTarget<f32>, builder: &mut FrameBuilder) {
    draw(plan, draws, Finish::Base, false, target, builder);
    builder.lighting.push(Resource::Buffer(target.handle));
}

/// The same for clear coats.
pub fn coats(plan: Plan, draws: DrawFlags, builder: &mut FrameBuilder) -> BufferHandle {
    draw(plan, draws, Finish::Coat, false, builder.target(plan.size), builder)
}

/// The same for the nearest faces that face away.
pub fn backs(plan: Plan, draws: DrawFlags, builder: &mut FrameBuilder) -> BufferHandle {
    draw(plan, draws, Finish::Base, true, builder.target(plan.size), builder)
}

fn draw(
    plan: Plan,
    draws: DrawFlags,
    finish: Finish,
    is_inverted: bool,
    target: RenderTarget<f32>,
    builder: &mut FrameBuilder,
) -> BufferHandle {
    let regions = views::g_buffer_regions(plan, is_inverted, builder);
    let pass = builder.add_raster("g-buffer", &regions, draws, RasterTarget::Offscreen(target.handle));
    let Features { materials, user_code, .. } = pass.features;
    let materials = MaterialFeatures { blended: false, ..materials };
    pass.features = Features { samples: 1, g_buffer: Some(finish), materials, user_code, ..Features::default() };
    target.handle
}

/// The record that converts between pixels and view space. Fog needs it even without a G-buffer.
pub fn screen(plan: Plan, g_buffer: Option<RenderTarget<f32>>) -> Screen<f32> {
    let camera = &plan.scene.camera;
    let pixel = camera.pixel_size(plan.size);
    Screen {
        axes: [camera.right, -camera.up, camera.forward].map(vector),
        pixel: real(pixel.y),
        pixel_aspect: real(pixel.x / pixel.y),
        principal_point: camera.principal_point(plan.size).to_array().map(real).into(),
        centre: plan.size.map(|side| side as f32 / 2.0).into(),
        g_buffer: g_buffer.unwrap_or(RenderTarget::zeroed()),
    }
}
