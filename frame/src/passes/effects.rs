//! The passes of each screen-space or traced effect: its kernel, and the blurs that take its noise out.

use lanes::number::Row;
use lanes::prelude::*;
use scene::narrow::{int, real};
use scene::settings::{EffectSettings, ReflectionSettings};
use scene::world::Primitive;
use shared_math::bindings::Features;
use shared_math::bsdf::LobeFlags;
use shared_math::debug_view::DebugView;
use shared_math::effects::blur::Blur;
use shared_math::effects::environment_shadows::EnvironmentShadows;
use shared_math::effects::ray_reflections::RayReflections;
use shared_math::effects::reflection::{MIRROR, Reflection};
use shared_math::effects::sky_rays::SkyRays;
use shared_math::effects::ssao::Ssao;
use shared_math::effects::ssgi::Ssgi;
use shared_math::effects::ssr::Ssr;
use shared_math::effects::{RESULTS, ScreenEffect};
use shared_math::g_buffer::Finish;
use shared_math::geometry::bvh::{RayFlags, Tlas};
use shared_math::lighting::LightingFeatures;
use shared_math::lights::LightFeatures;
use shared_math::records::DrawFlags;
use shared_math::render_target::RenderTarget;

use super::{backdrop, g_buffer};
use crate::builder::FrameBuilder;
use crate::filter::FilterKind;
use crate::pass::Resource;
use crate::plan::Plan;
use crate::records::sky;
use crate::records::tlas::{self, TracedDraws};

/// One blur, across and then down.
#[derive(Clone, Copy)]
struct BlurStep {
    /// Pixels from one tap to the next.
    step: usize,
    /// Surfaces up to the first roughness stay sharp, and from the second they are blurred in full.
    roughness: [f32; 2],
    softens_outlines: bool,
}

/// A range of roughness that takes in every surface.
const ALWAYS: [f32; 2] = [-2.0, -1.0];

/// The effects that the lit image or the debug view needs, in order.
pub fn shown(plan: Plan) -> Vec<(ScreenEffect, EffectSettings)> {
    let is_shown = |effect: ScreenEffect| match plan.scene.settings.image.view {
        None | Some(DebugView::Hdr | DebugView::AmbientDiffuse | DebugView::AmbientSpecular) => true,
        Some(DebugView::Effect(viewed)) => {
            effect == viewed
                || (viewed.reads_lit_picture() && effect.term().occludes())
                || (viewed, effect) == (ScreenEffect::RayReflections, ScreenEffect::EnvironmentShadows)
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
    /// The features of the frame before any effect.
    plain: Features,
    g_buffer: RenderTarget<f32>,
    /// The G-buffer of clear coats, and the TLAS of traced reflections, once they are needed.
    coats: Option<BufferHandle>,
    tlas: Option<Tlas<f32>>,
    /// Set by the environment's shadows, for the reflections that follow.
    sky: SkyRays<f32>,
    /// The render target between a blur's two directions.
    spare: RenderTarget<f32>,
    /// The lit picture and the G-buffer of back faces, once they have been drawn.
    lit: BufferHandle,
    backs: BufferHandle,
    pub results: [BufferHandle; RESULTS.len()],
    /// What rays can hit, if the scene asks for hardware ray queries.
    pub traced: Option<TracedDraws>,
}

impl<'a> Effects<'a> {
    pub fn new(plan: Plan<'a>, draws: &'a [Row], g_buffer: RenderTarget<f32>, builder: &mut FrameBuilder) -> Self {
        Self {
            plan,
            draws,
            plain: builder.features,
            g_buffer,
            coats: None,
            tlas: None,
            sky: Value::zeroed(),
            spare: builder.target(plan.size),
            lit: Value::zeroed(),
            backs: Value::zeroed(),
            results: Value::zeroed(),
            traced: None,
        }
    }

    /// Adds every effect's passes, for the draws with this flag. Whatever is shaded after them gathers their results, until
    /// another call fills the same render targets again.
    pub fn add_all(&mut self, draws: DrawFlags, builder: &mut FrameBuilder) {
        let LightingFeatures { fog, backdrop, pane_outlines, .. } = builder.features.lighting;
        let is_first = !builder.features.lighting.indirect;
        builder.features = self.plain;
        self.coats = None;
        g_buffer::g_buffer(self.plan, draws, self.g_buffer, builder);
        // Occlusion darkens the lit picture that the others read.
        let (occlusion, others): (Vec<_>, Vec<_>) =
            shown(self.plan).into_iter().partition(|(effect, _)| effect.term().occludes());
        occlusion.into_iter().for_each(|effect| self.add(effect, draws, is_first, builder));
        if others.iter().any(|(effect, _)| effect.reads_lit_picture()) {
            self.lit = backdrop::lit_picture(self.plan, builder);
            self.backs = g_buffer::backs(self.plan, draws, builder);
        }
        others.into_iter().for_each(|effect| self.add(effect, draws, is_first, builder));
        builder.features.lighting = LightingFeatures { fog, backdrop, pane_outlines, ..builder.features.lighting };
    }

    fn add(
        &mut self,
        (effect, settings): (ScreenEffect, EffectSettings),
        draws: DrawFlags,
        is_first: bool,
        builder: &mut FrameBuilder,
    ) {
        let has_coats = builder.features.materials.lobes.contains(LobeFlags::COAT);
        for (index, &(_, finish)) in RESULTS.iter().enumerate().filter(|(_, result)| result.0 == effect) {
            let guide = match finish {
                Finish::Base => self.g_buffer.handle,
                Finish::Coat if has_coats => {
                    *self.coats.get_or_insert_with(|| g_buffer::coats(self.plan, draws, builder))
                }
                Finish::Coat => continue,
            };
            let result = if is_first {
                builder.target(self.plan.size)
            } else {
                RenderTarget { handle: self.results[index], ..self.g_buffer }
            };
            self.draw(effect, settings, guide, result, builder);
            self.blurs(effect).into_iter().for_each(|blur| self.blur(result, guide, blur, builder));
            self.results[index] = result.handle;
            builder.features.effects[index] = true;
            builder.features.lighting.indirect = true;
            builder.lighting.push(Resource::Buffer(result.handle));
        }
    }

    fn draw(
        &mut self,
        effect: ScreenEffect,
        settings: EffectSettings,
        reflectors: BufferHandle,
        result: RenderTarget<f32>,
        builder: &mut FrameBuilder,
    ) {
        let Self { lit, backs, .. } = *self;
        let mut reads = vec![self.g_buffer.handle, reflectors];
        if effect.reads_lit_picture() {
            reads.extend([lit, backs]);
        }
        let reads = &reads;
        let name = effect.name();
        let kind = FilterKind::Effect(effect);
        let record = |settings: ReflectionSettings| Reflection {
            intensity: real(settings.intensity),
            max_distance: real(settings.max_distance),
            max_roughness: real(settings.max_roughness),
            reflectors,
        };
        match settings {
            EffectSettings::Ssao { intensity, radius } => {
                builder.add_filter(
                    name,
                    kind,
                    Ssao { intensity: real(intensity), radius: real(radius) },
                    reads,
                    result,
                );
            }
            EffectSettings::Ssgi { intensity, max_distance, rays } => {
                let [intensity, max_distance] = [intensity, max_distance].map(real);
                let ssgi = Ssgi { intensity, max_distance, rays: int(rays as usize), lit, backs };
                builder.add_filter(name, kind, ssgi, reads, result);
            }
            EffectSettings::EnvironmentShadows => {
                self.sky = sky::rays(self.plan, builder);
                let shadows = EnvironmentShadows { tlas: self.tlas(builder), sky: self.sky };
                add_traced(effect, shadows, reads, result, builder);
                builder.features.lighting.environment_shadows = true;
            }
            EffectSettings::RayReflections { reflection, .. } => {
                let reflections =
                    RayReflections { reflection: record(reflection), tlas: self.tlas(builder), sky: self.sky };
                add_traced(effect, reflections, reads, result, builder);
            }
            EffectSettings::Ssr(reflection) => {
                builder
                    .add_filter(name, kind, Ssr { reflection: record(reflection), lit, backs }, reads, result)
                    .features
                    .effects = Default::default();
            }
        }
    }

    fn tlas(&mut self, builder: &mut FrameBuilder) -> Tlas<f32> {
        *self.tlas.get_or_insert_with(|| {
            let (tlas, meshes) = tlas::build(self.plan, self.draws, reflected_draws, builder);
            let mut effects = self.plan.scene.settings.screen_effects.iter();
            let is_on_hardware =
                effects.any(|(_, own)| matches!(own, EffectSettings::RayReflections { hardware: true, .. }));
            self.traced = is_on_hardware.then_some(meshes);
            tlas
        })
    }

    /// A blur as wide as an effect's noise takes that out only where the picture is even. Further ones take out the rest,
    /// and the steps between its directions.
    fn blurs(&self, effect: ScreenEffect) -> Vec<BlurStep> {
        let always = |step| BlurStep { step, roughness: ALWAYS, softens_outlines: false };
        match effect {
            ScreenEffect::EnvironmentShadows => [1, 2].map(always).into(),
            ScreenEffect::Ssao => [1, 2, self.wide_step(240)].map(always).into(),
            ScreenEffect::Ssgi => [1, 2, self.wide_step(130)].map(always).into(),
            ScreenEffect::RayReflections | ScreenEffect::Ssr => vec![
                BlurStep { step: 1, roughness: [MIRROR, 2.0 * MIRROR], softens_outlines: effect == ScreenEffect::Ssr },
                BlurStep { roughness: [MIRROR, 3.0 * MIRROR], ..always(2) },
                BlurStep { roughness: [0.2, 0.4], ..always(self.wide_step(240)) },
            ],
        }
    }

    /// A tap spacing of the image's height over `parts`. It is odd, so that the taps still cover the noise's pattern.
    fn wide_step(&self, parts: u32) -> usize {
        (self.plan.size[1] / parts) as usize | 1
    }

    fn blur(&self, target: RenderTarget<f32>, guide: BufferHandle, blur: BlurStep, builder: &mut FrameBuilder) {
        for (source, output, step) in [(target, self.spare, [blur.step, 0]), (self.spare, target, [0, blur.step])] {
            let record = Blur {
                source: source.handle,
                guide,
                step: step.map(int),
                roughness: blur.roughness.into(),
                softens_outlines: blur.softens_outlines.into(),
            };
            builder.add_filter("blur", FilterKind::Blur, record, &[guide, source.handle], output).features =
                Features::default();
        }
    }
}

/// Adds a pass whose rays shade what they hit.
fn add_traced(
    effect: ScreenEffect,
    record: impl Value<f32>,
    reads: &[BufferHandle],
    result: RenderTarget<f32>,
    builder: &mut FrameBuilder,
) {
    let vertices = builder.vertices.clone();
    let pass = builder.add_filter(effect.name(), FilterKind::Effect(effect), record, reads, result);
    pass.reads.extend(vertices);
    let lights = LightFeatures { traced: true, ..LightFeatures::default() };
    let LightingFeatures { ibl, environment_shadows, .. } = pass.features.lighting;
    pass.features.lighting = LightingFeatures { lights, ibl, environment_shadows, ..Default::default() };
    pass.features.effects = Default::default();
}

/// Rays see what is opaque and does not refract.
fn reflected_draws(primitive: &Primitive, flags: DrawFlags) -> RayFlags {
    if flags.contains(DrawFlags::BACKDROP) && !tlas::faces_camera(primitive) {
        RayFlags::INDIRECT
    } else {
        RayFlags::empty()
    }
}
