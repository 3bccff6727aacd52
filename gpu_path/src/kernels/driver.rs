//! Writing users' WGSL into the kernel that is being recorded.

use std::any::Any;
use std::sync::Arc;

use lanes::number::{Backend, SimdLevel, word_in_rows};
use lanes::prelude::*;
use lanes::wgsl::{Binding, Device};
use shader::binding::Resources;
use shader::limits::TRACE_WORDS;
use shader::{Call, Driver, Invocation, Lanes, Output, Program, Stage};

use super::{F, only_if, store};
use crate::binding::PARAMS_BYTES;

/// A texel of the [`Faults`](crate::faults::Faults).
#[derive(Clone, Copy)]
pub enum Fault {
    /// A loop used its budget up, or the driver ended it.
    Stopped,
    Nan,
}

/// The GPU path's [`Driver`].
pub struct Recorder;

fn resources() -> Resources<'static, Device> {
    let [records, rows, texels] = ["records", "rows", "texels"].map(Binding::named);
    Resources { records, rows, texels }
}

/// A number that the compiler cannot know.
fn opaque(word: i32) -> Int<F> {
    word_in_rows::<F>(Binding::named("params"), Int::from(PARAMS_BYTES as i32 / 4 - 1)) ^ word
}

/// Detects that the invocation has used up Mesa 22's budget of loop steps, after which every loop runs only once. Two
/// iterations of this one give 4.
pub fn is_cut_short() -> Mask<F> {
    let two = opaque(2);
    !repeat(two, Int::<F>::from(0), |step, sum| sum * two + step + 1).equals(4)
}

impl Driver for Recorder {
    fn run(&self, program: &Arc<Program>, _: SimdLevel, invocation: &mut dyn Any) {
        let invocation: &mut Invocation<F> = invocation.downcast_mut().expect("only symbols are recorded");
        if program.has_loops() {
            // The frame is lost once one loop has not ended, and every other could take as long.
            let is_going = F::load(Binding::named("faults"), Int::from(Fault::Stopped as i32)).equals(0);
            invocation.lanes.active = invocation.lanes.active & is_going;
        }
        program.record(&resources(), Binding::named("output"), invocation);
        let raise = |fault: Fault, holds: Mask<F>| {
            only_if(invocation.lanes.active & holds, || store("faults", fault as i32, Int::<F>::from(1)));
        };
        if program.has_loops() {
            raise(Fault::Stopped, !invocation.output(Output::EndlessLoop).equals(0) | is_cut_short());
        }
        if program.function.stage != Stage::Vertex {
            raise(Fault::Nan, program.gives_nan(|output| invocation.output(output)));
        }
    }
}

/// What follows the log of a traced call.
#[derive(Clone, Copy, Value)]
pub struct CallResult<F: Real> {
    pub result: Int<F>,
    pub endless_loop: Int<F>,
    pub is_cut_short: Mask<F>,
}

pub fn run_call(Call { program, invocation: given }: &Call, index: Int<F>) {
    let is_odd = given.lanes.is_odd.map(|is_odd| is_odd.get().into());
    let lanes = Lanes { active: opaque(0).equals(0), is_odd };
    let mut invocation = Invocation::new(given.block.get().into(), lanes, given.subject, Value::zeroed());
    only_if(index.equals(0), || {
        invocation.parameters =
            given.parameters.each_ref().map(|words| words.iter().map(|word| opaque(word.get())).collect());
        program.record(&resources(), Binding::named("output"), &mut invocation);
        let [result, endless_loop] = [Output::Word(0), Output::EndlessLoop].map(|output| invocation.output(output));
        store("output", TRACE_WORDS as i32, CallResult { result, endless_loop, is_cut_short: is_cut_short() });
    });
}
