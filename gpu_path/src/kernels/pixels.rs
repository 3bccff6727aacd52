//! Shading, blending, resolving and tone-mapping one pixel.

use lanes::prelude::*;
use lanes::wgsl::Binding;
use shared_math::debug_view::DebugView;
use shared_math::shading::blend::{behind_panes, composite_and_resolve, overdraw};
use shared_math::shading::display::{display, to_hdr_format};
use shared_math::shading::probe::{follow, is_probed, trace_words};
use shared_math::shading::resolve::{PartialPixel, resolve};

use super::binning::{Band, pixel_at};
use super::driver::is_cut_short;
use super::heaps::DeepPixel;
use super::{Bindings, F, only_if, params, store};

/// Layers that one dispatch composites in a pixel. That keeps it within Mesa 22's budget of steps, and any watchdog's.
pub const LAYERS_AT_A_TIME: usize = 128;

/// The first dispatch of a band draws every pixel but those of deep bins. Later ones draw those, a round of layers at a
/// time. They use the same pipeline, which is slow to compile and has no binding to spare, so they find the table of
/// deep bins in `counts`, and the heaps in `list`.
#[derive(Clone, Copy, Value)]
pub struct PixelPass<F: Real> {
    pub band: Band<F>,
    pub wants_linear: Mask<F>,
    /// See [`Raster::panes`](frame::Raster::panes).
    pub panes: Int<F>,
    /// A bin with more triangles is deep.
    pub longest_search: Int<F>,
    pub is_deep: Mask<F>,
    /// The first entry of the table of deep bins that this dispatch draws.
    pub first_bin: Int<F>,
    /// How many layers earlier rounds have composited.
    pub first_rank: Int<F>,
}

/// The pixel that an invocation draws.
#[derive(Clone, Copy, Value)]
struct PixelWork<F: Real> {
    /// Its column and row in the band.
    place: [Int<F>; 2],
    /// Whether this dispatch has anything to do there.
    is_due: Mask<F>,
    deep: DeepPixel<F>,
}

impl PixelWork<F> {
    fn of(bindings: &Bindings, pass: PixelPass<F>, across: Int<F>, down: Int<F>) -> Self {
        let plain = Self { place: [across, down], is_due: true.into(), deep: DeepPixel::zeroed() };
        if !bindings.features.materials.blended {
            return plain;
        }
        either::<F, _>(
            pass.is_deep,
            || {
                let deep = DeepPixel::of(Binding::named("counts"), pass.first_bin, across, down);
                Self { place: deep.place(), is_due: pass.first_rank.less(deep.bin.count), deep }
            },
            || Self { is_due: pass.band.bin(across, down).count.less_eq(pass.longest_search), ..plain },
        )
    }
}

#[kernel(named)]
pub fn run_pixel(bindings: &Bindings, across: Int<F>, down: Int<F>) {
    let pass: PixelPass<F> = params();
    let work = PixelWork::of(bindings, pass, across, down);
    let [column, row] = work.place;
    let pixels = pass.band.pixels;
    let width = pixels.right - pixels.left + 1;
    let height = pixels.bottom - pixels.top + 1;
    only_if(work.is_due & column.less(width) & row.less(height), || {
        let color = match bindings.features.samples {
            1 => color::<1>(bindings, pass, work),
            4 => color::<4>(bindings, pass, work),
            _ => color::<16>(bindings, pass, work),
        };
        let color = to_hdr_format(bindings, color);
        // The trace, the linear light and the bytes share a buffer, to stay within WebGPU's eight storage buffers.
        let start = if bindings.features.probe {
            trace_words(bindings.records.header::<F>().light_count)
        } else {
            Int::from(0)
        };
        only_if(is_cut_short(), || store("output", start, Int::<F>::from(1)));
        let output = OutputLayout { start: start + 4, pixels: width * height, has_floats: pass.wants_linear };
        output.store(row * width + column, color, display(bindings, color));
        if bindings.features.probe {
            only_if(is_probed::<F>(bindings, pixels.left + column, pixels.top + row), || follow::<F>(bindings));
        }
    });
}

/// Where a band's pixels lie in the output: from the word `start`, the floats of them all if any, and then their bytes.
pub struct OutputLayout {
    pub start: Int<F>,
    pub pixels: Int<F>,
    pub has_floats: Mask<F>,
}

impl OutputLayout {
    pub fn store(&self, index: Int<F>, floats: Vec4<F>, bytes: Int<F>) {
        store("output", self.start + self.has_floats.then_int(self.pixels * 4) + index, bytes);
        only_if(self.has_floats, || store("output", self.start + index * 4, floats));
    }
}

fn color<const N: usize>(bindings: &Bindings, pass: PixelPass<F>, work: PixelWork<F>) -> Vec4<F> {
    let [column, row] = work.place;
    // Ids are stored one higher, so that the target can be cleared to zero.
    let ids: [Int<F>; N] = each(|sample| Binding::named("ids").int_cell(column, row, Int::from(sample as i32)) - 1);
    let pixel = pixel_at::<N>(pass.band, column, row);
    if !bindings.features.materials.blended {
        return resolve(bindings, &PartialPixel::clear(), &ids, pixel.x, pixel.y);
    }
    let bin = pass.band.bin(column, row);
    if bindings.features.view == Some(DebugView::Overdraw) {
        return resolve(bindings, &overdraw(&bin, &pixel), &ids, pixel.x, pixel.y);
    }
    let heap = work.deep.heap(Binding::named("list"));
    let count = pass.is_deep.select(work.deep.bin.count, bin.count);
    let layer = |index| either::<F, _>(pass.is_deep, || heap.layer(index), || bin.layer(index, &pixel));
    let start = || behind_panes(bindings, &bin, pass.panes, count, layer);
    let front = either::<F, _>(pass.first_rank.greater(0), || heap.saved(), start);
    let ranks = pass.first_rank..pass.is_deep.select(pass.first_rank + LAYERS_AT_A_TIME as i32, bin.count);
    let next = |last| either::<F, _>(pass.is_deep, || heap.pop(), || bin.nearest_behind(last, &pixel));
    let (composited, color) = composite_and_resolve(bindings, &bin, &pixel, front, ranks, &ids, next);
    only_if(pass.is_deep, || heap.save(composited));
    color
}
