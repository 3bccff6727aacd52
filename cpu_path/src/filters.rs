//! Running a kernel over every pixel of a render target, a line at a time.

use frame::{Canvas, Filter, FilterKind};
use lanes::number::{Bundle, Packet, Task, Word};
use lanes::prelude::*;
use rayon::prelude::*;
use shared_math::effects::blur::blur;
use shared_math::post::present::present;
use shared_math::records::RecordRow;

use crate::Context;

/// Fewer pixels than this are not worth a task of their own.
const SMALLEST_SHARE: usize = 4096;

pub fn filter(context: Context, filter: &Filter, output: &mut [[f32; 4]]) {
    let width = filter.size[0] as usize;
    let lines = output.par_chunks_mut(width).enumerate().with_min_len(SMALLEST_SHARE.div_ceil(width));
    lines.for_each(|(y, pixels)| context.simd.run(FilterLine { context, filter, y: y as i32, pixels }));
}

struct FilterLine<'a, 'b> {
    context: Context<'a, 'b>,
    filter: &'a Filter,
    y: i32,
    pixels: &'a mut [[f32; 4]],
}

impl Task for FilterLine<'_, '_> {
    type Output = ();

    #[kernel]
    fn run<F: Packet>(self) {
        assert!(!matches!(self.filter.kind, FilterKind::Effect(_)), "effects run in tiles");
        if self.filter.kind == FilterKind::Blur {
            return out_of_line(|| self.blur::<F>());
        }
        for (packet, pixels) in self.pixels.chunks_mut(F::LANES).enumerate() {
            frame::checkpoint();
            let pixel = [columns::<F>(packet, pixels.len()), self.y.into()];
            F::store_rows(
                self.filter.kind.run::<F>(self.context.bindings, self.filter.record, pixel).to_array(),
                pixels,
            );
        }
    }
}

impl FilterLine<'_, '_> {
    /// The effects' blur is small and is run often, so it takes several packets at once.
    #[kernel]
    fn blur<F: Packet>(self) {
        const PACKETS: usize = 2;
        let last = self.pixels.len() as i32 - 1;
        for (index, pixels) in self.pixels.chunks_mut(PACKETS * F::LANES).enumerate() {
            frame::checkpoint();
            let x = (Bundle::<F, PACKETS>::lane_indices() + (index * PACKETS * F::LANES) as i32).at_most(last);
            let blurred = blur(&self.context.bindings.records, self.filter.record, [x, self.y.into()]);
            for (packet, pixels) in pixels.chunks_mut(F::LANES).enumerate() {
                F::store_rows(blurred.packet(packet).to_array(), pixels);
            }
        }
    }
}

/// Lanes past the end of a line repeat its last pixel.
#[kernel]
fn columns<F: Packet>(packet: usize, lanes: usize) -> Int<F> {
    F::lane_indices().at_most(lanes as i32 - 1) + (packet * F::LANES) as i32
}

pub fn fill_canvas(context: Context, record: RecordRow, Canvas { bytes, linear, .. }: &mut Canvas) {
    let width = context.frame.size[0] as usize;
    let lines = bytes.par_chunks_mut(width).enumerate().with_min_len(SMALLEST_SHARE.div_ceil(width));
    let run = |(y, bytes), floats| context.simd.run(PresentLine { context, record, y: y as i32, bytes, floats });
    match linear.is_empty() {
        true => lines.for_each(|line| run(line, &mut [])),
        false => lines.zip(linear.par_chunks_mut(width)).for_each(|(line, floats)| run(line, floats)),
    }
}

struct PresentLine<'a, 'b, 'c> {
    context: Context<'a, 'b>,
    record: RecordRow,
    y: i32,
    bytes: &'c mut [Word],
    /// Empty unless wanted.
    floats: &'c mut [[f32; 4]],
}

impl Task for PresentLine<'_, '_, '_> {
    type Output = ();

    #[kernel]
    fn run<F: Packet>(self) {
        frame::checkpoint();
        for (packet, bytes) in self.bytes.chunks_mut(F::LANES).enumerate() {
            let pixel = [columns::<F>(packet, bytes.len()), self.y.into()];
            let (floats, words) = present::<F>(self.context.bindings, self.record, pixel);
            bytes.copy_from_slice(&F::to_array(words)[..bytes.len()]);
            if let Some(rest) = self.floats.get_mut(packet * F::LANES..).filter(|rest| !rest.is_empty()) {
                F::store_rows(floats.to_array(), rest);
            }
        }
    }
}
