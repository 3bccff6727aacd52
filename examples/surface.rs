//! A game's window: Diptych draws straight into the frames of a wgpu surface.
//!
//! `cargo run --example surface --features viewer`

use std::sync::Arc;

use diptych::glam::Mat4;
use diptych::{FileSystem, Library, Options, Override, Prefab, Renderer, Scene, wgpu};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::{Window, WindowId};

type Outcome = Result<(), Box<dyn std::error::Error>>;

fn play(events: &ActiveEventLoop) -> Outcome {
    let size = winit::dpi::PhysicalSize::new(480, 270);
    let window =
        Arc::new(events.create_window(Window::default_attributes().with_inner_size(size).with_resizable(false))?);
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let size = window.inner_size();
    let surface = instance.create_surface(window)?;
    let wish = wgpu::RequestAdapterOptions { compatible_surface: Some(&surface), ..Default::default() };
    let adapter = pollster::block_on(instance.request_adapter(&wish))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
    surface.configure(&device, &surface.get_default_config(&adapter, size.width, size.height).ok_or("no format")?);

    let library = Library::new(FileSystem::default());
    let size = Override::new("image.size", format!("[{}, {}]", size.width, size.height));
    let mut scene = Scene::new(&library, &[size, Override::text("environment.preset", "studio")])?;
    let cube = scene.spawn(&Prefab::shape(&library, "box", &[])?, Mat4::IDENTITY)?;
    let mut renderer = Renderer::with_device(&Options::default(), &device, &queue)?;
    for turn in 0..90_u8 {
        scene.set_transform(cube, Mat4::from_rotation_y(f32::from(turn) / 30.0))?;
        if let wgpu::CurrentSurfaceTexture::Success(frame) = surface.get_current_texture() {
            renderer.render_to_texture(&scene, &frame.texture)?;
            queue.present(frame);
            println!("frame {turn}");
        }
    }
    Ok(())
}

struct Game(Outcome);

impl winit::application::ApplicationHandler for Game {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        self.0 = play(events);
        events.exit();
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, _: winit::event::WindowEvent) {}
}

fn main() -> Outcome {
    let mut game = Game(Ok(()));
    EventLoop::new()?.run_app(&mut game)?;
    game.0
}
