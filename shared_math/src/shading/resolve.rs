//! MSAA resolve. Each distinct triangle in a pixel is shaded once, and weighted by the transmittance in front of its
//! samples.

use lanes::prelude::*;

use super::fragment::{Fragment, centroid};
use super::probe::{LAYER_SLOTS, note};
use super::shade::{background, shade};
use crate::bindings::Bindings;
use crate::geometry::hit::RasterHit;
use crate::records::{Header, NO_TRIANGLE};
use crate::render_target::{Hdr, RenderTarget};

/// A pixel part-way through compositing, from front to back.
#[derive(Clone, Copy, Value)]
pub struct PartialPixel<F: Real, const N: usize> {
    /// The premultiplied colour so far.
    pub color: Vec4<F>,
    /// For each sample, the share of what lies behind that still shows.
    pub transmittance: [F; N],
}

impl<F: Real, const N: usize> PartialPixel<F, N> {
    /// A pixel with nothing in it yet.
    #[kernel]
    pub fn clear() -> Self {
        Self { color: Vec4::all(0.0), transmittance: [F::from(1.0); N] }
    }

    /// The share of the pixel that shows through the samples whose bits are set.
    #[kernel]
    pub fn weight(&self, samples: Int<F>) -> F {
        let mut sum = F::from(0.0);
        for (sample, &transmittance) in self.transmittance.iter().enumerate() {
            sum = sum + samples.has(1 << sample).then_real(transmittance);
        }
        sum * (1.0 / N as f32)
    }

    /// It over a blended fragment, which lies behind these samples.
    #[kernel]
    pub fn over(&self, samples: Int<F>, shaded: Vec4<F>, coverage: F) -> Self {
        Self {
            color: self.color + shaded * (self.weight(samples) * coverage),
            transmittance: each(|sample| {
                self.transmittance[sample] * samples.has(1 << sample).then_real(coverage).complement()
            }),
        }
    }
}

/// A bit for each sample that has this id.
#[kernel]
pub fn samples_with<F: Real, const N: usize>(ids: &[Int<F>; N], id: Int<F>) -> Int<F> {
    let mut bits = Int::from(0);
    for (sample, other) in ids.iter().enumerate() {
        bits = bits | other.equals(id).then_int(1 << sample);
    }
    bits
}

/// The id of the first sample whose bit is set.
#[kernel]
pub fn first_id<F: Real, const N: usize>(ids: &[Int<F>; N], samples: Int<F>) -> Int<F> {
    let mut id = ids[N - 1];
    for sample in (0..N - 1).rev() {
        id = samples.has(1 << sample).select(ids[sample], id);
    }
    id
}

/// Adds the background to a pixel. Returns the colour, and the samples that triangles cover.
#[kernel]
pub fn add_background<F: Real, const N: usize>(
    bindings: &Bindings<'_, F::Memory>,
    front: &PartialPixel<F, N>,
    ids: &[Int<F>; N],
    x: Int<F>,
    y: Int<F>,
) -> (Vec4<F>, Int<F>) {
    let empty = samples_with(ids, Int::from(NO_TRIANGLE));
    let color = when(!empty.equals(0), front.color, || front.color + background(bindings, x, y) * front.weight(empty));
    (color, empty ^ ((1 << N) - 1))
}

/// What an opaque fragment behind `front` adds to its pixel.
#[kernel]
pub fn opaque_share<F: Real, const N: usize>(
    bindings: &Bindings<'_, F::Memory>,
    front: &PartialPixel<F, N>,
    active: Mask<F>,
    fragment: Fragment<F>,
) -> Vec4<F> {
    let at = centroid::<F, N>(fragment.x, fragment.y, fragment.samples);
    let weight = front.weight(fragment.samples);
    if bindings.features.probe {
        let slots: [Int<F>; N] = each(|sample| Int::from(LAYER_SLOTS + sample as i32));
        note(bindings, active, first_id(&slots, fragment.samples), fragment, at, weight);
    }
    shade(bindings, active, RasterHit { triangle: fragment.id, subpixel: at }).0 * weight
}

/// The premultiplied colour of the pixel (`x`, `y`), whose samples see these opaque triangles behind `front`.
#[kernel]
pub fn resolve<F: Real, const N: usize>(
    bindings: &Bindings<'_, F::Memory>,
    front: &PartialPixel<F, N>,
    ids: &[Int<F>; N],
    x: Int<F>,
    y: Int<F>,
) -> Vec4<F> {
    if bindings.features.peels {
        let Header { opaque: handle, size, .. } = bindings.records.header::<F>();
        let ended =
            PartialPixel::<F, N> { transmittance: each(|sample| front.transmittance[sample].at_most(1.0)), ..*front };
        let opaque = Hdr::<F>::open(&bindings.records, RenderTarget { handle, size }).at(x, y);
        return front.color + opaque * ended.weight(Int::from(-1));
    }
    let start = add_background(bindings, front, ids, x, y);
    let (color, _) = repeat_while(
        start,
        |(_, pending)| !pending.equals(0),
        |(color, pending), active| {
            let id = first_id(ids, pending);
            let samples = samples_with(ids, id);
            (color + opaque_share(bindings, front, active, Fragment { id, samples, x, y }), pending ^ samples)
        },
    );
    color
}
