//! Each thread's memory for the tile that it is drawing.

use frame::Region;
use parking_lot::{Mutex, MutexGuard};

use crate::Context;
use crate::binning::Bins;
use crate::heaps::Heaps;
use crate::layers::Layers;
use crate::queue::FragmentQueue;
use crate::raster::Rasterize;
use crate::small_triangles::SmallTriangles;
use crate::tile::{BLOCK_PIXELS, Block, Tile};
use crate::visibility::{Attachments, Visibility};
use crate::z_fighting::ZFighting;

/// One thread's memory for the tile that it is drawing. It is aligned so that it shares no cache line with another's.
#[derive(Default)]
#[repr(align(128))]
pub struct Workspace {
    pub visibility: Visibility,
    pub small_triangles: SmallTriangles,
    pub layers: Layers,
    pub heaps: Heaps,
    pub queue: FragmentQueue,
    pub z_fighting: ZFighting,
    /// Each block's red, green, blue and alpha.
    pub color: Vec<[Block; 4]>,
    /// The same as they are stored: as bytes, and as the floats of each pixel in turn.
    pub bytes: Vec<Block>,
    pub floats: Vec<[[f32; 4]; BLOCK_PIXELS]>,
    /// Each block's depth, id and normal.
    pub aovs: Vec<[Block; 5]>,
}

impl Workspace {
    /// Finds what each sample of a tile sees.
    pub fn rasterize(
        &mut self,
        context: Context,
        region: &Region,
        bins: &[Bins],
        tile: Tile,
        attachments: Attachments,
    ) {
        let samples = if attachments == Attachments::DepthOnly { 1 } else { context.bindings.features.samples };
        let Self { small_triangles, visibility, .. } = self;
        context.simd.run(Rasterize {
            context,
            view_row: region.view,
            tile,
            bins,
            samples,
            attachments,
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
        self.0[rayon::current_thread_index().unwrap_or(0) % self.0.len()].lock()
    }
}
