//! A pool on the GPU: one array of elements, which begins with a table of each entry's offset. Entries stay in place
//! from frame to frame, and new ones fill the gaps.
//!
//! It is a storage buffer, which is the fastest to read, or an integer texture array if it is too large for that.

use std::ops::Range;
use std::sync::Arc;

use frame::{PoolEntry, Runs};
use lanes::number::{BufferHandle, Word};

use crate::binding::BindingKind;
use crate::buffer_rows::BufferRows;
use crate::device::Gpu;
use crate::pool_layout::{POOL_HEIGHT, POOL_LAYERS, POOL_WIDTH, length, table_length};
use crate::{GpuError, check_limit};

/// Smaller entries are uploaded together, and larger ones in pieces of about this size.
const UPLOAD_WORDS: usize = 4 << 20;

enum Memory {
    Buffer(wgpu::Buffer),
    Texture(wgpu::Texture, wgpu::TextureView),
}

pub struct Pool {
    memory: Memory,
    /// Words in an element: 1 or 4.
    words: usize,
    /// How many elements the memory has, and how many of the first are for the table.
    capacity: usize,
    table: usize,
    /// Each entry, with its range of elements.
    entries: Vec<(PoolEntry, Range<usize>)>,
    runs: Runs,
}

fn is_same(a: &PoolEntry, b: &PoolEntry) -> bool {
    match (a, b) {
        (PoolEntry::Stored(a), PoolEntry::Stored(b)) => Arc::ptr_eq(a, b),
        (PoolEntry::Computed(a), PoolEntry::Computed(b)) => a == b,
        _ => false,
    }
}

impl Memory {
    fn new(gpu: &Gpu, words: usize, capacity: usize) -> Result<Self, GpuError> {
        check_limit(capacity as u64, (POOL_WIDTH * POOL_HEIGHT * POOL_LAYERS) as u64, "texels or rows of geometry")?;
        let size = (4 * words * capacity) as u64;
        let memory = if size <= gpu.largest_binding() {
            let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::COPY_SRC;
            Self::Buffer(gpu.buffer(None, size, usage))
        } else {
            let rows = capacity.div_ceil(POOL_WIDTH);
            let format = if words == 1 { wgpu::TextureFormat::R32Sint } else { wgpu::TextureFormat::Rgba32Sint };
            let size = [POOL_WIDTH, rows.min(POOL_HEIGHT), rows.div_ceil(POOL_HEIGHT)].map(|side| side as u32);
            let texture = crate::textures::texture(gpu, size, format, wgpu::TextureUsages::COPY_DST);
            Self::Texture(texture.clone(), crate::textures::all_layers(&texture))
        };
        gpu.check().map(|()| memory)
    }
}

impl Pool {
    /// A pool with these entries, which is the old one if that can hold them. Also returns how many bytes were sent.
    pub fn update(
        old: Option<Self>,
        gpu: &Gpu,
        words: usize,
        entries: &[PoolEntry],
    ) -> Result<(Self, usize), GpuError> {
        let total: usize = entries.iter().map(|entry| length(entry, words)).sum();
        // Starting afresh gives back the memory of a scene that has gone.
        let suits = |old: &Self| entries.len() <= old.table && old.capacity <= (4 * total).max(UPLOAD_WORDS);
        if let Some(mut pool) = old.filter(suits) {
            let changed = pool.place(entries);
            if pool.runs.end() <= pool.capacity || pool.grow(gpu)? {
                return pool.upload(gpu, &changed).map(|sent| (pool, sent));
            }
        }
        let table = table_length(entries.len());
        let mut runs = Runs::default();
        let capacity = runs.take(table).end + total;
        let mut pool =
            Self { memory: Memory::new(gpu, words, capacity)?, words, capacity, table, entries: Vec::new(), runs };
        let changed = pool.place(entries);
        pool.upload(gpu, &changed).map(|sent| (pool, sent))
    }

    /// Finds room for the entries that are new, and returns their handles.
    fn place(&mut self, entries: &[PoolEntry]) -> Vec<usize> {
        let vacant = PoolEntry::Computed(0);
        self.entries.resize(self.entries.len().max(entries.len()), (vacant.clone(), 0..0));
        let wanted = |handle: usize| entries.get(handle).unwrap_or(&vacant);
        let changed =
            Vec::from_iter((0..self.entries.len()).filter(|&handle| !is_same(&self.entries[handle].0, wanted(handle))));
        changed.iter().for_each(|&handle| self.runs.give_back(self.entries[handle].1.clone()));
        for &handle in &changed {
            self.entries[handle] = (wanted(handle).clone(), self.runs.take(length(wanted(handle), self.words)));
        }
        changed
    }

    /// Grows the storage buffer with a GPU-side copy. Returns `false` if no storage buffer can be large enough.
    fn grow(&mut self, gpu: &Gpu) -> Result<bool, GpuError> {
        let capacity = (self.runs.end() + self.capacity / 2).min(gpu.largest_binding() as usize / (4 * self.words));
        let (Memory::Buffer(old), true) = (&self.memory, capacity >= self.runs.end()) else { return Ok(false) };
        let Memory::Buffer(new) = Memory::new(gpu, self.words, capacity)? else { return Ok(false) };
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(old, 0, &new, 0, old.size());
        gpu.queue.submit([encoder.finish()]);
        self.memory = Memory::Buffer(new);
        self.capacity = capacity;
        Ok(true)
    }

    pub fn kind(&self) -> BindingKind {
        binding_kind(self.words, matches!(self.memory, Memory::Buffer(_)))
    }

    pub fn binding(&self) -> wgpu::BindingResource<'_> {
        match &self.memory {
            Memory::Buffer(buffer) => buffer.as_entire_binding(),
            Memory::Texture(_, view) => wgpu::BindingResource::TextureView(view),
        }
    }

    /// Sends the entries with these handles, which are in order, and their part of the table. Returns the bytes sent.
    fn upload(&self, gpu: &Gpu, handles: &[usize]) -> Result<usize, GpuError> {
        let (Some(&lowest), Some(&highest)) = (handles.first(), handles.last()) else { return Ok(0) };
        let starts = self.entries[lowest..=highest].iter().map(|(_, run)| run.start as Word);
        let mut pending = Vec::from_iter(starts.flat_map(|start| std::iter::repeat_n(start, self.words)));
        let mut first = lowest;
        let mut sent = 0;
        for (entry, run) in handles.iter().map(|&handle| &self.entries[handle]) {
            let PoolEntry::Stored(blob) = entry else { continue };
            for (start, piece) in run.clone().step_by(UPLOAD_WORDS / self.words).zip(blob.chunks(UPLOAD_WORDS)) {
                if start != first + pending.len() / self.words || pending.len() >= UPLOAD_WORDS {
                    self.write(gpu, first, &pending)?;
                    pending.clear();
                    first = start;
                }
                pending.extend_from_slice(piece);
                sent += size_of_val(piece);
            }
        }
        self.write(gpu, first, &pending).map(|()| sent)
    }

    /// Writes elements from `first`. After a large piece it waits, so that staging memory stays small.
    fn write(&self, gpu: &Gpu, first: usize, words: &[Word]) -> Result<(), GpuError> {
        let end = first + words.len() / self.words;
        let bytes: &[u8] = bytemuck::cast_slice(words);
        match &self.memory {
            Memory::Buffer(buffer) => gpu.queue.write_buffer(buffer, (4 * self.words * first) as u64, bytes),
            Memory::Texture(texture, _) => {
                for (layout, destination, size) in self.rectangles(texture, first..end) {
                    let piece =
                        &bytes[layout.offset as usize..][..(size.width * size.height) as usize * self.words * 4];
                    gpu.queue.write_texture(
                        destination,
                        piece,
                        wgpu::TexelCopyBufferLayout { offset: 0, ..layout },
                        size,
                    );
                }
            }
        }
        if words.len() < UPLOAD_WORDS / 16 {
            return Ok(());
        }
        gpu.queue.submit([]);
        gpu.wait()
    }

    pub fn copy_into(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        source: BufferRows,
        handle: BufferHandle,
        elements: Range<usize>,
    ) {
        let run =
            self.entries[handle.index()].1.start + elements.start..self.entries[handle.index()].1.start + elements.end;
        let buffer = source.buffer;
        let first_byte = source.first_byte() as u64;
        let bytes = 4 * self.words as u64;
        match &self.memory {
            Memory::Buffer(pool) => encoder.copy_buffer_to_buffer(
                buffer,
                first_byte,
                pool,
                bytes * run.start as u64,
                bytes * run.len() as u64,
            ),
            Memory::Texture(texture, _) => {
                for (mut layout, destination, size) in self.rectangles(texture, run) {
                    layout.offset += first_byte;
                    encoder.copy_buffer_to_texture(wgpu::TexelCopyBufferInfo { buffer, layout }, destination, size);
                }
            }
        }
    }

    /// The copies that cover a run of elements, each with its offset from the start of that run.
    fn rectangles<'a>(
        &self,
        texture: &'a wgpu::Texture,
        run: Range<usize>,
    ) -> Vec<(wgpu::TexelCopyBufferLayout, wgpu::TexelCopyTextureInfo<'a>, wgpu::Extent3d)> {
        let mut copies = Vec::new();
        let mut at = run.start;
        let bytes = 4 * self.words;
        while at < run.end {
            let x = at % POOL_WIDTH;
            let y = at / POOL_WIDTH % POOL_HEIGHT;
            let layer = at / (POOL_WIDTH * POOL_HEIGHT);
            let width = (POOL_WIDTH - x).min(run.end - at);
            let height = if width == POOL_WIDTH { ((run.end - at) / POOL_WIDTH).min(POOL_HEIGHT - y) } else { 1 };
            let offset = ((at - run.start) * bytes) as u64;
            let bytes_per_row = Some((POOL_WIDTH * bytes) as u32);
            copies.push((
                wgpu::TexelCopyBufferLayout { offset, bytes_per_row, rows_per_image: None },
                wgpu::TexelCopyTextureInfo {
                    origin: wgpu::Origin3d { x: x as u32, y: y as u32, z: layer as u32 },
                    ..texture.as_image_copy()
                },
                wgpu::Extent3d { width: width as u32, height: height as u32, depth_or_array_layers: 1 },
            ));
            at += width * height;
        }
        copies
    }
}

/// How kernels reach a pool whose elements have so many words.
pub fn binding_kind(words: usize, fits_in_buffer: bool) -> BindingKind {
    match (fits_in_buffer, words) {
        (false, _) => BindingKind::Pool,
        (true, 1) => BindingKind::Words,
        (true, _) => BindingKind::Storage,
    }
}
