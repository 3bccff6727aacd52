//! The fog's record, and the passes that fill its froxels.

use std::f64::consts::LOG2_E;

use lanes::prelude::*;
use scene::narrow::{real, vector};
use shared_math::debug_view::DebugView;
use shared_math::fog::froxel::FROXELS;
use shared_math::fog::{Fog, FogMethod};
use shared_math::records::RecordRow;

use crate::builder::FrameBuilder;
use crate::filter::FilterKind;
use crate::pass::Resource;
use crate::plan::Plan;

/// Returns the row of the fog's record, if there is any and the view shows it.
pub fn fog(plan: Plan, builder: &mut FrameBuilder) -> Option<RecordRow> {
    let is_shown = matches!(builder.features.view, None | Some(DebugView::Hdr | DebugView::Fog));
    let settings = plan.scene.settings.fog.filter(|_| is_shown && !plan.adjustments.without_post)?;
    let falloff = settings.height_falloff * LOG2_E;
    let has_froxels = settings.method == FogMethod::Froxel && !plan.is_path_traced();
    let froxels = if has_froxels { froxels(builder) } else { BufferHandle::zeroed() };
    builder.features.lighting.fog = Some(settings.method);
    Some(builder.push(Fog {
        color: vector(settings.color),
        log_density: real(libm::log2(settings.density) - falloff * (plan.scene.camera.position.y - settings.height)),
        falloff: real(falloff),
        phase_g: real(settings.phase_g),
        ambient: real(settings.ambient),
        distance: real(settings.max_distance),
        froxels,
    }))
}

/// Lights each froxel, and prefix-sums them along depth. Returns the handle of the sums.
fn froxels(builder: &mut FrameBuilder) -> BufferHandle {
    let size = [FROXELS[0], FROXELS[1] * FROXELS[2]].map(i32::cast_unsigned);
    let lit = builder.target(size);
    let summed = builder.target(size);
    builder.add_filter("fog", FilterKind::LightFroxels, (), &[], lit).reads =
        [&builder.lighting[..], &builder.vertices].concat();
    builder.add_filter("fog", FilterKind::SumFroxels, lit.handle, &[lit.handle], summed);
    builder.lighting.push(Resource::Buffer(summed.handle));
    summed.handle
}
