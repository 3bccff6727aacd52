//! The record of the rasterizer's shadow rays, and the TLAS of their casters.

use assets::model::{AlphaMode, LightKind};
use lanes::number::Row;
use scene::narrow::int;
use scene::world::Primitive;
use shared_math::geometry::bvh::{RayFlags, Tlas};
use shared_math::lights::RayFeatures;
use shared_math::records::{DrawFlags, RecordRow};
use shared_math::shadowing::ShadowRays;

use super::tlas;
use crate::builder::FrameBuilder;
use crate::plan::Plan;

/// Returns the record's row, if any ray could meet a caster.
pub fn write(plan: Plan, draws: &[Row], builder: &mut FrameBuilder) -> Option<RecordRow> {
    let lights = &plan.scene.lights;
    let contents = &plan.scene.contents;
    let has_maps = lights.sun.is_some() || !lights.spots.is_empty();
    let is_unmapped = |primitive: &Primitive| contents.casts_unmapped_shadow(primitive);
    let is_met = |primitive: &Primitive| match lights.traced.is_empty() {
        true => has_maps && is_unmapped(primitive),
        false => contents.casts_shadow(primitive),
    };
    let (tlas, translucent) = casters(plan, draws, is_met, builder)?;
    let is_area = |index: &usize| lights.all[*index].light.kind == LightKind::Area;
    let has_unmapped = contents.primitives.iter().any(|(_, primitive)| is_unmapped(primitive));
    builder.features.lighting.lights.rays = RayFeatures {
        punctual: !lights.traced.iter().all(is_area) || has_maps && has_unmapped,
        area: lights.traced.iter().any(is_area),
        translucent,
    };
    let area_rays = int(plan.scene.settings.shadows.rays as usize);
    Some(builder.push(ShadowRays { tlas, area_rays, is_antialiased: (plan.samples > 1).into() }))
}

/// The TLAS of the primitives that rays can meet, if there are any, and whether light can pass through any of those.
pub fn casters(
    plan: Plan,
    draws: &[Row],
    is_met: impl Fn(&Primitive) -> bool,
    builder: &mut FrameBuilder,
) -> Option<(Tlas<f32>, bool)> {
    let contents = &plan.scene.contents;
    let met = || contents.primitives.iter().map(|(_, primitive)| primitive).filter(|primitive| is_met(primitive));
    met().next()?;
    let is_unmapped = |primitive: &Primitive| contents.casts_unmapped_shadow(primitive);
    let is_opaque = |primitive: &Primitive| {
        !is_unmapped(primitive) && contents.materials[primitive.material].alpha_mode == AlphaMode::Opaque
    };
    let flags_of = |primitive: &Primitive, flags: DrawFlags| {
        let is_shown = flags.intersects(DrawFlags::OPAQUE | DrawFlags::BLENDED) && is_met(primitive);
        let all = [
            (true, RayFlags::SHADOW),
            (is_unmapped(primitive), RayFlags::UNMAPPED),
            (is_opaque(primitive), RayFlags::OPAQUE),
        ];
        all.into_iter().filter_map(|(is_set, flag)| (is_set && is_shown).then_some(flag)).collect()
    };
    Some((tlas::build(plan, draws, flags_of, builder).0, !met().all(is_opaque)))
}
