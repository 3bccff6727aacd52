//! Reading the effects' results for a fragment.

use lanes::color::NUDGE;
use lanes::prelude::*;

use super::{EffectSet, EffectTerm, RESULTS, ScreenEffect};
use crate::g_buffer::{GBuffer, GBufferSample};
use crate::lighting::IndirectLight;
use crate::material::Surface;
use crate::records::Records;

/// How much more a later neighbour must weigh to replace an earlier one, so that rounding decides no tie.
const BETTER_BY: f32 = 0.13;

/// The [`RESULTS`] at a point. 0 means no effect, so AO is stored here as one minus the visibility.
pub type Gathered<F> = [Vec4<F>; RESULTS.len()];

/// Reads each effect's result at a surface.
#[kernel]
pub fn gather<F: Real>(records: &Records<'_, F::Memory>, effects: &EffectSet, surface: Surface<F>) -> Gathered<F> {
    if effects.contains(&true) {
        gather_at(records, effects, surface.position, surface.normal, surface.occlusion)
    } else {
        Value::zeroed()
    }
}

/// The results at a camera-relative point. At a silhouette the point's own pixel may hold another surface, so the best
/// matching neighbour is used. A blended surface matches no pixel, and gets zeros, with its own `occlusion` for shadows.
#[kernel(stage)]
fn gather_at<F: Real>(
    records: &Records<'_, F::Memory>,
    effects: &EffectSet,
    position: Vec3<F>,
    normal: Vec3<F>,
    occlusion: F,
) -> Gathered<F> {
    let g_buffer = GBuffer::<F>::new(records);
    let own = GBufferSample {
        position: g_buffer.to_view(position),
        normal: g_buffer.to_view(normal),
        roughness: F::from(0.0),
    };
    let place = g_buffer.project(own.position).map(|axis| (axis + NUDGE).floor());
    let x = place.x.to_int();
    let y = place.y.to_int();
    let first = (x, y, g_buffer.bilateral_weight(own, g_buffer.at(x, y)));
    let (x, y, bilateral_weight) = when(first.2.less(0.5), first, || {
        repeat(8.into(), first, |neighbour, best| {
            // The four that share an edge come first.
            let sign = (neighbour & 1) * 2 - 1;
            let is_diagonal = neighbour.has(4);
            let across = is_diagonal.select(sign, neighbour.has(2).then_int(sign));
            let down = is_diagonal.select((neighbour & 2) - 1, (!neighbour.has(2)).then_int(sign));
            let x = x + Int::splat(across);
            let y = y + Int::splat(down);
            let bilateral_weight = g_buffer.bilateral_weight(own, g_buffer.at(x, y));
            bilateral_weight.greater(best.2 + BETTER_BY).select((x, y, bilateral_weight), best)
        })
    });
    let trust = (bilateral_weight * 4.0).at_most(1.0);
    let results: [BufferHandle<Uniform<F>>; RESULTS.len()] = records.get::<F, _>(records.header::<F>().effect_results);
    each(|index| {
        if !effects[index] {
            return Vec4::all(0.0);
        }
        let result = g_buffer.target(records, results[index]).at(x, y);
        match RESULTS[index].0.term() {
            EffectTerm::Occlusion => Vec4::all(result.x.complement() * trust),
            EffectTerm::Shadows => Vec3::all(0.0).extend(occlusion.complement() * trust.complement()) + result * trust,
            EffectTerm::Bounce | EffectTerm::Reflection => result * trust,
        }
    })
}

/// Combines the effects' results into AO, bounce light and reflection.
#[kernel]
pub fn indirect_at<F: Real>(
    records: &Records<'_, F::Memory>,
    effects: &EffectSet,
    surface: Surface<F>,
) -> IndirectLight<F> {
    let gathered = gather(records, effects, surface);
    let mut sum = IndirectLight::<F>::zeroed();
    for index in 0..RESULTS.len() {
        let result = gathered[index];
        match RESULTS[index].0.term() {
            _ if !effects[index] => {}
            EffectTerm::Occlusion => sum.occluded = sum.occluded * result.x.complement() + result.x,
            EffectTerm::Shadows => sum.shadows = Vec4 { w: result.w.saturate(), ..result },
            EffectTerm::Bounce => sum.bounce = sum.bounce + result.xyz(),
            EffectTerm::Reflection => {
                let under = &mut sum.reflections[RESULTS[index].1 as usize];
                *under = *under * result.w.complement() + result;
            }
        }
    }
    sum
}

/// An effect's result as its debug view and a probe show it.
#[kernel]
pub fn shown<F: Real>(effect: ScreenEffect, gathered: Gathered<F>) -> Vec4<F> {
    let result = gathered[effect as usize];
    if effect.term().occludes() { Vec4::all(result.w.saturate().complement()) } else { result }
}
