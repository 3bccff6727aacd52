//! The passes after the lit picture.

use lanes::prelude::*;
use scene::narrow::{int, real, vector};
use scene::settings::PostSettings;
use shared_math::post::EffectPass;
use shared_math::post::bloom::{BloomStep, LEVELS};
use shared_math::post::grading::{Grade, Vignette};
use shared_math::post::overlay::Overlay;
use shared_math::post::present::Composite;
use shared_math::render_target::RenderTarget;
use shared_math::tonemap::Display;

use crate::plan::Plan;
use crate::store::{Store, size_of};
use crate::{FilterKind, Pass, Region};

/// Appends the picture's pass, and any that follow it.
pub(super) fn build(plan: Plan, regions: Vec<Region>, store: &mut Store) {
    let (scene, looks) = (plan.scene, plan.scene.post_settings());
    let ([threshold, glow, radius], fade) = (looks.bloom, scene.settings.image.fade);
    let (is_graded, has_vignette) = (looks.grade != PostSettings::PLAIN.grade, looks.vignette[0] > 0.0);
    let is_needed = (is_graded || has_vignette || glow > 0.0 || fade > 0.0)
        || (!scene.effects.is_empty() || scene.text_overlay.is_some() || store.features.output.display != Display::Sdr);
    if !(is_needed && plan.has_post()) {
        return store.passes.push(Pass::Picture { regions, output: None });
    }
    let lit = store.plane(plan.size);
    store.passes.push(Pass::Picture { regions, output: Some(lit.handle.get() as usize) });
    let mut composite = Composite { fade: real(fade), ..Composite::zeroed() };
    if glow > 0.0 {
        let (bloom, levels) = bloom(lit, real(threshold / plan.exposure), real(radius), store);
        (composite.bloom, composite.bloom_strength) = (bloom, real(glow / levels as f64));
    }
    composite.source = effects(plan, lit, store);
    if is_graded {
        let [lift, gamma, gain] = looks.grade.map(vector);
        composite.grade = store.push(Grade { lift, gamma, gain });
    }
    if has_vignette {
        let [intensity, radius, smoothness] = looks.vignette.map(real);
        composite.vignette = store.push(Vignette { intensity, radius, smoothness });
    }
    if let Some(text) = &scene.text_overlay {
        let (cells, atlas) = (store.rows_handle(&text.cells), store.texels_handle(&text.atlas));
        composite.overlay = Overlay { cells, columns: int(text.columns), atlas };
    }
    let record = store.push(composite).get();
    store.passes.push(Pass::Present { record });
}

/// Returns the sum of the levels, at the first one's size, and how many there are.
fn bloom(lit: RenderTarget<f32>, threshold: f32, radius: f32, store: &mut Store) -> (RenderTarget<f32>, usize) {
    let step = |source, amount, lower| BloomStep { source, amount, lower };
    let (mut levels, mut source) = (Vec::new(), lit);
    while levels.is_empty() || (levels.len() < LEVELS && size_of(source) != [1; 2]) {
        let output = store.plane(size_of(source).map(|side| side.div_ceil(2)));
        let threshold = if levels.is_empty() { threshold } else { 0.0 };
        source = store.filter(FilterKind::Halve, step(source, threshold, source), output, "");
        levels.push(source);
    }
    for (index, &level) in levels.iter().enumerate().rev().skip(1) {
        let (blurred, sum) = (store.plane(size_of(source)), store.plane(size_of(level)));
        store.filter(FilterKind::Spread, step(source, radius, source), blurred, "");
        source = store.filter(FilterKind::Merge, step(level, 0.0, blurred), sum, if index == 0 { "bloom" } else { "" });
    }
    (source, levels.len())
}

/// Two planes take turns as each effect's source. Returns the last that is written.
fn effects(plan: Plan, mut source: RenderTarget<f32>, store: &mut Store) -> RenderTarget<f32> {
    let mut spare = None;
    for effect in &plan.scene.effects {
        let (output, (program, parameters)) = (spare.unwrap_or_else(|| store.plane(plan.size)), store.program(effect));
        let name = format!("effect {}", effect.program.name);
        store.filter(FilterKind::Effect(program), EffectPass { source, parameters }, output, &name);
        (spare, source) = (Some(source), output);
    }
    source
}
