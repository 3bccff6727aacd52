//! Diptych from inside another engine, which has a wgpu device of its own.

use shared_math::brdf::{Reflectance, brdf};
use shared_math::color::pq_encode;
use shared_math::harmonics::diffuse_radiance;
use shared_math::prelude::*;
use shared_math::tonemap::{Tonemap, tonemap};

use crate::project::Project;

crate::tests! {
    Gpu a_fragment_shader_that_calls_the_exported_wgsl_matches_the_cpu,
}

struct Engine {
    device: wgpu::Device,
    queue: wgpu::Queue,
}

impl Engine {
    fn new() -> Self {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
        let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
        let (device, queue) = pollster::block_on(adapter.request_device(&Default::default())).unwrap();
        Self { device, queue }
    }

    fn target(&self, [width, height]: [u32; 2], format: wgpu::TextureFormat) -> wgpu::Texture {
        self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
            view_formats: &[],
            texture_binding_view_dimension: None,
        })
    }

    /// Its lines must be multiples of 256 bytes.
    fn read(&self, texture: &wgpu::Texture) -> Vec<u8> {
        let line = texture.width() * texture.format().block_copy_size(None).unwrap();
        let buffer = &self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: (line * texture.height()).into(),
            usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
            mapped_at_creation: false,
        });
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(line), ..Default::default() };
        let mut encoder = self.device.create_command_encoder(&Default::default());
        encoder.copy_texture_to_buffer(
            texture.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer, layout },
            texture.size(),
        );
        self.queue.submit([encoder.finish()]);
        buffer.map_async(wgpu::MapMode::Read, .., Result::unwrap);
        self.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        buffer.get_mapped_range(..).unwrap().to_vec()
    }

    fn draw(&self, source: String, target: &wgpu::Texture) {
        let source = wgpu::ShaderSource::Wgsl(source.into());
        let module = &self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        let (entry_point, targets) = (None, &[Some(target.format().into())]);
        let pipeline = self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: None,
            vertex: wgpu::VertexState { module, entry_point, compilation_options: Default::default(), buffers: &[] },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point,
                compilation_options: Default::default(),
                targets,
            }),
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        });
        let (view, mut encoder) =
            (&target.create_view(&Default::default()), self.device.create_command_encoder(&Default::default()));
        let color =
            wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops: Default::default() };
        let mut pass = encoder
            .begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments: &[Some(color)], ..Default::default() });
        pass.set_pipeline(&pipeline);
        pass.draw(0..3, 0..1);
        drop(pass);
        self.queue.submit([encoder.finish()]);
    }
}

fn a_fragment_shader_that_calls_the_exported_wgsl_matches_the_cpu() {
    let (project, engine) = (Project::new(), Engine::new());
    project.run("wgsl -o diptych.wgsl");
    let target = engine.target([16, 1], wgpu::TextureFormat::Rgba32Uint);
    engine.draw(project.text("diptych.wgsl") + include_str!("engine.wgsl"), &target);
    for (column, found) in bytemuck::pod_collect_to_vec::<u8, [f32; 4]>(&engine.read(&target)).into_iter().enumerate() {
        let t = (column as f32 + 0.5) / 16.0;
        let (to_light, to_eye) = (vec3(t, 0.3, 0.6).normalized(), vec3(-0.5, 0.0, 1.0).normalized());
        let material = Reflectance { base_color: vec3(0.8, 0.4, t), metallic: t, roughness: 0.3 + 0.5 * t };
        let harmonics = each(|band| vec3(1.0, 0.5, 0.25) * (1.0 / (band as f32 + 1.0)));
        let light = brdf(material, vec3(0.0, 0.0, 1.0), to_eye, to_light) * 3.0 + diffuse_radiance(harmonics, to_light);
        let neutral = tonemap(Tonemap::Neutral, light);
        let expected = [neutral.x, neutral.y, tonemap(Tonemap::Aces, light).z, pq_encode(light).x];
        assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 3e-5), "{found:?} is not {expected:?}");
    }
}
