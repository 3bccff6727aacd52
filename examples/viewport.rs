//! An editor's viewport: Diptych borrows the application's wgpu device, and draws into its texture.
//!
//! `cargo run --example viewport`

use diptych::glam::vec3;
use diptych::{FileSystem, Library, Options, Override, Renderer, Scene, wgpu};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;

    let library = Library::new(FileSystem::default());
    let mut scene =
        Scene::new(&library, &[Override::text("object.shape", "box"), Override::text("environment.preset", "studio")])?;
    let mut renderer = Renderer::with_device(&Options::default(), &device, &queue)?;
    for [width, height] in [[320, 200], [500, 300]] {
        let viewport = device.create_texture(&wgpu::TextureDescriptor {
            label: Some("viewport"),
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: wgpu::TextureFormat::Bgra8UnormSrgb,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::TEXTURE_BINDING,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        let size = Override::new("image.size", format!("[{width}, {height}]"));
        scene.set(&library, &[size, Override::new("camera.position", vec3(1.0, 1.0, 3.0))])?;
        renderer.render_to_texture(&scene, &viewport)?;
        println!("drew {width}x{height} on the {:?} path", renderer.backend());
    }
    Ok(())
}
