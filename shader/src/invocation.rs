//! A program's inputs and outputs, whichever driver runs it.

use lanes::number::Packet;
use lanes::prelude::*;

use crate::ir::{Input, Slot};

/// One output of a program.
#[derive(Clone, Copy, Debug)]
pub enum Output {
    /// The word of the function's result with this index.
    Word(usize),
    /// All ones where the fragment is discarded.
    IsDiscarded,
    /// Not 0 where the loops used their budget up. It stands for the longest of them.
    EndlessLoop,
}

impl Output {
    /// Its place among so many.
    #[inline(always)]
    pub(crate) fn index(self, count: usize) -> usize {
        match self {
            Self::Word(index) => index,
            Self::IsDiscarded => count - 2,
            Self::EndlessLoop => count - 1,
        }
    }
}

/// Which lanes run, and where their pixels lie in their quads.
#[derive(Clone, Copy, Value)]
pub struct Lanes<F: Real> {
    /// Those that run.
    pub active: Mask<F>,
    /// Whether the pixel is the second of its quad, along x and along y.
    pub is_odd: [Mask<F>; 2],
}

impl<F: Real> Lanes<F> {
    /// For invocations that are not pixels of a quad.
    #[kernel]
    pub fn of(active: Mask<F>) -> Self {
        Self { active, ..Self::zeroed() }
    }

    /// The value of an input. `word` gives a word of the function's parameters.
    #[kernel]
    pub(crate) fn input(self, input: Input, word: impl FnOnce(usize) -> Int<F>) -> Int<F> {
        match input.slot {
            Slot::IsActive => self.active.then_int(-1),
            Slot::IsOdd(axis) if input.neighbour >> axis & 1 == 1 => (!self.is_odd[axis]).then_int(-1),
            Slot::IsOdd(axis) => self.is_odd[axis].then_int(-1),
            Slot::Word(index) => word(index),
        }
    }
}

/// What an invocation works on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    /// It is a unit test.
    Nothing,
    /// Its place is a column and a row.
    Pixel,
    /// Its place is the index of a vertex, and that of an instance.
    Vertex,
}

/// One call of a program in each lane.
#[derive(Clone)]
pub struct Invocation<F: Real> {
    /// The row at which its block of bindings starts.
    pub block: Int<Uniform<F>>,
    /// See [`Lanes`].
    pub lanes: Lanes<F>,
    /// For messages.
    pub subject: Subject,
    /// See [`Subject`].
    pub place: [Int<F>; 2],
    /// The words of the function's parameters, for each [neighbour](Input::neighbour). The pixel's own stand in for
    /// those of a neighbour that has none.
    pub parameters: [Vec<Int<F>>; 4],
    /// Empty until it has run.
    pub outputs: Vec<Int<F>>,
}

impl<F: Real> Invocation<F> {
    /// One without parameters so far.
    #[kernel]
    pub fn new(block: Int<Uniform<F>>, lanes: Lanes<F>, subject: Subject, place: [Int<F>; 2]) -> Self {
        Self { block, lanes, subject, place, parameters: [const { Vec::new() }; 4], outputs: Vec::new() }
    }

    /// An output, once it has run.
    #[kernel]
    pub fn output(&self, output: Output) -> Int<F> {
        self.outputs[output.index(self.outputs.len())]
    }

    #[kernel]
    pub(crate) fn input(&self, input: Input) -> Int<F> {
        self.lanes
            .input(input, |index| *self.parameters[input.neighbour].get(index).unwrap_or(&self.parameters[0][index]))
    }
}

impl<F: Packet> Invocation<F> {
    /// One of its lanes, ready to be run again.
    #[kernel]
    pub fn lane(&self, lane: usize) -> Invocation<f32> {
        let [x, y] = self.lanes.is_odd;
        let is_odd = [F::lanes_of(x), F::lanes_of(y)].map(|lanes| Mask::from(lanes >> lane & 1 == 1));
        let place = each(|axis| F::to_array(self.place[axis])[lane].into());
        let mut one = Invocation::new(self.block, Lanes { active: true.into(), is_odd }, self.subject, place);
        for (own, all) in one.parameters.iter_mut().zip(&self.parameters) {
            for &word in all {
                own.push(F::to_array(word)[lane].into());
            }
        }
        one
    }
}

impl std::fmt::Debug for Invocation<f32> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Invocation").field("block", &self.block).field("parameters", &self.parameters).finish()
    }
}
