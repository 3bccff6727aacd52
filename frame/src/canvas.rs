//! What a path draws into.

use std::ops::Range;
use std::time::Duration;

use lanes::number::Word;
use shader::{Call, Outcome, ShaderError};

/// What is wanted besides the 8-bit picture, or in its place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Outputs {
    /// The linear light before exposure and tone mapping.
    pub linear: bool,
    /// A mask of z-fighting pixels. Only the CPU path computes it.
    pub z_fighting: bool,
    /// Which triangles are seen. Only the CPU path gives that.
    pub ids: bool,
    /// The [`Aovs`], of a frame that has that pass.
    pub aovs: bool,
    /// Each draw's culling status.
    pub statuses: bool,
    /// The path tracer's sums.
    pub sums: bool,
    /// Lets the CPU path leave out most tiles, where no later pass reads them. [`Canvas::skipped`] lists those.
    pub only_some_tiles: bool,
}

impl Outputs {
    /// The bytes of each pixel of a canvas.
    pub fn pixel_bytes(self) -> usize {
        let buffers = [
            (true, size_of::<Word>()),
            (self.linear, size_of::<[f32; 4]>()),
            (self.z_fighting, size_of::<bool>()),
            (self.ids, size_of::<Word>()),
            (self.aovs, Aovs::PIXEL_BYTES),
            // Those of the last samples are held too.
            (self.sums, 2 * size_of::<[f32; 4]>()),
        ];
        buffers.iter().filter(|(is_wanted, _)| *is_wanted).map(|(_, bytes)| bytes).sum()
    }
}

/// The output of an [`AovPass`](crate::AovPass). Metric ones are all 0 wherever the id is, which the next frame relies on.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Aovs {
    /// Metres along the view axis.
    pub depths: Vec<f32>,
    /// Unit normals in the world, under any normal map.
    pub normals: Vec<[f32; 3]>,
    /// What `Scene::identify` takes.
    pub ids: Vec<u32>,
}

impl Aovs {
    const PIXEL_BYTES: usize = size_of::<f32>() + size_of::<[f32; 3]>() + size_of::<u32>();
}

/// Bytes uploaded to the GPU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Uploads {
    /// Of draw records.
    pub draws: usize,
    /// Of other records.
    pub records: usize,
    /// Of meshes and images.
    pub assets: usize,
}

/// What drawing has shown of users' shaders.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    /// A loop that used its budget up. The frame ended there, so there is no picture.
    pub endless_loop: Option<ShaderError>,
    /// Where the first NaN in a shader's result arose.
    pub nan: Option<ShaderError>,
    /// The GPU path sets this in place of those two. Only the CPU path can say what and where the fault is.
    pub is_suspect: bool,
    /// The CPU path's calls for the probed pixel, each with the index of its pass.
    pub calls: Vec<(usize, Call)>,
    /// What each [call pass](crate::PassKind::Call) gave, in order.
    pub outcomes: Vec<Outcome>,
}

/// A picture, top row first. Drawing into the same canvas again reuses its memory.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Canvas {
    /// Four bytes for each pixel, red first, with straight alpha.
    pub bytes: Vec<Word>,
    /// Premultiplied linear light, or the values for an HDR display; empty unless wanted.
    pub linear: Vec<[f32; 4]>,
    /// Whether two surfaces that may show, opaque or blended, are so close over the pixel's 2x2 quad that rounding decides
    /// their order; empty unless wanted.
    pub z_fighting: Vec<bool>,
    /// The opaque triangle that each pixel's first sample sees; empty unless wanted.
    pub ids: Vec<Word>,
    /// Empty unless wanted.
    pub aovs: Aovs,
    /// The depth, the id and the normal of the last pixel that was picked.
    pub picked: (f32, u32, [f32; 3]),
    /// The [trace](shared_math::shading::probe) of the frame's probed pixel, if it has one.
    pub trace: Vec<Word>,
    /// Each draw's [status](shared_math::geometry::cull::status); empty unless wanted.
    pub statuses: Vec<Word>,
    /// The path tracer's sums, a row for each pixel; empty unless wanted.
    pub sums: Vec<Word>,
    /// The columns and rows of each rectangle that was not drawn, and so holds nothing of meaning.
    pub skipped: Vec<[Range<usize>; 2]>,
    /// The handles of the images that lack a level which was wanted.
    pub misses: Vec<usize>,
    /// Whether hardware ray queries were used.
    pub hardware_rays: bool,
    /// Whether the driver has run users' passes as they were written.
    pub is_native: bool,
    /// Whether the GPU path has returned without waiting for its device.
    pub is_in_flight: bool,
    /// What the GPU path sent to its device.
    pub uploaded: Uploads,
    /// The probed pixel's value in each named render target, in pass order.
    pub taps: Vec<(String, [f32; 4])>,
    /// See [`Findings`].
    pub findings: Findings,
    /// How long each stage took.
    pub stages: Vec<(&'static str, Duration)>,
}

impl Canvas {
    /// Gives each buffer its size for a frame. What they held is not cleared, since every pixel is about to be drawn.
    pub fn prepare(&mut self, size: [u32; 2], wanted: Outputs) {
        let pixels = size[0] as usize * size[1] as usize;
        resize(&mut self.bytes, pixels);
        resize(&mut self.linear, if wanted.linear { pixels } else { 0 });
        resize(&mut self.z_fighting, if wanted.z_fighting { pixels } else { 0 });
        resize(&mut self.ids, if wanted.ids { pixels } else { 0 });
        let Aovs { depths, normals, ids } = &mut self.aovs;
        let with_aovs = if wanted.aovs { pixels } else { 0 };
        resize(depths, with_aovs);
        resize(normals, with_aovs);
        resize(ids, with_aovs);
        self.hardware_rays = false;
        self.is_native = false;
        self.is_in_flight = false;
        self.statuses.clear();
        self.sums.clear();
        self.skipped.clear();
        self.misses.clear();
        self.taps.clear();
        self.findings = Findings::default();
        self.stages.clear();
    }

    /// The bytes that its pixels take now.
    pub fn held_bytes(&self) -> usize {
        size_of_val(&self.bytes[..])
            + size_of_val(&self.linear[..])
            + self.z_fighting.len()
            + size_of_val(&self.ids[..])
            + self.aovs.ids.len() * Aovs::PIXEL_BYTES
    }

    /// Adds time to a stage.
    pub fn record(&mut self, stage: &'static str, time: Duration) {
        match self.stages.iter_mut().find(|(name, _)| *name == stage) {
            Some((_, total)) => *total += time,
            None => self.stages.push((stage, time)),
        }
    }
}

/// Allocates a fresh zeroed buffer, so that the drawing threads fault its pages in. `Vec::resize` would do so serially.
fn resize<T: Clone + Default>(buffer: &mut Vec<T>, length: usize) {
    if buffer.len() != length {
        // The old one goes first, so that the two never need room together.
        *buffer = Vec::new();
        *buffer = vec![T::default(); length];
    }
}
