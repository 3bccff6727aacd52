//! What users' shaders did for one pixel, on each path.

use frame::{Adjustments, Outputs};
use scene::settings::in_shader;
use serde::Serialize;
use shader::{Call, Location, Step, Trace};

use crate::{Error, Renderer, Scene};

/// The calls of one pixel that are shown. A material's `light` has one for each light.
const MOST_CALLS: usize = 64;

/// The lines that a verdict keeps. `probe` shows them all.
const MOST_VALUES: usize = 100;

/// One call of an entry point or a hook.
#[derive(Debug, Serialize)]
pub struct TracedCall {
    pub function: String,
    /// The pixel or the vertex.
    pub subject: Option<String>,
    /// Whether a GPU has run it too.
    pub is_on_gpu: bool,
    pub variables: Vec<Variable>,
    /// Whether there were more than a trace has room for.
    pub is_cut: bool,
    pub first_nan: Option<String>,
    pub first_infinity: Option<String>,
}

/// One value that a name was given.
#[derive(Debug, Serialize)]
pub struct Variable {
    pub file: String,
    pub line: usize,
    pub name: String,
    /// How many loops it is in.
    pub depth: usize,
    pub cpu: String,
    /// `None` without a GPU, or if that took another way through the shader.
    pub gpu: Option<String>,
}

pub fn file_and_line(location: &Location) -> String {
    format!("{}:{}", location.file, location.line)
}

/// A line for each value, and for the first NaN and the first infinity.
pub fn lines(trace: &Trace) -> Vec<String> {
    let values =
        trace.steps.iter().map(|step| format!("{}: {} = {}", file_and_line(&step.location), step.name, step.value()));
    let firsts = [(&trace.first_infinity, "infinity"), (&trace.first_nan, "NaN")];
    let firsts = firsts
        .into_iter()
        .filter_map(|(place, what)| Some(format!("{}: the first {what}", file_and_line(place.as_ref()?))));
    values.chain(firsts).collect()
}

/// A line for each call of a pixel on the CPU, and one for each value in it.
pub fn values_at(cpu: &mut Renderer, scene: &Scene, pixel: [u32; 2]) -> Result<Vec<String>, Error> {
    cpu.draw(scene, Outputs::default(), Adjustments { linear: true, probe: Some(pixel), ..Adjustments::default() })?;
    let calls = std::mem::take(&mut cpu.canvas.findings.calls);
    let mut lines = Vec::new();
    for TracedCall { function, variables, .. } in traced_calls(scene, pixel, &calls, cpu, None)? {
        lines.push(format!("{function} at {},{}", pixel[0], pixel[1]));
        lines.extend(variables.iter().map(|it| format!("{}:{}: {} = {}", it.file, it.line, it.name, it.cpu)));
    }
    if lines.len() > MOST_VALUES {
        let more = lines.drain(MOST_VALUES..).len();
        lines.push(format!("and {more} more"));
    }
    Ok(lines)
}

/// Traces the calls that the CPU path has found for a pixel. The GPU runs each again, on the same inputs.
pub fn traced_calls(
    scene: &Scene,
    pixel: [u32; 2],
    calls: &[(usize, Call)],
    cpu: &mut Renderer,
    gpu: Option<&mut Renderer>,
) -> Result<Vec<TracedCall>, Error> {
    let traced = calls.iter().take(MOST_CALLS).map(|(pass, call)| Ok((*pass, call.traced().map_err(in_shader)?)));
    let calls = &traced.collect::<Result<Vec<_>, Error>>()?;
    if calls.is_empty() {
        return Ok(Vec::new());
    }
    let replay = |renderer: &mut Renderer| -> Result<Vec<Trace>, Error> {
        let adjustments = Adjustments { linear: true, probe: Some(pixel), ..Adjustments::default() };
        renderer.draw_changed(scene, Outputs::default(), adjustments, &|frame| frame.replay(calls))?;
        let outcomes = calls.iter().zip(&renderer.canvas.findings.outcomes);
        Ok(outcomes.map(|((_, call), outcome)| call.program.read_trace(&outcome.log)).collect())
    };
    // Hardware samplers move the records that the calls refer to, and a driver that runs WGSL as it is keeps no trace.
    let on_gpu = gpu
        .filter(|gpu| gpu.frame.images.is_empty() && !gpu.canvas.is_native)
        .map(replay)
        .transpose()?
        .unwrap_or_default();
    let on_cpu = replay(cpu)?.into_iter().zip(calls).enumerate();
    Ok(on_cpu.map(|(index, (trace, (_, call)))| side_by_side(call, &trace, on_gpu.get(index))).collect())
}

fn side_by_side(call: &Call, cpu: &Trace, gpu: Option<&Trace>) -> TracedCall {
    let variable = |(index, step): (usize, &Step)| Variable {
        file: step.location.file.clone(),
        line: step.location.line,
        name: step.name.clone(),
        depth: step.depth,
        cpu: step.value(),
        gpu: gpu.and_then(|gpu| gpu.steps.get(index)).filter(|own| own.location == step.location).map(Step::value),
    };
    TracedCall {
        function: call.program.function.name.clone(),
        subject: call.subject(),
        is_on_gpu: gpu.is_some(),
        variables: cpu.steps.iter().enumerate().map(variable).collect(),
        is_cut: cpu.is_cut,
        first_nan: cpu.first_nan.as_ref().map(file_and_line),
        first_infinity: cpu.first_infinity.as_ref().map(file_and_line),
    }
}
