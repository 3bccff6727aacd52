//! Holding a command, or each of its cases, to a budget.

use std::fmt::Display;

use crate::{Budget, Error, Job};

/// Runs `work` as a job of its own, if there is a budget. `input` is what an error blames for exceeding that.
pub fn within<T: Send>(
    budget: Option<Budget>,
    input: impl Display,
    work: impl FnOnce() -> Result<T, Error> + Send,
) -> Result<T, Error> {
    let Some(budget) = budget else { return work() };
    Job::new(budget).run(work).map_err(|error| match error {
        Error::Stopped(stop) => Error::Usage(format!("{input}: {stop}")),
        error => error,
    })
}
