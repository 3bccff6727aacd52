//! The passes of the shadow catcher.

use lanes::number::Row;
use lanes::prelude::*;
use scene::narrow::{int, real, vector};
use scene::world::Primitive;
use shared_math::floor::{Floor, FloorBlur};
use shared_math::records::Header;

use crate::builder::FrameBuilder;
use crate::filter::FilterKind;
use crate::pass::Resource;
use crate::plan::Plan;
use crate::records::{shadow_rays, sky};

/// Finds the floor's shadow, if the scene has a floor and the view shows it.
pub fn floor(plan: Plan, draws: &[Row], header: &mut Header<f32>, builder: &mut FrameBuilder) {
    let scene = plan.scene;
    let is_shown = plan.has_post() && (scene.settings.shadows.enabled || plan.is_path_traced());
    let Some((settings, height)) = scene.settings.floor.zip(scene.floor).filter(|_| is_shown) else { return };
    let casts = |primitive: &Primitive| scene.contents.casts_shadow(primitive);
    let Some((tlas, translucent)) = shadow_rays::casters(plan, draws, casts, builder) else { return };

    let (from_environment, directions) = sky::irradiance_from_above(plan);
    let floor = Floor {
        tlas,
        height: real(height - scene.camera.position.y),
        directions: builder.next_row(),
        from_environment: real(from_environment),
        casting: builder.next_row() + directions.len() as i32,
        opacity: real(settings.opacity),
    };
    directions.into_iter().for_each(|direction| _ = builder.push(vector(direction)));
    (0..scene.lights.all.len()).for_each(|index| {
        _ = builder.push(Mask::<f32>::from(plan.is_path_traced() || scene.lights.casts_shadows(index)))
    });

    let sums = builder.target(plan.size);
    let vertices = builder.vertices.clone();
    let pass = builder.add_filter("floor", FilterKind::TraceFloor, floor, &[], sums);
    pass.reads = vertices;
    pass.features.lighting.lights.rays.translucent = translucent;
    let across = builder.target(plan.size);
    for (source, output, step) in [(sums, across, [1, 0]), (across, sums, [0, 1])] {
        let record = FloorBlur { sums: source, step: step.map(int) };
        builder.add_filter("floor", FilterKind::BlurFloor, record, &[source.handle], output).features =
            Default::default();
    }
    builder.lighting.push(Resource::Buffer(sums.handle));
    builder.features.floor = true;
    header.floor = sums.handle;
}
