//! Calling the library without the GIL, and never on rayon's global pool, whose threads a forked process would lack.

use std::panic::resume_unwind;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use diptych::{Budget, Job};
use pyo3::create_exception;
use pyo3::exceptions::PyException;
use pyo3::prelude::*;

create_exception!(diptych, Error, PyException, "An input or a change was refused. The message names the cause.");
create_exception!(diptych, UnavailableError, Error, "The GPU that was asked for is not there, or has failed.");

/// How often Python's signal handlers get to run during slow work.
const PATIENCE: Duration = Duration::from_millis(50);

pub fn raise(error: impl Into<diptych::Error>) -> PyErr {
    match error.into() {
        diptych::Error::Unavailable(reason) | diptych::Error::DeviceLost(reason) => UnavailableError::new_err(reason),
        error => Error::new_err(error.to_string()),
    }
}

/// Runs work that may be slow as a job, which ends when a signal's handler raises, as that of Ctrl-C does.
pub fn interruptible<T: Send>(py: Python<'_>, work: impl FnOnce() -> Result<T, diptych::Error> + Send) -> PyResult<T> {
    let job = &Job::new(Budget::default());
    py.detach(|| {
        std::thread::scope(|scope| {
            // Nothing is sent: the channel closes when the work ends, however it does.
            let (is_running, end) = mpsc::channel::<()>();
            let worker = scope.spawn(move || {
                let _is_running = is_running;
                job.run(work)
            });
            while end.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
                Python::try_attach(|py| py.check_signals()).transpose().inspect_err(|_| job.cancel())?;
            }
            worker.join().unwrap_or_else(|panic| resume_unwind(panic)).map_err(raise)
        })
    })
}

/// Runs work that takes less time than a job's threads take to start.
pub fn brief<T: Send, E: Into<diptych::Error> + Send>(
    py: Python<'_>,
    work: impl FnOnce() -> Result<T, E> + Send,
) -> PyResult<T> {
    py.detach(|| diptych::on_idle_pool(work)).map_err(raise)
}
