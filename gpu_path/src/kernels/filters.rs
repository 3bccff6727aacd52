//! One pixel of a filter, or of the composite.

use lanes::prelude::*;
use lanes::wgsl::Binding;
use shared_math::effects::ray_reflections::ray_reflections;
use shared_math::geometry::bvh::{Ray, RayHit};
use shared_math::post::present::present;

use super::pixels::OutputLayout;
use super::{Bindings, F, Kernel, only_if, params, store};

/// Some whole lines of a render target.
#[derive(Clone, Copy, Value)]
pub struct RowRange<F: Real> {
    pub record: Int<F>,
    pub width: Int<F>,
    pub top: Int<F>,
    pub count: Int<F>,
    pub wants_floats: Mask<F>,
}

#[kernel(named)]
pub fn run_pixel(bindings: &Bindings, kernel: &Kernel, column: Int<F>, row: Int<F>) {
    let lines: RowRange<F> = params();
    let index = row * lines.width + column;
    let pixel = [column, lines.top + row];
    only_if(column.less(lines.width) & row.less(lines.count), || match kernel {
        Kernel::Filter(kind) => store("output", index * 4, kind.run::<F>(bindings, lines.record, pixel)),
        Kernel::RayQueries => {
            let cast = |_, ray, _| query(ray);
            store(
                "output",
                index * 4,
                ray_reflections::<F>(&bindings.lighting, &bindings.materials, lines.record, pixel, cast),
            );
        }
        _ => {
            let (floats, bytes) = present::<F>(bindings, lines.record, pixel);
            let output =
                OutputLayout { start: 0.into(), pixels: lines.width * lines.count, has_floats: lines.wants_floats };
            output.store(index, floats, bytes);
        }
    });
}

/// The closest hit, by a hardware ray query.
fn query(ray: Ray<F>) -> RayHit<F> {
    let [id, distance, second, third] = Binding::named("world").call_for_row("cast", ray);
    RayHit { id, distance: distance.as_real_bits(), weights: vec2(second.as_real_bits(), third.as_real_bits()) }
}
