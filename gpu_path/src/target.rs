//! Putting pictures into the textures of an application that has lent its device.

use std::ops::Range;

use frame::Canvas;
use wgpu::util::TextureBlitter;
use wgpu::{TextureFormat, TextureUsages};

use crate::GpuError;
use crate::buffer_rows::BufferRows;
use crate::device::scoped;

/// A borrowed device. A picture goes into a texture of our own, and is drawn from there in the target's format.
pub struct Borrowed {
    /// The application's device.
    pub device: wgpu::Device,
    /// That device's queue.
    pub queue: wgpu::Queue,
    staging: Option<wgpu::Texture>,
    blitter: Option<(TextureFormat, TextureBlitter)>,
}

/// Whether what shaders write to and read from this format is linear. Any other holds a display's encoded values.
pub fn holds_linear_light(format: TextureFormat) -> bool {
    use TextureFormat::{R16Float, R32Float, Rg11b10Ufloat, Rg16Float, Rg32Float, Rgba16Float, Rgba32Float};
    let is_float =
        matches!(format, R16Float | Rg16Float | Rgba16Float | R32Float | Rg32Float | Rgba32Float | Rg11b10Ufloat);
    is_float || format.has_srgb_suffix()
}

impl Borrowed {
    /// Clones the handles of a device and its queue.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        Self { device: device.clone(), queue: queue.clone(), staging: None, blitter: None }
    }

    /// The staging texture for a target, of floats or bytes. If the target [holds linear light](holds_linear_light),
    /// bytes are staged as sRGB, so they reach an sRGB target unchanged.
    pub fn staging(&mut self, target: &wgpu::Texture, floats: bool) -> Result<wgpu::Texture, GpuError> {
        let format = match (floats, holds_linear_light(target.format())) {
            (true, _) => TextureFormat::Rgba32Float,
            (_, true) => TextureFormat::Rgba8UnormSrgb,
            _ => TextureFormat::Rgba8Unorm,
        };
        let descriptor =
            crate::textures::descriptor([target.width(), target.height(), 1], format, TextureUsages::COPY_DST);
        let kept = self.staging.take().filter(|own| own.format() == format && own.size() == descriptor.size);
        let texture = scoped(&self.device, || Ok(kept.unwrap_or_else(|| self.device.create_texture(&descriptor))))?;
        Ok(self.staging.insert(texture).clone())
    }

    /// Draws `staging` over the whole target, after filling it from a canvas if the CPU path drew.
    pub fn show(
        &mut self,
        staging: &wgpu::Texture,
        canvas: Option<&Canvas>,
        target: &wgpu::Texture,
    ) -> Result<(), GpuError> {
        let Self { device, queue, blitter, .. } = self;
        scoped(device, || {
            if let Some(Canvas { bytes, linear, .. }) = canvas {
                let data: &[u8] =
                    if linear.is_empty() { bytemuck::cast_slice(bytes) } else { bytemuck::cast_slice(linear) };
                let bytes_per_row = Some((data.len() / staging.height() as usize) as u32);
                let layout = wgpu::TexelCopyBufferLayout { bytes_per_row, ..Default::default() };
                queue.write_texture(staging.as_image_copy(), data, layout, staging.size());
            }
            blitter.take_if(|(format, _)| *format != target.format());
            let (_, blitter) =
                blitter.get_or_insert_with(|| (target.format(), TextureBlitter::new(device, target.format())));
            let first_level = wgpu::TextureViewDescriptor { mip_level_count: Some(1), ..Default::default() };
            let mut encoder = device.create_command_encoder(&Default::default());
            blitter.copy(device, &mut encoder, &staging.create_view(&first_level), &target.create_view(&first_level));
            queue.submit([encoder.finish()]);
            Ok(())
        })
    }
}

/// Copies a band's pixels into their place in a texture.
pub fn copy_band(
    encoder: &mut wgpu::CommandEncoder,
    source: BufferRows,
    [columns, rows]: &[Range<u32>; 2],
    texture: &wgpu::Texture,
) {
    let width = columns.len() as u32;
    let line = width * texture.format().block_copy_size(None).unwrap_or_default();
    let bytes_per_row = Some(line).filter(|line| line % wgpu::COPY_BYTES_PER_ROW_ALIGNMENT == 0);
    let height = if bytes_per_row.is_some() { rows.len() } else { 1 };
    for y in rows.clone().step_by(height) {
        let offset = source.first_byte() as u64 + u64::from(y - rows.start) * u64::from(line);
        encoder.copy_buffer_to_texture(
            wgpu::TexelCopyBufferInfo {
                buffer: source.buffer,
                layout: wgpu::TexelCopyBufferLayout { offset, bytes_per_row, rows_per_image: None },
            },
            wgpu::TexelCopyTextureInfo {
                origin: wgpu::Origin3d { x: columns.start, y, z: 0 },
                ..texture.as_image_copy()
            },
            wgpu::Extent3d { width, height: height as u32, depth_or_array_layers: 1 },
        );
    }
}
