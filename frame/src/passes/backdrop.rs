//! Lit pictures of what lies behind: for effects to read, and for glass to show.

use lanes::prelude::*;
use shared_math::bindings::Features;
use shared_math::bsdf::LobeFlags;
use shared_math::records::{DrawFlags, Header};
use shared_math::render_target::RenderTarget;

use super::panes;
use super::pyramid::Pyramid;
use crate::builder::FrameBuilder;
use crate::filter::FilterKind;
use crate::job::JobKind;
use crate::pass::{PassKind, RasterTarget, Region, Resource};
use crate::plan::Plan;
use crate::records::views;

fn light_opaque<'a>(
    name: &'static str,
    regions: &[Region],
    output: BufferHandle,
    builder: &'a mut FrameBuilder,
) -> &'a mut Features {
    let features =
        &mut builder.add_raster(name, regions, DrawFlags::BACKDROP, RasterTarget::Offscreen(output)).features;
    if !features.lighting.lights.rays.translucent {
        features.materials.lobes.remove(LobeFlags::TRANSMISSION | LobeFlags::DISPERSION);
    }
    features.materials.blended = false;
    features.probe = false;
    features.view = None;
    features
}

/// The picture that screen-space effects take their light from. It has the G-buffer's samples, so that no colour strays
/// across an edge.
pub fn lit_picture(plan: Plan, builder: &mut FrameBuilder) -> BufferHandle {
    let output = builder.target(plan.size).handle;
    light_opaque("opaque", &views::g_buffer_regions(plan, false, builder), output, builder).samples = 1;
    output
}

/// Whether anything is seen through glass.
pub fn is_needed(plan: Plan, builder: &FrameBuilder) -> bool {
    builder.features.materials.lobes.contains(LobeFlags::TRANSMISSION) && plan.scene.settings.image.is_lit()
}

/// The blurred pyramid that refraction reads, if anything refracts. Returns whether any glass was peeled.
pub fn backdrop(plan: Plan, regions: &[Region], header: &mut Header<f32>, builder: &mut FrameBuilder) -> bool {
    if !is_needed(plan, builder) {
        return false;
    }
    let pyramid = Pyramid::new(plan.size, builder);
    let peels = panes::peels(plan);
    let opaque = if peels == 0 { pyramid.first_level() } else { builder.target(plan.size) };
    light_opaque("backdrop", regions, opaque.handle, builder);
    header.backdrop = pyramid.texture;
    header.opaque = opaque.handle;
    builder.features.lighting.backdrop = true;
    builder.lighting.push(Resource::Buffer(pyramid.buffer));
    let refill = |source: RenderTarget<f32>, builder: &mut FrameBuilder| {
        if peels > 0 {
            builder.add_filter("backdrop", FilterKind::Copy, source, &[source.handle], pyramid.first_level());
        }
        pyramid.downsample("backdrop", JobKind::DownsampleColor, builder);
    };
    refill(opaque, builder);
    if peels == 0 {
        return false;
    }

    // From the back: each pass's glass shows what the one before it drew.
    let peeled = builder.target(plan.size);
    for panes in (1..=peels).rev() {
        let pass = builder.add_raster("backdrop", regions, DrawFlags::BACKDROP, RasterTarget::Offscreen(peeled.handle));
        pass.reads.push(Resource::Buffer(opaque.handle));
        pass.features = Features { peels: true, probe: false, view: None, ..pass.features };
        pass.features.materials.blended = true;
        if let PassKind::Raster(raster) = &mut pass.kind {
            raster.panes = panes;
        }
        refill(peeled, builder);
    }
    header.peeled = peeled.handle;
    builder.features.lighting.pane_outlines = true;
    builder.lighting.push(Resource::Buffer(peeled.handle));
    true
}
