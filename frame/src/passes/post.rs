//! The post-processing passes.

use lanes::color::srgb_decode;
use lanes::prelude::*;
use scene::narrow::{int, real, vector};
use scene::settings::{BloomSettings, GradeSettings, PostSettings, SceneTexture, VignetteSettings};
use scene::shaders::FrameTexture;
use shared_math::post::bloom::{BloomBlur, BloomDownsample, BloomUpsample, LEVELS};
use shared_math::post::grading::{Grade, Vignette};
use shared_math::post::present::Composite;
use shared_math::render_target::RenderTarget;
use shared_math::tonemap::Display;

use super::scene_textures::is_bound;
use super::user_effects::user_effects;
use crate::FilterKind;
use crate::builder::{FrameBuilder, size_of};
use crate::pass::{PassKind, Resource};
use crate::plan::Plan;
use crate::records::overlay::overlay;

/// Whether any post-processing is needed.
pub fn is_needed(plan: Plan, settings: &PostSettings, display: Display) -> bool {
    let scene = plan.scene;
    let changes_light = settings.grade != PostSettings::PLAIN.grade
        || settings.vignette.intensity > 0.0
        || settings.bloom.intensity > 0.0
        || !scene.effects.is_empty()
        || !scene.passes.is_empty();
    let image = &scene.settings.image;
    let changes_display =
        image.fade > 0.0 || image.matte.is_some() || scene.text_overlay.is_some() || display != Display::Sdr;
    plan.has_post() && (changes_light || changes_display)
}

/// The sum of a bloom's levels, at the first one's size.
struct Bloom {
    sum: RenderTarget<f32>,
    /// What that is multiplied by.
    strength: f32,
}

fn bloom(plan: Plan, settings: BloomSettings, lit: RenderTarget<f32>, builder: &mut FrameBuilder) -> Option<Bloom> {
    if settings.intensity <= 0.0 {
        return None;
    }
    let mut levels = Vec::new();
    let mut source = lit;
    while levels.is_empty() || (levels.len() < LEVELS && size_of(source) != [1; 2]) {
        let output = builder.target(size_of(source).map(|side| side.div_ceil(2)));
        let threshold = if levels.is_empty() { real(settings.threshold / plan.exposure) } else { 0.0 };
        builder.add_filter(
            "bloom",
            FilterKind::BloomDownsample,
            BloomDownsample { source, threshold },
            &[source.handle],
            output,
        );
        levels.push(output);
        source = output;
    }
    // That of a tent filter with this radius, but never so narrow that the levels' texels show.
    let deviation = real((settings.radius * settings.radius / 2.0).max(0.35 + 0.15 * settings.radius).sqrt());
    for (index, &level) in levels.iter().enumerate().rev().skip(1) {
        let lower = [[1, 0], [0, 1]].into_iter().fold(source, |source, step| {
            let output = builder.target(size_of(source));
            let blur = BloomBlur { source, deviation, step: step.map(int) };
            builder.add_filter("bloom", FilterKind::BloomBlur, blur, &[source.handle], output);
            output
        });
        let sum = builder.target(size_of(level));
        let upsample = BloomUpsample { source: level, lower };
        let pass = builder.add_filter("bloom", FilterKind::BloomUpsample, upsample, &[level.handle, lower.handle], sum);
        pass.probe_name = (index == 0).then(|| "bloom".into());
        source = sum;
    }
    Some(Bloom { sum: source, strength: real(settings.intensity / levels.len() as f64) })
}

/// Adds all that comes between the lit picture and the last pass, and returns that pass's settings.
pub fn finish(
    plan: Plan,
    settings: &PostSettings,
    lit: RenderTarget<f32>,
    builder: &mut FrameBuilder,
) -> Composite<f32> {
    let bloom = bloom(plan, settings.bloom, lit, builder);
    let source = user_effects(plan, false, lit, builder);
    let mut composite = composite(settings, source, bloom, builder);
    if is_bound(plan, &[SceneTexture::Hdr]) {
        let light = flattened(plan, FilterKind::Light, composite, builder);
        builder.offer(FrameTexture::Scene(SceneTexture::Hdr), light);
    }
    if is_bound(plan, &[SceneTexture::Picture]) || plan.scene.effects.iter().any(|effect| effect.is_after_tonemap) {
        let shown = flattened(plan, FilterKind::Display, composite, builder);
        composite.shown = user_effects(plan, true, shown, builder);
        builder.offer(FrameTexture::Scene(SceneTexture::Picture), composite.shown);
    }
    composite
}

/// What adds the bloom, grades, vignettes and tone-maps.
fn composite(
    settings: &PostSettings,
    source: RenderTarget<f32>,
    bloom: Option<Bloom>,
    builder: &mut FrameBuilder,
) -> Composite<f32> {
    let mut composite = Composite { source, ..Composite::zeroed() };
    if let Some(Bloom { sum, strength }) = bloom {
        composite = Composite { bloom: sum, bloom_strength: strength, ..composite };
    }
    if settings.grade != PostSettings::PLAIN.grade {
        let GradeSettings { lift, gamma, gain } = settings.grade;
        composite.grade = builder.push(Grade { lift: vector(lift), gamma: vector(gamma), gain: vector(gain) });
    }
    let VignetteSettings { intensity, radius, smoothness } = settings.vignette;
    if intensity > 0.0 {
        composite.vignette =
            builder.push(Vignette { intensity: real(intensity), radius: real(radius), smoothness: real(smoothness) });
    }
    composite
}

fn inputs(Composite { source, bloom, shown, .. }: Composite<f32>) -> Vec<BufferHandle> {
    [source, bloom, shown].into_iter().filter(|&target| size_of(target) != [0; 2]).map(|target| target.handle).collect()
}

/// A composite in a render target, as light or as display values.
fn flattened(plan: Plan, kind: FilterKind, composite: Composite<f32>, builder: &mut FrameBuilder) -> RenderTarget<f32> {
    let output = builder.target(plan.size);
    builder.add_filter("composite", kind, composite, &inputs(composite), output);
    output
}

/// Fills the canvas with a composite, faded and with the text on top.
pub fn present(plan: Plan, mut composite: Composite<f32>, builder: &mut FrameBuilder) {
    composite.fade = real(plan.scene.settings.image.fade);
    composite.overlay = overlay(plan, builder);
    if let Some(levels) = plan.scene.settings.image.matte {
        let encoded = Vec3::from(levels.map(|level| f32::from(level) / 255.0));
        let is_linear = builder.features.output.display != Display::Sdr;
        composite.matte = if is_linear { encoded.map(srgb_decode) } else { encoded }.extend(1.0);
    }
    let record = builder.push(composite);
    builder.add_pass(
        "composite",
        inputs(composite).into_iter().map(Resource::Buffer).collect(),
        PassKind::Present(record),
    );
}
