//! One texel of the Hi-Z pyramid's first level: the farthest occluder depth in its cell.

use lanes::number::Backend;
use lanes::prelude::*;
use lanes::wgsl::Binding;
use shared_math::geometry::cull::HI_Z_CELL;

use super::{Bindings, F, only_if, params, store};

#[kernel(named)]
pub fn run_pixel(bindings: &Bindings, column: Int<F>, row: Int<F>) {
    const CELL: i32 = HI_Z_CELL as i32;
    let [width, height]: [Int<F>; 2] = params();
    let shift = CELL.ilog2();
    only_if((column * CELL).less(width) & (row * CELL).less(height), || {
        let farthest =
            repeat((CELL * CELL * bindings.features.samples as i32).into(), F::from(1.0), |step, farthest| {
                let x = (column * CELL + (step & (CELL - 1))).at_most(width - 1);
                let y = (row * CELL + (step >> shift & (CELL - 1))).at_most(height - 1);
                farthest.at_most(F::span(Binding::named("depths"), x, y, step >> (2 * shift))[0])
            });
        store("output", (row * ((width + (CELL - 1)) >> shift) + column) * 4, farthest);
    });
}
