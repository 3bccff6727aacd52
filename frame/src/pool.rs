//! Giving each entry of a pool the handle that it had in the last frame, so that the GPU path can keep it.

use std::collections::HashMap;
use std::sync::Arc;

use assets::Blob;
use lanes::number::{BufferHandle, Word};

/// An entry in a pool.
#[derive(Clone, Debug)]
pub enum PoolEntry {
    /// Prepared when its asset was loaded.
    Stored(Blob),
    /// This many rows, which passes write. With none, the handle is not in use.
    Computed(usize),
}

#[derive(Default)]
pub struct Pool {
    pub entries: Vec<PoolEntry>,
    /// Keeps the last frame's blobs alive, so that the addresses in `stored` are not reused.
    _previous: Vec<PoolEntry>,
    stored: HashMap<*const Vec<Word>, usize>,
    /// The free handles, keyed by how many rows they held. The lowest is last.
    spare: HashMap<usize, Vec<usize>>,
}

impl Pool {
    pub fn after(previous: Vec<PoolEntry>) -> Self {
        let mut stored = HashMap::new();
        let mut spare = HashMap::<_, Vec<_>>::new();
        for (handle, entry) in previous.iter().enumerate().rev() {
            match entry {
                PoolEntry::Stored(blob) => _ = stored.insert(Arc::as_ptr(blob), handle),
                PoolEntry::Computed(rows) => spare.entry(*rows).or_default().push(handle),
            }
        }
        Self { entries: vec![PoolEntry::Computed(0); previous.len()], _previous: previous, stored, spare }
    }

    pub fn store(&mut self, blob: &Blob) -> BufferHandle {
        let handle = self.stored.get(&Arc::as_ptr(blob)).copied().unwrap_or_else(|| self.take(0));
        self.stored.insert(Arc::as_ptr(blob), handle);
        self.entries[handle] = PoolEntry::Stored(blob.clone());
        BufferHandle::new(handle)
    }

    pub fn reserve(&mut self, rows: usize) -> BufferHandle {
        let handle = self.take(rows);
        self.entries[handle] = PoolEntry::Computed(rows);
        BufferHandle::new(handle)
    }

    /// Reuses a free handle that held `rows` computed rows, or else an empty one, or else adds one.
    fn take(&mut self, rows: usize) -> usize {
        [rows, 0].iter().find_map(|rows| self.spare.get_mut(rows)?.pop()).unwrap_or_else(|| {
            self.entries.push(PoolEntry::Computed(0));
            self.entries.len() - 1
        })
    }
}
