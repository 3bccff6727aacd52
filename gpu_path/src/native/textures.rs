//! Textures and targets as WebGPU's.

use frame::int;
use lanes::number::{BufferHandle, Word};
use shader::binding::{Dimension, Texels, TextureHeader, TextureLevel};
use shader::{Scalar, TextureType};
use shared_math::records::RecordRow;
use shared_math::render_pass::Attachment;
use shared_math::render_pass::pipeline::{ColorTarget, Format};
use wgpu::{TextureDimension, TextureFormat, TextureUsages, TextureViewDimension};

use super::Native;
use crate::GpuError;
use crate::textures::{DEPTH_FORMAT, descriptor};

/// The handle of some texels, their format, the texture's dimension, and how many levels it has.
pub type TextureKey = (usize, TextureFormat, TextureDimension, usize);

/// WebGPU wants an output for each channel, so a narrow output gets a narrow format.
pub fn format_of(target: &ColorTarget) -> TextureFormat {
    use TextureFormat::*;
    let [one, two, four] = match target.format {
        Format::Rgba8Unorm => [R8Unorm, Rg8Unorm, Rgba8Unorm],
        Format::Rgba8UnormSrgb => [Rgba8UnormSrgb; 3],
        Format::Rgba16Float => [R16Float, Rg16Float, Rgba16Float],
        Format::Rgba32Float | Format::Light { .. } => [R32Float, Rg32Float, Rgba32Float],
        Format::Rgba32Uint => [R32Uint, Rg32Uint, Rgba32Uint],
        Format::Rgba32Sint => [R32Sint, Rg32Sint, Rgba32Sint],
    };
    [one, two].get(target.words.len() - 1).copied().unwrap_or(four)
}

impl Native<'_> {
    /// A target that holds what it starts as, unless that is a clear value.
    pub(super) fn target(
        &mut self,
        [width, height]: [u32; 2],
        format: TextureFormat,
        start: Attachment<f32>,
    ) -> wgpu::Texture {
        let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC | TextureUsages::COPY_DST;
        let fresh = || self.gpu.device.create_texture(&descriptor([width, height, 1], format, usage));
        if !start.is_loaded.get() {
            return fresh();
        }
        if let Some(earlier) = self.targets.get(&start.earlier.index()) {
            let target = fresh();
            self.encoder.copy_texture_to_texture(earlier.as_image_copy(), target.as_image_copy(), target.size());
            return target;
        }
        let level = TextureLevel { size: [width, height, 1].map(|side| int(side as usize)), first: int(0) };
        let own = self.upload(start.earlier, TextureFormat::Rgba32Float, TextureDimension::D2, &[level]);
        self.copies.converted(&mut self.encoder, &own, format)
    }

    /// The texture whose header is at a row.
    pub(super) fn view(&mut self, row: RecordRow, ty: TextureType) -> wgpu::TextureView {
        let header: TextureHeader<f32> = self.record(row);
        let levels = Vec::from_iter((1..=header.levels.get()).map(|level| self.record(row + level)));
        let is = |texels: Texels| header.format.get() == texels as i32;
        let format = match ty.scalar {
            _ if is(Texels::Bytes) => TextureFormat::Rgba8Unorm,
            _ if is(Texels::SrgbBytes) => TextureFormat::Rgba8UnormSrgb,
            Scalar::U32 => TextureFormat::Rgba32Uint,
            Scalar::I32 => TextureFormat::Rgba32Sint,
            _ => TextureFormat::Rgba32Float,
        };
        let view = match (ty.dimension, ty.is_array) {
            (Dimension::Line, _) => TextureViewDimension::D1,
            (Dimension::Volume, _) => TextureViewDimension::D3,
            (Dimension::Flat, false) => TextureViewDimension::D2,
            (Dimension::Flat, true) => TextureViewDimension::D2Array,
            (Dimension::Cube, false) => TextureViewDimension::Cube,
            (Dimension::Cube, true) => TextureViewDimension::CubeArray,
        };
        let drawn = self.targets.get(&header.texels.index()).filter(|_| is(Texels::Words)).cloned();
        let mut texture =
            drawn.unwrap_or_else(|| self.upload(header.texels, format, view.compatible_texture_dimension(), &levels));
        if ty.is_depth != (texture.format() == DEPTH_FORMAT) {
            texture =
                self.copies.converted(&mut self.encoder, &texture, if ty.is_depth { DEPTH_FORMAT } else { format });
        }
        texture.create_view(&wgpu::TextureViewDescriptor { dimension: Some(view), ..Default::default() })
    }

    fn upload(
        &mut self,
        handle: BufferHandle,
        format: TextureFormat,
        dimension: TextureDimension,
        levels: &[TextureLevel<f32>],
    ) -> wgpu::Texture {
        let Self { gpu, resources, uploads, .. } = self;
        let bytes = format.block_copy_size(None).unwrap_or_default();
        let texels: &[u8] =
            bytemuck::cast_slice(if bytes == 4 { resources.texels } else { resources.rows }[handle.index()]);
        let sides = |level: &TextureLevel<f32>| level.size.map(|side| side.get() as u32);
        let create = || {
            let plain = descriptor(sides(&levels[0]), format, TextureUsages::COPY_DST);
            let texture = gpu.device.create_texture(&wgpu::TextureDescriptor {
                mip_level_count: levels.len() as u32,
                dimension,
                ..plain
            });
            for (mip_level, level) in (0..).zip(levels) {
                let [width, height, depth_or_array_layers] = sides(level);
                gpu.queue.write_texture(
                    wgpu::TexelCopyTextureInfo { mip_level, ..texture.as_image_copy() },
                    &texels[level.first.get() as usize * bytes as usize..],
                    wgpu::TexelCopyBufferLayout {
                        offset: 0,
                        bytes_per_row: Some(bytes * width),
                        rows_per_image: Some(height),
                    },
                    wgpu::Extent3d { width, height, depth_or_array_layers },
                );
            }
            texture
        };
        uploads.entry((handle.index(), format, dimension, levels.len())).or_insert_with(create).clone()
    }

    /// Runs everything, and returns a target's pixels as floats.
    pub(super) fn read_back(mut self, handle: BufferHandle) -> Result<Vec<Word>, GpuError> {
        let floats =
            self.copies.converted(&mut self.encoder, &self.targets[&handle.index()], TextureFormat::Rgba32Float);
        let line = 16 * floats.width();
        let padded = line.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
        let buffer = &self.gpu.buffer(None, u64::from(padded) * u64::from(floats.height()), usage);
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(padded), ..Default::default() };
        self.encoder.copy_texture_to_buffer(
            floats.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer, layout },
            floats.size(),
        );
        self.gpu.queue.submit([self.encoder.finish()]);
        self.gpu.read(buffer, |bytes| {
            bytes
                .chunks(padded as usize)
                .flat_map(|own| bytemuck::pod_collect_to_vec(&own[..line as usize]))
                .collect::<Vec<Word>>()
        })
    }
}
