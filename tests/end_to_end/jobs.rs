//! A service's jobs: their own files, their budgets, and stopping them.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Barrier, Mutex};
use std::time::Duration;

use diptych::{AssetId, AssetSource, Backend, Budget, Error, Job, Library, Override, Picture, Renderer, Scene, Stop};
use serde_json::json;

use crate::fixture::{Gltf, encode};
use crate::project::{BALL, Project, Studio};

crate::tests! {
    Nothing a_model_is_known_by_its_content_under_any_id,
    Nothing each_job_has_its_own_files_and_shares_the_rest,
    Nothing an_upload_cannot_name_the_service_s_assets,
    Nothing a_library_forgets_an_asset_when_told,
    Nothing what_would_take_too_much_memory_is_stopped,
    Nothing a_job_is_stopped_while_it_draws_and_the_renderer_goes_on,
    Gpu so_is_one_on_the_gpu,
    Nothing a_change_that_is_stopped_leaves_the_scene_as_it_was,
    Nothing a_stuck_load_is_left_behind_and_holds_up_nobody,
    Nothing jobs_that_want_one_asset_at_once_load_it_once,
    Nothing jobs_on_many_threads_draw_what_each_draws_alone,
    Nothing the_command_line_has_budgets,
}

/// Has one asset under every id, and counts its reads. A reference means another record, never the same one.
#[derive(Clone, Default)]
struct Database(Arc<Mutex<Vec<u8>>>, Arc<AtomicUsize>);

impl AssetSource for Database {
    fn read(&self, id: &AssetId) -> std::io::Result<Vec<u8>> {
        self.1.fetch_add(1, Ordering::Relaxed);
        if id.as_path().starts_with("absent") {
            Err(std::io::ErrorKind::NotFound.into())
        } else {
            Ok(self.0.lock().unwrap().clone())
        }
    }

    fn resolve(&self, _: &AssetId, reference: &str) -> AssetId {
        AssetId::new(if reference.starts_with("6f1c") { "absent" } else { reference })
    }
}

fn quad(red: f32) -> Gltf {
    Gltf::quad_with(|gltf| {
        *gltf.material() = json!({ "pbrMetallicRoughness": { "baseColorFactor": [red, 0.5, 0.5, 1] } })
    })
}

fn draw(renderer: &mut Renderer, library: &Library, id: &str, keys: &[(&str, &str)]) -> Result<Picture, Error> {
    let keys =
        Vec::from_iter([("image.size", "[24, 24]")].iter().chain(keys).map(|(key, value)| Override::new(key, value)));
    renderer.render(&Scene::load(library, &AssetId::new(id), &keys.into())?)
}

fn a_model_is_known_by_its_content_under_any_id() {
    let Studio { library, mut renderer, .. } = Studio::new(Backend::Cpu);
    let expected = draw(&mut renderer, &library, "stalk.gltf", &[]).unwrap();
    let text = std::fs::read(crate::project::own_suite().join("assets/stalk.gltf")).unwrap();
    let glb = draw(&mut renderer, &library.with_files([("a.glb", quad(1.0).glb())]), "a.glb", &[]).unwrap();
    for (bytes, expected) in [([b"\xEF\xBB\xBF\r\n ", &text[..]].concat(), expected), (quad(1.0).glb(), glb)] {
        let library = Library::new(Database(Arc::new(bytes.into()), Arc::default()));
        for id in ["6f1c2a90-52d1-4c7e-9a33-0b7d5e1f4c28", "upload.tmp"] {
            assert!(draw(&mut renderer, &library, id, &[]).unwrap() == expected);
        }
    }
}

fn each_job_has_its_own_files_and_shares_the_rest() {
    let sky = std::fs::read(crate::project::own_suite().join("assets/sky.hdr")).unwrap();
    let database = Database(Arc::new(sky.into()), Arc::default());
    let library = Library::new(database.clone());
    let renderer = &mut Renderer::new(&Backend::Cpu.into()).unwrap();
    let mut textured = Gltf::quad();
    textured.json["images"][0]["uri"] = "./maps/../t.png".into();
    let [first, second, again, _] = [quad(1.0), quad(0.0), quad(1.0), textured].map(|gltf| {
        let own = library.with_files([("upload.glb".into(), gltf.glb())].into_iter().chain(gltf.files));
        draw(renderer, &own, "upload.glb", &[("environment", "{ file = 'sky' }")]).unwrap()
    });
    assert!(first != second && first == again);
    assert_eq!(database.1.load(Ordering::Relaxed), 1);
}

fn an_upload_cannot_name_the_service_s_assets() {
    let Studio { library, mut renderer, .. } = Studio::new(Backend::Cpu);
    draw(&mut renderer, &library, "stalk.gltf", &[]).unwrap();
    let with_image = Gltf::quad_with(|gltf| gltf.json["images"][0]["uri"] = "tiles.png".into()).glb();
    let scenes =
        ["object = [{ model = 'stalk.gltf' }]", "environment.file = 'sky.hdr'", "pass = [{ shader = 'ink.wgsl' }]"];
    for bytes in scenes.map(Vec::from).into_iter().chain([with_image]) {
        let error =
            draw(&mut renderer, &library.with_files([("upload", bytes)]), "upload", &[]).unwrap_err().to_string();
        assert!(error.contains("not among the files that were given"), "{error}");
    }
}

fn a_library_forgets_an_asset_when_told() {
    let database = Database(Arc::new(quad(1.0).glb().into()), Arc::default());
    let library = Library::new(database.clone());
    let renderer = &mut Renderer::new(&Backend::Cpu.into()).unwrap();
    let first = draw(renderer, &library, "a.glb", &[]).unwrap();
    *database.0.lock().unwrap() = quad(0.0).glb();
    library.forget(&AssetId::new("b.glb"));
    assert!(draw(renderer, &library, "a.glb", &[]).unwrap() == first);
    library.forget(&AssetId::new("a.glb"));
    assert!(draw(renderer, &library, "a.glb", &[]).unwrap() != first);
}

/// A model of a few kilobytes whose texture takes 64 MB.
fn large_texture() -> Gltf {
    Gltf::quad_with(|gltf| gltf.image("large.png", encode(&image::RgbaImage::new(4096, 4096), image::ImageFormat::Png)))
}

fn what_would_take_too_much_memory_is_stopped() {
    let Studio { library, mut renderer, .. } = Studio::new(Backend::Cpu);
    let many_values = Gltf::quad_with(|gltf| gltf.json["extras"] = json!(vec![0; 1 << 20]));
    let many_weights = Gltf::quad_with(|gltf| {
        gltf.primitive()["targets"] = json!(vec![json!({}); 2000]);
        gltf.json["meshes"][0]["weights"] = json!(vec![1; 2000]);
        (0..1000).for_each(|_| _ = gltf.root(json!({ "mesh": 0 })));
    });
    let many_layers = [("image.size", "[64, 64]"), ("object.grid", "{ count = [1, 1, 30000], spacing = 1e-6 }")];
    let blended = Gltf::quad_with(|gltf| gltf.material()["alphaMode"] = "BLEND".into());
    let cases: [(Gltf, &[(&str, &str)]); _] = [
        (quad(1.0), &[]),
        (large_texture(), &[]),
        (many_values, &[]),
        (many_weights, &[]),
        (blended, &many_layers),
        (quad(1.0), &[("object.grid", "{ count = 1000000, spacing = 1 }")]),
        (quad(1.0), &[("image.size", "[4000, 4000]")]),
        (
            quad(1.0),
            &[
                ("object", "[{ shape = 'sphere', grid = { count = 300, spacing = 1e-3 } }]"),
                ("image.size", "[400, 400]"),
            ],
        ),
    ];
    for (index, (gltf, keys)) in cases.into_iter().enumerate() {
        let own = library.with_files([("a".into(), gltf.glb())].into_iter().chain(gltf.files));
        let result =
            Job::new(Budget { memory: Some(32 << 20), time: None }).run(|| draw(&mut renderer, &own, "a", keys));
        let is_stopped = matches!(result, Err(Error::Stopped(Stop::OverMemory { budget: 33_554_432, .. })));
        assert!(if index == 0 { result.is_ok() } else { is_stopped }, "{index}: {:?}", result.err());
    }
}

const ENDLESS: &str =
    "image.integrator = 'path'\npath.samples = 65536\nimage.size = [256, 256]\n[[object]]\nshape = 'box'";

fn stop_while_drawing(backend: Backend) {
    let mut studio = Studio::new(backend);
    let scene = studio.load(&format!("image.view = 'normal'\n{BALL}"));
    let expected = studio.renderer.render(&scene).unwrap();
    let endless = studio.load(ENDLESS);
    let time = Duration::from_millis(50);
    let timed = Job::new(Budget { time: Some(time), memory: None });
    assert!(
        matches!(timed.run(|| studio.renderer.render(&endless)), Err(Error::Stopped(stop)) if stop == Stop::TimedOut(time))
    );
    assert!(studio.renderer.render(&scene).unwrap() == expected);

    let job = Job::new(Budget::default());
    let canceller = job.clone();
    studio.renderer.on_progress(move |_, _| canceller.cancel());
    for scene in [&endless, &scene] {
        assert!(matches!(job.run(|| studio.renderer.render(scene)), Err(Error::Stopped(Stop::Cancelled))));
    }
    assert!(studio.renderer.render(&scene).unwrap() == expected && studio.renderer.backend() == backend);
}

fn a_job_is_stopped_while_it_draws_and_the_renderer_goes_on() {
    stop_while_drawing(Backend::Cpu);
}

fn so_is_one_on_the_gpu() {
    stop_while_drawing(Backend::Gpu);
}

fn a_change_that_is_stopped_leaves_the_scene_as_it_was() {
    let Studio { library, mut renderer, .. } = Studio::new(Backend::Cpu);
    let library = library.with_files(large_texture().files);
    let mut scene = Scene::load(&library, &AssetId::new("stalk.gltf"), &Default::default()).unwrap();
    let before = renderer.render(&scene).unwrap();
    let keys = [Override::new("image.time", 1), Override::new("environment", "{ file = 'large.png' }")];
    let stopped = Job::new(Budget { memory: Some(4 << 20), time: None }).run(|| Ok(scene.set(&library, &keys)?));
    assert!(matches!(stopped, Err(Error::Stopped(_))), "{stopped:?}");
    assert!(renderer.render(&scene).unwrap() == before);
    scene.set(&library, &keys[..1]).unwrap();
    assert!(renderer.render(&scene).unwrap() != before);
}

/// Each read waits twice at a barrier, with every thread of its pool.
struct Stuck(Arc<Barrier>);

impl AssetSource for Stuck {
    fn read(&self, _: &AssetId) -> std::io::Result<Vec<u8>> {
        let others = Barrier::new(rayon::current_num_threads());
        rayon::broadcast(|thread| {
            (0..2).filter(|_| thread.index() == 0).for_each(|_| _ = self.0.wait());
            others.wait();
        });
        Ok(BALL.into())
    }
}

fn a_stuck_load_is_left_behind_and_holds_up_nobody() {
    let barrier = Arc::new(Barrier::new(2));
    let library = Library::new(Stuck(barrier.clone()));
    let load = || Ok::<_, Error>(Scene::load(&library, &AssetId::new("a"), &Default::default())?);
    let job = Job::new(Budget::default());
    std::thread::scope(|scope| {
        let unbudgeted = scope.spawn(load);
        barrier.wait();
        Studio::new(Backend::Cpu).light(BALL);
        barrier.wait();
        unbudgeted.join().unwrap().unwrap();

        let stuck = scope.spawn(|| job.run(load));
        barrier.wait();
        job.cancel();
        assert!(matches!(stuck.join().unwrap(), Err(Error::Stopped(Stop::Cancelled))));
        barrier.wait();
    });
}

/// A [`Database`] whose reads of a model last long enough for other jobs to ask for it too.
struct Slow(Database);

impl AssetSource for Slow {
    fn read(&self, id: &AssetId) -> std::io::Result<Vec<u8>> {
        if id.as_path().ends_with("a.scene.toml") {
            return Ok("object = [{ model = 'm.glb' }]".into());
        }
        std::thread::sleep(Duration::from_millis(200));
        self.0.read(id)
    }
}

fn jobs_that_want_one_asset_at_once_load_it_once() {
    // A failure is not kept, so each job reads a broken file for itself.
    for (has_uploads, is_whole, reads) in [(false, true, 1), (true, true, 1), (true, false, 3)] {
        let model = if is_whole { quad(1.0).glb() } else { "broken".into() };
        let database = Database(Arc::new(Mutex::new(model)), Arc::default());
        let shared = Library::new(Slow(database.clone()));
        let load = || {
            let own = has_uploads.then(|| shared.with_files([("upload.glb", quad(0.0).glb())]));
            Ok::<_, Error>(Scene::load(
                own.as_ref().unwrap_or(&shared),
                &AssetId::new("a.scene.toml"),
                &Default::default(),
            )?)
        };
        std::thread::scope(|scope| {
            (0..3).for_each(|_| _ = scope.spawn(|| assert_eq!(Job::new(Budget::default()).run(load).is_ok(), is_whole)))
        });
        assert_eq!(database.1.load(Ordering::Relaxed), reads, "with uploads: {has_uploads}");
    }
}

fn jobs_on_many_threads_draw_what_each_draws_alone() {
    let Studio { library, mut renderer, .. } = Studio::new(Backend::Cpu);
    let upload = |renderer: &mut Renderer, index: usize, budget| {
        let own = library.with_files([("upload.glb", quad(index as f32 / 4.0).glb())]);
        Job::new(budget).run(|| {
            draw(renderer, &own, "upload.glb", &[("light", "[{}]"), ("shadows.map_size", "64"), ("ssao", "{}")])
        })
    };
    let alone = [0, 1, 2, 3].map(|index| upload(&mut renderer, index, Budget::default()).unwrap());
    std::thread::scope(|scope| {
        for thread in 0..4 {
            let (upload, alone) = (&upload, &alone);
            scope.spawn(move || {
                let renderer = &mut Renderer::new(&Backend::Cpu.into()).unwrap();
                for round in 0..60 {
                    // Every other one is stopped, each time at another point.
                    let memory = (round % 2 == 0).then_some(2500 * round as u64);
                    match upload(renderer, (thread + round) % 4, Budget { memory, time: None }) {
                        Ok(picture) => assert!(picture == alone[(thread + round) % 4]),
                        Err(error) => assert!(memory.is_some() && matches!(error, Error::Stopped(_)), "{error}"),
                    }
                }
            });
        }
    });
}

fn the_command_line_has_budgets() {
    let project = large_texture().project();
    project
        .expect(2, "render m.gltf -o a.png --max-memory 50MB")
        .says(&["m.gltf: it needs at least", "budget of 50 MB"]);
    project.expect(2, "render m.gltf -o a.png --max-memory 500").says(&["such as 500M"]);
    project.write("endless.scene.toml", ENDLESS);
    project
        .expect(2, "render endless.scene.toml -o a.png --backend cpu --timeout 0.1")
        .says(&["endless.scene.toml: it takes more"]);
    assert!(!project.path("a.png").exists());

    let project = Project::with_scene(BALL);
    project.write("0.scene.toml", BALL.replace("[32, 32]", "[9000, 9000]"));
    project.expect(2, "bless --max-memory 200M --timeout 600").says(&["0.scene.toml: it needs", "1 golden written"]);
    project.expect(2, "test --backend cpu --max-memory 200M").says(&["1 passed", "1 error"]);
}
