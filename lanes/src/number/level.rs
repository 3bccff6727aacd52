//! The instruction sets that this CPU has.

use std::fmt;

use super::isa;
use super::packet::Task;

/// An instruction set that this CPU has. Every level gives the same bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SimdLevel(pub(super) isa::Detected);

impl SimdLevel {
    pub(super) const SCALAR: Self = Self(isa::Detected::SCALAR);
    #[cfg(feature = "all-levels")]
    pub(super) const CHECKED: Self = Self(isa::Detected::CHECKED);

    /// The levels of this CPU, from the slowest to the fastest. With the `all-levels` feature the first is `checked`,
    /// which panics if a kernel reads out of range.
    pub fn available() -> Vec<Self> {
        isa::Detected::all().into_iter().map(Self).collect()
    }

    /// The fastest level of this CPU.
    pub fn best() -> Self {
        Self::available().pop().unwrap_or(Self::SCALAR)
    }

    /// The level with this name, if this CPU has it.
    pub fn named(name: &str) -> Option<Self> {
        Self::available().into_iter().find(|level| level.0.name() == name)
    }

    /// Runs a task at this level.
    #[doc(hidden)]
    pub fn run<T: Task>(self, task: T) -> T::Output {
        self.0.run(task)
    }
}

impl fmt::Display for SimdLevel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.0.name())
    }
}
