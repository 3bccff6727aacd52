//! Buffers and textures that are kept between frames.

use std::collections::HashMap;

use frame::Frame;

use crate::GpuError;
use crate::device::Gpu;
use crate::images::Images;
use crate::mirror::MirroredBuffer;
use crate::pool::Pool;
use crate::ray_queries::BlasCache;
use crate::textures::{DEPTH_FORMAT, texture};

#[derive(Default)]
pub struct Resources {
    buffers: HashMap<&'static str, wgpu::Buffer>,
    textures: HashMap<&'static str, wgpu::Texture>,
    pub records: MirroredBuffer,
    pub draws: MirroredBuffer,
    pub meshes: BlasCache,
    pub images: Images,
    /// The pool of rows and the pool of texels.
    pools: [Option<Pool>; 2],
}

impl Resources {
    /// The buffer of this name, made anew if it is too small.
    pub fn buffer(&mut self, gpu: &Gpu, name: &'static str, bytes: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        if self.buffers.get(name).is_none_or(|buffer| buffer.size() < bytes) {
            let size = bytes.max(1).next_multiple_of(256);
            self.buffers.insert(name, gpu.buffer(Some(name), size, usage));
        }
        self.buffers[name].clone()
    }

    /// The render target of this name, made anew if its size or format differs.
    pub fn target(
        &mut self,
        gpu: &Gpu,
        name: &'static str,
        size: [u32; 3],
        format: wgpu::TextureFormat,
    ) -> wgpu::Texture {
        if self.textures.get(name).is_none_or(|texture| {
            texture.format() != format || [texture.width(), texture.height(), texture.depth_or_array_layers()] != size
        }) {
            let stored = if format == DEPTH_FORMAT || !gpu.rasterizes_by_compute {
                wgpu::TextureUsages::empty()
            } else {
                wgpu::TextureUsages::STORAGE_BINDING
            };
            self.textures.insert(name, texture(gpu, size, format, wgpu::TextureUsages::RENDER_ATTACHMENT | stored));
        }
        self.textures[name].clone()
    }

    /// Uploads what the frame's pools have that the last frame's had not, and returns how many bytes that is.
    pub fn load_pools(&mut self, gpu: &Gpu, frame: &Frame) -> Result<usize, GpuError> {
        let mut sent = self.images.update(gpu, &frame.images);
        for (pool, (words, entries)) in self.pools.iter_mut().zip([(4, &frame.rows), (1, &frame.texels)]) {
            let (updated, bytes) = Pool::update(pool.take(), gpu, words, entries)?;
            *pool = Some(updated);
            sent += bytes;
        }
        Ok(sent)
    }

    pub fn pools(&self) -> impl Iterator<Item = &Pool> {
        self.pools.iter().flatten()
    }
}
