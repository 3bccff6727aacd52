//! The passes of each screen-space or traced effect: its kernel, and the blurs that take its noise out.

use lanes::number::Row;
use lanes::prelude::*;
use scene::narrow::{int, real};
use scene::settings::{EffectSettings, ReflectionSettings};
use scene::world::Primitive;
use shared_math::debug_view::DebugView;
use shared_math::effects::blur::Blur;
use shared_math::effects::ray_reflections::RayReflections;
use shared_math::effects::reflection::{MIRROR, Reflection};
use shared_math::effects::ssao::Ssao;
use shared_math::effects::ssgi::Ssgi;
use shared_math::effects::ssr::Ssr;
use shared_math::effects::{EffectTerm, ScreenEffect};
use shared_math::geometry::bvh::RayFlags;
use shared_math::lighting::LightingFeatures;
use shared_math::lights::LightFeatures;
use shared_math::records::DrawFlags;
use shared_math::render_target::RenderTarget;
use strum::EnumCount;

use crate::builder::FrameBuilder;
use crate::filter::FilterKind;
use crate::pass::Resource;
use crate::plan::Plan;
use crate::records::tlas::{self, TracedDraws};

/// One blur, across and then down.
#[derive(Clone, Copy)]
struct BlurStep {
    /// Pixels from one tap to the next.
    step: usize,
    /// Surfaces up to the first roughness stay sharp, and from the second they are blurred in full.
    roughness: [f32; 2],
}

/// A range of roughness that takes in every surface.
const ALWAYS: [f32; 2] = [-2.0, -1.0];

/// The effects that the lit image or the debug view needs, in order.
pub fn shown(plan: Plan) -> Vec<(ScreenEffect, EffectSettings)> {
    let is_shown = |effect: ScreenEffect| match plan.scene.settings.image.view {
        None | Some(DebugView::Hdr | DebugView::AmbientDiffuse | DebugView::AmbientSpecular) => true,
        Some(DebugView::Effect(viewed)) => {
            effect == viewed || (viewed.reads_lit_picture() && effect.term() == EffectTerm::Occlusion)
        }
        Some(_) => false,
    };
    let has_any = !plan.adjustments.without_post && !plan.bounds.is_empty();
    plan.scene.settings.screen_effects.iter().copied().filter(|&(effect, _)| has_any && is_shown(effect)).collect()
}

/// What a frame's effects share.
pub struct Effects<'a> {
    plan: Plan<'a>,
    draws: &'a [Row],
    g_buffer: BufferHandle,
    /// The render target between a blur's two directions.
    spare: RenderTarget<f32>,
    /// The lit picture, once it has been drawn.
    pub lit: BufferHandle,
    pub results: [BufferHandle; ScreenEffect::COUNT],
    /// What rays can hit, if the scene asks for hardware ray queries.
    pub traced: Option<TracedDraws>,
}

impl<'a> Effects<'a> {
    pub fn new(plan: Plan<'a>, draws: &'a [Row], g_buffer: RenderTarget<f32>, builder: &mut FrameBuilder) -> Self {
        let spare = builder.target(plan.size);
        Self {
            plan,
            draws,
            g_buffer: g_buffer.handle,
            spare,
            lit: Value::zeroed(),
            results: Value::zeroed(),
            traced: None,
        }
    }

    /// Adds an effect's passes. Whatever is shaded after them gathers its result.
    pub fn add(&mut self, effect: ScreenEffect, settings: EffectSettings, builder: &mut FrameBuilder) {
        let lit = self.lit;
        let result = builder.target(self.plan.size);
        let reads = Vec::from_iter([self.g_buffer].into_iter().chain(effect.reads_lit_picture().then_some(lit)));
        let name = effect.name();
        let kind = FilterKind::Effect(effect);
        let blurs = match settings {
            EffectSettings::Ssao { intensity, radius } => {
                builder.add_filter(
                    name,
                    kind,
                    Ssao { intensity: real(intensity), radius: real(radius) },
                    &reads,
                    result,
                );
                vec![BlurStep { step: 1, roughness: ALWAYS }]
            }
            EffectSettings::Ssgi { intensity, max_distance, rays } => {
                let record = Ssgi {
                    intensity: real(intensity),
                    max_distance: real(max_distance),
                    rays: int(rays as usize),
                    lit,
                };
                builder.add_filter(name, kind, record, &reads, result);
                [1, self.wide_step(200), self.wide_step(90)].map(|step| BlurStep { step, roughness: ALWAYS }).into()
            }
            EffectSettings::RayReflections { reflection, hardware } => {
                let (tlas, meshes) = tlas::build(self.plan, self.draws, reflected_draws, builder);
                self.traced = hardware.then_some(meshes);
                let vertices = builder.vertices.clone();
                let pass = builder.add_filter(
                    name,
                    kind,
                    RayReflections { reflection: record(reflection), tlas },
                    &reads,
                    result,
                );
                pass.reads.extend(vertices);
                let lights = LightFeatures { traced: true, ..LightFeatures::default() };
                pass.features.lighting =
                    LightingFeatures { lights, ibl: pass.features.lighting.ibl, ..Default::default() };
                self.glossy_blurs()
            }
            EffectSettings::Ssr(reflection) => {
                builder.add_filter(name, kind, Ssr { reflection: record(reflection), lit }, &reads, result);
                self.glossy_blurs()
            }
        };
        blurs.into_iter().for_each(|blur| self.blur(result, blur, builder));
        self.results[effect as usize] = result.handle;
        builder.features.effects[effect as usize] = true;
        builder.features.lighting.indirect = true;
        builder.lighting.push(Resource::Buffer(result.handle));
    }

    /// Successively wider blurs for reflections. The rougher a surface is, the more of them apply.
    fn glossy_blurs(&self) -> Vec<BlurStep> {
        vec![
            BlurStep { step: 1, roughness: [MIRROR, 2.0 * MIRROR] },
            BlurStep { step: self.wide_step(240), roughness: [0.15, 0.3] },
            BlurStep { step: self.wide_step(90), roughness: [0.3, 0.45] },
        ]
    }

    /// A tap spacing of the image's height over `parts`. It is odd, so that the taps still cover the 4x4 noise pattern.
    fn wide_step(&self, parts: u32) -> usize {
        (self.plan.size[1] / parts) as usize | 1
    }

    fn blur(&self, target: RenderTarget<f32>, BlurStep { step, roughness }: BlurStep, builder: &mut FrameBuilder) {
        for (source, output, step) in [(target, self.spare, [step, 0]), (self.spare, target, [0, step])] {
            let blur = Blur { source: source.handle, step: step.map(int), roughness: roughness.into() };
            builder.add_filter("blur", FilterKind::Blur, blur, &[self.g_buffer, source.handle], output);
        }
    }
}

fn record(settings: ReflectionSettings) -> Reflection<f32> {
    Reflection {
        intensity: real(settings.intensity),
        max_distance: real(settings.max_distance),
        max_roughness: real(settings.max_roughness),
    }
}

/// Traced reflections show what is opaque and does not refract.
fn reflected_draws(primitive: &Primitive, flags: DrawFlags) -> RayFlags {
    if flags.contains(DrawFlags::BACKDROP) && !tlas::faces_camera(primitive) {
        RayFlags::INDIRECT
    } else {
        RayFlags::empty()
    }
}
