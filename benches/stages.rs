//! Each stage of the CPU path on one full frame, and the preparation that comes before any frame.

#![allow(missing_docs, reason = "criterion's macros declare public functions")]

use std::time::Duration;

use cpu_path::CpuRenderer;
use criterion::{Criterion, criterion_group, criterion_main};
use diptych::{AssetId, FileSystem, Library, Override, Scene, SimdLevel};
use frame::prefilter::prefilter;
use frame::{Adjustments, Canvas, Frame, Outputs};
use scene::environment::EnvironmentMap;

fn load(overrides: &[Override]) -> Scene {
    let file = AssetId::new(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/full_frame.scene.toml"));
    Scene::load(&Library::new(FileSystem::default()), &file, &overrides.to_vec().into())
        .expect("the benchmark's scene loads")
}

/// The stages of a tile alternate within each thread, so whole frames are drawn and the renderer's own clocks read.
fn stages(criterion: &mut Criterion) {
    let frame = Frame::new(&load(&[]), Adjustments::default()).unwrap();
    let mut renderer = CpuRenderer::new(SimdLevel::best());
    let mut canvas = Canvas::default();
    for stage in ["shadows", "geometry", "raster", "shade", "output"] {
        let mut time_once = || {
            renderer.render(&frame, Outputs::default(), &mut canvas);
            canvas.stages.iter().find(|(name, _)| *name == stage).expect("the frame has this stage").1
        };
        criterion.bench_function(&format!("stage/{stage}"), |bencher| {
            bencher.iter_custom(|frames| (0..frames).map(|_| time_once()).sum())
        });
    }
}

fn levels(criterion: &mut Criterion) {
    let frame = Frame::new(&load(&[Override::new("image.size", "[640, 360]")]), Adjustments::default()).unwrap();
    for level in SimdLevel::available() {
        let mut renderer = CpuRenderer::new(level);
        let mut canvas = Canvas::default();
        criterion.bench_function(&format!("frame/{level}"), |bencher| {
            bencher.iter(|| renderer.render(&frame, Outputs::default(), &mut canvas))
        });
    }
}

fn preparation(criterion: &mut Criterion) {
    let scene = load(&[]);
    criterion.bench_function("prepare/environment", |bencher| bencher.iter(|| prefilter(&EnvironmentMap::studio())));
    criterion.bench_function("prepare/flatten", |bencher| {
        bencher.iter(|| Frame::new(&scene, Adjustments::default()).unwrap())
    });
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(500)).measurement_time(Duration::from_secs(2));
    targets = stages, levels, preparation
}
criterion_main!(benches);
