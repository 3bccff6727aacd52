//! How large a pool is, and how it is laid out in a texture array.

use frame::PoolEntry;

pub const POOL_WIDTH: usize = 4096;

pub const POOL_HEIGHT: usize = 1024;

/// WebGPU's default limit.
pub const POOL_LAYERS: usize = 256;

pub fn length(entry: &PoolEntry, words: usize) -> usize {
    match entry {
        PoolEntry::Stored(blob) => blob.len() / words,
        PoolEntry::Computed(rows) => *rows,
    }
}

/// Elements at the start that are kept for the table of so many entries.
pub fn table_length(entries: usize) -> usize {
    (2 * entries).max(1024)
}

/// The size of a new pool whose elements have so many words.
pub fn pool_bytes(words: usize, entries: &[PoolEntry]) -> usize {
    4 * words * (table_length(entries.len()) + entries.iter().map(|entry| length(entry, words)).sum::<usize>())
}
