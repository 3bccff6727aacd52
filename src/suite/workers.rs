//! Working through several cases at once, since a small one cannot keep many cores busy.
//!
//! Each case runs as a job, with a share of the memory and a thread for every core, so that a slow one is left with all of them.
//! One that outgrows its share starts again, and has the machine to itself.

use std::sync::mpsc;
use std::thread;

use assets::threads::{STACK_BYTES, on_idle_pool};
use parking_lot::{Mutex, RwLock};

use super::Case;
use crate::{Budget, Error, Job, Renderer, Stop};

const MOST_WORKERS: usize = 16;
/// Of all workers together. With many cores, that makes for fewer workers.
const MOST_THREADS: usize = 256;
/// What a case may allocate beside others, and what a renderer may keep from its last case.
const SHARE_BYTES: u64 = 512 << 20;
/// How many results may wait for an earlier one. Those of failures hold pictures.
const MOST_WAITING: usize = 64;

/// How many of so many cases to run at once. A user's budget, or limit on threads, is for a case that runs alone.
pub fn worker_count(cases: usize, budget: Option<Budget>) -> usize {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let most = cases.min(cores).min(MOST_WORKERS).min(MOST_THREADS / cores);
    if most < 2 || budget.is_some() || rayon::current_num_threads() != cores {
        return 1;
    }
    // A job loads on a second pool, and each thread's allocator may reserve as much as its stack.
    let for_threads = (4 * cores * STACK_BYTES) as u64;
    assets::memory::room_for(most, 2 * SHARE_BYTES + for_threads, 2 * SHARE_BYTES).max(1)
}

/// Has the workers do the cases, and hands `take` their results in order, until it fails. `work` may be unwound while it loads
/// or draws, and then be called again.
pub fn in_order<W: Send, T: Send>(
    cases: &[Case],
    workers: &mut [W],
    renderer_of: fn(&mut W) -> &mut Renderer,
    work: impl Fn(&mut W, &Case) -> T + Sync,
    take: impl FnOnce(&mut dyn ExactSizeIterator<Item = T>) -> Result<(), Error>,
) -> Result<(), Error> {
    if let [only] = workers {
        return take(&mut cases.iter().map(|case| work(only, case)));
    }
    let machine = &RwLock::new(());
    let run = &|worker: &mut W, case: &Case| {
        let work = |worker: &mut W| {
            let result = work(worker, case);
            renderer_of(worker).keep_at_most(SHARE_BYTES);
            result
        };
        let beside_others = {
            let _shared = machine.read();
            Job::new(Budget { memory: Some(SHARE_BYTES), time: None }).run(|| Ok::<_, Stop>(work(worker)))
        };
        beside_others.unwrap_or_else(|_| {
            let _alone = machine.write();
            on_idle_pool(|| work(worker))
        })
    };
    let (announce, announced) = mpsc::sync_channel(MOST_WAITING);
    let due = &Mutex::new((cases.iter(), announce));
    let next = &|| {
        let (cases, announce) = &mut *due.lock();
        let (sender, result) = mpsc::channel();
        cases.next().filter(|_| announce.send(result).is_ok()).map(|case| (case, sender))
    };
    // Not a pool's threads: one of those that waits for its job may take up another worker, on top of the result that is due.
    thread::scope(move |scope| {
        for worker in workers {
            scope.spawn(move || std::iter::from_fn(next).for_each(|(case, sender)| _ = sender.send(run(worker, case))));
        }
        let result = move |_| announced.recv().and_then(|result| result.recv()).expect("a worker has panicked");
        take(&mut cases.iter().map(result))
    })
}
