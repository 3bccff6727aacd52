//! A traced picture depends on its scene alone.

use std::sync::{Arc, Mutex};

use diptych::{AssetId, Backend, FileSystem, Library, Renderer, Scene};

use crate::project::{Project, own_suite, word};

crate::tests! {
    Nothing threads_and_batches_change_no_bit_on_the_cpu,
    Gpu batches_change_no_bit_on_the_gpu,
    Nothing a_seed_changes_the_noise_and_bad_settings_are_named,
}

/// In batches, which report their progress, and at once.
fn assert_batches_agree(backend: Backend) {
    let id = AssetId::new(own_suite().join("traced.scene.toml"));
    let scene = Scene::load(&Library::new(FileSystem::default()), &id, &Default::default()).unwrap();
    let whole = Renderer::new(&Backend::Cpu.into()).unwrap().render_linear(&scene).unwrap();
    let mut renderer = Renderer::new(&backend.into()).unwrap();
    let reports = Arc::new(Mutex::new(Vec::new()));
    let heard = reports.clone();
    renderer.on_progress(move |done, total| heard.lock().unwrap().push([done, total]));
    assert!(renderer.render_linear(&scene).unwrap() == whole);
    let reports = reports.lock().unwrap();
    assert_eq!([reports[0], reports[reports.len() - 1]], [[1, 8], [8, 8]]);
}

fn threads_and_batches_change_no_bit_on_the_cpu() {
    assert_batches_agree(Backend::Cpu);
    let project = Project::new();
    let input = word(&own_suite().join("traced.scene.toml@fog"));
    let draw = |flags| project.render_linear(&format!("{input} --size 21x13 {flags}"));
    assert_eq!(draw("--threads 1 --simd scalar"), draw("--threads 5"));
}

fn batches_change_no_bit_on_the_gpu() {
    assert_batches_agree(Backend::Gpu);
}

fn a_seed_changes_the_noise_and_bad_settings_are_named() {
    let project = Project::new();
    project.write("a.scene.toml", "image.size = [8, 8]\nenvironment.preset = 'studio'\n[[object]]\nshape = 'box'");
    let draw = |flags: &str| project.render_linear(&format!("a.scene.toml --integrator path {flags}"));
    assert_eq!(draw("--samples 3"), draw("--set path.samples=3 --set path.seed=0"));
    project.write("b.scene.toml", format!("{}{}", super::TRACED, project.text("a.scene.toml")));
    assert_eq!(draw("--samples 3"), project.render_linear("b.scene.toml --samples 3"));
    assert_ne!(draw("--samples 3"), draw("--samples 3 --set path.seed=4294967295"));
    for (flags, phrase) in
        [("--integrator pt", "raster"), ("--set path.samples=0", "path.samples"), ("--set path.bounce=1", "bounces")]
    {
        project.expect(2, &format!("render a.scene.toml -o a.png {flags}")).says(&[phrase]);
    }
}
