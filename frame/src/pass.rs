//! The steps of drawing a frame.

use std::ops::Range;

use shared_math::bindings::Features;
use shared_math::records::DrawFlags;

use super::{Filter, Job};

/// A part of a picture or shadow map that one guard band covers.
#[derive(Clone, Debug)]
pub struct Region {
    /// The row of its [`View`](shared_math::records::View).
    pub view: i32,
    /// Its columns and rows of pixels.
    pub pixels: [Range<u32>; 2],
}

/// One step of drawing a frame.
#[derive(Clone, Debug)]
pub enum Pass {
    /// Computes rows of the pool, by one kernel. No job reads the result of another in the same pass.
    Compute(Vec<Job>),
    /// Draws the depth of the casters.
    ShadowMap {
        /// The layer.
        layer: usize,
        /// The flag of the draws that it takes.
        casters: DrawFlags,
        /// The map's parts.
        regions: Vec<Region>,
    },
    /// Draws the occluders, and writes their farthest depth in each cell into the first rows of an entry of the pool.
    Occluders {
        /// The picture's parts.
        regions: Vec<Region>,
        /// The entry's handle.
        output: usize,
    },
    /// Draws some of what is opaque, as [`Pass::Picture`] does, into the first rows of an entry of the pool.
    Backdrop {
        /// The picture's parts.
        regions: Vec<Region>,
        /// What takes the place of the frame's.
        features: Features,
        /// The flag of the draws that it takes.
        needs: DrawFlags,
        /// The entry's handle.
        output: usize,
    },
    /// Finds what each sample sees; shades, blends and resolves that into linear light.
    Picture {
        /// The picture's parts.
        regions: Vec<Region>,
        /// The entry of the pool that takes the light. Without one it is tone-mapped into the canvas.
        output: Option<usize>,
    },
    /// See [`Filter`].
    Filter(Filter),
    /// Fills the canvas by [`present`](shared_math::post::present::present).
    Present {
        /// The row of the record that the kernel takes.
        record: i32,
    },
}

impl Pass {
    /// The entry of the pool that it draws a picture into.
    pub fn plane(&self) -> Option<usize> {
        match self {
            Self::Occluders { output, .. } | Self::Backdrop { output, .. } | Self::Filter(Filter { output, .. }) => {
                Some(*output)
            }
            Self::Picture { output, .. } => *output,
            _ => None,
        }
    }
}
