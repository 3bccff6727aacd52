//! Copying a texture into another format, which WebGPU can do only by drawing.

use shader::binding::Compare;
use shared_math::render_pass::vertex::COVER;
use wgpu::util::DeviceExt;

use super::pipeline::{VertexInputs, depth_state};
use crate::binding::bind_group;
use crate::device::Gpu;
use crate::textures::DEPTH_FORMAT;

pub struct Copies {
    device: wgpu::Device,
    pub module: wgpu::ShaderModule,
    layout: wgpu::BindGroupLayout,
    cover: wgpu::Buffer,
}

impl Copies {
    pub fn new(gpu: &Gpu) -> Self {
        let device = gpu.device.clone();
        let sample_type = wgpu::TextureSampleType::Float { filterable: false };
        let ty = wgpu::BindingType::Texture {
            sample_type,
            view_dimension: wgpu::TextureViewDimension::D2,
            multisampled: false,
        };
        let entries =
            &[wgpu::BindGroupLayoutEntry { binding: 0, visibility: wgpu::ShaderStages::FRAGMENT, ty, count: None }];
        let contents = bytemuck::cast_slice(&COVER);
        Self {
            module: device.create_shader_module(wgpu::include_wgsl!("../entries/native.wgsl")),
            layout: device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries }),
            cover: device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: None,
                contents,
                usage: wgpu::BufferUsages::VERTEX,
            }),
            device,
        }
    }

    /// A texture of floats or depths, with all its layers and levels, in another format.
    pub fn converted(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        source: &wgpu::Texture,
        format: wgpu::TextureFormat,
    ) -> wgpu::Texture {
        let size = [source.width(), source.height(), source.depth_or_array_layers()];
        let plain = crate::textures::descriptor(
            size,
            format,
            wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
        );
        let copy =
            self.device.create_texture(&wgpu::TextureDescriptor { mip_level_count: source.mip_level_count(), ..plain });
        let pipeline = self.pipeline(format);
        for (base_mip_level, base_array_layer) in
            (0..copy.mip_level_count()).flat_map(|level| (0..size[2]).map(move |layer| (level, layer)))
        {
            let [from, view] = &[source, &copy].map(|texture| {
                texture.create_view(&wgpu::TextureViewDescriptor {
                    dimension: Some(wgpu::TextureViewDimension::D2),
                    base_mip_level,
                    mip_level_count: Some(1),
                    base_array_layer,
                    array_layer_count: Some(1),
                    ..Default::default()
                })
            });
            let group = bind_group(&self.device, &self.layout, [wgpu::BindingResource::TextureView(from)]);
            let start = lanes::number::Value::zeroed();
            let colors =
                Vec::from_iter((format != DEPTH_FORMAT).then(|| Some(super::color_attachment(view, start, format))));
            let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                color_attachments: &colors,
                depth_stencil_attachment: (format == DEPTH_FORMAT).then(|| super::depth_attachment(view, start)),
                ..Default::default()
            });
            pass.set_pipeline(&pipeline);
            pass.set_bind_group(0, &group, &[]);
            pass.set_vertex_buffer(0, self.cover.slice(..));
            pass.draw(0..3, 0..1);
        }
        copy
    }

    fn pipeline(&self, format: wgpu::TextureFormat) -> wgpu::RenderPipeline {
        let is_depth = format == DEPTH_FORMAT;
        let layout = wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &[Some(&self.layout)],
            immediate_size: 0,
        };
        let module = &self.module;
        self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: Some(&self.device.create_pipeline_layout(&layout)),
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &VertexInputs::of_cover().layouts(),
            },
            primitive: Default::default(),
            depth_stencil: is_depth.then(|| depth_state(Compare::Always, true)),
            multisample: Default::default(),
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: Some(if is_depth { "copy_depth" } else { "copy_color" }),
                compilation_options: Default::default(),
                targets: &Vec::from_iter((!is_depth).then(|| Some(format.into()))),
            }),
            multiview_mask: None,
            cache: None,
        })
    }
}
