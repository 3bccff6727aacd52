//! Tracing a picture's samples a few at a time.

use std::sync::Arc;

use lanes::number::{Word, into_rows, read};
use scene::narrow::int;
use shared_math::path_tracing::Tracing;

use crate::{Frame, PoolEntry};

/// What the path tracer has added up so far.
#[derive(Clone, Debug, Default)]
pub struct Sums {
    /// How many samples each pixel has had.
    pub samples: u32,
    /// A row for each pixel.
    pub pixels: Arc<Vec<Word>>,
}

impl Sums {
    /// The sums of several sets of samples of one picture.
    pub fn pooled<'a>(all: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut samples = 0;
        let mut total = Vec::<f32>::new();
        for sums in all {
            samples += sums.samples;
            total.resize(sums.pixels.len(), 0.0);
            total.iter_mut().zip(bytemuck::cast_slice::<_, f32>(&sums.pixels)).for_each(|(total, sum)| *total += sum);
        }
        Self { samples, pixels: Arc::new(bytemuck::pod_collect_to_vec(&total)) }
    }
}

impl Frame {
    fn tracing(&self) -> Option<Tracing<f32>> {
        let row = self.header().tracing;
        (row.get() > 0).then(|| read::<f32, _>(self.records.as_flattened(), row))
    }

    /// The sums that the path tracer starts from, and the samples that each pixel is to have; `None` without that pass.
    pub fn sample_plan(&self) -> Option<(Sums, u32)> {
        let tracing = self.tracing()?;
        let [samples, total] = tracing.samples.map(|count| count.get().cast_unsigned());
        let PoolEntry::Stored(pixels) = self.rows[tracing.earlier.handle.index()].clone() else { return None };
        Some((Sums { samples, pixels }, total))
    }

    /// Has the path tracer go on from some sums, until each pixel has had so many samples. The picture is then the one
    /// that tracing them all at once gives.
    pub fn resume(&mut self, earlier: &Sums, samples: u32) {
        let Some(tracing) = self.tracing() else { return };
        let tracing = Tracing { samples: [earlier.samples, samples].map(|count| int(count as usize)), ..tracing };
        let row = self.header().tracing.get() as usize;
        into_rows(tracing, &mut self.records[row..]);
        if earlier.samples > 0 {
            self.rows[tracing.earlier.handle.index()] = PoolEntry::Stored(earlier.pixels.clone());
        }
    }
}
