//! One pixel's AOVs. A band's output has all its depths, then its ids, then its normals.

use lanes::prelude::*;
use lanes::wgsl::Binding;
use shared_math::shading::aov::aov_at;

use super::{Bindings, F, only_if, params, store};

#[derive(Clone, Copy, Value)]
pub struct AovBand<F: Real> {
    /// Its first pixel, and its width and height.
    pub origin: [Int<F>; 2],
    pub size: [Int<F>; 2],
    /// The row of its [`AovDepths`](shared_math::shading::aov::AovDepths).
    pub depths: Int<F>,
}

#[kernel(named)]
pub fn run_pixel(bindings: &Bindings, column: Int<F>, row: Int<F>) {
    let AovBand { origin: [left, top], size: [width, height], depths } = params();
    only_if(column.less(width) & row.less(height), || {
        // Ids are stored one higher, so that the target can be cleared to zero.
        let triangle_of = |sample| Binding::named("ids").int_cell(column, row, Int::from(sample as i32)) - 1;
        let depths = bindings.records.get::<F, _>(depths);
        let aov = aov_at::<F>(
            &bindings.materials,
            depths,
            bindings.features.samples,
            triangle_of,
            [left + column, top + row],
        );
        let index = row * width + column;
        store("output", index, aov.depth);
        store("output", width * height + index, aov.id);
        store("output", width * height * 2 + index * 3, aov.normal);
    });
}
