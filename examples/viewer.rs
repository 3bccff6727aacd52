//! A viewer inside an application's own wgpu frame: a model plays a clip, and whatever is under the pointer lights up.
//!
//! `cargo run --example viewer -- model.glb`. It has no window; `surface.rs` shows how to get one.

use diptych::glam::{Mat4, Vec3};
use diptych::{
    AssetId, FileSystem, Library, Light, LightKind, Options, Override, Pose, Renderer, Scene, Viewport, wgpu,
};

fn attachment(device: &wgpu::Device, format: wgpu::TextureFormat) -> wgpu::Texture {
    device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: 400, height: 240, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
        view_formats: &[],
        texture_binding_view_dimension: None,
    })
}

/// The application's own drawing, which here only clears its depth buffer.
fn draw_application(encoder: &mut wgpu::CommandEncoder, depth: &wgpu::Texture) {
    let view = &depth.create_view(&Default::default());
    let depth_ops = Some(wgpu::Operations { load: wgpu::LoadOp::Clear(1.0), store: wgpu::StoreOp::Store });
    let depth_stencil_attachment = Some(wgpu::RenderPassDepthStencilAttachment { view, depth_ops, stencil_ops: None });
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor { depth_stencil_attachment, ..Default::default() });
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
    let color = attachment(&device, wgpu::TextureFormat::Bgra8UnormSrgb);
    let depth = attachment(&device, wgpu::TextureFormat::Depth32Float);

    let library = Library::new(FileSystem::default());
    let keys = [("image.size", "[320, 240]"), ("image.background", "[0, 0, 0, 0]"), ("object.name", "model")];
    let keys = Vec::from_iter(keys.map(|(key, value)| Override::new(key, value)));
    let mut scene = Scene::load(&library, &AssetId::new(std::env::args().nth(1).ok_or("name a model")?), &keys.into())?;
    let model = scene.find("model").ok_or("that is no model")?;
    let clip = scene.clips(model)?.into_iter().next();
    let mut headlight = Light::new(LightKind::Point);
    let lamp = scene.add_light(&headlight)?;
    let mut camera = scene.camera();
    let mut renderer = Renderer::with_device(&Options::default(), &device, &queue)?;
    renderer.prepare(&scene)?;

    for frame in 0..10 {
        camera.view *= Mat4::from_rotation_y(0.02);
        scene.set_camera(camera)?;
        headlight.position = camera.view.inverse().transform_point3(Vec3::ZERO);
        scene.set_light(lamp, &headlight)?;
        scene.set_pose(
            model,
            clip.as_ref().map(|clip| Pose::default().looped(&*clip.name, f64::from(frame) / 60.0, 1.0)),
        )?;

        let mut encoder = device.create_command_encoder(&Default::default());
        draw_application(&mut encoder, &depth);
        renderer.render_over(
            &scene,
            &Viewport { color: &color, depth: Some(&depth), origin: [80, 0] },
            &mut encoder,
        )?;
        queue.submit([encoder.finish()]);

        let Some(pick) = renderer.pick(&scene, [160, 120])? else { continue };
        let mut material = scene.materials(model)?.swap_remove(pick.identity.material);
        material.emissive = Vec3::splat(0.2);
        scene.set_material(model, pick.identity.material, &material)?;
        println!("frame {frame}: the pointer is on {} at {:.2}", material.name, pick.position);
    }
    Ok(())
}
