//! Refusing work that there is no memory for, before any of it is allocated.
//!
//! A failed allocation aborts the process. Worse, Linux grants more than it has, and kills the process once that is used.

use std::cell::Cell;

use crate::error::Fault;

/// Less than this is not worth asking the system about.
pub(crate) const NEGLIGIBLE: u64 = 32 << 20;
/// For what no estimate counts: bins of triangles, tiles, and the allocator's own.
const HEADROOM: u64 = 64 << 20;

thread_local! {
    static IS_REPEATING: Cell<bool> = const { Cell::new(false) };
}

/// Does again what has passed its checks before, and was charged for then. So it cannot fail this time.
pub(crate) fn repeating<T>(work: impl FnOnce() -> T) -> T {
    let was_repeating = IS_REPEATING.replace(true);
    let result = work();
    IS_REPEATING.set(was_repeating);
    result
}

/// Fails unless the process can have so many more bytes, and charges them to any job. `what` says what needs them.
pub fn check(bytes: u64, what: impl FnOnce() -> String) -> Result<(), Fault> {
    if IS_REPEATING.get() {
        return Ok(());
    }
    crate::job::charge(bytes);
    require(bytes, what)
}

/// Like [`check`], for bytes that have been charged before.
pub fn require(bytes: u64, what: impl FnOnce() -> String) -> Result<(), Fault> {
    if bytes < NEGLIGIBLE {
        return Ok(());
    }
    let needed = bytes.saturating_add(HEADROOM);
    let limit = match free_bytes() {
        Some(free) if free < needed => format!("only {} MB are free", free >> 20),
        _ if !can_reserve(needed) => format!("this process may reserve only {} MB", most_reservable(needed) >> 20),
        _ => return Ok(()),
    };
    Err(Fault::OutOfMemory(format!("{} needs {} MB of memory, but {limit}", what(), needed >> 20)))
}

/// What is free in the machine, and in the container if there is one. Caches count as free, and so does the machine's swap.
#[cfg(target_os = "linux")]
fn free_bytes() -> Option<u64> {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    // Without /proc there is nothing to go by.
    (system.total_memory() > 0).then(|| {
        let in_container = system.cgroup_limits().map_or(u64::MAX, |own| own.total_memory.saturating_sub(own.rss));
        (system.available_memory() + system.free_swap()).min(in_container)
    })
}

/// Other systems grow their swap, or refuse to reserve what they could not give.
#[cfg(not(target_os = "linux"))]
fn free_bytes() -> Option<u64> {
    None
}

/// For how many users there is memory, up to `most`, if each reserves so many bytes and touches so many of those.
pub fn room_for(most: usize, reserved: u64, touched: u64) -> usize {
    let most = free_bytes().map_or(most, |free| most.min((free / touched) as usize));
    Vec::from_iter((0..most).map_while(|_| reserve(reserved))).len()
}

fn can_reserve(bytes: u64) -> bool {
    reserve(bytes).is_some()
}

/// Finds `ulimit -v` and strict accounting. The memory is never touched, so it costs no time.
fn reserve(bytes: u64) -> Option<Vec<u8>> {
    let mut probe = Vec::<u8>::new();
    let is_granted = usize::try_from(bytes).is_ok_and(|bytes| probe.try_reserve_exact(bytes).is_ok());
    // The optimiser may otherwise drop an allocation that nothing uses, and call it a success.
    std::hint::black_box(&probe);
    is_granted.then_some(probe)
}

/// To within a megabyte, given an amount that is too much.
fn most_reservable(mut too_much: u64) -> u64 {
    let mut granted = 0;
    while too_much - granted > 1 << 20 {
        let middle = granted.midpoint(too_much);
        *(if can_reserve(middle) { &mut granted } else { &mut too_much }) = middle;
    }
    granted
}

#[test]
fn more_than_any_machine_has_is_refused_with_what_there_is() {
    let error = check(1 << 60, || "this".into()).unwrap_err().to_string();
    let limit = if cfg!(target_os = "linux") { "MB are free" } else { "may reserve only" };
    assert!(error.starts_with("this needs 1099511627840 MB of memory, but") && error.contains(limit), "{error}");
    assert!(check(2 * NEGLIGIBLE, String::new).is_ok());
}
