//! Bins of triangles, and the depth-sorted layers that they give each pixel.

use super::raster::{DepthPlane, SUBPIXELS, Sample, Triangle, depth_at, edges_from, inside, sample_offsets};
use lanes::number::Backend;
use lanes::prelude::*;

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
    /// The pixel from which edge functions are evaluated.
    pub origin: [Int<Uniform<F>>; 2],
}

/// A pixel with the depth of its opaque surfaces.
#[derive(Clone, Copy)]
pub struct Pixel<F: Real, const N: usize> {
    /// Its column.
    pub x: Int<F>,
    /// Its row.
    pub y: Int<F>,
    /// The opaque depth of each sample.
    pub depths: [F; N],
}

/// A blended triangle as one pixel sees it.
#[derive(Clone, Copy, Value)]
pub struct Layer<F: Real> {
    /// At the pixel's centre.
    pub depth: F,
    /// The index of its record.
    pub order: Int<F>,
    /// A bit for each sample that it covers in front of the opaque surfaces.
    pub samples: Int<F>,
}

impl<F: Real> Layer<F> {
    /// A sentinel in front of the first layer.
    #[kernel]
    pub fn start() -> Self {
        Self { depth: F::from(f32::MAX), order: Int::from(0), samples: Int::from(-1) }
    }

    /// A sentinel behind the last layer. It covers nothing.
    #[kernel]
    pub fn end() -> Self {
        Self { depth: F::from(f32::MIN), order: Int::from(0), samples: Int::from(0) }
    }

    /// Whether it covers any sample.
    #[kernel]
    pub fn shows(self) -> Mask<F> {
        !self.samples.equals(0)
    }

    /// Of two at the same depth, the one drawn later is in front.
    #[kernel]
    pub fn in_front_of(self, other: Self) -> Mask<F> {
        Sample { depth: self.depth, id: self.order }.in_front_of(Sample { depth: other.depth, id: other.order })
    }
}

impl<F: Real> Bin<'_, F> {
    /// The layer of the entry with this index; [`Layer::end`] if the pixel does not see it.
    #[kernel]
    pub fn layer<const N: usize>(&self, index: Int<Uniform<F>>, pixel: &Pixel<F, N>) -> Layer<F> {
        self.layer_if(index, pixel, Layer::end(), |_| Mask::from(true))
    }

    /// Searches the whole bin for the nearest layer behind `last`; [`Layer::end`] if there is none.
    #[kernel]
    pub fn nearest_behind<const N: usize>(&self, last: Layer<F>, pixel: &Pixel<F, N>) -> Layer<F> {
        repeat(self.count, Layer::end(), |index, nearest| {
            self.layer_if(index, pixel, nearest, |layer| last.in_front_of(layer) & layer.in_front_of(nearest))
        })
    }

    /// The id of a layer's triangle.
    #[kernel]
    pub fn id_of(&self, layer: Layer<F>) -> Int<F> {
        read::<F, Triangle<F>>(self.triangles, layer.order * Triangle::<F>::ROWS).id
    }

    /// An entry's layer if it passes `is_wanted` and covers a sample; else `otherwise`. `is_wanted` is tested first, on
    /// depth and order alone, since coverage costs more.
    #[kernel]
    fn layer_if<const N: usize>(
        &self,
        index: Int<Uniform<F>>,
        pixel: &Pixel<F, N>,
        otherwise: Layer<F>,
        is_wanted: impl FnOnce(Layer<F>) -> Mask<F>,
    ) -> Layer<F> {
        let order = <Uniform<F>>::word(self.list, self.first + index);
        let triangle: Triangle<Uniform<F>> = read_uniform::<F, _>(self.triangles, order * Triangle::<F>::ROWS);
        // Do not clamp to the nearest corner's depth: the pixel's centre may lie outside the triangle, and be nearer.
        let plane = DepthPlane::splat(DepthPlane { nearest: 1.0.into(), ..triangle.plane });
        let depth = depth_at(plane, pixel.x * SUBPIXELS + SUBPIXELS / 2, pixel.y * SUBPIXELS + SUBPIXELS / 2);
        let layer = Layer { depth, order: Int::splat(order), samples: Int::from(0) };
        when(is_wanted(layer), otherwise, || {
            let layer = Layer { samples: self.samples_of(triangle, pixel), ..layer };
            layer.shows().select(layer, otherwise)
        })
    }

    #[kernel]
    fn samples_of<const N: usize>(&self, triangle: Triangle<Uniform<F>>, pixel: &Pixel<F, N>) -> Int<F> {
        let origin_x = self.origin[0] * SUBPIXELS;
        let origin_y = self.origin[1] * SUBPIXELS;
        let edges = edges_from::<Uniform<F>>(triangle.corners(), origin_x, origin_y);
        let left = pixel.x * SUBPIXELS;
        let top = pixel.y * SUBPIXELS;
        let steps: [Int<F>; 3] = each(|edge| {
            (left - Int::splat(origin_x)) * Int::splat(edges[edge].per_x)
                + (top - Int::splat(origin_y)) * Int::splat(edges[edge].per_y)
        });
        let plane = DepthPlane::splat(triangle.plane);
        let mut samples = Int::from(0);
        for (sample, &[dx, dy]) in sample_offsets(N).iter().enumerate() {
            let covered = inside(each(|edge| steps[edge] + Int::splat(edges[edge].at(dx, dy))));
            let unhidden = depth_at(plane, left + dx, top + dy).greater_eq(pixel.depths[sample]);
            samples = samples | (covered & unhidden).then_int(1 << sample);
        }
        samples
    }
}
