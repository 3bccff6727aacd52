//! The passes that give each draw its status.

use lanes::prelude::*;
use scene::narrow::int;
use shared_math::geometry::cull::{Culling, HI_Z_CELL};

use crate::plan::Plan;
use crate::store::Store;
use crate::{JobKind, Pass, TriangleCounts, pyramid, views};

/// Drawing the occluders a second time pays only if there is much that they might hide.
fn is_occlusion_worthwhile(plan: Plan, tally: TriangleCounts) -> bool {
    let samples = plan.size[0] as usize * plan.size[1] as usize * plan.samples;
    tally.small_draws >= 32 && tally.solid + tally.blended - tally.occluding >= (samples / 16).max(4 * tally.occluding)
}

/// Returns the handle of the statuses, if there is any draw.
pub(super) fn build(plan: Plan, tally: TriangleCounts, store: &mut Store) -> Option<Int<f32>> {
    let count = Some(plan.scene.contents.instances.all().len()).filter(|&count| count > 0)?;
    let mut culling = Culling { view: store.push(views::whole_picture(plan)), count: int(count), occluders: int(0) };
    if tally.occluding > 0 && plan.scene.settings.culling.occlusion.unwrap_or(is_occlusion_worthwhile(plan, tally)) {
        let (regions, cells) =
            (views::picture_regions(plan, None, store), plan.size.map(|side| side.div_ceil(HI_Z_CELL as u32)));
        culling.occluders =
            pyramid::build(cells, JobKind::DownsampleDepth, store, |output| Pass::Occluders { regions, output });
    }
    let record = store.push(culling);
    let statuses = store.compute(JobKind::Cull, record, count, count.div_ceil(4));
    store.flush_jobs();
    Some(statuses)
}
