//! The light that a surface sends to the eye, term by term.

mod ambient;
pub mod backdrop;
mod direct;
mod receiver;
pub mod surface;

use lanes::number::Memory;
use lanes::prelude::*;

use crate::bsdf::metallic_roughness::Lobes;
use crate::fog::FogMethod;
use crate::ibl::{Ibl, IblFeatures};
use crate::lights::{LightFeatures, Lights};
use crate::records::Records;

/// With the environment's shadows, reflections are traced up to this roughness. A broader lobe is shadowed as the diffuse one.
pub const TRACED_ROUGHNESS: f32 = 0.6;

/// What lights a frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct LightingFeatures {
    /// See [`LightFeatures`].
    pub lights: LightFeatures,
    /// See [`IblFeatures`].
    pub ibl: IblFeatures,
    /// How fog is computed, if there is any.
    pub fog: Option<FogMethod>,
    /// Whether there is a [backdrop] for refraction to read.
    pub backdrop: bool,
    /// Whether the picture from which that was copied marks the [outlines](backdrop::OUTLINE) of panes.
    pub pane_outlines: bool,
    /// Whether the environment's visibility is traced, which takes the place of occlusion maps.
    pub environment_shadows: bool,
    /// Whether any effect gives [`IndirectLight`].
    pub indirect: bool,
}

/// All the light of a frame.
pub struct Lighting<'a, M: Memory> {
    /// See [`Records`].
    pub records: Records<'a, M>,
    /// See [`Lights`].
    pub lights: Lights<'a, M>,
    /// See [`Ibl`].
    pub ibl: Ibl<'a, M>,
    /// See [`LightingFeatures`].
    pub features: LightingFeatures,
}

/// The parts of a surface's radiance.
#[derive(Clone, Copy, Value)]
pub struct Radiance<F: Real> {
    /// From punctual and area lights.
    pub direct: Vec3<F>,
    /// With [`LightFeatures::traced`], what the sun adds if a ray can reach it. It is not part of the total.
    pub sunlight: Vec3<F>,
    /// From the environment.
    pub ambient: Lobes<F>,
    /// Emission; for an unlit surface, its base colour.
    pub emitted: Vec3<F>,
    /// From what lies behind it.
    pub refracted: Vec3<F>,
    /// The share of a transparent background that shows through it.
    pub clearness: F,
}

impl<F: Real> Radiance<F> {
    /// The radiance, and the opacity that it is premultiplied by.
    #[kernel]
    pub fn total(self) -> Vec4<F> {
        let reflected = self.direct + (self.ambient.diffuse + self.ambient.specular);
        (reflected + self.emitted + self.refracted).extend(self.clearness.complement())
    }
}

/// What screen-space and traced effects found for a point.
#[derive(Clone, Copy, Value)]
pub struct IndirectLight<F: Real> {
    /// The share of the environment that is occluded.
    pub occluded: F,
    /// The same by rays, in w, with the diffuse light of what they hit.
    pub shadows: Vec4<F>,
    /// The diffuse light that arrives from other surfaces.
    pub bounce: Vec3<F>,
    /// Reflections of other surfaces, in the base and in the clear coat. Each is premultiplied by w: the weight with
    /// which it replaces the specular IBL.
    pub reflections: [Vec4<F>; 2],
}
