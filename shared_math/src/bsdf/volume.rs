//! Keeping track of the volume that a ray is in.

use lanes::prelude::*;

use super::{Layers, LobeFlags, LobeSet};

/// What a ray runs through; zeros for air.
#[derive(Clone, Copy, Value)]
pub struct Volume<F: Real> {
    /// In stops per metre.
    pub absorption: Vec3<F>,
    /// The share of a light's radiance that is lost on leaving it, as the beam widens: 1 − 1/n². What has come in from
    /// outside was first made brighter by as much, so this counts only for lights within, and for punctual ones, whose
    /// shadow rays come in unbent.
    pub spread: F,
}

/// The volume that a surface bounds, if it does.
#[derive(Clone, Copy, Value)]
pub struct Boundary<F: Real> {
    inside: Volume<F>,
    /// Whether a ray that passes goes into it.
    pub is_entry: Mask<F>,
    /// Whether it comes out.
    pub is_exit: Mask<F>,
}

impl<F: Real> Boundary<F> {
    /// `is_behind` says whether the surface is seen from within.
    #[kernel]
    pub fn of(layers: Layers<F>, lobes: LobeSet<F, true>, is_behind: Mask<F>) -> Self {
        lobes.with(LobeFlags::VOLUME, Self::zeroed(), || {
            let spread = layers.transmission * layers.ior.squared().inverse().complement();
            Self { inside: Volume { absorption: layers.absorption, spread }, is_entry: !is_behind, is_exit: is_behind }
        })
    }

    /// What lies on the side that is seen, for a path that knew of `known`.
    #[kernel]
    pub fn around(self, known: Volume<F>) -> Volume<F> {
        self.is_exit.select(self.inside, known)
    }

    /// What a ray runs through next.
    #[kernel]
    pub fn after(self, around: Volume<F>, is_transmitted: Mask<F>) -> Volume<F> {
        is_transmitted.select(self.is_entry.select(self.inside, self.is_exit.select(Volume::zeroed(), around)), around)
    }
}
