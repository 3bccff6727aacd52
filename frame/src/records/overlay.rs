//! The record of a scene's text.

use lanes::prelude::*;
use scene::narrow::int;
use shared_math::overlay::Overlay;

use crate::builder::FrameBuilder;
use crate::plan::Plan;

/// The scene's text, if it has any.
pub fn overlay(plan: Plan, builder: &mut FrameBuilder) -> Overlay<f32> {
    plan.scene.text_overlay.as_ref().map_or(Overlay::zeroed(), |text| Overlay {
        cells: builder.rows.store(&text.cells),
        columns: int(text.columns),
        atlas: builder.texels.store(&text.atlas),
    })
}
