//! Float render targets in the pool of rows, which one pass writes and later ones read.

use lanes::prelude::*;

use crate::bilinear::mix_corners;
use crate::records::Records;

/// A render target's handle and size. Each pixel takes one four-word row.
#[derive(Clone, Copy, Value)]
pub struct RenderTarget<F: Real> {
    /// Its entry in the pool.
    pub handle: BufferHandle<F>,
    /// Its width and height.
    pub size: [Int<F>; 2],
}

/// A float image that a kernel reads. Coordinates are clamped to its edges.
pub struct Hdr<'a, F: Real> {
    pub(crate) pixels: Buffer<'a, F>,
    pub(crate) size: [Int<F>; 2],
}

impl<'a, F: Real> Hdr<'a, F> {
    #[kernel]
    pub(crate) fn open(records: &Records<'a, F::Memory>, target: RenderTarget<Uniform<F>>) -> Self {
        Self::over(open::<F>(records.rows, target.handle), each(|axis| Int::splat(target.size[axis])))
    }

    #[kernel]
    pub(crate) fn over(pixels: Buffer<'a, F>, size: [Int<F>; 2]) -> Self {
        Self { pixels, size }
    }

    /// Its width and height.
    #[kernel]
    pub fn size(&self) -> Vec2<F> {
        vec2(self.size[0].to_real(), self.size[1].to_real())
    }

    /// One pixel, counted from the top left.
    #[kernel]
    pub fn at(&self, x: Int<F>, y: Int<F>) -> Vec4<F> {
        read(self.pixels, self.index(x, y))
    }

    /// The centre of the pixel that [`at`](Self::at) reads.
    #[kernel]
    pub(crate) fn centre_of(&self, x: Int<F>, y: Int<F>) -> Vec2<F> {
        pixel_centre(x.within(0, self.size[0] - 1), y.within(0, self.size[1] - 1))
    }

    /// The pixel that holds a position, and its centre.
    #[kernel]
    pub(crate) fn under(&self, place: Vec2<F>) -> (Vec4<F>, Vec2<F>) {
        let last = self.size() - Vec2::all(1.0);
        let [x, y]: [Int<F>; 2] = each(|axis| place.to_array()[axis].to_index(last.to_array()[axis]));
        (read(self.pixels, y * self.size[0] + x), pixel_centre(x, y))
    }

    /// The same as [`at`](Self::at), and quicker where the lanes are a run of one line.
    #[kernel]
    pub(crate) fn in_line(&self, x: Int<F>, y: Int<F>) -> Vec4<F> {
        self.run::<1>(x, y)[0]
    }

    /// `K` consecutive pixels from (`x`, `y`). Quicker than [`at`](Self::at) when neighbouring lanes are `K` apart.
    #[kernel]
    pub(crate) fn run<const K: usize>(&self, x: Int<F>, y: Int<F>) -> [Vec4<F>; K] {
        let rows = F::adjacent_rows::<K>(self.pixels, each(|offset| self.index(x + offset as i32, y)));
        each(|pixel| floats(rows[pixel]))
    }

    #[kernel]
    fn index(&self, x: Int<F>, y: Int<F>) -> Int<F> {
        let [width, height] = self.size;
        y.within(0, height - 1) * width + x.within(0, width - 1)
    }

    /// Samples bilinearly at a position in pixels. The first pixel's centre is at (0.5, 0.5).
    #[kernel]
    pub fn sample(&self, place: Vec2<F>) -> Vec4<F> {
        let ([x, y], blend) = between(place);
        mix_corners(each(|at| self.at(x + (at % 2) as i32, y + (at / 2) as i32)), blend)
    }

    /// The same as [`sample`](Self::sample), and quicker where lanes are half a pixel apart.
    #[kernel]
    pub(crate) fn magnified(&self, place: Vec2<F>) -> Vec4<F> {
        let ([x, y], blend) = between(place);
        let lines: [_; 2] =
            each(|line| F::doubled_rows(self.pixels, each(|offset| self.index(x + offset as i32, y + line as i32))));
        mix_corners(each(|at| floats(lines[at / 2][at % 2])), blend)
    }
}

/// The top left pixel of a bilinear footprint, and the weights of the right and bottom ones.
#[kernel]
fn between<F: Real>(place: Vec2<F>) -> ([Int<F>; 2], Vec2<F>) {
    let between = place - Vec2::all(0.5);
    let corner = between.map(|axis| axis.floor());
    ([corner.x.to_int(), corner.y.to_int()], between - corner)
}

#[kernel]
pub(crate) fn floats<F: Real>([red, green, blue, alpha]: [Int<F>; 4]) -> Vec4<F> {
    vec4(red.as_real_bits(), green.as_real_bits(), blue.as_real_bits(), alpha.as_real_bits())
}

/// The centre of the pixel (`x`, `y`).
#[kernel]
pub fn pixel_centre<F: Real>(x: Int<F>, y: Int<F>) -> Vec2<F> {
    vec2(x.to_real() + 0.5, y.to_real() + 0.5)
}

/// Keeps sums and products of radiance finite.
pub const BRIGHTEST: f32 = 1e30;

/// A colour whose channels are finite and not negative.
#[kernel]
pub fn bounded<F: Real>(color: Vec4<F>) -> Vec4<F> {
    color.xyz().map(|channel| channel.within(0.0, BRIGHTEST)).extend(color.w.saturate())
}
