//! Punctual and area lights, their clusters and their shadow maps.

pub mod cascade;
pub mod cluster;
mod contact;
pub mod ltc;
pub mod punctual;
pub mod shadow;

use lanes::number::Memory;
use lanes::prelude::*;

use crate::records::Records;
use punctual::Light;

/// What a frame's lights need.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct LightFeatures {
    /// The width of the PCF filter, 3 or 5; 0 without shadows.
    pub pcf: usize,
    /// Whether the sun has shadow maps.
    pub cascades: bool,
    /// Whether any spot light has a shadow map.
    pub spot_shadows: bool,
    /// See [`RayFeatures`].
    pub rays: RayFeatures,
    /// Whether lights are binned into [clusters](cluster).
    pub clustered: bool,
    /// Whether there is an area light.
    pub area_lights: bool,
    /// Whether the path tracer samples any emissive mesh.
    pub mesh_lights: bool,
    /// Whether the pass shades ray hits. Shadow maps and clusters cover only the view, so only directional lights are
    /// evaluated, and the caller traces the sun's shadow.
    pub traced: bool,
}

/// What a frame's shadow rays need.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RayFeatures {
    /// Whether any punctual light has them.
    pub punctual: bool,
    /// Whether any area light has.
    pub area: bool,
    /// Whether light can pass through any of their casters.
    pub translucent: bool,
}

/// A frame's lights.
pub struct Lights<'a, M: Memory> {
    /// The records that hold each [`Light`].
    pub records: Records<'a, M>,
    /// One layer for each cascade, and one for all the spots.
    pub shadow_maps: M::Grid<'a>,
    /// See [`LightFeatures`].
    pub features: LightFeatures,
}

/// A range of consecutive lights.
#[derive(Clone, Copy, Value)]
pub struct LightRange<F: Real> {
    /// The index of the first.
    pub first: Int<F>,
    /// How many there are.
    pub count: Int<F>,
}

impl<M: Memory> Lights<'_, M> {
    /// Every light.
    #[kernel]
    pub fn all<F: Real<Memory = M>>(&self) -> LightRange<Uniform<F>> {
        LightRange { first: 0.into(), count: self.records.header::<F>().light_count }
    }

    /// The light with this index.
    #[kernel]
    pub fn get<F: Real<Memory = M>>(&self, index: Int<Uniform<F>>) -> Light<Uniform<F>> {
        self.records.get::<F, _>(self.records.header::<F>().lights + index * Light::<F>::ROWS)
    }
}
