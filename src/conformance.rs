//! Whether an adapter's exact arithmetic is the CPU's, as `info --check` reports it and `bless` requires.

use lanes::conformance::{Differences, Operands, Operation, Tally};
use serde::Serialize;

use crate::report::text::counted;
use crate::{Error, Renderer};

/// How many operands are tried.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Effort {
    /// The hard cases and two million random operands, for each operation
    Quick,
    /// Also every float for the square root, and a billion pairs for the quotient
    Long,
}

#[derive(Serialize)]
pub struct Conformance {
    pub adapter: String,
    pub pass: bool,
    pub operations: Vec<Finding>,
}

/// How one operation fared.
#[derive(Serialize)]
pub struct Finding {
    operation: &'static str,
    cases: u64,
    /// The results that differ from the CPU's, unless a flushed subnormal explains it.
    wrong: u64,
    first_wrong: Option<String>,
    /// Those where it does.
    flushed: u64,
    first_flushed: Option<String>,
}

impl Conformance {
    pub fn of(gpu: &Renderer, effort: Effort) -> Result<Self, Error> {
        let mut tallies = gpu.check_arithmetic(Operation::ALL, Operands::Mixed(2_000_000))?;
        if effort == Effort::Long {
            for (operation, operands) in
                [(Operation::Root, Operands::EveryFloat), (Operation::Divide, Operands::Mixed(1 << 30))]
            {
                let more = gpu.check_arithmetic(&[operation], operands)?;
                tallies[operation as usize] = more.into_iter().fold(tallies[operation as usize], Tally::and);
            }
        }
        let pass = tallies.iter().all(|tally| tally.wrong.count == 0);
        Ok(Self { adapter: gpu.device(), pass, operations: tallies.iter().map(Finding::of).collect() })
    }

    /// A line for each operation that is wrong.
    pub fn failures(&self) -> impl Iterator<Item = String> {
        self.operations.iter().filter_map(|Finding { operation, cases, wrong, first_wrong, .. }| {
            Some(format!("{operation} differs in {wrong} of {cases} cases: {}", first_wrong.as_ref()?))
        })
    }

    /// A line about the operations that flush subnormals, if any do.
    pub fn flushing(&self) -> Option<String> {
        let flushing = Vec::from_iter(self.operations.iter().filter(|finding| finding.flushed > 0));
        let Finding { operation, first_flushed, .. } = flushing.first()?;
        let count = counted(flushing.len(), "operation");
        Some(format!("numbers below 2^-126 count as 0 in {count}, such as {operation}: {}", first_flushed.as_ref()?))
    }

    pub fn summary(&self) -> String {
        let cases: u64 = self.operations.iter().map(|finding| finding.cases).sum();
        let verdict = if self.pass { "passes" } else { "FAILS" };
        format!("{}: {verdict}, on {cases} cases of {} operations", self.adapter, self.operations.len())
    }
}

impl Finding {
    fn of(tally: &Tally) -> Self {
        let first = |differences: Differences| differences.first.map(|difference| difference.to_string());
        Self {
            operation: tally.operation.name(),
            cases: tally.cases,
            wrong: tally.wrong.count,
            first_wrong: first(tally.wrong),
            flushed: tally.flushed.count,
            first_flushed: first(tally.flushed),
        }
    }
}
