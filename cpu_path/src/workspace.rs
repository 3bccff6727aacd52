//! Each thread's memory for the tile that it is drawing.

use std::sync::{Mutex, MutexGuard};

use frame::Region;

use crate::Context;
use crate::binning::Bins;
use crate::heaps::Heaps;
use crate::layers::Layers;
use crate::queue::Queue;
use crate::raster::Rasterize;
use crate::small_triangles::SmallTriangles;
use crate::tile::{Block, Place, lock};
use crate::visibility::{Keep, Visibility};
use crate::z_fighting::ZFighting;

/// One thread's memory for the tile that it is drawing.
#[derive(Default)]
pub struct Workspace {
    pub visibility: Visibility,
    pub small_triangles: SmallTriangles,
    pub layers: Layers,
    pub heaps: Heaps,
    pub queue: Queue,
    pub z_fighting: ZFighting,
    /// Each block's red, green, blue and alpha.
    pub color: Vec<[Block; 4]>,
    pub bytes: Vec<Block>,
}

impl Workspace {
    /// Finds what each sample of a tile sees.
    pub fn rasterize(&mut self, context: Context, region: &Region, bins: &Bins, place: Place, keep: Keep) {
        let samples = if keep == Keep::DepthOnly { 1 } else { context.bindings.features.samples };
        let Self { small_triangles, visibility, .. } = self;
        context.simd.run(Rasterize {
            context,
            view_row: region.view,
            place,
            bins,
            samples,
            keep,
            small_triangles,
            visibility,
        });
    }
}

#[derive(Default)]
pub struct Workspaces(Vec<Mutex<Workspace>>);

impl Workspaces {
    pub fn fit_to_pool(&mut self) {
        self.0.resize_with(rayon::current_num_threads(), Mutex::default);
    }

    pub fn for_this_thread(&self) -> MutexGuard<'_, Workspace> {
        lock(&self.0[rayon::current_thread_index().unwrap_or(0) % self.0.len()])
    }
}
