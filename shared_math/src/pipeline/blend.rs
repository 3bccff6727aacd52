//! Compositing blended triangles, from front to back in each pixel.
//!
//! Each round searches the pixel's bin for the nearest triangle behind the last one, so any number of layers comes
//! out right with no list to overflow. Of two at the same depth, the one drawn later is in front.

use super::raster::{DepthPlane, SUBPIXELS, Triangle, depth_at, edges_from, inside, sample_offsets, wins};
use super::resolve::{Fragment, Partial, centroid};
use super::shade::shade;
use super::trace::{LAYER_SLOTS, note};
use crate::number::Backend;
use crate::prelude::*;
use crate::records::{Bindings, Channel, NO_TRIANGLE};

/// Layers that would show by less than a float's precision are not drawn, which bounds the cost of dense smoke.
const HIDDEN: f32 = 1.0 / (1 << 24) as f32;

/// The triangles that may touch some pixels, all within 64 pixels of `origin`.
pub struct Bin<'a, F: Real> {
    /// [`Triangle`] records, in draw order.
    pub triangles: Buffer<'a, F>,
    /// Indices of those records, in any order.
    pub list: Buffer<'a, F>,
    /// Where this bin's part of the list starts.
    pub first: Int<Uniform<F>>,
    /// How long that part is.
    pub count: Int<Uniform<F>>,
    /// The x and y of a pixel.
    pub origin: [Int<Uniform<F>>; 2],
}

/// A blended triangle as one pixel sees it.
#[derive(Clone, Copy, Value)]
struct Layer<F: Real> {
    /// At the pixel's centre.
    depth: F,
    /// The index of its record.
    order: Int<F>,
    id: Int<F>,
    samples: Int<F>,
}

impl<F: Real> Layer<F> {
    #[kernel]
    fn at_depth(depth: f32) -> Self {
        Self { depth: F::from(depth), order: Int::from(0), id: Int::from(NO_TRIANGLE), samples: Int::from(0) }
    }

    #[kernel]
    fn in_front_of(self, other: Self) -> Mask<F> {
        wins((self.depth, self.order), (other.depth, other.order))
    }
}

/// Composites the layers in front of the opaque `depths` of the pixel (`x`, `y`).
#[kernel]
pub fn composite<F: Real, const N: usize>(
    bindings: &Bindings<'_, F::Memory>,
    bin: &Bin<'_, F>,
    depths: &[F; N],
    x: Int<F>,
    y: Int<F>,
) -> Partial<F, N> {
    let clear = Partial::<F, N>::clear();
    if bindings.features.channel == Some(Channel::Overdraw) {
        return F::out_of_line(|| overdraw(bin, depths, x, y));
    }
    let nearest = next_layer(bin, depths, x, y, Layer::at_depth(f32::MAX));
    let (_, color, transmittance, _) = repeat_while(
        (nearest, clear.color, clear.transmittance, Int::from(0)),
        |(layer, color, transmittance, _)| {
            !layer.samples.equals(0) & Partial { color, transmittance }.weight(Int::from(-1)).greater(HIDDEN)
        },
        |(layer, color, transmittance, count), active| {
            let (Layer { id, samples, .. }, at) = (layer, centroid::<F, N>(x, y, layer.samples));
            let (shaded, coverage) = shade(bindings, active, id, at);
            let weight = Partial { color, transmittance }.weight(samples) * coverage;
            if bindings.features.probe {
                note(bindings, active & count.less(LAYER_SLOTS), count, Fragment { id, samples, x, y }, at, weight);
            }
            let remaining =
                each(|sample| transmittance[sample] * samples.has(1 << sample).then_real(coverage).complement());
            (next_layer(bin, depths, x, y, layer), color + shaded * weight, remaining, count + 1)
        },
    );
    Partial { color, transmittance }
}

/// The nearest layer behind `last`; one without samples if there is none.
#[kernel]
fn next_layer<F: Real, const N: usize>(
    bin: &Bin<'_, F>,
    depths: &[F; N],
    x: Int<F>,
    y: Int<F>,
    last: Layer<F>,
) -> Layer<F> {
    repeat(bin.count, Layer::at_depth(f32::MIN), |index, nearest| {
        let (order, triangle) = bin.entry(index);
        let (centre, id) = ([x * SUBPIXELS + SUBPIXELS / 2, y * SUBPIXELS + SUBPIXELS / 2], Int::splat(triangle.id));
        // The centre may lie beside the triangle, and so nearer than any of its corners.
        let depth =
            depth_at(DepthPlane::splat(DepthPlane { nearest: 1.0.into(), ..triangle.plane }), centre[0], centre[1]);
        let layer = Layer { depth, order: Int::splat(order), id, samples: Int::from(0) };
        when(last.in_front_of(layer) & layer.in_front_of(nearest), nearest, || {
            let samples = bin.samples_of(triangle, depths, x, y);
            samples.equals(0).select(nearest, Layer { samples, ..layer })
        })
    })
}

/// A pixel whose colour is the mean number of triangles over its samples.
#[kernel]
fn overdraw<F: Real, const N: usize>(bin: &Bin<'_, F>, depths: &[F; N], x: Int<F>, y: Int<F>) -> Partial<F, N> {
    let clear = Partial::<F, N>::clear();
    let count = repeat(bin.count, F::from(0.0), |index, count| {
        count + clear.weight(bin.samples_of(bin.entry(index).1, depths, x, y))
    });
    Partial {
        color: Vec3::all(count).extend(count.greater(0.0).then_real(1.0)),
        transmittance: [count.less_eq(0.0).then_real(1.0); N],
    }
}

impl<F: Real> Bin<'_, F> {
    /// A triangle, and the index of its record.
    #[kernel]
    fn entry(&self, index: Int<Uniform<F>>) -> (Int<Uniform<F>>, Triangle<Uniform<F>>) {
        let order = <Uniform<F>>::word(self.list, self.first + index);
        (order, read::<Uniform<F>, _>(self.triangles, order * Triangle::<F>::ROWS))
    }

    /// A bit for each sample of the pixel (`x`, `y`) that a triangle covers in front of `depths`.
    #[kernel]
    fn samples_of<const N: usize>(
        &self,
        triangle: Triangle<Uniform<F>>,
        depths: &[F; N],
        x: Int<F>,
        y: Int<F>,
    ) -> Int<F> {
        let (left, top, plane) = (x * SUBPIXELS, y * SUBPIXELS, DepthPlane::splat(triangle.plane));
        let [origin_x, origin_y] = [self.origin[0] * SUBPIXELS, self.origin[1] * SUBPIXELS];
        let edges = edges_from::<Uniform<F>>(triangle.corners(), origin_x, origin_y);
        let (across, down) = (left - Int::splat(origin_x), top - Int::splat(origin_y));
        let steps: [Int<F>; 3] =
            each(|edge| across * Int::splat(edges[edge].per_x) + down * Int::splat(edges[edge].per_y));
        let mut samples = Int::from(0);
        for (sample, &[dx, dy]) in sample_offsets(N).iter().enumerate() {
            let covered = inside(each(|edge| steps[edge] + Int::splat(edges[edge].at(dx, dy))));
            let unhidden = depth_at(plane, left + dx, top + dy).greater_eq(depths[sample]);
            samples = samples | (covered & unhidden).then_int(1 << sample);
        }
        samples
    }
}
