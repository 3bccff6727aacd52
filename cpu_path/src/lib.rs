//! Draws a [`Frame`] on the CPU, to the same bits for any thread count and SIMD level.
//!
//! Triangles are set up in SIMD packets and binned into tiles. One thread then owns a tile from its clear to its
//! output, so that it stays in cache. Work runs on the current rayon pool.

mod binning;
mod filters;
mod heaps;
mod hi_z;
mod jobs;
mod layers;
mod picture;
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
use std::time::Instant;

use frame::{Canvas, Frame, Outputs, Pass, PassKind, Raster, RasterTarget};
use lanes::number::Host;
use rayon::prelude::*;
use shared_math::bindings::{Bindings, Buffers};
use shared_math::records::DrawFlags;
use shared_math::shading::probe::follow;

use binning::Bins;
use picture::Images;
use results::{Output, PassOutputs, buffers_of};
use shadow_map::ShadowMap;
use workspace::Workspaces;

pub use jobs::run_job;
pub use lanes::number::SimdLevel;

/// The stack that a thread needs. Unoptimised kernels keep every intermediate in one huge frame.
pub const STACK_BYTES: usize = 64 << 20;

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
    workspaces: &'a Workspaces,
}

impl CpuRenderer {
    /// A renderer that runs at this SIMD level.
    pub fn new(simd: SimdLevel) -> Self {
        Self { simd, bins: Default::default(), results: PassOutputs::default(), workspaces: Workspaces::default() }
    }

    /// Draws a frame.
    pub fn render(&mut self, frame: &Frame, wanted: Outputs, canvas: &mut Canvas) {
        canvas.prepare(frame.size, wanted);
        self.workspaces.fit_to_pool();
        self.results.make_room(frame);
        let trace = Vec::from_iter((0..frame.trace_words()).map(|_| AtomicI32::new(0)));
        let texels = buffers_of(&frame.texels);
        for pass in &frame.passes {
            let start = Instant::now();
            let mut output = self.results.take(pass);
            let (rows, layers) = self.results.read_by(frame, pass);
            let buffers = Buffers {
                records: frame.records.as_flattened(),
                draws: frame.draws.as_flattened(),
                rows: &rows[..],
                texels: &texels[..],
                shadow_maps: ShadowMap::grid(frame, &layers),
                trace: &trace[..],
            };
            let bindings = &Bindings::new(buffers, &frame.programs, pass.features);
            let context = Context { simd: self.simd, frame, bindings, workspaces: &self.workspaces };
            run(context, pass, &mut self.bins, &mut output, wanted, canvas);
            self.results.put_back(pass, output);
            if !matches!(pass.kind, PassKind::Raster(Raster { target: RasterTarget::Picture(_), .. })) {
                canvas.record(pass.name, start.elapsed());
            }
        }
        if let Some(handle) = frame.statuses.filter(|_| wanted.statuses) {
            canvas.statuses.extend(&self.results.buffer(handle)[..frame.draw_count]);
        }
        canvas.trace = trace.into_iter().map(AtomicI32::into_inner).collect();
    }
}

fn run(context: Context, pass: &Pass, bins: &mut [Bins; 2], output: &mut Output, wanted: Outputs, canvas: &mut Canvas) {
    let pixels: &mut [[f32; 4]] = bytemuck::cast_slice_mut(&mut output.buffer);
    match &pass.kind {
        PassKind::Jobs(jobs) => {
            output.jobs = jobs.par_iter().map(|job| run_job(job, context.simd, context.bindings)).collect()
        }
        PassKind::Filter(filter) => filters::filter(context, filter, pixels),
        PassKind::Present(record) => filters::fill_canvas(context, *record, canvas),
        PassKind::Raster(Raster { regions, draws, target }) => match target {
            RasterTarget::ShadowMap(_) => output.shadow_map.draw(context, &mut bins[0], *draws, regions),
            RasterTarget::HiZ(_) => {
                regions.iter().for_each(|region| hi_z::draw(context, &mut bins[0], *draws, region, pixels))
            }
            RasterTarget::Offscreen(_) => {
                for region in regions {
                    let images = Images { linear: pixels, ..Images::default() };
                    picture::draw(context, bins, [*draws, DrawFlags::empty()], region, images);
                }
            }
            RasterTarget::Picture(buffer) => {
                for region in regions {
                    let mut images = Images::of(canvas, wanted);
                    if buffer.is_some() {
                        images = Images { bytes: &mut [], linear: pixels, skipped: None, ..images };
                    }
                    let times = picture::draw(context, bins, [*draws, DrawFlags::BLENDED], region, images);
                    times.into_iter().for_each(|(stage, time)| canvas.record(stage, time));
                }
                if pass.features.probe {
                    follow::<f32>(context.bindings);
                }
            }
        },
    }
    let size = if let PassKind::Filter(filter) = &pass.kind { filter.size } else { context.frame.size };
    if let Some((name, [x, y])) = pass.probe_name.clone().zip(context.frame.probe_in(size)) {
        canvas.taps.push((name, pixels[(y * size[0] + x) as usize]));
    }
}
