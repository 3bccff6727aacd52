//! `diptych bench`.

use std::time::{Duration, Instant};

use frame::{Adjustments, Outputs};
use shared_math::geometry::cull::status;

use super::Exit;
use super::console::Console;
use super::flags::{RenderFlags, path_name};
use crate::{Error, Library};

#[derive(clap::Args)]
pub struct Bench {
    /// How many frames to time after the warm-up; each is drawn in full and read back
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    frames: u32,
    #[command(flatten)]
    draw: RenderFlags,
}

fn milliseconds(time: Duration) -> f64 {
    (time.as_secs_f64() * 1e6).round() / 1e3
}

fn median(times: &mut [Duration]) -> f64 {
    times.sort();
    milliseconds((times[(times.len() - 1) / 2] + times[times.len() / 2]) / 2)
}

pub fn run(command: &Bench, library: &Library, console: &Console) -> Result<Exit, Error> {
    let start = Instant::now();
    let (scene, mut renderer) = command.draw.prepare(library, console)?;
    let load_ms = milliseconds(start.elapsed());
    let start = Instant::now();
    renderer.draw(&scene, Outputs::default(), Adjustments::default())?;
    let first_frame_ms = milliseconds(start.elapsed());
    console.warn_all(&renderer.warnings());

    let mut frames = Vec::new();
    let mut stages = Vec::<(_, Vec<_>)>::new();
    for _ in console.progress("timing", 0..command.frames) {
        let start = Instant::now();
        renderer.draw(&scene, Outputs::default(), Adjustments::default())?;
        frames.push(start.elapsed());
        for (index, &(name, time)) in renderer.canvas.stages.iter().enumerate() {
            stages.extend((index == stages.len()).then(|| (name, Vec::new())));
            stages[index].1.push(time);
        }
    }

    renderer.draw(&scene, Outputs { statuses: true, ..Outputs::default() }, Adjustments::default())?;
    let count = |status| renderer.canvas.statuses.iter().filter(|&&own| own == status).count();
    let statuses = Vec::from_iter((0..).zip(status::NAMES).map(|(status, name)| (name, count(status))));
    let frame_ms = median(&mut frames);
    let [width, height] = scene.settings.image.size;
    let stages: Vec<_> = stages.into_iter().map(|(name, mut times)| (name, median(&mut times))).collect();
    console.answer(format_args!("{frame_ms:.2} ms a frame: the median of {} at {width}x{height}", command.frames));
    stages.iter().for_each(|(name, time)| console.answer(format_args!("{time:10.2} ms  {name}")));
    let counts =
        Vec::from_iter(statuses.iter().filter(|(_, count)| *count > 0).map(|(name, count)| format!("{count} {name}")));
    console.answer(format_args!("draws: {}", if counts.is_empty() { "none".into() } else { counts.join(", ") }));
    console.answer(format_args!("loading took {load_ms:.0} ms, and the first frame {first_frame_ms:.0} ms"));
    console.result(&serde_json::json!({
        "frame_ms": frame_ms,
        "fastest_ms": milliseconds(frames[0]),
        "stages_ms": stages.into_iter().collect::<std::collections::BTreeMap<_, _>>(),
        "statuses": statuses.into_iter().collect::<std::collections::BTreeMap<_, _>>(),
        "load_ms": load_ms,
        "first_frame_ms": first_frame_ms,
        "frames": command.frames,
        "size": [width, height],
        "samples": scene.settings.image.samples,
        "triangles": scene.triangle_count(),
        "backend": path_name(&renderer),
        "device": renderer.device(),
    }));
    Ok(Exit::Success)
}
