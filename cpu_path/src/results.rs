//! The memory that passes write, and later ones read.

use frame::{Frame, Pass, PassKind, PoolEntry, Resource};
use lanes::number::{BufferHandle, Word};

use crate::shadow_map::ShadowMap;

/// Every computed buffer and shadow map. They are kept from one frame to the next.
#[derive(Default)]
pub struct PassOutputs {
    /// By handle; empty for a stored buffer.
    buffers: Vec<Vec<Word>>,
    shadow_maps: Vec<ShadowMap>,
}

/// What one pass writes. It is taken out of the [`PassOutputs`], which the pass reads meanwhile.
#[derive(Default)]
pub struct Output {
    pub buffers: Vec<Vec<Word>>,
    pub shadow_map: ShadowMap,
    /// The rows of each job, which may read the very buffer that they go to.
    pub jobs: Vec<Vec<Word>>,
}

impl PassOutputs {
    /// What the buffers held is not cleared, since passes write every row.
    pub fn make_room(&mut self, frame: &Frame) {
        self.shadow_maps.resize_with(self.shadow_maps.len().max(frame.shadow_layers()), ShadowMap::default);
        self.buffers.resize_with(frame.rows.len(), Vec::new);
        let length = |source: &PoolEntry| if let PoolEntry::Computed(rows) = source { 4 * rows } else { 0 };
        let entries = self.buffers.iter_mut().zip(frame.rows.iter().map(length));
        let mut stale = Vec::from_iter(entries.filter(|(words, length)| words.len() != *length));
        // The old ones go first, so that two frames never need room together.
        stale.iter_mut().for_each(|(words, _)| **words = Vec::new());
        stale.into_iter().for_each(|(words, length)| *words = vec![0; length]);
    }

    pub fn buffer(&self, handle: BufferHandle) -> &[Word] {
        &self.buffers[handle.index()]
    }

    pub fn replace(&mut self, handle: BufferHandle, words: Vec<Word>) {
        self.buffers[handle.index()] = words;
    }

    /// The whole pool of rows.
    pub fn pool<'a>(&'a self, frame: &'a Frame) -> Vec<&'a [Word]> {
        let stored = buffers_of(&frame.rows).into_iter().zip(&self.buffers);
        stored.map(|(stored, computed)| if computed.is_empty() { stored } else { computed }).collect()
    }

    /// The pool of rows and the layers of the shadow maps, with only those results that a pass says it reads.
    pub fn read_by<'a>(&'a self, frame: &'a Frame, pass: &Pass) -> (Vec<&'a [Word]>, Vec<&'a [Word]>) {
        let mut rows = buffers_of(&frame.rows);
        let mut layers = vec![&[][..]; self.shadow_maps.len()];
        for &resource in &pass.reads {
            match resource {
                Resource::Buffer(handle) => rows[handle.index()] = self.buffer(handle),
                Resource::ShadowMap(layer) => layers[layer] = self.shadow_maps[layer].depths(),
                Resource::Canvas => unreachable!("no kernel reads the canvas"),
            }
        }
        (rows, layers)
    }

    pub fn take(&mut self, pass: &Pass) -> Output {
        let mut output = Output::default();
        self.swap(pass, &mut output);
        output
    }

    pub fn put_back(&mut self, pass: &Pass, mut output: Output) {
        self.swap(pass, &mut output);
        if let PassKind::Jobs(jobs) = &pass.kind {
            for (job, words) in jobs.iter().zip(output.jobs) {
                frame::checkpoint();
                self.buffers[job.output.index()][4 * job.rows.start..4 * job.rows.end].copy_from_slice(&words);
            }
        }
    }

    fn swap(&mut self, pass: &Pass, output: &mut Output) {
        if matches!(pass.kind, PassKind::Jobs(_)) {
            return;
        }
        let writes = pass.writes();
        output.buffers.resize_with(writes.len().max(1), Vec::new);
        for (resource, buffer) in writes.into_iter().zip(&mut output.buffers) {
            match resource {
                Resource::Buffer(handle) => std::mem::swap(&mut self.buffers[handle.index()], buffer),
                Resource::ShadowMap(layer) => std::mem::swap(&mut self.shadow_maps[layer], &mut output.shadow_map),
                Resource::Canvas => {}
            }
        }
    }
}

/// A pool's stored buffers, and an empty one in place of each that is computed.
pub fn buffers_of(pool: &[PoolEntry]) -> Vec<&[Word]> {
    pool.iter().map(|entry| if let PoolEntry::Stored(blob) = entry { &blob[..] } else { &[] }).collect()
}
