//! Draws a [`Frame`] on the CPU, to the same bits for any thread count and SIMD level.
//!
//! Triangles are set up in SIMD packets and binned into tiles. One thread then owns a tile from its clear to its
//! output, so that it stays in cache. Work runs on the current rayon pool.

mod aovs;
mod binning;
mod effects;
mod filters;
mod heaps;
mod hi_z;
mod jobs;
mod layers;
mod path_tracing;
mod picture;
mod pipeline;
mod pipeline_probe;
mod queue;
mod raster;
mod results;
mod shading;
mod shadow_map;
mod small_triangles;
mod tile;
mod visibility;
mod workspace;
mod z_fighting;

use std::sync::atomic::AtomicI32;
use web_time::Instant;

use frame::{Canvas, FilterKind, Frame, Outputs, Pass, PassKind, Raster, RasterTarget};
use lanes::number::{BufferHandle, Host, Word};
use rayon::prelude::*;
use shader::{Call, Interpreter, ShaderError};
use shared_math::bindings::{Bindings, Buffers};
use shared_math::shading::probe::follow;

use binning::Bins;
use picture::Images;
use results::{Output, PassOutputs, buffers_of};
use shadow_map::ShadowMap;
use workspace::Workspaces;

pub use jobs::run_job;
pub use lanes::number::SimdLevel;

/// The software rasterizer. It keeps its working memory from one frame to the next.
pub struct CpuRenderer {
    simd: SimdLevel,
    /// For the opaque triangles, and for the blended ones.
    bins: [Bins; 2],
    results: PassOutputs,
    workspaces: Workspaces,
}

/// What every pass needs.
#[derive(Clone, Copy)]
struct Context<'a, 'b> {
    simd: SimdLevel,
    frame: &'a Frame,
    bindings: &'a Bindings<'b, Host>,
    interpreter: &'a Interpreter<'b>,
    workspaces: &'a Workspaces,
}

impl CpuRenderer {
    /// A renderer that runs at this SIMD level.
    pub fn new(simd: SimdLevel) -> Self {
        Self { simd, bins: Default::default(), results: PassOutputs::default(), workspaces: Workspaces::default() }
    }

    /// Draws a frame, or as much of it as comes before a shader's [endless loop](frame::Findings::endless_loop).
    pub fn render(&mut self, frame: &Frame, wanted: Outputs, canvas: &mut Canvas) {
        canvas.prepare(frame.size, wanted);
        self.workspaces.fit_to_pool();
        self.results.make_room(frame);
        self.bins.iter_mut().for_each(|bins| bins.holds = None);
        self.run_passes(frame, &frame.passes, wanted, canvas);
        if let Some(handle) = frame.statuses.filter(|_| wanted.statuses) {
            canvas.statuses.extend(&self.results.buffer(handle)[..frame.draw_count]);
        }
    }

    /// The pool of rows and the pool of texels of the frame that it has just drawn.
    pub fn pools<'a>(&'a self, frame: &'a Frame) -> [Vec<&'a [Word]>; 2] {
        [self.results.pool(frame), buffers_of(&frame.texels)]
    }

    /// Gives one render target of the frame that it has just drawn other pixels, and fills the canvas again.
    pub fn present_with(&mut self, frame: &Frame, target: BufferHandle, words: Vec<Word>, canvas: &mut Canvas) {
        self.results.replace(target, words);
        self.run_passes(frame, &frame.passes[frame.passes.len() - 1..], Outputs::default(), canvas);
    }

    /// Runs one more pass of the frame that it has just drawn.
    pub fn follow_with(&mut self, frame: &Frame, pass: &Pass, canvas: &mut Canvas) {
        self.run_passes(frame, std::slice::from_ref(pass), Outputs::default(), canvas);
    }

    fn run_passes(&mut self, frame: &Frame, passes: &[Pass], wanted: Outputs, canvas: &mut Canvas) {
        // A job that is stopped leaves buffers half filled, and then they go with it.
        let mut own = std::mem::replace(self, Self::new(self.simd));
        own.run_each(frame, passes, wanted, canvas);
        *self = own;
    }

    fn run_each(&mut self, frame: &Frame, passes: &[Pass], wanted: Outputs, canvas: &mut Canvas) {
        let trace = Vec::from_iter((0..frame.trace_words()).map(|_| AtomicI32::new(0)));
        let texels = buffers_of(&frame.texels);
        let misses = Vec::from_iter(texels.iter().map(|_| AtomicI32::new(0)));
        let mut vertex_nan = None;
        for (index, pass) in passes.iter().enumerate() {
            let start = Instant::now();
            let mut output = self.results.take(pass);
            {
                let (rows, layers) = self.results.read_by(frame, pass);
                let buffers = Buffers {
                    records: frame.records.as_flattened(),
                    draws: frame.draws.as_flattened(),
                    rows: &rows[..],
                    texels: &texels[..],
                    misses: &misses[..],
                    shadow_maps: ShadowMap::grid(frame, &layers),
                    trace: &trace[..],
                };
                let interpreter = &Interpreter::new(buffers.resources());
                let bindings = &Bindings::new(buffers, &frame.code, interpreter, pass.features);
                let context = Context { simd: self.simd, frame, bindings, interpreter, workspaces: &self.workspaces };
                run(context, pass, &mut self.bins, &mut output, wanted, canvas);
                canvas.findings.endless_loop = interpreter.endless_loop().cloned();
                note_nan(interpreter, pass, &mut vertex_nan, &mut canvas.findings.nan);
                let calls = probe(context, pass, &output, canvas);
                canvas.findings.calls.extend(calls.into_iter().map(|call| (index, call)));
            }
            self.results.put_back(pass, output);
            if !matches!(pass.kind, PassKind::Raster(Raster { target: RasterTarget::Picture(_), .. })) {
                canvas.record(pass.name, start.elapsed());
            }
            if canvas.findings.endless_loop.is_some() {
                break;
            }
        }
        canvas.misses =
            (0..).zip(misses).filter_map(|(handle, word)| (word.into_inner() != 0).then_some(handle)).collect();
        canvas.trace = trace.into_iter().map(AtomicI32::into_inner).collect();
    }
}

/// Keeps the origin of the frame's first NaN. One from a vertex shader counts only once a fragment has one too.
fn note_nan(
    interpreter: &Interpreter,
    pass: &Pass,
    of_vertices: &mut Option<ShaderError>,
    first: &mut Option<ShaderError>,
) {
    let earlier = of_vertices.take_if(|_| matches!(pass.kind, PassKind::Pipeline(_)));
    let Some(call) = interpreter.first_nan().filter(|_| first.is_none()) else { return };
    let origin = earlier.unwrap_or_else(|| call.origin_of_nan(&interpreter.resources));
    *if call.is_vertex_stage() { of_vertices } else { first } = Some(origin);
}

fn run(context: Context, pass: &Pass, bins: &mut [Bins; 2], output: &mut Output, wanted: Outputs, canvas: &mut Canvas) {
    match &pass.kind {
        PassKind::Jobs(jobs) => {
            output.jobs = jobs.par_iter().map(|job| run_job(job, context.simd, context.bindings)).collect()
        }
        PassKind::Filter(filter) => {
            let pixels = filter.size[0] as usize * filter.size[1] as usize;
            let pixels = &mut bytemuck::cast_slice_mut(&mut output.buffers[0])[..pixels];
            match filter.kind {
                FilterKind::Effect(effect) => effects::draw(context, effect, filter, pixels),
                _ => filters::filter(context, filter, pixels),
            }
        }
        PassKind::Present(record) => filters::fill_canvas(context, *record, canvas),
        PassKind::Raster(raster) => rasterize(context, raster, bins, output, wanted, canvas),
        PassKind::Aovs(pass) => aovs::draw(context, pass, bins, canvas),
        PassKind::Pipeline(pass) => pipeline::draw(context, pass, &mut output.buffers),
        PassKind::Trace(_) => {
            path_tracing::trace(context, bytemuck::cast_slice_mut(&mut output.buffers[0]));
            canvas.sums.extend(if wanted.sums { &output.buffers[0][..] } else { &[] });
        }
        PassKind::Call(index) => {
            canvas.findings.outcomes.push(context.frame.code.calls[*index].run(&context.interpreter.resources))
        }
    }
}

fn rasterize(
    context: Context,
    raster: &Raster,
    bins: &mut [Bins; 2],
    output: &mut Output,
    wanted: Outputs,
    canvas: &mut Canvas,
) {
    let Raster { regions, draws, target, .. } = raster;
    let pixels: &mut [[f32; 4]] = bytemuck::cast_slice_mut(&mut output.buffers[0]);
    match target {
        RasterTarget::ShadowMap(_) => output.shadow_map.draw(context, &mut bins[0], *draws, regions),
        RasterTarget::HiZ(_) => {
            regions.iter().for_each(|region| hi_z::draw(context, &mut bins[0], *draws, region, pixels))
        }
        RasterTarget::Offscreen(_) => {
            for region in regions {
                let images = Images { linear: pixels, ..Images::default() };
                picture::draw(context, bins, raster, region, images);
            }
        }
        RasterTarget::Picture(buffer) => {
            for region in regions {
                let mut images = Images::of(canvas, wanted);
                if buffer.is_some() {
                    images = Images { bytes: &mut [], linear: pixels, skipped: None, ..images };
                }
                let times = picture::draw(context, bins, raster, region, images);
                times.into_iter().for_each(|(stage, time)| canvas.record(stage, time));
            }
        }
    }
}

/// Notes what a pass has made of the probed pixel, and returns the calls of users' shaders that went into that.
fn probe(context: Context, pass: &Pass, output: &Output, canvas: &mut Canvas) -> Vec<Call> {
    let size = match &pass.kind {
        PassKind::Filter(filter) => filter.size,
        PassKind::Pipeline(pass) => pass.size,
        _ => context.frame.size,
    };
    let Some([x, y]) = context.frame.probe_in(size) else { return Vec::new() };
    if let Some(name) = pass.probe_name.clone() {
        canvas.taps.push((name, bytemuck::cast_slice(&output.buffers[0])[(y * size[0] + x) as usize]));
    }
    match &pass.kind {
        PassKind::Raster(Raster { target: RasterTarget::Picture(_), .. }) => {
            context.interpreter.listen(|| follow::<f32>(context.bindings))
        }
        PassKind::Pipeline(pass) => pipeline_probe::calls_at(context, pass, [x, y]),
        _ => Vec::new(),
    }
}
