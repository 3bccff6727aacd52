//! Work that can be cancelled, and has a budget of time and memory.
//!
//! A job runs on threads of its own, which know it. Long loops call [`checkpoint`], and whatever is about to allocate much
//! calls [`charge`]. Both end a job that must stop by unwinding, so no code between needs a way to fail, and none can take
//! the stop for a broken texture and go on.

use std::cell::OnceCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock, mpsc};
use std::thread::JoinHandle;
use std::time::Duration;

use web_time::Instant;

use crate::threads;

/// How often a thread that waits for other work looks whether it must stop.
pub const PATIENCE: Duration = Duration::from_millis(5);

/// What a [`Job`] may use. The default has no limit.
#[derive(Clone, Copy, Debug, Default)]
pub struct Budget {
    /// From when the job is made.
    pub time: Option<Duration>,
    /// In bytes, for all that it loads and draws together. Memory that it frees again is not given back to it.
    pub memory: Option<u64>,
}

/// Why a [`Job`] did not finish.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Stop {
    /// [`Job::cancel`] was called.
    #[error("it was cancelled")]
    Cancelled,
    /// It ran out of this much time.
    #[error("it takes more than its budget of {} s", .0.as_secs_f64())]
    TimedOut(Duration),
    /// It was about to allocate more than its budget.
    #[error("it needs at least {} MB of memory, past its budget of {} MB", .needed.div_ceil(1 << 20), .budget >> 20)]
    OverMemory {
        /// The bytes that it had asked for by then.
        needed: u64,
        /// Those that it may have.
        budget: u64,
    },
    /// It could not be started.
    #[error("a job cannot be started: {0}")]
    NotStarted(String),
}

/// Loading and drawing within a [`Budget`]. A clone is the same job, so another thread can cancel it.
#[derive(Clone, Debug)]
pub struct Job(Arc<State>);

#[derive(Debug)]
struct State {
    budget: Budget,
    start: Instant,
    spent: AtomicU64,
    stop: OnceLock<Stop>,
}

thread_local! {
    static CURRENT: OnceCell<Job> = const { OnceCell::new() };
}

impl Job {
    /// Its time starts now.
    pub fn new(budget: Budget) -> Self {
        Self(Arc::new(State { budget, start: Instant::now(), spent: AtomicU64::new(0), stop: OnceLock::new() }))
    }

    /// Ends what it is running, and whatever it is given later.
    pub fn cancel(&self) {
        _ = self.0.stop.set(Stop::Cancelled);
    }

    /// Runs `work` on threads of its own, as many as the caller's rayon pool has. If the job must stop, `work` is unwound
    /// from within Diptych's loading or drawing, without a panic message. A scene that was being changed stays as it was, and
    /// a renderer goes on working.
    pub fn run<T: Send, E: From<Stop> + Send>(&self, work: impl FnOnce() -> Result<T, E> + Send) -> Result<T, E> {
        if !cfg!(panic = "unwind") {
            return Err(Stop::NotStarted("it could not be stopped with `panic = \"abort\"`".into()).into());
        }
        self.keep_time();
        if let Some(stop) = self.0.stop.get() {
            return Err(stop.clone().into());
        }
        let (sender, receiver) = mpsc::channel();
        let (pool, threads) = self.pool()?;
        let result = pool.in_place_scope(|scope| {
            scope.spawn(move |_| _ = sender.send(catch_unwind(AssertUnwindSafe(work))));
            wait_for(&receiver, || self.keep_time())
        });
        drop(pool);
        // One that ended while the process does would race it through a driver's clean-up.
        threads.into_iter().for_each(|thread| _ = thread.join());
        result.unwrap_or_else(|payload| {
            Err((*payload.downcast::<Stop>().unwrap_or_else(|panic| resume_unwind(panic))).into())
        })
    }

    fn keep_time(&self) {
        let State { budget, start, stop, .. } = &*self.0;
        budget
            .time
            .filter(|&time| start.elapsed() >= time)
            .into_iter()
            .for_each(|time| _ = stop.set(Stop::TimedOut(time)));
    }

    fn pool(&self) -> Result<(rayon::ThreadPool, Vec<JoinHandle<()>>), Stop> {
        let job = self.clone();
        let builder = threads::builder(rayon::current_thread_index().map_or(0, |_| rayon::current_num_threads()));
        let builder = builder.start_handler(move |_| CURRENT.with(|current| _ = current.set(job.clone())));
        let mut threads = Vec::new();
        let spawn = |thread: rayon::ThreadBuilder| {
            threads.push(std::thread::Builder::new().stack_size(threads::STACK_BYTES).spawn(|| thread.run())?);
            Ok(())
        };
        let pool = builder.spawn_handler(spawn).build().map_err(|error| Stop::NotStarted(error.to_string()))?;
        Ok((pool, threads))
    }
}

fn wait_for<T>(receiver: &mpsc::Receiver<T>, meanwhile: impl Fn()) -> T {
    loop {
        match receiver.recv_timeout(PATIENCE) {
            Ok(result) => return result,
            Err(_) => meanwhile(),
        }
    }
}

fn stop() -> Option<Stop> {
    CURRENT.with(|current| current.get()?.0.stop.get().cloned())
}

/// Whether this thread is a job's.
pub fn is_running() -> bool {
    CURRENT.with(|current| current.get().is_some())
}

/// Whether this thread's job must stop, for code that cannot be unwound.
pub fn must_stop() -> bool {
    stop().is_some()
}

/// Ends this thread's job, if it has one that must stop.
#[inline(never)]
pub fn checkpoint() {
    if let Some(stop) = stop() {
        resume_unwind(Box::new(stop));
    }
}

/// Counts bytes that are about to be allocated, and is a [`checkpoint`].
pub fn charge(bytes: impl TryInto<u64>) {
    let bytes = bytes.try_into().unwrap_or(u64::MAX).min(1 << 50);
    CURRENT.with(|current| {
        let Some(Job(state)) = current.get() else { return };
        let needed = state.spent.fetch_add(bytes, Ordering::Relaxed).saturating_add(bytes);
        let exceeded = state.budget.memory.filter(|&budget| needed > budget);
        exceeded.into_iter().for_each(|budget| _ = state.stop.set(Stop::OverMemory { needed, budget }));
    });
    checkpoint();
}

/// The most that a reused buffer has held. Jobs are charged only for what it grows past that.
#[derive(Default)]
pub struct HighWater(usize);

impl HighWater {
    /// [`charge`]s for lists that hold so many bytes now, and that double when they are full.
    pub fn reach(&mut self, bytes: usize) {
        charge(2 * bytes.saturating_sub(self.0));
        self.0 = self.0.max(bytes);
    }
}

/// The bytes that this thread's job may still allocate.
pub fn memory_left() -> u64 {
    let left = |Job(state): &Job| Some(state.budget.memory?.saturating_sub(state.spent.load(Ordering::Relaxed)));
    CURRENT.with(|current| current.get().and_then(left)).unwrap_or(u64::MAX)
}

/// Runs work that spends long in other crates' decoders, which have no checkpoints. A job that must stop does not wait for
/// it: it is left to end by itself, at its next one.
pub fn abandonable<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let Some(job) = CURRENT.with(|current| current.get().cloned()) else { return threads::on_pool(work) };
    let (sender, receiver) = mpsc::channel();
    let (pool, _) = job.pool().unwrap_or_else(|stop| resume_unwind(Box::new(stop)));
    pool.spawn(move || _ = sender.send(catch_unwind(AssertUnwindSafe(work))));
    wait_for(&receiver, checkpoint).unwrap_or_else(|payload| resume_unwind(payload))
}
