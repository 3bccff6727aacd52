//! The flags through which a kernel says that a user's shader has gone wrong.

use crate::device::Gpu;
use crate::kernels::StatusWord;
use crate::textures::{ID_FORMAT, all_layers, texture};

/// One texel for each [`Fault`](crate::kernels::driver::Fault), all zero at first.
pub struct Faults {
    texture: wgpu::Texture,
    view: wgpu::TextureView,
}

impl Faults {
    pub fn new(gpu: &Gpu) -> Self {
        let texture =
            texture(gpu, [2, 1, 1], ID_FORMAT, wgpu::TextureUsages::STORAGE_BINDING | wgpu::TextureUsages::COPY_SRC);
        Self { view: all_layers(&texture), texture }
    }

    pub fn binding(&self) -> wgpu::BindingResource<'_> {
        wgpu::BindingResource::TextureView(&self.view)
    }

    pub fn copy_to_status(&self, encoder: &mut wgpu::CommandEncoder, buffer: &wgpu::Buffer) {
        let layout = wgpu::TexelCopyBufferLayout { offset: 4 * StatusWord::ShaderStopped as u64, ..Default::default() };
        encoder.copy_texture_to_buffer(
            self.texture.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer, layout },
            self.texture.size(),
        );
    }
}
