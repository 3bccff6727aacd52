//! Passes that compute each pixel of a plane by itself.

use lanes::prelude::*;
use shared_math::bindings::Bindings;
use shared_math::effects::blur::blur;
use shared_math::effects::ray_reflections::ray_reflections;
use shared_math::effects::ssao::ssao;
use shared_math::effects::ssgi::ssgi;
use shared_math::effects::ssr::ssr;
use shared_math::fog::{light_froxel, sum_froxels};
use shared_math::g_buffer::Reach;
use shared_math::geometry::bvh::closest_hit;
use shared_math::post::{bloom, run_effect};

/// Which kernel a filter runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FilterKind {
    /// [`bloom::halve`].
    Halve,
    /// [`bloom::spread`].
    Spread,
    /// [`bloom::merge`].
    Merge,
    /// The frame's program with this index.
    Effect(usize),
    /// [`ssao`].
    Occlusion,
    /// [`ssgi`].
    Bounce,
    /// [`ssr`].
    Reflection,
    /// [`ray_reflections`], through the shared trees.
    Rays,
    /// [`blur`].
    Blur,
    /// [`light_froxel`].
    LightFroxels,
    /// [`sum_froxels`].
    SumFroxels,
}

impl FilterKind {
    /// The stage that its time counts towards.
    pub fn stage(self) -> &'static str {
        match self {
            Self::Halve | Self::Spread | Self::Merge => "bloom",
            Self::Effect(_) => "effects",
            Self::Occlusion => "ssao",
            Self::Bounce => "ssgi",
            Self::Reflection => "ssr",
            Self::Rays => "rays",
            Self::Blur => "blur",
            Self::LightFroxels | Self::SumFroxels => "fog",
        }
    }

    /// A pixel of the filter whose record is at `row`.
    #[kernel]
    pub fn run<F: Real>(self, bindings: &Bindings<'_, F::Memory>, row: Int<Uniform<F>>, pixel: [Int<F>; 2]) -> Vec4<F> {
        match self {
            Self::Halve => out_of_line(|| bloom::halve(&bindings.records, row, pixel)),
            Self::Spread => bloom::spread(&bindings.records, row, pixel),
            Self::Merge => bloom::merge(&bindings.records, row, pixel),
            Self::Effect(program) => run_effect(bindings, program, row, pixel),
            Self::Occlusion => out_of_line(|| ssao(&bindings.records, row, pixel)),
            Self::Bounce => out_of_line(|| ssgi(&bindings.records, row, pixel)),
            Self::Reflection => out_of_line(|| ssr(&bindings.records, row, pixel)),
            Self::Rays => out_of_line(|| {
                let tree = bindings.records.get::<F, Reach<Uniform<F>>>(row).rays;
                ray_reflections(bindings, row, pixel, |lanes, ray, both_sides| {
                    closest_hit(&bindings.geometry, tree, lanes, ray, both_sides)
                })
            }),
            Self::Blur => out_of_line(|| blur(&bindings.records, row, pixel)),
            Self::LightFroxels => out_of_line(|| light_froxel(&bindings.lighting.lights, pixel)),
            Self::SumFroxels => sum_froxels(&bindings.records, row, pixel),
        }
    }
}

/// Fills one entry of the pool of rows, which it does not read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Filter {
    /// Its kernel.
    pub kind: FilterKind,
    /// The row of the record that the kernel takes.
    pub record: i32,
    /// The width and height of its plane.
    pub size: [u32; 2],
    /// That plane's handle.
    pub output: usize,
    /// The stage of a probe that it is, if any.
    pub name: Option<String>,
}
