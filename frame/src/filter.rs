//! Compute kernels that run over each pixel of a render target.

use lanes::prelude::*;
use shared_math::bindings::Bindings;
use shared_math::effects::ScreenEffect;
use shared_math::effects::blur::blur;
use shared_math::floor::{blur_floor, trace_floor};
use shared_math::fog::froxel::{light_froxel, sum_froxels};
use shared_math::lighting::backdrop::copy_pixel;
use shared_math::path_tracing::furnace::furnace_pixel;
use shared_math::path_tracing::mean_pixel;
use shared_math::post::present::{display_pixel, light_pixel};
use shared_math::post::scene_textures::{environment_texel, normal_and_distance, projected_depth};
use shared_math::post::{bloom, run_effect};
use shared_math::records::RecordRow;

/// Which kernel a filter runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FilterKind {
    /// [`bloom::downsample`].
    BloomDownsample,
    /// [`bloom::blur`].
    BloomBlur,
    /// [`bloom::upsample`].
    BloomUpsample,
    /// A user's effect in Rust: its index among the frame's, and that of its pass.
    Program([usize; 2]),
    /// [`ScreenEffect::run`].
    Effect(ScreenEffect),
    /// [`blur`].
    Blur,
    /// [`light_froxel`].
    LightFroxels,
    /// [`sum_froxels`].
    SumFroxels,
    /// [`trace_floor`].
    TraceFloor,
    /// [`blur_floor`].
    BlurFloor,
    /// [`display_pixel`].
    Display,
    /// [`light_pixel`].
    Light,
    /// [`projected_depth`].
    Depth,
    /// [`normal_and_distance`].
    Normal,
    /// [`environment_texel`].
    Environment,
    /// [`copy_pixel`].
    Copy,
    /// [`mean_pixel`].
    Mean,
    /// [`furnace_pixel`].
    Furnace,
}

impl FilterKind {
    /// A pixel of the filter whose record is at `row`.
    #[kernel]
    pub fn run<F: Real>(self, bindings: &Bindings<'_, F::Memory>, row: Int<Uniform<F>>, pixel: [Int<F>; 2]) -> Vec4<F> {
        match self {
            Self::BloomDownsample => out_of_line(|| bloom::downsample(&bindings.records, row, pixel)),
            Self::BloomBlur => bloom::blur(&bindings.records, row, pixel),
            Self::BloomUpsample => bloom::upsample(&bindings.records, row, pixel),
            Self::Program(program) => run_effect(bindings, program, row, pixel),
            Self::Effect(effect) => effect.run(&bindings.lighting, &bindings.materials, row, pixel),
            Self::Blur => out_of_line(|| blur(&bindings.records, row, pixel)),
            Self::LightFroxels => out_of_line(|| light_froxel(&bindings.shadowing(), pixel)),
            Self::SumFroxels => sum_froxels(&bindings.records, row, pixel),
            Self::TraceFloor => out_of_line(|| trace_floor(&bindings.shadowing(), row, pixel)),
            Self::BlurFloor => out_of_line(|| blur_floor(&bindings.records, row, pixel)),
            Self::Display => out_of_line(|| display_pixel(bindings, row, pixel)),
            Self::Light => out_of_line(|| light_pixel(&bindings.records, row, pixel)),
            Self::Depth => projected_depth(&bindings.records, row, pixel),
            Self::Normal => normal_and_distance(&bindings.records, pixel),
            Self::Copy => copy_pixel(&bindings.records, row, pixel),
            Self::Mean => mean_pixel(bindings, row, pixel),
            Self::Furnace => out_of_line(|| furnace_pixel(bindings, row, pixel)),
            Self::Environment => out_of_line(|| environment_texel(&bindings.lighting.ibl, row, pixel)),
        }
    }
}

/// Fills one render target, which it does not read.
#[derive(Clone, Debug)]
pub struct Filter {
    /// Its kernel.
    pub kind: FilterKind,
    /// The row of the record that the kernel takes.
    pub record: RecordRow,
    /// The width and height of its render target.
    pub size: [u32; 2],
    /// That target's buffer.
    pub output: BufferHandle,
}
