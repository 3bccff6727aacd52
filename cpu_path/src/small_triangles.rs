//! Rasterizing triangles of a few pixels, with one triangle in each lane.
//!
//! Across pixels, such a triangle would spend nearly all its time on scalar setup and on lanes that it does not cover.
//! Here a packet of them walks its bounding boxes together and lists the samples that are covered.

use lanes::number::{Host, MAX_LANES, Packet, Word};
use lanes::prelude::*;
use shared_math::bindings::Bindings;
use shared_math::geometry::raster::{
    SUBPIXELS, Sample, Triangle, depth_at, edges_from, inside, pixel_bounds, sample_offsets,
};
use shared_math::records::View;

use crate::tile::{BLOCK, BLOCK_PIXELS, BLOCKS};
use crate::visibility::{Attachments, SampleAddress, Visibility};

/// The most samples in the bounds of a triangle that is drawn this way.
const MOST_SAMPLES: usize = 64;

/// Covered samples: where each is in the tile's buffers, its depth and its triangle.
pub struct SmallTriangles(Box<[[Word; (MOST_SAMPLES + 1) * MAX_LANES]; 3]>);

impl Default for SmallTriangles {
    fn default() -> Self {
        Self(Box::new([[0; _]; 3]))
    }
}

impl SmallTriangles {
    /// Draws the small, unmasked ones among the `active` triangles, and returns which those are.
    #[kernel]
    pub fn draw<F: Packet>(
        &mut self,
        bindings: &Bindings<'_, Host>,
        view: &View<f32>,
        samples: usize,
        triangles: Triangle<F>,
        active: Mask<F>,
        visibility: &mut Visibility,
    ) -> Mask<F> {
        let pixels = pixel_bounds(*view, triangles.corners());
        let last_column = pixels.right - pixels.left;
        let last_row = pixels.bottom - pixels.top;
        let side = (MOST_SAMPLES / samples).isqrt() as i32;
        let small = active & !triangles.masked & last_column.at_least(last_row).less(side);
        // A packet costs the same however few of its lanes are used.
        if (F::lanes_of(small).count_ones() as usize) <= F::LANES / 4 {
            return Mask::from(false);
        }
        let left = pixels.left * SUBPIXELS;
        let top = pixels.top * SUBPIXELS;
        let edges = edges_from(triangles.corners(), left, top);
        let mut count = 0;
        for row in 0..side {
            for column in 0..side {
                let in_bounds = small & last_row.greater_eq(row) & last_column.greater_eq(column);
                if !F::any(in_bounds) {
                    break;
                }
                let x = pixels.left + (column - view.pixels.left.get());
                let y = pixels.top + (row - view.pixels.top.get());
                let shift = BLOCK.ilog2();
                let within = BLOCK as i32 - 1;
                let block = (y >> shift) << BLOCKS.ilog2() | x >> shift;
                let place = block * (samples * BLOCK_PIXELS) as i32 + ((y & within) << shift | x & within);
                for (sample, &[dx, dy]) in sample_offsets(samples).iter().enumerate() {
                    let dx = column * SUBPIXELS + dx;
                    let dy = row * SUBPIXELS + dy;
                    let covered = in_bounds & inside(each(|edge| edges[edge].at(dx, dy)));
                    let found = [
                        place + (sample * BLOCK_PIXELS) as i32,
                        depth_at(triangles.plane, left + dx, top + dy).bits(),
                        triangles.id,
                    ];
                    for (list, &values) in self.0.iter_mut().zip(&found) {
                        F::store_ints(F::compress(covered, values), &mut list[count..]);
                    }
                    count += F::lanes_of(covered).count_ones() as usize;
                }
            }
        }
        self.test_depths(bindings, count, visibility);
        small
    }

    #[inline(never)]
    fn test_depths(&self, bindings: &Bindings<'_, Host>, count: usize, visibility: &mut Visibility) {
        let [places, depths, ids] = &*self.0;
        let found = places[..count].iter().zip(depths).zip(ids).map(|((&place, &depth), &id)| {
            let sample = Sample { depth: Int::<f32>::from(depth).as_real_bits(), id: Int::from(id) };
            (SampleAddress { block: place as usize / BLOCK_PIXELS, first: place as usize % BLOCK_PIXELS }, sample)
        });
        // A loop for each, so that the choice is made once.
        match visibility.attachments {
            Attachments::DepthOnly => found
                .for_each(|(at, sample)| visibility.test(bindings, Attachments::DepthOnly, at, true.into(), sample)),
            Attachments::Ids => {
                found.for_each(|(at, sample)| visibility.test(bindings, Attachments::Ids, at, true.into(), sample))
            }
            attachments => {
                found.for_each(|(at, sample)| visibility.test(bindings, attachments, at, true.into(), sample))
            }
        }
    }
}
