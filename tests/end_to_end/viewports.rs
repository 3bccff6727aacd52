//! Drawing over a part of an engine's render target, through its depth buffer.

use diptych::glam::{Vec3, vec3};
use diptych::wgpu::{self, TextureFormat};
use diptych::{Backend, CameraMatrices, Scene, Submission, Viewport};

use crate::cameras::{frustum, view_from};
use crate::engine::Engine;
use crate::project::{BALL, Studio};

crate::tests! {
    Gpu both_paths_test_and_write_the_engine_s_depths_in_either_order,
    Gpu pictures_that_are_recorded_together_each_blend_over_their_own_rectangle,
    Gpu text_and_what_is_thinner_than_a_pixel_show_in_front_of_a_wall,
    Gpu a_frame_that_may_overflow_is_waited_for,
    Gpu a_viewport_that_cannot_be_drawn_into_is_refused,
    Gpu a_prepared_scene_builds_no_more_pipelines,
}

const SIZE: [u32; 2] = [64, 40];
const BLUE: [u8; 4] = [0, 0, 255, 255];

/// An encoder that has cleared a new target to blue, and a new depth buffer to this depth.
fn begin(engine: &Engine, depth: f32) -> (wgpu::CommandEncoder, [wgpu::Texture; 2]) {
    let textures = [TextureFormat::Rgba8Unorm, TextureFormat::Depth32Float].map(|format| engine.target(SIZE, format));
    let [view, depths] = &textures.each_ref().map(|texture| texture.create_view(&Default::default()));
    let store = wgpu::StoreOp::Store;
    let ops = wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::BLUE), store };
    let depth_ops = Some(wgpu::Operations { load: wgpu::LoadOp::Clear(depth), store });
    let mut encoder = engine.device.create_command_encoder(&Default::default());
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view,
            depth_slice: None,
            resolve_target: None,
            ops,
        })],
        depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
            view: depths,
            depth_ops,
            stencil_ops: None,
        }),
        ..Default::default()
    });
    (encoder, textures)
}

/// A white card in 32x32 pixels, which is 2 m away in its middle and farther to the right.
fn card(studio: &Studio, keys: &str) -> Scene {
    studio.load(&format!(
        "image = {{ size = [32, 32], background = [0, 0, 0, 0], tonemap = 'linear' }}\ncamera.position = [0, 0, 2]
        [[object]]\nshape = 'box'\nscale = [2, 1, 1e-6]\nrotation = [0, 45, 0]\nmaterial.unlit = true\n{keys}"
    ))
}

fn both_paths_test_and_write_the_engine_s_depths_in_either_order() {
    let engine = Engine::new();
    let mut scene = card(&Studio::new(Backend::Cpu), "");
    for (backend, submission) in [(Backend::Cpu, Submission::Finished), (Backend::Gpu, Submission::InFlight)] {
        let mut renderer = engine.renderer(backend);
        for order in [[0.0, 1.0], [1.0, 0.0]] {
            let projection = frustum([-0.5, 0.5, -0.5, 0.5], order);
            scene.set_camera(CameraMatrices { view: view_from(Vec3::Z * 2.0), projection }).unwrap();
            let depth_at = |distance: f32| projection.project_point3(vec3(0.0, 0.0, -distance)).z;
            let (mut encoder, [color, depth]) = begin(&engine, depth_at(2.0));
            let viewport = Viewport { color: &color, depth: Some(&depth), origin: [20, 5] };
            assert_eq!(renderer.render_over(&scene, &viewport, &mut encoder).unwrap(), submission);
            engine.queue.submit([encoder.finish()]);
            let colors = engine.read(&color);
            let depths: Vec<f32> = bytemuck::pod_collect_to_vec(&engine.read(&depth));
            // Along its middle line, the engine's wall hides the card's right half.
            for x in (0..19).chain(21..64) {
                let at = 21 * 64 + x;
                // Two triangles meet in one pixel, which has the depth of its first sample.
                let within = if x == 35 { 6.0 / 16.0 } else { 0.5 };
                let distance = 2.0 / (1.0 - (x as f32 + within - 36.0) / 32.0);
                let (expected, distance) = if (20..36).contains(&x) { ([255; 4], distance) } else { (BLUE, 2.0) };
                assert!(
                    colors[4 * at..][..4] == expected && (depths[at] - depth_at(distance)).abs() < 1e-5,
                    "{x} on {backend:?}"
                );
            }
            assert!(colors[4 * (6 * 64 + 35)..][..4] == BLUE && depths[6 * 64 + 35] == depth_at(2.0));
        }
    }
}

fn pictures_that_are_recorded_together_each_blend_over_their_own_rectangle() {
    let engine = Engine::new();
    let studio = Studio::new(Backend::Cpu);
    let scenes = ["[1, 0, 0, 0.6]", "[0, 1, 0]"].map(|color| card(&studio, &format!("material.base_color = {color}")));
    let [on_cpu, on_gpu] = [Backend::Cpu, Backend::Gpu].map(|backend| {
        let mut renderer = engine.renderer(backend);
        let (mut encoder, [color, _]) = begin(&engine, 1.0);
        for (scene, x) in scenes.iter().zip([0, 32]) {
            let submission =
                renderer.render_over(scene, &Viewport { color: &color, depth: None, origin: [x, 8] }, &mut encoder);
            assert_eq!(submission.unwrap() == Submission::InFlight, backend == Backend::Gpu);
        }
        engine.queue.submit([encoder.finish()]);
        engine.read(&color)
    });
    let pixel = |x: usize, y: usize| on_cpu.as_chunks().0[y * 64 + x];
    assert_eq!(
        [pixel(16, 24), pixel(48, 24), pixel(16, 9), pixel(48, 3)],
        [[153, 0, 102, 255], [0, 255, 0, 255], BLUE, BLUE]
    );
    assert!(on_cpu == on_gpu);
}

fn text_and_what_is_thinner_than_a_pixel_show_in_front_of_a_wall() {
    let engine = Engine::new();
    let stage = "image = { size = [32, 32], background = [0, 0, 0, 0] }\ncamera = { position = [0, 0, 2], near = 1 }";
    let wire = "object = [{ shape = 'box', scale = [0.015, 1, 0.015] }]";
    for (keys, shows_before_a_near_wall) in [(wire, false), ("text = [{ text = 'H' }]", true)] {
        let scene = Studio::new(Backend::Cpu).load(&format!("{stage}\n{keys}"));
        for backend in [Backend::Cpu, Backend::Gpu] {
            let mut renderer = engine.renderer(backend);
            let [alone, far, near] = [None, Some(0.9), Some(0.1)].map(|wall| {
                let (mut encoder, [color, depth]) = begin(&engine, wall.unwrap_or(1.0));
                let viewport = Viewport { color: &color, depth: wall.and(Some(&depth)), origin: [0, 0] };
                renderer.render_over(&scene, &viewport, &mut encoder).unwrap();
                engine.queue.submit([encoder.finish()]);
                engine.read(&color).chunks(4).filter(|&pixel| pixel != BLUE).count()
            });
            assert!(alone > 10 && far == alone, "{far} of {alone}: {keys}");
            assert_eq!(near, if shows_before_a_near_wall { alone } else { 0 });
        }
    }
}

fn a_frame_that_may_overflow_is_waited_for() {
    let engine = Engine::new();
    let mut studio = Studio::new(Backend::Cpu);
    let scene = card(&studio, "material.base_color = [1, 0, 0, 0.1]\ngrid = { count = [1, 1, 20], spacing = 0.01 }");
    let (mut encoder, [color, _]) = begin(&engine, 1.0);
    let viewport = Viewport { color: &color, depth: None, origin: [0, 0] };
    assert_eq!(
        engine.renderer(Backend::Gpu).render_over(&scene, &viewport, &mut encoder).unwrap(),
        Submission::Finished
    );
    engine.queue.submit([encoder.finish()]);
    let alpha = studio.renderer.render(&scene).unwrap().rgba8().unwrap()[16 * 32 + 16][3];
    assert_eq!(engine.read(&color)[4 * (16 * 64 + 16)..][..4], [alpha, 0, 255 - alpha, 255]);
}

fn a_viewport_that_cannot_be_drawn_into_is_refused() {
    let engine = Engine::new();
    let scene = Studio::new(Backend::Cpu).load(BALL);
    let (mut encoder, [color, depth]) = begin(&engine, 1.0);
    let floats = engine.target(SIZE, TextureFormat::Rgba32Float);
    let small = engine.target([32, 32], TextureFormat::Depth32Float);
    for (color, depth, origin, cause) in [
        (&color, None, [33, 0], "is 64x40, too small"),
        (&color, None, [0, u32::MAX], "too small"),
        (&depth, None, [0, 0], "colour format"),
        (&floats, None, [0, 0], "cannot be blended"),
        (&color, Some(&color), [0, 0], "depth format"),
        (&color, Some(&small), [0, 0], "its size"),
    ] {
        let refused =
            engine.renderer(Backend::Cpu).render_over(&scene, &Viewport { color, depth, origin }, &mut encoder);
        assert!(refused.as_ref().unwrap_err().to_string().contains(cause), "{refused:?}");
    }
    engine.queue.submit([encoder.finish()]);
    assert!(engine.read(&color).chunks(4).all(|pixel| pixel == BLUE));
}

fn a_prepared_scene_builds_no_more_pipelines() {
    let mut studio = Studio::new(Backend::Gpu);
    let scene = card(&studio, "");
    studio.renderer.prepare(&scene).unwrap();
    let prepared = studio.renderer.pipelines();
    studio.renderer.render(&scene).unwrap();
    studio.renderer.pick(&scene, [16, 16]).unwrap().unwrap();
    assert!(prepared > 0 && studio.renderer.pipelines() == prepared);
}
