//! Making textures and their views.

use crate::device::Gpu;

pub fn texture(gpu: &Gpu, size: [u32; 3], format: wgpu::TextureFormat, usage: wgpu::TextureUsages) -> wgpu::Texture {
    gpu.device.create_texture(&descriptor(size, format, usage))
}

/// Describes a texture with one mip level, which shaders can read.
pub fn descriptor(
    [width, height, layers]: [u32; 3],
    format: wgpu::TextureFormat,
    usage: wgpu::TextureUsages,
) -> wgpu::TextureDescriptor<'static> {
    wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, depth_or_array_layers: layers },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: usage | wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
        texture_binding_view_dimension: None,
    }
}

/// Textures of our own that take a picture on its way to an application's.
#[derive(Clone)]
pub struct Staging {
    pub(crate) color: wgpu::Texture,
    /// For the depths among the AOVs.
    pub(crate) depth: Option<wgpu::Texture>,
}

pub fn first_level(texture: &wgpu::Texture) -> wgpu::TextureView {
    texture.create_view(&wgpu::TextureViewDescriptor { mip_level_count: Some(1), ..Default::default() })
}

pub fn all_layers(texture: &wgpu::Texture) -> wgpu::TextureView {
    texture.create_view(&wgpu::TextureViewDescriptor {
        dimension: Some(wgpu::TextureViewDimension::D2Array),
        ..Default::default()
    })
}

pub fn one_layer(texture: &wgpu::Texture, layer: usize) -> wgpu::TextureView {
    let dimension = Some(wgpu::TextureViewDimension::D2);
    let base_array_layer = layer as u32;
    texture.create_view(&wgpu::TextureViewDescriptor {
        dimension,
        base_array_layer,
        array_layer_count: Some(1),
        ..Default::default()
    })
}

pub const DEPTH_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;

/// Depth as a compute pass writes it.
pub const STORED_DEPTH_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::R32Float;

pub const ID_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::R32Sint;
