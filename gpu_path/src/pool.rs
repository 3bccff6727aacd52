//! A pool as one run of elements, which starts with the index of each entry.
//!
//! It lies in a storage buffer, which is the fastest to read. One too large for that lies in an integer texture array.

use std::ops::Range;
use std::sync::Arc;

use scene::frame::RowSource;
use shared_math::number::Word;

use crate::adapter::Gpu;
use crate::program::Kind;
use crate::{GpuError, check_limit};

pub const POOL_WIDTH: usize = 4096;
pub const POOL_HEIGHT: usize = 1024;
/// WebGPU's default limit.
const POOL_LAYERS: usize = 256;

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
    entries: Vec<RowSource>,
    starts: Vec<usize>,
}

impl Pool {
    pub fn holds(&self, entries: &[RowSource]) -> bool {
        let same = |pair: (&RowSource, &RowSource)| match pair {
            (RowSource::Stored(a), RowSource::Stored(b)) => Arc::ptr_eq(a, b),
            (RowSource::Computed(a), RowSource::Computed(b)) => a == b,
            _ => false,
        };
        self.entries.len() == entries.len() && self.entries.iter().zip(entries).all(same)
    }

    pub fn new(gpu: &Gpu, words: usize, entries: &[RowSource]) -> Result<Self, GpuError> {
        let mut starts = vec![entries.len()];
        for (index, entry) in entries.iter().enumerate() {
            let length = match entry {
                RowSource::Stored(blob) => blob.len() / words,
                RowSource::Computed(rows) => *rows,
            };
            starts.push(starts[index] + length);
        }
        let total = starts[entries.len()];
        check_limit(total as u64, (POOL_WIDTH * POOL_HEIGHT * POOL_LAYERS) as u64, "texels or rows of geometry")?;
        let size = (4 * words * total.max(1)) as u64;
        let memory = if size <= gpu.largest_binding() {
            let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_DST;
            Memory::Buffer(gpu.device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size,
                usage,
                mapped_at_creation: false,
            }))
        } else {
            let rows = total.div_ceil(POOL_WIDTH);
            let format = if words == 1 { wgpu::TextureFormat::R32Sint } else { wgpu::TextureFormat::Rgba32Sint };
            let size = [POOL_WIDTH, rows.min(POOL_HEIGHT), rows.div_ceil(POOL_HEIGHT)].map(|side| side as u32);
            let texture = crate::resources::texture(gpu, size, format, wgpu::TextureUsages::COPY_DST);
            Memory::Texture(texture.clone(), crate::resources::all_layers(&texture))
        };
        gpu.check()?;
        let pool = Self { memory, words, entries: entries.to_vec(), starts };
        pool.upload(gpu)?;
        Ok(pool)
    }

    pub fn kind(&self) -> Kind {
        match self.memory {
            Memory::Buffer(_) if self.words == 1 => Kind::Words,
            Memory::Buffer(_) => Kind::Storage,
            Memory::Texture(..) => Kind::Pool,
        }
    }

    pub fn binding(&self) -> wgpu::BindingResource<'_> {
        match &self.memory {
            Memory::Buffer(buffer) => buffer.as_entire_binding(),
            Memory::Texture(_, view) => wgpu::BindingResource::TextureView(view),
        }
    }

    fn upload(&self, gpu: &Gpu) -> Result<(), GpuError> {
        let table =
            self.starts[..self.entries.len()].iter().flat_map(|&start| std::iter::repeat_n(start as Word, self.words));
        let (mut pending, mut first): (Vec<Word>, _) = (table.collect(), 0);
        for (entry, &end) in self.entries.iter().zip(&self.starts[1..]) {
            let RowSource::Stored(blob) = entry else {
                if (end - first) * self.words > UPLOAD_WORDS {
                    self.write(gpu, first, &std::mem::take(&mut pending))?;
                    first = end;
                }
                pending.resize((end - first) * self.words, 0);
                continue;
            };
            for piece in blob.chunks(UPLOAD_WORDS) {
                pending.extend_from_slice(piece);
                if pending.len() >= UPLOAD_WORDS {
                    first = self.write(gpu, first, &pending)?;
                    pending.clear();
                }
            }
        }
        self.write(gpu, first, &pending).map(drop)
    }

    /// Writes elements from `first`, and returns the index after them. It waits, so that staging memory stays small.
    fn write(&self, gpu: &Gpu, first: usize, words: &[Word]) -> Result<usize, GpuError> {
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
        gpu.queue.submit([]);
        gpu.wait().map(|()| end)
    }

    pub fn copy_into(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        (buffer, first): (&wgpu::Buffer, usize),
        handle: usize,
        elements: Range<usize>,
    ) {
        let (run, bytes) =
            (self.starts[handle] + elements.start..self.starts[handle] + elements.end, 4 * self.words as u64);
        match &self.memory {
            Memory::Buffer(pool) => encoder.copy_buffer_to_buffer(
                buffer,
                bytes * first as u64,
                pool,
                bytes * run.start as u64,
                bytes * run.len() as u64,
            ),
            Memory::Texture(texture, _) => {
                for (mut layout, destination, size) in self.rectangles(texture, run) {
                    layout.offset += bytes * first as u64;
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
        let (mut copies, mut at, bytes) = (Vec::new(), run.start, 4 * self.words);
        while at < run.end {
            let (x, y, layer) = (at % POOL_WIDTH, at / POOL_WIDTH % POOL_HEIGHT, at / (POOL_WIDTH * POOL_HEIGHT));
            let width = (POOL_WIDTH - x).min(run.end - at);
            let height = if width == POOL_WIDTH { ((run.end - at) / POOL_WIDTH).min(POOL_HEIGHT - y) } else { 1 };
            let (offset, bytes_per_row) = (((at - run.start) * bytes) as u64, Some((POOL_WIDTH * bytes) as u32));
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
