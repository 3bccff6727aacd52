//! Compiling a frame's pipelines side by side, before it is recorded. A driver takes seconds for each large one.

use std::collections::HashSet;
use std::sync::Arc;

use assets::{job, threads};
use frame::{Frame, Pass, PassKind, Raster, RasterTarget};
use rayon::prelude::*;

use crate::device::Gpu;
use crate::kernels::{Kernel, TRACED};
use crate::pool::binding_kind;
use crate::pool_layout::pool_bytes;
use crate::program::{PipelineKey, Programs};

/// The pipelines that a frame is expected to need, and that its device lacks. A wrong guess costs only time.
pub struct Compilation {
    gpu: Gpu,
    programs: Arc<Programs>,
    keys: HashSet<PipelineKey>,
}

impl Compilation {
    /// `None` if there are none. A borrowed device has none, since only one thread's errors can be kept from its owner.
    pub(crate) fn of(gpu: &Gpu, programs: &Arc<Programs>, frame: &Frame, passes: &[Pass]) -> Option<Self> {
        let pools = [(4, &frame.rows), (1, &frame.texels)]
            .map(|(words, pool)| binding_kind(words, pool_bytes(words, pool) as u64 <= gpu.largest_binding()));
        let keys = passes.iter().filter(|_| !gpu.is_borrowed()).flat_map(|pass| {
            let kernels = Kernel::of_pass(pass).into_iter().filter(|&kernel| is_expected(gpu, frame, pass, kernel));
            kernels.map(|kernel| PipelineKey::new(gpu, frame, kernel, pass.features, pools))
        });
        let keys = HashSet::from_iter(keys.filter(|key| !programs.has(key)));
        (!keys.is_empty()).then(|| Self { gpu: gpu.clone(), programs: programs.clone(), keys })
    }

    /// The next frame on the device reports any failure.
    pub fn run(self, frame: &Frame) {
        let Self { gpu, programs, keys } = self;
        let compile = |key| _ = (!job::must_stop()).then(|| programs.get(&gpu, key, &frame.code));
        threads::on_pool(|| Vec::from_iter(keys).into_par_iter().with_max_len(1).for_each(compile));
    }
}

/// Whether a kernel that a pass may run will be run on this device.
fn is_expected(gpu: &Gpu, frame: &Frame, pass: &Pass, kernel: Kernel) -> bool {
    let is_shadow_map = matches!(pass.kind, PassKind::Raster(Raster { target: RasterTarget::ShadowMap(_), .. }));
    let has_triangles = frame.triangles.solid > 0;
    let has_ray_queries = gpu.has_ray_queries() && frame.traced.is_some();
    match kernel {
        Kernel::CullDraws | Kernel::CountTriangles | Kernel::EmitTriangles | Kernel::Scan => has_triangles,
        Kernel::CountBins | Kernel::FillBins => has_triangles && gpu.rasterizes_by_compute,
        Kernel::RasterBins { with_ids } => has_triangles && gpu.rasterizes_by_compute && with_ids != is_shadow_map,
        Kernel::RasterDepth => has_triangles && !gpu.rasterizes_by_compute && is_shadow_map,
        Kernel::RasterIds => has_triangles && !gpu.rasterizes_by_compute && !is_shadow_map,
        Kernel::BuildHeaps => false,
        Kernel::RayQueries => has_ray_queries,
        Kernel::Filter(TRACED) => !has_ray_queries,
        _ => true,
    }
}
