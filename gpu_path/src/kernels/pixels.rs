//! Shading, blending, resolving and tone-mapping one pixel.

use shared_math::number::Backend;
use shared_math::pipeline::blend::composite;
use shared_math::pipeline::display::{display, to_hdr_format};
use shared_math::pipeline::resolve::{Partial, resolve};
use shared_math::pipeline::trace::{follow, is_probed, trace_words};
use shared_math::prelude::*;
use shared_math::wgsl::Binding;

use super::binning::Band;
use super::{F, Scene, only_if, params, store};

#[kernel(named)]
pub fn run_pixel(scene: &Scene, column: Int<F>, row: Int<F>) {
    let (band, wants_linear, two): (Band<F>, Mask<F>, Int<F>) = params();
    let width = band.pixels.right - band.pixels.left + 1;
    only_if(column.less(width) & (band.pixels.top + row).less_eq(band.pixels.bottom), || {
        let color = match scene.features.samples {
            1 => color::<1>(scene, band, column, row),
            4 => color::<4>(scene, band, column, row),
            _ => color::<16>(scene, band, column, row),
        };
        let (color, index) = (to_hdr_format(scene, color), row * width + column);
        // The trace, the linear light and the bytes share a buffer, since another could be the ninth.
        let start = if scene.features.probe { trace_words(scene.header::<F>().light_count) } else { Int::from(0) };
        let count = width * (band.pixels.bottom - band.pixels.top + 1);
        // Once an invocation has used up Mesa 22's budget of steps, every loop ends after its first.
        only_if(!repeat(two, Int::<F>::from(0), |step, sum| sum * two + step + 1).equals(4), || {
            store("output", start, two)
        });
        store_pixel(start + 4, (index, count), (color, display(scene, color)), wants_linear);
        if scene.features.probe {
            only_if(is_probed::<F>(scene, band.pixels.left + column, band.pixels.top + row), || follow::<F>(scene));
        }
    });
}

/// Stores pixel `index` of `count`. From the word `start`, the output has any floats of them all, and then their bytes.
pub fn store_pixel(start: Int<F>, (index, count): (Int<F>, Int<F>), pixel: (Vec4<F>, Int<F>), with_floats: Mask<F>) {
    store("output", start + with_floats.then_int(count * 4) + index, pixel.1);
    only_if(with_floats, || store("output", start + index * 4, pixel.0));
}

fn color<const N: usize>(scene: &Scene, band: Band<F>, column: Int<F>, row: Int<F>) -> Vec4<F> {
    let (x, y) = (band.pixels.left + column, band.pixels.top + row);
    // Ids are stored one higher, so that the target can be cleared to zero.
    let ids: [Int<F>; N] = each(|sample| Binding::named("ids").int_cell(column, row, Int::from(sample as i32)) - 1);
    if !scene.features.blended {
        return resolve(scene, &Partial::clear(), &ids, x, y);
    }
    let depths = each(|sample| F::span(Binding::named("depths"), column, row, Int::from(sample as i32))[0]);
    resolve(scene, &composite::<F, N>(scene, &band.bin(column, row), &depths, x, y), &ids, x, y)
}
