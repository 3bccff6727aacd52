//! Numbers that are unique within this process, and rise.

use std::sync::atomic::{AtomicU64, Ordering};

pub fn serial() -> u64 {
    serials(1)
}

/// The first of so many.
pub fn serials(count: u64) -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(count, Ordering::Relaxed)
}
