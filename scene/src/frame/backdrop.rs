//! The passes that draw and blur what refracting surfaces show.

use shared_math::layered::lobes;
use shared_math::pipeline::backdrop::{REDUCTION_TEXELS, Reduction};
use shared_math::prelude::*;
use shared_math::records::Features;
use shared_math::texture::{Level, Texture, flags};

use super::store::{Store, int};
use super::{Job, JobKind, Pass, Region, RowSource};

/// Appends the records and passes for a backdrop of the first `draws` opaque draws, and returns its texture's row.
pub(super) fn build(size: [u32; 2], regions: &[Region], draws: usize, store: &mut Store) -> Int<f32> {
    let (output, lobes) = (store.rows.len(), store.features.lobes & !(lobes::TRANSMISSION | lobes::DISPERSION));
    let features = Features { lobes, blended: false, probe: false, channel: None, ..store.features };
    store.passes.push(Pass::Backdrop { regions: regions.to_vec(), features, draws, output });
    store.features.backdrop = true;

    let halved = |size: &[usize; 2]| (*size != [1; 2]).then(|| size.map(|side| side.div_ceil(2)));
    let (mut levels, mut rows) = (Vec::new(), 0);
    for [width, height] in std::iter::successors(Some(size.map(|side| side as usize)), halved) {
        if let Some(source) = levels.len().checked_sub(1) {
            let jobs = reductions(source, [width, height], rows, output, store);
            store.passes.push(Pass::Compute(jobs));
        }
        levels.push(Level { first: int(rows), width: int(width), height: int(height) });
        rows += width * height;
    }
    store.rows.push(RowSource::Computed(rows));
    let first_level = store.next_row();
    levels.iter().for_each(|&level| _ = store.push(level));
    store.push(Texture {
        image: int(output),
        flags: flags::FLOAT.into(),
        levels: first_level,
        last_level: (levels.len() - 1) as f32,
        size: size.map(|side| side as f32).into(),
        ..Texture::zeroed()
    })
}

/// The jobs that compute the level after `source`, which starts at the row `first`.
fn reductions(source: usize, [width, height]: [usize; 2], first: usize, output: usize, store: &mut Store) -> Vec<Job> {
    let lines = REDUCTION_TEXELS / width;
    let job = |top: usize| {
        let (count, start) = (lines.min(height - top) * width, first + top * width);
        let reduction =
            Reduction { source: int(source), size: [width, height].map(int), top: int(top), count: int(count) };
        Job { kind: JobKind::Reduce, record: store.push(reduction).get(), count, output, rows: start..start + count }
    };
    (0..height).step_by(lines).map(job).collect()
}
