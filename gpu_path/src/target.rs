//! Putting pictures into the textures of an application that has lent its device.

use std::ops::Range;

use frame::Canvas;
use wgpu::util::TextureBlitter;
use wgpu::{TextureFormat, TextureUsages};

use crate::GpuError;
use crate::buffer_rows::BufferRows;
use crate::device::scoped;
use crate::over::{Compositor, Conventions, Viewport};
use crate::textures::{Staging, descriptor, first_level};

/// A borrowed device. A picture goes into a texture of our own, and is drawn from there in the target's format.
pub struct Borrowed {
    /// The application's device.
    pub device: wgpu::Device,
    /// That device's queue.
    pub queue: wgpu::Queue,
    compositor: Compositor,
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
        Self { device: device.clone(), queue: queue.clone(), compositor: Compositor::default(), blitter: None }
    }

    /// Textures to stage a picture of this size in, as floats or bytes. If the target [holds linear
    /// light](holds_linear_light), bytes are staged as sRGB, so they reach an sRGB target unchanged.
    ///
    /// They are new each time, since the application may record several pictures before it submits any.
    pub fn staging(
        &self,
        [width, height]: [u32; 2],
        target: TextureFormat,
        floats: bool,
        has_depth: bool,
    ) -> Result<Staging, GpuError> {
        let format = match (floats, holds_linear_light(target)) {
            (true, _) => TextureFormat::Rgba32Float,
            (_, true) => TextureFormat::Rgba8UnormSrgb,
            _ => TextureFormat::Rgba8Unorm,
        };
        let texture =
            |format| self.device.create_texture(&descriptor([width, height, 1], format, TextureUsages::COPY_DST));
        scoped(&self.device, || {
            Ok(Staging { color: texture(format), depth: has_depth.then(|| texture(TextureFormat::R32Float)) })
        })
    }

    /// Stages what the CPU path has drawn.
    pub fn upload(&self, Canvas { bytes, linear, aovs, .. }: &Canvas, staging: &Staging) -> Result<(), GpuError> {
        let write = |texture: &wgpu::Texture, data: &[u8]| {
            let bytes_per_row = Some((data.len() / texture.height() as usize) as u32);
            let layout = wgpu::TexelCopyBufferLayout { bytes_per_row, ..Default::default() };
            self.queue.write_texture(texture.as_image_copy(), data, layout, texture.size());
        };
        scoped(&self.device, || {
            write(
                &staging.color,
                if linear.is_empty() { bytemuck::cast_slice(bytes) } else { bytemuck::cast_slice(linear) },
            );
            staging.depth.iter().for_each(|depth| write(depth, bytemuck::cast_slice(&aovs.depths)));
            Ok(())
        })
    }

    /// Replaces the whole target with a staged picture.
    pub fn show(&mut self, staging: &Staging, target: &wgpu::Texture) -> Result<(), GpuError> {
        let Self { device, queue, blitter, .. } = self;
        scoped(device, || {
            blitter.take_if(|(format, _)| *format != target.format());
            let (_, blitter) =
                blitter.get_or_insert_with(|| (target.format(), TextureBlitter::new(device, target.format())));
            let mut encoder = device.create_command_encoder(&Default::default());
            blitter.copy(device, &mut encoder, &first_level(&staging.color), &first_level(target));
            queue.submit([encoder.finish()]);
            Ok(())
        })
    }

    /// Records the pass that draws a staged picture over a viewport.
    pub fn record_over(
        &mut self,
        staging: &Staging,
        viewport: &Viewport,
        conventions: Conventions,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Result<(), GpuError> {
        let Self { device, compositor, .. } = self;
        scoped(device, || {
            compositor.record(device, staging, viewport, conventions, encoder);
            Ok(())
        })
    }
}

/// Copies a band's pixels into their place in a texture.
pub fn copy_band_to_texture(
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
