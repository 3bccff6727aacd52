//! Rasterizing in a compute pass: each pixel goes through the triangles of its bin.

use lanes::number::Backend;
use lanes::prelude::*;
use lanes::wgsl::Binding;
use shared_math::geometry::raster::{
    SUBPIXELS, Sample, Triangle, depth_at, edges_from, inside, passes_depth_test, sample_offsets,
};
use shared_math::material::surface::passes_alpha_test;
use shared_math::records::{NO_TRIANGLE, View};

use super::binning::Band;
use super::{Bindings, F, only_if, params, store};
use crate::binding::COORDINATE_BITS;

/// Where a band's samples go.
#[derive(Clone, Copy, Value)]
pub struct SampleLayout<F: Real> {
    /// The image coordinates of the targets' top left pixel.
    pub origin: [Int<F>; 2],
    pub first_layer: Int<F>,
}

#[kernel(named)]
pub fn run_pixel(bindings: &Bindings, with_ids: &bool, column: Int<F>, row: Int<F>) {
    let (band, placing): (Band<F>, SampleLayout<F>) = params();
    let x = band.pixels.left + column;
    let y = band.pixels.top + row;
    only_if(x.less_eq(band.pixels.right) & y.less_eq(band.pixels.bottom), || {
        let seen = match if *with_ids { bindings.features.samples } else { 1 } {
            1 => nearest::<1>(bindings, band, column, row).to_vec(),
            4 => nearest::<4>(bindings, band, column, row).to_vec(),
            _ => nearest::<16>(bindings, band, column, row).to_vec(),
        };
        for (sample, Sample { depth, id }) in (0..).zip(seen) {
            let line = (placing.first_layer + sample) << COORDINATE_BITS | (y - placing.origin[1]);
            let texel = line << COORDINATE_BITS | (x - placing.origin[0]);
            store("depths", texel, depth);
            if *with_ids {
                store("ids", texel, id + 1);
            }
        }
    });
}

/// The nearest triangle in each sample of a pixel.
fn nearest<const N: usize>(bindings: &Bindings, band: Band<F>, column: Int<F>, row: Int<F>) -> [Sample<F>; N] {
    let view: View<F> = bindings.records.get::<F, _>(band.view);
    let bin = band.bin(column, row);
    let [left, top] = bin.origin.map(|pixel| pixel * SUBPIXELS);
    repeat(bin.count, [Sample { depth: view.far_depth, id: Int::from(NO_TRIANGLE) }; N], |index, seen| {
        let triangle: Triangle<F> =
            read::<F, _>(Binding::named("triangles"), F::word(bin.list, bin.first + index) * Triangle::<F>::ROWS);
        let edges = edges_from(triangle.corners(), left, top);
        each(|sample| {
            let [dx, dy] = sample_offsets(N)[sample];
            let x = left + dx;
            let y = top + dy;
            let candidate = Sample { depth: depth_at(triangle.plane, x, y), id: triangle.id };
            let covered = inside(edges.map(|edge| edge.at(dx, dy)));
            let shows = passes_depth_test(&bindings.geometry, covered, candidate, seen[sample]);
            let is_tested =
                if bindings.features.materials.masked { shows & triangle.masked } else { Mask::from(false) };
            let shows = when(is_tested, shows, || {
                passes_alpha_test(&bindings.materials, band.view, triangle.id, vec2(x.to_real(), y.to_real()))
            });
            shows.select(candidate, seen[sample])
        })
    })
}
