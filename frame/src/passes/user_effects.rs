//! The users' effects, in Rust or in WGSL.

use lanes::prelude::*;
use scene::settings::SceneTexture;
use scene::shaders::{Effect, EffectPasses, FrameTexture, Start, VertexLists};
use shared_math::post::EffectPass;
use shared_math::render_target::RenderTarget;

use super::pipeline::{self, Batch, Drawing};
use crate::builder::FrameBuilder;
use crate::filter::FilterKind;
use crate::pass::Pass;
use crate::plan::Plan;

/// Runs those that come before the tone map, or those that come after it. Returns the last render target written.
pub fn user_effects(
    plan: Plan,
    is_after_tonemap: bool,
    mut source: RenderTarget<f32>,
    builder: &mut FrameBuilder,
) -> RenderTarget<f32> {
    let mut spare = Vec::new();
    for effect in plan.scene.effects.iter().filter(|effect| effect.is_after_tonemap == is_after_tonemap) {
        let original = source;
        let count = match &effect.passes {
            EffectPasses::Rust(program) => program.passes,
            EffectPasses::Wgsl(_, pipelines) => pipelines.len(),
        };
        for pass in 0..count {
            let output = spare.pop().unwrap_or_else(|| builder.target(plan.size));
            let number = if count > 1 { format!(", pass {pass}") } else { String::new() };
            add(plan, effect, pass, [source, original, output], builder).probe_name =
                Some(format!("effect {}{number}", effect.name));
            spare.extend((pass > 0).then_some(source));
            source = output;
        }
        spare.extend((count > 0).then_some(original));
    }
    source
}

fn add<'a>(
    plan: Plan,
    effect: &Effect,
    pass: usize,
    [source, original, output]: [RenderTarget<f32>; 3],
    builder: &'a mut FrameBuilder,
) -> &'a mut Pass {
    builder.offer(FrameTexture::Previous, source);
    builder.offer(FrameTexture::Original, original);
    let parameters = builder.block(&effect.block, &plan.scene_values());
    match &effect.passes {
        EffectPasses::Rust(program) => {
            let normals =
                builder.drawn.get(&FrameTexture::Scene(SceneTexture::Normal)).filter(|_| program.reads_geometry);
            let inputs = [source, original, normals.map_or(source, |&(handle, _)| RenderTarget { handle, ..source })];
            let kind = FilterKind::Program([builder.effect_index(program), pass]);
            let reads: [BufferHandle; 3] = inputs.map(|input| input.handle);
            builder.add_filter("effects", kind, EffectPass { inputs, parameters }, &reads, output)
        }
        EffectPasses::Wgsl(_, pipelines) => {
            let drawing = Drawing {
                name: "effects",
                pipeline: &pipelines[pass],
                block: &effect.block,
                batches: vec![Batch::of_listed(&VertexLists::cover(), parameters, builder)],
                size: plan.size,
                targets: vec![(output.handle, Start::Over(FrameTexture::Previous))],
            };
            pipeline::add(&drawing, builder)
        }
    }
}
