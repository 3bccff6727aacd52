//! A few steps of one pixel's paths.

use lanes::number::{Backend, from_words};
use lanes::prelude::*;
use lanes::wgsl::Binding;
use shared_math::path_tracing::{Path, Tracer};

use super::driver::is_cut_short;
use super::{Bindings, F, only_if, params, store};

/// One dispatch over some whole lines of the picture.
#[derive(Clone, Copy, Value)]
pub struct TraceRound<F: Real> {
    pub width: Int<F>,
    pub top: Int<F>,
    pub lines: Int<F>,
    pub steps: Int<F>,
    /// If it is not, the paths are those that the last round stored.
    pub is_first: Mask<F>,
}

/// The words of the output's first row, which is followed by the sums.
pub const IS_BUSY: i32 = 0;
pub const IS_CUT_SHORT: i32 = 1;

#[kernel(named)]
pub fn run_pixel(bindings: &Bindings, column: Int<F>, row: Int<F>) {
    let round: TraceRound<F> = params();
    only_if(column.less(round.width) & row.less(round.lines), || {
        let tracer = Tracer::<F>::new(bindings);
        let pixel = [column, round.top + row];
        let index = row * round.width + column;
        // Each word has a plane of its own, so that neighbouring pixels read neighbouring addresses.
        let place = |word: usize| round.width * round.lines * word as i32 + index;
        let stored = || from_words(|word| F::load(Binding::named("paths"), place(word)));
        let (path, _): (Path<F>, _) = repeat_while(
            (either(round.is_first, || tracer.start(pixel), stored), round.steps),
            |(path, steps)| tracer.is_busy(path) & steps.greater(0),
            |(path, steps), active| (tracer.step(active, pixel, path), steps - 1),
        );
        lanes::number::to_words(path)
            .into_iter()
            .enumerate()
            .for_each(|(word, value)| store("paths", place(word), value));
        store("output", (index + 1) * 4, path.sum);
        only_if(tracer.is_busy(path), || store("output", IS_BUSY, Int::<F>::from(1)));
        only_if(is_cut_short(), || store("output", IS_CUT_SHORT, Int::<F>::from(1)));
    });
}
