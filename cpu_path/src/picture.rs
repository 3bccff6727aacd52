//! The pass that draws the picture.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use frame::{Canvas, Outputs, Raster, Region};
use lanes::number::Word;
use rayon::prelude::*;
use shared_math::bindings::Features;
use web_time::Instant;

use crate::Context;
use crate::binning::Bins;
use crate::shading::{Content, Shade};
use crate::tile::{Bands, Tile};
use crate::visibility::Attachments;
use crate::workspace::Workspace;

/// The timed stages of a tile. They interleave within each thread, so the wall time is split among them in proportion
/// to their summed times.
const STAGES: [&str; 3] = ["raster", "shade", "output"];

struct Tiles<'a, 'b> {
    context: Context<'a, 'b>,
    region: &'a Region,
    panes: usize,
    opaque: &'a Bins,
    blended: &'a Bins,
    attachments: Attachments,
    bytes: Bands<'a, Word>,
    linear: Bands<'a, [f32; 4]>,
    z_fighting: Bands<'a, bool>,
    ids: Bands<'a, Word>,
    nanoseconds: [AtomicU64; STAGES.len()],
}

/// Where the pixels go. What is not wanted is empty.
#[derive(Default)]
pub struct Images<'a> {
    pub bytes: &'a mut [Word],
    pub linear: &'a mut [[f32; 4]],
    pub z_fighting: &'a mut [bool],
    pub ids: &'a mut [Word],
    /// If given, only a sample of the tiles is drawn, and the others are listed here.
    pub skipped: Option<&'a mut Vec<[Range<usize>; 2]>>,
}

impl<'a> Images<'a> {
    pub fn of(Canvas { bytes, linear, z_fighting, ids, skipped, .. }: &'a mut Canvas, wanted: Outputs) -> Self {
        Self { bytes, linear, z_fighting, ids, skipped: wanted.only_some_tiles.then_some(skipped) }
    }
}

/// Draws one region of a pass. Returns how long each stage took.
pub fn draw(
    context: Context,
    [opaque, blended]: &mut [Bins; 2],
    raster: &Raster,
    region: &Region,
    images: Images,
) -> Vec<(&'static str, Duration)> {
    let start = Instant::now();
    opaque.fill(context, region, raster.draws);
    blended.fill(context, region, context.bindings.features.layers());
    let geometry = ("geometry", start.elapsed());

    let start = Instant::now();
    let width = context.frame.size[0] as usize;
    let tiles = Tiles {
        context,
        region,
        panes: raster.panes,
        opaque,
        blended,
        attachments: if images.z_fighting.is_empty() { Attachments::Ids } else { Attachments::IdsAndRunnersUp },
        bytes: Bands::new(images.bytes, width),
        linear: Bands::new(images.linear, width),
        z_fighting: Bands::new(images.z_fighting, width),
        ids: Bands::new(images.ids, width),
        nanoseconds: Default::default(),
    };
    let mut due =
        Vec::from_iter((0..Tile::grid(&region.pixels).iter().product()).map(|index| Tile::new(&region.pixels, index)));
    if let Some(skipped) = images.skipped {
        // Sampled apart, so that a small object is not lost among the empty tiles.
        let (empty, covered): (Vec<_>, Vec<_>) =
            due.iter().partition(|&&tile| tiles.opaque.is_empty_at(tile) && tiles.blended.is_empty_at(tile));
        due = [empty, covered].iter().flat_map(|tiles| sample(tiles, skipped)).collect();
    }
    due.par_iter().with_max_len(1).for_each(|&tile| tiles.draw(tile));
    let elapsed = start.elapsed();
    let shares = tiles.nanoseconds.map(|time| time.into_inner() as f64);
    let times = shares.map(|share| elapsed.mul_f64(share / shares.iter().sum::<f64>().max(1.0)));
    [geometry].into_iter().chain(STAGES.into_iter().zip(times)).collect()
}

/// Every seventh tile, but 16 or more if there are that many. Seven divides few pictures' columns, so it picks no stripe.
fn sample(tiles: &[Tile], skipped: &mut Vec<[Range<usize>; 2]>) -> Vec<Tile> {
    let period = (tiles.len() / 16).clamp(1, 7);
    skipped.extend(tiles.chunks(period).flat_map(|run| &run[1..]).map(|tile| tile.pixels()));
    tiles.iter().step_by(period).copied().collect()
}

impl Tiles<'_, '_> {
    fn draw(&self, tile: Tile) {
        let context = self.context;
        let features = self.context.bindings.features;
        let view_row = self.region.view;
        let workspace = &mut *context.workspaces.for_this_thread();
        let start = Instant::now();
        workspace.layers.gather(context.bindings.records.get::<f32, _>(view_row), self.blended, tile);
        let is_bare = workspace.layers.is_empty() && self.opaque.is_empty_at(tile);
        let content = match features {
            _ if !is_bare || features.floor || features.lighting.fog.is_some() => Content::Anything,
            Features { skybox: false, .. } => Content::Flat,
            Features { peels: false, g_buffer: None, .. } => Content::Sky,
            _ => Content::Anything,
        };
        if content != Content::Sky || !self.ids.is_empty() || !self.z_fighting.is_empty() {
            workspace.rasterize(context, self.region, std::slice::from_ref(self.opaque), tile, self.attachments);
        }
        if self.attachments == Attachments::IdsAndRunnersUp {
            workspace.z_fighting.find(context.bindings, &workspace.visibility, &workspace.layers, tile);
        }
        let rasterized = Instant::now();
        context.simd.run(Shade {
            context,
            tile,
            panes: self.panes,
            content,
            wants_bytes: !self.bytes.is_empty(),
            wants_floats: !self.linear.is_empty(),
            workspace,
        });
        let shaded = Instant::now();
        self.output(tile, content == Content::Flat, workspace);
        for (total, time) in self.nanoseconds.iter().zip([rasterized - start, shaded - rasterized, shaded.elapsed()]) {
            total.fetch_add(time.as_nanos() as u64, Ordering::Relaxed);
        }
    }

    fn output(&self, tile: Tile, is_flat: bool, workspace: &Workspace) {
        let source = |block: usize| if is_flat { 0 } else { block };
        self.bytes.write(tile, |block, row| workspace.bytes[source(block)].row(row));
        self.linear.write(tile, |block, row| workspace.floats[source(block)].as_chunks().0[row]);
        self.z_fighting.write(tile, |block, row| workspace.z_fighting.row(block, row));
        let samples = self.context.bindings.features.samples;
        self.ids.write(tile, |block, row| workspace.visibility.ids[block * samples].row(row));
    }
}
