//! Draws a [`Frame`] on the CPU, to the same bits for any thread count and SIMD level.
//!
//! Triangles are set up in SIMD packets and binned into tiles. One thread then owns a tile from its clear to its
//! output, so that it stays in cache. Work runs on the current rayon pool.

mod binning;
mod heaps;
mod layers;
mod occluders;
mod picture;
mod planes;
mod raster;
mod shading;
mod shadow_map;
mod small_triangles;
mod tile;
mod visibility;
mod z_fighting;

use std::sync::atomic::AtomicI32;
use std::time::Instant;

use frame::Frame;
use frame::{Canvas, Filter, LIT, Outputs, Pass, PoolEntry};
use lanes::number::{Host, Word};
use rayon::prelude::*;
use shared_math::bindings::{Bindings, Buffers};
use shared_math::records::DrawFlags;
use shared_math::shading::probe::follow;

use binning::Bins;
use picture::Images;
use shadow_map::ShadowMap;
use tile::Workspaces;

pub use lanes::number::SimdLevel;

/// The stack that a thread needs. Unoptimised kernels keep every intermediate in one huge frame.
pub const STACK_BYTES: usize = 64 << 20;

/// The software rasterizer. It keeps its working memory from one frame to the next.
pub struct CpuRenderer {
    simd: SimdLevel,
    /// For the opaque triangles, and for the blended ones.
    bins: [Bins; 2],
    shadow_maps: Vec<ShadowMap>,
    /// The entries of the pool of rows that passes write.
    computed: Vec<Vec<Word>>,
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
        Self {
            simd,
            bins: Default::default(),
            shadow_maps: Vec::new(),
            computed: Vec::new(),
            workspaces: Workspaces::default(),
        }
    }

    /// Draws a frame.
    pub fn render(&mut self, frame: &Frame, wanted: Outputs, canvas: &mut Canvas) {
        canvas.prepare(frame.size, wanted);
        self.workspaces.fit_to_pool();
        self.make_room(frame);
        let texels = entries_of(&frame.texels, &[]);
        let trace = Vec::from_iter((0..frame.trace_words()).map(|_| AtomicI32::new(0)));
        for pass in &frame.passes {
            // What a pass writes is taken out of the pool, which it reads meanwhile.
            let mut written = pass.plane().map(|handle| std::mem::take(&mut self.computed[handle])).unwrap_or_default();
            let mut drawn_map = match pass {
                Pass::ShadowMap { layer, .. } => std::mem::take(&mut self.shadow_maps[*layer]),
                _ => ShadowMap::default(),
            };
            let (start, rows) = (Instant::now(), entries_of(&frame.rows, &self.computed));
            let layers = Vec::from_iter(self.shadow_maps.iter().map(ShadowMap::depths));
            let bindings = Bindings::new(
                Buffers {
                    records: frame.records.as_flattened(),
                    draws: frame.draws.as_flattened(),
                    rows: &rows[..],
                    texels: &texels[..],
                    shadow_maps: ShadowMap::grid(frame, &layers),
                    trace: &trace[..],
                },
                &frame.programs,
                frame.features_of(pass),
            );
            let context = Context { simd: self.simd, frame, bindings: &bindings, workspaces: &self.workspaces };
            let plane: &mut [[f32; 4]] = bytemuck::cast_slice_mut(&mut written);
            match pass {
                Pass::Compute(jobs) => {
                    let results: Vec<_> = jobs.par_iter().map(|job| job.run(self.simd, &bindings)).collect();
                    for (job, words) in jobs.iter().zip(results) {
                        self.computed[job.output][4 * job.rows.start..4 * job.rows.end].copy_from_slice(&words);
                    }
                    jobs.iter().take(1).for_each(|job| canvas.record(job.kind.stage(), start.elapsed()));
                }
                Pass::ShadowMap { layer, casters, regions } => {
                    drawn_map.draw(context, &mut self.bins[0], *casters, regions);
                    self.shadow_maps[*layer] = drawn_map;
                    canvas.record("shadows", start.elapsed());
                }
                Pass::Occluders { regions, .. } => {
                    regions.iter().for_each(|region| occluders::draw(context, &mut self.bins[0], region, plane));
                    canvas.record("culling", start.elapsed());
                }
                Pass::Backdrop { regions, needs, .. } => {
                    for region in regions {
                        let images = Images { linear: plane, ..Images::default() };
                        picture::draw(context, &mut self.bins, [*needs, DrawFlags::empty()], region, images);
                    }
                    canvas.record("backdrop", start.elapsed());
                }
                Pass::Picture { regions, output } => {
                    for region in regions {
                        let mut images = Images::of(canvas);
                        if output.is_some() {
                            (images.bytes, images.linear) = (&mut [], &mut *plane);
                        }
                        let times = picture::draw(
                            context,
                            &mut self.bins,
                            [DrawFlags::OPAQUE, DrawFlags::BLENDED],
                            region,
                            images,
                        );
                        times.into_iter().for_each(|(stage, time)| canvas.record(stage, time));
                    }
                    if frame.features.probe {
                        follow::<f32>(&bindings);
                    }
                    canvas.taps.extend(output.and_then(|_| tap(frame, LIT, frame.size, plane)));
                }
                Pass::Filter(filter @ Filter { name, size, .. }) => {
                    planes::filter(context, filter, plane);
                    canvas.taps.extend(name.as_ref().and_then(|name| tap(frame, name, *size, plane)));
                    canvas.record(filter.kind.stage(), start.elapsed());
                }
                Pass::Present { record } => {
                    planes::fill_canvas(context, *record, canvas);
                    canvas.record("composite", start.elapsed());
                }
            }
            if let Some(handle) = pass.plane() {
                self.computed[handle] = written;
            }
        }
        if let Some(handle) = frame.statuses.filter(|_| wanted.statuses) {
            canvas.statuses.extend(&self.computed[handle][..frame.draw_count]);
        }
        canvas.trace = trace.into_iter().map(AtomicI32::into_inner).collect();
    }

    /// What the entries held is not cleared, since passes write every row.
    fn make_room(&mut self, frame: &Frame) {
        self.shadow_maps.resize_with(self.shadow_maps.len().max(frame.shadow_layers()), ShadowMap::default);
        self.computed.resize_with(frame.rows.len(), Vec::new);
        let length = |source: &PoolEntry| if let PoolEntry::Computed(rows) = source { 4 * rows } else { 0 };
        let entries = self.computed.iter_mut().zip(frame.rows.iter().map(length));
        let mut stale = Vec::from_iter(entries.filter(|(words, length)| words.len() != *length));
        // The old ones go first, so that two frames never need room together.
        stale.iter_mut().for_each(|(words, _)| **words = Vec::new());
        stale.into_iter().for_each(|(words, length)| *words = vec![0; length]);
    }
}

fn entries_of<'a>(pool: &'a [PoolEntry], computed: &'a [Vec<Word>]) -> Vec<&'a [Word]> {
    let entry = |(handle, source): (usize, &'a PoolEntry)| match source {
        PoolEntry::Stored(blob) => &blob[..],
        PoolEntry::Computed(_) => computed.get(handle).map_or(&[][..], Vec::as_slice),
    };
    pool.iter().enumerate().map(entry).collect()
}

fn tap(frame: &Frame, name: &str, size: [u32; 2], plane: &[[f32; 4]]) -> Option<(String, [f32; 4])> {
    frame.probe_in(size).map(|[x, y]| (name.into(), plane[(y * size[0] + x) as usize]))
}
