//! Reading the effects' results for a fragment, and applying them to the light from its surroundings.

use lanes::color::NUDGE;
use lanes::prelude::*;

use crate::bindings::Bindings;
use crate::g_buffer::{GBuffer, GBufferSample, effects};
use crate::lighting::IndirectLight;

/// What each effect found for a point.
#[derive(Clone, Copy, Value)]
pub struct Gathered<F: Real> {
    /// The share of the surroundings that is hidden.
    pub hidden: F,
    /// The diffuse light that arrives from other surfaces.
    pub bounce: Vec3<F>,
    /// The traced reflection, and the one on screen.
    pub reflections: [Vec4<F>; 2],
}

/// The results at a camera-relative point. At an outline, its own pixel may see another surface, and then a neighbour
/// stands in. A blended surface matches none, and gets nothing.
#[kernel(stage)]
pub fn gather<F: Real>(bindings: &Bindings<'_, F::Memory>, position: Vec3<F>, normal: Vec3<F>) -> Gathered<F> {
    let g_buffer = GBuffer::<F>::new(&bindings.records);
    let own = GBufferSample {
        position: g_buffer.to_view(position),
        normal: g_buffer.to_view(normal),
        roughness: F::from(0.0),
    };
    let place = g_buffer.place(own.position).map(|axis| (axis + NUDGE).floor());
    let (x, y) = (place.x.to_int(), place.y.to_int());
    let first = (x, y, g_buffer.likeness(own, g_buffer.at(x, y)));
    let (x, y, likeness) = when(first.2.less(0.5), first, || {
        repeat(8.into(), first, |neighbour, best| {
            // The four that share an edge come first.
            let (sign, is_diagonal) = ((neighbour & 1) * 2 - 1, neighbour.has(4));
            let across = is_diagonal.select(sign, neighbour.has(2).then_int(sign));
            let down = is_diagonal.select((neighbour & 2) - 1, (!neighbour.has(2)).then_int(sign));
            let (x, y) = (x + Int::splat(across), y + Int::splat(down));
            let likeness = g_buffer.likeness(own, g_buffer.at(x, y));
            likeness.greater(best.2 + 0.13).select((x, y, likeness), best)
        })
    });
    let trust = (likeness * 4.0).at_most(1.0);
    let [occlusion, bounce, traced, on_screen] = each(|effect| match bindings.features.gathers >> effect & 1 {
        0 => Vec4::all(0.0),
        _ => g_buffer.plane(&bindings.records, g_buffer.screen.results[effect]).at(x, y),
    });
    let hidden = if bindings.features.gathers & effects::SSAO == 0 { F::from(0.0) } else { occlusion.x.complement() };
    Gathered { hidden: hidden * trust, bounce: bounce.xyz() * trust, reflections: [traced * trust, on_screen * trust] }
}

impl<F: Real> Gathered<F> {
    /// All of them together.
    #[kernel]
    pub fn indirect_light(self) -> IndirectLight<F> {
        let [traced, on_screen] = self.reflections;
        IndirectLight {
            occluded: self.hidden,
            bounce: self.bounce,
            reflection: traced * on_screen.w.complement() + on_screen,
        }
    }
}
