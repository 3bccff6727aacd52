//! Buffer capacities for the counts that only the GPU knows.

use frame::Frame;
use lanes::number::Value;
use shared_math::geometry::clip::MOST_CORNERS;
use shared_math::geometry::raster::Triangle;
use shared_math::records::DrawFlags;

use crate::kernels::binning::BIN;
use crate::kernels::{STATUS_WORDS, StatusWord};
use crate::textures::{DEPTH_FORMAT, STORED_DEPTH_FORMAT};
use crate::{GpuError, check_limit};

/// WebGPU's default limit on a storage binding.
pub const BINDING_BYTES: usize = 128 << 20;

pub const TRIANGLE_BYTES: usize = 16 * Triangle::<f32>::ROWS as usize;

pub const MOST_TRIANGLES: usize = BINDING_BYTES / TRIANGLE_BYTES;

/// Blended triangles are set up in one chunk, with a word for each id and a little more for the prefix sum.
const MOST_BLENDED_IDS: usize = BINDING_BYTES / 5;

/// The most triangles in a bin that is searched. To find any longer bin, the host must wait for their lengths.
pub const LONGEST_SEARCH: usize = 96;

/// Buffer capacities for the counts that only the GPU knows.
#[derive(Clone, Copy)]
pub struct Capacities {
    /// Opaque triangles that are set up and drawn at a time.
    pub chunk: usize,
    /// Whether a compute pass rasterizes. It takes only one chunk, and only as much as its bins hold.
    pub by_compute: bool,
    /// The capacity in records or entries, indexed by [`StatusWord`].
    room: [usize; STATUS_WORDS],
}

impl Default for Capacities {
    fn default() -> Self {
        let chunk = 2 << 20;
        let mut room = [0; STATUS_WORDS];
        room[StatusWord::Unculled as usize] = chunk;
        Self { chunk, by_compute: false, room }
    }
}

impl Capacities {
    pub fn of(&self, word: StatusWord) -> usize {
        self.room[word as usize]
    }

    /// How many triangles a pass over the draws with this flag has room for, once they are culled.
    pub fn unculled(&self, frame: &Frame, flag: DrawFlags) -> usize {
        frame.most_triangles(flag).min(self.of(StatusWord::Unculled))
    }

    pub fn depth_format(&self) -> wgpu::TextureFormat {
        if self.by_compute { STORED_DEPTH_FORMAT } else { DEPTH_FORMAT }
    }

    /// Makes room for every triangle and a few clipped pieces, which nearly always suffices.
    pub fn estimate(&mut self, frame: &Frame, by_compute: bool) -> Result<(), GpuError> {
        let [opaque, blended] = [DrawFlags::OPAQUE, DrawFlags::BLENDED].map(|flag| self.unculled(frame, flag));
        check_limit(frame.triangles.layered as u64, MOST_BLENDED_IDS as u64, "blended triangles")?;
        self.by_compute = by_compute && (1..=self.chunk).contains(&opaque);
        let binned = blended.max(if self.by_compute { opaque } else { 0 });
        let entries = if binned == 0 { 0 } else { (2 * binned + (1 << 16)).min(BINDING_BYTES / 4) };
        let wanted = [(opaque.min(self.chunk) + 256).min(MOST_TRIANGLES), (blended + 256).min(MOST_TRIANGLES), entries];
        self.room.iter_mut().zip(wanted).for_each(|(room, wanted)| *room = wanted.max(*room));
        Ok(())
    }

    /// Room for the worst that a frame could need, if that fits, and if nothing else has to be read back to know that it
    /// was drawn right.
    pub fn sufficient(frame: &Frame, is_hardware: bool) -> Option<Self> {
        const PIECES: usize = MOST_CORNERS as usize - 2;
        let rays = frame.features.lighting.lights.rays;
        let has_long_loops = frame.has_effects() || rays.punctual || rays.area;
        let may_fault = frame.features.user_code.has_wgsl || (has_long_loops && !is_hardware);
        let opaque = frame.most_triangles(frame::AovPass::DRAWS);
        let layered = frame.triangles.layered;
        let bins: usize = frame.size.iter().map(|&side| side.div_ceil(BIN as u32) as usize).product();
        let entries = layered * PIECES * bins;
        if may_fault || frame.sample_plan().is_some() || layered > LONGEST_SEARCH || entries > BINDING_BYTES / 4 {
            return None;
        }
        let chunk = MOST_TRIANGLES / PIECES;
        let mut room = [0; STATUS_WORDS];
        room[..4].copy_from_slice(&[
            opaque.clamp(1, chunk) * PIECES,
            layered.max(1) * PIECES,
            entries,
            opaque.max(layered),
        ]);
        Some(Self { chunk, by_compute: false, room })
    }

    /// Grows the capacities to what the GPU reported. Returns whether the frame must be drawn again.
    pub fn grow_to(&mut self, needed: [i32; STATUS_WORDS]) -> Result<bool, GpuError> {
        let needed = needed.map(|count| count.cast_unsigned() as usize);
        if self.by_compute
            && (needed[StatusWord::BinEntries as usize] > BINDING_BYTES / 4
                || needed[StatusWord::OpaqueTriangles as usize] > MOST_TRIANGLES
                || needed[StatusWord::Unculled as usize] > self.chunk)
        {
            self.by_compute = false;
            return Ok(true);
        }
        check_limit(
            needed[StatusWord::BlendedTriangles as usize] as u64,
            MOST_TRIANGLES as u64,
            "visible blended triangles",
        )?;
        check_limit(
            needed[StatusWord::BinEntries as usize] as u64,
            (BINDING_BYTES / 4) as u64,
            "overlaps of blended triangles with 8x8 pixels",
        )?;
        if needed[StatusWord::OpaqueTriangles as usize] > MOST_TRIANGLES {
            self.chunk /= 2;
        }
        let most = [MOST_TRIANGLES, MOST_TRIANGLES, BINDING_BYTES / 4, i32::MAX as usize];
        let mut overflowed = false;
        for ((room, needed), most) in
            self.room.iter_mut().zip(needed).zip(most).filter(|((room, needed), _)| needed > *room)
        {
            *room = (needed + needed / 4).min(most);
            overflowed = true;
        }
        if !overflowed && needed[StatusWord::CutShort as usize] != 0 {
            return Err(GpuError::CutShort);
        }
        Ok(overflowed)
    }
}
