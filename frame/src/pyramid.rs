//! Textures of floats whose levels jobs compute, each from the last.

use lanes::prelude::*;
use scene::narrow::int;
use shared_math::mip_pyramid::{DOWNSAMPLE_TEXELS, Downsample};
use shared_math::texture::{MipLevel, Texture, TextureFlags};

use crate::store::Store;
use crate::{Job, JobKind, Pass};

/// Appends the pass that `first` makes to fill the first level, given its handle, and then those that halve it down to
/// one texel. Returns the texture's row.
pub(super) fn build(size: [u32; 2], kind: JobKind, store: &mut Store, first: impl FnOnce(usize) -> Pass) -> Int<f32> {
    let halved = |size: &[usize; 2]| (*size != [1; 2]).then(|| size.map(|side| side.div_ceil(2)));
    let (mut levels, mut rows, first_level) = (Vec::new(), 0, store.next_row());
    for [width, height] in std::iter::successors(Some(size.map(|side| side as usize)), halved) {
        store.push(MipLevel { first: int(rows), width: int(width), height: int(height) });
        levels.push((rows, [width, height]));
        rows += width * height;
    }
    let output = store.rows.reserve(rows);
    let texture = store.push(Texture {
        image: int(output),
        flags: TextureFlags::FLOAT.into(),
        levels: first_level,
        last_level: (levels.len() - 1) as f32,
        size: size.map(|side| side as f32).into(),
        ..Texture::zeroed()
    });
    store.passes.push(first(output));
    for (source, &(first, [width, height])) in levels[1..].iter().enumerate() {
        let lines = DOWNSAMPLE_TEXELS / width;
        for top in (0..height).step_by(lines) {
            let (count, start, size) = (lines.min(height - top) * width, first + top * width, [width, height].map(int));
            let record =
                store.push(Downsample { texture, source: int(source), size, top: int(top), count: int(count) }).get();
            store.jobs.push(Job { kind, record, count, output, rows: start..start + count });
        }
        store.flush_jobs();
    }
    texture
}
