//! The GPU's passes: each finds its work from its index and parameters, and calls the shared kernels.

pub mod aovs;
pub mod bin_raster;
pub mod binning;
pub mod driver;
pub mod filters;
pub mod heaps;
pub mod hi_z;
pub mod path_tracing;
pub mod pipeline;
pub mod pixels;
pub mod raster;
pub mod setup;

use frame::{FilterKind, JobKind, Pass, PassKind, RasterTarget};
use lanes::prelude::*;
use lanes::wgsl::{self, Arithmetic, Binding, Device, Sym};
use shared_math::bindings::{Buffers, Features, UserCode};
use shared_math::effects::ScreenEffect;

use crate::binding::{BindingKind, BindingSlot};

/// These kernels are only ever recorded as WGSL.
type F = Sym;
type Bindings<'a> = shared_math::bindings::Bindings<'a, Device>;

/// A word of the status buffer, through which the GPU says how much room it needed.
#[derive(Clone, Copy)]
pub enum StatusWord {
    OpaqueTriangles,
    BlendedTriangles,
    BinEntries,
    /// The most triangles that any pass had left after culling.
    Unculled,
    /// Not zero if the driver ended a loop early.
    CutShort,
    /// Copies of the [`Faults`](crate::faults::Faults).
    ShaderStopped,
    ShaderNan,
}

/// The size of the status buffer, in whole rows.
pub const STATUS_WORDS: usize = 8;

impl<F: Real> From<StatusWord> for Int<F> {
    fn from(word: StatusWord) -> Self {
        Self::from(word as i32)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kernel {
    Job(JobKind),
    CullDraws,
    CountTriangles,
    Scan,
    EmitTriangles,
    RasterDepth,
    RasterIds,
    CountBins,
    FillBins,
    RasterBins {
        with_ids: bool,
    },
    HiZ,
    BuildHeaps,
    Pixels,
    Aovs,
    Filter(FilterKind),
    RayQueries,
    Present,
    Trace,
    /// The frame's pipeline with this index.
    Pipeline(usize),
    /// Likewise its call.
    Call(usize),
}

/// The filter that [`Kernel::RayQueries`] can take the place of.
pub const TRACED: FilterKind = FilterKind::Effect(ScreenEffect::RayReflections);

/// Which of the common bindings a kernel has. It gets no more than it needs, since WebGPU promises only eight storage
/// buffers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Inputs {
    /// The parameters and the records.
    Records,
    /// Those of `Records`, the draws and the pool of rows.
    Geometry,
    /// Those of `Geometry`, the pool of texels, and any texture arrays.
    Materials,
}

impl Inputs {
    /// Takes the bindings that it needs from `common`: the parameters, records, draws, rows and texels, in that order.
    pub fn of<T>(self, common: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
        common.into_iter().take(match self {
            Self::Records => 2,
            Self::Geometry => 4,
            Self::Materials => 5,
        })
    }
}

impl Kernel {
    /// The kernels that cull, set up, bin and rasterize.
    const GEOMETRY: [Self; 10] = [
        Self::CullDraws,
        Self::CountTriangles,
        Self::Scan,
        Self::EmitTriangles,
        Self::RasterDepth,
        Self::RasterIds,
        Self::CountBins,
        Self::FillBins,
        Self::RasterBins { with_ids: false },
        Self::RasterBins { with_ids: true },
    ];

    /// All that a pass may run, on any adapter.
    pub fn of_pass(pass: &Pass) -> Vec<Self> {
        match &pass.kind {
            PassKind::Jobs(jobs) => {
                jobs.chunk_by(|a, b| a.kind == b.kind).map(|same| Self::Job(same[0].kind)).collect()
            }
            PassKind::Filter(filter) if filter.kind == TRACED => vec![Self::Filter(filter.kind), Self::RayQueries],
            PassKind::Filter(filter) => vec![Self::Filter(filter.kind)],
            PassKind::Present(_) => vec![Self::Present],
            PassKind::Pipeline(pass) => vec![Self::Pipeline(pass.pipeline)],
            PassKind::Trace(_) => vec![Self::Trace],
            PassKind::Aovs(_) => [&Self::GEOMETRY[..], &[Self::Aovs]].concat(),
            PassKind::Call(index) => vec![Self::Call(*index)],
            PassKind::Raster(raster) => {
                let own: &[Self] = match raster.target {
                    RasterTarget::ShadowMap(_) => &[],
                    RasterTarget::HiZ(_) => &[Self::HiZ],
                    RasterTarget::Offscreen(_) | RasterTarget::Picture(_) => &[Self::BuildHeaps, Self::Pixels],
                };
                [&Self::GEOMETRY, own].concat()
            }
        }
    }

    pub fn inputs(self) -> Inputs {
        match self {
            Self::Scan | Self::CountBins | Self::FillBins | Self::HiZ | Self::BuildHeaps => Inputs::Records,
            Self::CullDraws | Self::CountTriangles | Self::EmitTriangles => Inputs::Geometry,
            _ => Inputs::Materials,
        }
    }

    pub fn slots(self) -> &'static [BindingSlot] {
        match self {
            Self::Job(_) | Self::Present | Self::Pipeline(_) | Self::Call(_) => &[("output", BindingKind::Target)],
            Self::Filter(_) => &[("shadow_maps", BindingKind::Depths), ("output", BindingKind::Target)],
            Self::CullDraws | Self::Scan => &[("counts", BindingKind::Target)],
            Self::CountTriangles => &[("offsets", BindingKind::Words), ("counts", BindingKind::Target)],
            Self::EmitTriangles => &[
                ("offsets", BindingKind::Words),
                ("counts", BindingKind::Words),
                ("triangles", BindingKind::Target),
                ("indirect", BindingKind::Target),
                ("status", BindingKind::Target),
            ],
            Self::RasterDepth | Self::RasterIds => &[("triangles", BindingKind::Storage)],
            Self::CountBins | Self::FillBins => &[
                ("triangles", BindingKind::Storage),
                ("indirect", BindingKind::Words),
                ("counts", BindingKind::Atomics),
                ("large", BindingKind::Target),
                ("list", BindingKind::Target),
                ("status", BindingKind::Target),
            ],
            Self::Trace => &[("paths", BindingKind::Target), ("output", BindingKind::Target)],
            Self::RayQueries => &[("world", BindingKind::Tlas), ("output", BindingKind::Target)],
            Self::Aovs => &[("ids", BindingKind::Ids), ("output", BindingKind::Target)],
            Self::HiZ => &[("depths", BindingKind::Depths), ("output", BindingKind::Target)],
            Self::RasterBins { with_ids } => {
                const ALL: [BindingSlot; 5] = [
                    ("triangles", BindingKind::Storage),
                    ("counts", BindingKind::Words),
                    ("list", BindingKind::Words),
                    ("depths", BindingKind::DepthTarget),
                    ("ids", BindingKind::IdTarget),
                ];
                &ALL[..if with_ids { 5 } else { 4 }]
            }
            Self::BuildHeaps => &[
                ("depths", BindingKind::Depths),
                ("triangles", BindingKind::Storage),
                ("list", BindingKind::Words),
                ("deep_bins", BindingKind::Words),
                ("heaps", BindingKind::Target),
            ],
            Self::Pixels => &[
                ("shadow_maps", BindingKind::Depths),
                ("depths", BindingKind::Depths),
                ("ids", BindingKind::Ids),
                ("triangles", BindingKind::Storage),
                ("counts", BindingKind::Words),
                ("list", BindingKind::Target),
                ("output", BindingKind::Target),
            ],
        }
    }

    pub fn entry_points(self) -> &'static str {
        match self {
            Self::RasterDepth => concat!(include_str!("../entries/vertex.wgsl"), include_str!("../entries/depth.wgsl")),
            Self::RasterIds => concat!(include_str!("../entries/vertex.wgsl"), include_str!("../entries/ids.wgsl")),
            Self::RayQueries => concat!(include_str!("../entries/rays.wgsl"), include_str!("../entries/pixels.wgsl")),
            Self::Scan => include_str!("../entries/scan.wgsl"),
            Self::CountBins | Self::FillBins => include_str!("../entries/shares.wgsl"),
            Self::Pixels
            | Self::Aovs
            | Self::BuildHeaps
            | Self::HiZ
            | Self::Filter(_)
            | Self::Present
            | Self::Trace
            | Self::Pipeline(_)
            | Self::RasterBins { .. } => {
                include_str!("../entries/pixels.wgsl")
            }
            _ => include_str!("../entries/items.wgsl"),
        }
    }

    /// The WGSL of the functions that its entry points call.
    pub fn record(self, arithmetic: Arithmetic, features: Features, code: &UserCode) -> String {
        let [records, draws, rows, texels, shadow_maps, trace] =
            ["records", "draws", "rows", "texels", "shadow_maps", "output"].map(Binding::named);
        let buffers =
            Buffers { records, draws, rows, texels, misses: Binding::named("never_written"), shadow_maps, trace };
        let bindings = &Bindings::new(buffers, code, &driver::Recorder, features);
        let any = Int::from(0);
        wgsl::record(arithmetic, || match self {
            Self::RasterDepth | Self::RasterIds => {
                raster::corner_position(any);
                raster::cover_sample(bindings, any, any);
            }
            Self::Aovs => aovs::run_pixel(bindings, any, any),
            Self::HiZ => hi_z::run_pixel(bindings, any, any),
            Self::BuildHeaps => heaps::run_pixel(bindings, any, any),
            Self::Pixels => pixels::run_pixel(bindings, any, any),
            Self::Filter(_) | Self::RayQueries | Self::Present => filters::run_pixel(bindings, &self, any, any),
            Self::Trace => path_tracing::run_pixel(bindings, any, any),
            Self::Pipeline(index) => pipeline::run_pixel(bindings, &code.pipelines[index], any, any),
            Self::RasterBins { with_ids } => bin_raster::run_pixel(bindings, &with_ids, any, any),
            Self::CountBins | Self::FillBins => binning::run_share(bindings, &(self == Self::FillBins), any, any),
            Self::Scan => {}
            _ => run_item(&self, bindings, any),
        })
    }
}

#[kernel(named)]
fn run_item(kernel: &Kernel, bindings: &Bindings, index: Int<F>) {
    match kernel {
        Kernel::CullDraws => setup::cull(bindings, index),
        Kernel::CountTriangles => setup::count(bindings, index),
        Kernel::EmitTriangles => setup::emit(bindings, index),
        Kernel::Job(kind) => kind.run::<F>(bindings, params(), Binding::named("output"), index),
        Kernel::Call(call) => driver::run_call(&bindings.code.calls[*call], index),
        _ => unreachable!("{kernel:?} has an entry point of its own"),
    }
}

/// The parameters of this dispatch.
fn params<V: Value<F>>() -> V {
    read::<F, V>(Binding::named("params"), Int::from(0))
}

/// Runs `body` where the condition holds.
fn only_if(condition: Mask<F>, body: impl FnOnce()) {
    when(condition, (), body);
}

fn store(target: &'static str, index: impl Into<Int<F>>, value: impl Value<F>) {
    write(Binding::named(target), Mask::from(true), index.into(), value);
}

/// Raises a word of the status buffer to at least `needed`. Only one invocation of a dispatch may call it.
fn report_need(word: impl Into<Int<F>> + Copy, needed: Int<F>) {
    use lanes::number::Backend;
    store("status", word, F::load(Binding::named("status"), word.into()).at_least(needed));
}
