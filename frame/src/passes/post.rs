//! The post-processing passes.

use lanes::prelude::*;
use scene::narrow::{int, real, vector};
use scene::settings::{BloomSettings, GradeSettings, PostSettings, VignetteSettings};
use shared_math::post::EffectPass;
use shared_math::post::bloom::{BloomBlur, BloomDownsample, BloomUpsample, LEVELS};
use shared_math::post::grading::{Grade, Vignette};
use shared_math::post::overlay::Overlay;
use shared_math::post::present::Composite;
use shared_math::render_target::RenderTarget;
use shared_math::tonemap::Display;

use crate::FilterKind;
use crate::builder::{FrameBuilder, size_of};
use crate::pass::{PassKind, Resource};
use crate::plan::Plan;

/// Whether any post-processing is needed.
pub fn is_needed(plan: Plan, settings: &PostSettings, display: Display) -> bool {
    let scene = plan.scene;
    let changes_light = settings.grade != PostSettings::PLAIN.grade
        || settings.vignette.intensity > 0.0
        || settings.bloom.intensity > 0.0
        || !scene.effects.is_empty();
    let changes_display = scene.settings.image.fade > 0.0 || scene.text_overlay.is_some() || display != Display::Sdr;
    plan.has_post() && (changes_light || changes_display)
}

/// The sum of a bloom's levels, at the first one's size.
pub struct Bloom {
    sum: RenderTarget<f32>,
    /// What that is multiplied by.
    strength: f32,
}

pub fn bloom(plan: Plan, settings: BloomSettings, lit: RenderTarget<f32>, builder: &mut FrameBuilder) -> Option<Bloom> {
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
    for (index, &level) in levels.iter().enumerate().rev().skip(1) {
        let lower = builder.target(size_of(source));
        let sum = builder.target(size_of(level));
        builder.add_filter(
            "bloom",
            FilterKind::BloomBlur,
            BloomBlur { source, radius: real(settings.radius) },
            &[source.handle],
            lower,
        );
        let upsample = BloomUpsample { source: level, lower };
        let pass = builder.add_filter("bloom", FilterKind::BloomUpsample, upsample, &[level.handle, lower.handle], sum);
        pass.probe_name = (index == 0).then(|| "bloom".into());
        source = sum;
    }
    Some(Bloom { sum: source, strength: real(settings.intensity / levels.len() as f64) })
}

/// Runs the users' effects, ping-ponging between two render targets. Returns the last one written.
pub fn user_effects(plan: Plan, mut source: RenderTarget<f32>, builder: &mut FrameBuilder) -> RenderTarget<f32> {
    let mut spare = None;
    for effect in &plan.scene.effects {
        let output = spare.unwrap_or_else(|| builder.target(plan.size));
        let (program, parameters) = builder.program(effect);
        let pass = builder.add_filter(
            "effects",
            FilterKind::Program(program),
            EffectPass { source, parameters },
            &[source.handle],
            output,
        );
        pass.probe_name = Some(format!("effect {}", effect.program.name));
        spare = Some(std::mem::replace(&mut source, output));
    }
    source
}

/// Adds the bloom, grades, vignettes, tone-maps and fades, and lays the text on top.
pub fn composite(
    plan: Plan,
    settings: &PostSettings,
    source: RenderTarget<f32>,
    bloom: Option<Bloom>,
    builder: &mut FrameBuilder,
) {
    let mut composite = Composite { source, fade: real(plan.scene.settings.image.fade), ..Composite::zeroed() };
    let mut reads = vec![Resource::Buffer(source.handle)];
    if let Some(Bloom { sum, strength }) = bloom {
        composite = Composite { bloom: sum, bloom_strength: strength, ..composite };
        reads.push(Resource::Buffer(sum.handle));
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
    if let Some(text) = &plan.scene.text_overlay {
        let cells = builder.rows.store(&text.cells);
        composite.overlay = Overlay { cells, columns: int(text.columns), atlas: builder.texels.store(&text.atlas) };
    }
    let record = builder.push(composite);
    builder.add_pass("composite", reads, PassKind::Present(record));
}
