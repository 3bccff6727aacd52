//! What the GPU path culls, sends and builds.

use std::cell::RefCell;

use diptych::{Backend, Override, Prefab, Scene, Tolerance};
use frame::{Canvas, Frame, Outputs, Uploads};
use gpu_path::GpuRenderer;
use proptest::prop_assert_eq;

use crate::culling::{random_scenes, runner, statuses_on_the_cpu};
use crate::project::{Project, Studio};
use crate::retained::{STAGE, at, churn, prefabs};

crate::tests! {
    Gpu new_values_build_no_pipeline_and_send_no_asset,
    Gpu both_paths_give_each_draw_the_same_status,
    Gpu a_change_sends_only_what_it_changed,
    Gpu a_scene_that_churns_keeps_its_parity,
    Gpu a_menu_of_text_builds_no_geometry_pipeline,
    Gpu thousands_of_lights_and_more_triangles_than_a_chunk_have_parity,
}

pub struct Player {
    pub gpu: GpuRenderer,
    frame: Frame,
    canvas: Canvas,
}

impl Player {
    pub fn new() -> Self {
        Self { gpu: GpuRenderer::new(&Default::default()).unwrap(), frame: Frame::default(), canvas: Canvas::default() }
    }

    pub fn draw(&mut self, scene: &Scene) -> &Canvas {
        self.frame = std::mem::take(&mut self.frame).followed_by(scene, Default::default()).unwrap();
        self.gpu.render(&self.frame, Outputs { statuses: true, ..Outputs::default() }, &mut self.canvas).unwrap();
        &self.canvas
    }
}

fn both_paths_give_each_draw_the_same_status() {
    let studio = Studio::new(Backend::Cpu);
    let player = RefCell::new(Player::new());
    let outcome = runner(24).run(&random_scenes(), |text| {
        // The view and the shadows would only add shaders to compile.
        let text = text
            .replace("image = { ", "image = { view = 'depth', ")
            .replace("shadows.map_size = 128", "shadows.enabled = false");
        let scene = studio.load(&format!("culling = {{ occlusion = true, lights = false }}\n{text}"));
        prop_assert_eq!(player.borrow_mut().draw(&scene).statuses.clone(), statuses_on_the_cpu(&scene));
        Ok(())
    });
    outcome.unwrap();
}

fn a_change_sends_only_what_it_changed() {
    let studio = Studio::new(Backend::Cpu);
    let mut player = Player::new();
    let mut scene = studio
        .load(&format!("{STAGE}[[object]]\nshape = 'box'\nscale = 0.2\ngrid = {{ count = 1000, spacing = 0.5 }}"));
    let [cube, ball] =
        ["box", "sphere"].map(|shape| Prefab::shape(&studio.library, shape, &[Override::new("scale", 0.1)]).unwrap());
    let handle = scene.spawn(&cube, at(0.0, 0.0)).unwrap();
    assert!(player.draw(&scene).uploaded.draws > 1000 * 64);
    assert_eq!(player.draw(&scene).uploaded, Uploads::default());
    scene.set_transform(handle, at(1.0, 1.0)).unwrap();
    assert!(matches!(player.draw(&scene).uploaded, Uploads { draws: 1..=64, records: 0, assets: 0 }));

    // A sphere has 4,753 vertices of three rows, and 9,216 triangles of one.
    let streamed = scene.spawn(&ball, at(2.0, 1.0)).unwrap();
    let Uploads { draws, assets, .. } = player.draw(&scene).uploaded;
    assert!(draws < 256 && assets == 16 * (3 * 4753 + 9216), "{draws} and {assets} bytes");
    scene.retire(handle).unwrap();
    scene.spawn_clone(streamed, at(3.0, 1.0)).unwrap();
    assert!(matches!(player.draw(&scene).uploaded, Uploads { draws: 1..256, assets: 0, .. }));
}

fn a_scene_that_churns_keeps_its_parity() {
    let [mut cpu, mut gpu] = [Backend::Cpu, Backend::Gpu].map(Studio::new);
    let prefabs = prefabs(&cpu.library);
    let mut scene = cpu.load(STAGE);
    let mut handles = [None; 12];
    for round in 0..60 {
        churn(&mut scene, &prefabs, &mut handles, round);
        let [expected, actual] = [&mut cpu, &mut gpu].map(|studio| studio.renderer.render(&scene).unwrap());
        assert!(diptych::compare(&expected, &actual, Tolerance::Parity, &[]).unwrap().pass, "round {round}");
    }
}

fn a_menu_of_text_builds_no_geometry_pipeline() {
    let mut player = Player::new();
    let canvas = player.draw(&Studio::new(Backend::Cpu).load("image.size = [64, 32]\n[[text]]\ntext = 'Start'"));
    assert!(canvas.bytes.contains(&-1));
    assert!(player.gpu.pipelines().iter().all(|name| name == "Pixels" || name == "Present"));
}

fn thousands_of_lights_and_more_triangles_than_a_chunk_have_parity() {
    let project = Project::with_scene(
        "image = { size = [160, 90], samples = 1 }\ncamera.position = [0, 30, 30]\n\
         [[object]]\nshape = 'sphere'\ngrid = { count = 240, spacing = 1.5 }\n\
         [[object]]\nshape = 'plane'\nscale = 40\nmaterial.base_color = [1, 1, 1, 0.8]\n\
         [[object]]\nmodel = 'lamps.gltf'\nposition = [0, 0.3, 0]\ngrid = { count = 2048, spacing = 0.9 }",
    );
    project.copy_asset("lamps.gltf");
    crate::contract::assert_parity(&project, "a.scene.toml", "png");
}

fn new_values_build_no_pipeline_and_send_no_asset() {
    let studio = Studio::new(Backend::Cpu);
    let mut player = Player::new();
    let mut scene = studio.load(crate::embedding::PLAYGROUND);
    player.draw(&scene);
    let pipelines = player.gpu.pipelines().len();
    for (key, value) in crate::embedding::CHANGES {
        scene.set(&studio.library, &[diptych::Override::new(key, value)]).unwrap();
        // New glyphs and the lines' own triangles are all that there is to send.
        let assets = player.draw(&scene).uploaded.assets;
        assert!(assets < 8192 && player.gpu.pipelines().len() == pipelines, "{key}: {assets} bytes");
    }
}
