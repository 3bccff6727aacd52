//! Compositing blended triangles, from front to back in each pixel.
//!
//! Triangles may intersect, so they are sorted per pixel. In a short bin a pixel [searches](Bin::nearest_behind) for
//! each next layer, which needs no memory. That is quadratic in the bin's length, so in a long bin both paths use a
//! per-pixel heap. Both ways give the same order, and so the same bits.
//!
//! What glass shows is drawn by depth peeling. There glass is a layer too, and each sample skips its layers up to a given
//! number of panes. It counts those that are left in its transmittance, as the excess over 1.

use std::ops::Range;

use lanes::prelude::*;

use super::fragment::{Fragment, centroid};
use super::probe::{LAYER_SLOTS, note};
use super::resolve::{PartialPixel, add_background, first_id, resolve, samples_with};
use super::shade::shade;
use crate::bindings::Bindings;
use crate::geometry::bin::{Bin, Layer, Pixel};
use crate::geometry::hit::RasterHit;
use crate::lighting::backdrop::OUTLINE;
use crate::records::DrawFlags;

/// Compositing stops once transmittance is below a float's precision, which bounds the cost of dense smoke.
const HIDDEN: f32 = 1.0 / (1 << 24) as f32;

/// Composites a pixel's layers behind `front`. `next(layer)` returns the following layer. It is called at most once for
/// each of `ranks`, the layers' indices counted from the nearest.
#[kernel]
pub fn composite<F: Real, const N: usize>(
    bindings: &Bindings<'_, F::Memory>,
    bin: &Bin<'_, F>,
    pixel: &Pixel<F, N>,
    front: PartialPixel<F, N>,
    ranks: Range<Int<F>>,
    mut next: impl FnMut(Layer<F>) -> Layer<F>,
) -> PartialPixel<F, N> {
    let (_, composited, _) = repeat_while(
        (Layer::start(), front, ranks.start),
        |(last, front, rank)| may_follow(last, &front) & rank.less(ranks.end),
        |(last, front, rank), active| {
            let layer = next(last);
            let active = active & layer.shows();
            let composited = when(active, front, || {
                let fragment = Fragment { id: bin.id_of(layer), samples: layer.samples, x: pixel.x, y: pixel.y };
                behind(bindings, active, front, fragment, rank)
            });
            (layer, composited, rank + 1)
        },
    );
    composited
}

/// Whether a layer behind `last` could show.
#[kernel]
fn may_follow<F: Real, const N: usize>(last: Layer<F>, front: &PartialPixel<F, N>) -> Mask<F> {
    last.shows() & front.weight(Int::from(-1)).greater(HIDDEN)
}

/// What [`composite`] returns, and what [`resolve`] makes of that. One loop takes the layers and then the opaque fragments, since
/// a driver compiles [`shade`] anew for each place that calls it.
#[kernel]
pub fn composite_and_resolve<F: Real, const N: usize>(
    bindings: &Bindings<'_, F::Memory>,
    bin: &Bin<'_, F>,
    pixel: &Pixel<F, N>,
    front: PartialPixel<F, N>,
    ranks: Range<Int<F>>,
    ids: &[Int<F>; N],
    mut next: impl FnMut(Layer<F>) -> Layer<F>,
) -> (PartialPixel<F, N>, Vec4<F>) {
    /// In place of the opaque samples that are left, until the last layer.
    const AMONG_LAYERS: i32 = -1;
    let Pixel { x, y, .. } = *pixel;
    if bindings.features.peels || bindings.features.probe {
        let front = composite(bindings, bin, pixel, front, ranks, next);
        return (front, resolve(bindings, &front, ids, x, y));
    }
    let ((_, front, _), (color, _)) = repeat_while(
        ((Layer::start(), front, ranks.start), (Vec4::all(0.0), Int::from(AMONG_LAYERS))),
        |(_, (_, pending))| !pending.equals(0),
        |((last, front, rank), (color, pending)), active| {
            let was_among_layers = pending.equals(AMONG_LAYERS);
            let seeks = was_among_layers & may_follow(last, &front) & rank.less(ranks.end);
            let layer = when(seeks, last, || next(last));
            let is_layer = seeks & layer.shows();
            let (color, pending) =
                when(was_among_layers & !is_layer, (color, pending), || add_background(bindings, &front, ids, x, y));
            let opaque = first_id(ids, pending);
            let (id, samples) =
                when(is_layer, (opaque, samples_with(ids, opaque)), || (bin.id_of(layer), layer.samples));
            let is_shaded = active & !pending.equals(0);
            let (front, color, pending) = when(is_shaded, (front, color, pending), || {
                let hit = RasterHit { triangle: id, subpixel: centroid::<F, N>(x, y, samples) };
                let (shaded, coverage) = shade(bindings, is_shaded, hit);
                let resolved = (front, color + shaded * front.weight(samples), pending ^ samples);
                when(is_layer, resolved, || (front.over(samples, shaded, coverage), color, pending))
            });
            ((layer, front, rank + 1), (color, pending))
        },
    );
    (front, color)
}

/// A pixel that will skip its layers up to so many panes, or to its last. Its alpha starts at [`OUTLINE`] if its samples have
/// different numbers of them. `layer(index)` gives each of its `count` layers, in any order.
#[kernel]
pub fn behind_panes<F: Real, const N: usize>(
    bindings: &Bindings<'_, F::Memory>,
    bin: &Bin<'_, F>,
    panes: Int<Uniform<F>>,
    count: Int<Uniform<F>>,
    layer: impl Fn(Int<Uniform<F>>) -> Layer<F>,
) -> PartialPixel<F, N> {
    let clear = PartialPixel::<F, N>::clear();
    if !bindings.features.peels {
        return clear;
    }
    let counts = repeat(count, [F::from(0.0); N], |index, counts| {
        let layer = layer(index);
        when(layer.shows(), counts, || {
            let is_pane = bindings.geometry.draw(bin.id_of(layer)).flags.has(DrawFlags::REFRACTS);
            each(|sample| counts[sample] + (is_pane & layer.samples.has(1 << sample)).then_real(1.0))
        })
    });
    let mut is_outline = Mask::from(false);
    for &count in &counts {
        is_outline = is_outline | (count - counts[0]).abs().greater(0.0);
    }
    let transmittance = each(|sample| counts[sample].at_most(F::splat(panes.to_real())) + 1.0);
    PartialPixel { color: clear.color.xyz().extend(is_outline.then_real(OUTLINE)), transmittance }
}

/// Shades one blended fragment, and puts it behind `front`.
#[kernel]
fn behind<F: Real, const N: usize>(
    bindings: &Bindings<'_, F::Memory>,
    active: Mask<F>,
    front: PartialPixel<F, N>,
    fragment: Fragment<F>,
    rank: Int<F>,
) -> PartialPixel<F, N> {
    let mut open = fragment.samples;
    let mut is_pane = Mask::from(false);
    let mut is_shaded = active;
    if bindings.features.peels {
        for (sample, transmittance) in front.transmittance.iter().enumerate() {
            open = open & (transmittance.greater(1.0).then_int(1 << sample) ^ -1);
        }
        let flags = bindings.geometry.draw(fragment.id).flags;
        is_pane = flags.has(DrawFlags::REFRACTS);
        // A hole is no pane.
        is_shaded = active & (!open.equals(0) | flags.has(DrawFlags::MASKED));
    }
    let at = centroid::<F, N>(fragment.x, fragment.y, fragment.samples);
    let (shaded, coverage) = when(is_shaded, (Vec4::all(0.0), F::from(1.0)), || {
        shade(bindings, is_shaded, RasterHit { triangle: fragment.id, subpixel: at })
    });
    if bindings.features.probe {
        note(bindings, active & rank.less(LAYER_SLOTS), rank, fragment, at, front.weight(open) * coverage);
    }
    let PartialPixel { color, transmittance } = front.over(open, shaded, coverage);
    let skipped = (is_pane & coverage.greater(0.0)).select(fragment.samples ^ open, Int::from(0));
    PartialPixel {
        color,
        transmittance: each(|sample| transmittance[sample] - skipped.has(1 << sample).then_real(1.0)),
    }
}

/// A pixel whose colour is the mean number of triangles over its samples.
#[kernel]
pub fn overdraw<F: Real, const N: usize>(bin: &Bin<'_, F>, pixel: &Pixel<F, N>) -> PartialPixel<F, N> {
    let clear = PartialPixel::<F, N>::clear();
    let count = repeat(bin.count, F::from(0.0), |index, count| count + clear.weight(bin.layer(index, pixel).samples));
    PartialPixel {
        color: Vec3::all(count).extend(count.greater(0.0).then_real(1.0)),
        transmittance: [count.less_eq(0.0).then_real(1.0); N],
    }
}
