//! One invocation that is kept, so that either path can run it again with a trace.

use std::sync::Arc;

use lanes::number::{Host, Word};
use lanes::prelude::*;

use crate::binding::Resources;
use crate::error::ShaderError;
use crate::interface::Stage;
use crate::interpreter::Width;
use crate::invocation::{Invocation, Output, Subject};
use crate::limits;
use crate::program::Program;

/// A program, with the inputs of one invocation.
#[derive(Clone, Debug)]
pub struct Call {
    /// What runs.
    pub program: Arc<Program>,
    /// On what.
    pub invocation: Invocation<f32>,
}

/// What a traced [`Call`] gave.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// The first word of its result.
    pub result: Word,
    /// See [`Output::EndlessLoop`].
    pub endless_loop: Word,
    /// Whether a GPU's driver ended a loop early, which makes the rest meaningless.
    pub is_cut_short: bool,
    /// What [`Program::read_trace`] takes.
    pub log: Vec<Word>,
}

impl Call {
    /// The same call of the [traced](Program::traced) program.
    pub fn traced(&self) -> Result<Self, ShaderError> {
        Ok(Self { program: self.program.traced()?, invocation: self.invocation.clone() })
    }

    /// Runs it on the CPU.
    pub fn run(&self, resources: &Resources<'_, Host>) -> Outcome {
        let mut machine = self.program.machine(f32::level(), Width::Packet);
        let mut invocation = self.invocation.clone();
        machine.log = vec![0; limits::TRACE_WORDS];
        machine.call(resources, &mut invocation);
        let [result, endless_loop] =
            [Output::Word(0), Output::EndlessLoop].map(|output| invocation.output(output).get());
        Outcome { result, endless_loop, is_cut_short: false, log: machine.log }
    }

    /// Whether it is a call of a vertex shader.
    pub fn is_vertex_stage(&self) -> bool {
        self.program.function.stage == Stage::Vertex
    }

    /// What it works on, such as "pixel 3,4".
    pub fn subject(&self) -> Option<String> {
        match (self.invocation.subject, self.invocation.place.map(Int::get)) {
            (Subject::Nothing, _) => None,
            (Subject::Pixel, [x, y]) => Some(format!("pixel {x},{y}")),
            (Subject::Vertex, [vertex, 0]) => Some(format!("vertex {vertex}")),
            (Subject::Vertex, [vertex, instance]) => Some(format!("vertex {vertex} of instance {instance}")),
        }
    }

    /// The error that an [`Output::EndlessLoop`] stands for, unless that is 0.
    pub fn endless_loop(&self, site: Word) -> Option<ShaderError> {
        let rounds = limits::LOOP_ROUNDS;
        let message = || self.about(&format!("this loop has not ended within the budget of {rounds} rounds"));
        (site != 0).then(|| ShaderError { location: self.program.locate(site), message: message() })
    }

    /// Runs a call that gave a NaN again, to find where that arose.
    pub fn origin_of_nan(&self, resources: &Resources<'_, Host>) -> ShaderError {
        let trace = self.traced().map(|traced| traced.program.read_trace(&traced.run(resources).log));
        match trace.ok().and_then(|trace| trace.first_nan) {
            Some(location) => ShaderError { location, message: self.about("a NaN arises here") },
            None => ShaderError {
                location: self.program.function.location.clone(),
                message: self.about("this function returns a NaN"),
            },
        }
    }

    fn about(&self, message: &str) -> String {
        self.subject().map_or_else(|| message.into(), |subject| format!("{message}, at {subject}"))
    }
}
