//! `diptych probe`.

use super::Exit;
use super::console::Console;
use super::flags::{DeviceFlags, OneScene};
use crate::probe::{Reading, Stage, Trace, first_difference, side_by_side};
use crate::shader_trace::{TracedCall, traced_calls};
use crate::{Backend, Error, Library, Renderer, Scene};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Paths {
    /// The CPU path, and any adapter that there is
    Auto,
    /// The CPU path
    Cpu,
    /// The CPU path and any adapter
    #[value(alias = "gpu")]
    Both,
}

#[derive(clap::Args)]
pub struct Probe {
    /// Which paths are traced
    #[arg(long, default_value = "auto")]
    backend: Paths,
    #[command(flatten)]
    scene: OneScene,
    /// The pixel's column and row, from 0,0 at the top left
    #[arg(value_name = "X,Y", value_parser = parse_pixel, help_heading = "Arguments")]
    pixel: [u32; 2],
    #[command(flatten)]
    device: DeviceFlags,
}

fn parse_pixel(text: &str) -> Result<[u32; 2], &'static str> {
    let pixel = text.split_once(',').and_then(|(x, y)| Some([x.trim().parse().ok()?, y.trim().parse().ok()?]));
    pixel.ok_or("expected a column and a row, such as 640,360")
}

pub fn run(command: &Probe, library: &Library, console: &Console) -> Result<Exit, Error> {
    let scene = command.scene.load(library, console)?;
    let mut cpu = command.device.renderer(Backend::Cpu)?;
    let mut gpu = match (command.backend != Paths::Cpu).then(|| command.device.renderer(Backend::Gpu)).transpose() {
        Err(reason) if command.backend == Paths::Auto && !command.device.names_adapter() => {
            console.say(format_args!("GPU: skipped, because {reason}"));
            None
        }
        gpu => gpu?,
    };
    console.say(format_args!("CPU: {}", cpu.device()));
    gpu.iter().for_each(|gpu| console.say(format_args!("GPU: {}", gpu.device())));

    let (stages, calls) = describe(&scene, command.pixel, &mut cpu, gpu.as_mut(), console)?;
    console.result(&serde_json::json!({
        "pixel": command.pixel,
        "cpu": cpu.device(),
        "gpu": gpu.map(|gpu| gpu.device()),
        "stages": stages,
        "shaders": calls,
        "first_difference": first_difference(&stages),
    }));
    Ok(Exit::Success)
}

/// Prints what becomes of a pixel: in the users' shaders, and at each stage.
pub fn describe(
    scene: &Scene,
    pixel: [u32; 2],
    cpu: &mut Renderer,
    mut gpu: Option<&mut Renderer>,
    console: &Console,
) -> Result<(Vec<Stage>, Vec<TracedCall>), Error> {
    let has_gpu = gpu.is_some();
    let on_cpu = Trace::of(cpu, scene, pixel)?;
    console.warn_all(&cpu.warnings());
    let calls = std::mem::take(&mut cpu.canvas.findings.calls);
    let on_gpu = gpu.as_deref_mut().map(|gpu| Trace::of(gpu, scene, pixel)).transpose()?;
    let stages = side_by_side(&on_cpu, on_gpu.as_ref());
    let calls = traced_calls(scene, pixel, &calls, cpu, gpu)?;

    calls.iter().for_each(|call| describe_call(call, console));
    table(&format!("pixel {},{}", pixel[0], pixel[1]), &stages, has_gpu, console);
    match first_difference(&stages) {
        Some(stage) => console.answer(format_args!("the first stage that differs is: {stage}")),
        None if has_gpu => console.answer("the paths agree at every stage"),
        None => {}
    }
    Ok((stages, calls))
}

/// A GPU's value is shown only where it differs.
fn describe_call(call: &TracedCall, console: &Console) {
    console.answer(format_args!(
        "{}{}",
        call.function,
        String::from_iter(call.subject.iter().map(|it| format!(", {it}")))
    ));
    let places = Vec::from_iter(call.variables.iter().map(|variable| format!("{}:{}", variable.file, variable.line)));
    let width = places.iter().map(|place| place.chars().count()).max().unwrap_or(0);
    for (place, variable) in places.iter().zip(&call.variables) {
        let mark = match &variable.gpu {
            Some(gpu) if *gpu != variable.cpu => format!("   <- the GPU has {gpu}"),
            None if call.is_on_gpu => "   <- not on the GPU".into(),
            _ => String::new(),
        };
        let indent = 2 * variable.depth;
        console.answer(format_args!("  {place:width$}  {:indent$}{} = {}{mark}", "", variable.name, variable.cpu));
    }
    if call.is_cut {
        console.answer("  the rest does not fit in a trace");
    }
    for (place, what) in [(&call.first_infinity, "infinity"), (&call.first_nan, "NaN")] {
        place.iter().for_each(|place| console.answer(format_args!("  the first {what} arises at {place}")));
    }
}

fn table(title: &str, stages: &[Stage], has_gpu: bool, console: &Console) {
    let cell = |reading: &Option<Reading>| reading.as_ref().map_or("-".into(), ToString::to_string);
    let widest =
        |text: &dyn Fn(&Stage) -> String| stages.iter().map(|stage| text(stage).chars().count()).max().unwrap_or(0);
    let names = widest(&|stage| stage.stage.clone()).max(title.len()) + 4;
    let values = widest(&|stage| cell(&stage.cpu)) + 3;
    let row = |name: &str, cpu: &str, gpu: &str| {
        console.answer(format!("{name:names$}{cpu:values$}{}", if has_gpu { gpu } else { "" }).trim_end())
    };
    row(title, "CPU", "GPU");
    for group in stages.chunk_by(|a, b| a.fragment == b.fragment) {
        console.answer(match group[0].fragment {
            Some(index) => format!("fragment {index}"),
            None if group.iter().any(|stage| stage.stage.starts_with("pass ")) => "targets".into(),
            None if group.iter().any(|stage| stage.stage == "traced") => "the mean of its paths".into(),
            None if group.len() == stages.len() => "background".into(),
            None => "resolved".into(),
        });
        for stage in group {
            let mark = if stage.agrees == Some(false) { "   <- differs" } else { "" };
            row(&format!("  {}", stage.stage), &cell(&stage.cpu), &(cell(&stage.gpu) + mark));
        }
    }
}
