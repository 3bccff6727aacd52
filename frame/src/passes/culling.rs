//! The culling passes: the Hi-Z pyramid, and each draw's status.

use lanes::prelude::*;
use scene::narrow::int;
use shared_math::geometry::cull::{Culling, HI_Z_CELL};
use shared_math::records::DrawFlags;

use super::pyramid::Pyramid;
use crate::builder::FrameBuilder;
use crate::job::JobKind;
use crate::pass::{PassKind, RasterTarget, Resource};
use crate::plan::Plan;
use crate::records::draws::TriangleCounts;
use crate::records::views;

/// Drawing the occluders a second time pays only if there is much that they might hide.
fn is_occlusion_worthwhile(plan: Plan, counts: TriangleCounts) -> bool {
    let samples = plan.size[0] as usize * plan.size[1] as usize * plan.samples;
    counts.small_draws >= 32
        && counts.solid + counts.blended - counts.occluding >= (samples / 16).max(4 * counts.occluding)
}

/// Draws the occluders into a Hi-Z pyramid, if occlusion culling is on or likely to pay.
pub fn hi_z(plan: Plan, counts: TriangleCounts, builder: &mut FrameBuilder) -> Option<Pyramid> {
    if counts.occluding == 0 || !plan.scene.settings.culling.occlusion.unwrap_or(is_occlusion_worthwhile(plan, counts))
    {
        return None;
    }
    let regions = views::picture_regions(plan, None, builder);
    let pyramid = Pyramid::new(plan.size.map(|side| side.div_ceil(HI_Z_CELL as u32)), builder);
    builder.add_raster("culling", &regions, DrawFlags::OCCLUDER, RasterTarget::HiZ(pyramid.buffer));
    pyramid.downsample("culling", JobKind::DownsampleDepth, builder);
    Some(pyramid)
}

/// Returns the buffer of the draws' statuses, if there is any draw.
pub fn cull(plan: Plan, hi_z: Option<Pyramid>, builder: &mut FrameBuilder) -> Option<BufferHandle> {
    let count = Some(plan.scene.contents.instances.all().len()).filter(|&count| count > 0)?;
    let view = builder.push(views::whole_picture(plan));
    let occluders = hi_z.as_ref().map_or(int(0), |pyramid| pyramid.texture);
    let record = builder.push(Culling { view, count: int(count), occluders });
    let job = builder.job(JobKind::Cull, record, count, count.div_ceil(4));
    let statuses = job.output;
    let reads = Vec::from_iter(hi_z.map(|pyramid| Resource::Buffer(pyramid.buffer)));
    builder.add_pass("culling", reads, PassKind::Jobs(vec![job]));
    Some(statuses)
}
