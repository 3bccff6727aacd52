//! A soak of 10,000 uploads on 8 threads, and how soon jobs stop: `cargo bench --bench service -- [MODEL...]`.
//! The models must refer to no other file. Linux only.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use diptych::{AssetId, Backend, Budget, Error, FileSystem, Job, Library, Override, Picture, Renderer, Scene, Stop};

const UPLOADS: usize = 10_000;

type Keys<'a> = &'a [(&'a str, &'a str)];

fn serve(shared: &Library, renderer: &mut Renderer, job: &Job, upload: &[u8], keys: Keys) -> Result<Picture, Error> {
    let library = shared.with_files([("upload.glb", upload.to_vec())]);
    let keys =
        Vec::from_iter([("image.size", "[96, 96]")].iter().chain(keys).map(|(key, value)| Override::new(key, value)));
    job.run(|| renderer.render(&Scene::load(&library, &AssetId::new("upload.glb"), &keys.into())?))
}

fn resident() -> String {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap_or("unknown").trim().into()
}

/// Of each ten uploads, one is cut short, one has too little memory, one too little time, and one is cancelled.
fn soak_one(
    shared: &Library,
    renderer: &mut Renderer,
    upload: &[u8],
    kind: usize,
    round: usize,
) -> Result<Picture, Error> {
    let moment = Duration::from_micros(round as u64 * 37 % 8000);
    let job = &Job::new(Budget {
        memory: (kind == 1).then_some(round as u64 * 997 % 400_000),
        time: (kind == 2).then_some(moment),
    });
    let upload = if kind == 0 { &upload[..round * 131 % (upload.len() / 2)] } else { upload };
    std::thread::scope(|scope| {
        if kind == 3 {
            scope.spawn(|| {
                std::thread::sleep(moment);
                job.cancel();
            });
        }
        serve(shared, renderer, job, upload, &[])
    })
}

fn soak(shared: &Library, uploads: &[Vec<u8>]) -> Result<(), Error> {
    let renderer = &mut Renderer::new(&Backend::Cpu.into())?;
    let alone = uploads.iter().map(|upload| serve(shared, renderer, &Job::new(Budget::default()), upload, &[]));
    let alone = alone.collect::<Result<Vec<_>, _>>()?;
    let next = AtomicUsize::new(0);
    let outcomes = Mutex::new(BTreeMap::<_, usize>::new());
    let work = || {
        let renderer = &mut Renderer::new(&Backend::Cpu.into()).expect("the CPU path is always there");
        while let round @ ..UPLOADS = next.fetch_add(1, Ordering::Relaxed) {
            let model = round / 10 % uploads.len();
            let outcome = match soak_one(shared, renderer, &uploads[model], round % 10, round) {
                Ok(picture) if picture == alone[model] => "the same as alone",
                Err(Error::Scene(_)) if round % 10 == 0 => "refused",
                Err(Error::Stopped(Stop::OverMemory { .. })) if round % 10 == 1 => "over memory",
                Err(Error::Stopped(Stop::TimedOut(_))) if round % 10 == 2 => "timed out",
                Err(Error::Stopped(Stop::Cancelled)) if round % 10 == 3 => "cancelled",
                other => panic!("upload {round} went wrong: {:?}", other.err()),
            };
            *outcomes.lock().expect("no thread has panicked").entry(outcome).or_default() += 1;
            if round % 1000 == 999 {
                println!("after {} uploads: {}", round + 1, resident());
            }
        }
    };
    std::thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(work))));
    println!("{:?}", outcomes.into_inner());
    Ok(())
}

/// How long after its deadline each slow job ends, at worst, and what a thumbnail takes beside one.
fn stopping(shared: &Library, upload: &[u8]) -> Result<(), Error> {
    const AREA: &str = "[{ kind = 'area', position = [0, 3, 0], shadows = true }]";
    let large = ("image.size", "[4000, 4000]");
    let slow: [(&str, Keys); 6] = [
        ("Path tracing", &[("image.integrator", "path"), ("path.samples", "65536")]),
        ("200,000 copies", &[("object.grid", "{ count = 200000, spacing = 1 }"), ("object.model", "upload.glb")]),
        ("A BVH", &[("object.grid", "{ count = 20000, spacing = 0.1 }"), ("environment.shadows", "true"), large]),
        ("An area light's shadow", &[("light", AREA), ("shadows.rays", "1024"), large]),
        ("Effects", &[("ssgi.rays", "64"), ("fog.method", "march"), ("light", "[{}]"), large]),
        (
            "Blended layers",
            &[
                ("object.grid", "{ count = [1, 1, 20000], spacing = 1e-6 }"),
                ("object.material.base_color", "[1, 1, 1, 1e-4]"),
            ],
        ),
    ];
    let renderer = &mut Renderer::new(&Backend::Cpu.into())?;
    for (name, keys) in slow {
        let lateness = [10, 50, 100, 200, 400, 800, 1600, 3200].map(Duration::from_millis).map(|time| {
            let start = Instant::now();
            let result = serve(shared, renderer, &Job::new(Budget { time: Some(time), memory: None }), upload, keys);
            match result {
                Err(Error::Stopped(_)) => Some(start.elapsed() - time),
                result => result.map(|_| None).unwrap_or_else(|error| panic!("{name}: {error}")),
            }
        });
        println!(
            "{name}: stopped {} times, at most {:?} late",
            lateness.iter().flatten().count(),
            lateness.iter().flatten().max()
        );
    }
    let hog = Job::new(Budget::default());
    let quick = &mut Renderer::new(&Backend::Cpu.into())?;
    let mut thumbnails = || {
        let start = Instant::now();
        (0..50)
            .try_for_each(|_| serve(shared, quick, &Job::new(Budget::default()), upload, &[]).map(drop))
            .map(|()| start.elapsed() / 50)
    };
    let alone = thumbnails()?;
    let beside = std::thread::scope(|scope| {
        scope.spawn(|| serve(shared, renderer, &hog, upload, slow[0].1));
        let beside = thumbnails();
        hog.cancel();
        beside
    })?;
    println!("A thumbnail: {alone:?} alone, and {beside:?} beside a slow job");
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut models = Vec::from_iter(std::env::args().skip(1).filter(|word| !word.starts_with('-')));
    if models.is_empty() {
        models = ["modes", "stalk", "lamps"]
            .map(|name| format!("{}/tests/suite/assets/{name}.gltf", env!("CARGO_MANIFEST_DIR")))
            .into();
    }
    let uploads = models.iter().map(std::fs::read).collect::<Result<Vec<_>, _>>()?;
    let shared = &Library::new(FileSystem::default());
    soak(shared, &uploads)?;
    Ok(stopping(shared, &uploads[0])?)
}
