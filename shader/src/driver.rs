//! The seam through which a kernel runs a user's WGSL. Each path supplies what lies behind it.

use std::any::Any;
use std::sync::Arc;

use lanes::number::SimdLevel;
use lanes::prelude::*;

use crate::invocation::Invocation;
use crate::program::Program;

/// Runs programs: the CPU path [interprets](crate::Interpreter) them, and the GPU path [records](Program::record) them.
pub trait Driver: Sync {
    /// `invocation` is an [`Invocation`] of the caller's number type, whose level is `level`.
    fn run(&self, program: &Arc<Program>, level: SimdLevel, invocation: &mut dyn Any);
}

impl dyn Driver + '_ {
    /// Gives an invocation its outputs.
    #[kernel]
    pub fn call<F: Real>(&self, program: &Arc<Program>, invocation: &mut Invocation<F>) {
        self.run(program, F::level(), invocation);
    }
}
