//! Texture arrays for hardware samplers, under `image.sampler = "hardware"`.

use std::sync::Arc;

use assets::image::Compression;
use assets::model::Wrap;
use frame::{ArrayKind, ImageArray};
use wgpu::TextureFormat as Format;

use crate::device::Gpu;

/// The last frame's arrays.
#[derive(Default)]
pub struct Images(Vec<(ImageArray, wgpu::TextureView, wgpu::Sampler)>);

impl Images {
    /// Uploads the arrays that the last frame did not have, and returns how many bytes that is.
    pub fn update(&mut self, gpu: &Gpu, arrays: &[ImageArray]) -> usize {
        let mut earlier = std::mem::take(&mut self.0);
        let mut sent = 0;
        for array in arrays {
            let is_same = |(own, ..): &(ImageArray, _, _)| {
                own.kind == array.kind && own.layers.iter().map(Arc::as_ptr).eq(array.layers.iter().map(Arc::as_ptr))
            };
            self.0.push(match earlier.iter().position(is_same) {
                Some(index) => earlier.swap_remove(index),
                None => (array.clone(), upload(gpu, array, &mut sent), sampler(gpu, array.kind)),
            });
        }
        sent
    }

    pub fn bindings(&self) -> impl Iterator<Item = wgpu::BindingResource<'_>> {
        use wgpu::BindingResource::{Sampler, TextureView};
        self.0.iter().flat_map(|(_, view, sampler)| [TextureView(view), Sampler(sampler)])
    }
}

/// The WGSL function that samples the texture arrays at these bindings. Each array's sampler is at the next binding.
pub fn sampling_wgsl(bindings: impl Iterator<Item = usize>) -> String {
    let case = |(index, binding): (usize, usize)| {
        let sample =
            format!("textureSampleGrad(image{binding}, sampler{}, uv, image >> 8u, per_x, per_y)", binding + 1);
        format!("case {index}: {{ return bitcast<vec4i>({sample}); }}\n")
    };
    let cases = String::from_iter(bindings.enumerate().map(case));
    if cases.is_empty() { cases } else { include_str!("entries/images.wgsl").replace("// cases", &cases) }
}

fn format(kind: ArrayKind) -> Format {
    let format = match kind.compression {
        None => Format::Rgba8Unorm,
        Some(Compression::Bc1) => Format::Bc1RgbaUnorm,
        Some(Compression::Bc2) => Format::Bc2RgbaUnorm,
        Some(Compression::Bc3) => Format::Bc3RgbaUnorm,
        Some(Compression::Bc4) => Format::Bc4RUnorm,
        Some(Compression::Bc5) => Format::Bc5RgUnorm,
        Some(Compression::Bc6h) => Format::Bc6hRgbUfloat,
        Some(Compression::Bc7) => Format::Bc7RgbaUnorm,
    };
    if kind.srgb { format.add_srgb_suffix() } else { format }
}

fn upload(gpu: &Gpu, ImageArray { kind, layers }: &ImageArray, sent: &mut usize) -> wgpu::TextureView {
    let [width, height] = kind.size.map(|side| side as u32);
    let format = format(*kind);
    let one_layer = wgpu::Extent3d { width, height, depth_or_array_layers: 1 };
    let texture = gpu.device.create_texture(&wgpu::TextureDescriptor {
        mip_level_count: kind.levels as u32,
        ..crate::textures::descriptor([width, height, layers.len() as u32], format, wgpu::TextureUsages::COPY_DST)
    });
    let side = format.block_dimensions().0;
    let block_bytes = format.block_copy_size(None).unwrap_or_default();
    for (z, words) in (0..).zip(layers) {
        let mut bytes: &[u8] = bytemuck::cast_slice(words);
        for mip_level in 0..kind.levels as u32 {
            let size = one_layer.mip_level_size(mip_level, wgpu::TextureDimension::D2).physical_size(format);
            let line = size.width / side * block_bytes;
            let level = bytes.split_off(..(line * (size.height / side)) as usize).unwrap_or_default();
            let place = wgpu::TexelCopyTextureInfo {
                mip_level,
                origin: wgpu::Origin3d { x: 0, y: 0, z },
                ..texture.as_image_copy()
            };
            let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(line), ..Default::default() };
            gpu.queue.write_texture(place, level, layout, size);
            *sent += level.len();
        }
        // Staging memory is given back only once it has been submitted.
        gpu.queue.submit([]);
    }
    crate::textures::all_layers(&texture)
}

fn sampler(gpu: &Gpu, kind: ArrayKind) -> wgpu::Sampler {
    let [address_mode_u, address_mode_v] = kind.wrap.map(|wrap| match wrap {
        Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
        Wrap::Repeat => wgpu::AddressMode::Repeat,
        Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
    });
    gpu.device.create_sampler(&wgpu::SamplerDescriptor {
        address_mode_u,
        address_mode_v,
        mag_filter: wgpu::FilterMode::Linear,
        min_filter: wgpu::FilterMode::Linear,
        mipmap_filter: wgpu::MipmapFilterMode::Linear,
        anisotropy_clamp: kind.anisotropy as u16,
        ..Default::default()
    })
}
