//! Drawing a staged picture over a part of an application's render target, through its depth buffer.

use std::collections::HashMap;

use wgpu::TextureFormat;
use wgpu::util::{BufferInitDescriptor, DeviceExt};

use crate::binding::bind_group;
use crate::textures::{Staging, first_level};

/// The rectangle of an application's render target that a picture goes to. It is as large as the picture.
#[derive(Clone, Copy, Debug)]
pub struct Viewport<'a> {
    /// A render attachment in a format that can be blended.
    pub color: &'a wgpu::Texture,
    /// A depth attachment of the same size, whose depths are those of the camera's projection matrix.
    pub depth: Option<&'a wgpu::Texture>,
    /// The column and row of the picture's top left pixel.
    pub origin: [u32; 2],
}

/// How a staged picture is to be read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Conventions {
    /// Whether its colours are multiplied by its alpha.
    pub is_premultiplied: bool,
    /// Whether the greater depth is the nearer.
    pub is_depth_reversed: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct PipelineKey {
    color: TextureFormat,
    depth: Option<TextureFormat>,
    samples: u32,
    conventions: Conventions,
}

#[derive(Default)]
pub struct Compositor(HashMap<PipelineKey, wgpu::RenderPipeline>);

impl Compositor {
    pub fn record(
        &mut self,
        device: &wgpu::Device,
        staging: &Staging,
        viewport: &Viewport,
        conventions: Conventions,
        encoder: &mut wgpu::CommandEncoder,
    ) {
        let Viewport { color, depth, origin: [x, y] } = *viewport;
        let key = PipelineKey {
            color: color.format(),
            depth: depth.map(wgpu::Texture::format),
            samples: color.sample_count(),
            conventions,
        };
        let pipeline = self.0.entry(key).or_insert_with(|| pipeline(device, key));
        let placement = [x, y, f32::from(!conventions.is_depth_reversed).to_bits(), 0];
        let contents = bytemuck::cast_slice(&placement);
        let placement = device.create_buffer_init(&BufferInitDescriptor {
            label: None,
            contents,
            usage: wgpu::BufferUsages::UNIFORM,
        });
        let views = [&staging.color, staging.depth.as_ref().unwrap_or(&staging.color)].map(first_level);
        let resources =
            [placement.as_entire_binding()].into_iter().chain(views.iter().map(wgpu::BindingResource::TextureView));
        let group = bind_group(device, &pipeline.get_bind_group_layout(0), resources);

        let view = &first_level(color);
        let depth = depth.map(first_level);
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some("Diptych"),
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view,
                depth_slice: None,
                resolve_target: None,
                ops: kept(),
            })],
            depth_stencil_attachment: depth.as_ref().map(|view| wgpu::RenderPassDepthStencilAttachment {
                view,
                depth_ops: Some(kept()),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        pass.set_scissor_rect(x, y, staging.color.width(), staging.color.height());
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.draw(0..3, 0..1);
    }
}

fn kept<T>() -> wgpu::Operations<T> {
    wgpu::Operations { load: wgpu::LoadOp::Load, store: wgpu::StoreOp::Store }
}

fn pipeline(device: &wgpu::Device, key: PipelineKey) -> wgpu::RenderPipeline {
    let Conventions { is_premultiplied, is_depth_reversed } = key.conventions;
    let module = &device.create_shader_module(wgpu::include_wgsl!("entries/over.wgsl"));
    let uniform = wgpu::BindingType::Buffer {
        ty: wgpu::BufferBindingType::Uniform,
        has_dynamic_offset: false,
        min_binding_size: None,
    };
    let texture = wgpu::BindingType::Texture {
        sample_type: wgpu::TextureSampleType::Float { filterable: false },
        view_dimension: wgpu::TextureViewDimension::D2,
        multisampled: false,
    };
    let entry = |(binding, ty)| wgpu::BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::FRAGMENT,
        ty,
        count: None,
    };
    let entries = &[(0, uniform), (1, texture), (2, texture)].map(entry);
    let group = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries });
    let layout = wgpu::PipelineLayoutDescriptor { label: None, bind_group_layouts: &[Some(&group)], immediate_size: 0 };
    let blend = if is_premultiplied {
        wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING
    } else {
        wgpu::BlendState::ALPHA_BLENDING
    };
    let compare =
        if is_depth_reversed { wgpu::CompareFunction::GreaterEqual } else { wgpu::CompareFunction::LessEqual };
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: Some(&device.create_pipeline_layout(&layout)),
        vertex: wgpu::VertexState { module, entry_point: None, compilation_options: Default::default(), buffers: &[] },
        primitive: Default::default(),
        depth_stencil: key.depth.map(|format| wgpu::DepthStencilState {
            format,
            depth_write_enabled: Some(true),
            depth_compare: Some(compare),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: wgpu::MultisampleState { count: key.samples, ..Default::default() },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: Some(if key.depth.is_some() { "with_depth" } else { "without_depth" }),
            compilation_options: Default::default(),
            targets: &[Some(wgpu::ColorTargetState { blend: Some(blend), ..key.color.into() })],
        }),
        multiview_mask: None,
        cache: None,
    })
}
