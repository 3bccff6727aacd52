//! All that a pass can read, and the switches that specialise its kernels.
//!
//! Only a pass's entry points take the whole of [`Bindings`]. A formula takes the part that it reads, and each part has
//! its own share of the [`Features`].

use std::sync::Arc;

use lanes::number::Memory;
use shader::binding::Resources;
use shader::{Call, Driver};

use crate::custom::{MaterialCode, Program};
use crate::debug_view::DebugView;
use crate::effects::EffectSet;
use crate::g_buffer::Finish;
use crate::geometry::Geometry;
use crate::ibl::Ibl;
use crate::lighting::{Lighting, LightingFeatures};
use crate::lights::Lights;
use crate::material::{MaterialFeatures, Materials};
use crate::records::{DrawFlags, Records};
use crate::render_pass::pipeline::Pipeline;
use crate::shadowing::Shadowing;
use crate::texture::Textures;
use crate::tonemap::{Display, Tonemap};

/// Switches that are constant in a GPU shader, so that what is off is not compiled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Features {
    /// MSAA samples in a pixel: 1, 4 or 16.
    pub samples: usize,
    /// What the materials have.
    pub materials: MaterialFeatures,
    /// See [`CodeFeatures`].
    pub user_code: CodeFeatures,
    /// See [`LightingFeatures`].
    pub lighting: LightingFeatures,
    /// The screen-space and traced effects whose results shading reads.
    pub effects: EffectSet,
    /// Whether the environment map is also the background.
    pub skybox: bool,
    /// Whether a [floor](crate::floor) darkens the background.
    pub floor: bool,
    /// Which [G-buffer](crate::g_buffer) shading writes in place of light, if any.
    pub g_buffer: Option<Finish>,
    /// Whether the pass draws what lies behind some panes of glass: see [`blend`](crate::shading::blend).
    pub peels: bool,
    /// The debug view that replaces the lit image, if any.
    pub view: Option<DebugView>,
    /// How pixels are stored.
    pub output: OutputFeatures,
    /// Whether one pixel's intermediate values are recorded.
    pub probe: bool,
}

impl Features {
    /// The draws that are composited as layers have any of these flags.
    pub fn layers(&self) -> DrawFlags {
        match (self.peels, self.materials.blended) {
            (true, _) => DrawFlags::BLENDED | DrawFlags::REFRACTS,
            (_, true) => DrawFlags::BLENDED,
            _ => DrawFlags::empty(),
        }
    }
}

/// What stands for the frame's [`UserCode`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct CodeFeatures {
    /// A hash of all of it.
    pub hash: u64,
    /// Whether any is WGSL.
    pub has_wgsl: bool,
}

/// How a resolved pixel is stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct OutputFeatures {
    /// Whether light is rounded to half floats.
    pub half_float: bool,
    /// The tone map.
    pub tonemap: Tonemap,
    /// What the picture is encoded for.
    pub display: Display,
}

/// The buffers that the CPU or GPU path binds for a pass.
pub struct Buffers<'a, M: Memory> {
    /// See [`Records::buffer`].
    pub records: M::Buffer<'a>,
    /// See [`Geometry::draws`].
    pub draws: M::Buffer<'a>,
    /// See [`Records::rows`].
    pub rows: M::Pool<'a>,
    /// See [`Textures::texels`].
    pub texels: M::Pool<'a>,
    /// See [`Textures::misses`].
    pub misses: M::Target<'a>,
    /// See [`Lights::shadow_maps`].
    pub shadow_maps: M::Grid<'a>,
    /// See [`Bindings::trace`].
    pub trace: M::Target<'a>,
}

impl<'a, M: Memory> Buffers<'a, M> {
    /// Those that a user's shader may read.
    pub fn resources(&self) -> Resources<'a, M> {
        Resources { records: self.records, rows: self.rows, texels: self.texels }
    }
}

/// The users' code that a frame runs.
#[derive(Debug, Default)]
pub struct UserCode {
    /// That of materials.
    pub materials: Vec<MaterialCode>,
    /// The effects in Rust.
    pub effects: Vec<Arc<Program>>,
    /// The pipelines of `[[pass]]` tables, and of effects in WGSL.
    pub pipelines: Vec<Arc<Pipeline>>,
    /// The unit tests, or the invocations that a probe traces.
    pub calls: Vec<Call>,
}

/// A pass's [`Buffers`] and [`Features`], in the parts that formulas take.
pub struct Bindings<'a, M: Memory> {
    /// See [`Records`].
    pub records: Records<'a, M>,
    /// See [`Geometry`].
    pub geometry: Geometry<'a, M>,
    /// See [`Materials`].
    pub materials: Materials<'a, M>,
    /// See [`Lighting`].
    pub lighting: Lighting<'a, M>,
    /// See [`UserCode`].
    pub code: &'a UserCode,
    /// Where the probed pixel's [trace](crate::shading::probe) goes.
    pub trace: M::Target<'a>,
    /// See [`Features`].
    pub features: Features,
}

impl<'a, M: Memory> Bindings<'a, M> {
    /// See [`Shadowing`].
    #[inline(always)]
    pub fn shadowing(&self) -> Shadowing<'_, 'a, 'a, M> {
        Shadowing { lights: &self.lighting.lights, materials: &self.materials }
    }

    /// `driver` runs whatever of the `code` is WGSL.
    pub fn new(buffers: Buffers<'a, M>, code: &'a UserCode, driver: &'a dyn Driver, features: Features) -> Self {
        let records = || Records { buffer: buffers.records, rows: buffers.rows };
        let geometry = || Geometry { records: records(), draws: buffers.draws };
        let textures = Textures {
            records: records(),
            texels: buffers.texels,
            misses: buffers.misses,
            features: features.materials.textures,
        };
        let lights =
            Lights { records: records(), shadow_maps: buffers.shadow_maps, features: features.lighting.lights };
        let ibl = Ibl { records: records(), features: features.lighting.ibl };
        Self {
            records: records(),
            geometry: geometry(),
            materials: Materials {
                records: records(),
                geometry: geometry(),
                textures,
                code: &code.materials,
                driver,
                features: features.materials,
            },
            lighting: Lighting { records: records(), lights, ibl, features: features.lighting },
            code,
            trace: buffers.trace,
            features,
        }
    }
}
