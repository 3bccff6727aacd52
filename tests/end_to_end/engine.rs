//! Diptych from inside another engine, which has a wgpu device of its own.

use diptych::{Backend, Error, Options, Picture, Pixels, Renderer, Tolerance};
use lanes::color::pq_encode;
use lanes::prelude::*;
use renderer::wgpu;
use shared_math::bsdf::albedo::ibl_brdf_multiscatter;
use shared_math::bsdf::metallic_roughness::{Lobes, Reflectance, brdf, ibl_brdf};
use shared_math::ibl::harmonics::diffuse_radiance;
use shared_math::tonemap::{Tonemap, tonemap};

use crate::project::{BALL, Project, Studio};

crate::tests! {
    Gpu a_fragment_shader_that_calls_the_exported_wgsl_matches_the_cpu,
    Gpu both_paths_draw_into_the_engine_s_textures,
    Gpu mid_grey_is_mid_grey_in_every_format_and_display,
    Gpu a_lost_device_falls_back_under_auto_and_is_an_error_under_gpu,
}

pub struct Engine {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
}

impl Engine {
    pub fn new() -> Self {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
        let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
        let (device, queue) = pollster::block_on(adapter.request_device(&Default::default())).unwrap();
        Self { device, queue }
    }

    pub fn target(&self, [width, height]: [u32; 2], format: wgpu::TextureFormat) -> wgpu::Texture {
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

    /// Naming the adapter makes `Auto` take a software one too.
    pub fn renderer(&self, backend: Backend) -> Renderer {
        let mut options = Options::from(backend);
        options.adapter = Some(self.device.adapter_info().name);
        Renderer::with_device(&options, &self.device, &self.queue).unwrap()
    }

    pub fn read(&self, texture: &wgpu::Texture) -> Vec<u8> {
        let used = texture.width() * texture.format().block_copy_size(None).unwrap();
        let line = used.next_multiple_of(256);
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
        buffer
            .get_mapped_range(..)
            .unwrap()
            .chunks(line as usize)
            .flat_map(|line| &line[..used as usize])
            .copied()
            .collect()
    }

    fn draw(&self, source: String, target: &wgpu::Texture) {
        let source = wgpu::ShaderSource::Wgsl(source.into());
        let module = &self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        let entry_point = None;
        let targets = &[Some(target.format().into())];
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
        let view = &target.create_view(&Default::default());
        let mut encoder = self.device.create_command_encoder(&Default::default());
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
    let project = Project::new();
    let engine = Engine::new();
    project.run("wgsl -o diptych.wgsl");
    let target = engine.target([16, 1], wgpu::TextureFormat::Rgba32Uint);
    engine.draw(project.text("diptych.wgsl") + include_str!("engine.wgsl"), &target);
    for (column, found) in bytemuck::pod_collect_to_vec::<u8, [f32; 4]>(&engine.read(&target)).into_iter().enumerate() {
        let t = (column as f32 + 0.5) / 16.0;
        let to_light = vec3(t, 0.3, 0.6).normalized();
        let to_eye = vec3(-0.5, 0.0, 1.0).normalized();
        let material = Reflectance { base_color: vec3(0.8, 0.4, t), metallic: t, roughness: 0.3 + 0.5 * t };
        let harmonics = each(|band| vec3(1.0, 0.5, 0.25) * (1.0 / (band as f32 + 1.0)));
        let reflected = brdf(material, vec3(0.0, 0.0, 1.0), to_eye, to_light);
        let arriving = Lobes { diffuse: diffuse_radiance(harmonics, to_light), specular: Vec3::all(0.5) };
        let fitted = ibl_brdf(material, 1.0 - t, arriving);
        let lossless = ibl_brdf_multiscatter(material, vec2(0.8 * t, 0.1), arriving);
        let light = reflected * 3.0 + fitted.diffuse + lossless.diffuse + lossless.specular;
        let neutral = tonemap(Tonemap::Neutral, light);
        let expected = [neutral.x, neutral.y, tonemap(Tonemap::Aces, light).z, pq_encode(light).x];
        assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 3e-5), "{found:?} is not {expected:?}");
    }
}

fn both_paths_draw_into_the_engine_s_textures() {
    use wgpu::TextureFormat::{Bgra8UnormSrgb, Rgba8Unorm, Rgba32Float};
    let engine = Engine::new();
    let studio = Studio::new(Backend::Cpu);
    for backend in [Backend::Cpu, Backend::Gpu] {
        let mut renderer = engine.renderer(backend);
        for (size, format, keys) in [
            ([64, 40], Rgba8Unorm, ""),
            ([37, 23], Bgra8UnormSrgb, "text = [{ text = 'a' }]"),
            ([21, 30], Rgba32Float, "image.display = 'extended'"),
        ] {
            let text = BALL.replace("[32, 32]", &format!("{size:?}\n{keys}"));
            let target = engine.target(size, format);
            let scene = studio.load(&format!("{text}material.base_color = [1, 0.4, 0.1]"));
            renderer.render_to_texture(&scene, &target).unwrap();
            let mut bytes = engine.read(&target);
            bytes.chunks_mut(4).filter(|_| format == Bgra8UnormSrgb).for_each(|pixel| pixel.swap(0, 2));
            let found = match format {
                Rgba32Float => Picture::new(size, Pixels::Floats(bytemuck::pod_collect_to_vec(&bytes))),
                _ => Picture::from_rgba8(size, &bytes),
            };
            assert!(
                found == renderer.render(&scene).unwrap() && renderer.backend() == backend,
                "{backend:?} {format:?}"
            );
        }
        let error = renderer.render_to_texture(&studio.load(BALL), &engine.target([8, 8], Rgba8Unorm)).unwrap_err();
        assert!(error.to_string().contains("is 8x8, but `image.size` is 32x32"));
    }
}

/// The number that a texture's first texel stores for red.
fn stored_red(format: wgpu::TextureFormat, bytes: &[u8]) -> f64 {
    use wgpu::TextureFormat::{R16Float, Rgb10a2Unorm, Rgba16Float, Rgba32Float};
    let short = u16::from_le_bytes([bytes[0], bytes[1]]);
    match format {
        Rgba32Float => bytemuck::pod_read_unaligned::<f32>(&bytes[..4]).into(),
        Rgba16Float | R16Float => libm::ldexp(f64::from(1024 + (short & 1023)), i32::from(short >> 10) - 25),
        Rgb10a2Unorm => f64::from(short & 1023) / 1023.0,
        _ => f64::from(bytes[0]) / 255.0,
    }
}

fn mid_grey_is_mid_grey_in_every_format_and_display() {
    use wgpu::TextureFormat::{R16Float, Rgb10a2Unorm, Rgba8Unorm, Rgba8UnormSrgb, Rgba16Float, Rgba32Float};
    const LINEAR: f64 = 0.18;
    const SRGB: f64 = 0.4614;
    /// Of 36.5 nits.
    const PQ: f64 = 0.4109;
    let engine = Engine::new();
    let studio = Studio::new(Backend::Cpu);
    for backend in [Backend::Cpu, Backend::Gpu] {
        let mut renderer = engine.renderer(backend);
        for (display, encoded) in [("sdr", SRGB), ("extended", SRGB), ("pq", PQ)] {
            let scene = studio.load(&format!(
                "image = {{ size = [4, 4], background = [0.18, 0.18, 0.18], tonemap = 'linear', display = '{display}' }}"
            ));
            for (format, expected) in [
                (Rgba16Float, LINEAR),
                (Rgba32Float, LINEAR),
                (R16Float, LINEAR),
                (Rgba8UnormSrgb, SRGB),
                (Rgba8Unorm, encoded),
                (Rgb10a2Unorm, encoded),
            ] {
                let target = engine.target([4, 4], format);
                renderer.render_to_texture(&scene, &target).unwrap();
                let found = stored_red(format, &engine.read(&target));
                assert!((found - expected).abs() < 1.0 / 255.0, "{found} in {format:?} for {display} on {backend:?}");
            }
        }
    }
}

fn a_lost_device_falls_back_under_auto_and_is_an_error_under_gpu() {
    let engine = Engine::new();
    let mut studio = Studio::new(Backend::Cpu);
    let scene = studio.load(BALL);
    let target = engine.target([32, 32], wgpu::TextureFormat::Rgba8Unorm);
    let expected = studio.renderer.render(&scene).unwrap();
    let [mut auto, mut strict] = [Backend::Auto, Backend::Gpu].map(|backend| engine.renderer(backend));
    for renderer in [&mut auto, &mut strict] {
        assert!(diptych::compare(&expected, &renderer.render(&scene).unwrap(), Tolerance::Parity, &[]).unwrap().pass);
        assert!(renderer.backend() == Backend::Gpu && renderer.warnings().is_empty());
    }
    engine.device.destroy();
    for _ in 0..2 {
        assert!(matches!(strict.render(&scene), Err(Error::DeviceLost(_))));
        for renderer in [&mut strict, &mut engine.renderer(Backend::Cpu), &mut engine.renderer(Backend::Auto)] {
            assert!(matches!(renderer.render_to_texture(&scene, &target), Err(Error::DeviceLost(_))));
        }
    }
    assert!(auto.render(&scene).unwrap() == expected && auto.backend() == Backend::Cpu);
    assert!(auto.warnings()[0].contains("the CPU path draws from now on, because the GPU failed"));
    assert!(auto.render(&scene).unwrap() == expected && auto.warnings().is_empty() && auto.fallback_reason().is_some());
}
