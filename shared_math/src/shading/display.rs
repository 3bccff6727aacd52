//! From a resolved pixel to what is stored.

use lanes::color::{heat, luminance, pack_bytes, round_to_half};
use lanes::elementary::binary_log;
use lanes::prelude::*;

use crate::bindings::Bindings;
use crate::debug_view::DebugView;
use crate::material::surface::FAINTEST_ALPHA;
use crate::tonemap::{Tonemap, tonemap};

/// Rounds a premultiplied colour to the HDR buffer's precision.
#[kernel(named)]
pub fn to_hdr_format<F: Real>(bindings: &Bindings<'_, F::Memory>, color: Vec4<F>) -> Vec4<F> {
    if bindings.features.output.half_float { color.map(|channel| round_to_half(channel)) } else { color }
}

/// Un-premultiplies a colour.
#[kernel]
pub fn straight<F: Real>(color: Vec4<F>) -> Vec3<F> {
    color.xyz() * color.w.greater(FAINTEST_ALPHA).then_real(color.w.at_least(FAINTEST_ALPHA).inverse())
}

/// The four bytes of a pixel, with straight alpha.
#[kernel]
pub fn display<F: Real>(bindings: &Bindings<'_, F::Memory>, color: Vec4<F>) -> Int<F> {
    pack_bytes(display_values(bindings, color))
}

/// The channels of [`display`] in 0..=1, before they are rounded to bytes.
#[kernel(named)]
pub fn display_values<F: Real>(bindings: &Bindings<'_, F::Memory>, color: Vec4<F>) -> Vec4<F> {
    let straight = straight(color);
    let exposed = straight * F::splat(bindings.records.header::<F>().exposure);
    let encoded = match bindings.features.view {
        None
        | Some(DebugView::Light(_) | DebugView::Direct | DebugView::AmbientDiffuse | DebugView::AmbientSpecular)
        | Some(DebugView::Fog) => tonemap(bindings.features.output.tonemap, exposed),
        Some(DebugView::Effect(effect)) if !effect.term().occludes() => {
            tonemap(bindings.features.output.tonemap, exposed)
        }
        Some(DebugView::BaseColor | DebugView::Emissive) => tonemap(Tonemap::Linear, straight),
        Some(DebugView::Depth) => straight * F::splat(bindings.records.camera::<F>().farthest.inverse()),
        Some(DebugView::Mip | DebugView::Overdraw) => heat(straight.x * 0.1),
        Some(DebugView::Cascades) => heat(straight.x * 0.2),
        Some(DebugView::Lod) => heat(straight.x.greater(0.0).then_real(straight.x * 0.11 + 0.1)),
        Some(DebugView::Clusters) => heat(binary_log(straight.x + 1.0) * 0.125),
        Some(DebugView::Hdr) => heat(binary_log(luminance(exposed)) * (1.0 / 16.0) + 0.5),
        Some(_) => straight,
    };
    encoded.extend(color.w)
}
