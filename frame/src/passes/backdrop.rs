//! Lit pictures of what is opaque and does not refract: for effects to read, and for refracting surfaces to show.

use lanes::prelude::*;
use shared_math::bsdf::LobeFlags;
use shared_math::records::{DrawFlags, RecordRow};

use super::pyramid::Pyramid;
use crate::builder::FrameBuilder;
use crate::job::JobKind;
use crate::pass::{RasterTarget, Region, Resource};
use crate::plan::Plan;

fn light_opaque(name: &'static str, regions: &[Region], output: BufferHandle, builder: &mut FrameBuilder) {
    let features =
        &mut builder.add_raster(name, regions, DrawFlags::BACKDROP, RasterTarget::Offscreen(output)).features;
    if !features.lighting.lights.rays.translucent {
        features.materials.lobes.remove(LobeFlags::TRANSMISSION | LobeFlags::DISPERSION);
    }
    features.materials.blended = false;
    features.probe = false;
    features.view = None;
}

/// The picture that screen-space effects take their light from.
pub fn lit_picture(plan: Plan, regions: &[Region], builder: &mut FrameBuilder) -> BufferHandle {
    let output = builder.target(plan.size).handle;
    light_opaque("opaque", regions, output, builder);
    output
}

/// The blurred pyramid that refraction reads, if anything refracts. Returns the row of its texture.
pub fn backdrop(plan: Plan, regions: &[Region], builder: &mut FrameBuilder) -> Option<RecordRow> {
    if !builder.features.materials.lobes.contains(LobeFlags::TRANSMISSION) || !plan.scene.settings.image.is_lit() {
        return None;
    }
    let pyramid = Pyramid::new(plan.size, builder);
    light_opaque("backdrop", regions, pyramid.buffer, builder);
    pyramid.downsample("backdrop", JobKind::DownsampleColor, builder);
    builder.features.lighting.backdrop = true;
    builder.lighting.push(Resource::Buffer(pyramid.buffer));
    Some(pyramid.texture)
}
