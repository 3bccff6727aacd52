//! The path tracer's pass.

use std::sync::Arc;

use assets::model::AlphaMode;
use lanes::number::Row;
use lanes::prelude::*;
use scene::narrow::{int, real};
use scene::world::Primitive;
use shared_math::geometry::bvh::{FAR, RayFlags};
use shared_math::path_tracing::Tracing;
use shared_math::records::{DrawFlags, Header};
use shared_math::render_target::{BRIGHTEST, RenderTarget};

use crate::builder::FrameBuilder;
use crate::filter::FilterKind;
use crate::pass::PassKind;
use crate::plan::Plan;
use crate::records::tlas;
use crate::records::{mesh_lights, sky};

/// Returns the lit picture.
pub fn trace(plan: Plan, draws: &[Row], header: &mut Header<f32>, builder: &mut FrameBuilder) -> RenderTarget<f32> {
    let settings = plan.scene.settings.path;
    let camera = &plan.scene.camera;
    let (tlas, traced) = tlas::build(plan, draws, |primitive, flags| ray_flags(plan, primitive, flags), builder);
    let sums = builder.target(plan.size);
    let tracing = Tracing {
        samples: [0, settings.samples as usize].map(int),
        bounces: int(settings.bounces as usize),
        seed: settings.seed.cast_signed().into(),
        // A frame that is resumed puts them here.
        earlier: RenderTarget { handle: builder.rows.store(&Arc::new(vec![0; 4])), ..sums },
        clamp: settings.clamp.map_or(BRIGHTEST, real),
        depths: vec2(real(camera.near), plan.far.map_or(FAR, real)),
        tlas,
        mesh_lights: mesh_lights::write(plan, draws, &traced, builder),
        sky: sky::write(plan, builder),
        splits_terms: plan.adjustments.lighting_only.into(),
    };
    header.tracing = builder.push(tracing);
    builder.add_pass("trace", [&builder.vertices[..], &builder.lighting].concat(), PassKind::Trace(sums.handle));
    let lit = builder.target(plan.size);
    builder.add_filter("trace", FilterKind::Mean, sums, &[sums.handle], lit).probe_name = Some("traced".into());
    lit
}

/// Returns the results for the middle triangle of the draw in this slot.
pub fn furnace(plan: Plan, slot: usize, builder: &mut FrameBuilder) -> RenderTarget<f32> {
    let instance = &plan.scene.contents.instances[slot];
    let triangle = instance.first_id + plan.scene.contents.primitives[instance.primitive].triangle_count() as i32 / 2;
    let results = builder.target(plan.size);
    builder.add_filter("furnace", FilterKind::Furnace, Int::from(triangle), &[], results).reads =
        builder.vertices.clone();
    results
}

fn ray_flags(plan: Plan, primitive: &Primitive, flags: DrawFlags) -> RayFlags {
    let contents = &plan.scene.contents;
    let material = &contents.materials[primitive.material];
    let is_solid = !tlas::faces_camera(primitive);
    let all = [
        (true, RayFlags::CAMERA),
        (is_solid, RayFlags::INDIRECT),
        (contents.casts_shadow(primitive), RayFlags::SHADOW),
        (material.alpha_mode == AlphaMode::Opaque && !material.refracts(), RayFlags::OPAQUE),
        (material.has_volume(), RayFlags::VOLUME),
    ];
    let is_shown = flags.intersects(DrawFlags::OPAQUE | DrawFlags::BLENDED) && primitive.triangle_count() > 0;
    all.into_iter().filter_map(|(is_set, flag)| (is_set && is_shown).then_some(flag)).collect()
}
