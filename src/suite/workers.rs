//! Working through several cases at once, since a small one cannot keep many cores busy.
//!
//! Each case runs as a job, with a share of the memory. One that outgrows its share starts again, and has the machine to itself.

use std::sync::{Mutex, PoisonError, RwLock, mpsc};

use renderer::threads::thread_pool;

use super::Case;
use crate::{Budget, Error, Job, Stop};

const MOST_WORKERS: usize = 16;
/// What a case may allocate beside others.
const SHARE_BYTES: u64 = 512 << 20;
/// How many results may wait for an earlier one. Those of failures hold pictures.
const MOST_WAITING: usize = 64;

/// How many of so many cases to run at once. A user's budget is for a case that runs alone.
pub fn worker_count(cases: usize, budget: Option<Budget>) -> usize {
    // As much again for the library's cache, and for what a renderer keeps from its last case.
    let room = assets::memory::free_bytes().map_or(MOST_WORKERS, |free| (free / (2 * SHARE_BYTES)) as usize);
    let most = if budget.is_some() { 1 } else { MOST_WORKERS.min(room) };
    rayon::current_num_threads().min(cases).min(most).max(1)
}

/// Has the workers do the cases, and hands `take` their results in order, until it fails. `work` may be unwound while it loads
/// or draws, and then be called again.
pub fn in_order<W: Send, T: Send>(
    cases: &[Case],
    workers: &mut [W],
    work: impl Fn(&mut W, &Case) -> T + Sync,
    take: impl FnOnce(&mut dyn ExactSizeIterator<Item = Result<T, Error>>) -> Result<(), Error>,
) -> Result<(), Error> {
    if let [only] = workers {
        return take(&mut cases.iter().map(|case| Ok(work(only, case))));
    }
    let machine = &RwLock::new(());
    let run = &|worker: &mut W, case: &Case| {
        let mut within = |memory| Job::new(Budget { memory, time: None }).run(|| Ok::<_, Stop>(work(worker, case)));
        let shared = machine.read().unwrap_or_else(PoisonError::into_inner);
        let beside_others = within(Some(SHARE_BYTES));
        drop(shared);
        Ok(beside_others.or_else(|_| {
            let _alone = machine.write().unwrap_or_else(PoisonError::into_inner);
            within(None)
        })?)
    };
    let (announce, announced) = mpsc::sync_channel(MOST_WAITING);
    let due = &Mutex::new((cases.iter(), announce));
    let next = &|| {
        let (cases, announce) = &mut *due.lock().ok()?;
        let (sender, result) = mpsc::channel();
        cases.next().filter(|_| announce.send(result).is_ok()).map(|case| (case, sender))
    };
    // A job has as many threads as the pool that it is started from.
    thread_pool(rayon::current_num_threads())?.in_place_scope(move |scope| {
        for worker in workers {
            scope.spawn(move |_| {
                std::iter::from_fn(next).for_each(|(case, sender)| _ = sender.send(run(worker, case)));
            });
        }
        let result = move |_| announced.recv().and_then(|result| result.recv()).expect("a worker has panicked");
        take(&mut cases.iter().map(result))
    })
}
