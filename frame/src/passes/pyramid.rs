//! Mip pyramids of float textures, for the backdrop and for Hi-Z.

use lanes::prelude::*;
use scene::narrow::int;
use shared_math::mip_pyramid::{DOWNSAMPLE_TEXELS, Downsample};
use shared_math::records::RecordRow;
use shared_math::render_target::RenderTarget;
use shared_math::texture::{MipLevel, Texture, TextureFlags};

use crate::builder::FrameBuilder;
use crate::pass::{PassKind, Resource};
use crate::{Job, JobKind};

/// A float texture with every mip level down to one texel.
pub struct Pyramid {
    /// Its [`Texture`].
    pub texture: RecordRow,
    /// All its levels. A raster pass draws the first.
    pub buffer: BufferHandle,
    /// The first row, and the width and height, of each level.
    levels: Vec<(usize, [usize; 2])>,
}

impl Pyramid {
    pub fn new(size: [u32; 2], builder: &mut FrameBuilder) -> Self {
        let halved = |size: &[usize; 2]| (*size != [1; 2]).then(|| size.map(|side| side.div_ceil(2)));
        let first_level = builder.next_row();
        let mut levels = Vec::new();
        let mut rows = 0;
        for [width, height] in std::iter::successors(Some(size.map(|side| side as usize)), halved) {
            builder.push(MipLevel { first: int(rows), width: int(width), height: int(height) });
            levels.push((rows, [width, height]));
            rows += width * height;
        }
        let buffer = builder.rows.reserve(rows);
        let texture = builder.push(Texture {
            image: buffer,
            flags: TextureFlags::FLOAT.into(),
            levels: first_level,
            last_level: (levels.len() - 1) as f32,
            size: size.map(|side| side as f32).into(),
            ..Texture::zeroed()
        });
        Self { texture, buffer, levels }
    }

    pub fn first_level(&self) -> RenderTarget<f32> {
        RenderTarget { handle: self.buffer, size: self.levels[0].1.map(int) }
    }

    /// Adds a pass for each level but the first, which computes it from the one before.
    pub fn downsample(&self, name: &'static str, kind: JobKind, builder: &mut FrameBuilder) {
        for (source, &(first, [width, height])) in self.levels[1..].iter().enumerate() {
            let lines = DOWNSAMPLE_TEXELS / width;
            let job = |top: usize| {
                let count = lines.min(height - top) * width;
                let start = first + top * width;
                let size = [width, height].map(int);
                let record =
                    Downsample { texture: self.texture, source: int(source), size, top: int(top), count: int(count) };
                Job { kind, record: builder.push(record), count, output: self.buffer, rows: start..start + count }
            };
            let jobs = (0..height).step_by(lines).map(job).collect();
            builder.add_pass(name, vec![Resource::Buffer(self.buffer)], PassKind::Jobs(jobs));
        }
    }
}
