//! Goldens in tests: Rust's own, and those of other frameworks.

mod assertion;
mod goldens;
mod harness;
mod journal;
mod options;
mod runner;

pub use assertion::assert_golden;
pub use goldens::{Goldens, TestOutcome};
pub use harness::{harness, harness_with};
pub use options::TestOptions;
