//! The scene's `[[pass]]` tables.

use lanes::number::Row;
use lanes::prelude::*;
use scene::narrow::int;
use scene::settings::Target;
use scene::shaders::{FrameTexture, Geometry, ScenePass, SceneValues};
use shared_math::post::present::Composite;
use shared_math::records::{DrawFlags, Primitive};
use shared_math::render_pass::pipeline::Format;
use shared_math::render_pass::setup::TriangleRun;
use shared_math::render_pass::vertex::VertexRun;

use super::pipeline::{self, Batch, Drawing};
use crate::builder::FrameBuilder;
use crate::plan::Plan;
use crate::records::draws::draw_at;

/// Adds them all, and returns the composite that shows the last one's target, if there is any.
pub fn user_passes(plan: Plan, draws: &[Row], builder: &mut FrameBuilder) -> Option<Composite<f32>> {
    let mut composite = None;
    for (index, pass) in plan.scene.passes.iter().enumerate() {
        let batches = batches(plan, pass, draws, builder);
        let targets = Vec::from_iter(pass.starts.iter().map(|_| builder.target(pass.size)));
        let drawing = Drawing {
            name: "passes",
            pipeline: &pass.pipeline,
            block: &pass.linked.block,
            batches,
            size: pass.size,
            targets: targets.iter().map(|target| target.handle).zip(pass.starts.iter().copied()).collect(),
        };
        let name = format!("pass {}", pass.name.clone().unwrap_or(index.to_string()));
        let first = pass.pipeline.targets.first().filter(|target| !target.format.is_integer());
        pipeline::add(&drawing, builder).probe_name = first.map(|_| name);
        let names = (0..pass.pipeline.targets.len()).map(Target::Color).chain([Target::Depth]);
        names.zip(&targets).for_each(|(name, &target)| builder.offer(FrameTexture::Pass(index, name), target));
        composite = first.map(|first| Composite {
            source: targets[0],
            shown: targets[0],
            is_linear: (first.format == Format::Rgba8UnormSrgb).into(),
            ..Composite::zeroed()
        });
    }
    composite
}

fn batches(plan: Plan, pass: &ScenePass, draws: &[Row], builder: &mut FrameBuilder) -> Vec<Batch> {
    let scene_values = SceneValues { size: pass.size, ..plan.scene_values() };
    let block = &pass.linked.block;
    let facing = |mut batch: Batch, is_mirrored: bool, culls: [bool; 2]| {
        batch.triangles.is_front_clockwise = (pass.is_front_clockwise != is_mirrored).into();
        batch.triangles.culls = pass.culls.unwrap_or(culls).map(Mask::from);
        batch
    };
    if let Geometry::Listed(listed) = &pass.geometry {
        let row = builder.block(block, &scene_values);
        return vec![facing(Batch::of_listed(listed, row, builder), false, [false; 2])];
    }
    let contents = &plan.scene.contents;
    let shared = (!block.is_per_object()).then(|| builder.block(block, &scene_values));
    let batch = |(slot, instance): (usize, &scene::world::Instance)| {
        let own = &contents.primitives[instance.primitive];
        let draw = draw_at(draws, slot);
        let Primitive { vertices, triangles, tangent, color, .. } =
            read::<f32, _>(builder.records.as_flattened(), draw.primitive);
        let scene_values = SceneValues {
            model: instance.transform,
            material: Some(&contents.materials[own.material]),
            ..scene_values
        };
        let block = shared.unwrap_or_else(|| builder.block(block, &scene_values));
        let stride = int(own.mesh.layout.stride);
        let batch = Batch {
            vertices: VertexRun {
                sources: [vertices; 2],
                strides: [stride; 2],
                tangent,
                color,
                block,
                ..Value::zeroed()
            },
            triangles: TriangleRun { indices: triangles, index_scale: stride, ..Value::zeroed() },
        };
        let batch = batch.counted([own.mesh.vertex_count, draw.triangle_count.get() as usize, 1]);
        let has = |flag| draw.flags.has(flag).get();
        facing(batch, has(DrawFlags::MIRRORED), [false, !has(DrawFlags::DOUBLE_SIDED)])
    };
    plan.scene.pass_instances().map(batch).collect()
}
