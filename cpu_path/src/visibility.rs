//! A tile's visibility buffer.

use lanes::number::{Host, Packet};
use lanes::prelude::*;
use shared_math::bindings::Bindings;
use shared_math::geometry::raster::{Sample, passes_depth_test};
use shared_math::records::NO_TRIANGLE;

use crate::tile::{BLOCK_PIXELS, BLOCKS, Block};

/// What is kept for each sample besides its depth.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Attachments {
    #[default]
    DepthOnly,
    Ids,
    IdsAndRunnersUp,
}

/// Where a packet of samples lies in a tile's buffers.
#[derive(Clone, Copy)]
pub struct SampleAddress {
    pub block: usize,
    /// The packet's first pixel in that block.
    pub first: usize,
}

/// A tile's visibility buffer. Each attachment in use has a [`Block`] for each block and sample.
#[derive(Default)]
pub struct Visibility {
    pub attachments: Attachments,
    pub depths: Vec<Block>,
    pub ids: Vec<Block>,
    /// The depth of the second nearest surface.
    pub runners_up: Vec<Block>,
}

impl Visibility {
    #[inline(always)]
    pub fn clear(&mut self, attachments: Attachments, samples: usize, far_depth: f32) {
        self.attachments = attachments;
        let buffers = [
            (&mut self.depths, far_depth.bits().get(), true),
            (&mut self.ids, NO_TRIANGLE, attachments != Attachments::DepthOnly),
            (&mut self.runners_up, (-1.0_f32).bits().get(), attachments == Attachments::IdsAndRunnersUp),
        ];
        for (buffer, value, used) in buffers {
            buffer.clear();
            buffer.resize(if used { BLOCKS * BLOCKS * samples } else { 0 }, Block([value; BLOCK_PIXELS]));
        }
    }

    /// The depth below which a sample changes nothing.
    #[kernel]
    pub fn depth_to_beat<F: Packet>(&self, address: SampleAddress) -> F {
        let SampleAddress { block, first } = address;
        if self.attachments == Attachments::IdsAndRunnersUp {
            self.runners_up[block].reals(first)
        } else {
            self.depths[block].reals(first)
        }
    }

    /// The depth test. `attachments` is this buffer's own, passed so that it can be a constant.
    #[kernel]
    pub fn test<F: Packet>(
        &mut self,
        bindings: &Bindings<'_, Host>,
        attachments: Attachments,
        address: SampleAddress,
        covered: Mask<F>,
        candidate: Sample<F>,
    ) {
        let SampleAddress { block, first } = address;
        let Sample { depth, id } = candidate;
        let nearest = self.depths[block].reals::<F>(first);
        self.depths[block].set(first, covered.select(depth.at_least(nearest), nearest).bits());
        if attachments == Attachments::DepthOnly {
            return;
        }
        let holder = self.ids[block].ints::<F>(first);
        let passes = passes_depth_test(&bindings.geometry, covered, candidate, Sample { depth: nearest, id: holder });
        self.ids[block].set(first, passes.select(id, holder));
        if attachments == Attachments::IdsAndRunnersUp {
            let second = self.runners_up[block].reals::<F>(first);
            let contests = covered & !holder.equals(NO_TRIANGLE);
            self.runners_up[block].set(first, contests.select(second.at_least(depth.at_most(nearest)), second).bits());
        }
    }
}
